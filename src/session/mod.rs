//! All that can be done with an exam or a run. This is the library's API, and what the commands call.

mod access;
mod ask;
mod command;
mod engine;
mod exam;
mod gate;
mod init;
mod judge;
mod judge_run;
mod listeners;
mod merge;
mod only_failed;
mod progress;
mod rule;
mod run;
mod runner;
mod sign;
mod step_report;
mod steps;
mod suites;
mod webhook;

pub use ask::Options;
pub use command::{NextCommand, PROGRAM};
pub use exam::Exam;
pub use init::init;
pub use judge::Judging;
pub use listeners::{Listeners, Terminal};
pub use rule::Ruled;
pub use run::Run;
pub use runner::Ended;
pub use sign::Signing;
pub use step_report::StepReport;
pub use steps::{Claim, Steps};
pub use suites::{Lint, Suites};
