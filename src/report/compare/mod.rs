//! Runs side by side: did the change help, and which is best?

mod change;
mod checks;
mod comparison;
mod difference;
mod forms;
mod labels;
mod literally;
mod pairing;
mod ranking;

pub use change::{Change, Compared, Row};
pub use checks::{CheckRow, Checklists};
pub use comparison::Comparison;
pub use difference::Difference;
pub use forms::Form;
pub use labels::{different_judges, labels};
pub use pairing::{Pair, Side, movement};
pub use ranking::{Place, Ranking, Split, Table};
