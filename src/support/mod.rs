//! Small shared tools, which know nothing of exams.

mod by_text;
pub mod clock;
pub mod digest;
mod error;
mod fence;
pub mod http;
pub mod input;
pub mod json;
pub mod limits;
pub mod os;
mod packed;
pub mod parallel;
pub mod pattern;
mod program_keys;
pub mod schema;
pub mod secret;
#[cfg(test)]
pub mod seeded;
#[macro_use]
pub mod settings;
mod spool;
pub mod wording;

pub use by_text::ByText;
pub use digest::sha256;
pub use error::Error;
pub use fence::{unfenced, without_fence};
pub use input::{Decoded, Flaw, InputError, composed, numbered_lines};
pub use json::is_default;
pub use limits::{
    ADDED_TEXT, COLUMNS, FILE, FILE_VALUES, HEAD, LINE, MIB, PATTERN, SEATS, SECONDS, VALUES, YAML_NODES, memory_allows,
};
pub use os::{Group, Scratch, Signals, Stop};
pub use packed::Packed;
pub use pattern::fixed;
pub use program_keys::{ProgramKeys, shell_word_without_keys};
pub use schema::Schema;
pub use secret::{PASSPHRASE, PROGRESS_URL, SIGNING_KEY, Secret, WEBHOOK_SECRET};
pub use settings::{Settings, seconds, seconds_or_zero, width};
pub use spool::{Spool, Spooled};
pub use wording::{
    count, dollars, excerpt, first_lines, inert, inert_line, listed, shell_path, shell_word, without_controls, written,
};
