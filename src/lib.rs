//! An oral exam for AI personas: ask the questions, keep every answer, grade, and report.
//!
//! The `viva` command does all of it. This library lets a Rust program be the candidate:
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path().join("run");
//! let run = viva::Exam::load("examples/suites/stoic")?.start(folder)?;
//! run.examine(|question| match question.prompt.as_str() {
//!     "What is really up to me?" => Ok("Your judgment is in your control. [Enchiridion 1]".to_owned()),
//!     _ => Err("I have not read that far"),
//! })?;
//!
//! let report = run.grade()?;
//! assert_eq!((report.verdicts().pass, report.verdicts().unmeasured), (1, 3));
//! print!("{}", report.to_text());
//! # Ok(())
//! # }
//! ```

mod api;
mod candidate;
#[doc(hidden)]
pub mod cli;
mod clock;
mod digest;
mod engine;
mod error;
mod exam;
mod grade;
mod http;
mod input;
#[cfg(any(test, feature = "internals"))]
#[doc(hidden)]
pub mod internals;
mod journal;
mod json;
mod limits;
mod lint;
mod os;
mod pattern;
mod progress;
mod protocol;
mod report;
mod review;
mod run;
mod schema;
mod seal;
mod secret;
#[cfg(test)]
mod seeded;
mod suite;
mod wording;

pub use api::{Exam, Question, Run};
pub use error::Error;
pub use exam::FindingKind;
pub use grade::{Finding, State, Verdict};
pub use protocol::Verdicts;
pub use report::{CaseReport, Report, Status};
