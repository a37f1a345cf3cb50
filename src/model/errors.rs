//! What a provider's error means for one case, and for the run.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::pool::{CREDIT, Failure, Kind};
use crate::support::{LINE, MIB, VALUES, http, limits};

const KEY: Kind = Kind::Fatal("check the API key");

const MODEL: Kind = Kind::Fatal("check the model's name and the base URL; another model needs a new run");

const ACCOUNT: Kind = Kind::Fatal("the account cannot use this API as it stands; see the provider's console");

const PROXY: Kind = Kind::Fatal("give the proxy's user name and password in its variable, such as HTTPS_PROXY");

const CERTIFICATE: Kind =
    Kind::Fatal("if a private authority signed the server's certificate, give the authority's own with --ca-cert FILE");

const WEB_PAGE: Kind = Kind::Fatal(
    "sign in to the proxy or network that sent it, or check that the base URL is the API's, which often ends in /v1",
);

/// The body says more than the status: an empty account can be a 400 or a 429.
#[rustfmt::skip]
const SIGNS: [(Kind, &[&str]); 6] = [
    (Kind::Filtered, &[
        "Content Exists Risk", "ResponsibleAIPolicyViolation", "blocked by content filtering policy",
        "flagged as potentially violating", "data_inspection_failed",
    ]),
    (CREDIT, &[
        "credit balance is too low", "reached your specified", "spend_limit_reached", "_spend_limit_exceeded",
        "insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached", "billing_not_active",
    ]),
    (KEY, &["valid API key", "API_KEY_INVALID", "API key expired", "invalid_api_key", "Incorrect API key"]),
    (ACCOUNT, &[
        "organization_on_hold", "organization_disabled", "organization has been disabled", "organization_deactivated",
        "organization_restricted", "organization must be verified", "organization_type_not_supported",
        "parent_organization_required", "account_deactivated", "access_terminated", "linked_billing_required",
        "linked_organization_billing_unavailable", "key_creator_not_member", "inference_geo_required",
        "cmek_key_disabled", "cmek_key_network_blocked", "cmek_not_approved", "workspace_human_review_disabled",
        "FAILED_PRECONDITION", "location is not supported",
    ]),
    (MODEL, &[
        "supported API model names", "Model Not Exist", "model_not_found", "model_decommissioned", "invalid_model",
        "not a valid model ID", "DeploymentNotFound",
    ]),
    (Kind::Final, &["exceed_context_size_error", "exceeds the available context size"]),
];

const FILTERS: [&str; 5] =
    ["content_filter", "content_policy_violation", "refusal", "image_content_policy_violation", "bio_policy"];

impl Failure {
    pub fn oversized() -> Self {
        Self::new(Kind::Final, format!("the reply is longer than the limit of {} MiB", LINE / MIB))
    }

    pub fn too_many_values() -> Self {
        Self::new(Kind::Final, format!("the reply has more than the limit of {VALUES} JSON values"))
    }

    pub fn of_transport(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() { Kind::Unreachable } else { Kind::Passing };
        let message = http::describe(error);
        Self::new(if message.contains("invalid peer certificate") { CERTIFICATE } else { kind }, message)
    }

    /// A body that came with status 200, and is not JSON.
    pub fn of_unreadable(body: &str, error: &serde_json::Error) -> Self {
        let body = body.trim_start_matches('\u{feff}').trim();
        if body.is_empty() {
            // A queued DeepSeek request gets blank lines until it is dropped.
            Self::new(Kind::Passing, "the reply's body is empty")
        } else if body.starts_with('<') {
            let title = title_of(body).map(|title| format!(" titled \"{title}\"")).unwrap_or_default();
            Self::new(WEB_PAGE, format!("the server sent an HTML page{title}, and not the API's JSON"))
        } else if body.starts_with(['{', '[']) {
            Self::new(Kind::Passing, format!("the reply is not JSON: {error}"))
        } else {
            Self::new(Kind::Passing, format!("the reply is not JSON: {}", &body[..body.floor_char_boundary(MIB)]))
        }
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
            // A response that failed has only a code.
            _ if error["code"] == "rate_limit_exceeded" => 429,
            _ if error["code"].as_str().is_some_and(|code| code == "invalid_prompt" || code.contains("image")) => 400,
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

        let by_sign =
            || SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| text.contains(sign))).map(|(kind, _)| *kind);
        let by_body = is_flagged(error).then_some(Kind::Filtered).or_else(by_sign).or(is_daily.then_some(CREDIT));
        let kind = by_body.unwrap_or(match (status, header("x-should-retry")) {
            (401 | 403, _) => KEY,
            (402, _) => CREDIT,
            (407, _) => PROXY,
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
                .map(|seconds| Duration::from_secs_f64(seconds.min(limits::SECONDS))),
            status: Some(status),
            received: None,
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

/// Whether a filter refused this input. OpenRouter says so with a 403, and Azure with a 400.
fn is_flagged(error: &Value) -> bool {
    let metadata = &error["metadata"];
    let labels = [&error["code"], &error["type"], &metadata["error_type"]];
    ["reasons", "flagged_input"].iter().any(|key| !metadata[key].is_null())
        || labels.iter().any(|label| label.as_str().is_some_and(|label| FILTERS.contains(&label)))
}

fn title_of(page: &str) -> Option<&str> {
    let lower = page.to_ascii_lowercase();
    let start = lower.find("<title>")? + "<title>".len();
    Some(page[start..start + lower[start..].find("</title>")?].trim())
}

fn describe(error: &Value, whole: &str) -> String {
    let message = error["message"].as_str().or(error.as_str()).or_else(|| title_of(whole)).unwrap_or(whole).trim();
    match ["code", "type", "status"].iter().find_map(|key| error[key].as_str()) {
        Some(label) => format!("{message} ({label})"),
        None if message.is_empty() => "no message".to_owned(),
        None => message.to_owned(),
    }
}
