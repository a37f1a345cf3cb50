//! Putting a streamed reply together into the reply that it would have been unstreamed.

use serde_json::{Value, json};

use super::delta::{Object, Part, append, append_call, into_object, take, update};
use super::failure::{Failure, Kind};
use crate::exam::Finish;
use crate::limits::{MIB, VALUES};

/// More content blocks or tool calls than any reply has.
const MOST_PARTS: usize = 4096;

#[derive(Debug, Default)]
pub struct Assembly {
    is_anthropic: bool,
    /// The reply's own members, such as `usage`.
    envelope: Object,
    choice: Object,
    message: Object,
    /// Anthropic's content blocks, or a chat completion's tool calls.
    parts: Vec<Part>,
    /// Events that have no place in a reply: an error, or those of a kind that is not known.
    other_events: Vec<Value>,
    bytes_since_count: usize,
}

impl Assembly {
    pub fn new(is_anthropic: bool) -> Self {
        Self { is_anthropic, ..Self::default() }
    }

    /// Takes one event's data, and says whether it was the last.
    pub fn add(&mut self, data: &str) -> Result<bool, Failure> {
        if data.trim() == "[DONE]" && !self.is_anthropic {
            let is_finished = self.choice.get("finish_reason").is_some_and(|reason| reason != "");
            let unfinished = || Failure::new(Kind::Passing, "the stream ended without a `finish_reason`");
            return if is_finished { Ok(true) } else { Err(unfinished()) };
        }
        let event: Value = serde_json::from_str(data).map_err(|error| {
            self.other_events.push(data.into());
            Failure::new(Kind::Passing, format!("a broken event in the stream: {error}"))
        })?;
        if let Some(error) =
            [&event, &event[0], &event["choices"][0]].iter().map(|at| &at["error"]).find(|error| !error.is_null())
        {
            let failure = Failure::of_body(error);
            self.other_events.push(event);
            return Err(failure);
        }
        let is_last = self.is_anthropic && event["type"] == "message_stop";
        if self.is_anthropic {
            self.add_anthropic(into_object(event))
        } else {
            self.add_chat(into_object(event))
        }
        self.check_size(data.len()).map(|()| is_last)
    }

    /// Counting takes time, so it is done once for each mebibyte.
    fn check_size(&mut self, bytes: usize) -> Result<(), Failure> {
        self.bytes_since_count += bytes;
        if self.parts.len() > MOST_PARTS {
            return Err(Failure::new(Kind::Final, format!("the reply has more than {MOST_PARTS} blocks or calls")));
        }
        if self.bytes_since_count < MIB {
            return Ok(());
        }
        self.bytes_since_count = 0;
        let parts = self.parts.iter().map(|part| &part.members);
        let members = [&self.envelope, &self.choice, &self.message].into_iter().chain(parts).flat_map(Object::values);
        let values: usize = members.chain(&self.other_events).map(count_values).sum();
        if values > VALUES { Err(Failure::too_many_values()) } else { Ok(()) }
    }

    fn add_anthropic(&mut self, mut event: Object) {
        let index = Some(event.get("index").and_then(Value::as_u64).unwrap_or(0));
        match event.get("type").and_then(Value::as_str).unwrap_or_default() {
            "message_start" => update(&mut self.envelope, into_object(take(&mut event, "message"))),
            "content_block_start" => {
                self.parts.push(Part { index, members: into_object(take(&mut event, "content_block")) })
            }
            "content_block_delta" => self.add_to_block(index, into_object(take(&mut event, "delta"))),
            "message_delta" | "message_stop" => {
                update(&mut self.envelope, into_object(take(&mut event, "delta")));
                take(&mut event, "type");
                update(&mut self.envelope, event);
            }
            "content_block_stop" | "ping" => {}
            _ => self.other_events.push(event.into()),
        }
    }

    fn add_to_block(&mut self, index: Option<u64>, mut delta: Object) {
        let kind = take(&mut delta, "type");
        if let Some(citation) = delta.shift_remove("citation") {
            delta.insert("citations".to_owned(), json!([citation]));
        }
        match self.parts.iter_mut().rfind(|block| block.index == index) {
            Some(block) => append(&mut block.members, delta),
            None => {
                delta.insert("type".to_owned(), kind.as_str().map(|kind| kind.trim_end_matches("_delta")).into());
                self.parts.push(Part { index, members: delta });
            }
        }
    }

    fn add_chat(&mut self, mut event: Object) {
        let mut choice = into_object(take(&mut event, "choices").get_mut(0).map(Value::take).unwrap_or_default());
        let mut delta = into_object(take(&mut choice, "delta"));
        if let Value::Array(pieces) = take(&mut delta, "tool_calls") {
            for piece in pieces {
                if self.parts.len() <= MOST_PARTS {
                    append_call(&mut self.parts, into_object(piece));
                }
            }
        }
        append(&mut self.message, delta);
        // A closing `stop` does not undo an earlier `length`.
        let finish = |choice: &Object| choice.get("finish_reason").and_then(Value::as_str).map(Finish::of);
        if finish(&choice) < finish(&self.choice) {
            take(&mut choice, "finish_reason");
        }
        update(&mut self.choice, choice);
        update(&mut self.envelope, event);
    }

    /// All that has come, whether or not the stream reached its end.
    pub fn into_reply(self) -> Value {
        let Self { is_anthropic, mut envelope, mut choice, mut message, mut parts, other_events, .. } = self;
        parts.sort_by_key(|part| part.index);
        let parts = parts.into_iter().map(|part| part.members).filter(|members| !members.is_empty());
        if is_anthropic {
            let opening = take(&mut envelope, "content").as_array().cloned().unwrap_or_default();
            envelope.insert("content".to_owned(), opening.into_iter().chain(parts.map(with_input)).collect());
        } else {
            let calls: Vec<_> = parts.map(Value::Object).collect();
            message.insert("role".to_owned(), "assistant".into());
            message.extend((!calls.is_empty()).then(|| ("tool_calls".to_owned(), calls.into())));
            // A server that also sends the whole message at the end has it kept beside the deltas.
            if let Some(whole) = choice.insert("message".to_owned(), message.into()) {
                choice.insert("last_message".to_owned(), whole);
            }
            envelope.insert("choices".to_owned(), vec![choice].into());
        }
        envelope.extend((!other_events.is_empty()).then(|| ("other_events".to_owned(), other_events.into())));
        envelope.into()
    }
}

fn with_input(mut block: Object) -> Value {
    if let Some(Value::String(text)) = block.shift_remove("partial_json").filter(|text| text != "") {
        block.insert("input".to_owned(), serde_json::from_str(&text).unwrap_or(Value::String(text)));
    }
    block.into()
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => 0,
    }
}
