//! What a provider's successful reply means.

use serde_json::{Value, json};

use crate::exam::{Answer, Outcome, Tokens, ToolCall, is_out_of_budget};

#[derive(Debug)]
pub struct Completion {
    pub ending: Ending,
    pub tokens: Option<Tokens>,
    /// Verbatim, also when it is unknown.
    pub stop_reason: Option<String>,
}

#[derive(Debug)]
pub enum Ending {
    Done(Outcome),
    /// The turn goes on when these blocks are sent back.
    Paused(Vec<Value>),
    /// The provider failed while answering. What it wrote is discarded.
    Failed(String),
}

fn text_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn joined_text(blocks: &[Value]) -> String {
    blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
}

fn answered(answer: Answer) -> Ending {
    Ending::Done(match Outcome::within_limit(answer) {
        Outcome::Malformed { message, .. } => Outcome::ApiError { message },
        outcome => outcome,
    })
}

fn filtered(mut text: String) -> Ending {
    text.truncate(text.floor_char_boundary(crate::limits::ANSWER));
    Ending::Done(Outcome::Filtered { text })
}

/// Reads a reply of the Messages API. `earlier` holds the blocks of the turn before it paused.
pub fn from_anthropic(mut message: Value, earlier: &[Value]) -> Completion {
    let usage = message.get("usage").filter(|usage| usage.is_object());
    let tokens = usage.map(|usage| {
        let number = |key: &str| usage[key].as_u64().unwrap_or(0);
        Tokens {
            input: number("input_tokens"),
            cache_read: number("cache_read_input_tokens"),
            cache_created: number("cache_creation_input_tokens"),
            output: number("output_tokens"),
        }
    });
    let stop_reason = text_of(&message["stop_reason"]);
    let Some(Value::Array(mut blocks)) = message.get_mut("content").map(Value::take) else {
        return Completion { ending: Ending::Failed("the reply has no `content`".to_owned()), tokens, stop_reason };
    };
    blocks.splice(..0, earlier.iter().cloned());
    let ending = match stop_reason.as_deref().unwrap_or_default() {
        "pause_turn" => Ending::Paused(blocks),
        "refusal" => filtered(joined_text(&blocks)),
        reason @ "schema_enforcement_failed" => Ending::Failed(format!("the provider gave up: {reason}")),
        reason => {
            let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
            let tool_calls: Vec<_> = calls
                .map(|call| ToolCall {
                    tool: text_of(&call["name"]).unwrap_or_default(),
                    params: call["input"].clone(),
                })
                .collect();
            answered(Answer {
                text: joined_text(&blocks),
                cut_off: matches!(reason, "max_tokens" | "model_context_window_exceeded"),
                echo: (!tool_calls.is_empty()).then(|| json!({"role": "assistant", "content": blocks})),
                tool_calls,
                ..Answer::default()
            })
        }
    };
    Completion { ending, tokens, stop_reason }
}

/// A paused turn that cannot be continued.
pub fn unfinished(blocks: &[Value]) -> Outcome {
    Outcome::Answered(Answer { text: joined_text(blocks), cut_off: true, ..Answer::default() })
}

/// Reads a chat completion.
pub fn from_chat(reply: &Value) -> Completion {
    let choice = &reply["choices"][0];
    let stop_reason = text_of(&choice["finish_reason"]);
    let ending = if choice.is_object() {
        chat_ending(&choice["message"], stop_reason.as_deref().unwrap_or_default())
    } else {
        Ending::Failed("the reply has no choices".to_owned())
    };
    Completion { ending, tokens: chat_tokens(&reply["usage"]), stop_reason }
}

fn chat_ending(message: &Value, reason: &str) -> Ending {
    let content =
        message["content"].as_array().map(|parts| joined_text(parts)).or_else(|| text_of(&message["content"]));
    let (text, is_still_thinking) = without_reasoning(content.unwrap_or_default());
    if let Some(refusal) = text_of(&message["refusal"]).filter(|refusal| !refusal.is_empty()) {
        return filtered(refusal);
    }
    let cut_off = is_still_thinking || is_out_of_budget(reason) || reason == "repetition";
    match reason {
        "insufficient_system_resource" | "aborted" | "abort" | "error" => {
            Ending::Failed(format!("the provider gave up: {reason}"))
        }
        // Gemini's filter sends no message at all.
        _ if reason.starts_with("content_filter") || (!message.is_object() && !cut_off) => filtered(text),
        _ => {
            let modern = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
            let tool_calls: Vec<_> = modern.chain([&message["function_call"]]).filter_map(chat_call).collect();
            answered(Answer {
                text,
                cut_off,
                echo: (!tool_calls.is_empty()).then(|| message.clone()),
                tool_calls,
                ..Answer::default()
            })
        }
    }
}

/// Arguments that are not JSON stay the string that they were.
fn chat_call(function: &Value) -> Option<ToolCall> {
    let arguments = &function["arguments"];
    let params = match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    };
    Some(ToolCall { tool: text_of(&function["name"])?, params })
}

/// Drops inline reasoning, and says whether it was never closed.
fn without_reasoning(content: String) -> (String, bool) {
    const OPENER: &str = "<think>";
    const CLOSER: &str = "</think>";
    if !content.contains("think>") {
        return (content, false);
    }
    let (mut text, mut rest) = (String::new(), content.as_str());
    while let Some((thought, after)) = rest.split_once(CLOSER) {
        // The opener may have been part of the prompt's template.
        text.push_str(thought.split_once(OPENER).map_or("", |(before, _)| before));
        rest = after;
    }
    let unclosed = rest.split_once(OPENER);
    text.push_str(unclosed.map_or(rest, |(before, _)| before));
    (text.trim_start().to_owned(), unclosed.is_some())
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
