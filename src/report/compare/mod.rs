//! Runs side by side: did the change help, and which is best?

mod checks;
mod comparison;
mod difference;
mod forms;
mod labels;
mod literally;
mod pairing;
mod ranking;
mod shown;

pub use checks::{CheckRow, Checklists};
pub use comparison::{Comparison, Row};
pub use difference::Difference;
pub use labels::{different_judges, labels};
pub use pairing::{Pair, Side, movement};
pub use ranking::{Place, Ranking, Split, Table};
pub use shown::Shown;
