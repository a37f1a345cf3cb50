//! `viva judge`.

mod hearing;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc;

use crate::Error;
use crate::cli::Exit;
use crate::cli::args::{CandidateArgs, ListenerArgs, RunArg};
use crate::cli::print::{self, Spelled};
use crate::cli::sitting::{Graded, Sitting, Stage};
use crate::exam::{Authority, Decision, History, Ledger, Plan, Record, Ruling};
use crate::grade::State;
use crate::journal::Hold;
use crate::report::{Report, conclusion};
use crate::review::judge::{self, Count};
use crate::review::{Author, Matter, agreement, matters};
use crate::run::Run;
use crate::wording::{count, first_lines, inert_line, listed};
use hearing::Hearing;

pub const EXAMPLES: &str = "\
Examples:
  viva judge --provider anthropic --votes 3
  viva judge RUN --bot 'python3 judge.py'
  viva judge RUN --provider anthropic --check known-rulings.jsonl";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    /// Ask N times about each finding; a split stays undecided
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=99))]
    votes: u32,
    /// Measure the judge against these rulings, and record nothing. With no candidate, its earlier rulings are measured
    #[arg(long, value_name = "RULINGS")]
    check: Option<PathBuf>,
    /// Also ask about what a judge has ruled on before
    #[arg(long)]
    again: bool,
    /// The judge's name in reports [default: the model's]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    #[command(flatten)]
    candidate: CandidateArgs,
    #[command(flatten)]
    listeners: ListenerArgs,
}

/// What is put to the judge, and what becomes of its rulings.
struct Docket {
    run: Run,
    /// The run as it stands or, for a check, under the known rulings alone.
    report: Report,
    is_check: bool,
    again: bool,
}

impl Docket {
    /// Each finding that is due, by its suite, its case and its place there.
    fn places(&self) -> Vec<(usize, usize, usize)> {
        let is_due = |matter: Matter<'_>| match matter.finding.authority() {
            _ if !judge::is_for_a_judge(matter) => false,
            authority if self.is_check => authority == Some(Authority::Person),
            Some(Authority::Model) => self.again || matter.finding.state == State::Open,
            authority => authority.is_none(),
        };
        let mut places = Vec::new();
        for (suite, graded) in self.report.suites.iter().enumerate() {
            for (case, result) in graded.results.iter().enumerate() {
                let due = Matter::all_of(result).enumerate().filter(|(_, matter)| is_due(*matter));
                places.extend(due.map(|(finding, _)| (suite, case, finding)));
            }
        }
        places
    }

    fn matters(&self) -> Vec<Matter<'_>> {
        let matter = |(suite, case, finding): (usize, usize, usize)| {
            let case = &self.report.suites[suite].results[case];
            Matter { case, finding: &case.findings[finding] }
        };
        self.places().into_iter().map(matter).collect()
    }
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let run = args.run.open_with_key()?;
    // Held throughout, so that two judges are never paid for the same findings.
    let (mut journal, _) = run.folder.hold(Hold::Engine)?;
    let docket = docket(run, args)?;
    if docket.is_check && args.candidate.is_unnamed() {
        let earlier =
            docket.run.report_under(|rulings| rulings.retain(|ruling| ruling.authority == Authority::Model))?;
        if matters(&earlier).any(|matter| matter.finding.authority() == Some(Authority::Model)) {
            return print::lines(agreement(&docket.report, &earlier)).map(|()| Exit::Success);
        }
    }
    let paper = Arc::new(judge::paper(&docket.matters()));
    if paper.cases.is_empty() {
        print::note(&format!("Nothing is open to a judge. {}", conclusion(&docket.report)));
        return Ok(Exit::Success);
    }
    let mut plan = Plan {
        instrument: args.candidate.instrument()?,
        samples: NonZeroU32::new(args.votes).unwrap_or(NonZeroU32::MIN),
        shard: None,
    };
    let name = args
        .by
        .clone()
        .unwrap_or_else(|| plan.instrument.model().map_or_else(|| "a judge".to_owned(), |model| model.name.clone()));
    // Whatever is wrong with the candidate is said before a folder is made for it.
    let blank = Ledger::new(Arc::clone(&paper), &plan);
    args.candidate.choose(&mut plan.instrument, &blank, false)?;
    let (audience, stage) = (args.listeners.audience()?, Stage::new()?);
    let (hearing, ledger) = Hearing::open(&docket.run, paper, plan.clone(), args.candidate.bot.as_deref())?;
    let chosen = args.candidate.choose(&mut plan.instrument, &ledger, false)?;

    print::note(&judge::estimate(&docket.matters(), args.votes as usize));
    let (run_dir, docket) = (docket.run.folder.path().to_owned(), Arc::new(docket));
    let (briefed, places) = (Arc::clone(&docket), docket.places());
    let prompt_of = move |case_id: &str| {
        let &(suite, case, finding) = places.get(case_id.strip_prefix("judge/")?.parse::<usize>().ok()?)?;
        let case = &briefed.report.suites[suite].results[case];
        Some(judge::brief(Matter { case, finding: &case.findings[finding] }))
    };
    let sitting = Sitting {
        prompts: Some(Box::new(prompt_of)),
        store: hearing,
        ledger,
        audience,
        next_command: args.spell(Spelled::on("judge", &run_dir)),
        sequential_command: None,
        run_dir,
    };
    let ((tell, told), votes) = (mpsc::channel(), args.votes as usize);
    let risen = stage.sit(chosen, sitting, move |mut hearing: Hearing, has_halted| {
        if has_halted {
            return Ok(None);
        }
        let (history, asked) = (hearing.history()?, docket.matters());
        let counted = judge::count_votes(&asked, &history.seats, votes, &Author { authority: Authority::Model, name });
        let mut lines = tally(&counted, asked.len(), &history);
        let graded = if docket.is_check {
            lines.extend(agreement(&docket.report, &docket.run.report_under(|rulings| *rulings = counted.rulings)?));
            None
        } else {
            let warning = (!counted.spoilt.is_empty()).then(|| {
                format!(
                    "{} of a judge could not be used{}",
                    count(counted.spoilt.len(), "reply"),
                    hearing.whereabouts()
                )
            });
            journal.append(
                [docket.run.record_of(counted.rulings)?].into_iter().chain(warning.map(Record::Warned)).collect(),
            )?;
            let report = docket.run.report()?;
            lines.extend(outcome(&report));
            Some(Graded { saved: docket.run.save(&report)?, report })
        };
        hearing.close()?;
        // The receiver outlives this call.
        let _ = tell.send(lines);
        Ok(graded)
    })?;
    let shown = told
        .try_recv()
        .map_or(Ok(()), |lines| risen.show(false, |_| lines.iter().map(|line| inert_line(line) + "\n").collect()));
    let exit = risen.halt.as_ref().map_or(Exit::Success, Exit::from);
    risen.leave();
    shown.map(|()| exit)
}

