//! The candidate: several sittings at a time, each turn in a task of its own.
//!
//! It is no `Pool`, whose tries can be dropped and made again. A turn here is made once, and has processes to end.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, join_all};
use tokio::task::JoinSet;

use super::{Setup, Sitting, Turn, Workspace};
use crate::exam::{Ask, Candidate, Channel, Cost, Event, Handling, Ledger, Record, Reply, Seat, Session};
use crate::pool::Redactor;
use crate::support::{Error, Scratch};

/// How many different warnings a session gives. An agent chooses the names in them.
const WARNINGS: usize = 20;

#[derive(Debug)]
pub struct Programs {
    setup: Arc<Setup>,
    session: Session,
    /// An earlier session may have begun a turn that this one asks again.
    may_repeat: bool,
    turns: JoinSet<(Ask, Turn)>,
    /// Conversations that wait for their next turn.
    waiting: HashMap<Seat, Sitting>,
    /// Conversations that ended early, and are being cleared away.
    ending: JoinSet<()>,
    workspaces: usize,
    events: VecDeque<Event>,
    warned: HashSet<String>,
    /// Holds every workspace. It is last, so that it goes after all that works in it.
    scratch: Scratch,
}

impl Programs {
    pub fn new(setup: Setup, session: Session, ledger: &Ledger) -> Result<Self, Error> {
        let refuse = |why: String| {
            Error::usage(
                format!("cannot make a folder for workspaces: {why}"),
                "set TMPDIR to a folder that can be written",
            )
        };
        let scratch = Scratch::new().map_err(|error| refuse(error.to_string()))?;
        scratch.path().to_str().ok_or_else(|| refuse("its path is not UTF-8".to_owned()))?;
        Ok(Self {
            setup: Arc::new(setup),
            session,
            may_repeat: !ledger.is_complete()
                && ledger.last_session().is_some_and(|last| matches!(last.channel, Channel::Agent | Channel::Command)),
            turns: JoinSet::new(),
            waiting: HashMap::new(),
            ending: JoinSet::new(),
            workspaces: 0,
            events: VecDeque::new(),
            warned: HashSet::new(),
            scratch,
        })
    }

    fn conclude(&mut self, ask: Ask, Turn { result, took, unfinished, warnings, sitting }: Turn) {
        let fit_to_show = |message| Redactor::default().message(&self.setup.line.keys.hidden_in(message));
        for warning in warnings.into_iter().map(fit_to_show) {
            if self.warned.len() < WARNINGS && self.warned.insert(warning.clone()) {
                self.events.push_back(Event::Record(Record::Warned(warning)));
            }
        }
        self.waiting.extend(sitting.map(|sitting| (ask.asking.seat, sitting)));
        let outcome = result.or_else(|trouble| {
            let message = fit_to_show(trouble.to_string());
            trouble.into_outcome(message)
        });
        match outcome {
            Ok(outcome) => {
                let cost = Cost { latency_ms: Some(took.as_millis() as u64), requests: 1, ..Cost::default() };
                self.events.push_back(Event::Reply(Reply {
                    cost: Some(cost),
                    received: unfinished,
                    ..Reply::to(ask.id, outcome)
                }));
            }
            Err(halt) => self.events.extend(halt.map(Event::Halt).into_iter().chain([Event::Withdrawn(ask.id)])),
        }
    }
}

impl Candidate for Programs {
    fn opening(&mut self) -> Vec<Record> {
        let warning = "the run was resumed, and any turn that had been begun was asked again from its start, so the \
                       program may have done twice what it does outside its workspace";
        let warning = self.may_repeat.then(|| Record::Warned(warning.to_owned()));
        [Record::Opened(self.session.clone())].into_iter().chain(warning).collect()
    }

    /// A run that stops waits for its turns. They are broken off at once, but one that has its answer still gives it.
    fn handling(&self) -> Handling {
        Handling { paid: true, ..Handling::holding(self.session.api.map_or(1, |pace| pace.concurrency)) }
    }

    fn ask(&mut self, ask: Ask) {
        let sitting = self.waiting.remove(&ask.asking.seat).unwrap_or_else(|| {
            self.workspaces += 1;
            Sitting::new(Workspace::at(self.scratch.path().join(self.workspaces.to_string())))
        });
        let setup = Arc::clone(&self.setup);
        self.turns.spawn(async move {
            let turn = sitting.take_turn(&setup, &ask).await;
            (ask, turn)
        });
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            loop {
                if let Some(event) = self.events.pop_front() {
                    return event;
                }
                let Some(ended) = self.turns.join_next().await else { return std::future::pending().await };
                let (ask, turn) = ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                self.conclude(ask, turn);
            }
        })
    }

    fn has_news(&self) -> bool {
        !self.events.is_empty()
    }

    fn forget(&mut self, seat: &Seat) {
        self.waiting.remove(seat).into_iter().for_each(|sitting| drop(self.ending.spawn(sitting.end())));
    }

    fn wind_down(&mut self) {
        self.setup.stopping.cancel();
    }

    fn close(mut self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move {
            self.turns.shutdown().await;
            while self.ending.join_next().await.is_some() {}
            join_all(self.waiting.drain().map(|(_, sitting)| sitting.end())).await;
        })
    }
}
