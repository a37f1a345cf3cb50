//! What is said of a model's API, and the candidate that it describes.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use reqwest::Certificate;
use serde::{Deserialize, Serialize};

use crate::compat::teaching;
use crate::exam::{ApiPace, Candidate, Channel, Ledger, Model, Paper, Price};
use crate::model::{self, Batches, EFFORTS, Endpoint, Header, Headers, Provider};
use crate::pool::Pool;
use crate::support::{Error, http, seconds, seconds_or_zero, settings, width};

const DEFAULT_BUDGET: u32 = 2048;

/// The part of a [`Spec`](super::Spec) that is for a model's API.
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
    /// The budget for each answer [default: 2048, or 32768 for a teaching mode]
    #[arg(long, value_name = "N")]
    pub max_output_tokens: Option<NonZeroU32>,
    /// The sampling temperature, from 0 to 2 [default: the server's]
    #[arg(long, value_name = "T", value_parser = temperature)]
    pub temperature: Option<f64>,
    /// The sampling seed, where the API has one
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub seed: Option<i64>,
    /// How hard a reasoning model thinks [default: the server's]
    #[arg(long, value_name = "LEVEL", value_parser = PossibleValuesParser::new(EFFORTS))]
    pub effort: Option<String>,
    /// A header for every request, such as 'Authorization: Bearer ${TOKEN}'; viva reads the variable, and never keeps or prints a value
    #[arg(long, value_name = "NAME:VALUE")]
    pub header: Vec<Header>,
    /// A JSON object whose members are added to every request
    #[arg(long, value_name = "JSON")]
    pub extra_body: Option<String>,
    /// The API's version, where it has several
    #[arg(long, value_name = "VERSION", help = model::API_VERSION_HELP)]
    pub api_version: Option<String>,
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
    /// Dollars for a million tokens in and out; two more give the cache's reads and writes [default: viva's table]
    #[arg(long, value_name = "IN,OUT")]
    pub price: Option<String>,
}

/// Which of these options a kind of candidate has a use for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Concurrency,
    /// Concurrency, timeouts, retries and headers.
    Requests,
    All,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=2.0).contains(value)).map(f64::abs).ok_or("expected a number from 0 to 2")
}

