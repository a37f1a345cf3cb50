//! Small shared tools, which know nothing of exams.

pub mod clock;
pub mod digest;
pub mod http;
pub mod input;
pub mod json;
pub mod limits;
pub mod os;
pub mod pattern;
pub mod schema;
pub mod secret;
#[cfg(test)]
pub mod seeded;
#[macro_use]
pub mod settings;
pub mod error;
pub mod wording;
