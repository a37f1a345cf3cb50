//! A model at its address: how viva proves itself there, and asks it one question.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, RequestBuilder, Url};

use super::{
    Aliases, Dialect, Ending, Headers, KEY_HEADERS, Object, PROVIDERS, Provider, Received, Request, Structure, address,
    may_refuse_the_structure, options, read_json, request_id, send,
};
use crate::exam::{ApiPace, Ask, Channel, Model, Price, ReplyForm, Session};
use crate::pool::{Answerer, Failure, Redactor, Spending, Tried};
use crate::support::{Error, LINE, Secret, http};

const JSON: &str = "application/json";
/// Above this budget an answer may take ten minutes, and idle connections get cut.
const STREAM_ABOVE: u32 = 21_333;
const STREAM_ABOVE_FOR_OPUS_4: u32 = 8_192;
/// How often a paused turn is continued before it counts as cut off.
const MOST_PAUSES: usize = 5;

#[derive(Debug)]
pub struct Endpoint {
    pub model: Model,
    pub price: Option<Price>,
    pub redactor: Redactor,
    pub(super) dialect: &'static dyn Dialect,
    pub(super) settings: Object,
    pub(super) aliases: Aliases,
    new_budget_name: AtomicBool,
    /// The firmest that the server has not been seen to refuse.
    structure: Mutex<Structure>,
    base: Url,
    headers: HeaderMap,
    client: Client,
}

impl Endpoint {
    /// Takes the key, and the address unless one is given, from the environment.
    pub fn new(
        mut model: Model,
        base_url: Option<&str>,
        own_headers: &Headers,
        authorities: Vec<Certificate>,
    ) -> Result<Self, Error> {
        let provider = Provider::named(&model.provider)?;
        let settings = options::settings(&model, provider.dialect)?;
        let base = address::base_url(provider, &mut model, base_url)?;
        own_headers.require(model.headers.iter().map(String::as_str))?;
        let keys =
            PROVIDERS.iter().flat_map(|provider| provider.key_variables).filter_map(|name| Secret::from_env(name));
        let is_local = provider.is_also_local && http::is_loopback(&base);
        Ok(Self {
            price: None,
            structure: Mutex::new(if is_local { Structure::ExactSchema } else { Structure::GeneralSchema }),
            headers: headers(provider, &base, &own_headers.map)?,
            client: http::client_with(&base, authorities)?,
            redactor: own_headers.redactor(keys),
            settings,
            aliases: Aliases::new(provider),
            dialect: provider.dialect,
            new_budget_name: (provider.is_also_local && !model.custom_endpoint).into(),
            base,
            model,
        })
    }

    /// It is known by the base URL, the same with a final slash as without.
    pub fn session(&self, channel: Channel, pace: ApiPace) -> Session {
        Session { api: Some(pace), price: self.price.clone(), ..Session::over(channel) }
            .identified_by(self.url(&[]).as_str())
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
        self.client.post(url).header(CONTENT_TYPE, JSON).headers(self.headers.clone()).body(body)
    }

    pub(super) fn blame_options(&self, failure: Failure) -> Failure {
        options::blame_options(failure, &self.model, &self.settings)
    }

    /// A looser structure is kept for later questions only once it has worked, since a 400 may have had another cause.
    async fn request_json(
        &self,
        ask: &Ask,
        form: &ReplyForm,
        new_budget_name: bool,
        spending: &mut Spending,
    ) -> Result<Tried, Failure> {
        let mut structure = self.structure.lock().map_or(Structure::Unstructured, |known| *known);
        loop {
            if let Some(settings) = structure.settings(&self.settings, self.dialect, form) {
                match self.request(ask, &settings, new_budget_name, spending).await {
                    Err(failure) if !new_budget_name && self.dialect.wants_new_budget_name(&failure) => {
                        return Err(failure);
                    }
                    Err(failure) if structure.looser().is_some() && may_refuse_the_structure(&failure) => {}
                    tried => {
                        if let (Ok(_), Ok(mut known)) = (&tried, self.structure.lock()) {
                            *known = structure.max(*known);
                        }
                        return tried;
                    }
                }
            }
            structure = structure.looser().unwrap_or(structure);
        }
    }

