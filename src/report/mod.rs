//! Views of a graded run. `docs/reports.md` describes the keys.

mod compare;
mod conditions;
mod current;
mod dry_run;
mod formats;
mod gate;
mod headline;
mod holding;
mod html;
mod json;
mod junit;
mod markdown;
mod money;
mod overview;
mod score;
mod stats;
mod summary;
mod text;
mod trust;

pub use compare::{Comparison, Form, Ranking};
pub use current::{differences, fingerprints};
pub use dry_run::{DryRun, Pricing, dry_run};
pub use formats::{Format, Report};
pub use gate::{GateOutcome, Gates, MinPass, Percentage, Summary};
pub use headline::{Tally, conclusion, headline, narrow_with, narrowing_command, unverified_quotations};
pub use holding::Holding;
pub use html::{Served, case_html, comparison_html, overview_html, ranking_html, served_html};
pub use json::{CaseReport, CaseReports, SuiteReport, read_back, suite_reports};
pub use junit::junit;
pub use markdown::{Document, escaped, markdown};
pub use overview::{Group, facts, reasons, tables};
pub use score::Score;
pub use summary::{Outlook, Repeats, Triggers, by_case, grouped};
pub use text::text;
pub use trust::Trust;

#[cfg(any(test, feature = "internals"))]
pub use html::answer::render as render_answer;
