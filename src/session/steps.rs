//! Sequential mode: a session for each step.

use std::path::Path;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;

use super::{Ended, NextCommand, Run, StepReport, StepStatus, admit_plain_bot, run_quietly};
use crate::candidate::BotPace;
use crate::exam::{
    Ask, Asking, Candidate, Channel, Event, Halt, Handling, Ignored, Lease, Ledger, Outcome, Reason, Record, Reply,
    Session, Settled, Standing,
};
use crate::protocol::{ANSWER_TAG, parse_payload};
use crate::report::{GateOutcome, Gates, Summary, conclusion};
use crate::store::{Hold, RunFolder};
use crate::support::{Error, count, seconds, settings};

/// A waiting worker is told to look again at least this often: a lease may end in an answer.
const LONGEST_WAIT_S: f64 = 5.0;

/// Whether a worker keeps its question from the others.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[non_exhaustive]
pub struct Claim {
    /// Lease the question that is printed, so that no other worker gets it
    #[arg(long)]
    pub claim: bool,
    /// Seconds until a lease runs out [default: the case's timeout_s, or 600]
    #[arg(long, value_name = "SECS", value_parser = seconds, requires = "claim")]
    pub lease: Option<f64>,
}

/// A run that is answered one step at a time, by any number of workers. It never reads the key.
#[derive(Debug)]
pub struct Steps(pub(crate) RunFolder<()>);

impl Steps {
    /// Opens a run that was made earlier.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(RunFolder::at(folder.as_ref())?))
    }

    /// Gives the question that is due.
    pub fn next(&self, claim: &Claim) -> Result<StepReport, Error> {
        self.step(None, claim)
    }

    /// Saves the answer to the question with this `ask_id` or `case_id`, and gives the next.
    pub fn answer(&self, id: &str, text: String, claim: &Claim) -> Result<StepReport, Error> {
        self.step(Some((Some(id), Reply::anonymous(Outcome::plain(text)))), claim)
    }

    /// The same for a reply as it would be sent on the pipe, which may name its own question.
    pub fn reply(&self, id: Option<&str>, reply: &str, claim: &Claim) -> Result<StepReport, Error> {
        self.step(Some((id, parse_payload(reply.trim_start().strip_prefix(ANSWER_TAG).unwrap_or(reply)))), claim)
    }

    /// Says how far the run is, without waiting for anyone.
    pub fn status(&self) -> Result<StepReport, Error> {
        let folder = self.0.with_paper()?;
        let ledger = folder.ledger()?;
        let (status, next) = if ledger.is_complete() {
            (StepStatus::AllDone, "finish")
        } else {
            (StepStatus::InProgress, way_on(&folder))
        };
        Ok(StepReport::new(status, self.0.path(), ledger.progress(), NextCommand::on(next, self.0.path())))
    }

    fn step(&self, given: Option<(Option<&str>, Reply)>, claim: &Claim) -> Result<StepReport, Error> {
        settings::check("lease", claim.lease, seconds)?;
        let ids = given.iter().flat_map(|(id, reply)| [*id, reply.ask_id.as_deref(), reply.case_id.as_deref()]);
        let names = ids.flatten().flat_map(|id| [Some(id), Asking::parse_id(id).map(|(stem, ..)| stem)]);
        let (mut step, ledger, now) = self.0.step(&Vec::from_iter(names.flatten()), admit_plain_bot)?;
        let session = Session::over(Channel::Sequential);
        let opened =
            (ledger.last_session() != Some(&session) && !ledger.is_complete()).then_some(Record::Opened(session));
        let (record, refusal) = given.map(|(id, reply)| receive(&ledger, id, reply)).unwrap_or_default();
        let opening = opened.into_iter().chain(record).collect();
        let mut worker = Worker { opening, claim, now, wants_question: refusal.is_none(), asked: None, lease: None };
        let ledger = run_quietly(&mut step.journal, &mut worker, ledger)?;
        worker.asked.iter_mut().for_each(|ask| step.renumber(&ledger, ask));
        let progress = step.progress(&ledger);
        step.end(&ledger);

        let on = |command| NextCommand::on(command, self.0.path());
        let (status, next_command) = match (refusal, &worker.asked) {
            (Some(refusal), _) => return Err(refusal),
            (None, Some(ask)) => {
                let answer = NextCommand(format!("{} --id {}", on("answer").0, ask.id));
                (StepStatus::Question(Box::new(ask.clone().into())), answer.with(claim))
            }
            _ if ledger.is_complete() => (StepStatus::AllDone, on("finish")),
            _ => {
                let wait = ledger.open_seats().map(|(_, until)| until - now).fold(LONGEST_WAIT_S, f64::min);
                (StepStatus::Wait { retry_after_s: (wait * 10.0).ceil() / 10.0 }, on("next").with(claim))
            }
        };
        let mut report = StepReport::new(status, self.0.path(), progress, next_command);
        report.ask = worker.asked;
        Ok(report)
    }
}

