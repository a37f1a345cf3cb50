//! A document's list of cases, and the keys beside it. None that expects something is dropped.

use serde_json::{Map, Value};

use super::foreign::{QUESTION_KEYS, is_one_of, is_own};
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
        reading.holds_evals |= list == "evals";
        // What other tools keep beside their cases cannot be moved to suit viva.
        let is_foreign = !rows.iter().any(|row| is_own(&row.fields));
        for (key, value) in others {
            let is_own = shape_of(&key).is_some()
                || LIST_KEYS[..OWN_LISTS].contains(&key.as_str())
                || key.starts_with("default")
                || (key == "rules" && !is_foreign);
            if holds_cases(&value) && !is_own {
                let warning = format!("the cases under `{key}` are left out; move them under `{list}`");
                reading.warnings.add(line, warning);
            } else if names_an_expectation(&key) && !is_own && !is_check(&key) {
                reading.allowance.added(Size::of(&value), rows.len())?;
                rows.iter_mut().for_each(|row| row.unread.push((key.clone(), value.clone())));
            } else if is_foreign && (is_own || holds_check(&value)) && !is_check(&key) {
                reading.allowance.added(Size::of(&value), rows.len())?;
                rows.iter_mut().for_each(|row| row.unread.push((format!("expected by {key}"), value.clone())));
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
    let is_case = |item: &Value| item.as_object().is_some_and(|keys| keys.keys().any(|key| asks(key)));
    match value {
        Value::Array(items) => items.iter().any(|item| is_case(item) || holds_cases(item)),
        Value::Object(members) => members.contains_key("q") || members.values().any(holds_cases),
        _ => false,
    }
}

/// Whether a key holds a case's question.
pub fn asks(key: &str) -> bool {
    key == "q" || key == "turns" || is_one_of(key, &QUESTION_KEYS)
}

/// The keys under which a document may hold its list of cases.
pub const LIST_KEYS: [&str; 19] = [
    "evals",
    "cases",
    "tests",
    "fixtures",
    "queries",
    "test_cases",
    "testCases",
    "testcases",
    "eval_cases",
    "evaluations",
    "scenarios",
    "samples",
    "questions",
    "tasks",
    "examples",
    "items",
    "rows",
    "records",
    "data",
];

/// So many of those lead, and are viva's own.
const OWN_LISTS: usize = 4;

/// A trigger set may have its questions in two lists.
pub const TRIGGER_KEYS: [&str; 2] = ["should_trigger", "should_not_trigger"];

/// A row from a document's list.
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
    Ok(Row { line, fields, unread: Vec::new() })
}
