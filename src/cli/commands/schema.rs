//! `viva schema`: viva, described for other programs.

use schemars::schema_for;

use crate::cli::{Exit, print};
use crate::protocol::{Owner, Question, Stamped, WireReply};
use crate::report::Report;
use crate::suite::json_schema;
use crate::support::Error;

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
        Subject::Fixture => json_schema(),
        Subject::Question => schema_for!(Question).to_value(),
        Subject::Reply => schema_for!(WireReply).to_value(),
        Subject::Progress => schema_for!(Stamped).to_value(),
        Subject::Owner => schema_for!(Owner).to_value(),
        Subject::Report => schema_for!(Report).to_value(),
    };
    print::json(&schema).map(|()| Exit::Success)
}
