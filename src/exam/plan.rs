//! What is fixed for the whole life of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ToolOffer;
use crate::support::{Error, digest, is_default, limits};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub instrument: Instrument,
    /// How many times each case is asked.
    pub samples: NonZeroU32,
    pub shard: Option<Shard>,
    /// The tools of MCP servers, which every case is offered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served_tools: Vec<ToolOffer>,
    /// Who is to judge the answers when the asking ends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub judge: Option<Box<JudgePlan>>,
    /// Who plays the user in pressed conversations.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<Box<UserPlan>>,
    /// What its author calls the candidate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
}

/// All of a judge that a run folder may supply: no command, and no address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JudgePlan {
    pub instrument: Instrument,
    pub votes: NonZeroU32,
    pub by: Option<String>,
    pub guidance: String,
    /// As `--price` takes it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub price: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UserPlan {
    pub instrument: Instrument,
    /// As `--price` takes it.
    pub price: Option<String>,
}

impl JudgePlan {
    /// What reports call the judge.
    pub fn name(&self) -> &str {
        self.by.as_ref().or(self.instrument.model().map(|model| &model.name)).map_or("a judge", String::as_str)
    }
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            instrument: Instrument::Bot,
            samples: NonZeroU32::MIN,
            shard: None,
            served_tools: Vec::new(),
            judge: None,
            user: None,
            name: None,
        }
    }
}

impl Plan {
    /// How many verdicts all shards together give.
    pub fn seats(&self, cases: usize) -> usize {
        cases.saturating_mul(self.samples.get() as usize)
    }

    /// Whether this run asks the case at `position` among `cases`.
    pub fn covers(&self, position: usize, cases: usize) -> bool {
        // Unbroken stretches keep a suite, and so its cached prompt, in few shards.
        self.shard.is_none_or(|shard| position * shard.of as usize / cases + 1 == shard.number as usize)
    }
}

/// How the warning begins that a run is of only some of its suites' cases.
pub const COVERS_ONLY: &str = "these figures cover only";

/// Why viva refuses to mix instruments.
pub const NEVER_POOLED: &str = "results of different models, providers, output budgets or request options are never pooled, since one figure over them would describe none";

/// Who is examined. Figures of different instruments are never pooled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "a run has one")]
pub enum Instrument {
    /// The pipe, a child, a transcript or sequential mode, in any mix.
    Bot,
    Model(Model),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub provider: String,
    pub name: String,
    pub max_output_tokens: u32,
    /// The run was not sent to the provider's own host, so a resume must not go there either.
    pub custom_endpoint: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seed: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub api_version: Option<String>,
    /// The names of the user's headers. Their values are never kept.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub extra_body: Map<String, Value>,
    /// The suites that have another budget than `max_output_tokens`, by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suite_budgets: BTreeMap<String, u32>,
}

impl Model {
    pub fn budget_of(&self, suite: &str) -> u32 {
        self.suite_budgets.get(suite).copied().unwrap_or(self.max_output_tokens)
    }

    /// The request options that were given, by name.
    pub fn options(&self) -> Map<String, Value> {
        let options = [
            ("temperature", json!(self.temperature)),
            ("seed", json!(self.seed)),
            ("effort", json!(self.effort)),
            ("api_version", json!(self.api_version)),
            ("headers", json!(Some(&self.headers).filter(|names| !names.is_empty()))),
            ("extra_body", json!(Some(&self.extra_body).filter(|body| !body.is_empty()))),
        ];
        options
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}

/// Instruments are told apart by this text, so it shows every option, and a long one by its hash.
fn describe_option((name, mut value): (String, Value)) -> String {
    value.sort_all_objects();
    let text = match &value {
        Value::String(word) => word.clone(),
        Value::Array(words) => words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    };
    let shown = if text.len() > 120 { digest::sha256(&text)[..12].to_owned() } else { text };
    format!("{} {shown}", name.replace('_', " "))
}

impl Instrument {
    pub fn model(&self) -> Option<&Model> {
        if let Self::Model(model) = self { Some(model) } else { None }
    }

    /// A bot cannot take up a model's run.
    pub fn admit_bot(&self) -> Result<(), Error> {
        let refuse =
            |_| Err(Error::usage(format!("this run examines {self}; {NEVER_POOLED}"), "go on with `viva resume`"));
        self.model().map_or(Ok(()), refuse)
    }
}

pub fn describe_model(name: &str, provider: impl fmt::Display, budget: impl fmt::Display) -> String {
    format!("{name} ({provider}, {budget} output tokens)")
}

impl fmt::Display for Instrument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bot => f.write_str("a bot"),
            Self::Model(model) => {
                f.write_str(&describe_model(&model.name, &model.provider, model.max_output_tokens))?;
                let budgets = model.suite_budgets.iter().map(|(suite, budget)| format!("{budget} for {suite}"));
                let options: Vec<String> = budgets.chain(model.options().into_iter().map(describe_option)).collect();
                if options.is_empty() { Ok(()) } else { write!(f, " with {}", options.join(", ")) }
            }
        }
    }
}

/// How hard a provider is driven. It may change from one resume to the next.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ApiPace {
    pub concurrency: usize,
    pub request_timeout_s: f64,
    pub max_retries: u32,
    /// The most that one case waits between its requests, in all.
    pub max_wait_s: f64,
}

impl Default for ApiPace {
    fn default() -> Self {
        Self { concurrency: 4, request_timeout_s: 180.0, max_retries: 1, max_wait_s: 120.0 }
    }
}

impl ApiPace {
    /// Whether it is a pace that the command line could have given. Stored ones are checked before use.
    pub fn is_sound(&self) -> bool {
        let is_time = |seconds| (0.0..=limits::SECONDS).contains(&seconds);
        (1..=limits::SEATS).contains(&self.concurrency) && is_time(self.request_timeout_s) && is_time(self.max_wait_s)
    }

    /// The most that one answer's requests and backoff can take.
    pub fn ceiling_s(&self) -> f64 {
        self.request_timeout_s * (f64::from(self.max_retries) + 1.0)
    }
}

/// One part of an exam's cases. It is parsed from `K/N`, with K counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub(crate) number: u32,
    pub(crate) of: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        let shard = parsed.map(|(number, of)| Self { number, of });
        shard
            .filter(|shard| (1..=shard.of).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
