//! A model at its address: how viva proves itself there, and asks it one question.

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, RequestBuilder, Url};

use super::{Dialect, Ending, PROVIDERS, Provider, Received, Request, read_json, request_id, send};
use crate::exam::{ApiPace, Ask, Channel, Model, Session};
use crate::pool::{Answerer, Failure, Redactor, Spending, Tried};
use crate::support::{Error, LINE, Secret, http};

const JSON: &str = "application/json";
/// Above this budget an answer may take ten minutes, and idle connections get cut.
const STREAM_ABOVE: u32 = 21_333;
const STREAM_ABOVE_FOR_OPUS_4: u32 = 8_192;
/// How often a paused turn is continued before it counts as cut off.
const MOST_PAUSES: usize = 5;
/// Reads `--base-url`, which `next_command` will print.
fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = http::parse_url(text)?;
    let is_secret = |name: &str| ["key", "token", "secret"].iter().any(|word| name.to_lowercase().contains(word));
    if url.query_pairs().any(|(name, _)| is_secret(&name)) {
        return Err("a key belongs in the provider's environment variable, and not in the URL");
    }
    Ok(url)
}

#[derive(Debug)]
pub struct Endpoint {
    pub model: Model,
    pub redactor: Redactor,
    pub(super) dialect: &'static dyn Dialect,
    new_budget_name: AtomicBool,
    base: Url,
    headers: HeaderMap,
    client: Client,
}

impl Endpoint {
    /// Takes the key, and the address unless one is given, from the environment.
    pub fn new(mut model: Model, base_url: Option<&str>, authorities: Vec<Certificate>) -> Result<Self, Error> {
        let provider = Provider::named(&model.provider)?;
        let unusable = |why| Error::usage(format!("--base-url: {why}"), "give one such as http://localhost:8080/v1");
        let from_env = || {
            let variable = provider.url_variable?;
            let unusable = |why| Error::usage(format!("{variable}: {why}"), format!("mend or unset {variable}"));
            Some(http::parse_url(Secret::from_env(variable)?.expose()).map_err(unusable))
        };
        let own = parse_base_url(provider.base_url).map_err(unusable)?;
        let base = match base_url.map(|url| parse_base_url(url).map_err(unusable)).or_else(from_env).transpose()? {
            None if model.custom_endpoint => {
                let problem = "this run went to a server of your own, and a run folder never says which";
                return Err(Error::usage(problem, "give --base-url again"));
            }
            chosen => chosen.unwrap_or_else(|| own.clone()),
        };
        model.custom_endpoint = base.host() != own.host();

        let keys =
            PROVIDERS.iter().flat_map(|provider| provider.key_variables).filter_map(|name| Secret::from_env(name));
        Ok(Self {
            headers: headers(provider, &base)?,
            client: http::client_trusting(&base, authorities).map_err(|error| {
                let fix = "check --ca-cert, the system's certificates and the proxy settings";
                Error::usage(format!("cannot set up HTTP: {}", http::describe(error)), fix)
            })?,
            redactor: Redactor::new(keys),
            dialect: provider.dialect,
            new_budget_name: (provider.is_also_local && !model.custom_endpoint).into(),
            base,
            model,
        })
    }

    /// It is known by the base URL, the same with a final slash as without.
    pub fn session(&self, channel: Channel, pace: ApiPace) -> Session {
        Session { api: Some(pace), ..Session::over(channel) }.identified_by(self.url(&[]).as_str())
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

    async fn request(&self, ask: &Ask, new_budget_name: bool, spending: &mut Spending) -> Result<Tried, Failure> {
        let most = if self.model.name.contains("opus-4") { STREAM_ABOVE_FOR_OPUS_4 } else { STREAM_ABOVE };
        let (model, stream) = (&self.model, self.model.max_output_tokens > most);
        let mut body = Vec::with_capacity(ask.system_prompt.encoded_len() + ask.prompt.len() + 512);
        self.dialect.write_body(Request { model, ask, stream, new_budget_name, earlier: &spending.earlier }, &mut body);

        spending.cost.requests += 1;
        let response = send(self.post(self.url(self.dialect.path()), body)).await?;
        spending.cost.request_id = request_id(&response);
        let Received { json, text } = read_json(response, self.dialect).await?;
        if spending.earlier_bodies.iter().chain([&text]).map(String::len).sum::<usize>() > LINE {
            return Err(Failure::oversized().with_body(text));
        }
        spending.last_body = Some(text);
        match self.dialect.read(json, &spending.earlier).charge(&mut spending.cost) {
            Ending::Paused(_, blocks) if spending.earlier_bodies.len() < MOST_PAUSES => {
                spending.earlier = blocks;
                spending.earlier_bodies.extend(spending.last_body.take());
                Ok(Tried::Again)
            }
            Ending::Done(outcome) | Ending::Paused(outcome, _) => Ok(Tried::Done(outcome)),
            Ending::Failed(failure) => Err(failure),
        }
    }
}

impl Answerer for Endpoint {
    async fn answer(&self, ask: &Ask, spending: &mut Spending) -> Result<Tried, Failure> {
        let new_budget_name = self.new_budget_name.load(Ordering::Relaxed);
        match self.request(ask, new_budget_name, spending).await {
            Err(failure) if !new_budget_name && self.dialect.wants_new_budget_name(&failure) => {
                self.new_budget_name.store(true, Ordering::Relaxed);
                Ok(Tried::Again)
            }
            tried => tried,
        }
    }
}

/// As the official SDKs send them. The message for a missing key is the original script's.
fn headers(provider: &Provider, base: &Url) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(JSON))]);
    provider.headers.iter().for_each(|&(name, value)| drop(headers.insert(name, HeaderValue::from_static(value))));
    let unusable = |variable: &str, why: &str| {
        let fix =
            format!("set {variable} to your key; `--provider openai` needs none with a --base-url on this machine");
        Error::usage(format!("{variable} {why}"), fix)
    };
    match provider.key_variables.iter().find_map(|variable| Some((variable, Secret::from_env(variable)?))) {
        Some((variable, key)) => {
            let mut value = HeaderValue::from_str(&format!("Bearer {}", key.expose().trim()))
                .map_err(|_| unusable(variable, "holds characters that cannot be part of a key"))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        None if provider.is_also_local && http::is_loopback(base) => {}
        None => return Err(unusable(provider.key_variables[0], "environment variable not set")),
    }
    Ok(headers)
}
