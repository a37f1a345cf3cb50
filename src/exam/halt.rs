//! Why a run stops before its end.

use crate::support::Stop;

/// In rising order: a later reason replaces an earlier one, never the other way.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Halt {
    #[error("the bot closed the pipe (end of input)")]
    InputClosed,
    #[error("the bot closed the pipe (nothing reads the questions)")]
    OutputClosed,
    #[error("three questions in a row timed out")]
    BotSilent,
    #[error("the bot failed three questions in a row: {0}")]
    BotFailing(String),
    /// `--max-cost` would be passed.
    #[error("{0}")]
    Cost(String),
    /// An error that every case would meet: the key, the credit, the model's name.
    #[error("{0}")]
    Provider(String),
    #[error("{0}")]
    Storage(String),
    #[error("interrupted by {}", if *.0 == Stop::Interrupt { "SIGINT" } else { "SIGTERM" })]
    Signal(Stop),
}

impl Halt {
    /// The `reason` of the `suspended` event.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::InputClosed => "eof",
            Self::OutputClosed => "stdout_closed",
            Self::BotSilent => "timeouts",
            Self::BotFailing(_) => "bot_failing",
            Self::Cost(_) => "max_cost",
            Self::Provider(_) => "provider",
            Self::Storage(_) => "storage",
            Self::Signal(Stop::Interrupt) => "sigint",
            Self::Signal(Stop::Terminate) => "sigterm",
        }
    }
}
