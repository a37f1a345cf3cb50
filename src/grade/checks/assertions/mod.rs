//! The assertions of a promptfoo test, with promptfoo's meaning. They get no second look.

mod check;
mod embedded;
pub mod javascript;
mod js_regex;
mod rule;
mod tree;
mod weigh;

pub use check::Assertions;
pub use js_regex::JsRegex;
pub use rule::Rule;
pub use tree::{Assertion, Demand, Group};