impl ApiSpec {
    pub(crate) fn check(&self) -> Result<(), Error> {
        settings::check("temperature", self.temperature, temperature)?;
        if let Some(effort) = self.effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
            return Err(Error::usage(
                format!("`{effort}` is no --effort"),
                format!("choose from: {}", EFFORTS.join(", ")),
            ));
        }
        settings::check("price", self.price.clone(), |text| model::parse_price(text).map(|_| String::new()))?;
        Header::names(&self.header)?;
        self.extra_body.as_deref().map(model::parse_extra_body).transpose()?;
        settings::check("concurrency", self.concurrency, width)?;
        settings::check("request-timeout", self.request_timeout, seconds)?;
        settings::check("max-retry-wait", self.max_retry_wait, seconds_or_zero)
    }

    /// Drops what holds for one provider only.
    pub(crate) fn forget_provider(&mut self) {
        (self.model, self.base_url, self.batch, self.price) = (None, None, false, None);
        (self.header, self.extra_body, self.api_version) = (Vec::new(), None, None);
    }

    pub(crate) fn fill(&mut self, usual: Self, takes: Takes) {
        // viva.toml gives the certificate to every run, since a resume does not say who answers.
        fill!(self, usual: ca_cert);
        if takes != Takes::Nothing {
            fill!(self, usual: concurrency);
        }
        if matches!(takes, Takes::Requests | Takes::All) {
            fill!(self, usual: request_timeout, max_retries, max_retry_wait);
            // The headers of a model's server may hold its key, which must not go to another server.
            let is_same_server = match takes {
                Takes::All => self.base_url.is_none() || self.base_url == usual.base_url,
                _ => usual.model.is_none() && usual.base_url.is_none(),
            };
            if is_same_server {
                fill!(self, usual: header);
            }
        }
        if takes == Takes::All {
            if self.model.is_none() || usual.model.is_none() || self.model == usual.model {
                fill!(self, usual: price);
            }
            fill!(self, usual: model, base_url, max_output_tokens, batch);
            fill!(self, usual: temperature, seed, effort, extra_body, api_version);
        }
    }

    pub(crate) fn refuse_all_but(&self, takes: Takes) -> Result<(), Error> {
        let mut usable = Self::default();
        usable.fill(self.clone(), takes);
        let problem = "options for a model's API were given, and no provider";
        let fix = match takes {
            Takes::Requests => "drop them, or put what the endpoint takes in --http-body",
            _ => "add --provider, or drop them",
        };
        if usable == *self { Ok(()) } else { Err(Error::usage(problem, fix)) }
    }

    pub(crate) fn model(&self, provider: String) -> Result<Model, Error> {
        let known = Provider::named(&provider)?;
        Ok(Model {
            name: known.model_name(self.model.as_deref())?,
            max_output_tokens: self.max_output_tokens.map_or(DEFAULT_BUDGET, NonZeroU32::get),
            custom_endpoint: false,
            temperature: self.temperature,
            seed: self.seed,
            effort: self.effort.clone(),
            api_version: known.api_version(self.api_version.as_deref())?,
            headers: Header::names(&self.header)?,
            extra_body: self.extra_body.as_deref().map(model::parse_extra_body).transpose()?.unwrap_or_default(),
            suite_budgets: Default::default(),
            provider,
        })
    }

    /// Gives a paper's teaching modes their own budget, unless one was given for all.
    pub(crate) fn fit_budgets(&self, model: &mut Model, paper: &Paper) {
        let modes = paper.suites.iter().filter(|suite| self.max_output_tokens.is_none() && suite.teaching().is_some());
        model.suite_budgets = modes.map(|suite| (suite.name.clone(), teaching::BUDGET)).collect();
        if !paper.suites.is_empty() && model.suite_budgets.len() == paper.suites.len() {
            (model.max_output_tokens, model.suite_budgets) = (teaching::BUDGET, Default::default());
        }
    }

    /// Raises the default budget to one that fits so many tokens.
    pub(crate) fn make_room(&self, model: &mut Model, tokens: usize) {
        if self.max_output_tokens.is_none() && model.max_output_tokens == DEFAULT_BUDGET {
            model.max_output_tokens = DEFAULT_BUDGET.max(tokens.min(16_384) as u32);
        }
    }

    /// What is not given is as the run has it. What cannot be read is left for `check` to refuse.
    pub(crate) fn differs_from(&self, model: &Model) -> bool {
        fn differs<T: PartialEq>(given: &Option<T>, kept: &Option<T>) -> bool {
            given.is_some() && given != kept
        }
        let extra_body = self.extra_body.as_deref().and_then(|text| model::parse_extra_body(text).ok());
        self.model.as_ref().is_some_and(|name| *name != model.name)
            || self
                .max_output_tokens
                .is_some_and(|budget| budget.get() != model.max_output_tokens || !model.suite_budgets.is_empty())
            || differs(&self.temperature, &model.temperature)
            || differs(&self.seed, &model.seed)
            || differs(&self.effort, &model.effort)
            || differs(&self.api_version, &model.api_version)
            || extra_body.is_some_and(|body| body != model.extra_body)
            || Header::names(&self.header).is_ok_and(|names| !names.is_subset(&model.headers))
    }

    pub(crate) fn authorities(&self) -> Result<Vec<Certificate>, Error> {
        Ok(self.ca_cert.as_deref().map(http::read_authorities).transpose()?.unwrap_or_default())
    }

    pub(crate) fn endpoint(&self, model: &Model) -> Result<Endpoint, Error> {
        if self.extra_body.is_none() && model::holds_address(&model.extra_body) {
            let problem = "this run's --extra-body has an address, and none is taken from a run folder";
            return Err(Error::usage(problem, "give --extra-body again"));
        }
        Endpoint::new(model.clone(), self.base_url.as_deref(), &Headers::read(&self.header)?, self.authorities()?)
    }

    /// What is not given stays as it was in the run's last session.
    pub(crate) fn pace(&self, ledger: &Ledger) -> ApiPace {
        self.pace_from(
            ledger.last_session().and_then(|session| session.api).filter(ApiPace::is_sound).unwrap_or_default(),
        )
    }

    /// The one that is given, or else the one that the run had in its last session, or else the table's.
    pub(crate) fn price_of(&self, model: &Model, ledger: Option<&Ledger>) -> Option<Price> {
        let given = self.price.as_deref().and_then(|text| model::given_price(text, model));
        given.or_else(|| ledger?.last_session()?.price.clone()).or_else(|| model::listed_price(&model.name))
    }

    /// A run that has used batches goes on with them: that collects what is paid for.
    pub(crate) fn uses_batches(&self, ledger: &Ledger) -> bool {
        self.batch || !ledger.batches().is_empty()
    }

    pub(crate) fn pace_from(&self, before: ApiPace) -> ApiPace {
        ApiPace {
            concurrency: self.concurrency.unwrap_or(before.concurrency),
            request_timeout_s: self.request_timeout.unwrap_or(before.request_timeout_s),
            max_retries: self.max_retries.unwrap_or(before.max_retries),
            max_wait_s: self.max_retry_wait.unwrap_or(before.max_wait_s),
        }
    }

    pub(crate) fn candidate(
        &self,
        model: &mut Model,
        ledger: &Ledger,
        retry: bool,
    ) -> Result<Box<dyn Candidate>, Error> {
        let pace = self.pace(ledger);
        Provider::named(&model.provider)?.admit(ledger, self.batch)?;
        let mut endpoint = self.endpoint(model)?;
        endpoint.price = self.price_of(model, Some(ledger));
        model.custom_endpoint = endpoint.model.custom_endpoint;
        if self.uses_batches(ledger) {
            return Ok(Box::new(Batches::new(endpoint, pace, ledger, retry)));
        }
        let (session, redactor) = (endpoint.session(Channel::Api, pace), endpoint.redactor.clone());
        Ok(Box::new(Pool::new(endpoint, session, redactor, ledger)))
    }
}
