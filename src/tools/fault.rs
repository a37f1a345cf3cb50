//! The ways in which a server fails.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

/// Each reads on from "the MCP server". None holds the command, which may hold a key and stays out of the journal.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("could not be started: {0}")]
    Spawn(#[from] io::Error),
    #[error("ended ({0}) without an answer")]
    Ended(ExitStatus),
    #[error("closed its stdin or stdout without an answer")]
    Closed,
    #[error("gave no answer within {} s", .0.as_secs_f64())]
    Silent(Duration),
    #[error("wrote more than the limit of {0} {1} for one request")]
    Flooded(usize, &'static str),
    #[error("broke the protocol: {0}")]
    Garbled(String),
    #[error("answered with an error: {0}")]
    Refused(String),
    #[error("offers no tools")]
    NoTools,
}

impl Fault {
    /// What to do when it happens at the start.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Spawn(_) => "check the limits on open files and processes",
            Self::Silent(_) => "check that it speaks MCP on stdin and stdout, or raise --mcp-timeout",
            Self::NoTools => "leave this --mcp out: viva uses a server's tools, and not its prompts or resources",
            _ => "run the command by itself, and check that it starts a server that speaks MCP on stdin and stdout",
        }
    }
}
