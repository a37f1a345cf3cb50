//! Why a turn gave no answer, and whom that concerns.

use std::io;

use crate::exam::{Halt, Outcome};
use crate::support::{MIB, os};

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    /// The run is stopping, and the question stays open.
    #[error("the run was stopped")]
    Stopped,
    #[error("no reply within {0} s")]
    Late(f64),
    /// The program ended. This holds how, and its last words.
    #[error("{0}")]
    Ended(String),
    #[error("{0}")]
    Failed(String),
    /// It may have told of words or of a call, so the rest is no whole answer.
    #[error("one of its messages cannot be read: {0}")]
    Garbled(String),
    #[error("{what} passed the limit of {} MiB", limit / MIB)]
    Flood { what: &'static str, limit: usize },
    #[error("this case offers tools of its own, which a command or an agent cannot be given; use --provider or --bot")]
    OffersTools,
    #[error("cannot {action} {path} in the workspace: {source}")]
    Workspace { action: &'static str, path: String, source: io::Error },
    /// Every case would meet it.
    #[error("{problem}; {fix}")]
    CannotStart { problem: String, fix: &'static str },
}

impl Trouble {
    pub fn in_workspace(action: &'static str, path: &str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Workspace { action, path: path.to_owned(), source }
    }

    /// How the case ends, or else why it stays open. `message` is this trouble's text, fit to be shown.
    pub fn into_outcome(self, message: String) -> Result<Outcome, Option<Halt>> {
        match self {
            Self::Stopped => Err(None),
            Self::CannotStart { .. } => Err(Some(Halt::Provider(message))),
            Self::Workspace { source, .. } if os::is_out_of_room(&source) => {
                Err(Some(Halt::Storage(format!("{message}; make room, or set TMPDIR"))))
            }
            Self::Late(after_s) => Ok(Outcome::Timeout { after_s }),
            Self::Ended(_) => Ok(Outcome::BotDied { message }),
            _ => Ok(Outcome::BotError { message }),
        }
    }
}
