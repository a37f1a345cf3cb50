//! Adding one piece of a stream to what came before it.

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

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

/// Adds a piece of a chat completion's tool call. Gemini gives all calls index 0 or none, and often no id.
pub fn append_call(calls: &mut Vec<Part>, mut piece: Object) {
    let index = take(&mut piece, "index").as_u64();
    let new = Call::of(&piece);
    let is_at_index = |call: &Part| index.is_none() || call.index == index;
    let by_id =
        calls.iter().rposition(|call| is_at_index(call) && !new.id.is_empty() && Call::of(&call.members).id == new.id);
    let Some(call) = by_id.or_else(|| calls.iter().rposition(is_at_index)).map(|at| &mut calls[at]) else {
        return calls.push(Part { index, members: piece });
    };
    let old = Call::of(&call.members);
    if new.is_rest_of_name(&old) {
        let name = [old.name, new.name].concat();
        piece["function"]["name"] = name.into();
    } else if new.is_other_than(&old) {
        return calls.push(Part { index, members: piece });
    }
    append(&mut call.members, piece);
}

/// What tells one call from another. What is absent is empty.
struct Call<'a> {
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
    /// The arguments came as an object, and so at once.
    has_parsed_arguments: bool,
}

impl<'a> Call<'a> {
    fn of(call: &'a Object) -> Self {
        let function = call.get("function").unwrap_or(&Value::Null);
        Self {
            id: call.get("id").and_then(Value::as_str).unwrap_or_default(),
            name: function["name"].as_str().unwrap_or_default(),
            arguments: function["arguments"].as_str().unwrap_or_default().trim(),
            has_parsed_arguments: function["arguments"].is_object(),
        }
    }

    fn is_rest_of_name(&self, old: &Self) -> bool {
        let has_only_begun = !old.id.is_empty() && old.arguments.is_empty() && !old.has_parsed_arguments;
        has_only_begun && self.id.is_empty() && !self.name.is_empty() && self.name != old.name
    }

    fn is_other_than(&self, old: &Self) -> bool {
        let differ = |new: &str, old: &str| !new.is_empty() && !old.is_empty() && new != old;
        // Some servers give each piece of the arguments an id of its own.
        let is_opening = !self.name.is_empty() || self.arguments.is_empty();
        differ(self.name, old.name)
            || (differ(self.id, old.id) && is_opening)
            || ((self.has_parsed_arguments || self.arguments.starts_with('{')) && old.has_whole_arguments())
    }

    fn has_whole_arguments(&self) -> bool {
        self.has_parsed_arguments
            || (self.arguments.ends_with('}') && serde_json::from_str::<IgnoredAny>(self.arguments).is_ok())
    }
}
