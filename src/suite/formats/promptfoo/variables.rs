//! A test's variables, with their files read and their places in each other filled.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::files::{Files, is_reference};
use crate::grade::javascript;
use crate::suite::Size;
use crate::suite::fixture::template::{Strictness, Values, is_template, names_in, root};
use crate::support::{InputError, pattern};

/// promptfoo's own limit on variables that use each other.
const ROUNDS: usize = 5;

const ENV: &str = "env";

/// A place that is only a name.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"\{\{\s*([A-Za-z0-9_]+)\s*\}\}"));

pub struct Variables {
    vars: Map<String, Value>,
    values: Values,
    /// Those that viva cannot have, each with why. They cost only the templates that use them.
    lacking: HashMap<String, String>,
}

impl Variables {
    /// `env` is the config's own. Nothing comes from viva's environment.
    pub fn new(
        mut vars: Map<String, Value>,
        env: &Map<String, Value>,
        files: &mut Files<'_, '_>,
    ) -> Result<Self, InputError> {
        vars.entry(ENV).or_insert_with(|| env.clone().into());
        let mut lacking = HashMap::new();
        for (name, value) in &mut vars {
            let Value::String(text) = value else { continue };
            if is_reference(text) {
                match files.variable(text) {
                    Ok(read) => *text = read,
                    Err(error) => drop(lacking.insert(name.clone(), files.cause(error)?)),
                }
            }
            text.truncate(text.strip_suffix('\n').unwrap_or(text).len());
        }
        let templates = vars.iter().filter(|(_, value)| value.as_str().is_some_and(is_template));
        let templates: Vec<String> = templates.map(|(name, _)| name.clone()).collect();
        for name in templates.iter().cycle().take(ROUNDS * templates.len()) {
            let text = vars[name].as_str().unwrap_or_default();
            let filled =
                |place: &Captures<'_>| vars.get(&place[1]).map_or_else(|| place[0].to_owned(), javascript::string);
            if let Some(cause) = lack(text, &vars, &lacking) {
                lacking.insert(name.clone(), cause);
            } else if let Cow::Owned(text) = PLAIN.replace(text, filled) {
                files.pay(Size::of_text(&text))?;
                vars[name] = text.into();
            }
        }
        Ok(Self::of(vars, lacking))
    }

    fn of(vars: Map<String, Value>, lacking: HashMap<String, String>) -> Self {
        Self { values: Values::new(&vars, Strictness::Lenient), vars, lacking }
    }

    pub fn fill(&self, template: &str, files: &mut Files<'_, '_>) -> Result<String, InputError> {
        match lack(template, &self.vars, &self.lacking) {
            Some(cause) => Err(files.obstacle(cause)),
            None => self.values.fill(template, files.reading.allowance).map_err(|flaw| files.blame(flaw)),
        }
    }

    pub fn warn_of_unknown(&self, template: &str, owner: &str, files: &mut Files<'_, '_>) {
        let printed = PLAIN.captures_iter(template).map(|place| place[1].to_owned());
        let unknown: Vec<String> = printed.filter(|name| !self.vars.contains_key(name)).collect();
        let outer = if unknown.is_empty() { Vec::new() } else { names_in(template) };
        for name in outer.iter().filter(|name| unknown.contains(name)) {
            files.warn(format!("a test has no variable `{name}`, so {owner} has nothing in its place"));
        }
    }

    /// A prompt that is JSON is filled in text by text, so that quotes in values do no harm.
    pub fn prompt(&self, template: &str, files: &mut Files<'_, '_>) -> Result<String, InputError> {
        self.warn_of_unknown(template, "the prompt", files);
        if let Ok(mut data) = serde_json::from_str::<Value>(template) {
            let mut fill = |text: &str| self.fill(text, files).map(Value::from).map_err(|error| error.flaw);
            return Values::fill_all(&mut data, &mut fill)
                .map(|()| format!("{data:#}"))
                .map_err(|flaw| files.blame(flaw));
        }
        if is_partial(template) {
            files.warn(
                "a prompt has `{{`, `{%` or `{#` that its line does not close, so promptfoo fills in none of it"
                    .to_owned(),
            );
            return Ok(template.to_owned());
        }
        let is_due = |text: &&str| {
            is_template(text)
                && !is_partial(text)
                && names_in(text).iter().all(|name| self.vars.contains_key(root(name)))
        };
        let mut vars = self.vars.clone();
        for value in vars.values_mut() {
            match value.as_str().filter(is_due).map(|text| self.fill(text, files)) {
                Some(Ok(filled)) => *value = filled.into(),
                // A value such as `{{ 1 + }}` is more often the point of a test than a template.
                Some(Err(error)) => drop(files.cause(error)?),
                None => {}
            }
        }
        Self::of(vars, self.lacking.clone()).fill(template, files)
    }
}

/// Why a template cannot be filled in, if it uses something that viva has not.
fn lack(template: &str, vars: &Map<String, Value>, lacking: &HashMap<String, String>) -> Option<String> {
    let has_default = |name: &str| {
        let is_default = |rest: &str| {
            rest.starts_with("or ")
                || rest.strip_prefix('|').is_some_and(|filter| filter.trim_start().starts_with("default"))
        };
        template.split(name).skip(1).map(str::trim_start).all(is_default)
    };
    let is_given = |name: &str| name.strip_prefix("env.").is_some_and(|key| vars[ENV].get(root(key)).is_some());
    let cause = |name: &String| match lacking.get(root(name)) {
        Some(cause) => Some(cause.clone()),
        None if root(name) != ENV || !vars[ENV].is_object() || is_given(name) || has_default(name) => None,
        None => Some(format!("it needs `{name}`, and viva puts nothing from the environment in a prompt")),
    };
    (!lacking.is_empty() || template.contains(ENV)).then(|| names_in(template).iter().find_map(cause))?
}

/// promptfoo takes a text as it stands if a line ends inside a tag.
fn is_partial(text: &str) -> bool {
    static OPEN: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"(?m)\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$"));
    static RAW: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"(?s)\{%\s*raw\s*%\}.*\{%\s*endraw\s*%\}"));
    OPEN.is_match(text) && !RAW.is_match(text)
}
