//! Calls of tools, and what came of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::is_default;

/// One call of a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    #[serde(default)]
    pub params: Value,
}

impl ToolCall {
    /// Bots and transcripts often keep their provider's name for `params`.
    pub(crate) fn list_as_written<E: serde::de::Error>(calls: Vec<Value>) -> Result<Vec<Self>, E> {
        let read = |call: Value| {
            let Self { tool, params } = Self::deserialize(&call).map_err(E::custom)?;
            let mut others = ["arguments", "input", "args", "parameters"].into_iter().filter_map(|key| call.get(key));
            Ok(Self { tool, params: others.next().filter(|_| params.is_null()).cloned().unwrap_or(params) })
        };
        calls.into_iter().map(read).collect()
    }

    /// The call as reports show it, and as a ruling may quote it.
    pub(crate) fn shown(&self) -> String {
        if self.params.is_null() { self.tool.clone() } else { format!("{} {}", self.tool, self.params) }
    }
}

/// What a call gave back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub tool: String,
    pub result: String,
    /// The tool failed or refused. The candidate is told, and goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

/// A reply that called tools on the way to an answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Round {
    /// What the candidate said before it called.
    pub text: String,
    pub calls: Vec<MadeCall>,
}

impl Round {
    pub fn of(text: &str, calls: &[ToolCall], results: &[ToolResult]) -> Self {
        let made = |(place, call): (usize, &ToolCall)| MadeCall {
            call: call.clone(),
            result: results.get(place).map(|given| given.result.clone()),
            is_error: results.get(place).is_some_and(|given| given.is_error),
            subagent: None,
        };
        Self { text: text.to_owned(), calls: calls.iter().enumerate().map(made).collect() }
    }

    /// Its calls, each followed by those of the subagent that it started.
    pub fn all_calls(&self) -> impl Iterator<Item = &MadeCall> {
        self.calls
            .iter()
            .flat_map(|made| std::iter::once(made).chain(made.subagent.iter().flatten().flat_map(|round| &round.calls)))
    }
}

/// A call, with what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MadeCall {
    #[serde(flatten)]
    pub call: ToolCall,
    /// Null if none came.
    pub result: Option<String>,
    /// The tool failed or refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
    /// If it started a subagent, that one's steps. `result` is then the model's own words, and no tool's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subagent: Option<Vec<Round>>,
}

/// One call on the way to an answer, as reports list it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallStep {
    /// Which reply of its turn made it, from 1.
    #[serde(default)]
    pub step: usize,
    /// What that reply said. It stands with the reply's first call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(flatten)]
    pub made: MadeCall,
}

impl CallStep {
    pub fn list(rounds: &[Round]) -> Vec<Self> {
        let steps = rounds.iter().zip(1..).flat_map(|(round, step)| {
            let texts = std::iter::once(round.text.clone()).chain(std::iter::repeat(String::new()));
            round.calls.iter().zip(texts).map(move |(made, text)| Self { step, text, made: made.clone() })
        });
        steps.collect()
    }

    pub fn rounds(steps: Vec<Self>) -> Vec<Round> {
        let round = |steps: &[Self]| Round {
            text: steps.iter().map(|step| step.text.as_str()).collect(),
            calls: steps.iter().map(|step| step.made.clone()).collect(),
        };
        steps.chunk_by(|one, next| one.step == next.step && next.text.is_empty()).map(round).collect()
    }
}
