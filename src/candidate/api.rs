//! What is said of a model's API, and the candidate that it describes.

use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::exam::{ApiPace, Candidate, Channel, Ledger, Model};
use crate::model::{self, Batches, Endpoint, Provider};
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

/// Which of these options a kind of candidate has a use for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Concurrency,
    /// Concurrency, timeouts and retries.
    Requests,
    All,
}

impl ApiSpec {
    pub(crate) fn check(&self) -> Result<(), Error> {
        settings::check("concurrency", self.concurrency, width)?;
        settings::check("request-timeout", self.request_timeout, seconds)?;
        settings::check("max-retry-wait", self.max_retry_wait, seconds_or_zero)
    }

    /// Drops what holds for one provider only.
    pub(crate) fn forget_provider(&mut self) {
        (self.model, self.base_url, self.batch) = (None, None, false);
    }

    pub(crate) fn fill(&mut self, usual: Self, takes: Takes) {
        // viva.toml gives the certificate to every run, since a resume does not say who answers.
        fill!(self, usual: ca_cert);
        if takes != Takes::Nothing {
            fill!(self, usual: concurrency);
        }
        if matches!(takes, Takes::Requests | Takes::All) {
            fill!(self, usual: request_timeout, max_retries, max_retry_wait);
        }
        if takes == Takes::All {
            fill!(self, usual: model, base_url, max_output_tokens, batch);
        }
    }

    pub(crate) fn refuse_all_but(&self, takes: Takes) -> Result<(), Error> {
        let mut usable = Self::default();
        usable.fill(self.clone(), takes);
        let problem = "options for a model's API were given, and no provider";
        if usable == *self { Ok(()) } else { Err(Error::usage(problem, "add --provider, or drop them")) }
    }

    pub(crate) fn model(&self, provider: String) -> Result<Model, Error> {
        let name = Provider::named(&provider)?.model_name(self.model.as_deref())?;
        let max_output_tokens = self.max_output_tokens.map_or(DEFAULT_BUDGET, NonZeroU32::get);
        Ok(Model { provider, name, max_output_tokens, custom_endpoint: false })
    }

    pub(crate) fn differs_from(&self, model: &Model) -> bool {
        self.model.as_ref().is_some_and(|name| *name != model.name)
            || self.max_output_tokens.is_some_and(|budget| budget.get() != model.max_output_tokens)
    }

    pub(crate) fn endpoint(&self, model: &Model) -> Result<Endpoint, Error> {
        let authorities = self.ca_cert.as_deref().map(http::read_authorities).transpose()?.unwrap_or_default();
        Endpoint::new(model.clone(), self.base_url.as_deref(), authorities)
    }

    /// What is not given stays as it was in the run's last session.
    pub(crate) fn pace(&self, ledger: &Ledger) -> ApiPace {
        let before =
            ledger.last_session().and_then(|session| session.api).filter(ApiPace::is_sound).unwrap_or_default();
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
