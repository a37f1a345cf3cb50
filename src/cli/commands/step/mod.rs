//! Sequential mode: one process for each step, and exactly one line of JSON from each.

mod answer;
mod desk;
mod line;

use std::path::PathBuf;

pub use answer::{Args as AnswerArgs, EXAMPLES as ANSWER_EXAMPLES, run as answer};
pub use line::print_error;

use crate::Error;
use crate::cli::Exit;
use crate::cli::args::{self, ExamArgs, GateArgs, RunArg};
use crate::cli::print::{self, Spelled};
use crate::journal::{Hold, RunFolder};
use crate::run::Run;
use desk::Desk;
use line::{Step, StepLine};

#[derive(Debug, clap::Args)]
pub struct ClaimArgs {
    /// Lease the question that is printed, so that no other worker gets it
    #[arg(long)]
    claim: bool,
    /// Seconds until a lease runs out [default: the case's timeout_s, or 600]
    #[arg(long, value_name = "SECS", value_parser = args::seconds, requires = "claim")]
    lease: Option<f64>,
}

impl ClaimArgs {
    fn spell(&self, command: Spelled) -> Spelled {
        command.flag("claim", self.claim).option("lease", self.lease)
    }
}

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    #[command(flatten)]
    exam: ExamArgs,
}

#[derive(Debug, clap::Args)]
pub struct NextArgs {
    /// The run folder [default: the latest under .viva/runs]
    dir: Option<PathBuf>,
    #[command(flatten)]
    claim: ClaimArgs,
}

#[derive(Debug, clap::Args)]
pub struct StatusArgs {
    /// The run folder [default: the latest under .viva/runs]
    dir: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct FinishArgs {
    #[command(flatten)]
    run: RunArg,
    /// Grade what there is; the other cases are `unanswered`
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    gates: GateArgs,
}

/// Prints a step's line, or its error with a way back into the run.
fn respond(folder: &RunFolder, step: Result<(StepLine, Exit), Error>) -> Result<Exit, Error> {
    match step {
        Ok((line, exit)) => line.print().map(|()| exit),
        Err(error) => {
            print_error(&error, Some(folder.path()));
            Ok(Exit::BadInput)
        }
    }
}

fn hand_out(folder: &RunFolder, claim: &ClaimArgs) -> Result<Exit, Error> {
    respond(folder, Desk::open(folder).and_then(|desk| desk.hand_out(claim)).map(|line| (line, Exit::Success)))
}

pub fn start(StartArgs { exam }: &StartArgs) -> Result<Exit, Error> {
    hand_out(&exam.create(exam.prepare()?)?.folder, &ClaimArgs { claim: false, lease: None })
}

pub fn next(NextArgs { dir, claim }: &NextArgs) -> Result<Exit, Error> {
    hand_out(&args::folder(dir.as_deref())?, claim)
}

pub fn status(StatusArgs { dir }: &StatusArgs) -> Result<Exit, Error> {
    let folder = args::folder(dir.as_deref())?;
    let ledger = folder.ledger()?;
    let (step, next) =
        if ledger.is_complete() { (Step::AllDone, "finish") } else { (Step::InProgress, way_on(&folder)) };
    StepLine::new(step, &folder, &ledger, Spelled::on(next, folder.path())).print().map(|()| Exit::Success)
}

fn way_on(folder: &RunFolder) -> &'static str {
    if folder.plan().instrument.model().is_some() { "resume" } else { "next" }
}

pub fn finish(args: &FinishArgs) -> Result<Exit, Error> {
    let run = args.run.open_unattended()?;
    respond(&run.folder, conclude(&run, args))
}

fn conclude(run: &Run, args: &FinishArgs) -> Result<(StepLine, Exit), Error> {
    let folder = &run.folder;
    let (held, ledger) = folder.hold(Hold::Step)?;
    if !ledger.is_complete() && !args.partial {
        let message = format!(
            "{} left; answer them, or give --partial",
            crate::wording::count(ledger.total() - ledger.completed(), "case")
        );
        return Ok((
            StepLine::new(Step::Incomplete { message }, folder, &ledger, Spelled::on(way_on(folder), folder.path())),
            Exit::Failed,
        ));
    }
    let report = run.report()?;
    let saved = run.save(&report)?;
    drop(held);
    let (outcome, gates) = args.gates.gates(&[run], None)?.judge(&[&report])?;
    let step = Step::Completed {
        verdicts: (!report.is_sealed()).then(|| report.verdicts()),
        report: saved.map(|path| path.display().to_string()),
        message: crate::report::conclusion(&report),
        gates,
    };
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        report.to_text().lines().for_each(print::note);
    }
    Ok((StepLine::new(step, folder, &ledger, Spelled::on("report", folder.path())), outcome.into()))
}
