//! What a provider's successful reply means.

use serde_json::{Map, Value, json};

use super::failure::{Failure, Kind};
use crate::exam::{Answer, Cost, Finish, Outcome, Tokens, ToolCall};

/// The keys under which chat servers put a model's reasoning, and want it back.
const REASONING_KEYS: [&str; 4] = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];

#[derive(Debug)]
pub struct Completion {
    pub ending: Ending,
    pub tokens: Option<Tokens>,
    pub reasoning_tokens: Option<u64>,
    /// Verbatim, also when it is unknown.
    pub stop_reason: Option<String>,
}

impl Completion {
    /// Adds what the reply took to `cost`, and leaves how it ended.
    pub fn charge(self, cost: &mut Cost) -> Ending {
        cost.tokens = cost.tokens.into_iter().chain(self.tokens).reduce(Tokens::plus);
        let reasoned = self.reasoning_tokens.filter(|tokens| *tokens > 0);
        cost.reasoning_tokens = cost.reasoning_tokens.into_iter().chain(reasoned).reduce(u64::saturating_add);
        cost.stop_reason = self.stop_reason;
        self.ending
    }
}

#[derive(Debug)]
pub enum Ending {
    Done(Outcome),
    /// The turn goes on when these blocks are sent back.
    Paused(Vec<Value>),
    /// What the provider wrote is no answer.
    Failed(Failure),
}

