//! Two runs side by side: did the change help?

mod checks;
mod comparison;
mod difference;
mod forms;
mod literally;
mod pairing;

pub use checks::{CheckRow, Checklists};
pub use comparison::{Comparison, Row};
pub use difference::Difference;
pub use pairing::{Pair, Side, movement};
