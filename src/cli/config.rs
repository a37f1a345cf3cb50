//! A project's defaults, from `viva.toml`. Each key is a flag's name, and a flag that is given wins.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Spanned;

use crate::candidate::Spec;
use crate::report::Gates;
use crate::session::{Budget, Judge, Listeners, Role, SimulatedUser, Suites, ToolServers};
use crate::support::{Error, Flaw, InputError, Settings, input, limits, settings};

const FILE: &str = "viva.toml";

/// Each setting with its line, and its value as the command line would give it. One of a role is `judge.model`.
#[derive(Default)]
pub struct Project(Vec<Setting>);

type Setting = (String, usize, Vec<String>);

/// One of `[[candidates]]`.
pub struct Listed {
    pub name: Option<String>,
    pub spec: Spec,
    pub system: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ListedExtras {
    name: Option<String>,
    system: Option<PathBuf>,
}

impl Settings for ListedExtras {
    fn fill(&mut self, _: Self) {}
}

const CANDIDATES: &str = "candidates";

type Table = IndexMap<Spanned<String>, toml::Value>;

/// The roles' tables, read again for their keys' lines.
#[derive(Deserialize)]
struct Roles {
    #[serde(default)]
    judge: Table,
    #[serde(default)]
    user: Table,
    #[serde(default)]
    candidates: Vec<Table>,
}

fn parse<T: DeserializeOwned>(text: &str, fix: &str) -> Result<T, InputError> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let line = error.span().map(|span| input::line_at(text.as_bytes(), span.start));
        Flaw { line, ..Flaw::new(error.message(), fix) }.in_file(FILE)
    })
}

