//! Judging in sequential mode. The judge's own run is answered like any other, and finishing it counts the votes.

use std::collections::HashMap;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Claim, Ended, Judge, JudgeRun, NextCommand, Run, StepReport, StepStatus, Steps, Tally};
use crate::exam::{FindingKind, Plan, Record, Seat, Spent};
use crate::report::Gates;
use crate::review::judge::{Briefing, Briefs, Due, Place, Request, Style};
use crate::review::{Author, CaseFinding};
use crate::store::{FORMAT, Hold, StoreError, damaged, refuse_link, write_atomically};
use crate::support::{Error, input, json, limits};

const FINDINGS: &str = "findings.json";

/// What the questions of a judge's run are about. Rulings may be made meanwhile, so it cannot be worked out again.
#[derive(Serialize, Deserialize)]
struct Asked {
    version: u32,
    by: String,
    quotations: bool,
    /// For each question.
    findings: Vec<Vec<Name>>,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Name {
    seat: Seat,
    turn: usize,
    answer_sha256: String,
    kind: FindingKind,
    term: String,
}

impl Name {
    fn of(target: CaseFinding<'_>) -> Self {
        let (seat, turn, answer_sha256) = (target.case.seat(), target.turn(), target.answer_sha256().to_owned());
        Self { seat, turn, answer_sha256, kind: target.finding.kind, term: target.finding.term.clone() }
    }
}

impl Asked {
    fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FINDINGS);
        refuse_link(&path)?;
        let asked: Self = json::parse_stored(&input::read_bytes(&path, limits::TRANSCRIPT)?)
            .map_err(|error| damaged(&path, error.to_string()))?;
        if asked.version > FORMAT { Err(StoreError::Newer { path, version: asked.version }.into()) } else { Ok(asked) }
    }
}

impl Run {
    /// Begins a judge's run for sequential mode, or goes on with one, and gives its first question. Its `run_dir` is
    /// answered with [`Steps`], and [`finish`](Self::finish) on it records the rulings here.
    pub fn start_judging(&self, judge: &Judge) -> Result<StepReport, Error> {
        if self.is_of_sealed_exam() {
            let problem = "a judge's questions show what is checked, and sequential mode would write them down";
            return Err(Error::usage(problem, "judge a sealed run with a provider, a program or the pipe"));
        }
        let (_held, ledger) = self.folder.hold(Hold::Step)?;
        let plan = judge.plan(None)?;
        let author = Author::model(plan.name());
        let (graded, places) = self.due_findings(if judge.again { Due::Again } else { Due::Open(&author.name) })?;
        if places.is_empty() {
            return Ok(StepReport::new(
                StepStatus::AllDone,
                &self.folder,
                &ledger,
                NextCommand::on("finish", self.path()),
            ));
        }
        let style = Style { briefing: judge.brief.unwrap_or(Briefing::Answer), ..judge.style(&plan) };
        let briefs = Briefs::new(graded, &places, (self.folder.paper(), &self.library().0), style);
        let requests = briefs.requests(places.into_iter());
        let findings =
            requests.iter().map(|request| briefs.targets(request).into_iter().map(Name::of).collect()).collect();
        let asked = Asked { version: FORMAT, by: author.name, quotations: self.quotations, findings };
        let plan = Plan { samples: plan.votes, ..Plan::default() };
        let folder =
            JudgeRun::folder(self, briefs.paper(&requests, true).into(), plan, Some(format!("steps of {}", asked.by)))?;
        write_atomically(&folder.path().join(FINDINGS), |out| json::write_pretty(out, &asked))?;
        Steps(folder.into()).next(&Claim::default())
    }

    pub(crate) fn is_a_judges(&self) -> bool {
        self.path().join(FINDINGS).exists() && self.path().parent().is_some_and(|parent| parent.ends_with("judge"))
    }

    /// Records the votes of this judge's run in the run that it judges, and finishes that.
    pub(crate) fn finish_judging(&self, gates: &Gates) -> Result<(StepReport, Ended), Error> {
        let Asked { by, quotations, findings, .. } = Asked::read(self.path())?;
        let run = Self { quotations, ..Self::open(self.path().ancestors().nth(2).unwrap_or(self.path()))? };
        let mut lines = Vec::new();
        if !JudgeRun::is_closed(self.path()) {
            let (mut journal, _) = run.folder.hold(Hold::Step)?;
            let (graded, votes) = (run.graded()?, self.folder.plan().samples);
            let places: HashMap<Name, Place> =
                Place::all(&graded).map(|place| (Name::of(place.of(&graded)), place)).collect();
            let (mut tally, history) =
                (Tally::new(findings.iter().map(Vec::len).sum(), votes), self.folder.history()?.0);
            for (names, seats) in findings.iter().zip(history.seats.chunks(votes.get() as usize)) {
                // An answer that was asked for again meanwhile is not the one that was judged.
                let Some(places) = names.iter().map(|name| places.get(name).copied()).collect() else { continue };
                let complaints =
                    tally.ballots.count(&graded, &[Request { places, complaint: None }], seats, seats.len());
                tally.unusable.extend(complaints.into_iter().map(|complaint| complaint.line));
            }
            let rulings = Tally::rulings(&graded, tally.settled(), &Author::model(by));
            lines = tally.lines(&rulings);
            let judged = findings.iter().filter_map(|names| Some((Some(names.first()?.seat.clone()), None)));
            let spent = Record::Spent(Spent { source: self.name(), amounts: judged.collect() });
            journal.append([run.record_of(rulings)?, spent].into_iter().chain(tally.warning("")).collect())?;
            JudgeRun::mark_closed(self.path())?;
        }
        let (step, ended) = run.finish(gates, true)?;
        Ok((step.with_remarks(&lines), ended))
    }
}
