//! The events that make up a run. This is stored data: add to it, and change nothing.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApiPace, Asking, Cost, Outcome, Pressed, Price, Reply, Rulings, Seat, Step};
use crate::support::{digest, is_default};

/// A record with its time, in seconds since 1970.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: f64,
    pub event: Record,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "most records are of the largest kind")]
pub enum Record {
    /// A candidate took up the run.
    Opened(Session),
    /// The candidate's step, or its failure to make one.
    Settled(Settled),
    /// A tool's or the user's step. The opening question is in the paper.
    Stepped {
        seat: Seat,
        step: Step,
    },
    /// The seat's open call is about to be sent to a server. From here on, it may have run.
    Called(Seat),
    /// That call gave no result, so the case is unmeasured.
    CallFailed {
        seat: Seat,
        message: String,
    },
    /// A case that ended unmeasured is to be asked again.
    Reopened(Seat),
    Ignored(Ignored),
    /// More replies were ignored than a run keeps.
    Dropped {
        reason: Reason,
        replies: usize,
    },
    Leased(Lease),
    /// A batch was handed to the provider.
    Batched(Batch),
    /// The batch with this id has nothing more to give.
    BatchClosed(String),
    /// Something that every report of the run must say.
    Warned(String),
    /// The files of the suite with this name changed while it was asked.
    InputsChanged(String),
    /// A signal stopped the session.
    Interrupted,
    Ruled(Rulings),
    /// A random sample of a judge's cases was drawn, in place of any earlier one.
    Sampled(Draw),
    /// The simulated user's step, or the end of its conversation.
    Pressed(Pressed),
    /// What a judge has cost.
    Spent(Spent),
    /// These seats' steps were not asked for, but taken from another run.
    Reused(Reuse),
}

impl Record {
    /// The one seat that it takes further, if any.
    pub fn seat(&self) -> Option<&Seat> {
        match self {
            Self::Settled(Settled { asking: Asking { seat, .. }, .. })
            | Self::Stepped { seat, .. }
            | Self::Called(seat)
            | Self::CallFailed { seat, .. }
            | Self::Reopened(seat)
            | Self::Leased(Lease { seat, .. })
            | Self::Pressed(Pressed { seat, .. }) => Some(seat),
            Self::Opened(_)
            | Self::Ignored(_)
            | Self::Dropped { .. }
            | Self::Batched(_)
            | Self::BatchClosed(_)
            | Self::Warned(_)
            | Self::InputsChanged(_)
            | Self::Interrupted
            | Self::Ruled(_)
            | Self::Sampled(_)
            | Self::Spent(_)
            | Self::Reused(_) => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reuse {
    /// The name of that run's folder.
    pub from: String,
    pub seats: Vec<Seat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// The seed. The draw lapses when the answers change.
    pub answers_sha256: String,
    /// The sample is the cases whose hash under that seed is at most this one.
    pub through: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "is_default")]
    pub api: Option<ApiPace>,
    /// The model whose answers a transcript holds, where it says so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replayed: Option<String>,
    /// A short hash of the bot's command, the transcript or the server's address. It tells one from another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub identity: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub price: Option<Price>,
}

impl Session {
    pub fn over(channel: Channel) -> Self {
        Self { channel, api: None, replayed: None, identity: None, price: None }
    }

    /// `source` may hold a secret, so only a part of its hash is kept.
    pub fn identified_by(self, source: impl AsRef<[u8]>) -> Self {
        Self { identity: Some(digest::sha256(source)[..12].to_owned()), ..self }
    }
}

/// The way by which answers came. More may be added.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    /// viva's own stdin and stdout.
    Pipe,
    /// A child process.
    Bot,
    /// A transcript.
    Replay,
    /// One process for each step.
    Sequential,
    /// A model's API.
    Api,
    /// A model's batch API.
    Batch,
    /// A function in the program that uses the library.
    Library,
    /// A command that is started for each turn.
    Command,
    /// An agent that speaks the Agent Client Protocol.
    Agent,
    /// A bot behind a JSON endpoint.
    Http,
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An asking came to its end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub asking: Asking,
    pub outcome: Outcome,
    pub sha256: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_order: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<Cost>,
    /// The reply as it came, where `outcome` may not hold all of it. Nothing is graded from it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub received: Option<String>,
}

impl Settled {
    pub fn new(asking: Asking, reply: Reply) -> Self {
        let Reply { outcome, cost, received, by_order, .. } = reply;
        Self { asking, sha256: outcome.digest(), outcome, by_order, cost, received }
    }
}

/// A reply that is kept, and credited to nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ignored {
    pub reason: Reason,
    pub ask_id: Option<String>,
    pub case_id: Option<String>,
    pub outcome: Outcome,
}

impl Ignored {
    pub fn new(reason: Reason, reply: Reply) -> Self {
        Self { reason, ask_id: reply.ask_id, case_id: reply.case_id, outcome: reply.outcome }
    }
}

/// Why a reply was not graded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Its question had been given up.
    Late,
    /// Its question already has an answer.
    Repeated,
    /// Its id names no question of this run, or its two ids name different ones.
    Unknown,
    /// Its `case_id` names a case that is asked more than once.
    Ambiguous,
    /// It could not be read.
    Malformed,
    /// It has no id, and every question has had its reply.
    Leftover,
}

impl Reason {
    /// What the sender should do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Late => "it is kept in the journal, ungraded; `viva resume --retry` asks the question again",
            Self::Repeated => "the first answer stands; reply once to each question",
            Self::Unknown => "copy `ask_id` from the question that you are answering",
            Self::Ambiguous => "send the question's `ask_id`, which names one asking",
            Self::Malformed => "send it again with its `ask_id`, as one JSON object on a line of its own",
            Self::Leftover => "reply once to each question, and send `ask_id` so that the pairing cannot slip",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A worker holds a case until a time, in seconds since 1970.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub seat: Seat,
    pub until: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub id: String,
    pub ask_ids: Vec<String>,
}

/// What a judge's requests have cost, in dollars.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// The judge's own run. A later record of the same one replaces this one.
    pub source: String,
    /// A sealed run does not say on which cases.
    pub amounts: Vec<(Option<Seat>, Option<f64>)>,
}
