//! A model that is asked several questions at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Endpoint;
use super::call::{CallEnd, Caller, Tally};
use super::throttle::Throttle;
use crate::candidate::{Candidate, Event};
use crate::exam::{ApiPace, Ask, Channel, Halt, Manner, Outcome, Record, Seat, Session};

/// After this many cases in a row fail with no answer in between, the provider is taken to be down.
const OUTAGE: usize = 5;

#[derive(Debug)]
pub struct Pool {
    caller: Arc<Caller>,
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
    tally: Tally,
    /// How many answers the pool had when the call began.
    answers_before: u64,
}

impl Pool {
    pub fn new(endpoint: Endpoint, pace: ApiPace, is_resumed: bool) -> Self {
        let (sender, remarks) = mpsc::channel(8);
        let caller = Caller {
            endpoint,
            pace,
            throttle: Throttle::new(pace.concurrency),
            is_resumed,
            stopping: CancellationToken::new(),
            remarks: sender,
        };
        Self {
            caller: Arc::new(caller),
            calls: JoinSet::new(),
            events: VecDeque::new(),
            remarks,
            answers: 0,
            failed_in_a_row: Vec::new(),
        }
    }

    fn conclude(&mut self, Finished { ask, end, mut tally, answers_before }: Finished) {
        let redactor = &self.caller.endpoint.redactor;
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
        let bodies = tally.take_bodies();
        let (reply, warning) = redactor.reply(&ask.id, outcome, tally.cost, bodies);
        self.events.extend(warning.map(Event::Record).into_iter().chain([Event::Reply(reply)]));
        if let Some(message) = outage {
            self.events.extend(self.failed_in_a_row.drain(..).map(|seat| Event::Record(Record::Reopened(seat))));
            self.events.push_back(Event::Halt(Halt::Provider(format!(
                "the provider failed {OUTAGE} cases in a row: {message}"
            ))));
        }
    }
}

impl Candidate for Pool {
    fn session(&self) -> Session {
        Session { api: Some(self.caller.pace), ..Session::over(Channel::Api) }
            .identified_by(self.caller.endpoint.address())
    }

    fn manner(&self) -> Manner {
        Manner { warm_cache: true, paid: true, ..Manner::holding(self.caller.pace.concurrency) }
    }

    fn ask(&mut self, ask: Ask) {
        let (caller, answers_before) = (Arc::clone(&self.caller), self.answers);
        self.calls.spawn(async move {
            let mut tally = Tally::default();
            Finished { end: caller.call(&ask, &mut tally).await, ask, tally, answers_before }
        });
    }

    async fn next_event(&mut self) -> Event {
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
    }

    fn has_news(&self) -> bool {
        !self.events.is_empty()
    }

    fn wind_down(&mut self) {
        self.caller.stopping.cancel();
    }
}
