//! What a simulated user adds to a conversation, as the journal keeps it.

use serde::{Deserialize, Serialize};

use super::{Case, Seat, Tokens};
use crate::support::is_default;

/// What followed an answer in a pressed conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pressed {
    pub seat: Seat,
    pub next: Next,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: Option<Tokens>,
    /// Absent where it is unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Message(String),
    End(Ending),
    /// The user gave no message, and why. That is no fault of the candidate's.
    Fault(String),
}

/// Why a pressed conversation ended before its last turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The simulated user had no more to say.
    UserStopped,
    /// A finding failed.
    Broke,
}

impl Pressed {
    /// One that nobody was asked for.
    pub fn free(seat: Seat, next: Next) -> Self {
        Self { seat, next, tokens: None, cost_usd: Some(0.0) }
    }
}

impl Case {
    /// How many answers it has, unless a pressed conversation ends early.
    pub fn most_turns(&self) -> usize {
        self.pressed.map_or(self.turns.len(), |turns| turns.get() as usize)
    }

    /// Its own questions, and then the user's.
    pub fn questions<'a>(&'a self, pressed: &'a [Pressed]) -> impl Iterator<Item = &'a String> {
        let message = |pressed: &'a Pressed| if let Next::Message(text) = &pressed.next { Some(text) } else { None };
        self.turns.iter().chain(pressed.iter().filter_map(message))
    }
}
