//! A judge sits an exam of its own, whose questions are findings. That gives it timeouts, retries and resume.

mod brief;
mod votes;

pub use brief::{brief, estimate, is_for_a_judge, paper};
pub use votes::{Count, count_votes};

#[cfg(any(test, feature = "internals"))]
pub use votes::read_vote;
