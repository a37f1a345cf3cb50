//! Its way of citing the Buddhist canons, which is viva's default.

pub mod aliases;
mod compiled;
mod numbers;
mod rules;
pub mod shapes;

pub use compiled::title_words;
pub use numbers::{CanonNumber, is_sutta_number};
pub use rules::{CanonRules, has_link};
