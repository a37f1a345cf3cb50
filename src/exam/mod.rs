//! What to ask next, which reply belongs to which question, and when to stop.
//!
//! Nothing here does I/O or reads a clock. [`Record`]s are the only state: a [`Ledger`] is their
//! sum, and an [`Interview`] turns replies and the passing of time into more of them.

mod ask;
mod finish;
mod halt;
mod history;
mod interview;
mod ledger;
mod outcome;
mod pairing;
mod plan;
mod queue;
pub mod reasoning;
mod record;
mod ruling;
#[cfg(test)]
pub mod tests;

pub use ask::{Ask, Asking, Exchange, Seat};
pub use finish::Finish;
pub use halt::Halt;
pub use history::{History, SeatHistory};
pub use interview::{Action, Interview, Manner, Notice};
pub use ledger::{Ledger, Misfit, Standing};
pub use outcome::{Answer, Cost, Outcome, Reply, Tokens, ToolCall};
pub use plan::{ApiPace, Instrument, Model, NEVER_POOLED, Plan, Provider, Shard, describe_model};
pub use record::{Batch, Channel, Entry, Ignored, Lease, Reason, Record, Session, Settled};
pub use ruling::{Authority, Decision, FindingKind, Ruling, Rulings};
