//! Several questions at a time, each in a task of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{Answerer, CallEnd, Caller, Redactor, Spending, Throttle};
use crate::exam::{ApiPace, Ask, Candidate, Channel, Event, Halt, Handling, Ledger, Outcome, Record, Seat, Session};

/// After this many cases in a row fail with no answer in between, the provider is taken to be down.
const OUTAGE: usize = 5;

pub struct Pool<A> {
    caller: Arc<Caller<A>>,
    session: Session,
    calls: JoinSet<Finished>,
    events: VecDeque<Event>,
    remarks: mpsc::Receiver<String>,
    answers: u64,
    failed_in_a_row: Vec<Seat>,
}

#[derive(Debug)]
struct Finished {
    ask: Ask,
    end: CallEnd,
    spending: Spending,
    /// How many answers the pool had when the call began.
    answers_before: u64,
}

impl<A: Answerer> Pool<A> {
    /// It keeps to the pace of `session`. Without one, questions go singly and have no time limit.
    pub fn new(answerer: A, session: Session, redactor: Redactor, ledger: &Ledger) -> Self {
        let (sender, remarks) = mpsc::channel(8);
        let caller = Caller {
            answerer,
            redactor,
            pace: session.api,
            throttle: Throttle::new(session.api.map_or(1, |pace| pace.concurrency)),
            is_resumed: ledger.last_session().is_some(),
            stopping: CancellationToken::new(),
            remarks: sender,
        };
        Self {
            caller: Arc::new(caller),
            session,
            calls: JoinSet::new(),
            events: VecDeque::new(),
            remarks,
            answers: 0,
            failed_in_a_row: Vec::new(),
        }
    }

    fn conclude(&mut self, Finished { ask, end, spending, answers_before }: Finished) {
        let redactor = &self.caller.redactor;
        let mut outage = None;
        let outcome = match end {
            CallEnd::Withdrawn => return self.events.push_back(Event::Withdrawn(ask.id)),
            CallEnd::Fatal(message) => {
                return self
                    .events
                    .extend([Event::Halt(Halt::Provider(redactor.message(&message))), Event::Withdrawn(ask.id)]);
            }
            CallEnd::Settled(outcome) => {
                self.answers += 1;
                self.failed_in_a_row.clear();
                outcome
            }
            CallEnd::Outage(message) => {
                // Slow cases end last and together. That is no outage if others were answered meanwhile.
                let counts = answers_before == self.answers && ask.asking.may_suspend_the_run();
                self.failed_in_a_row.extend(counts.then_some(ask.asking.seat));
                outage = (self.failed_in_a_row.len() >= OUTAGE).then(|| redactor.message(&message));
                Outcome::ApiError { message }
            }
        };
        let bodies = spending.earlier_bodies.into_iter().chain(spending.last_body).collect();
        let (mut reply, warning) = redactor.reply(&ask.id, outcome, spending.cost, bodies);
        reply.cost.take_if(|cost| cost.requests == 0);
        self.events.extend(warning.map(Event::Record).into_iter().chain([Event::Reply(reply)]));
        if let Some(message) = outage {
            self.events.extend(self.failed_in_a_row.drain(..).map(|seat| Event::Record(Record::Reopened(seat))));
            self.events.push_back(Event::Halt(Halt::Provider(format!(
                "the provider failed {OUTAGE} cases in a row: {message}"
            ))));
        }
    }
}

impl<A: Answerer> Candidate for Pool<A> {
    fn opening(&mut self) -> Vec<Record> {
        vec![Record::Opened(self.session.clone())]
    }

    fn handling(&self) -> Handling {
        let paid = |pace: ApiPace| Handling {
            warm_cache: self.session.channel == Channel::Api,
            paid: true,
            ..Handling::holding(pace.concurrency)
        };
        self.session.api.map_or(Handling::holding(1), paid)
    }

    fn ask(&mut self, ask: Ask) {
        let (caller, answers_before) = (Arc::clone(&self.caller), self.answers);
        self.calls.spawn(async move {
            let mut spending = Spending::default();
            Finished { end: caller.call(&ask, &mut spending).await, ask, spending, answers_before }
        });
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            loop {
                if let Some(event) = self.events.pop_front() {
                    return event;
                }
                tokio::select! {
                    biased;
                    Some(remark) = self.remarks.recv() => return Event::Mishap(remark),
                    Some(ended) = self.calls.join_next() => {
                        self.conclude(ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
                    }
                }
            }
        })
    }

    fn has_news(&self) -> bool {
        !self.events.is_empty()
    }

    fn wind_down(&mut self) {
        self.caller.stopping.cancel();
    }
}
