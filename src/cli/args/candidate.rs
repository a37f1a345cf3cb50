//! Who answers.

use std::path::PathBuf;

use super::{seconds, seconds_or_zero, width};
use crate::Error;
use crate::candidate::provider::{Batches, Endpoint, Pool, check_tool_names, model_name, parse_base_url};
use crate::candidate::{BotPace, Replay, Transcript};
use crate::cli::print::{self, Spelled};
use crate::exam::{ApiPace, Instrument, Ledger, Model, Provider};
use crate::journal::RunFolder;

const DEFAULT_BUDGET: u32 = 2048;

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Candidate (by default, the bot on viva's own stdin and stdout)")]
pub struct CandidateArgs {
    /// The pipe, even where viva.toml names another candidate
    #[arg(long, group = "candidate")]
    pipe: bool,
    /// A shell command that speaks the line protocol
    #[arg(long, value_name = "COMMAND", group = "candidate")]
    pub bot: Option<String>,
    /// A transcript: lines of answers, BOTMARK_A lines, a JSON report or a run folder
    #[arg(long, value_name = "FILE", group = "candidate")]
    replay: Option<PathBuf>,
    /// A model's API; the key comes from the provider's usual variable
    #[arg(long, group = "candidate")]
    pub provider: Option<Provider>,
    /// Seconds that a bot has for each question [default: 600]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    timeout: Option<f64>,
    /// How many questions a bot that sends ids may hold [default: 1]
    #[arg(long, value_name = "N", value_parser = width)]
    window: Option<usize>,
    #[command(flatten)]
    pub api: ApiArgs,
}

#[derive(Debug, Default, Clone, PartialEq, clap::Args)]
#[command(next_help_heading = "Model APIs")]
pub struct ApiArgs {
    /// The model's id [default for anthropic: claude-sonnet-4-6]
    #[arg(long)]
    pub model: Option<String>,
    /// Another server that speaks the provider's API, such as llama.cpp, Ollama or vLLM
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// The budget for each answer [default: 2048]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_output_tokens: Option<u32>,
    /// Requests in flight at once [default: 4]
    #[arg(long, value_name = "N", value_parser = width)]
    concurrency: Option<usize>,
    /// Seconds for one request [default: 180]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    request_timeout: Option<f64>,
    /// Further tries after an error that may pass [default: 1]
    #[arg(long, value_name = "N")]
    max_retries: Option<u32>,
    /// The most seconds that one answer waits because a server said so [default: 120]
    #[arg(long, value_name = "SECS", value_parser = seconds_or_zero)]
    max_retry_wait: Option<f64>,
    /// Use Anthropic's Message Batches: half the price, and up to a day's wait
    #[arg(long)]
    batch: bool,
}

/// A candidate that is validated, and has been asked nothing.
#[derive(Debug)]
pub enum Chosen {
    Pipe(BotPace),
    Child(String, BotPace),
    Replay(Replay),
    Pool(Pool),
    Batches(Batches),
}

impl CandidateArgs {
    pub fn for_provider(provider: Provider, api: ApiArgs) -> Self {
        Self { provider: Some(provider), api, ..Self::default() }
    }

    pub fn for_bot(command: String) -> Self {
        Self { bot: Some(command), ..Self::default() }
    }

    pub fn is_unnamed(&self) -> bool {
        !self.pipe && self.bot.is_none() && self.replay.is_none() && self.provider.is_none()
    }

    /// Refuses a model that has no name, or no key.
    pub fn check_ready(&self) -> Result<(), Error> {
        self.instrument()?.model().map_or(Ok(()), |model| self.endpoint(model).map(drop))
    }

    fn endpoint(&self, model: &Model) -> Result<Endpoint, Error> {
        let unusable = |why| Error::usage(format!("--base-url: {why}"), "give one such as http://localhost:8080/v1");
        Ok(Endpoint::new(
            model.clone(),
            self.api.base_url.as_deref().map(parse_base_url).transpose().map_err(unusable)?,
            self.api.ca_cert.as_deref().map(crate::http::read_authorities).transpose()?.unwrap_or_default(),
        )?)
    }

    /// The instrument that these arguments describe, for a new run.
    pub fn instrument(&self) -> Result<Instrument, Error> {
        let Some(provider) = self.provider else { return Ok(Instrument::Bot) };
        let name = model_name(provider, self.api.model.as_deref())?;
        let max_output_tokens = self.api.max_output_tokens.unwrap_or(DEFAULT_BUDGET);
        Ok(Instrument::Model(Model { provider, name, max_output_tokens, custom_endpoint: false }))
    }

    /// Refuses arguments that would bring another instrument into a run.
    pub fn check_same(&self, instrument: &Instrument) -> Result<(), Error> {
        let differs = match instrument.model() {
            None => self.provider.is_some(),
            Some(model) => {
                self.pipe
                    || self.bot.is_some()
                    || self.replay.is_some()
                    || self.provider.is_some_and(|provider| provider != model.provider)
                    || self.api.model.as_ref().is_some_and(|name| *name != model.name)
                    || self.api.max_output_tokens.is_some_and(|budget| budget != model.max_output_tokens)
            }
        };
        let problem = format!("this run examines {instrument}; {}", crate::exam::NEVER_POOLED);
        if differs {
            Err(Error::usage(problem, "start a new run, and set the two side by side with `viva compare`"))
        } else {
            Ok(())
        }
    }

    /// Sets up the candidate for what is open in `ledger`, and notes in `instrument` where it is.
    pub fn choose(&self, instrument: &mut Instrument, ledger: &Ledger, retry: bool) -> Result<Chosen, Error> {
        if let Instrument::Model(model) = instrument {
            return self.choose_model(model, ledger, retry);
        }
        // viva.toml gives the certificate to every run, since a resume does not say who answers.
        if (ApiArgs { ca_cert: None, ..self.api.clone() }) != ApiArgs::default() {
            return Err(Error::usage(
                "options for a model's API were given, and no provider",
                "add --provider, or drop them",
            ));
        }
        let defaults = BotPace::default();
        let pace = BotPace {
            window: self.window.unwrap_or(defaults.window),
            timeout_s: self.timeout.unwrap_or(defaults.timeout_s),
        };
        Ok(match (&self.bot, &self.replay) {
            (Some(command), _) if command.trim().is_empty() => {
                return Err(Error::usage("--bot is empty", "give the command that starts the bot"));
            }
            (Some(command), _) => Chosen::Child(command.clone(), pace),
            (_, Some(path)) if path.is_dir() => {
                let source = RunFolder::open(path)?;
                let (history, its_ledger) = source.history()?;
                Chosen::Replay(Replay::new(
                    Transcript::of_run(path, &source.plan().instrument, &its_ledger, history),
                    ledger,
                )?)
            }
            (_, Some(path)) => Chosen::Replay(Replay::new(Transcript::read(path)?, ledger)?),
            (None, None) => Chosen::Pipe(pace),
        })
    }

    fn choose_model(&self, model: &mut Model, ledger: &Ledger, retry: bool) -> Result<Chosen, Error> {
        let api = &self.api;
        if api.batch && model.provider != Provider::Anthropic {
            return Err(Error::usage("--batch is Anthropic's Message Batches", "use it with --provider anthropic"));
        }
        if self.timeout.is_some() || self.window.is_some() {
            print::note("note: --timeout and --window are for bots; a model has --request-timeout and --concurrency");
        }
        let is_resumed = ledger.last_session().is_some();
        // A run that has begun cannot have its tools renamed, and must be able to end.
        if !is_resumed {
            let cases = ledger.open_seats().map(|(position, _)| ledger.case(position));
            check_tool_names(model.provider, cases.filter(|case| case.skipped.is_none()))?;
        }
        let endpoint = self.endpoint(model)?;
        model.custom_endpoint = endpoint.model.custom_endpoint;

        let before =
            ledger.last_session().and_then(|session| session.api).filter(ApiPace::is_sound).unwrap_or_default();
        let pace = ApiPace {
            concurrency: api.concurrency.unwrap_or(before.concurrency),
            request_timeout_s: api.request_timeout.unwrap_or(before.request_timeout_s),
            max_retries: api.max_retries.unwrap_or(before.max_retries),
            max_wait_s: api.max_retry_wait.unwrap_or(before.max_wait_s),
        };
        // A run that has used batches goes on with them: that collects what is paid for.
        Ok(if api.batch || !ledger.batches().is_empty() {
            Chosen::Batches(Batches::new(endpoint, pace, ledger, retry))
        } else {
            Chosen::Pool(Pool::new(endpoint, pace, is_resumed))
        })
    }

    /// Spells out the arguments again, since a run folder never supplies a command or an address.
    pub fn spell(&self, command: Spelled) -> Spelled {
        let api = &self.api;
        command
            .flag("pipe", self.pipe)
            .option("bot", self.bot.as_ref())
            .path("replay", self.replay.as_deref())
            .option("timeout", self.timeout)
            .option("window", self.window)
            .option("provider", self.provider)
            .option("model", api.model.as_ref())
            .option("base-url", api.base_url.as_ref())
            .path("ca-cert", api.ca_cert.as_deref())
            .option("max-output-tokens", api.max_output_tokens)
            .option("concurrency", api.concurrency)
            .option("request-timeout", api.request_timeout)
            .option("max-retries", api.max_retries)
            .option("max-retry-wait", api.max_retry_wait)
            .flag("batch", api.batch)
    }
}
