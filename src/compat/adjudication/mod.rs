//! Its adjudication files.

mod file;
mod findings;
mod proposals;
mod quotes;

pub use findings::{is_blamed, is_named, was_seen_by_adjudicators};
pub use proposals::parse;
pub use quotes::{RuledQuote, distinct};
