//! The one loop, which joins an interview to its candidate, its journal and its listeners.
//!
//! The journal is synced on this thread, when the interview says so. A thread in between would only add two wake-ups
//! to every answer.

use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::{Audience, Pressing, Progress, Told};
use crate::exam::{
    Action, Ask, Asking, Candidate, Event, Halt, Interview, Ledger, Notice, Pressed, Record, ToolResult,
};
use crate::store::{Journal, StoreError};
use crate::support::{Error, Signals, count};
use crate::tools::Servers;

/// The most events that share one write. It also keeps a flood from starving the deadlines.
const BATCH: usize = 256;

/// The most time spent on replies that keep coming after the end.
const LINGER: Duration = Duration::from_secs(2);

/// Where records are made durable.
pub trait Store {
    fn save(&mut self, records: Vec<Record>) -> Result<(), StoreError>;

    fn sync(&mut self) -> Result<(), StoreError>;
}

impl Store for Journal {
    fn save(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        self.write(records)
    }

    fn sync(&mut self) -> Result<(), StoreError> {
        Journal::sync(self)
    }
}

/// Completes each question, for a paper that does not hold all of it.
pub type Prompts = dyn Fn(&mut Ask);

pub struct Engine<'a, 'key> {
    pub store: &'a mut dyn Store,
    pub candidate: &'a mut dyn Candidate,
    pub progress: &'a mut Progress,
    /// `None` in a program that handles signals itself.
    pub signals: Option<&'a mut Signals>,
    pub prompts: Option<&'a Prompts>,
    /// Without one, a pressed conversation goes on only as the candidate's record has it.
    pub user: Option<&'a mut Pressing<'key>>,
    pub servers: &'a Servers,
    pub pending: Pending,
}

/// What the loop keeps between its rounds.
#[derive(Default)]
pub struct Pending {
    /// The calls that the servers have, each for the seat at a position.
    calls: FuturesUnordered<LocalBoxFuture<'static, (usize, Result<ToolResult, String>)>>,
    /// They wait for the records before them: a batch that is announced must be one that a resume finds.
    remarks: Vec<String>,
    /// How many cases were complete at the last write.
    written: usize,
}

/// Runs the loop for a candidate that needs no I/O of viva's, and with nobody listening.
pub fn run_quietly(store: &mut dyn Store, candidate: &mut dyn Candidate, ledger: Ledger) -> Result<Ledger, Error> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Error::system("start"))?;
    let progress = &mut Progress::start(Audience::default(), String::new(), ledger.completed(), ledger.total());
    let (servers, pending) = (&Servers::default(), Pending::default());
    let engine = Engine { store, candidate, progress, signals: None, prompts: None, user: None, servers, pending };
    Ok(runtime.block_on(engine.run(ledger))?.into_ledger())
}

impl Engine<'_, '_> {
    /// Asks all that is open in `ledger`, until it is done or cannot go on.
    pub async fn run(mut self, ledger: Ledger) -> Result<Interview, StoreError> {
        let mut interview = Interview::new(ledger, self.candidate.handling(), self.candidate.opening());
        self.examine(&mut interview).await.map(|()| interview)
    }

    async fn examine(&mut self, interview: &mut Interview) -> Result<(), StoreError> {
        // One timer that is moved costs less than a new one for each question.
        let mut alarm = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        loop {
            self.act(interview)?;
            if !interview.is_waiting() {
                // A reply that mends a malformed one can open a conversation's next turn.
                self.linger(interview).await?;
                self.act(interview)?;
                if !interview.is_waiting() {
                    break;
                }
            }
            let deadline = interview.next_deadline();
            deadline.inspect(|deadline| alarm.as_mut().reset((*deadline).into()));
            tokio::select! {
                biased;
                stop = Signals::next_of(self.signals.as_deref_mut()) => {
                    let is_second = matches!(interview.halt(), Some(Halt::Signal(_)));
                    interview.handle_halt(Halt::Signal(stop));
                    if is_second {
                        break;
                    }
                    self.wind_down(interview);
                }
                Some((position, result)) = self.pending.calls.next() => interview.handle_result(position, result),
                Some(told) = OptionFuture::from(self.user.as_mut().map(|user| user.next())) => match told {
                    Told::Pressed(position, pressed) => self.take_pressed(interview, position, pressed),
                    Told::Event(event) => self.take(interview, event),
                },
                // A reply that was sent ahead must wait until its question is put.
                event = self.candidate.next_event(), if interview.awaits_reply() => self.take_batch(interview, event),
                () = &mut alarm, if deadline.is_some() => {}
            }
            interview.handle_timeout(Instant::now());
            self.user.as_mut().zip(interview.halt()).into_iter().for_each(|(user, why)| user.wind_down(why));
        }
        if let Some(Halt::Signal(_)) = interview.halt() {
            interview.handle_record(Record::Interrupted);
        }
        interview.handle_end();
        self.act(interview)
    }

