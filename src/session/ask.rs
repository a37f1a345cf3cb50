//! Putting an exam's questions to a candidate, in a new run or an earlier one.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use super::{
    Access, Ended, Exam, Job, Judge, Judging, NextCommand, Occasion, Options, Pressing, Role, Run, Runner, admit_tools,
    admit_workspace, prepare, run_quietly,
};
use crate::candidate::{Function, Question};
use crate::compat::inputs::Inputs;
use crate::exam::{Candidate, Channel, Instrument, JudgePlan, Ledger, Paper, Record, Session, Suite, UserPlan};
use crate::grade::{GradedSuite, IndexedLibrary};
use crate::pool::{Pool, Redactor};
use crate::report::{DryRun, GateOutcome, Gates, Pricing, dry_run};
use crate::review::judge::Due;
use crate::store::{Draft, Hold, Journal, RunFolder};
use crate::suite::PromptChoice;
use crate::support::Error;

impl Exam {
    /// Lists the cases, and asks nothing.
    pub fn dry_run(&self, options: &Options) -> Result<DryRun, Error> {
        let Draft { plan, paper, selection, .. } = &self.draft;
        options.gates.check_ahead(paper, plan, &self.access, selection)?;
        let (spec, instrument) = (&options.candidate, options.instrument(paper).ok());
        spec.api.check()?;
        let pricing = instrument.iter().flat_map(Instrument::model).next();
        let pricing =
            pricing.map(|model| Pricing { model, price: spec.api.price_of(model, None), in_batches: spec.api.batch });
        Ok(dry_run(paper, self.access.key(), plan, spec.provider.as_deref().unwrap_or("bot"), pricing.as_ref()))
    }

    /// Fills in the plan, says whatever is wrong with `options`, and asks nothing. It gives the judge's plan.
    fn plan(&mut self, options: &Options) -> Result<Option<JudgePlan>, Error> {
        let Draft { plan, paper, selection, .. } = &mut self.draft;
        plan.instrument = options.instrument(paper)?;
        options.gates.check_ahead(paper, plan, &self.access, selection)?;
        admit_workspace(paper, options.candidate.workspace())?;
        if options.candidate.workspace().is_some() && !options.tools.mcp.is_empty() {
            let fix = "name the server in the agent's own settings";
            return Err(Error::usage("a command or an agent runs its own tools, and cannot be given --mcp", fix));
        }
        let mut judge = options.judge_plan(None, &plan.instrument)?;
        if let Some(JudgePlan { instrument, .. }) = &mut judge {
            options.judge.try_out(instrument).map_err(Judge::blame)?;
            options.budget.terms(&options.judge.candidate, instrument, None).map_err(Judge::blame)?;
        }
        // A bot can read its run folder, and a judge's guidance may show what is checked.
        plan.judge = judge.clone().filter(|_| matches!(*self.access, Access::Open(_))).map(Box::new);
        if paper.cases.iter().any(|case| case.pressed.is_some()) {
            plan.user = options.user_plan(plan, &Ledger::new(Arc::clone(paper), plan), &self.access)?.map(Box::new);
        }
        Ok(judge)
    }

    /// The same, and for the candidate too. It gives a hash of the candidate's command or address.
    pub(crate) fn try_out(&mut self, options: &Options) -> Result<Option<String>, Error> {
        self.plan(options)?;
        let (blank, instrument) = (self.blank_ledger(), &mut self.draft.plan.instrument);
        options.budget.terms(&options.candidate, instrument, None)?;
        options.candidate.try_out(instrument, &blank)
    }

    pub(crate) fn blank_ledger(&self) -> Ledger {
        Ledger::new(Arc::clone(&self.draft.paper), &self.draft.plan)
    }

    /// Makes a run, in `folder` or else under `.viva/runs`, asks all its questions and grades it.
    /// Whatever can be refused is refused before the folder is made.
    pub fn run(mut self, folder: Option<&Path>, options: &Options) -> Result<Ended, Error> {
        let options = &Options { budget: options.budget.opened()?, ..options.clone() };
        let judge = self.plan(options)?;
        let (blank, Draft { plan, selection, .. }) = (self.blank_ledger(), &mut self.draft);
        let system = if let PromptChoice::File(path) = &selection.prompt { Some(path.clone()) } else { None };
        options.admit_budget(&plan.instrument, plan.user.as_deref(), judge.as_ref())?;
        let mut ready =
            prepare(&options.candidate, (&options.listeners, &options.budget), &mut plan.instrument, &blank, false)?;
        drop(blank);
        plan.served_tools = ready.0.serve(&options.tools)?;
        if self.draft.selection.offering.undeclared_tools {
            let told = self.gaps(true);
            self.gaps(false).iter().filter(|gap| !told.contains(gap)).for_each(|gap| options.listeners.note(gap));
        }
        let inputs = std::mem::take(&mut self.inputs);
        let reused = self.reused(options)?;
        let run = self.create_with(folder, reused)?;
        let asked =
            run.ask(ready, run.folder.hold(Hold::Engine)?, (options, run.folder.plan().user.as_deref()), inputs)?;
        run.gate(run.then_judge(asked, judge, options)?, &options.gates, system.as_deref())
    }
}

