//! A document's list of cases, and the keys beside it. None that expects something is dropped.

use serde_json::{Map, Value};

use super::as_fixture;
use crate::grade::names_an_expectation;
use crate::suite::{Reading, Row, Size, refuse_if_mistyped, shape_of};
use crate::support::Flaw;

pub struct Members {
    /// The key of the list.
    pub list: &'static str,
    pub line: usize,
    pub others: Map<String, Value>,
}

impl Members {
    /// Refuses viva's own checks, hands other expectations to each case, and warns of other lists of cases.
    pub fn account_for(self, rows: &mut [Row], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let Self { list, line, others } = self;
        for (key, value) in others {
            let is_own = shape_of(&key).is_some()
                || (LIST_KEYS.contains(&key.as_str()) && key != "queries")
                || key.starts_with("default");
            if holds_cases(&value) && !is_own {
                let warning = format!("the cases under `{key}` are left out; move them under `{list}`");
                reading.warnings.add(line, warning);
            } else if names_an_expectation(&key) && !is_own && !is_check(&key) {
                reading.allowance.added(Size::of(&value), rows.len())?;
                rows.iter_mut().for_each(|row| row.unread.push((key.clone(), value.clone())));
            } else if is_own || is_check(&key) || holds_check(&value) {
                let problem = format!("has `{key}` beside `{list}`, where it would count for nothing");
                return Err(Flaw::new(problem, format!("move it into the cases under `{list}`")).on_line(line));
            }
        }
        Ok(())
    }
}

/// One of viva's checks, rightly spelled or not.
fn is_check(key: &str) -> bool {
    let commands = ["must", "should"].iter().any(|verb| key.to_lowercase().starts_with(verb));
    (commands && refuse_if_mistyped(key).is_err()) || ["min_length", "max_length", "json_schema"].contains(&key)
}

fn holds_check(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_check),
        Value::Object(members) => members.iter().any(|(key, value)| {
            key.starts_with("must_") && shape_of(key).is_some()
                || key.starts_with("assert")
                || key.starts_with("expectation")
                || holds_check(value)
        }),
        _ => false,
    }
}

fn holds_cases(value: &Value) -> bool {
    let is_case =
        |item: &Value| ["q", "turns", "prompt", "question", "query"].iter().any(|key| item.get(key).is_some());
    match value {
        Value::Array(items) => items.iter().any(|item| is_case(item) || holds_cases(item)),
        Value::Object(members) => members.contains_key("q") || members.values().any(holds_cases),
        _ => false,
    }
}

/// The keys under which a document may hold its list of cases.
pub const LIST_KEYS: [&str; 5] = ["evals", "cases", "tests", "fixtures", "queries"];

/// A trigger set may have its questions in two lists.
pub const TRIGGER_KEYS: [&str; 2] = ["should_trigger", "should_not_trigger"];

/// A row from a document's list. In one called `evals`, it is an Agent Skills eval.
pub fn listed_row(line: usize, value: Value, list: &str) -> Result<Row, Flaw> {
    let mut value = value;
    if TRIGGER_KEYS.contains(&list) {
        if value.is_string() {
            value = serde_json::json!({"q": value});
        }
        if let Some(keys) = value.as_object_mut() {
            keys.entry("should_trigger").or_insert((list == TRIGGER_KEYS[0]).into());
        }
    }
    let Value::Object(fields) = value else {
        return Err(Flaw::new("expected a JSON object", r#"write each case as {"q": "…"}"#).on_line(line));
    };
    let row = Row { line, fields, unread: Vec::new() };
    if list == "evals" { as_fixture(row) } else { Ok(row) }
}
