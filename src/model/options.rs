//! The request options of a run, as members of its bodies.

use serde_json::Value;

use super::{Dialect, Object};
use crate::exam::Model;
use crate::pool::{Failure, Kind};
use crate::support::Error;

/// What the report or the journal would misstate if `--extra-body` set it, and what to do instead.
const RESERVED: [(&[&str], &str); 5] = [
    (&["model"], "use --model"),
    (&["max_tokens", "max_completion_tokens", "max_output_tokens"], "use --max-output-tokens"),
    (&["system", "instructions"], "use --system"),
    (&["messages", "input", "previous_response_id", "conversation"], "drop it; the conversation comes from the suite"),
    (&["stream", "stream_options", "background"], "drop it; a large --max-output-tokens has replies streamed"),
];

const SECRET_NAMES: [&str; 6] = ["api_key", "apikey", "authorization", "access_token", "secret", "password"];

const REFUSED: Kind = Kind::Fatal("the server does not take a request option of this run; start a new run without it");

pub const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// Reads `--extra-body`. No error repeats a value of it.
pub fn parse_extra_body(text: &str) -> Result<Object, Error> {
    let fix = r#"give a JSON object, such as '{"top_p": 0.9}'"#;
    let body = match serde_json::from_str(text) {
        Ok(Value::Object(body)) => body,
        Ok(_) => return Err(Error::usage("--extra-body is not a JSON object", fix)),
        Err(error) => return Err(Error::usage(format!("--extra-body is not JSON: {error}"), fix)),
    };
    let is_secret = |name: &str, _: &str| {
        let name = name.to_lowercase().replace('-', "_");
        SECRET_NAMES.iter().any(|word| name.ends_with(word)) || name == "authorization_token"
    };
    let problem = |name| format!("--extra-body has `{name}`, and it is kept in the run folder and shown in reports");
    match find_text(&body, &is_secret) {
        Some(name) => Err(Error::usage(problem(name), "send a key with --header")),
        None => Ok(body),
    }
}

/// Whether a body names a server, as a provider's own MCP tools do.
pub fn holds_address(body: &Object) -> bool {
    find_text(body, &|name, text| !name.starts_with('$') && text.contains("://")).is_some()
}

/// The name of the first member, at any depth, with a text that fits.
fn find_text<'a>(object: &'a Object, fits: &dyn Fn(&str, &str) -> bool) -> Option<&'a str> {
    fn within<'a>(name: &'a str, value: &'a Value, fits: &dyn Fn(&str, &str) -> bool) -> Option<&'a str> {
        match value {
            Value::String(text) => fits(name, text).then_some(name),
            Value::Array(items) => items.iter().find_map(|item| within(name, item, fits)),
            Value::Object(members) => find_text(members, fits),
            _ => None,
        }
    }
    object.iter().find_map(|(name, value)| within(name, value, fits))
}

/// What every body of a run has besides its conversation. An option that cannot be sent is refused.
pub fn settings(model: &Model, dialect: &dyn Dialect) -> Result<Object, Error> {
    let mut settings = dialect.options(model).map_err(|option| {
        Error::usage(
            format!("the {} API has no {option}", model.provider),
            "drop it or, if your server takes it all the same, put it in --extra-body",
        )
    })?;
    settings.extend(model.temperature.map(|temperature| ("temperature".to_owned(), temperature.into())));
    let mut extra = model.extra_body.clone();
    for (names, fix) in RESERVED {
        if let Some(name) = names.iter().find(|name| extra.contains_key(**name)) {
            return Err(Error::usage(format!("--extra-body sets `{name}`, which viva writes itself"), fix));
        }
    }
    // They are sent after each case's own.
    if extra.shift_remove("tools").is_some_and(|tools| !tools.is_array()) {
        return Err(Error::usage("`tools` in --extra-body is not a list", "give the tools as the API takes them"));
    }
    for (name, usual) in dialect.usual_settings() {
        match extra.get(&name) {
            None => drop(settings.insert(name, usual)),
            Some(Value::Null) => drop(extra.shift_remove(&name)),
            Some(_) => {}
        }
    }
    merge(&mut settings, extra)
        .map_err(|name| Error::usage(format!("`{name}` is set by its flag and by --extra-body"), "keep one of them"))?;
    Ok(settings)
}

/// Fails with the name of a member that both have.
pub fn merge(whole: &mut Object, more: Object) -> Result<(), String> {
    for (name, value) in more {
        match (whole.get_mut(&name), value) {
            (Some(Value::Object(old)), Value::Object(new)) => {
                merge(old, new).map_err(|in_it| format!("{name}.{in_it}"))?
            }
            (Some(_), _) => return Err(name),
            (None, value) => drop(whole.insert(name, value)),
        }
    }
    Ok(())
}

/// A server that refuses an option would refuse every case, so none is spent on it.
pub fn blame_options(mut failure: Failure, model: &Model, settings: &Object) -> Failure {
    if failure.kind != Kind::Final || !matches!(failure.status, Some(400 | 422) | None) {
        return failure;
    }
    let message = failure.message.to_lowercase();
    let names = |name: &str| message.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let is_unwanted = ["unknown", "unsupported", "unrecognized", "not support", "not permitted", "not allowed"]
        .iter()
        .any(|sign| message.contains(sign));
    let is_refused = (model.temperature.is_some() && names("temperature"))
        || (model.seed.is_some() && names("seed"))
        || (model.effort.is_some() && (names("effort") || names("reasoning_effort")))
        || (is_unwanted && model.extra_body.keys().any(|name| names(&name.to_lowercase())));
    if message.contains("use /v1/responses") {
        failure.message += " (that API is `--provider openai-responses`)";
    } else if settings.contains_key("include") && message.contains("encrypted content is not supported") {
        failure.message += r#" (`--extra-body '{"include": null}'` asks for none)"#;
    }
    Failure { kind: if is_refused { REFUSED } else { failure.kind }, ..failure }
}
