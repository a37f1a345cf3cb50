//! A judge sits an exam of its own, whose questions are findings. That gives it timeouts, retries and resume.

mod brief;
mod votes;

pub use brief::{brief, estimate, paper};
#[cfg(any(test, feature = "internals"))]
pub use votes::read_vote;
pub use votes::{Count, count_votes};

use super::Matter;
use crate::exam::FindingKind;
use crate::grade::State;

/// Whether a finding is one that a judge may settle, whoever has settled it so far.
///
/// A judge cannot look sources up, so an audit that could not be made is not for it.
pub fn is_for_a_judge(Matter { finding, .. }: Matter<'_>) -> bool {
    match finding.raised_as {
        Some(State::Open) => !finding.kind.needs_a_person() && finding.kind != FindingKind::Audit,
        Some(State::Failed) => matches!(finding.kind, FindingKind::Mention | FindingKind::Cite),
        _ => false,
    }
}
