//! Checks on tool calls.

use serde_json::{Map, Value};

use super::{Evidence, Finding, Submission};
use crate::exam::{FindingKind, ToolCall};
use crate::suite::CallPattern;

pub fn check(Submission { checks, answer, .. }: Submission<'_>) -> Vec<Finding> {
    let calls = &answer.tool_calls;
    let shown = |call: &ToolCall| Evidence { text: call.shown(), hit: None };
    let mut findings = Vec::new();
    for pattern in checks.must_call.iter().filter(|pattern| !calls.iter().any(|call| fits(call, pattern))) {
        let message = match calls.iter().find(|call| call.tool == pattern.tool) {
            Some(call) => {
                format!("must call {}, but called {}", pattern.label(), crate::wording::excerpt(&call.shown(), 200))
            }
            None => format!("must call {}, and did not", pattern.label()),
        };
        let said =
            (!answer.text.trim().is_empty()).then(|| super::evidence::passage(&answer.text, &(0..answer.text.len())));
        let evidence = calls.iter().map(shown).chain(said.map(|said| Evidence { hit: None, ..said }));
        findings.push(
            Finding::failed(FindingKind::Tool, pattern.label(), message).showing(evidence.take(super::literal::SHOWN)),
        );
    }
    for pattern in &checks.must_not_call {
        let evidence: Vec<_> =
            calls.iter().filter(|call| fits(call, pattern)).take(super::literal::SHOWN).map(shown).collect();
        if !evidence.is_empty() {
            let message = format!("must not call {}, and did", pattern.label());
            findings.push(Finding::failed(FindingKind::Tool, pattern.label(), message).showing(evidence));
        }
    }
    findings
}

fn fits(call: &ToolCall, pattern: &CallPattern) -> bool {
    // Some bots pass on OpenAI's arguments, which are JSON inside a string.
    let decoded = call.params.as_str().and_then(|text| serde_json::from_str(text).ok());
    call.tool == pattern.tool && has_all(decoded.as_ref().unwrap_or(&call.params), &pattern.params)
}

/// Arguments that the pattern does not name are free, at every depth.
fn has_all(given: &Value, wanted: &Map<String, Value>) -> bool {
    wanted.iter().all(|(name, wanted)| given.get(name).is_some_and(|given| equal(given, wanted)))
}

fn equal(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Object(_), Value::Object(wanted)) => has_all(given, wanted),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => given == wanted,
    }
}
