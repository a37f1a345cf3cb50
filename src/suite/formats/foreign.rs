//! What other people's formats have in common: many names for one thing, and chat messages for a question.

use serde_json::{Map, Value, json};

use crate::exam::Files;
use crate::grade::MustChoose;
use crate::suite::Row;
use crate::suite::fixture::chat::keyword;
use crate::support::excerpt;

/// Names for the question. Of two in one case, the earlier here is asked.
pub const QUESTION_KEYS: [&str; 15] = [
    "question",
    "prompt",
    "input",
    "query",
    "messages",
    "user_prompt",
    "user_input",
    "user_message",
    "user_query",
    "user_request",
    "problem",
    "instruction",
    "task",
    "request",
    "conversation",
];

/// A dataset's names for the right answer.
pub const TARGET_KEYS: [&str; 5] = ["target", "ideal", "answer", "answers", "answer_key"];

/// A row in viva's own keys, with what those cannot say.
#[derive(Debug)]
pub struct Adapted {
    pub row: Row,
    /// Files whose text the case itself holds.
    pub inline: Files,
    /// Why it cannot be asked.
    pub skipped: Option<String>,
    pub choice: Option<MustChoose>,
}

impl Adapted {
    pub fn of(row: Row) -> Self {
        Self { row, inline: Files::new(), skipped: None, choice: None }
    }

    /// Makes `input` the question. Of chat messages the last is asked, and the others come before it.
    pub fn ask(&mut self, input: Value) {
        let fields = &mut self.row.fields;
        let Some((last, earlier)) = input.as_array().filter(|_| is_chat(&input)).and_then(|all| all.split_last())
        else {
            fields.insert("q".to_owned(), as_text(input));
            return;
        };
        let mut history: Vec<Value> = earlier.iter().map(with_own_role).collect();
        let mut last = with_own_role(last);
        // An instruction that follows the question joins the system text.
        if role(&last) == "system"
            && let Some(asked) = history.iter().rposition(|message| role(message) != "system")
            && is_users(&history[asked])
        {
            history.push(last);
            last = history.remove(asked);
        }
        let is_known =
            |message: &Value| is_users(message) || ["system", "developer", "assistant"].contains(&&*role(message));
        let is_plain = |message: &Value| {
            message["tool_calls"].is_null() && message["function_call"].is_null() && text_of(message).is_some()
        };
        if let Some(odd) = history.iter().chain([&last]).find(|message| !is_known(message)) {
            let role = excerpt(&role(odd), 40);
            self.skipped =
                Some(format!("one of its messages has the role `{role}`, and not user, assistant or system"));
        } else if !history.iter().chain([&last]).all(is_plain) {
            self.skipped = Some("one of its messages has no text, or has a picture or a tool call".to_owned());
        } else if role(&last) == "assistant" {
            self.skipped = Some("its last message is the assistant's, so there is nothing to answer".to_owned());
        } else if !history.is_empty() {
            fields.insert("history".to_owned(), history.into());
        }
        let shown = text_of(&last).filter(|text| self.skipped.is_none() || !text.trim().is_empty());
        fields.insert("q".to_owned(), shown.unwrap_or_else(|| "(no text)".to_owned()).into());
    }
}

pub fn is_chat(input: &Value) -> bool {
    input.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(|message| message["role"].is_string()))
}

fn role(message: &Value) -> String {
    keyword(message["role"].as_str().unwrap_or_default())
}

fn is_users(message: &Value) -> bool {
    ["user", "human"].contains(&&*role(message))
}

/// Worked examples may be written as system messages named `example_user` and `example_assistant`.
fn with_own_role(message: &Value) -> Value {
    match message["name"].as_str().and_then(|name| name.strip_prefix("example_")) {
        Some(speaker @ ("user" | "assistant")) => json!({"role": speaker, "content": message["content"]}),
        _ => message.clone(),
    }
}

fn text_of(message: &Value) -> Option<String> {
    let parts = items(&message["content"]).iter().map(|part| part.as_str().or(part["text"].as_str()));
    Some(parts.collect::<Option<Vec<_>>>()?.join("\n"))
}

/// A single value stands for a list of one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Numbers and flags become text, also in a list.
pub fn as_text(value: Value) -> Value {
    match value {
        Value::Number(_) | Value::Bool(_) => value.to_string().into(),
        Value::Array(items) => items.into_iter().map(as_text).collect(),
        other => other,
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// `expected_output`, `expectedOutput` and `Expected Output` are one name.
pub fn is_same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace()).flat_map(char::to_lowercase)
    }
    let differ_at_once =
        matches!((one.as_bytes(), other.as_bytes()), ([a @ b'a'..=b'z', ..], [b @ b'a'..=b'z', ..]) if a != b);
    !differ_at_once && letters(one).eq(letters(other))
}

pub fn is_one_of(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| is_same_name(key, name))
}

/// The key, as it is written, of the first of `names` that has a value.
pub fn key_among<'a>(fields: &'a Map<String, Value>, names: &[&str]) -> Option<&'a String> {
    let named = |name: &&str| fields.iter().find(|(key, value)| is_same_name(key, name) && !is_blank(value));
    names.iter().find_map(named).map(|(key, _)| key)
}

pub fn take_among(fields: &mut Map<String, Value>, names: &[&str]) -> Option<Value> {
    let key = key_among(fields, names)?.clone();
    fields.shift_remove(&key)
}

/// Whether a case is written in viva's own keys.
pub fn is_own(fields: &Map<String, Value>) -> bool {
    let has_own = |turns: &Value| items(turns).iter().all(|turn| turn.is_string() || turn.get("q").is_some());
    fields.contains_key("q") || fields.get("turns").is_some_and(has_own)
}

/// The words of a name, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
