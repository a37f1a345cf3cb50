//! Putting a streamed reply together into the reply that it would have been unstreamed.

use std::fmt::Display;

use serde_json::{Map, Value, json};

use crate::exam::Finish;
use crate::pool::{Failure, Kind};
use crate::support::{MIB, VALUES};

/// More content blocks or tool calls than any reply has.
pub const MOST_PARTS: usize = 4096;

/// What a stream has brought so far. Each dialect fills the parts that it has.
#[derive(Debug, Default)]
pub struct Assembly {
    /// The reply's own members, such as `usage`.
    pub envelope: Object,
    pub choice: Object,
    pub message: Object,
    /// Content blocks, or tool calls.
    pub parts: Vec<Part>,
    /// Events that have no place in a reply: an error, or those of a kind that is not known.
    pub other_events: Vec<Value>,
    /// The number of the choice that has brought text.
    pub speaker: Option<u64>,
    /// How many calls were announced, where only their ends are kept.
    pub calls_begun: usize,
    /// Why the reply cannot be one answer, whatever else comes.
    pub flaw: Option<&'static str>,
    bytes_since_count: usize,
}

impl Assembly {
    /// One event's data, unless it is broken or an error.
    pub fn parse(&mut self, data: &str) -> Result<Object, Failure> {
        let broken = |why: &dyn Display| Failure::new(Kind::Passing, format!("a broken event in the stream: {why}"));
        let event: Value = serde_json::from_str(data).map_err(|error| {
            self.other_events.push(data.into());
            broken(&error)
        })?;
        let errors = [&event, &event[0], &event["choices"][0]].map(|at| &at["error"]);
        let stated = errors.into_iter().find(|error| !error.is_null()).map(Failure::of_body);
        let failure = match stated {
            Some(failure) => failure,
            // Any other word, such as `"ping"`, only keeps the connection alive.
            None if event[0].is_object() || event.as_str().is_some_and(|text| text.starts_with('{')) => {
                broken(&"its object is inside a list or a string")
            }
            None => return Ok(into_object(event)),
        };
        self.other_events.push(event);
        Err(failure)
    }

    pub fn take_parts(&mut self) -> impl Iterator<Item = Object> {
        self.parts.sort_by_key(|part| part.index);
        self.parts.drain(..).map(|part| part.members).filter(|members| !members.is_empty())
    }

    /// Counting takes time, so it is done once for each mebibyte.
    pub fn check_size(&mut self, bytes: usize) -> Result<(), Failure> {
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
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => 0,
    }
}

pub type Object = Map<String, Value>;

/// Strings that come whole, and may come again with each piece.
const LABELS: [&str; 7] = ["role", "type", "id", "name", "format", "channel", "thought_signature"];

/// The kinds of block whose text comes in pieces.
const GROWING: [&str; 4] = ["text", "thinking", "reasoning.text", "reasoning.summary"];

pub fn into_object(value: Value) -> Object {
    if let Value::Object(members) = value { members } else { Object::new() }
}

pub fn take(object: &mut Object, key: &str) -> Value {
    object.shift_remove(key).unwrap_or_default()
}

/// For what is repeated or cumulative: the latest value stands.
pub fn update(whole: &mut Object, piece: Object) {
    for (key, value) in piece {
        match (whole.get_mut(&key), value) {
            (_, Value::Null) => {}
            (Some(Value::Object(old)), Value::Object(new)) => update(old, new),
            (Some(_), Value::String(new)) if new.is_empty() => {}
            (Some(_), Value::Array(new)) if new.is_empty() => {}
            (_, value) => drop(whole.insert(key, value)),
        }
    }
}

/// A closing `stop` does not undo an earlier `length`.
pub fn keep_worse_reason(key: &str, whole: &Object, piece: &mut Object) {
    let finish = |part: &Object| part.get(key).and_then(Value::as_str).map(Finish::of);
    if finish(piece) < finish(whole) {
        take(piece, key);
    }
}

/// For a delta: strings and lists grow.
pub fn append(whole: &mut Object, piece: Object) {
    let text_block = |text: &str| (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    for (key, value) in piece {
        match (whole.get_mut(&key), value) {
            (_, Value::Null) => {}
            (Some(_), Value::String(new)) if new.is_empty() => {}
            (Some(Value::String(old)), Value::String(new)) if !LABELS.contains(&key.as_str()) => old.push_str(&new),
            (Some(Value::Object(old)), Value::Object(new)) => append(old, new),
            (Some(Value::Array(old)), Value::Array(new)) => append_blocks(old, new),
            // Mistral's `content` is now a string, and now a list of blocks.
            (Some(Value::Array(old)), Value::String(new)) => append_blocks(old, text_block(&new)),
            (Some(Value::String(old)), Value::Array(new)) => {
                let mut blocks = Vec::from_iter(text_block(old));
                append_blocks(&mut blocks, new);
                whole.insert(key, blocks.into());
            }
            (_, value) => drop(whole.insert(key, value)),
        }
    }
}

fn append_blocks(blocks: &mut Vec<Value>, pieces: impl IntoIterator<Item = Value>) {
    for piece in pieces {
        let goes_on = |last: &&mut Value| {
            GROWING.iter().any(|kind| piece["type"] == *kind && last["type"] == *kind)
                && last["index"] == piece["index"]
                && last["signature"].as_str().is_none_or(str::is_empty)
        };
        match blocks.last_mut().filter(goes_on).and_then(Value::as_object_mut) {
            Some(last) => append(last, into_object(piece)),
            None => blocks.push(piece),
        }
    }
}

/// A content block or a tool call, with the index that the server gave it. Two may have the same.
#[derive(Debug)]
pub struct Part {
    pub index: Option<u64>,
    pub members: Object,
}
