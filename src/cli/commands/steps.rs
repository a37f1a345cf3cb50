//! Sequential mode: one process for each step, and exactly one line of JSON from each.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::ExamArgs;
use crate::cli::{Exit, Project, RunArg, User, or_latest, print};
use crate::report::Gates;
use crate::session::{Claim, NextCommand, StepReport, Steps};
use crate::support::{Error, Flaw, input, json, limits};

#[derive(Debug, clap::Args)]
pub struct AnswerArgs {
    /// The run folder
    dir: PathBuf,
    /// The question's ask_id, or its case_id
    #[arg(long, required_unless_present = "reply", allow_hyphen_values = true)]
    id: Option<String>,
    /// The answer [default: read from stdin]
    #[arg(long, group = "source", allow_hyphen_values = true)]
    text: Option<String>,
    /// A file that holds the answer
    #[arg(long, group = "source")]
    file: Option<PathBuf>,
    /// A reply as it would be sent on the pipe
    #[arg(long, value_name = "JSON", group = "source", allow_hyphen_values = true)]
    reply: Option<String>,
    #[command(flatten)]
    claim: Claim,
}

pub fn start(mut args: ExamArgs) -> Result<Exit, Error> {
    let steps = Steps(args.load(&Project::read()?)?.create(args.run_dir.as_deref())?.folder.without_paper());
    respond(steps.0.path(), steps.next(&Claim::default()).map(|step| (step, Exit::Success)))
}

/// Takes a step in the run in `dir`, or else the latest.
pub fn take(dir: Option<&Path>, step: impl FnOnce(&Steps) -> Result<StepReport, Error>) -> Result<Exit, Error> {
    let steps = Steps::open(or_latest(dir)?)?;
    respond(steps.0.path(), step(&steps).map(|step| (step, Exit::Success)))
}

pub fn answer(AnswerArgs { dir, id, text, file, reply, claim }: AnswerArgs) -> Result<Exit, Error> {
    take(Some(&dir), |steps| match reply {
        Some(reply) => steps.reply(id.as_deref(), &reply, &claim),
        None => steps.answer(&id.unwrap_or_default(), text.map_or_else(|| read_answer(file), Ok)?, &claim),
    })
}

fn read_answer(file: Option<PathBuf>) -> Result<String, Error> {
    let (bytes, name) = match file.filter(|path| path != Path::new("-")) {
        Some(path) => (input::read_bytes(&path, limits::ANSWER)?, path),
        None => {
            if io::stdin().is_terminal() {
                print::note("Type the answer, then Ctrl-D.");
            }
            let fix = "give it on stdin, or with --text, --file or --reply; --text '' is an empty one";
            let bytes = Some(input::read_bounded(io::stdin(), Path::new("stdin"), limits::ANSWER)?);
            (
                bytes.filter(|bytes| !bytes.is_empty()).ok_or_else(|| Error::usage("no answer was given", fix))?,
                "stdin".into(),
            )
        }
    };
    // An answer is evidence, so its encoding is never guessed.
    let decoded = input::decode(bytes).ok().filter(|decoded| decoded.guessed.is_none());
    Ok(decoded.ok_or_else(|| Flaw::new("is not valid UTF-8", "send the answer as UTF-8").in_file(name))?.text)
}

pub fn finish(run: &RunArg, partial: bool, mut gates: Gates) -> Result<Exit, Error> {
    Project::read()?.fill(&mut gates)?;
    let run = run.open(User::Bot)?;
    let finished = run.finish(&gates, partial).map(|(step, ended)| {
        let shown = ended.report.iter().filter(|_| io::stderr().is_terminal());
        shown.for_each(|report| report.to_text().lines().for_each(print::note));
        (step, Exit::from(&ended))
    });
    respond(run.path(), finished)
}

/// Prints a step's line, or its error with a way back into the run.
pub fn respond(run_dir: &Path, step: Result<(StepReport, Exit), Error>) -> Result<Exit, Error> {
    match step {
        Ok((step, exit)) => print::out(&(json::line_safe(&step) + "\n")).map(|()| exit),
        Err(error) => Ok(step_error(&error, NextCommand::on("status", run_dir))),
    }
}

pub fn step_error(error: &Error, NextCommand(next_command): NextCommand) -> Exit {
    let line =
        json!({"status": "ERROR", "message": error.to_string(), "hint": error.hint(), "next_command": next_command});
    print::out(&(json::line_safe(&line) + "\n")).unwrap_or_else(|_| print::error(error));
    Exit::BadInput
}
