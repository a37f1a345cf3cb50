//! Having a model or a bot rule on what is open.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::{Ended, Grading, Job, JudgeRun, Listeners, NextCommand, Run, prepare};
use crate::candidate::Spec;
use crate::exam::{Authority, Decision, History, Ledger, Plan, Record, Ruling};
use crate::grade::{GradedRun, GradedSuite, State};
use crate::protocol::Wire;
use crate::report::{GateOutcome, conclusion};
use crate::review::{Author, CaseFinding, Count, agreement, all_findings, judge};
use crate::store::Hold;
use crate::support::{Error, count, first_lines, listed, settings};

/// Who judges, and how.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[non_exhaustive]
pub struct Judging {
    /// Ask N times about each finding; a split stays undecided [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=99))]
    pub votes: Option<u32>,
    /// Measure the judge against these rulings, and record nothing. With no candidate, its earlier rulings are measured
    #[arg(long, value_name = "RULINGS")]
    #[serde(serialize_with = "settings::lossy_option")]
    pub check: Option<PathBuf>,
    /// Also ask about what a judge has ruled on before
    #[arg(long)]
    pub again: bool,
    /// The judge's name in reports [default: the model's]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// The judge.
    #[command(flatten)]
    #[serde(flatten)]
    pub candidate: Spec,
    /// Who hears how it is going.
    #[command(flatten)]
    #[serde(flatten)]
    pub listeners: Listeners,
}

/// The findings that are put to the judge.
struct DueFindings {
    /// The run as it stands or, for a check, under the known rulings alone.
    graded: GradedRun,
    /// Each by its suite, its case and its place there.
    places: Vec<[usize; 3]>,
}

impl DueFindings {
    fn of(graded: GradedRun, Judging { check, again, .. }: &Judging) -> Self {
        let is_due = |target: CaseFinding<'_>| match target.finding.authority() {
            _ if !judge::is_for_a_judge(target) => false,
            authority if check.is_some() => authority == Some(Authority::Person),
            Some(Authority::Model) => *again || target.finding.state == State::Open,
            authority => authority.is_none(),
        };
        let mut places = Vec::new();
        for (suite, GradedSuite { cases, .. }) in graded.suites.iter().enumerate() {
            for (position, case) in cases.iter().enumerate() {
                let due = CaseFinding::all_of(case).enumerate().filter(|(_, target)| is_due(*target));
                places.extend(due.map(|(finding, _)| [suite, position, finding]));
            }
        }
        Self { graded, places }
    }

    fn get(&self, number: usize) -> Option<CaseFinding<'_>> {
        let &[suite, case, finding] = self.places.get(number)?;
        let case = &self.graded.suites[suite].cases[case];
        Some(CaseFinding { case, finding: &case.findings[finding] })
    }

    fn all(&self) -> Vec<CaseFinding<'_>> {
        (0..).map_while(|number| self.get(number)).collect()
    }
}