    async fn request(
        &self,
        ask: &Ask,
        settings: &Object,
        new_budget_name: bool,
        spending: &mut Spending,
    ) -> Result<Tried, Failure> {
        let most = if self.model.name.contains("opus-4") { STREAM_ABOVE_FOR_OPUS_4 } else { STREAM_ABOVE };
        let (model, stream) = (&self.model, self.model.budget_of(&ask.suite) > most);
        let mut body = Vec::with_capacity(ask.system_prompt.encoded_len() + ask.prompt.len() + 512);
        let ask = self.aliases.apply(Cow::Borrowed(ask));
        let request = Request::new(model, settings, &ask);
        self.dialect.write_body(Request { stream, new_budget_name, earlier: &spending.earlier, ..request }, &mut body);

        spending.cost.requests += 1;
        let response = send(self.post(self.url(self.dialect.path()), body)).await?;
        spending.cost.request_id = request_id(&response);
        let Received { json, text } = read_json(response, self.dialect).await?;
        if spending.earlier_bodies.iter().chain([&text]).map(String::len).sum::<usize>() > LINE {
            return Err(Failure::oversized().with_body(text));
        }
        spending.last_body = Some(text);
        match self.dialect.read(json, &spending.earlier).charge(&mut spending.cost) {
            Ending::Paused(_, blocks) if spending.earlier_bodies.len() < MOST_PAUSES && !ask.is_capped => {
                spending.earlier = blocks;
                spending.earlier_bodies.extend(spending.last_body.take());
                Ok(Tried::Again)
            }
            Ending::Done(outcome) | Ending::Paused(outcome, _) => Ok(Tried::Done(self.aliases.undo(outcome))),
            Ending::Failed(failure) => Err(failure),
        }
    }
}

impl Answerer for Endpoint {
    async fn answer(&self, ask: &Ask, spending: &mut Spending) -> Result<Tried, Failure> {
        let new_budget_name = self.new_budget_name.load(Ordering::Relaxed);
        let tried = match &ask.reply_form {
            Some(form) => Box::pin(self.request_json(ask, form, new_budget_name, spending)).await,
            None => self.request(ask, &self.settings, new_budget_name, spending).await,
        };
        match tried {
            Err(failure) if !new_budget_name && self.dialect.wants_new_budget_name(&failure) => {
                self.new_budget_name.store(true, Ordering::Relaxed);
                Ok(Tried::Again)
            }
            tried => tried.map_err(|failure| self.blame_options(failure)),
        }
    }
}

/// As the official SDKs send them. The message for a missing key is the original script's.
fn headers(provider: &Provider, base: &Url, own: &HeaderMap) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(JSON))]);
    provider.headers.iter().for_each(|&(name, value)| drop(headers.insert(name, HeaderValue::from_static(value))));
    let unusable = |variable: &str, why: &str| {
        let fix =
            format!("set {variable} to your key; `--provider openai` needs none with a --base-url on this machine");
        Error::usage(format!("{variable} {why}"), fix)
    };
    match provider.key_variables.iter().find_map(|variable| Some((variable, Secret::from_env(variable)?))) {
        Some((variable, key)) => {
            let plain = provider.plain_key.filter(|(plain, _)| plain == variable);
            let (name, scheme) =
                plain.map_or((AUTHORIZATION, "Bearer "), |(_, name)| (HeaderName::from_static(name), ""));
            let mut value = HeaderValue::from_str(&format!("{scheme}{}", key.expose().trim()))
                .map_err(|_| unusable(variable, "holds characters that cannot be part of a key"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        None if provider.is_also_local && http::is_loopback(base) => {}
        None if KEY_HEADERS.iter().any(|name| own.contains_key(*name)) => {}
        None => {
            let variable = provider.plain_key.map_or(provider.key_variables[0], |(variable, _)| variable);
            return Err(unusable(variable, "environment variable not set"));
        }
    }
    headers.extend(own.clone());
    Ok(headers)
}
