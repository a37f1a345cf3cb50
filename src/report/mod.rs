//! What a run showed, and the forms in which it is told. `docs/reports.md` describes the keys.

mod build;
mod dry_run;
mod entry;
mod gate;
mod model;
mod overview;
mod stats;
mod summary;
mod text;

pub use build::{Evidence, build};
pub use dry_run::{DrySuite, dry_run, dry_run_text};
pub use gate::{GateError, Gates, MinPass, Outcome as GateOutcome, percentage};
pub use model::{CaseReport, Report, RunInfo, Status, SuiteReport, TurnReport};
pub use overview::{headline, rate, standing};
pub use text::text;
