//! A try that gave no answer, and whom that concerns.

use std::time::Duration;

use crate::exam::Outcome;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// How long the server asked viva to wait.
    pub delay: Option<Duration>,
    /// The HTTP status, if the server gave one.
    pub status: Option<u16>,
    /// The body that said so, if one came.
    pub received: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Every case would probably meet it. This holds what to do.
    Fatal(&'static str),
    /// No connection. If it lasts, every case would meet it.
    Unreachable,
    RateLimited,
    /// Another try may work.
    Passing,
    /// It fails this case, and would again.
    Final,
    /// A filter refused the question.
    Filtered,
}

pub const CREDIT: Kind = Kind::Fatal("add credit, or wait for the quota to renew");

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), delay: None, status: None, received: None }
    }

    pub fn with_body(self, body: String) -> Self {
        Self { received: Some(body), ..self }
    }

    /// Whether a smaller request might have been let through.
    pub fn may_be_about_size(&self) -> bool {
        [CREDIT, Kind::RateLimited].contains(&self.kind)
    }

    /// How a case ends that this failure costs.
    pub fn into_outcome(self) -> Outcome {
        match self.kind {
            Kind::Filtered => Outcome::Filtered { text: String::new() },
            _ => Outcome::ApiError { message: self.message },
        }
    }
}
