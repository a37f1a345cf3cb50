//! Putting a streamed reply together into the reply that it would have been unstreamed.

use serde_json::{Map, Value, json};

use super::failure::{Failure, Kind};

/// More content blocks or tool calls than any reply has. Their numbers come from the server.
const MOST_PARTS: u64 = 4096;

#[derive(Debug)]
pub struct Assembly {
    is_anthropic: bool,
    /// Anthropic's content blocks, or a chat completion's tool calls.
    parts: Vec<Map<String, Value>>,
    message: Map<String, Value>,
    usage: Map<String, Value>,
    stop_reason: Value,
}

impl Assembly {
    pub fn new(is_anthropic: bool) -> Self {
        Self { is_anthropic, parts: Vec::new(), message: Map::new(), usage: Map::new(), stop_reason: Value::Null }
    }

    /// Takes one event's data, and returns the whole reply when it was the last.
    pub fn add(&mut self, data: &str) -> Result<Option<Value>, Failure> {
        if data.trim() == "[DONE]" && !self.is_anthropic {
            let unfinished = || Failure::new(Kind::Passing, "the stream ended without a `finish_reason`");
            return if self.stop_reason.is_null() { Err(unfinished()) } else { Ok(Some(self.chat_reply())) };
        }
        let event: Value = serde_json::from_str(data)
            .map_err(|error| Failure::new(Kind::Passing, format!("a broken event in the stream: {error}")))?;
        if !event["error"].is_null() || !event[0]["error"].is_null() {
            return Err(Failure::of_body(&event));
        }
        // Counts are cumulative or repeated, so the latest stand.
        for usage in [&event["message"]["usage"], &event["usage"]].into_iter().filter_map(Value::as_object) {
            self.usage.extend(usage.clone().into_iter().filter(|(_, count)| !count.is_null()));
        }
        if self.is_anthropic {
            return Ok(self.add_anthropic(&event));
        }
        self.add_chat(&event["choices"][0]);
        Ok(None)
    }

    fn part(&mut self, index: u64) -> &mut Map<String, Value> {
        let index = index.min(MOST_PARTS) as usize;
        self.parts.resize(self.parts.len().max(index + 1), Map::new());
        &mut self.parts[index]
    }

    fn add_anthropic(&mut self, event: &Value) -> Option<Value> {
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str()? {
            "content_block_start" => *self.part(index) = event["content_block"].as_object()?.clone(),
            "content_block_delta" => {
                let block = self.part(index);
                if event["delta"]["type"] == "text_delta" {
                    block.entry("type").or_insert_with(|| "text".into());
                }
                for key in ["text", "thinking", "signature", "partial_json"] {
                    append(block, key, &event["delta"][key]);
                }
            }
            "message_delta" => {
                self.stop_reason = event["delta"].get("stop_reason").filter(|reason| !reason.is_null())?.clone()
            }
            "message_stop" => return Some(self.anthropic_reply()),
            _ => {}
        }
        None
    }

    fn anthropic_reply(&mut self) -> Value {
        for block in &mut self.parts {
            if let Some(Value::String(text)) = block.shift_remove("partial_json").filter(|text| text != "") {
                block.insert("input".to_owned(), serde_json::from_str(&text).unwrap_or(Value::String(text)));
            }
        }
        self.parts.retain(|block| !block.is_empty());
        json!({"content": self.parts, "stop_reason": self.stop_reason, "usage": (!self.usage.is_empty()).then_some(&self.usage)})
    }

    fn add_chat(&mut self, choice: &Value) {
        if !choice["finish_reason"].is_null() {
            self.stop_reason = choice["finish_reason"].clone();
        }
        let delta = &choice["delta"];
        for key in ["content", "refusal", "reasoning_content", "reasoning"] {
            append(&mut self.message, key, &delta[key]);
        }
        append_function(&mut self.message, "function_call", &delta["function_call"]);
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            // Without an index, an id begins a new call.
            let implied = self.parts.len().saturating_sub(usize::from(piece["id"].is_null()));
            let call = self.part(piece["index"].as_u64().unwrap_or(implied as u64));
            append_function(call, "function", &piece["function"]);
            let others = piece.as_object().into_iter().flatten();
            call.extend(
                others
                    .filter(|(key, value)| !["index", "function"].contains(&key.as_str()) && !value.is_null())
                    .map(|(key, value)| (key.clone(), value.clone())),
            );
        }
    }

    fn chat_reply(&mut self) -> Value {
        self.parts.retain(|call| !call.is_empty());
        self.message.insert("role".to_owned(), "assistant".into());
        if !self.parts.is_empty() {
            self.message.insert("tool_calls".to_owned(), json!(self.parts));
        }
        json!({"choices": [{"message": self.message, "finish_reason": self.stop_reason}], "usage": self.usage})
    }
}

fn append(object: &mut Map<String, Value>, key: &str, piece: &Value) {
    match (object.get_mut(key), piece.as_str()) {
        (Some(Value::String(text)), Some(piece)) => text.push_str(piece),
        (_, Some(piece)) => drop(object.insert(key.to_owned(), piece.into())),
        (_, None) => {}
    }
}

fn append_function(object: &mut Map<String, Value>, key: &str, piece: &Value) {
    if piece.is_object()
        && let Value::Object(function) = object.entry(key).or_insert_with(|| json!({}))
    {
        if piece["name"].as_str().is_some_and(|name| !name.is_empty()) {
            function.insert("name".to_owned(), piece["name"].clone());
        }
        append(function, "arguments", &piece["arguments"]);
    }
}
