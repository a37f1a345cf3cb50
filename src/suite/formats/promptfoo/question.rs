//! From a prompt and a test's variables to what the candidate is sent.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use super::files::{FILE, Files, has_extension, is_code};
use crate::exam::{LeadIn, Speaker};
use crate::grade::javascript;
use crate::suite::Size;
use crate::suite::fixture::chat;
use crate::suite::fixture::template::{Strictness, Values, is_template, names_in, root};
use crate::suite::formats::yaml;
use crate::support::{Flaw, InputError, excerpt, pattern};

/// promptfoo's own limit on variables that use each other.
const ROUNDS: usize = 5;

/// Stands for an earlier answer of a `_conversation`, which is not known yet.
const ANSWER: &str = "\u{e000}answer\u{e000}";

/// A test's variables, with their files read.
pub struct Variables {
    vars: Map<String, Value>,
    values: Values,
}

/// What is sent.
pub struct Question {
    pub lead_in: LeadIn,
    /// Several, where the prompt goes through a `_conversation`.
    pub turns: Vec<String>,
    /// What a later test of its conversation finds of it.
    pub exchange: Value,
}

fn obstacle(files: &Files<'_, '_>, problem: impl Into<String>) -> InputError {
    files.blame(Flaw::new(problem, ""))
}

impl Variables {
    /// `vars` holds `env`, as far as the config itself gives it.
    pub fn new(mut vars: Map<String, Value>, files: &mut Files<'_, '_>) -> Result<Self, InputError> {
        for (name, value) in &mut vars {
            let Value::String(text) = value else { continue };
            if (text.starts_with(FILE) || text.starts_with("package:")) && is_code(text) {
                return Err(obstacle(files, format!("its variable `{name}` is made by code, which viva does not run")));
            }
            if text.starts_with(FILE) {
                let path = files.path(text);
                *text = match has_extension(text, &["yaml", "yml"]) {
                    true => files.document(&path)?.0.to_string(),
                    false => files.text(&path)?.trim().to_owned(),
                };
                files.pay(Size::of_text(text))?;
            }
            text.truncate(text.strip_suffix('\n').unwrap_or(text).len());
        }
        substitute(&mut vars, files)?;
        Ok(Self::of(vars))
    }

    fn of(vars: Map<String, Value>) -> Self {
        Self { values: Values::new(&vars, Strictness::Lenient), vars }
    }

    /// What an assertion's `file://` holds.
    pub fn file(&self, name: &str, files: &mut Files<'_, '_>) -> Result<Value, InputError> {
        if is_code(name) {
            Err(obstacle(files, "it is made by code, which viva does not run"))
        } else {
            files.content(name)
        }
    }

    pub fn fill(&self, template: &str, files: &mut Files<'_, '_>) -> Result<String, InputError> {
        let names = if template.contains("env") { names_in(template) } else { Vec::new() };
        let has_default = |name: &str| {
            template
                .split(name)
                .skip(1)
                .all(|rest| ["|d", "or"].iter().any(|word| rest.replace(' ', "").starts_with(word)))
        };
        let is_given =
            |name: &str| name.strip_prefix("env.").is_some_and(|key| self.vars["env"].get(root(key)).is_some());
        let needs_environment = |name: &&String| {
            root(name) == "env" && self.vars["env"].is_object() && !is_given(name) && !has_default(name)
        };
        if let Some(name) = names.iter().find(needs_environment) {
            return Err(obstacle(
                files,
                format!("it needs `{name}`, and viva puts nothing from the environment in a prompt"),
            ));
        }
        self.values.fill(template, files.reading.allowance).map_err(|flaw| files.blame(flaw))
    }

