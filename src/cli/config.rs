//! A project's defaults, from `viva.toml`. Each key is a flag's name, and a flag that is given wins.

use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};
use toml::{Spanned, Value};

use crate::Error;
use crate::input::{self, Flaw};

const FILE: &str = "viva.toml";

/// The kind of run that a setting is for.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Topic {
    General,
    Bot,
    Model,
}

#[rustfmt::skip]
const KEYS: [(&str, Topic); 27] = {
    use Topic::*;
    [
        ("paths", General), ("master", General), ("max_tests", General), ("system", General), ("repeat", General),
        ("heartbeat", General), ("progress_url", General), ("ca_cert", General),
        ("min_pass", General), ("min_case_pass", General), ("allow_undecided", General),
        ("all_ruled", General), ("all_measured", General), ("current", General),
        ("bot", Bot), ("replay", Bot), ("timeout", Bot), ("window", Bot),
        ("provider", Model), ("model", Model), ("base_url", Model), ("max_output_tokens", Model), ("batch", Model),
        ("concurrency", Model), ("request_timeout", Model), ("max_retries", Model), ("max_retry_wait", Model),
    ]
};

struct Setting {
    key: &'static str,
    topic: Topic,
    line: usize,
    values: Vec<String>,
}

/// The arguments, with those added that `viva.toml` supplies.
pub fn with_project_defaults(mut arguments: Vec<OsString>) -> Result<Vec<OsString>, Error> {
    let takes_defaults = |name: &OsString| {
        ["run", "resume", "start", "finish", "gate", "lint", "seal"].iter().any(|taker| name == taker)
    };
    if !arguments.get(1).is_some_and(takes_defaults) || !Path::new(FILE).exists() {
        return Ok(arguments);
    }
    let cli = super::Cli::command();
    // Whatever is wrong with the arguments themselves is said when they are parsed for real.
    let Ok(matches) = cli.clone().try_get_matches_from(&arguments) else { return Ok(arguments) };
    let Some((name, given)) = matches.subcommand() else { return Ok(arguments) };
    let settings =
        read(&input::read_text(Path::new(FILE), crate::limits::MIB)?.text).map_err(|flaw| flaw.in_file(FILE))?;

    let has_flag = |key: &str| {
        cli.find_subcommand(name)
            .is_some_and(|command| command.get_arguments().any(|argument| argument.get_id() == key))
    };
    // The latest run may have had another candidate than the project's usual one.
    let is_taken = |setting: &Setting| has_flag(setting.key) && (name != "resume" || setting.topic == Topic::General);
    for setting in settings.iter().filter(|setting| is_taken(setting) && applies(setting, &settings, given)) {
        let flag = setting.key.replace('_', "-");
        let words = setting.values.iter().filter(|value| !(is_switch(setting.key) && *value == "false")).map(|value| {
            match setting.key {
                "paths" if value.starts_with('-') => format!("./{value}"),
                "paths" => value.clone(),
                key if is_switch(key) && value == "true" => format!("--{flag}"),
                _ => format!("--{flag}={value}"),
            }
        });
        arguments.splice(2..2, words.map(OsString::from));
        if let Err(error) = cli.clone().try_get_matches_from(&arguments) {
            let problem = super::args::usage_error(&error, name).to_string();
            return Err(Flaw::new(problem, format!("mend `{}`; see `viva {name} --help`", setting.key))
                .on_line(setting.line)
                .in_file(FILE)
                .into());
        }
    }
    Ok(arguments)
}

fn is_switch(key: &str) -> bool {
    ["batch", "allow_undecided", "all_ruled", "all_measured"].contains(&key)
}

/// A default gives way to its own flag, and to any flag that chooses something else.
fn applies(setting: &Setting, all: &[Setting], given: &ArgMatches) -> bool {
    let is_given =
        |key: &str| given.ids().any(|id| id == key) && given.value_source(key) == Some(ValueSource::CommandLine);
    let own_provider = all.iter().find(|setting| setting.key == "provider").and_then(|setting| setting.values.first());
    let given_provider = is_given("provider").then(|| given.get_raw("provider")?.next()).flatten();
    let bot_is_given = ["bot", "replay", "pipe"].into_iter().any(is_given);
    let is_model_run = !bot_is_given && (given_provider.is_some() || own_provider.is_some());
    // One provider's model and address are not another's, and its key must not go there.
    let is_other_provider = given_provider.zip(own_provider).is_some_and(|(given, own)| given != own.as_str());
    !is_given(setting.key)
        && match (setting.topic, setting.key) {
            (_, "master") => !is_given("paths"),
            (_, "system") => !is_given("no_skill"),
            (_, "paths") => !is_given("only_failed"),
            (_, "bot" | "replay") => !bot_is_given && given_provider.is_none(),
            (Topic::Bot, _) => !is_model_run,
            (Topic::Model, "model" | "base_url" | "batch") => is_model_run && !is_other_provider,
            (Topic::Model, _) => is_model_run,
            (Topic::General, _) => true,
        }
}

fn read(text: &str) -> Result<Vec<Setting>, Flaw> {
    let line_at = |offset| input::line_at(text.as_bytes(), offset);
    let table: indexmap::IndexMap<Spanned<String>, Value> =
        toml::from_str(text).map_err(|error: toml::de::Error| Flaw {
            line: error.span().map(|span| line_at(span.start)),
            ..Flaw::new(error.message(), r#"write lines such as `timeout = 60` or `model = "…"`"#)
        })?;
    let setting = |(name, value): (Spanned<String>, Value)| {
        let (line, name) = (line_at(name.span().start), name.get_ref().replace('-', "_"));
        let Some(&(key, topic)) = KEYS.iter().find(|(key, _)| *key == name) else {
            let nearest = KEYS
                .iter()
                .map(|(key, _)| *key)
                .min_by_key(|key| strsim::osa_distance(key, &name.to_lowercase()))
                .unwrap_or_default();
            let fix = "use the name of a flag of `viva run`, outside any [table]; keys belong in the environment";
            return Err(Flaw::new(format!("`{name}` is not a setting; did you mean `{nearest}`?"), fix).on_line(line));
        };
        Ok(Setting { key, topic, line, values: words(value) })
    };
    table.into_iter().map(setting).collect()
}

/// A value as the command line would give it. `{ boundary = 80 }` is `boundary=80`.
fn words(value: Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.into_iter().flat_map(words).collect(),
        Value::Table(table) => {
            table.into_iter().map(|(name, value)| format!("{name}={}", words(value).concat())).collect()
        }
        other => vec![other.to_string()],
    }
}
