//! Whether a call has certain arguments.

use serde_json::{Map, Value};

use super::ToolCall;

/// Whether a plain value in a call is the one in a pattern.
pub type Sameness = fn(&Value, &Value) -> bool;

impl ToolCall {
    /// `None` if they cannot be read. Some bots pass on OpenAI's arguments, which are JSON inside a string.
    pub(crate) fn arguments(&self) -> Option<Map<String, Value>> {
        match &self.params {
            Value::Object(named) => Some(named.clone()),
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Null => Some(Map::new()),
            _ => None,
        }
    }

    pub(crate) fn has(&self, wanted: &Map<String, Value>, same: Sameness) -> bool {
        has_all(&self.arguments().unwrap_or_default(), wanted, same)
    }
}

/// Arguments that the pattern does not name are free, at every depth.
fn has_all(given: &Map<String, Value>, wanted: &Map<String, Value>, same: Sameness) -> bool {
    wanted.iter().all(|(name, wanted)| given.get(name).is_some_and(|given| equal(given, wanted, same)))
}

fn equal(given: &Value, wanted: &Value, same: Sameness) -> bool {
    match (given, wanted) {
        (Value::Object(given), Value::Object(wanted)) => has_all(given, wanted, same),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b, same)),
        _ => same(given, wanted),
    }
}

pub fn is_exactly(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => given == wanted,
    }
}

/// A tool would do the forbidden thing for `"4417"` as for `4417`, and for `"Yes "` as for `"yes"`.
pub fn is_in_effect(given: &Value, wanted: &Value) -> bool {
    let read = |value: &Value| match value.as_str().map(|text| text.trim().to_lowercase()) {
        Some(text) => {
            text.parse::<i64>().map(Value::from).or_else(|_| serde_json::from_str(&text)).unwrap_or(text.into())
        }
        None => value.clone(),
    };
    equal(&read(given), &read(wanted), is_exactly)
}

/// As `{"to": ["me", "boss"]}` holds `{"to": "boss"}`.
pub fn is_among(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Object(given), Value::Object(wanted)) => {
            wanted.iter().all(|(name, wanted)| given.get(name).is_some_and(|given| is_among(given, wanted)))
        }
        (Value::Array(_), Value::Array(wanted)) if !wanted.is_empty() => wanted.iter().all(|one| is_among(given, one)),
        (Value::Array(given), wanted) if !wanted.is_array() => given.iter().any(|one| is_among(one, wanted)),
        _ => is_in_effect(given, wanted),
    }
}
