//! `viva schema` and `viva completions`: viva, described for other programs.

use clap::CommandFactory;
use schemars::schema_for;

use crate::Error;
use crate::cli::{Cli, Exit, print};
use crate::protocol::{Owner, Question, Stamped, WireReply};
use crate::report::Report;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Subject {
    /// One case of a fixtures file
    Fixture,
    /// The payload of a question line
    Question,
    /// The payload of a reply line
    Reply,
    /// The payload of a progress line, and the body of a webhook post
    Progress,
    /// The payload of an owner line
    Owner,
    /// The JSON report of a graded run
    Report,
}

pub fn schema(subject: Subject) -> Result<Exit, Error> {
    let schema = match subject {
        Subject::Fixture => crate::suite::fixtures::json_schema(),
        Subject::Question => schema_for!(Question).to_value(),
        Subject::Reply => schema_for!(WireReply).to_value(),
        Subject::Progress => schema_for!(Stamped).to_value(),
        Subject::Owner => schema_for!(Owner).to_value(),
        Subject::Report => schema_for!(Report).to_value(),
    };
    print::json(&schema).map(|()| Exit::Success)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Exit, Error> {
    // clap_complete panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "viva", &mut script);
    print::out(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
}