fn docket(run: Run, args: &Args) -> Result<Docket, Error> {
    let Some(path) = &args.check else {
        return Ok(Docket { report: run.report()?, run, is_check: false, again: args.again });
    };
    let truth = Author { authority: Authority::Person, name: "known".to_owned() };
    let known = super::rule::read(path, &run, &run.report_under(Vec::clear)?, &truth)?.rulings;
    let as_truth = |ruling| Ruling { authority: Authority::Person, ..ruling };
    let docket = Docket {
        report: run.report_under(|rulings| *rulings = known.into_iter().map(as_truth).collect())?,
        run,
        is_check: true,
        again: false,
    };
    if docket.matters().is_empty() {
        return Err(Error::usage(
            format!("no ruling in {} is on a finding that a judge would get", path.display()),
            "give rulings on this run's open findings and missing terms",
        ));
    }
    Ok(docket)
}

fn tally(counted: &Count, asked: usize, history: &History) -> Vec<String> {
    let ruled = |wanted: fn(Decision) -> bool| {
        counted.rulings.iter().filter(|ruling| ruling.decision.is_some_and(wanted)).count()
    };
    let (favourable, split) = (ruled(Decision::favours_the_answer), ruled(|decision| decision == Decision::Split));
    let (against, left) = (counted.rulings.len() - favourable - split, asked - counted.rulings.len());
    let mut lines = first_lines(counted.spoilt.iter().map(|line| format!("unusable reply: {line}")));
    lines.push(format!(
        "The judge got {}: {favourable} ruled for the answer, {against} against, {split} split, {left} left as they were; {} unusable. Its rulings are model-labelled.",
        count(asked, "finding"),
        count(counted.spoilt.len(), "reply"),
    ));
    let tokens = history
        .seats
        .iter()
        .flat_map(|seat| &seat.costs)
        .filter_map(|cost| cost.tokens)
        .reduce(crate::exam::Tokens::plus);
    lines.extend(tokens.map(|tokens| format!("It took {} tokens in and {} out.", tokens.all_input(), tokens.output)));
    lines
}

fn outcome(report: &Report) -> Vec<String> {
    let lenient: Vec<String> = report.cases().filter(|case| case.passes_by_judge()).map(|case| case.label()).collect();
    let named = (!lenient.is_empty()).then(|| {
        format!(
            "These pass only by a judge, and judges are lenient; `viva review` goes through them: {}",
            listed(lenient.into_iter())
        )
    });
    named.into_iter().chain([conclusion(report)]).collect()
}

impl Args {
    fn spell(&self, command: Spelled) -> Spelled {
        let command = self.run.passphrase.spell(command).option("votes", Some(self.votes).filter(|&votes| votes > 1));
        let command =
            command.path("check", self.check.as_deref()).flag("again", self.again).option("by", self.by.as_ref());
        self.listeners.spell(self.candidate.spell(command))
    }
}