    /// A prompt that is JSON is filled in text by text, so that quotes in values do no harm.
    fn prompt(&self, template: &str, files: &mut Files<'_, '_>) -> Result<String, InputError> {
        let printed = PLAIN.captures_iter(template).map(|place| place[1].to_owned());
        for name in printed.filter(|name| !self.vars.contains_key(name) && names_in(template).contains(name)) {
            files.warn(format!("a test has no variable `{name}`, so the prompt has nothing in its place"));
        }
        if let Ok(mut data) = serde_json::from_str::<Value>(template) {
            let mut fill = |text: &str| self.fill(text, files).map(Value::from).map_err(|error| error.flaw);
            if Values::fill_all(&mut data, &mut fill).is_ok() {
                return Ok(format!("{data:#}"));
            }
        }
        let is_filled = |text: &str| {
            is_template(text)
                && !is_partial(text)
                && names_in(text).iter().all(|name| self.vars.contains_key(root(name)))
        };
        let mut vars = self.vars.clone();
        for value in vars.values_mut() {
            if let Some(text) = value.as_str().filter(|text| is_filled(text)) {
                // A value such as `{{ 1 +` is more often the point of a test than a template.
                match self.fill(text, files) {
                    Ok(filled) => *value = filled.into(),
                    Err(error) if text.contains("env.") || files.reading.allowance.is_spent() => return Err(error),
                    Err(_) => {}
                }
            }
        }
        if is_partial(template) {
            files.warn(
                "a prompt has `{{`, `{%` or `{#` that nothing closes, so promptfoo fills in none of it".to_owned(),
            );
            return Ok(template.to_owned());
        }
        Self::of(vars).fill(template, files)
    }

    pub fn question(&self, template: &str, files: &mut Files<'_, '_>) -> Result<Question, InputError> {
        let text = self.prompt(template, files)?;
        let is_yaml = text.trim_start().starts_with("- role:");
        let data =
            if is_yaml { yaml::single(&text).ok().map(|(data, _)| data) } else { serde_json::from_str(&text).ok() };
        let messages =
            data.as_ref().and_then(Value::as_array).filter(|items| items.iter().any(|item| item.get("role").is_some()));
        let (mut lead_in, mut turns) = (LeadIn::default(), Vec::new());
        match messages {
            Some(messages) => {
                chat::add_messages(&mut lead_in, "prompts", messages).map_err(|flaw| files.blame(flaw))?
            }
            None if data.is_none()
                && (is_yaml || (text.trim_start().starts_with('[') && text.contains("\"role\""))) =>
            {
                return Err(obstacle(
                    files,
                    format!("its messages cannot be read once filled in: {}", excerpt(&text, 80)),
                ));
            }
            None => turns.push(text.clone()),
        }
        while let Some(asked) = lead_in.history.pop_if(|message| message.role == Speaker::User) {
            turns.insert(0, asked.content);
            if lead_in.history.pop_if(|message| message.content == ANSWER).is_none() {
                break;
            }
        }
        if turns.is_empty() && lead_in.history.is_empty() {
            files.warn("a prompt has only system messages, which are sent as the user's".to_owned());
            turns.push(std::mem::take(&mut lead_in.system));
        }
        let mut texts =
            turns.iter().chain(lead_in.history.iter().map(|message| &message.content)).chain(Some(&lead_in.system));
        if texts.any(|text| text.contains(ANSWER)) {
            return Err(obstacle(files, "its prompt has an earlier answer of `_conversation` other than as a message"));
        }
        let Some(last) = turns.last().filter(|last| !last.trim().is_empty()) else {
            return Err(obstacle(
                files,
                "its prompt is empty once filled in, or does not end with a message of the user",
            ));
        };
        let exchange = json!({"input": last, "prompt": data.unwrap_or(text.into()), "output": ANSWER});
        Ok(Question { lead_in, turns, exchange })
    }
}

static PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"\{\{\s*([A-Za-z0-9_]+)\s*\}\}"));

/// Puts each variable in the `{{name}}` places of the others.
fn substitute(vars: &mut Map<String, Value>, files: &mut Files<'_, '_>) -> Result<(), InputError> {
    let names: Vec<String> = vars
        .iter()
        .filter(|(_, value)| value.as_str().is_some_and(is_template))
        .map(|(name, _)| name.clone())
        .collect();
    for name in names.iter().cycle().take(ROUNDS * names.len()) {
        let text = vars[name].as_str().unwrap_or_default();
        let filled = |place: &Captures<'_>| vars.get(&place[1]).map_or_else(|| place[0].to_owned(), javascript::string);
        if let std::borrow::Cow::Owned(text) = PLAIN.replace(text, filled) {
            files.pay(Size::of_text(&text))?;
            vars[name] = text.into();
        }
    }
    Ok(())
}

/// promptfoo takes a text as it stands if a line ends inside a tag.
fn is_partial(text: &str) -> bool {
    static OPEN: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"(?m)\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$"));
    static RAW: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"(?s)\{%\s*raw\s*%\}.*\{%\s*endraw\s*%\}"));
    OPEN.is_match(text) && !RAW.is_match(text)
}
