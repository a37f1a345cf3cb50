//! What a run showed, and the forms in which it is told. `docs/reports.md` describes the keys.

mod build;
mod compare;
mod current;
mod dry_run;
mod entry;
mod gate;
mod headline;
mod html;
mod junit;
mod markdown;
mod model;
mod overview;
mod stats;
mod summary;
mod text;

pub use build::{Evidence, build};
pub use compare::{Comparison, markdown as comparison_markdown, text as comparison_text};
pub use current::{differences, fingerprints};
pub use dry_run::{dry_run, dry_run_text};
pub use gate::{GateError, Gates, MinPass, Outcome as GateOutcome, percentage};
pub use headline::{conclusion, headline};
#[cfg(any(test, feature = "internals"))]
pub use html::answer::render as render_answer;
pub use html::{comparison_html, html};
pub use junit::junit;
pub use markdown::markdown;
pub use model::{CaseReport, Report, Said, Status};
use model::{RunInfo, SuiteReport, TurnReport};
pub use text::text;
