//! Grading: a pure function of checks, answers, sources and rulings. `docs/grading.md` has the rules.
//!
//! Three passes build on each other. The literal reading gives `status`, and never changes. The
//! second look turns it into findings, and clears or adds what needs no model. Rulings settle the rest.

mod assessment;
mod case;
pub mod characters;
pub mod checks;
pub mod citations;
pub mod evidence;
mod finding;
mod fold;
mod grade_case;
mod grade_run;
mod grader;
mod key;
mod literal;
mod markup;
mod numbers;
mod prepared;
mod run;
mod seek;
mod sources;
mod term;
#[cfg(test)]
mod tests;
mod unchecked;
mod verdict;

pub use assessment::{Assessment, CheckRun, Mark};
pub use case::{GradedCase, GradedTurn, Status, Usage};
pub use finding::{Evidence, Finding, State};
pub use fold::Folded;
pub use grade_run::{RunRecord, grade_run};
pub use grader::{Grader, Submission};
pub use key::{Key, Rubric};
pub use literal::Literal;
pub use markup::unfenced;
pub use numbers::cuts_a_number;
pub use prepared::PreparedAnswer;
pub use run::{GradedRun, GradedSuite, RunInfo, verdicts};
pub use seek::contains;
pub use sources::{Bibliography, Sibling, Sources, Work, null_as_default};
pub use term::{Matching, Term};
pub use unchecked::{NO_CHECK, names_an_expectation, unchecked};
pub use verdict::Verdict;
