//! A command or an agent that is started for each case, in a workspace of its own.

mod agent;
mod command;
mod connection;
mod line;
mod permissions;
mod process;
mod programs;
mod rpc;
mod scrub;
mod sitting;
mod spec;
mod trouble;
mod updates;
mod workspace;

pub use agent::Agent;
pub use command::{case_variables, history};
pub use connection::Connection;
pub use line::{CommandLine, HISTORY_FILE, PROMPT, SYSTEM, SYSTEM_FILE, Values};
pub use permissions::{Permissions, choose};
pub use process::{GRACE, Process};
pub use programs::Programs;
use rpc::{Message, Request};
pub use scrub::scrub;
pub use sitting::{Kind, Setup, Sitting, Turn};
pub use spec::ProgramSpec;
pub use trouble::Trouble;
pub use updates::Updates;
pub use workspace::Workspace;
