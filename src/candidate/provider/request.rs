//! The body of a request, in Anthropic's dialect or in OpenAI's.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use crate::exam::{Ask, Exchange, Model, Provider};
use crate::suite::{SystemPrompt, ToolOffer};

/// Above this budget an answer may take ten minutes, and idle connections get cut.
const STREAM_ABOVE: u32 = 21_333;
const STREAM_ABOVE_FOR_OPUS_4: u32 = 8_192;

/// Stands between a tool's result and the next question, where Mistral allows no user message and no empty one.
const AFTER_RESULTS: &str = "Noted.";

pub fn needs_stream(model: &Model) -> bool {
    model.max_output_tokens > if model.name.contains("opus-4") { STREAM_ABOVE_FOR_OPUS_4 } else { STREAM_ABOVE }
}

/// No sampling parameter is sent: newer models refuse them, and the original sent none.
#[derive(Debug, Serialize)]
pub struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[CachedText<'a>; 1]>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<Value>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "text")]
struct CachedText<'a> {
    text: &'a SystemPrompt,
    cache_control: Ephemeral,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Message<'a> {
    System { role: &'static str, content: &'a SystemPrompt },
    Text { role: &'static str, content: &'a str },
    Other(Value),
}

impl<'a> Body<'a> {
    pub fn new(model: &'a Model, ask: &'a Ask) -> Self {
        let is_anthropic = model.provider == Provider::Anthropic;
        let prompt = Some(&ask.system_prompt).filter(|prompt| !prompt.is_empty());
        let mut messages =
            Vec::from_iter(prompt.filter(|_| !is_anthropic).map(|content| Message::System { role: "system", content }));
        for (turn, Exchange { question, answer }) in ask.history.iter().enumerate() {
            messages.push(Message::Text { role: "user", content: question });
            match &answer.echo {
                None => messages.push(Message::Text { role: "assistant", content: &answer.text }),
                Some(echo) if is_anthropic => messages.extend(anthropic_turn(echo, ask).map(Message::Other)),
                Some(echo) => messages.extend(chat_turn(echo.clone(), turn, ask).map(Message::Other)),
            }
        }
        messages.push(Message::Text { role: "user", content: &ask.prompt });
        Self {
            model: &model.name,
            max_tokens: Some(model.max_output_tokens),
            max_completion_tokens: None,
            system: prompt.filter(|_| is_anthropic).map(|text| [CachedText { text, cache_control: Ephemeral {} }]),
            messages,
            tools: ask.tools.iter().map(|tool| declaration(&tool.offer, is_anthropic)).collect(),
            stream: false,
            stream_options: None,
        }
    }

    pub fn rename_budget(&mut self) {
        self.max_completion_tokens = self.max_tokens.take();
    }

    pub fn ask_for_stream(&mut self, is_anthropic: bool) {
        self.stream = true;
        self.stream_options = (!is_anthropic).then(|| json!({"include_usage": true}));
    }

    /// Goes on from a turn that the provider paused.
    pub fn continue_from(&mut self, content: &[Value]) {
        self.messages.push(Message::Other(json!({"role": "assistant", "content": content})));
    }

    pub fn to_json(&self, ask: &Ask) -> Vec<u8> {
        let mut body = Vec::with_capacity(ask.system_prompt.encoded_len() + ask.prompt.len() + 512);
        crate::json::write_line_safe(&mut body, self);
        body
    }
}

fn declaration(ToolOffer { name, description, parameters, strict }: &ToolOffer, is_anthropic: bool) -> Value {
    let schema_key = if is_anthropic { "input_schema" } else { "parameters" };
    let mut tool = json!({"name": name, "description": description, schema_key: parameters});
    if let Some(strict) = *strict {
        tool["strict"] = strict.into();
    }
    if is_anthropic { tool } else { json!({"type": "function", "function": tool}) }
}

fn result_of<'a>(function: &Value, ask: &'a Ask) -> &'a str {
    ask.result_of(function["name"].as_str().unwrap_or_default())
}

/// An earlier answer and, since every call needs one, the results of its calls.
fn anthropic_turn(echo: &Value, ask: &Ask) -> impl Iterator<Item = Value> {
    let calls = echo["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "tool_use");
    let results: Vec<_> = calls
        .map(|call| json!({"type": "tool_result", "tool_use_id": call["id"], "content": result_of(call, ask)}))
        .collect();
    std::iter::once(echo.clone()).chain((!results.is_empty()).then(|| json!({"role": "user", "content": results})))
}

/// The same for a chat server.
fn chat_turn(mut echo: Value, turn: usize, ask: &Ask) -> impl Iterator<Item = Value> {
    let (mut after, mut ids) = (Vec::new(), HashSet::new());
    let calls = echo.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (number, call) in calls.filter(|call| call.is_object()).enumerate() {
        // A result finds its call by the id. One that viva makes has the nine letters and digits that Mistral asks for.
        if !call["id"].as_str().is_some_and(|id| !id.is_empty() && ids.insert(id.to_owned())) {
            call["id"] = format!("c{turn:04}{number:04}").into();
        }
        after.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result_of(&call["function"], ask)}));
    }
    let legacy = Some(&echo["function_call"]).filter(|call| call["name"].as_str().is_some_and(|name| !name.is_empty()));
    after.extend(legacy.map(|call| json!({"role": "function", "name": call["name"], "content": result_of(call, ask)})));
    if !after.is_empty() {
        let mut bridge = json!({"role": "assistant", "content": AFTER_RESULTS});
        // Where tools are offered, DeepSeek wants this key in every one of the assistant's messages.
        if echo["reasoning_content"].is_string() {
            bridge["reasoning_content"] = "".into();
        }
        after.push(bridge);
    }
    std::iter::once(echo).chain(after)
}