impl Run {
    /// Grades a run that was answered in steps, and holds it to `gates`. With cases left it fails, unless `partial`.
    pub fn finish(&self, gates: &Gates, partial: bool) -> Result<(StepReport, Ended), Error> {
        let (held, ledger) = self.folder.hold(Hold::Step)?;
        let progress @ (completed, total) = ledger.progress();
        drop(ledger);
        let report = |status, next| StepReport::new(status, self.path(), progress, NextCommand::on(next, self.path()));
        if completed < total && !partial {
            let message = format!("{} left; answer them, or give --partial", count(total - completed, "case"));
            let ended = Ended::with(self.path(), GateOutcome::Failed, Vec::new());
            return Ok((report(StepStatus::Incomplete { message }, way_on(&self.folder)), ended));
        }
        if let Some(finished) = self.finish_judging(gates)? {
            return Ok(finished);
        }
        let graded = self.grade()?;
        let saved = self.save(&graded)?;
        drop(held);
        let Summary { outcome, lines } =
            gates.decide(&[&graded.graded], &gates.outdated(std::slice::from_ref(self), None)?)?;
        let status = StepStatus::Completed {
            verdicts: (!graded.graded.is_sealed()).then(|| graded.verdicts()),
            report: saved.map(|path| path.display().to_string()),
            message: conclusion(&graded.graded),
            gates: lines.clone(),
        };
        Ok((report(status, "report"), Ended { report: Some(graded), ..Ended::with(self.path(), outcome, lines) }))
    }
}

fn way_on(folder: &RunFolder) -> &'static str {
    if admit_plain_bot(folder).is_err() { "resume" } else { "next" }
}

/// The candidate of one step. It brings at most one reply, takes one question, and leaves.
struct Worker<'a> {
    opening: Vec<Record>,
    claim: &'a Claim,
    now: f64,
    wants_question: bool,
    asked: Option<Ask>,
    lease: Option<Lease>,
}

impl Candidate for Worker<'_> {
    fn opening(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.opening)
    }

    fn handling(&self) -> Handling {
        let pace = BotPace { window: self.wants_question.into(), ..BotPace::default() };
        Handling { leases_at: Some(self.now), ..pace.handling(false) }
    }

    fn ask(&mut self, mut ask: Ask) {
        ask.timeout_s = self.claim.lease.unwrap_or(ask.timeout_s);
        self.lease = self.claim.claim.then(|| Lease { seat: ask.asking.seat.clone(), until: self.now + ask.timeout_s });
        self.asked = Some(ask);
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            self.lease.take().map_or(Event::Halt(Halt::InputClosed), |lease| Event::Record(Record::Leased(lease)))
        })
    }
}

/// The record of a reply, unless the run has it already, and the error if it is credited to nothing.
fn receive(ledger: &Ledger, id: Option<&str>, mut reply: Reply) -> (Option<Record>, Option<Error>) {
    let named = id.map(addressed_to);
    let addressee = match (named.as_ref().and_then(|named| ledger.addressee(named)), ledger.addressee(&reply)) {
        (Some(Ok(flag)), Some(Ok(own))) if flag != own => Err(Reason::Unknown),
        // One id may be the `case_id` of a case that is asked several times, and the other its `ask_id`.
        (Some(Ok(asking)), Some(Err(Reason::Ambiguous))) if reply.case_id.as_ref() == Some(&asking.seat.case_id) => {
            Ok(asking)
        }
        (Some(Err(Reason::Ambiguous)), Some(Ok(asking))) if id == Some(&asking.seat.case_id) => Ok(asking),
        (Some(Err(reason)), _) | (_, Some(Err(reason))) => Err(reason),
        (flag, own) => flag.or(own).unwrap_or(Err(Reason::Unknown)),
    };
    let reason = match addressee {
        _ if reply.outcome.is_malformed() => Reason::Malformed,
        Ok(asking) => match ledger.standing(&asking, &reply.outcome.digest()) {
            Standing::Due => return (Some(Record::Settled(Settled::new(asking, reply))), None),
            Standing::Duplicate => return (None, None),
            Standing::Ignored(reason) => reason,
        },
        Err(reason) => reason,
    };
    if let Some(named) = named {
        (reply.ask_id, reply.case_id) = (named.ask_id.or(reply.ask_id), named.case_id.or(reply.case_id));
    }
    let refusal = refusal(reason, &reply);
    (Some(Record::Ignored(Ignored::new(reason, reply))), Some(refusal))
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
