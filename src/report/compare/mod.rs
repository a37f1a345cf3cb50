//! Two runs side by side: did the change help?

mod comparison;
mod forms;
mod literally;
mod pairing;

pub use comparison::{Comparison, Row};
pub use pairing::{Pair, Side};