impl Run {
    /// Asks what is still open and, with `retry`, the unmeasured cases again. Then it has the run judged, and grades it.
    pub fn resume(&self, options: &Options, retry: bool) -> Result<Ended, Error> {
        let options = &Options { budget: options.budget.opened()?, ..options.clone() };
        let mut instrument = self.folder.plan().instrument.clone();
        options.candidate.check_same(&instrument)?;
        options.gates.check_ahead(self.folder.paper(), self.folder.plan(), &self.access, self.folder.selection())?;
        let (mut journal, mut ledger) = self.folder.hold(Hold::Engine)?;
        let retries = if retry { ledger.reopen_unmeasured() } else { Vec::new() };
        let judge = options.judge_plan(self.folder.plan().judge.as_deref(), &instrument)?;
        let user = options.user_plan(self.folder.plan(), &ledger, &self.access)?;
        options.admit_budget(&instrument, user.as_ref(), judge.as_ref())?;
        options.budget.charge(|| self.spent(&options.candidate.api, &options.judge.candidate.api))?;
        let conclude = |asked| self.gate(self.then_judge(asked, judge.clone(), options)?, &options.gates, None);
        // Only the judging is left, which needs neither the candidate's key nor its address.
        if judge.is_some() && ledger.is_complete() && instrument.model().is_some() {
            let asked = self.ended(GateOutcome::Failed, Vec::new())?;
            drop(journal);
            return conclude(asked);
        }
        let is_named = |judge: &JudgePlan| judge.instrument.model().is_some() || options.judge.candidate.kinds() > 0;
        if let Some(mut judge) = judge.clone().filter(|judge| is_named(judge) && !ledger.is_complete()) {
            options.judge.try_out(&mut judge.instrument).map_err(Judge::blame)?;
        }
        let mut ready =
            prepare(&options.candidate, (&options.listeners, &options.budget), &mut instrument, &ledger, retry)?;
        if !ledger.is_complete() {
            admit_workspace(self.folder.paper(), options.candidate.workspace())?;
            admit_tools(self.folder.plan(), &ready.0.serve(&options.tools)?)?;
        }
        journal.append(retries)?;
        conclude(self.ask(ready, (journal, ledger), (options, user.as_ref()), Vec::new())?)
    }

