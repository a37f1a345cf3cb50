//! The one description of anything that answers, and the candidate that it describes.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};

use super::{BotPace, Child, Pipe, Replay, Transcript};
use crate::exam::{ApiPace, Candidate, Channel, Instrument, Ledger, Model, NEVER_POOLED};
use crate::model::{self, Batches, Endpoint, Provider};
use crate::pool::Pool;
use crate::protocol::Wire;
use crate::support::{Error, Settings, http, seconds, seconds_or_zero, settings, width};

const DEFAULT_BUDGET: u32 = 2048;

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
    /// What only a model's API takes.
    #[command(flatten)]
    #[serde(flatten)]
    pub api: ApiSpec,
}

/// The part of a [`Spec`] that is for a model's API.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Model APIs")]
#[non_exhaustive]
pub struct ApiSpec {
    /// The model's id
    #[arg(long, help = model::MODEL_HELP)]
    pub model: Option<String>,
    /// Another server that speaks the provider's API, such as llama.cpp, Ollama or vLLM
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "settings::lossy_option")]
    pub ca_cert: Option<PathBuf>,
    /// The budget for each answer [default: 2048]
    #[arg(long, value_name = "N")]
    pub max_output_tokens: Option<NonZeroU32>,
    /// Requests in flight at once [default: 4]
    #[arg(long, value_name = "N", value_parser = width)]
    pub concurrency: Option<usize>,
    /// Seconds for one request [default: 180]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub request_timeout: Option<f64>,
    /// Further tries after an error that may pass [default: 1]
    #[arg(long, value_name = "N")]
    pub max_retries: Option<u32>,
    /// The most seconds that one answer waits because a server said so [default: 120]
    #[arg(long, value_name = "SECS", value_parser = seconds_or_zero)]
    pub max_retry_wait: Option<f64>,
    /// Send the questions in batches
    #[arg(long, help = model::BATCH_HELP)]
    pub batch: bool,
}

impl Settings for Spec {
    fn check(&self) -> Result<(), Error> {
        settings::check("timeout", self.timeout, seconds)?;
        settings::check("window", self.window, width)?;
        settings::check("concurrency", self.api.concurrency, width)?;
        settings::check("request-timeout", self.api.request_timeout, seconds)?;
        settings::check("max-retry-wait", self.api.max_retry_wait, seconds_or_zero)?;
        self.provider.as_deref().map(Provider::named).transpose()?;
        if self.kinds() > 1 {
            return Err(Error::usage("more than one candidate is named", "keep one of bot, replay and provider"));
        }
        Ok(())
    }

    /// A default gives way to its own flag, and to any flag that chooses something else.
    fn fill(&mut self, mut defaults: Self) {
        // One provider's model and address are not another's, and its key must not go there.
        if self.provider.is_some() && defaults.provider.is_some() && self.provider != defaults.provider {
            (defaults.api.model, defaults.api.base_url, defaults.api.batch) = (None, None, false);
        }
        if self.kinds() == 0 {
            fill!(self, defaults: pipe, bot, replay, provider);
        }
        let (api, usual) = (&mut self.api, defaults.api);
        fill!(api, usual: ca_cert);
        if self.provider.is_some() {
            fill!(api, usual: model, base_url, max_output_tokens, concurrency, request_timeout, max_retries, max_retry_wait, batch);
        } else {
            fill!(self, defaults: timeout, window);
        }
    }
}

impl Spec {
    /// How many kinds of candidate it names.
    pub(crate) fn kinds(&self) -> usize {
        [self.pipe, self.bot.is_some(), self.replay.is_some(), self.provider.is_some()].map(usize::from).iter().sum()
    }

    pub(crate) fn is_pipe(&self, instrument: &Instrument) -> bool {
        instrument.model().is_none() && (self.pipe || self.kinds() == 0)
    }

    /// The instrument that it describes, for a new run.
    pub(crate) fn instrument(&self) -> Result<Instrument, Error> {
        let Some(provider) = self.provider.clone() else { return Ok(Instrument::Bot) };
        let name = Provider::named(&provider)?.model_name(self.api.model.as_deref())?;
        let max_output_tokens = self.api.max_output_tokens.map_or(DEFAULT_BUDGET, NonZeroU32::get);
        Ok(Instrument::Model(Model { provider, name, max_output_tokens, custom_endpoint: false }))
    }

    /// Refuses what would bring another instrument into a run.
    pub(crate) fn check_same(&self, instrument: &Instrument) -> Result<(), Error> {
        let differs = instrument.model().map_or(self.provider.is_some(), |model| {
            (self.kinds() > 0 && self.provider.as_ref() != Some(&model.provider))
                || self.api.model.as_ref().is_some_and(|name| *name != model.name)
                || self.api.max_output_tokens.is_some_and(|budget| budget.get() != model.max_output_tokens)
        });
        let fix = "start a new run, and set the two side by side with `viva compare`";
        if differs { Err(Error::usage(format!("this run examines {instrument}; {NEVER_POOLED}"), fix)) } else { Ok(()) }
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
        // viva.toml gives the certificate to every run, since a resume does not say who answers.
        if (ApiSpec { ca_cert: None, ..self.api.clone() }) != ApiSpec::default() {
            let problem = "options for a model's API were given, and no provider";
            return Err(Error::usage(problem, "add --provider, or drop them"));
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

impl ApiSpec {
    pub(crate) fn endpoint(&self, model: &Model) -> Result<Endpoint, Error> {
        let authorities = self.ca_cert.as_deref().map(http::read_authorities).transpose()?.unwrap_or_default();
        Endpoint::new(model.clone(), self.base_url.as_deref(), authorities)
    }

    fn candidate(&self, model: &mut Model, ledger: &Ledger, retry: bool) -> Result<Box<dyn Candidate>, Error> {
        let before =
            ledger.last_session().and_then(|session| session.api).filter(ApiPace::is_sound).unwrap_or_default();
        let pace = ApiPace {
            concurrency: self.concurrency.unwrap_or(before.concurrency),
            request_timeout_s: self.request_timeout.unwrap_or(before.request_timeout_s),
            max_retries: self.max_retries.unwrap_or(before.max_retries),
            max_wait_s: self.max_retry_wait.unwrap_or(before.max_wait_s),
        };
        Provider::named(&model.provider)?.admit(ledger, self.batch)?;
        let endpoint = self.endpoint(model)?;
        model.custom_endpoint = endpoint.model.custom_endpoint;
        // A run that has used batches goes on with them: that collects what is paid for.
        if self.batch || !ledger.batches().is_empty() {
            return Ok(Box::new(Batches::new(endpoint, pace, ledger, retry)));
        }
        let (session, redactor) = (endpoint.session(Channel::Api, pace), endpoint.redactor.clone());
        Ok(Box::new(Pool::new(endpoint, session, redactor, ledger)))
    }
}
