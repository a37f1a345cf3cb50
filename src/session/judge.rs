//! Who judges, and how.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Role;
use crate::candidate::Spec;
use crate::exam::{Instrument, JudgePlan, Ledger, Plan};
use crate::model::Headers;
use crate::review::judge::{Briefing, Style};
use crate::support::{Error, Flaw, Settings, digest, input, limits, settings};

const MOST_VOTES: u32 = 99;

/// Who judges, and how. Its fields are the flags of `viva judge`, those of `viva run` after `--judge-`, and the keys
/// of `[judge]` in `viva.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Judge {
    /// Ask N times about each finding; a split stays undecided [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_VOTES)))]
    pub votes: Option<u32>,
    /// Also ask about what a judge has ruled on before
    #[arg(long)]
    pub again: bool,
    /// The judge's name in reports [default: the model's]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Your own guidance, which is added to the judge's instructions
    #[arg(long = "judge-prompt", value_name = "FILE")]
    #[serde(serialize_with = "settings::lossy_option")]
    pub prompt: Option<PathBuf>,
    /// What one request is about [default: finding for the pipe, --bot and --replay; else answer]
    #[arg(long, value_name = "WHAT")]
    pub brief: Option<Briefing>,
    /// The judge.
    #[command(flatten)]
    #[serde(flatten)]
    pub candidate: Spec,
}

impl Role for Judge {
    const NAME: &str = "judge";
    const HEADING: &str = "Judge (each of the candidate's flags, and of `viva judge`, works after --judge-)";
    const LISTED: &[(&str, &str)] = &[
        ("provider", "When the asking ends, a model behind this API rules on what is open"),
        ("model", "That model's id"),
        ("base-url", "Another server that speaks that API"),
        ("bot", "A shell command that judges over the line protocol"),
        ("command", "A program that is started to judge each answer"),
        ("agent", "An agent that judges over the Agent Client Protocol"),
        ("judge-prompt", "Your own guidance, which is added to the judge's instructions"),
        ("votes", "Ask N times; a split stays undecided [default: 1]"),
    ];
}

impl Settings for Judge {
    fn check(&self) -> Result<(), Error> {
        let is_usable = |votes: &u32| (1..=MOST_VOTES).contains(votes);
        match self.votes.iter().all(is_usable) {
            true => self.candidate.check(),
            false => Err(Error::usage("invalid value for --votes", format!("give a number from 1 to {MOST_VOTES}"))),
        }
    }

    fn fill(&mut self, defaults: Self) {
        // One judge's name, and the form that it reads, are not another's.
        if self.candidate.kinds() == 0 && self.candidate.api.model.is_none() {
            fill!(self, defaults: by, brief);
        }
        fill!(self, defaults: votes, again, prompt);
        self.candidate.fill(defaults.candidate);
    }
}

impl Judge {
    /// Whether it may be the judge that a run was begun with.
    pub(crate) fn is(&self, planned: &JudgePlan) -> bool {
        self.candidate.check_same(&planned.instrument).is_ok()
    }

    /// What is not given is as `earlier` has it, unless this is another judge.
    pub(crate) fn plan(&self, earlier: Option<&JudgePlan>) -> Result<JudgePlan, Error> {
        self.check()?;
        let same = earlier.filter(|earlier| self.is(earlier));
        Ok(JudgePlan {
            instrument: same.map_or_else(|| self.candidate.instrument(), |same| Ok(same.instrument.clone()))?,
            votes: self
                .votes
                .and_then(NonZeroU32::new)
                .or(earlier.map(|earlier| earlier.votes))
                .unwrap_or(NonZeroU32::MIN),
            price: self.candidate.api.price.clone().or_else(|| same?.price.clone()),
            by: self.by.clone().or_else(|| same?.by.clone()),
            guidance: self.guidance()?.or_else(|| Some(earlier?.guidance.clone())).unwrap_or_default(),
        })
    }

    fn guidance(&self) -> Result<Option<String>, Error> {
        let Some(path) = &self.prompt else { return Ok(None) };
        match input::with_lf(input::read_text(path, limits::MIB)?.text).trim() {
            "" => Err(Flaw::new("is empty", "write the guidance there, or drop --judge-prompt").in_file(path).into()),
            text => Ok(Some(text.to_owned())),
        }
    }

    pub(crate) fn style<'a>(&self, plan: &'a JudgePlan) -> Style<'a> {
        let usual = if self.candidate.is_bot(&plan.instrument) { Briefing::Finding } else { Briefing::Answer };
        let takes_system_prompt = self.candidate.takes_system_prompt();
        Style { briefing: self.brief.unwrap_or(usual), guidance: &plan.guidance, takes_system_prompt }
    }

    /// Says whatever is wrong with it, and asks nothing. It gives a hash by which the same judge is known again, or
    /// `None` for the pipe or a transcript, which may be anyone, and cannot be asked a second time.
    pub(crate) fn try_out(&self, instrument: &mut Instrument) -> Result<Option<String>, Error> {
        let whereabouts = self.candidate.try_out(instrument, &Ledger::new(Arc::default(), &Plan::default()))?;
        let model = instrument.model().map(|model| (&model.provider, &model.name, model.options()));
        let routing = Headers::read(&self.candidate.api.header)?.routing_sha256();
        Ok(whereabouts.map(|whereabouts| digest::of_json(&(whereabouts, model, routing))))
    }
}
