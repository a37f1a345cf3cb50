//! Rulings on findings: from a file, from a judge, or from a person. `docs/rulings.md` describes them.

mod agreement;
mod bind;
mod case_finding;
mod file;
pub mod judge;
mod place;
pub mod press;
mod proposal;
mod queue;
mod sample;
mod undo;

pub use agreement::{Agreement, agreement};
pub use bind::{Bound, bind};
pub use case_finding::{Author, CaseFinding, all_findings};
pub use file::{names_a_model, parse};
pub use judge::{is_for_a_judge, may_lack_a_quote};
pub use proposal::{Proposal, Proposals, Proposed, Seen, Subject, term_for};
pub use queue::{personal_ruling, queue, quotes, tier};
pub use sample::{JudgedCase, draw_sample, sample_queue};
pub use undo::{is_last_word, stands_on, undoing, was_ruled_since};