    fn act(&mut self, interview: &mut Interview) -> Result<(), StoreError> {
        while let Some(action) = interview.poll_action(Instant::now()) {
            match action {
                Action::Save(records) => {
                    self.user.iter_mut().for_each(|user| user.observe(interview.ledger(), &records));
                    self.store.save(records).inspect_err(|_| self.acknowledge_earlier_writes())?;
                    self.pending.written = interview.ledger().completed();
                }
                Action::Sync => self.store.sync()?,
                Action::Press(position) if let Some(user) = &mut self.user => user.press(interview.ledger(), position),
                Action::Press(position) => {
                    let Asking { seat, turn, .. } = interview.ledger().asking(position);
                    let recorded = self.candidate.recorded_user(&seat, turn);
                    interview.handle_pressed(
                        position,
                        recorded.map(|next| Pressed { cost_usd: None, ..Pressed::free(seat, next) }),
                    );
                }
                Action::Tell(notice) => self.progress.tell(notice),
                Action::Call(position, call) => {
                    self.pending.calls.push(self.servers.call(call).map(move |result| (position, result)).boxed_local())
                }
                Action::Restart => self.candidate.restart(),
                Action::Ask(mut ask) => {
                    self.prompts.inspect(|complete| complete(&mut ask));
                    self.candidate.ask(*ask);
                }
            }
        }
        if interview.is_synced() {
            self.pending.remarks.drain(..).for_each(|remark| self.progress.say(&remark));
        }
        Ok(())
    }

    /// Their sync may have been put off, and a full disk need not stop it.
    fn acknowledge_earlier_writes(&mut self) {
        if self.store.sync().is_ok() && self.pending.written > self.progress.completed() {
            self.progress.tell(Notice::Progress { completed: self.pending.written });
        }
    }

    /// Takes `first`, and what else has arrived for the questions that are out.
    fn take_batch(&mut self, interview: &mut Interview, first: Event) {
        self.take(interview, first);
        let mut taken = 1;
        while (self.candidate.has_news() || (interview.awaits_reply() && taken < BATCH))
            && let Some(event) = self.candidate.next_event().now_or_never()
        {
            self.take(interview, event);
            taken += 1;
        }
    }

    fn take(&mut self, interview: &mut Interview, event: Event) {
        let halts = matches!(event, Event::Halt(_));
        match interview.handle_event(event) {
            Some(Event::Remark(remark)) => self.pending.remarks.push(remark),
            Some(Event::Mishap(mishap)) => self.progress.tell_mishap(&mishap),
            _ if halts => self.candidate.wind_down(),
            _ => {}
        }
    }

    fn take_pressed(&mut self, interview: &mut Interview, position: usize, pressed: Option<Pressed>) {
        interview.handle_pressed(position, pressed);
        if !interview.ledger().is_open(position) {
            self.candidate.forget(&interview.ledger().seat(position));
        }
    }

    fn wind_down(&mut self, interview: &Interview) {
        self.candidate.wind_down();
        if interview.is_waiting() {
            let calls = count(interview.questions_out(), "question");
            self.progress.say(&format!(
                "Stopping: nothing new is sent. Waiting for {calls} in flight; interrupt again to leave at once."
            ));
        }
    }

    /// Keeps the replies that were already sent when the last awaited one came, or the run halted.
    async fn linger(&mut self, interview: &mut Interview) -> Result<(), StoreError> {
        let Some(silence) = self.candidate.lingers() else { return Ok(()) };
        let until = Instant::now() + LINGER;
        for taken in 1.. {
            let event = tokio::time::timeout(silence, self.candidate.next_event()).await;
            let Ok(event @ (Event::Reply(_) | Event::Stray(_) | Event::Record(Record::Warned(_)))) = event else {
                break;
            };
            match event {
                // After a halt its question may not have been put yet, and the pairing would slip.
                Event::Reply(reply) if !reply.has_id() && interview.halt().is_some() && !interview.is_owed() => break,
                event => self.take(interview, event),
            }
            if taken % BATCH == 0 {
                self.act(interview)?;
            }
            if Instant::now() > until {
                break;
            }
        }
        Ok(())
    }
}
