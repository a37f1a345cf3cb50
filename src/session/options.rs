//! Who is asked, in each role, and on what terms.

use super::{Access, Budget, Judge, Listeners, NextCommand, Prefixed, Role, Run, SimulatedUser, ToolServers};
use crate::candidate::Spec;
use crate::exam::{Instrument, JudgePlan, Ledger, Paper, Plan, UserPlan};
use crate::report::Gates;
use crate::support::Error;

/// Who is asked, what the result must meet, and who hears of it.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// Who answers.
    #[command(flatten)]
    pub candidate: Spec,
    /// The servers whose tools it may call.
    #[command(flatten)]
    pub tools: ToolServers,
    /// Who plays the user for `press`.
    #[arg(skip)]
    pub user: SimulatedUser,
    /// Who rules on what is open when the asking ends. If it names nobody, that is the judge that the run was begun with.
    #[arg(skip)]
    pub judge: Judge,
    /// Do not judge, whatever viva.toml or the run says
    #[arg(long, help_heading = <Judge as Role>::HEADING)]
    pub no_judge: bool,
    /// What the candidate and the judge may cost.
    #[command(flatten)]
    pub budget: Budget,
    /// What the run must meet.
    #[command(flatten)]
    pub gates: Gates,
    /// Who hears how it is going.
    #[command(flatten)]
    pub listeners: Listeners,
}

impl Options {
    /// The judge that they name, or else the one that was planned.
    pub(crate) fn judge_plan(
        &self,
        earlier: Option<&JudgePlan>,
        instrument: &Instrument,
    ) -> Result<Option<JudgePlan>, Error> {
        let Self { judge, no_judge, .. } = self;
        if *no_judge || (*judge == Judge::default() && earlier.is_none()) {
            return Ok(None);
        }
        if judge.candidate.kinds() == 0 && earlier.is_none() {
            return Err(Error::usage(
                "options for a judge were given, and no judge",
                "add --judge-provider or another, or drop them",
            ));
        }
        if judge.candidate.pipe && (self.candidate.is_pipe(instrument) || self.user.candidate.pipe) {
            return Err(Error::usage(
                "the candidate and the judge cannot both have the pipe",
                "give one of them as a bot",
            ));
        }
        judge.plan(earlier).map(Some).map_err(Judge::blame)
    }

    /// Whether a model's API is named for any role.
    pub(crate) fn has_provider(&self) -> bool {
        [&self.candidate, &self.user.candidate, &self.judge.candidate].iter().any(|spec| spec.provider.is_some())
    }

    pub(crate) fn instrument(&self, paper: &Paper) -> Result<Instrument, Error> {
        let mut instrument = self.candidate.instrument()?;
        if let Instrument::Model(model) = &mut instrument {
            self.candidate.api.fit_budgets(model, paper);
        }
        Ok(instrument)
    }

    /// A transcript has its user's messages, and needs nobody.
    pub(crate) fn user_plan(&self, plan: &Plan, ledger: &Ledger, access: &Access) -> Result<Option<UserPlan>, Error> {
        if self.candidate.replay.is_some() {
            return Ok(None);
        }
        if self.user.candidate.pipe && self.candidate.is_pipe(&plan.instrument) {
            return Err(Error::usage(
                "the candidate and the user cannot both have the pipe",
                "give one of them as a bot",
            ));
        }
        let user = self.user.plan(ledger, access, plan.user.as_deref())?;
        if let Some(user) = &user {
            self.budget.terms(&self.user.spec(user), &user.instrument, None).map_err(SimulatedUser::blame)?;
        }
        Ok(user)
    }

    pub(crate) fn admit_budget(
        &self,
        candidate: &Instrument,
        user: Option<&UserPlan>,
        judge: Option<&JudgePlan>,
    ) -> Result<(), Error> {
        let asked = [candidate]
            .into_iter()
            .chain(user.map(|user| &user.instrument))
            .chain(judge.map(|judge| &judge.instrument));
        self.budget.blind_spot(asked).map(|remark| remark.into_iter().for_each(|remark| self.listeners.note(remark)))
    }

    pub(crate) fn resuming(&self, run: &Run) -> NextCommand {
        let Self { candidate, tools, user, judge, no_judge, budget, gates, listeners } = self;
        let command =
            NextCommand::on("resume", run.path()).with(candidate).with(tools).with(budget).with(gates).with(listeners);
        let command = command.with(&Prefixed(user.clone()));
        if *no_judge { NextCommand(command.0 + " --no-judge") } else { command.with(&Prefixed(judge.clone())) }
    }
}
