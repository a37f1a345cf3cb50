//! Anything that answers: the pipe, a child process, a transcript, a model's API.

mod child;
mod inlet;
mod pipe;
pub mod provider;
mod replay;

use std::time::Duration;

pub use child::Child;
pub use pipe::Pipe;
pub use replay::{Replay, Transcript};

use crate::exam::{Ask, Halt, Manner, Record, Reply, Session};
use crate::protocol::Wire;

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

/// The engine hands it questions, and takes its events.
pub trait Candidate {
    fn session(&self) -> Session;

    fn manner(&self) -> Manner;

    /// Never blocks.
    fn ask(&mut self, ask: Ask);

    /// The engine may drop this future at any time, and no event may be lost when it does.
    async fn next_event(&mut self) -> Event;

    /// Whether events that belong with the last one are ready. They are taken before any new question.
    fn has_news(&self) -> bool {
        false
    }

    /// Where it reads `[PROGRESS]` and `[BOTMARK_OWNER]` lines, if it does.
    fn wire(&self) -> Wire {
        Wire::default()
    }

    /// How long to listen, once nothing more is awaited, for replies that were already sent.
    fn lingers(&self) -> Option<Duration> {
        None
    }

    /// Only asked of a candidate whose manner is `restartable`.
    fn restart(&mut self) {}

    /// The run is stopping: start nothing new.
    fn wind_down(&mut self) {}

    /// Delivers the last lines, and leaves nothing running.
    async fn close(self)
    where
        Self: Sized,
    {
    }
}

/// How a bot that speaks the line protocol is treated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BotPace {
    pub window: usize,
    pub timeout_s: f64,
}

impl Default for BotPace {
    fn default() -> Self {
        Self { window: 1, timeout_s: 600.0 }
    }
}

impl BotPace {
    fn manner(self, restartable: bool) -> Manner {
        Manner { timeout_s: Some(self.timeout_s), restartable, ..Manner::holding(self.window) }
    }
}
