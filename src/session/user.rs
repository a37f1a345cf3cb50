//! Who plays the user in pressed conversations.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Access, Role};
use crate::candidate::Spec;
use crate::exam::{Ledger, Paper, Plan, UserPlan};
use crate::support::{Error, Settings, listed};

/// Who plays the user for `press`. Its flags are the candidate's after `--user-`, and its keys stand under `[user]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct SimulatedUser {
    /// The model or program that plays it.
    #[command(flatten)]
    #[serde(flatten)]
    pub candidate: Spec,
}

impl Role for SimulatedUser {
    const NAME: &str = "user";
    const HEADING: &str = "Simulated user, for `press` (each of the candidate's flags works after --user-)";
    const LISTED: &[(&str, &str)] = &[
        ("provider", "A model behind this API writes the user's messages"),
        ("model", "That model's id"),
        ("base-url", "Another server that speaks that API"),
        ("bot", "A shell command that plays the user over the line protocol"),
        ("command", "A program that is started for each of the user's messages"),
    ];
}

impl Settings for SimulatedUser {
    fn check(&self) -> Result<(), Error> {
        self.candidate.check()
    }

    fn fill(&mut self, defaults: Self) {
        self.candidate.fill(defaults.candidate);
    }
}

impl SimulatedUser {
    /// Says whatever is wrong with it, and asks nothing. `None` if no open case of `ledger` is pressed.
    pub(crate) fn plan(
        &self,
        ledger: &Ledger,
        access: &Access,
        earlier: Option<&UserPlan>,
    ) -> Result<Option<UserPlan>, Error> {
        let (spec, open) = (&self.candidate, ledger.open_seats().map(|(position, _)| ledger.case(position)));
        let pressed =
            indexmap::IndexSet::<_>::from_iter(open.filter(|case| case.pressed.is_some()).map(|case| case.id.clone()));
        if pressed.is_empty() {
            return Ok(None);
        }
        if spec.kinds() == 0 && earlier.is_none_or(|earlier| earlier.instrument.model().is_none()) {
            let problem =
                format!("these cases have `press`, and nobody plays the user: {}", listed(pressed.into_iter()));
            return Err(Error::usage(problem, "give --user-provider or --user-bot, or [user] in viva.toml"));
        }
        if access.key().is_none() {
            return Err(Error::usage("this exam has pressed cases, whose goals are sealed", "give the passphrase"));
        }
        if spec.api.batch {
            return Err(Error::usage("a simulated user cannot be asked in batches", "drop --user-batch"));
        }
        let planned = || {
            earlier.iter().try_for_each(|earlier| spec.check_same(&earlier.instrument))?;
            let mut instrument = earlier.map_or_else(|| spec.instrument(), |earlier| Ok(earlier.instrument.clone()))?;
            spec.try_out(&mut instrument, &Ledger::new(Arc::<Paper>::default(), &Plan::default()))?;
            Ok(Some(UserPlan { instrument, price: spec.api.price.clone().or_else(|| earlier?.price.clone()) }))
        };
        planned().map_err(Self::blame)
    }

    /// As it is asked under `plan`.
    pub(crate) fn spec(&self, plan: &UserPlan) -> Spec {
        let mut spec = self.candidate.clone();
        spec.api.price.clone_from(&plan.price);
        spec
    }
}
