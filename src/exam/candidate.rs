//! What an exam needs of whoever answers.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use super::{Ask, Halt, Next, Record, Reply, Seat};

/// How a candidate is to be treated.
#[derive(Debug, Clone, Copy)]
pub struct Handling {
    /// How many questions it may hold at once.
    pub window: usize,
    /// The time for a reply, unless the case says otherwise. `None`: the candidate keeps time itself.
    pub timeout_s: Option<f64>,
    /// It is replaced when it hangs, so whatever else it held must be asked again.
    pub restartable: bool,
    /// A suite's first case goes alone, to write the prompt cache for the others.
    pub warm_cache: bool,
    /// Its answers cost money, so those in flight are awaited when the run stops.
    /// A request acknowledges nothing to it, so it need not wait for a sync.
    pub paid: bool,
    /// It is one of several workers, and gets only the first question that none holds at this time.
    pub leases_at: Option<f64>,
}

impl Handling {
    /// A candidate that needs no special treatment.
    pub fn holding(window: usize) -> Self {
        Self { window, timeout_s: None, restartable: false, warm_cache: false, paid: false, leases_at: None }
    }
}

/// What a candidate has to tell.
#[derive(Debug)]
pub enum Event {
    Reply(Reply),
    /// Something like a reply, which must not be taken for one. Its question stays open.
    Stray(Reply),
    /// It will not answer the question with this `ask_id` in this session.
    Withdrawn(String),
    /// Its process ended.
    Exited {
        message: String,
        is_clean: bool,
    },
    /// It cannot go on.
    Halt(Halt),
    /// Something that must be on disk, such as the id of a batch that was paid for.
    Record(Record),
    /// Something that the person who runs viva should know now.
    Remark(String),
    /// The same, of something that went wrong and may do so many times.
    Mishap(String),
}

/// The engine hands it questions, and takes its events. One that only answers is simpler as a `pool::Answerer`.
pub trait Candidate {
    /// What goes into the journal before anything is asked: its [`Session`](super::Session), at least.
    fn opening(&mut self) -> Vec<Record>;

    fn handling(&self) -> Handling;

    /// Called once, in the runtime, when the run is on disk.
    fn start(&mut self) {}

    /// Never blocks.
    fn ask(&mut self, ask: Ask);

    /// The engine may drop this future at any time, and no event may be lost when it does.
    fn next_event(&mut self) -> LocalBoxFuture<'_, Event>;

    /// Whether events that belong with the last one are ready. They are taken before any new question.
    fn has_news(&self) -> bool {
        false
    }

    /// How long to listen, once nothing more is awaited, for replies that were already sent.
    fn lingers(&self) -> Option<Duration> {
        None
    }

    /// For a record of a pressed conversation: what its user did after so many answers.
    fn recorded_user(&self, _: &Seat, _answers: u32) -> Option<Next> {
        None
    }

    /// A conversation has ended before its last turn.
    fn forget(&mut self, _: &Seat) {}

    /// Only asked of a candidate whose handling is `restartable`.
    fn restart(&mut self) {}

    /// The run is stopping: start nothing new.
    fn wind_down(&mut self) {}

    /// Delivers the last lines, and leaves nothing running.
    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async {})
    }
}