fn keys<T: Settings>() -> Vec<String> {
    json!(T::default()).as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

fn settings_in(text: &str, prefix: &str, table: Table, known: &[String]) -> Result<Vec<Setting>, InputError> {
    let setting = |(name, value): (Spanned<String>, toml::Value)| {
        let (line, name) = (input::line_at(text.as_bytes(), name.span().start), name.get_ref().replace('-', "_"));
        let nearest = known.iter().min_by_key(|key| strsim::osa_distance(key, &name.to_lowercase()));
        let Some(nearest) = nearest.filter(|key| **key != name) else {
            return Ok((format!("{prefix}{name}"), line, words(value)));
        };
        let fix = "use the name of a flag of `viva run`, above any [table], under [judge] one of `viva judge`, or under [user] a candidate's; keys belong in the environment";
        Err(Flaw::new(format!("`{prefix}{name}` is not a setting; did you mean `{prefix}{nearest}`?"), fix)
            .on_line(line)
            .in_file(FILE))
    };
    table.into_iter().map(setting).collect()
}

impl Project {
    pub fn read() -> Result<Self, Error> {
        if !Path::new(FILE).exists() {
            return Ok(Self::default());
        }
        let text = input::read_text(Path::new(FILE), limits::MIB)?.text;
        let mut table: Table = parse(&text, r#"write lines such as `timeout = 60` or `model = "…"`"#)?;
        let fix =
            r#"write a line `[judge]`, `[user]` or `[[candidates]]`, and under it lines such as `provider = "…"`"#;
        let Roles { judge, user, candidates } = parse(&text, fix)?;
        table.retain(|name, _| ![Judge::NAME, SimulatedUser::NAME, CANDIDATES].contains(&name.get_ref().as_str()));
        let listed = [keys::<Spec>(), keys::<ListedExtras>()].concat();
        let known = [
            keys::<Output>(),
            keys::<Budget>(),
            keys::<Baseline>(),
            keys::<Suites>(),
            keys::<Repeat>(),
            keys::<Listeners>(),
            keys::<Gates>(),
            keys::<Spec>(),
            keys::<ToolServers>(),
        ]
        .concat();
        let mut settings = settings_in(&text, "", table, &known)?;
        settings.extend(settings_in(&text, &format!("{}.", Judge::NAME), judge, &keys::<Judge>())?);
        settings.extend(settings_in(&text, &format!("{}.", SimulatedUser::NAME), user, &keys::<SimulatedUser>())?);
        for (number, table) in candidates.into_iter().enumerate() {
            // An entry without keys is the candidate that the top of the file describes.
            settings.push((format!("{CANDIDATES}.{number}."), 0, Vec::new()));
            settings.extend(settings_in(&text, &format!("{CANDIDATES}.{number}."), table, &listed)?);
        }
        // Several models make a run each, so no one `Spec` has them.
        for (key, ..) in settings.iter_mut().filter(|(key, _, words)| key == "model" && words.len() > 1) {
            key.push('s');
        }
        Ok(Self(settings))
    }

    fn table(&self, name: &str) -> Self {
        let own = |(key, line, words): &Setting| {
            Some((key.strip_prefix(name)?.strip_prefix('.')?.to_owned(), *line, words.clone()))
        };
        Self(self.0.iter().filter_map(own).collect())
    }

    /// The project's cap is for its models, and must not refuse a command that asks none.
    pub fn cap(&self, budget: &mut Budget, asks_a_model: bool) -> Result<(), Error> {
        if asks_a_model { self.fill(budget).map(drop) } else { Ok(()) }
    }

    /// The values of `model`, if it has several.
    pub fn models(&self) -> Vec<String> {
        self.0.iter().filter(|(key, ..)| key == "models").flat_map(|(.., words)| words.clone()).collect()
    }

    pub fn candidates(&self) -> Result<Vec<Listed>, Error> {
        let listed = self.table(CANDIDATES);
        let mut numbers = Vec::from_iter(listed.0.iter().filter_map(|(key, ..)| Some(key.split_once('.')?.0)));
        numbers.dedup();
        let read = |own: Self| {
            own.get().and_then(|ListedExtras { name, system }| Ok(Listed { name, system, spec: own.get()? }))
        };
        numbers.into_iter().map(|number| read(listed.table(number))).collect()
    }

    /// The settings in a role's table.
    pub fn role<T: Role + Settings>(&self) -> Result<T, Error> {
        self.table(T::NAME).get()
    }

    /// The settings that a `T` has.
    pub fn get<T: Settings>(&self) -> Result<T, Error> {
        let (own, mut values, mut settings) = (keys::<T>(), json!({}), T::default());
        for (key, line, words) in self.0.iter().filter(|(key, _, words)| own.contains(key) && !words.is_empty()) {
            // Like a flag's words, they are text, a list, or a number or switch, by what the field takes.
            let text = words.first().filter(|_| words.len() == 1);
            let readings = [text.map(|text| json!(text)), Some(json!(words)), text.and_then(|text| text.parse().ok())];
            let read = |reading: Value| {
                let mut with = values.clone();
                with[key] = reading;
                T::deserialize(&with).map(|settings| (settings, with)).map_err(|error| error.to_string())
            };
            let best = readings
                .into_iter()
                .flatten()
                .map(read)
                .min_by_key(|read| read.as_ref().err().map(|why| why.starts_with("invalid type")));
            let checked = best
                .unwrap_or(Err(String::new()))
                .and_then(|read| read.0.check().map(|()| read).map_err(|why| why.to_string()));
            let flaw =
                |why| Flaw::new(why, format!("mend `{key}`; see `viva run --help`")).on_line(*line).in_file(FILE);
            (settings, values) = checked.map_err(flaw)?;
        }
        Ok(settings)
    }

    pub fn fill<T: Settings>(&self, given: &mut T) -> Result<&Self, Error> {
        self.get().map(|defaults| given.fill(defaults)).map(|()| self)
    }
}

/// The one option of a new run that a project can set, besides its suites.
#[derive(Debug, Default, Serialize, Deserialize, clap::Args)]
pub struct Repeat {
    /// Ask each case N times
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroU32>,
}

impl Settings for Repeat {
    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: repeat);
    }
}

#[derive(Debug, Default, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct Baseline {
    /// Also make a run without the skill, and set the two side by side
    #[arg(long, conflicts_with = "no_skill")]
    pub baseline: bool,
}

impl Settings for Baseline {
    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: baseline);
    }
}

/// Where `run` and `resume` write their report.
#[derive(Debug, Default, Serialize, Deserialize, clap::Args)]
pub struct Output {
    /// Also write the report to this file, in the format that its extension names
    #[arg(short, long, value_name = "FILE")]
    #[serde(default, serialize_with = "settings::lossy_option")]
    pub output: Option<PathBuf>,
}

impl Settings for Output {
    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: output);
    }
}

/// `{ boundary = 80 }` is `boundary=80`.
fn words(value: toml::Value) -> Vec<String> {
    match value {
        toml::Value::String(text) => vec![text],
        toml::Value::Array(items) => items.into_iter().flat_map(words).collect(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(name, value)| format!("{name}={}", words(value).concat())).collect()
        }
        other => vec![other.to_string()],
    }
}
