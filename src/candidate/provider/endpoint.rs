//! Where a provider is, and how viva proves itself to it.

use std::sync::atomic::AtomicBool;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, RequestBuilder, Url};

use super::redact::Redactor;
use crate::exam::{Model, Provider};
use crate::secret::Secret;

const ANTHROPIC_VERSION: &str = "2026-10-21";
const JSON: &str = "application/json";
const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

/// The messages of the first two are the original script's, which its users' scripts may read.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("provider '{0}' has no default model — pass --model explicitly. Current model ids: {1}")]
    NoModel(Provider, &'static str),
    #[error("{0} environment variable not set")]
    NoKey(&'static str),
    #[error("{0} holds characters that cannot be part of a key")]
    BadKey(&'static str),
    #[error("{0}: {1}")]
    BadUrl(&'static str, &'static str),
    #[error("this run went to a server of your own, and a run folder never says which")]
    NeedsBaseUrl,
    #[error("cannot set up HTTP: {0}")]
    Client(String),
    #[error("case {case_id:?} offers the tool {name:?}, and the {provider} API refuses such a name")]
    ToolName { case_id: String, name: String, provider: Provider, allowed: String },
}

impl SetupError {
    pub fn hint(&self) -> String {
        match self {
            Self::NoModel(..) => "name one with --model".to_owned(),
            Self::NoKey(variable) | Self::BadKey(variable) => {
                format!("set {variable} to your key; `--provider openai` needs none with a --base-url on this machine")
            }
            Self::BadUrl(variable, _) => format!("mend or unset {variable}"),
            Self::NeedsBaseUrl => "give --base-url again".to_owned(),
            Self::Client(_) => "check --ca-cert, the system's certificates and the proxy settings".to_owned(),
            Self::ToolName { allowed, .. } => format!("rename it with {allowed}"),
        }
    }
}

struct Facts {
    base_url: &'static str,
    key_variable: &'static str,
    url_variable: Option<&'static str>,
    /// A default, or else the page that lists the choices.
    model: Result<&'static str, &'static str>,
}

fn facts(provider: Provider) -> Facts {
    let (base_url, key_variable, url_variable, model) = match provider {
        Provider::Anthropic => {
            ("https://api.anthropic.com", "ANTHROPIC_API_KEY", Some("ANTHROPIC_BASE_URL"), Ok("claude-sonnet-4-6"))
        }
        Provider::Deepseek => (
            "https://api.deepseek.com/v1",
            "DEEPSEEK_API_KEY",
            None,
            Err("https://api-docs.deepseek.com/quick_start/pricing"),
        ),
        Provider::Gemini => (
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_API_KEY",
            None,
            Err("https://ai.google.dev/gemini-api/docs/models"),
        ),
        Provider::Openai => (
            "https://api.openai.com/v1",
            "OPENAI_API_KEY",
            Some("OPENAI_BASE_URL"),
            Err("https://platform.openai.com/docs/models"),
        ),
    };
    Facts { base_url, key_variable, url_variable, model }
}

/// The model that was asked for, or the provider's default.
pub fn model_name(provider: Provider, asked: Option<&str>) -> Result<String, SetupError> {
    let name = asked.filter(|name| !name.is_empty()).map_or(facts(provider).model, Ok);
    name.map(str::to_owned).map_err(|page| SetupError::NoModel(provider, page))
}

/// Reads `--base-url`, which `next_command` will print.
pub fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = crate::http::parse_url(text)?;
    let is_secret = |name: &str| ["key", "token", "secret"].iter().any(|word| name.to_lowercase().contains(word));
    if url.query_pairs().any(|(name, _)| is_secret(&name)) {
        return Err("a key belongs in the provider's environment variable, and not in the URL");
    }
    Ok(url)
}

#[derive(Debug)]
pub struct Endpoint {
    pub model: Model,
    pub(super) redactor: Redactor,
    /// The server wants the budget as `max_completion_tokens`. Local servers may ignore that name.
    pub(super) new_budget_name: AtomicBool,
    base: Url,
    headers: HeaderMap,
    client: Client,
}

impl Endpoint {
    /// Takes the key, and the address unless one is given, from the environment.
    pub fn new(mut model: Model, base_url: Option<Url>, authorities: Vec<Certificate>) -> Result<Self, SetupError> {
        let facts = facts(model.provider);
        let from_env = || {
            let variable = facts.url_variable?;
            Some(
                crate::http::parse_url(Secret::from_env(variable)?.expose())
                    .map_err(|why| SetupError::BadUrl(variable, why)),
            )
        };
        let own = Url::parse(facts.base_url).map_err(|error| SetupError::Client(error.to_string()))?;
        let base = match base_url.map(Ok).or_else(from_env).transpose()? {
            None if model.custom_endpoint => return Err(SetupError::NeedsBaseUrl),
            chosen => chosen.unwrap_or_else(|| own.clone()),
        };
        model.custom_endpoint = base.host() != own.host();

        let variables =
            <Provider as clap::ValueEnum>::value_variants().iter().map(|provider| self::facts(*provider).key_variable);
        Ok(Self {
            headers: headers(model.provider, &base)?,
            client: crate::http::client_trusting(&base, authorities)
                .map_err(|error| SetupError::Client(crate::http::describe(error)))?,
            redactor: Redactor::new(variables.chain([ANTHROPIC_TOKEN]).filter_map(Secret::from_env)),
            new_budget_name: (model.provider == Provider::Openai && !model.custom_endpoint).into(),
            base,
            model,
        })
    }

    pub(super) fn is_anthropic(&self) -> bool {
        self.model.provider == Provider::Anthropic
    }

    /// The base URL, the same with a final slash as without.
    pub(super) fn address(&self) -> String {
        self.url(&[]).into()
    }

    pub(super) fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        // Only a URL without a host has no path, and those were refused.
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// `url`, if the key may be sent there.
    pub(super) fn own(&self, url: &str) -> Option<Url> {
        self.base.join(url).ok().filter(|url| url.origin() == self.base.origin())
    }

    pub(super) fn get(&self, url: Url) -> RequestBuilder {
        self.client.get(url).headers(self.headers.clone())
    }

    pub(super) fn post(&self, url: Url, body: Vec<u8>) -> RequestBuilder {
        self.client.post(url).headers(self.headers.clone()).header(CONTENT_TYPE, JSON).body(body)
    }
}

/// As the official SDKs send them.
fn headers(provider: Provider, base: &Url) -> Result<HeaderMap, SetupError> {
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(JSON))]);
    let mut variables = vec![facts(provider).key_variable];
    if provider == Provider::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
        variables.push(ANTHROPIC_TOKEN);
    }
    match variables.iter().find_map(|variable| Some((*variable, Secret::from_env(variable)?))) {
        Some((variable, key)) => {
            let mut value = HeaderValue::from_str(&format!("Bearer {}", key.expose().trim()))
                .map_err(|_| SetupError::BadKey(variable))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        None if provider == Provider::Openai && crate::http::is_loopback(base) => {}
        None => return Err(SetupError::NoKey(variables[0])),
    }
    Ok(headers)
}
