//! The body of a request, in Anthropic's dialect or in OpenAI's.

use serde::Serialize;
use serde_json::{Value, json};

use crate::exam::{Ask, Exchange, Model, Provider};
use crate::suite::{SystemPrompt, ToolOffer};

/// Above this budget an answer may take ten minutes, and idle connections get cut.
const STREAM_ABOVE: u32 = 21_333;
const STREAM_ABOVE_FOR_OPUS_4: u32 = 8_192;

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
        for exchange in &ask.history {
            messages.push(Message::Text { role: "user", content: &exchange.question });
            messages.extend(answer_messages(exchange, ask, is_anthropic));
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

fn declaration(ToolOffer { name, description, parameters, .. }: &ToolOffer, is_anthropic: bool) -> Value {
    if is_anthropic {
        json!({"name": name, "description": description, "input_schema": parameters})
    } else {
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    }
}

/// An earlier answer and, since every call needs one, the results of its calls.
fn answer_messages<'a>(Exchange { answer, .. }: &'a Exchange, ask: &Ask, is_anthropic: bool) -> Vec<Message<'a>> {
    let Some(echo) = &answer.echo else {
        return vec![Message::Text { role: "assistant", content: &answer.text }];
    };
    let items = |list: &'a Value| list.as_array().into_iter().flatten();
    let result = |name: &Value| ask.result_of(name.as_str().unwrap_or_default());
    let results: Vec<Value> = if is_anthropic {
        let calls = items(&echo["content"]).filter(|block| block["type"] == "tool_use");
        let blocks = calls
            .map(|call| json!({"type": "tool_result", "tool_use_id": call["id"], "content": result(&call["name"])}));
        vec![json!({"role": "user", "content": blocks.collect::<Vec<_>>()})]
    } else {
        let modern = items(&echo["tool_calls"]).map(
            |call| json!({"role": "tool", "tool_call_id": call["id"], "content": result(&call["function"]["name"])}),
        );
        let legacy = echo["function_call"]
            .get("name")
            .map(|name| json!({"role": "function", "name": name, "content": result(name)}));
        modern.chain(legacy).collect()
    };
    std::iter::once(echo.clone()).chain(results).map(Message::Other).collect()
}
