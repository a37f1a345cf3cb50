//! Rulings on findings: from a file, from a judge, or from a person. `docs/rulings.md` describes them.

mod adjudication;
mod agreement;
mod bind;
mod file;
pub mod judge;
mod matter;

pub use agreement::agreement;
pub use bind::{Author, Bound, bind};
pub use file::parse;
pub use matter::{Matter, matters};
