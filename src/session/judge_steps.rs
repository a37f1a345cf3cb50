//! Judging in sequential mode. The judge's own run is answered like any other, and finishing it counts the votes.

use super::{Addressee, Asked, Claim, Ended, Judge, JudgeRun, NextCommand, Run, StepReport, StepStatus, Steps, Tally};
use crate::exam::{Plan, Record, Spent};
use crate::report::Gates;
use crate::review::Author;
use crate::review::judge::{Briefing, Briefs, Due, Style};
use crate::store::Hold;
use crate::support::Error;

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
        let (graded, places) = self.due_findings(if judge.again { Due::Again } else { Due::Open(plan.name()) })?;
        if places.is_empty() {
            return Ok(StepReport::new(
                StepStatus::AllDone,
                self.path(),
                ledger.progress(),
                NextCommand::on("finish", self.path()),
            ));
        }
        let style = Style { briefing: judge.brief.unwrap_or(Briefing::Answer), ..judge.style(&plan) };
        let briefs = Briefs::new(graded, &places, (self.folder.paper(), &self.library().0), style);
        let requests = briefs.requests(places.into_iter());
        let (own_plan, who) = (Plan { samples: plan.votes, ..Plan::default() }, format!("steps of {}", plan.name()));
        let folder = JudgeRun::folder(self, briefs.paper(&requests, true).into(), own_plan, Some(who))?;
        let addressee = Addressee::InSteps { by: plan.name().to_owned(), quotations: self.quotations };
        Asked::of(addressee, &briefs, &requests).write(folder.path())?;
        Steps(folder.without_paper()).next(&Claim::default())
    }

    /// If this is a judge's run, records its votes in the run that it judges, and finishes that.
    pub(crate) fn finish_judging(&self, gates: &Gates) -> Result<Option<(StepReport, Ended)>, Error> {
        let Some(asked) = Asked::read(self.path())? else { return Ok(None) };
        let Addressee::InSteps { by, quotations } = asked.judge.clone() else { return Ok(None) };
        let run = Self { quotations, ..Self::open(self.path().ancestors().nth(2).unwrap_or(self.path()))? };
        let mut lines = Vec::new();
        if !JudgeRun::is_closed(self.path()) {
            let (mut journal, _) = run.folder.hold(Hold::Step)?;
            let (graded, findings) = (run.graded()?, asked.findings.iter().map(Vec::len).sum());
            let mut tally = Tally::new(findings, self.folder.plan().samples);
            tally.unusable = asked.count(&self.folder, &graded, &mut tally.ballots)?;
            let rulings = Tally::rulings(&graded, tally.settled(), &Author::model(by));
            lines = tally.lines(&rulings);
            let judged = asked.findings.iter().filter_map(|names| Some((Some(names.first()?.on.seat.clone()), None)));
            let spent = Record::Spent(Spent { source: self.name(), amounts: judged.collect() });
            journal.append([run.record_of(rulings)?, spent].into_iter().chain(tally.warning("")).collect())?;
            JudgeRun::mark_closed(self.path())?;
        }
        let (step, ended) = run.finish(gates, true)?;
        Ok(Some((step.with_remarks(&lines), ended)))
    }
}
