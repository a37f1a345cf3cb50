//! A judge sits an exam of its own, whose questions are findings. That gives it timeouts, retries and resume.

mod briefs;
mod due;
mod each_answer;
mod each_finding;
mod evidence;
mod form;
mod passages;
mod reply;
mod votes;
mod written;

pub use briefs::{Briefing, Briefs, Request, Style};
pub use due::{Due, Place, is_for_a_judge, may_lack_a_quote};
pub use passages::Passages;
pub use reply::{Unusable, Vote, read_reply};
pub use votes::Ballots;
pub use written::{Written, has_broken_objection, objects_in, outermost};
