//! Anything that answers: the pipe, a child process, a transcript, a function, a model.

mod bot;
mod child;
mod function;
mod inlet;
mod pipe;
mod replay;
mod spec;

pub use bot::BotPace;
pub use child::Child;
pub use function::{Function, Question};
pub use inlet::Inlet;
pub use pipe::Pipe;
pub use replay::{Replay, Transcript};
pub use spec::{ApiSpec, Spec};
