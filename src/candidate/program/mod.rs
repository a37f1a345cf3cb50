//! A command or an agent that is started for each case, in a workspace of its own.

mod agent;
mod command;
mod connection;
mod line;
mod permissions;
mod process;
mod programs;
mod scrub;
mod sitting;
mod spec;
mod trouble;
mod updates;
mod workspace;

pub use spec::ProgramSpec;
