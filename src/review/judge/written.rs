//! Finding the objects that have the shape of a ruling in any text.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{fixed, unfenced};

/// After so many braces that open no ruling, the text is not one that a judge wrote as asked.
const MOST_MISSES: usize = 200;

/// What stands for the ruling in the instructions' example, which a model may repeat before it answers.
const PLACEHOLDER: &str = "pass, fail or unsure";

/// An object that has a key twice is none, since a careless quote could have smuggled the second in.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Written {
    #[serde(alias = "Ruling", alias = "RULING")]
    ruling: Value,
    #[serde(alias = "Verdict")]
    verdict: Value,
    #[serde(alias = "Rulings")]
    rulings: Value,
    #[serde(alias = "Finding", alias = "finding_number", alias = "finding_id")]
    finding: Value,
    #[serde(alias = "number")]
    id: Value,
    #[serde(alias = "Term", alias = "statement")]
    term: Value,
    case_id: Value,
    #[serde(alias = "Quote", alias = "QUOTE")]
    quote: Value,
    #[serde(alias = "Reason", alias = "REASON")]
    reason: Value,
    note: Value,
    #[serde(alias = "Against")]
    against: Value,
}

/// A text, or the first of a list. What models write for "there is none" is empty.
fn text(value: &Value) -> &str {
    let text = value.as_str().or(value[0].as_str()).unwrap_or_default();
    let bare = text.trim_matches(|c: char| c.is_whitespace() || "().-…".contains(c));
    if ["", "none", "n/a", "null"].iter().any(|word| bare.eq_ignore_ascii_case(word)) { "" } else { text }
}

impl Written {
    pub fn ruling(&self) -> &str {
        self.ruling.as_str().or(self.verdict.as_str()).unwrap_or_default()
    }

    /// One that only sums up the rulings inside it is none.
    fn is_a_ruling(&self) -> bool {
        !["", PLACEHOLDER].contains(&self.ruling()) && !self.rulings[0].is_object()
    }

    /// As in `2`, `"#2"` or `"Finding 2"`.
    pub fn number(&self) -> Option<usize> {
        let read = |label: &Value| match label {
            Value::String(text) => {
                text.to_lowercase().trim_start_matches("finding").trim_matches([' ', '#', '.']).parse().ok()
            }
            other => other.as_u64()?.try_into().ok(),
        };
        if self.finding.is_null() { read(&self.id) } else { read(&self.finding) }
    }

    pub fn names(&self, term: &str) -> bool {
        self.term == term || self.finding == term
    }

    /// Whether it says that it is about something else.
    pub fn denies(&self, case_id: &str, term: &str) -> bool {
        let [own, term] = [text(&self.term), term].map(str::to_lowercase);
        self.case_id.as_str().is_some_and(|own| own != case_id) || !(own.contains(&term) || term.contains(&own))
    }

    pub fn quote(&self) -> &str {
        text(&self.quote)
    }

    pub fn reason(&self) -> String {
        let reason = Some(text(&self.reason)).filter(|reason| !reason.is_empty()).unwrap_or(text(&self.note));
        match text(&self.against) {
            "" => reason.to_owned(),
            against => format!("{reason} Against: {against}"),
        }
    }
}

/// Models break lines inside strings, which JSON forbids.
fn on_one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\t'], " ")
}

/// They may stand in prose, in a code fence, or in other JSON. `None` if the text is too tangled to be sure of them all.
pub fn objects_in(text: &str) -> Option<Vec<Written>> {
    let (text, mut found, mut from, mut misses) = (on_one_line(text), Vec::new(), 0, 0);
    while let Some(start) = text[from..].find('{').map(|at| from + at) {
        from = start + 1;
        if !text[from..].trim_start().starts_with('"') {
            continue;
        }
        let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Written>();
        match objects.next() {
            Some(Ok(object)) if object.is_a_ruling() => {
                found.push(object);
                from = start + objects.byte_offset();
            }
            _ if misses == MOST_MISSES => return None,
            _ => misses += 1,
        }
    }
    Some(found)
}

/// Whether an object that is not JSON rules against the answer, or doubts. It may take back a ruling that can be read.
pub fn has_broken_objection(text: &str) -> bool {
    static OBJECTION: LazyLock<Regex> =
        LazyLock::new(|| fixed(r#"\{\s*(?:"[^{]*?)?"(?i:ruling|verdict)"\s*:\s*"(?i:fail|unmet|violation|unsure)"#));
    let text = on_one_line(text);
    let is_broken = |start: usize| {
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next().is_some_and(|read| read.is_err())
    };
    OBJECTION.find_iter(&text).take(MOST_MISSES).any(|found| is_broken(found.start()))
}

/// Those that are the reply itself, as it was asked for: one object, a list of them, or that under `rulings`.
pub fn outermost(reply: &str) -> Vec<Written> {
    let whole: Value = serde_json::from_str(&on_one_line(unfenced(reply))).unwrap_or_default();
    let list = whole.as_array().or(whole["rulings"].as_array()).filter(|list| list.iter().all(Value::is_object));
    list.map_or(std::slice::from_ref(&whole), Vec::as_slice).iter().flat_map(Written::deserialize).collect()
}
