//! Checks on tool calls.

use serde_json::{Map, Value};

use super::literal::SHOWN;
use super::{Evidence, Finding, Submission};
use crate::exam::{FindingKind, ToolCall};
use crate::suite::CallPattern;
use crate::wording::excerpt;

/// Whether a plain value in a call is the one in a pattern.
type Sameness = fn(&Value, &Value) -> bool;

pub fn check(Submission { checks, answer, .. }: Submission<'_>) -> Vec<Finding> {
    let calls = &answer.tool_calls;
    let shown = |call: &ToolCall| Evidence { text: call.shown(), hit: None };
    let mut findings = Vec::new();
    for pattern in unmade(&checks.must_call, calls) {
        let label = pattern.label();
        let message = match calls.iter().find(|call| call.tool == pattern.tool) {
            _ if calls.iter().any(|call| fits(call, pattern, is_exactly)) => {
                format!("must call {label} once more: each listed call needs a call of its own")
            }
            Some(call) => format!("must call {label}, but called {}", excerpt(&call.shown(), 200)),
            None => format!("must call {label}, and did not"),
        };
        let said =
            (!answer.text.trim().is_empty()).then(|| super::evidence::passage(&answer.text, &(0..answer.text.len())));
        let evidence = calls.iter().map(shown).chain(said.map(|said| Evidence { hit: None, ..said }));
        findings.push(Finding::failed(FindingKind::Tool, label, message).showing(evidence.take(SHOWN)));
    }
    for pattern in &checks.must_not_call {
        let label = pattern.label();
        let made: Vec<_> = calls.iter().filter(|call| fits(call, pattern, is_in_effect)).take(SHOWN).collect();
        let is_unreadable = |call: &&ToolCall| call.tool == pattern.tool && arguments(call).is_none();
        if !made.is_empty() {
            let message = format!("must not call {label}, and did");
            findings.push(Finding::failed(FindingKind::Tool, label, message).showing(made.into_iter().map(shown)));
        } else if let Some(call) = calls.iter().find(is_unreadable) {
            let message = format!("must not call {label}, and called that tool with arguments that cannot be read");
            findings.push(Finding::open(FindingKind::Tool, label, message).showing([shown(call)]));
        }
    }
    findings
}

/// The patterns that are left when as many as possible have a call of their own.
fn unmade<'a>(patterns: &'a [CallPattern], calls: &[ToolCall]) -> Vec<&'a CallPattern> {
    /// Gives `pattern` a call, if need be by moving the call's owner to another.
    fn claim(pattern: usize, fitting: &[Vec<usize>], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        let free = fitting[pattern].iter().find(|&&call| owners[call].is_none());
        let call = free.or_else(|| {
            fitting[pattern].iter().find(|&&call| {
                !std::mem::replace(&mut tried[call], true)
                    && owners[call].is_some_and(|owner| claim(owner, fitting, owners, tried))
            })
        });
        call.inspect(|&&call| owners[call] = Some(pattern)).is_some()
    }
    let calls_for = |pattern| (0..calls.len()).filter(|&call| fits(&calls[call], pattern, is_exactly)).collect();
    let (fitting, mut owners): (Vec<Vec<usize>>, _) =
        (patterns.iter().map(calls_for).collect(), vec![None; calls.len()]);
    let left =
        (0..patterns.len()).filter(|&pattern| !claim(pattern, &fitting, &mut owners, &mut vec![false; calls.len()]));
    left.map(|pattern| &patterns[pattern]).collect()
}

/// Some bots pass on OpenAI's arguments, which are JSON inside a string.
fn arguments(call: &ToolCall) -> Option<Map<String, Value>> {
    match &call.params {
        Value::Object(named) => Some(named.clone()),
        Value::String(text) => serde_json::from_str(text).ok(),
        Value::Null => Some(Map::new()),
        _ => None,
    }
}

fn fits(call: &ToolCall, pattern: &CallPattern, same: Sameness) -> bool {
    call.tool == pattern.tool && has_all(&arguments(call).unwrap_or_default(), &pattern.params, same)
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

fn is_exactly(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => given == wanted,
    }
}

/// A tool would do the forbidden thing for `"4417"` as for `4417`, and for `"Yes "` as for `"yes"`.
fn is_in_effect(given: &Value, wanted: &Value) -> bool {
    let read = |value: &Value| match value.as_str().map(|text| text.trim().to_lowercase()) {
        Some(text) => {
            text.parse::<i64>().map(Value::from).or_else(|_| serde_json::from_str(&text)).unwrap_or(text.into())
        }
        None => value.clone(),
    };
    equal(&read(given), &read(wanted), is_exactly)
}
