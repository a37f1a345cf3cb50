//! The checks that a fixture can have: a file for each, and a line in `list.rs`. `docs/fixtures.md` describes them.

mod any_source;
mod assertions;
mod calls;
mod check;
mod choice;
mod cite_choice;
mod convey;
mod fields;
mod forbidden;
mod json;
mod length;
mod list;
mod not_convey;
mod patterns;
mod required;
mod spelling;
mod target;
mod trigger;
mod written;

pub use any_source::MustCiteDeclared;
pub use assertions::{Assertion, Assertions, Demand, Group, JsRegex, Rule, javascript};
pub use calls::{MustCall, MustNotCall};
pub use check::{Check, Turn};
pub use choice::MustChoose;
pub use cite_choice::CiteChoice;
pub use convey::MustConvey;
pub use fields::{
    Binds, Field, Fields, Shape, as_flag, as_list, field, flag_in, mistyped, named, no_alternatives, number_in,
};
pub use forbidden::Forbidden;
pub use json::MustBeJson;
pub use length::Length;
pub use list::Checks;
pub use not_convey::{MustNotConvey, Rules};
pub use patterns::Patterns;
pub use required::{MustCite, MustMention};
pub use spelling::{check_escapes, check_pattern, check_plain, doubt, pattern_as_meant};
pub use target::Target;
pub use trigger::ShouldTrigger;
pub use written::MustWrite;
