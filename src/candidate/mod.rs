//! Anything that answers: the pipe, a child process, a transcript, a function, a model.

mod api;
mod bot;
mod child;
mod function;
mod http;
mod inlet;
mod pipe;
mod program;
mod replay;
mod spec;

pub use api::{ApiSpec, Takes};
pub use bot::BotPace;
pub use child::Child;
pub use function::{Function, Question};
pub use http::HttpSpec;
pub use inlet::Inlet;
pub use pipe::Pipe;
pub use program::ProgramSpec;
pub use replay::{Replay, Transcript};
pub use spec::Spec;
