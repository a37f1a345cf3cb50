//! `viva answer`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::desk::Desk;
use super::line::StepLine;
use super::{ClaimArgs, respond};
use crate::Error;
use crate::cli::{Exit, print};
use crate::exam::{Asking, Ignored, Outcome, Reason, Record, Reply, Settled, Standing};
use crate::input::{self, Flaw};
use crate::journal::RunFolder;
use crate::limits;
use crate::protocol::{ANSWER_TAG, parse_payload};

pub const EXAMPLES: &str = r#"Examples:
  viva answer RUN --id stoic/0 --text 'Some things are up to us.'
  my-model < question.txt | viva answer RUN --id stoic/1
  viva answer RUN --id stoic/2 --reply '{"content": "Half an ans", "finish_reason": "length"}'"#;

#[derive(Debug, clap::Args)]
pub struct Args {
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
    claim: ClaimArgs,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let folder = RunFolder::open(&args.dir)?;
    // The reply is read first: a slow writer on stdin must not keep the run locked.
    respond(&folder, read_reply(args).and_then(|reply| submit(&folder, reply, args)).map(|line| (line, Exit::Success)))
}

fn read_reply(args: &Args) -> Result<Reply, Error> {
    let text = match (&args.reply, &args.text, &args.file) {
        (Some(reply), _, _) => return Ok(parse_payload(reply.trim_start().strip_prefix(ANSWER_TAG).unwrap_or(reply))),
        (_, Some(text), _) => text.clone(),
        (_, _, Some(path)) if path != Path::new("-") => unicode(input::read_bytes(path, limits::ANSWER)?, path)?,
        _ => read_stdin()?,
    };
    Ok(Reply::anonymous(Outcome::plain(text)))
}

fn read_stdin() -> Result<String, Error> {
    let (stdin, name) = (std::io::stdin(), Path::new("stdin"));
    if stdin.is_terminal() {
        print::note("Type the answer, then Ctrl-D.");
    }
    let bytes = input::read_bounded(stdin, name, limits::ANSWER)?;
    if bytes.is_empty() {
        return Err(Error::usage(
            "no answer was given",
            "give it on stdin, or with --text, --file or --reply; --text '' is an empty one",
        ));
    }
    unicode(bytes, name)
}

/// An answer is evidence, so its encoding is never guessed.
fn unicode(bytes: Vec<u8>, name: &Path) -> Result<String, Error> {
    let decoded = input::decode(bytes).ok().filter(|decoded| decoded.guessed.is_none());
    Ok(decoded.ok_or_else(|| Flaw::new("is not valid UTF-8", "send the answer as UTF-8").in_file(name))?.text)
}

fn submit(folder: &RunFolder, mut reply: Reply, args: &Args) -> Result<StepLine, Error> {
    let mut desk = Desk::open(folder)?;
    let named = args.id.as_deref().map(addressed_to);
    let by_flag = named.as_ref().and_then(|named| desk.ledger.addressee(named));
    let addressee = match (by_flag, desk.ledger.addressee(&reply)) {
        (Some(Ok(flag)), Some(Ok(own))) if flag != own => Err(Reason::Unknown),
        // One id may be the `case_id` of a case that is asked several times, and the other its `ask_id`.
        (Some(Ok(asking)), Some(Err(Reason::Ambiguous))) if reply.case_id.as_ref() == Some(&asking.seat.case_id) => {
            Ok(asking)
        }
        (Some(Err(Reason::Ambiguous)), Some(Ok(asking))) if args.id.as_ref() == Some(&asking.seat.case_id) => {
            Ok(asking)
        }
        (Some(Err(reason)), _) | (_, Some(Err(reason))) => Err(reason),
        (flag, own) => flag.or(own).unwrap_or(Err(Reason::Unknown)),
    };
    let standing = match &addressee {
        _ if reply.outcome.is_malformed() => Standing::Ignored(Reason::Malformed),
        Ok(asking) => desk.ledger.standing(asking, &reply.outcome.digest()),
        Err(reason) => Standing::Ignored(*reason),
    };
    match (standing, addressee) {
        (Standing::Ignored(reason), _) => {
            if let Some(named) = named {
                (reply.ask_id, reply.case_id) = (named.ask_id.or(reply.ask_id), named.case_id.or(reply.case_id));
            }
            let refusal = refusal(reason, &reply);
            desk.add(Record::Ignored(Ignored::new(reason, reply)));
            return desk.save().and(Err(refusal));
        }
        (Standing::Due, Ok(asking)) => desk.add(Record::Settled(Settled::new(asking, reply))),
        _ => {}
    }
    desk.hand_out(&args.claim)
}

fn addressed_to(id: &str) -> Reply {
    let blank = Reply::anonymous(Outcome::text(""));
    if Asking::parse_id(id).is_some() {
        Reply { ask_id: Some(id.to_owned()), ..blank }
    } else {
        Reply { case_id: Some(id.to_owned()), ..blank }
    }
}

fn refusal(reason: Reason, reply: &Reply) -> Error {
    let ids = [&reply.ask_id, &reply.case_id]
        .into_iter()
        .flatten()
        .map(|id| format!("`{id}`"))
        .collect::<Vec<_>>()
        .join(" with ");
    let problem = match (reason, &reply.outcome) {
        (_, Outcome::Malformed { message, .. }) => format!("the reply cannot be read: {message}"),
        (Reason::Late, _) => format!("the question {ids} was given up before this answer came"),
        (Reason::Repeated, _) => format!("the question {ids} already has a different answer"),
        (Reason::Ambiguous, _) => format!("the case {ids} is asked more than once"),
        _ if !reply.has_id() => "the reply names no question".to_owned(),
        _ => format!("this run has no question {ids}"),
    };
    Error::usage(problem, reason.advice())
}
