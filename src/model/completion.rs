//! What a provider's successful reply means.

use serde_json::{Value, json};

use crate::exam::{Answer, Cost, Finish, Outcome, Round, Tokens, ToolCall};
use crate::pool::{Failure, Kind};
use crate::support::{json, limits};

#[derive(Debug)]
pub struct Completion {
    pub ending: Ending,
    pub tokens: Option<Tokens>,
    pub reasoning_tokens: Option<u64>,
    /// Verbatim, also when it is unknown.
    pub stop_reason: Option<String>,
    pub served_model: Option<String>,
}

impl Completion {
    /// Adds what the reply took to `cost`, and leaves how it ended.
    pub fn charge(self, cost: &mut Cost) -> Ending {
        cost.tokens = cost.tokens.into_iter().chain(self.tokens).reduce(Tokens::plus);
        let reasoned = self.reasoning_tokens.filter(|tokens| *tokens > 0);
        cost.reasoning_tokens = cost.reasoning_tokens.into_iter().chain(reasoned).reduce(u64::saturating_add);
        cost.stop_reason = self.stop_reason;
        cost.served_model = self.served_model.filter(|name| !name.is_empty());
        self.ending
    }
}

#[derive(Debug)]
pub enum Ending {
    Done(Outcome),
    /// The turn as it stands. It goes on when these blocks are sent back.
    Paused(Outcome, Vec<Value>),
    /// What the provider wrote is no answer.
    Failed(Failure),
}

pub fn text_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn joined_text(blocks: &[Value]) -> String {
    let texts = blocks.iter().filter(|block| matches!(block["type"].as_str(), None | Some("text" | "output_text")));
    texts.filter_map(|block| block.as_str().or(block["text"].as_str())).collect()
}

/// The calls that the provider ran itself, as the step before its answer.
pub fn own_round(calls: impl Iterator<Item = ToolCall>) -> Vec<Round> {
    Vec::from_iter(Some(Round::of("", &Vec::from_iter(calls), &[])).filter(|round| !round.calls.is_empty()))
}

pub fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// Anthropic's thinking is a string, and Mistral's a list of text blocks.
pub fn joined_thinking(blocks: &[Value]) -> String {
    let thoughts = blocks.iter().filter(|block| is_thinking(block)).map(|block| &block["thinking"]);
    thoughts.map(|thought| text_of(thought).unwrap_or_else(|| joined_text(items(thought)))).collect()
}

/// Arguments that are not JSON stay the string that they were.
pub fn read_call(function: &Value) -> ToolCall {
    let arguments = &function["arguments"];
    let params = match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(&json::without_cut_pairs(text)).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    };
    ToolCall { tool: text_of(&function["name"]).unwrap_or_default(), params }
}

pub fn failed(kind: Kind, message: impl Into<String>) -> Ending {
    Ending::Failed(Failure::new(kind, message))
}

pub fn within_limit(answer: Answer) -> Outcome {
    match Outcome::within_limit(answer) {
        Outcome::Malformed { message, .. } => Outcome::ApiError { message },
        outcome => outcome,
    }
}

pub fn filtered(mut text: String) -> Ending {
    text.truncate(text.floor_char_boundary(limits::ANSWER));
    Ending::Done(Outcome::Filtered { text })
}

pub fn ended(answer: Answer, reason: &str) -> Ending {
    // A call that cannot be named may be the one that is forbidden.
    let has_lost_call = answer.tool_calls.iter().any(|call| call.tool.is_empty())
        || (answer.tool_calls.is_empty() && Finish::promises_a_call(reason));
    match Finish::of(reason) {
        Finish::Filtered => filtered(answer.text),
        Finish::Aborted => failed(Kind::Passing, Finish::complaint(reason)),
        Finish::Spoiled => failed(Kind::Final, Finish::complaint(reason)),
        Finish::Whole if has_lost_call => {
            failed(Kind::Final, "the model called a tool, and the reply does not say which")
        }
        finish => Ending::Done(within_limit(Answer { cut_off: finish == Finish::CutOff, ..answer })),
    }
}