    /// Puts every open question to `candidate`. Each answer is on disk before the next question.
    ///
    /// An `Err` from the candidate leaves its case unmeasured. A function cannot call tools, so
    /// cases that offer some stay unanswered, for `viva resume`.
    ///
    /// # Errors
    /// The run is locked, belongs to a model's API, or cannot be written.
    pub fn examine<E: Display>(&self, mut candidate: impl FnMut(&Question) -> Result<String, E>) -> Result<(), Error> {
        admit_plain_bot(&self.folder)?;
        let (mut journal, ledger) = self.folder.hold(Hold::Engine)?;
        std::thread::scope(|threads| {
            let (sender, questions) = crossbeam_channel::unbounded();
            let engine = threads.spawn(move || {
                let mut pool =
                    Pool::new(Function(sender), Session::over(Channel::Library), Redactor::default(), &ledger);
                run_quietly(&mut journal, &mut pool, ledger).map(drop)
            });
            for (question, answer) in questions {
                // An engine that has gone says why when it is joined.
                let _ = answer.send(candidate(&question).map_err(|error| error.to_string()));
            }
            engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn ask(
        &self,
        (runner, candidate): (Runner, Box<dyn Candidate>),
        (store, ledger): (Journal, Ledger),
        (options, user): (&Options, Option<&UserPlan>),
        inputs: Vec<Option<Inputs>>,
    ) -> Result<Ended, Error> {
        let texts = user.map(|_| self.library().0).unwrap_or_default();
        let library = IndexedLibrary::new(&texts);
        let job = Job {
            user: user.map(|plan| Pressing::new(self, &library, (&options.user, plan), &options.budget)).transpose()?,
            store,
            ledger,
            prompts: None,
            run_dir: self.path().to_owned(),
            is_judge: false,
            next_command: options.resuming(self),
            sequential_command: admit_plain_bot(&self.folder).is_ok().then(|| NextCommand::on("next", self.path())),
        };
        let (run, wants_json) =
            (self.clone(), options.listeners.terminal.as_ref().is_some_and(|terminal| terminal.wants_json));
        let ended = runner.run(candidate, job, move |mut journal, has_halted| {
            let changes = changes(run.folder.paper(), &inputs);
            if !changes.is_empty() {
                journal.append(changes)?;
            }
            (wants_json || !has_halted).then(|| run.ended(GateOutcome::Failed, Vec::new())).transpose()
        });
        Ok(Ended { was_pipe: ended.was_pipe || user.is_some() && options.user.candidate.pipe, ..ended })
    }

    fn then_judge(&self, mut asked: Ended, plan: Option<JudgePlan>, options: &Options) -> Result<Ended, Error> {
        let (Some(plan), Some(report), None) = (plan, &asked.report, &asked.halt) else { return Ok(asked) };
        let Options { judge, listeners, .. } = options;
        let is_open = Due::New.is_any_in(&report.graded);
        if self.is_sealed() {
            listeners.note("note: the run is sealed, and so was not judged; give the passphrase");
        } else if judge.candidate.kinds() == 0 && plan.instrument.model().is_none() {
            let why = "a run folder supplies no command or address; name the judge again, as with --judge-bot";
            asked.summary.lines.extend(is_open.then(|| format!("The run was not judged: {why}.")));
        } else if is_open || judge.again {
            asked.report.take_if(|_| !listeners.terminal.as_ref().is_some_and(|terminal| terminal.wants_json));
            let judging = Judging {
                check: None,
                judge: judge.clone(),
                budget: options.budget.clone(),
                listeners: listeners.clone(),
            };
            let occasion = Occasion { plan, follows_asking: true, next_command: options.resuming(self) };
            let mut judged = self.judge_on(occasion, &judging).map_err(Judge::blame)?;
            if judged.halt.is_none() && judged.report.is_none() {
                judged = self.ended(GateOutcome::Failed, Vec::new())?;
            }
            return Ok(Ended {
                was_pipe: judged.was_pipe || asked.was_pipe,
                report: judged.report.or(asked.report),
                ..judged
            });
        }
        Ok(asked)
    }

    fn gate(&self, mut ended: Ended, gates: &Gates, system: Option<&Path>) -> Result<Ended, Error> {
        if let (None, Some(report)) = (&ended.halt, &ended.report) {
            let decided = gates.decide(&[&report.graded], &gates.outdated(std::slice::from_ref(self), system)?)?;
            ended.summary.outcome = decided.outcome;
            ended.summary.lines.extend(decided.lines);
            if report.graded.suites.iter().any(GradedSuite::inputs_changed) {
                ended.summary.outcome = GateOutcome::Failed;
                ended
                    .summary
                    .lines
                    .push("The run fails, since files of its suites changed while it went on.".to_owned());
            }
        }
        Ok(ended)
    }

    /// Grades the run and saves its report, for a caller that holds it.
    pub(crate) fn ended(&self, outcome: GateOutcome, lines: Vec<String>) -> Result<Ended, Error> {
        let report = self.grade()?;
        Ok(Ended { saved: self.save(&report)?, report: Some(report), ..Ended::with(self.path(), outcome, lines) })
    }
}

/// The records for the suites whose files are no longer those that were read.
fn changes(paper: &Paper, inputs: &[Option<Inputs>]) -> Vec<Record> {
    let changed = paper.suites.iter().zip(inputs).filter(|(suite, inputs)| {
        let known = suite.listed.as_ref().zip(inputs.as_ref());
        known.is_some_and(|(listed, inputs)| !inputs.sha256().is_ok_and(|now| now == listed.skill_sha256))
    });
    let records = changed.flat_map(|(Suite { name, .. }, _)| {
        let warning =
            format!("files of {name} changed during the run; its answers are to the files as they were before");
        [Record::InputsChanged(name.clone()), Record::Warned(warning)]
    });
    records.collect()
}

/// Refuses a run that needs a model's API, a workspace or MCP servers.
pub fn admit_plain_bot(folder: &RunFolder) -> Result<(), Error> {
    folder.plan().instrument.admit_bot()?;
    admit_workspace(folder.paper(), None)?;
    if folder.paper().cases.iter().any(|case| case.pressed.is_some()) {
        let fix = "examine it with `viva run` or `viva resume`, and --user-provider or --user-bot";
        return Err(Error::usage("this exam has pressed cases, which need a simulated user", fix));
    }
    admit_tools(folder.plan(), &[])
}
