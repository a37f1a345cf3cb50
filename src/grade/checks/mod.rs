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

pub use check::{Check, Turn};
pub use fields::{Binds, Field, Fields, Shape, as_flag, as_list, field, flag_in, mistyped, named};
pub use list::Checks;
pub use spelling::check_escapes;
