//! The one description of anything that answers, and the candidate that it describes.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};

use super::{ApiSpec, BotPace, Child, HttpSpec, Pipe, ProgramSpec, Replay, Takes, Transcript};
use crate::exam::{Candidate, Instrument, Ledger, NEVER_POOLED, Record, Workspace};
use crate::model::{self, Provider};
use crate::protocol::Wire;
use crate::support::{Error, Settings, seconds, settings, width};

/// Who answers, and how hard it is driven. Its fields are the command line's flags, and the keys of `viva.toml`.
///
/// With none of `bot`, `replay` and `provider`, it is the bot on the process's own stdin and stdout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Candidate (by default, the bot on viva's own stdin and stdout)", about = None, long_about = None)]
#[non_exhaustive]
pub struct Spec {
    /// The pipe, even where viva.toml names another candidate
    #[arg(long, group = "candidate")]
    pub pipe: bool,
    /// A shell command that speaks the line protocol
    #[arg(long, value_name = "COMMAND", group = "candidate")]
    pub bot: Option<String>,
    /// A transcript: lines of answers, BOTMARK_A lines, a JSON report or a run folder
    #[arg(long, value_name = "FILE", group = "candidate")]
    #[serde(serialize_with = "settings::lossy_option")]
    pub replay: Option<PathBuf>,
    /// A model's API; the key comes from the provider's usual variable
    #[arg(long, group = "candidate", value_parser = PossibleValuesParser::new(model::provider_names()))]
    pub provider: Option<String>,
    /// Seconds that a bot has for each question [default: 600]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub timeout: Option<f64>,
    /// How many questions a bot that sends ids may hold [default: 1]
    #[arg(long, value_name = "N", value_parser = width)]
    pub window: Option<usize>,
    /// A program that is started for each case.
    #[command(flatten)]
    #[serde(flatten)]
    pub program: ProgramSpec,
    /// A bot behind a JSON endpoint.
    #[command(flatten)]
    #[serde(flatten)]
    pub service: HttpSpec,
    /// What a model's API takes. Its pace is also that of a program or an endpoint.
    #[command(flatten)]
    #[serde(flatten)]
    pub api: ApiSpec,
}

impl Settings for Spec {
    fn check(&self) -> Result<(), Error> {
        settings::check("timeout", self.timeout, seconds)?;
        settings::check("window", self.window, width)?;
        self.api.check()?;
        self.provider.as_deref().map(Provider::named).transpose()?;
        if self.kinds() > 1 {
            return Err(Error::usage(
                "more than one candidate is named",
                "keep one of bot, replay, provider, command, agent and http",
            ));
        }
        Ok(())
    }

    /// A default gives way to its own flag, and to any flag that chooses something else.
    fn fill(&mut self, mut defaults: Self) {
        // One server's model and address are not another's, and its key or header must not go there.
        let server = |spec: &Self| spec.provider.clone().or(spec.service.http.clone());
        if server(self).zip(server(&defaults)).is_some_and(|(own, usual)| own != usual) {
            defaults.api.forget_provider();
        }
        let is_unnamed = self.kinds() == 0;
        if is_unnamed {
            fill!(self, defaults: pipe, bot, replay, provider);
        }
        self.program.fill(defaults.program, is_unnamed);
        self.service.fill(defaults.service, is_unnamed);
        self.api.fill(defaults.api, self.takes());
        if self.provider.is_none() {
            fill!(self, defaults: timeout, window);
        }
    }
}

impl Spec {
    /// How many kinds of candidate it names.
    pub(crate) fn kinds(&self) -> usize {
        let own = [self.pipe, self.bot.is_some(), self.replay.is_some(), self.provider.is_some()];
        own.map(usize::from).iter().sum::<usize>() + self.program.kinds() + self.service.kinds()
    }

    fn takes(&self) -> Takes {
        match self {
            _ if self.provider.is_some() => Takes::All,
            _ if self.service.kinds() > 0 => Takes::Requests,
            _ if self.program.kinds() > 0 => Takes::Concurrency,
            _ => Takes::Nothing,
        }
    }

