//! The checks that a fixture can have: a file for each, and a line in `list.rs`. `docs/fixtures.md` describes them.

mod calls;
mod check;
mod convey;
mod fields;
mod forbidden;
mod json;
mod length;
mod list;
mod patterns;
mod required;
mod spelling;
mod trigger;
mod written;

pub use calls::{MustCall, MustNotCall};
pub use check::{Check, Turn};
pub use convey::MustConvey;
pub use fields::{
    Binds, Field, Fields, Shape, as_flag, as_list, field, flag_in, mistyped, named, no_alternatives, number_in,
};
pub use forbidden::Forbidden;
pub use json::MustBeJson;
pub use length::Length;
pub use list::Checks;
pub use patterns::Patterns;
pub use required::{MustCite, MustMention};
pub use spelling::{check_escapes, check_pattern, check_plain, doubt, pattern_as_meant};
pub use trigger::ShouldTrigger;
pub use written::MustWrite;
