//! The tagged lines of the pipe, as `protocol.md` specifies them.
//!
//! Each line is a tag, one space and one JSON object. Readers must skip keys and events that
//! they do not know: those may grow, and nothing else changes within a protocol version.

mod codec;
mod outgoing;
mod outlet;
mod reply;
#[cfg(test)]
mod tests;

pub use codec::{Incoming, ReplyCodec};
pub use outgoing::{Event, Line, Owner, Question, Stamped, Verdicts, milestone};
pub use outlet::{Outlet, Wire};
pub use reply::{WireReply, parse_line, parse_misplaced, parse_payload};

/// The `protocol` of the `loading` event.
pub const VERSION: u32 = 1;

pub const QUESTION_TAG: &str = "[BOTMARK_Q]";
pub const ANSWER_TAG: &str = "[BOTMARK_A]";
const OWNER_TAG: &str = "[BOTMARK_OWNER]";
const PROGRESS_TAG: &str = "[PROGRESS]";