impl Run {
    /// Has a judge rule on what is open, and on failures of wording. Its rulings are model-labelled.
    pub fn judge(&self, judging: &Judging) -> Result<Ended, Error> {
        self.access.require_key()?;
        // Held throughout, so that two judges are never paid for the same findings.
        let (mut journal, _) = self.folder.hold(Hold::Engine)?;
        let (due, is_check) = (Arc::new(self.due_findings(judging)?), judging.check.is_some());
        let (spec, listeners) = (&judging.candidate, &judging.listeners);
        if is_check && spec.kinds() == 0 {
            let earlier = self.graded_under(|rulings| rulings.retain(|ruling| ruling.authority == Authority::Model))?;
            if all_findings(&earlier).any(|target| target.finding.authority() == Some(Authority::Model)) {
                return Ok(Ended::with(self.path(), GateOutcome::Passed, agreement(&due.graded, &earlier)));
            }
        }
        if due.places.is_empty() {
            listeners.note(&format!("Nothing is open to a judge. {}", conclusion(&due.graded)));
            return Ok(Ended::with(self.path(), GateOutcome::Passed, Vec::new()));
        }

        let samples = judging.votes.and_then(|votes| NonZeroU32::new(votes.min(99))).unwrap_or(NonZeroU32::MIN);
        let (mut plan, votes) =
            (Plan { instrument: spec.instrument()?, samples, ..Plan::default() }, samples.get() as usize);
        let name = judging.by.as_ref().or(plan.instrument.model().map(|model| &model.name));
        let (author, paper) =
            (Author::model(name.map_or("a judge", String::as_str)), Arc::new(judge::paper(&due.all())));
        // Whatever is wrong with the candidate is said before a folder is made for it.
        let blank = Ledger::new(Arc::clone(&paper), &plan);
        spec.candidate(&mut plan.instrument, &blank, false, &Wire::default())?;
        spec.service.admit_as_judge()?;
        let (store, ledger) = JudgeRun::open(self, paper, plan.clone(), spec)?;
        let (runner, candidate) = prepare(spec, listeners, &mut plan.instrument, &ledger, false)?;
        listeners.note(&judge::estimate(&due.all(), votes));

        let (run, briefed) = (self.clone(), Arc::clone(&due));
        let brief = move |case_id: &str| briefed.get(case_id.strip_prefix("judge/")?.parse().ok()?).map(judge::brief);
        let (run_dir, next_command) = (
            self.path().to_owned(),
            NextCommand::on("judge", self.path()).with(judging).with(&Grading { quotations: self.quotations }),
        );
        let job =
            Job { store, ledger, prompts: Some(Box::new(brief)), run_dir, next_command, sequential_command: None };
        Ok(runner.run(candidate, job, move |mut replies, has_halted| {
            if has_halted {
                return Ok(None);
            }
            let history = replies.history()?;
            let counted = judge::count_votes(&due.all(), &history.seats, votes, &author);
            let mut lines = tally(&counted, due.places.len(), &history);
            let mut ended = if is_check {
                lines.extend(agreement(&due.graded, &run.graded_under(|rulings| *rulings = counted.rulings)?));
                Ended::with(run.path(), GateOutcome::Passed, lines)
            } else {
                let unusable = count(counted.unusable.len(), "reply");
                let warning =
                    Record::Warned(format!("{unusable} of a judge could not be used{}", replies.whereabouts()));
                let warning = (!counted.unusable.is_empty()).then_some(warning);
                journal.append([run.record_of(counted.rulings)?].into_iter().chain(warning).collect())?;
                run.ended(GateOutcome::Passed, lines)?
            };
            ended.summary.lines.extend(ended.report.iter().flat_map(|report| outcome(&report.graded)));
            replies.close().map(|()| Some(ended))
        }))
    }

    fn due_findings(&self, judging: &Judging) -> Result<DueFindings, Error> {
        let Some(path) = &judging.check else { return Ok(DueFindings::of(self.graded()?, judging)) };
        let known = self.read_rulings(path, &self.graded_under(Vec::clear)?, &Author::person("known"))?.rulings;
        let known = known.into_iter().map(|ruling| Ruling { authority: Authority::Person, ..ruling }).collect();
        let due = DueFindings::of(self.graded_under(|rulings| *rulings = known)?, judging);
        let problem = format!("no ruling in {} is on a finding that a judge would get", path.display());
        let fix = "give rulings on this run's open findings and missing terms";
        if due.places.is_empty() { Err(Error::usage(problem, fix)) } else { Ok(due) }
    }
}

fn tally(counted: &Count, asked: usize, history: &History) -> Vec<String> {
    let ruled = |wanted: fn(Decision) -> bool| {
        counted.rulings.iter().filter(|ruling| ruling.decision.is_some_and(wanted)).count()
    };
    let (favourable, split) = (ruled(Decision::favours_the_answer), ruled(|decision| decision == Decision::Split));
    let (against, left) = (counted.rulings.len() - favourable - split, asked - counted.rulings.len());
    let mut lines = first_lines(counted.unusable.iter().map(|line| format!("unusable reply: {line}")));
    lines.push(format!(
        "The judge got {}: {favourable} ruled for the answer, {against} against, {split} split, {left} left as they were; {} unusable. Its rulings are model-labelled.",
        count(asked, "finding"),
        count(counted.unusable.len(), "reply"),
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

fn outcome(report: &GradedRun) -> Vec<String> {
    let lenient: Vec<String> = report.cases().filter(|case| case.passes_by_judge()).map(|case| case.label()).collect();
    let named = (!lenient.is_empty()).then(|| {
        format!(
            "These pass only by a judge, and judges are lenient; `viva review` goes through them: {}",
            listed(lenient.into_iter())
        )
    });
    named.into_iter().chain([conclusion(report)]).collect()
}
