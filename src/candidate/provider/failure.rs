//! What a provider's error means for one case, and for the run.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// How long the server asked viva to wait.
    pub delay: Option<Duration>,
    /// The HTTP status, if the server gave one.
    pub status: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Every case would meet it. This holds what to do.
    Fatal(&'static str),
    /// No connection. If it lasts, every case would meet it.
    Unreachable,
    RateLimited,
    /// Another try may work.
    Passing,
    /// It fails this case, and would again.
    Final,
    /// A filter refused the question.
    Filtered,
}

const CREDIT: Kind = Kind::Fatal("add credit, or wait for the quota to renew");
const KEY: Kind = Kind::Fatal("check the API key");
const MODEL: Kind = Kind::Fatal("check the model's name and the base URL; another model needs a new run");

/// The body says more than the status: an empty account can be a 400 or a 429.
const SIGNS: [(&str, Kind); 13] = [
    ("credit balance is too low", CREDIT),
    ("reached your specified", CREDIT),
    ("spend_limit_reached", CREDIT),
    ("_spend_limit_exceeded", CREDIT),
    ("insufficient_quota", CREDIT),
    ("credit_balance_exhausted", CREDIT),
    ("valid API key", KEY),
    ("supported API model names", MODEL),
    ("Model Not Exist", MODEL),
    ("model_not_found", MODEL),
    ("Content Exists Risk", Kind::Filtered),
    ("exceed_context_size_error", Kind::Final),
    ("exceeds the available context size", Kind::Final),
];

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), delay: None, status: None }
    }

    pub fn of_transport(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() { Kind::Unreachable } else { Kind::Passing };
        Self::new(kind, crate::http::describe(error))
    }

    /// An error that came with status 200: in a body, a stream or a batch's results.
    pub fn of_body(body: &Value) -> Self {
        let error = error_in(body);
        let status = match error["type"].as_str().unwrap_or_default() {
            "invalid_request_error" => 400,
            "authentication_error" => 401,
            "billing_error" => 402,
            "permission_error" => 403,
            "not_found_error" => 404,
            "request_too_large" => 413,
            "rate_limit_error" => 429,
            _ => error["code"]
                .as_u64()
                .and_then(|code| u16::try_from(code).ok())
                .filter(|code| *code >= 400)
                .unwrap_or(500),
        };
        let text = body.to_string();
        Self {
            message: describe(error, &text),
            status: None,
            ..Self::of_response(status, &HeaderMap::new(), &text, 0.0)
        }
    }

    /// `now` is in seconds since 1970, for a delay that is given as a date.
    pub fn of_response(status: u16, headers: &HeaderMap, text: &str, now: f64) -> Self {
        let body: Value = serde_json::from_str(text).unwrap_or_default();
        let error = error_in(&body);
        let details = || error["details"].as_array().into_iter().flatten();
        let mut quotas =
            details().flat_map(|detail| detail["violations"].as_array().into_iter().flatten().chain([detail]));
        let is_daily = quotas.any(|quota| quota["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());

        let by_body =
            SIGNS.iter().find(|(sign, _)| text.contains(sign)).map(|(_, kind)| *kind).or(is_daily.then_some(CREDIT));
        let kind = by_body.unwrap_or(match (status, header("x-should-retry")) {
            (401 | 403, _) => KEY,
            (402, _) => CREDIT,
            (429, None | Some("true")) => Kind::RateLimited,
            (_, Some("true")) => Kind::Passing,
            (300..=399 | 404 | 405, _) => MODEL,
            (_, Some("false")) => Kind::Final,
            (408 | 409 | 429 | 500.., _) => Kind::Passing,
            _ => Kind::Final,
        });
        let number = |text: &str| text.trim().parse::<f64>().ok();
        let until = |date: &str| Some(jiff::fmt::rfc2822::parse(date).ok()?.timestamp().as_second() as f64 - now);
        let seconds = (header("retry-after-ms").and_then(number).map(|ms| ms / 1000.0))
            .or_else(|| header("retry-after").and_then(|text| number(text).or_else(|| until(text))))
            .or_else(|| details().find_map(|detail| number(detail["retryDelay"].as_str()?.trim_end_matches('s'))));
        Self {
            kind,
            message: format!("HTTP {status}: {}", describe(error, text)),
            delay: seconds
                .filter(|seconds| *seconds > 0.0)
                .map(|seconds| Duration::from_secs_f64(seconds.min(crate::limits::SECONDS))),
            status: Some(status),
        }
    }
}

/// Gemini wraps its error in a list, and a batch result wraps Anthropic's twice.
fn error_in(body: &Value) -> &Value {
    let mut inner = body.get(0).unwrap_or(body);
    while let Some(error) = inner.get("error").filter(|error| !error.is_null()) {
        inner = error;
    }
    inner
}

fn describe(error: &Value, whole: &str) -> String {
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(whole).trim();
    match ["code", "type", "status"].iter().find_map(|key| error[key].as_str()) {
        Some(label) => format!("{message} ({label})"),
        None if message.is_empty() => "no message".to_owned(),
        None => message.to_owned(),
    }
}
