//! The tagged lines of the pipe, as `protocol.md` specifies them.
//!
//! Each line is a tag, one space and one JSON object. Readers must skip keys and events that
//! they do not know: those may grow, and nothing else changes within a protocol version.

mod codec;
mod outgoing;
mod outlet;
mod reply;
mod tags;
#[cfg(test)]
mod tests;

pub use codec::{Incoming, ReplyCodec};
pub use outgoing::{Event, Line, Owner, Question, Stamped, milestone};
pub use outlet::{Outlet, Wire};
pub use reply::{WireReply, is_json, is_plain, parse_line, parse_misplaced, parse_oversized, parse_payload};
pub use tags::{ANSWER_TAG, OWNER_TAG, PROGRESS_TAG, QUESTION_TAG, VERSION};
