//! What a command may spend.

use serde::{Deserialize, Serialize};

use crate::candidate::Spec;
use crate::exam::{Candidate, Instrument, Ledger};
use crate::pool::{Account, Capped, Terms};
use crate::support::{Error, Settings, settings};

/// What a command may spend.
#[derive(Debug, Clone, Default, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Money", about = None, long_about = None)]
#[non_exhaustive]
pub struct Budget {
    /// Suspend before the run, its judge and its earlier sessions together could cost more dollars than this
    #[arg(long, value_name = "USD", value_parser = amount)]
    pub max_cost: Option<f64>,
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) account: Option<Account>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount| (0.0..1e12).contains(amount))
        .ok_or("expected dollars, such as 2.50")
}

impl Settings for Budget {
    fn check(&self) -> Result<(), Error> {
        settings::check("max-cost", self.max_cost, amount)
    }

    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: max_cost);
    }
}

impl Budget {
    /// The same with an account, which all its copies share.
    pub(crate) fn opened(&self) -> Result<Self, Error> {
        self.check()?;
        Ok(Self { account: self.account.clone().or(self.max_cost.map(Account::capped_at)), ..*self })
    }

    /// Counts what was spent before. That is worked out only under a cap.
    pub(crate) fn charge(&self, earlier: impl FnOnce() -> Result<f64, Error>) -> Result<(), Error> {
        self.account.as_ref().map_or(Ok(()), |account| earlier().map(|amount| account.charge(amount)))
    }

    /// `None` without a cap, and for a program, whose spending viva cannot see.
    pub(crate) fn terms(
        &self,
        spec: &Spec,
        instrument: &Instrument,
        ledger: Option<&Ledger>,
    ) -> Result<Option<Terms>, Error> {
        let Some((account, model)) = self.account.clone().zip(instrument.model().cloned()) else { return Ok(None) };
        let unknown = || {
            let problem = format!("the price of `{}` is unknown, so --max-cost could not be kept", model.name);
            Error::usage(problem, "give --price IN,OUT, in dollars for a million tokens")
        };
        if model.extra_body.contains_key("n") {
            return Err(Error::usage(
                "`n` in --extra-body multiplies each reply, so --max-cost could not be kept",
                "drop one of the two",
            ));
        }
        let paid_for =
            ledger.iter().flat_map(|ledger| ledger.batches()).flat_map(|batch| batch.ask_ids.clone()).collect();
        let price = spec.api.price_of(&model, ledger).ok_or_else(unknown)?;
        Ok(Some(Terms {
            account,
            model,
            price,
            paid_for,
            in_batches: ledger.is_some_and(|ledger| spec.api.uses_batches(ledger)),
        }))
    }

    pub(crate) fn cap(
        &self,
        candidate: Box<dyn Candidate>,
        spec: &Spec,
        instrument: &Instrument,
        ledger: &Ledger,
    ) -> Result<Box<dyn Candidate>, Error> {
        Ok(match self.terms(spec, instrument, Some(ledger))? {
            Some(terms) => Box::new(Capped::new(candidate, terms)),
            None => candidate,
        })
    }

    /// What to say if some of those who are asked are out of the cap's sight. It is an error if all are.
    pub(crate) fn blind_spot<'a>(
        &self,
        asked: impl Iterator<Item = &'a Instrument>,
    ) -> Result<Option<&'static str>, Error> {
        let are_models: Vec<bool> = asked.map(|instrument| instrument.model().is_some()).collect();
        match () {
            () if self.max_cost.is_none() || !are_models.contains(&false) => Ok(None),
            () if are_models.contains(&true) => Ok(Some("note: --max-cost covers only the requests to a model's API")),
            () => Err(Error::usage(
                "--max-cost was given, and viva cannot see what a bot or a program spends",
                "drop it, or use --provider",
            )),
        }
    }
}
