//! An oral exam for AI personas: ask the questions, keep every answer, grade, and report.
//!
//! This library does all that the `viva` command does. An [`Exam`] is made of [`Suites`]. It is put to whoever a [`Spec`]
//! describes, or to a function, and gives a [`Run`] on disk, which can be resumed, ruled on and graded into a [`Report`].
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
//!
//! A model, with a gate on the result:
//!
//! ```no_run
//! let mut options = viva::Options::default();
//! options.candidate = serde_json::from_str(r#"{"provider": "openai", "model": "M", "concurrency": 8}"#)?;
//! options.gates.min_pass = vec!["90".parse()?];
//! let ended = viva::Exam::load("examples/suites")?.run(None, &options)?;
//! assert_eq!(ended.summary.outcome, viva::GateOutcome::Passed, "{:?}", ended.summary.lines);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call blocks, so an async program makes it in `spawn_blocking`. The library catches no signal, and prints nothing
//! unless the candidate is the pipe. That its options are also clap's arguments is no part of the API.

#![forbid(unsafe_code)]

#[macro_use]
mod support;

mod candidate;
#[doc(hidden)]
pub mod cli;
mod compat;
mod exam;
mod grade;
#[cfg(any(test, feature = "internals"))]
#[doc(hidden)]
pub mod internals;
mod model;
mod pool;
mod protocol;
mod report;
mod review;
mod session;
mod store;
mod suite;
mod tools;

pub use candidate::{ApiSpec, HttpSpec, ProgramSpec, Question, Spec};
pub use exam::{FindingKind, Shard, SkillMode, Verdicts};
pub use grade::{Finding, State, Status, Verdict};
pub use model::Header;
pub use report::{
    CaseReport, Comparison, DryRun, Format, GateOutcome, Gates, MinPass, Percentage, Ranking, Report, Summary,
};
pub use review::Author;
pub use review::judge::Briefing;
pub use session::{
    Budget, Claim, Drafting, Ended, Exam, Freezing, Judge, Judging, Lint, Listeners, Matrix, Options, Ruled, Run,
    Signing, SimulatedUser, StepReport, Steps, Suites, ToolServers, init,
};
pub use support::Error;
