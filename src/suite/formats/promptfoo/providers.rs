//! A config's providers, as flags to copy. Their addresses, commands and keys are never repeated.

use serde_json::Value;

use super::files::{FILE, Files, has_extension};
use crate::grade::as_list;
use crate::model::provider_for;
use crate::support::{InputError, excerpt, shell_word};

/// What changes an answer, and has no flag that could simply be copied.
const UNTAKEN: [&str; 9] = [
    "tools",
    "functions",
    "response_format",
    "generationConfig",
    "systemInstruction",
    "instructions",
    "system",
    "thinking",
    "mcp",
];

/// Each as `{id, config, …}`.
pub fn read(written: Value, files: &mut Files<'_, '_>) -> Result<Vec<Value>, InputError> {
    let mut providers = Vec::new();
    for entry in as_list(written).into_iter().filter(|entry| !entry.is_null()) {
        let entries =
            match entry.as_str().filter(|name| name.starts_with(FILE) && has_extension(name, &["yaml", "yml", "json"]))
            {
                Some(name) => files.content(name).or_else(|error| files.cause(error).map(|_| entry.clone()))?,
                None => entry,
            };
        providers.extend(as_list(entries).into_iter().map(with_id));
    }
    Ok(providers)
}

fn with_id(provider: Value) -> Value {
    match provider {
        Value::Object(keys) if keys.contains_key("id") => keys.into(),
        Value::Object(keys) => match keys.into_iter().next() {
            Some((id, Value::Object(mut keys))) => {
                keys.insert("id".to_owned(), id.into());
                keys.into()
            }
            _ => Value::Null,
        },
        id => serde_json::json!({"id": id}),
    }
}

/// Says how to ask the same candidates, and the same judge.
pub fn offer(providers: &[Value], judge: &Value, files: &mut Files<'_, '_>) {
    for provider in providers {
        files.note(format!("viva starts no provider of a config; {}", advice(provider, "--")));
        let has = |key: &&str| !provider["config"][*key].is_null();
        let untaken = UNTAKEN.into_iter().filter(has).chain((!provider["transform"].is_null()).then_some("transform"));
        for key in untaken {
            files.warn(format!(
                "a provider's `{key}` is not used, so answers may differ from those that promptfoo gets"
            ));
        }
    }
    if !judge.is_null() {
        let judge = with_id(judge.get("text").unwrap_or(judge).clone());
        files.note(format!("nor its judge; {}", advice(&judge, "--judge-")));
    }
}

fn advice(provider: &Value, prefix: &str) -> String {
    let (id, config) = (provider["id"].as_str().unwrap_or_default(), &provider["config"]);
    let (vendor, rest) = id.split_once(':').unwrap_or((id, ""));
    let (mode, model) = rest
        .split_once(':')
        .filter(|(mode, _)| ["chat", "messages", "completion", "responses"].contains(mode))
        .unwrap_or(("", rest));
    let Some((own, needs_address)) = provider_for(vendor, mode == "responses").filter(|_| !model.contains("//")) else {
        return match vendor {
            "echo" => format!("for `echo`: {prefix}command cat"),
            "http" | "https" => format!("for an HTTP provider: {prefix}http URL {prefix}http-body JSON"),
            _ => format!("for a `{}` provider, wrap it as {prefix}command CMD", excerpt(vendor, 20)),
        };
    };
    let mut flags = format!("{prefix}provider {own}");
    let model = Some(model)
        .filter(|model| !model.is_empty())
        .or(config["model"].as_str())
        .filter(|model| !model.contains("{{"));
    flags += &format!(" {prefix}model {}", shell_word(&excerpt(model.unwrap_or("MODEL"), 100)));
    if needs_address || ["apiBaseUrl", "apiHost"].iter().any(|key| !config[key].is_null()) {
        flags += &format!(" {prefix}base-url URL");
    }
    for (key, flag) in [("temperature", "temperature"), ("max_tokens", "max-output-tokens")] {
        flags.extend(config[key].as_number().map(|number| format!(" {prefix}{flag} {number}")));
    }
    format!("to ask the same: {flags}")
}