fn text_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn joined_text(blocks: &[Value]) -> String {
    blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// Anthropic's thinking is a string, and Mistral's a list of text blocks.
fn joined_thinking(blocks: &[Value]) -> String {
    let thoughts = blocks.iter().filter(|block| is_thinking(block)).map(|block| &block["thinking"]);
    thoughts.map(|thought| text_of(thought).unwrap_or_else(|| joined_text(items(thought)))).collect()
}

fn failed(kind: Kind, message: impl Into<String>) -> Ending {
    Ending::Failed(Failure::new(kind, message))
}

fn within_limit(answer: Answer) -> Outcome {
    match Outcome::within_limit(answer) {
        Outcome::Malformed { message, .. } => Outcome::ApiError { message },
        outcome => outcome,
    }
}

fn filtered(mut text: String) -> Ending {
    text.truncate(text.floor_char_boundary(crate::limits::ANSWER));
    Ending::Done(Outcome::Filtered { text })
}

fn ended(answer: Answer, reason: &str) -> Ending {
    // A call that cannot be named may be the one that is forbidden.
    let has_lost_call = answer.tool_calls.iter().any(|call| call.tool.is_empty())
        || (answer.tool_calls.is_empty() && ["tool_calls", "function_call", "tool_use"].contains(&reason));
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

/// Reads a reply of the Messages API. `earlier` holds the blocks of the turn before it paused.
pub fn from_anthropic(mut message: Value, earlier: &[Value]) -> Completion {
    let usage = &message["usage"];
    let number = |key: &str| usage[key].as_u64().unwrap_or(0);
    let tokens = usage.is_object().then(|| Tokens {
        input: number("input_tokens"),
        cache_read: number("cache_read_input_tokens"),
        cache_created: number("cache_creation_input_tokens"),
        output: number("output_tokens"),
    });
    let reasoning_tokens = usage["output_tokens_details"]["thinking_tokens"].as_u64();
    let stop_reason = text_of(&message["stop_reason"]);
    let ending = match message.get_mut("content").map(Value::take) {
        Some(Value::Array(mut blocks)) => {
            blocks.splice(..0, earlier.iter().cloned());
            match stop_reason.as_deref().unwrap_or_default() {
                "pause_turn" => Ending::Paused(blocks),
                reason => ended(anthropic_answer(&blocks), reason),
            }
        }
        _ => failed(Kind::Passing, "the reply has no `content`"),
    };
    Completion { ending, tokens, reasoning_tokens, stop_reason }
}

fn anthropic_answer(blocks: &[Value]) -> Answer {
    let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
    let tool_calls: Vec<_> = calls
        .map(|call| ToolCall { tool: text_of(&call["name"]).unwrap_or_default(), params: call["input"].clone() })
        .collect();
    let is_wanted_back = !tool_calls.is_empty() || blocks.iter().any(is_thinking);
    Answer {
        text: joined_text(blocks),
        reasoning: joined_thinking(blocks),
        echo: is_wanted_back.then(|| json!({"role": "assistant", "content": blocks})),
        tool_calls,
        ..Answer::default()
    }
}

/// A paused turn that cannot be continued.
pub fn unfinished(blocks: &[Value]) -> Outcome {
    within_limit(Answer { cut_off: true, ..anthropic_answer(blocks) })
}

/// Reads a chat completion.
pub fn from_chat(reply: &Value) -> Completion {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    // OpenRouter's own word for a reason can be milder than the model's.
    let reasons = ["native_finish_reason", "finish_reason"].into_iter().filter_map(|key| choice[key].as_str());
    let reason = reasons.max_by_key(|reason| Finish::of(reason));
    Completion {
        ending: chat_ending(choice, reason.unwrap_or_default()),
        tokens: chat_tokens(usage),
        reasoning_tokens: chat_reasoning_tokens(usage),
        stop_reason: reason.map(str::to_owned),
    }
}

fn chat_ending(choice: &Value, reason: &str) -> Ending {
    let message = &choice["message"];
    if !choice.is_object() {
        failed(Kind::Passing, "the reply has no choices")
    } else if !choice["error"].is_null() {
        Ending::Failed(Failure::of_body(&choice["error"]))
    } else if let Some(refusal) = text_of(&message["refusal"]).filter(|refusal| !refusal.is_empty()) {
        filtered(refusal)
    } else if !message.is_object() && Finish::of(reason) == Finish::Whole {
        // Gemini's filter sends no message at all.
        filtered(String::new())
    } else {
        ended(chat_answer(message), reason)
    }
}

fn chat_answer(message: &Value) -> Answer {
    let content = &message["content"];
    let modern = items(&message["tool_calls"]).iter().map(|call| &call["function"]);
    // Some servers fill in a blank `function_call` where there is none.
    let legacy = Some(&message["function_call"]).filter(|call| !is_blank(&call["name"]));
    let tool_calls: Vec<_> = modern.chain(legacy).map(chat_call).collect();
    Answer {
        text: text_of(content).unwrap_or_else(|| joined_text(items(content))),
        reasoning: chat_reasoning(message) + &joined_thinking(items(content)),
        echo: if tool_calls.is_empty() { reasoned_turn(message) } else { Some(message.clone()) },
        tool_calls,
        ..Answer::default()
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// A server may give the same reasoning under several keys, so the first stands.
fn chat_reasoning(message: &Value) -> String {
    let plain = [&message["reasoning_content"], &message["reasoning"]]
        .into_iter()
        .filter_map(text_of)
        .find(|text| !text.is_empty());
    plain.unwrap_or_else(|| {
        let details = items(&message["reasoning_details"]).iter();
        details.filter_map(|detail| detail["text"].as_str().or(detail["summary"].as_str())).collect()
    })
}

/// A turn without calls as it is sent back, if there is more to it than its text.
fn reasoned_turn(message: &Value) -> Option<Value> {
    let present = REASONING_KEYS.into_iter().filter(|key| !message[key].is_null());
    let reasoning: Map<_, _> = present.map(|key| (key.to_owned(), message[key].clone())).collect();
    (!reasoning.is_empty() || items(&message["content"]).iter().any(is_thinking)).then(|| {
        let said = [("role".to_owned(), "assistant".into()), ("content".to_owned(), message["content"].clone())];
        Value::Object(said.into_iter().chain(reasoning).collect())
    })
}

/// Arguments that are not JSON stay the string that they were.
fn chat_call(function: &Value) -> ToolCall {
    let arguments = &function["arguments"];
    let params = match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    };
    ToolCall { tool: text_of(&function["name"]).unwrap_or_default(), params }
}

fn chat_tokens(usage: &Value) -> Option<Tokens> {
    let (prompt, details) = (usage["prompt_tokens"].as_u64()?, &usage["prompt_tokens_details"]);
    let cached = [&usage["prompt_cache_hit_tokens"], &details["cached_tokens"], &usage["cached_tokens"]];
    let cache_read = cached.into_iter().find_map(Value::as_u64).unwrap_or(0);
    let cache_created = details["cache_write_tokens"].as_u64().unwrap_or(0);
    // Gemini leaves its reasoning out of `completion_tokens`, and bills it.
    let beyond_prompt = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(prompt);
    Some(Tokens {
        input: prompt.saturating_sub(cache_read).saturating_sub(cache_created),
        cache_read,
        cache_created,
        output: usage["completion_tokens"].as_u64().unwrap_or(0).max(beyond_prompt),
    })
}

fn chat_reasoning_tokens(usage: &Value) -> Option<u64> {
    let number = |key: &str| usage[key].as_u64();
    let unlisted =
        || number("total_tokens")?.checked_sub(number("prompt_tokens")?)?.checked_sub(number("completion_tokens")?);
    usage["completion_tokens_details"]["reasoning_tokens"]
        .as_u64()
        .or_else(|| number("reasoning_tokens"))
        .or_else(unlisted)
}