    pub(crate) fn workspace(&self) -> Option<Workspace> {
        self.program.command.as_ref().map(|_| Workspace::Command).or(self
            .program
            .agent
            .as_ref()
            .map(|_| Workspace::Agent))
    }

    /// Whether a system prompt is sure to reach it.
    pub(crate) fn takes_system_prompt(&self) -> bool {
        self.service.takes_system_prompt() && self.program.command.as_ref().is_none_or(|line| line.contains("{system"))
    }

    /// Whether it reads the line protocol, or is a record of one that did.
    pub(crate) fn is_bot(&self, instrument: &Instrument) -> bool {
        instrument.model().is_none() && self.program.kinds() + self.service.kinds() == 0
    }

    pub(crate) fn is_pipe(&self, instrument: &Instrument) -> bool {
        instrument.model().is_none() && (self.pipe || self.kinds() == 0)
    }

    /// The instrument that it describes, for a new run.
    pub(crate) fn instrument(&self) -> Result<Instrument, Error> {
        self.provider.clone().map_or(Ok(Instrument::Bot), |provider| self.api.model(provider).map(Instrument::Model))
    }

    /// Refuses what would bring another instrument into a run.
    pub(crate) fn check_same(&self, instrument: &Instrument) -> Result<(), Error> {
        let differs = instrument.model().map_or(self.provider.is_some(), |model| {
            (self.kinds() > 0 && self.provider.as_ref() != Some(&model.provider)) || self.api.differs_from(model)
        });
        let fix = "start a new run, and set the two side by side with `viva compare`";
        if differs { Err(Error::usage(format!("this run examines {instrument}; {NEVER_POOLED}"), fix)) } else { Ok(()) }
    }

    /// Says whatever is wrong with it, and asks nothing. It gives a hash of its command or address, or `None` for the
    /// pipe or a transcript, which may be anyone's.
    pub(crate) fn try_out(&self, instrument: &mut Instrument, ledger: &Ledger) -> Result<Option<String>, Error> {
        if let Some(path) = &self.replay {
            return Transcript::open(path).map(|_| None);
        }
        let opening = self.candidate(instrument, ledger, false, &Wire::default())?.opening();
        Ok(opening
            .into_iter()
            .find_map(|record| if let Record::Opened(session) = record { session.identity } else { None }))
    }

    /// The candidate for what is open in `ledger`, asked nothing yet. It notes in `instrument` where that is.
    /// `wire` is where a bot reads its questions and the news of the run.
    pub(crate) fn candidate(
        &self,
        instrument: &mut Instrument,
        ledger: &Ledger,
        retry: bool,
        wire: &Wire,
    ) -> Result<Box<dyn Candidate>, Error> {
        self.check()?;
        if let Instrument::Model(model) = instrument {
            return self.api.candidate(model, ledger, retry);
        }
        self.api.refuse_all_but(self.takes())?;
        if let Some(candidate) = self.program.candidate(self.timeout, &self.api, ledger)? {
            return Ok(candidate);
        }
        if let Some(candidate) = self.service.candidate(self.timeout, &self.api, ledger)? {
            return Ok(candidate);
        }
        let usual = BotPace::default();
        let pace =
            BotPace { window: self.window.unwrap_or(usual.window), timeout_s: self.timeout.unwrap_or(usual.timeout_s) };
        Ok(match self {
            Self { bot: Some(command), .. } if command.trim().is_empty() => {
                return Err(Error::usage("--bot is empty", "give the command that starts the bot"));
            }
            Self { bot: Some(command), .. } => Box::new(Child::new(command.clone(), pace, wire.clone())),
            Self { replay: Some(path), .. } => Box::new(Replay::new(Transcript::open(path)?, ledger)?),
            _ => Box::new(Pipe::open(pace, wire.clone()).map_err(Error::system("open the pipe"))?),
        })
    }
}
