//! An oral exam for AI personas.

mod candidate;
#[doc(hidden)]
pub mod cli;
mod clock;
mod digest;
mod engine;
mod error;
mod exam;
mod grade;
mod http;
mod input;
mod journal;
mod json;
mod limits;
mod os;
mod pattern;
mod progress;
mod protocol;
mod report;
mod run;
mod seal;
mod secret;
mod suite;
mod wording;

pub use error::Error;
