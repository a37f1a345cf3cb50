//! Its quotation check, which fills `unverified_quotes`. It is exact and gives no finding; viva's own is in `grade`.

mod check;
mod claims;
mod excerpts;
mod spans;
mod text;

pub use check::unverified_quotes;
pub use excerpts::Excerpts;
pub use text::core;
