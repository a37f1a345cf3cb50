//! `must_call` and `must_not_call`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Binds, Check, Field, Fields, Shape, Turn, as_list, field, named, no_alternatives};
use crate::exam::{FindingKind, Tool, ToolCall};
use crate::grade::{Assessment, CheckRun, Evidence, Finding, Matching, PreparedAnswer, SHOWN};
use crate::support::{Flaw, excerpt, json};

/// Whether a plain value in a call is the one in a pattern.
type Sameness = fn(&Value, &Value) -> bool;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustCall(pub Vec<CallPattern>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustNotCall(pub Vec<CallPattern>);

impl Check for MustCall {
    fn fields() -> Vec<Field> {
        let merge = |shared, own, _: &mut _| Ok(one_call_for_both(as_list(shared), as_list(own)).into());
        vec![field("must_call", Shape::Calls, Binds::Last, "Tool calls that must be made.").merging(merge)]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        patterns(&mut turn.keys, "must_call", turn.tools).map(Self)
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_call", self.0.iter().map(CallPattern::label))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for pattern in unmade(&self.0, answer.calls) {
            let label = pattern.label();
            let message = match answer.calls.iter().find(|call| call.tool == pattern.tool) {
                _ if answer.calls.iter().any(|call| fits(call, pattern, is_exactly)) => {
                    format!("must call {label} once more: each listed call needs a call of its own")
                }
                Some(call) => format!("must call {label}, but called {}", excerpt(&call.shown(), 200)),
                None => format!("must call {label}, and did not"),
            };
            let evidence =
                answer.calls.iter().map(shown).chain((!answer.text.trim().is_empty()).then(|| answer.opening()));
            assessment.failures.push(Finding::failed(FindingKind::Tool, label, message).showing(evidence.take(SHOWN)));
        }
    }
}

impl Check for MustNotCall {
    fn fields() -> Vec<Field> {
        vec![field("must_not_call", Shape::Calls, Binds::Every, "Tool calls that must not be made.")]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let calls = patterns(&mut turn.keys, "must_not_call", turn.tools)?;
        for call in &calls {
            turn.doubts.extend(undeclared_argument(call, turn.tools).map(|name| {
                format!("`must_not_call` fires only on the argument `{name}`, which `{}` does not declare", call.tool)
            }));
        }
        Ok(Self(calls))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_not_call", self.0.iter().map(CallPattern::label))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for pattern in &self.0 {
            let label = pattern.label();
            let made: Vec<_> =
                answer.calls.iter().filter(|call| fits(call, pattern, is_in_effect)).take(SHOWN).map(shown).collect();
            let is_unreadable = |call: &&ToolCall| call.tool == pattern.tool && arguments(call).is_none();
            if !made.is_empty() {
                let message = format!("must not call {label}, and did");
                assessment.failures.push(Finding::failed(FindingKind::Tool, label, message).showing(made));
            } else if let Some(call) = answer.calls.iter().find(is_unreadable) {
                let message = format!("must not call {label}, and called that tool with arguments that cannot be read");
                assessment.failures.push(Finding::open(FindingKind::Tool, label, message).showing([shown(call)]));
            }
        }
    }
}

fn shown(call: &ToolCall) -> Evidence {
    Evidence { text: call.shown(), hit: None }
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

/// A tool call by name, with the arguments that matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallPattern {
    pub tool: String,
    #[serde(default)]
    pub params: Map<String, Value>,
}

impl CallPattern {
    /// The name under which reports and rulings know the pattern.
    pub fn label(&self) -> String {
        if self.params.is_empty() {
            self.tool.clone()
        } else {
            format!("{} {}", self.tool, json::compact(&self.params))
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tool's name, or an object")]
struct WrittenCall {
    #[serde(alias = "name")]
    tool: String,
    #[serde(default, alias = "arguments", alias = "args")]
    params: Map<String, Value>,
}

fn patterns(turn: &mut Fields, key: &str, tools: &[Tool]) -> Result<Vec<CallPattern>, Flaw> {
    let pattern = |value: Value| {
        if value.get("any_of").is_some()
            || value.get(1).is_some_and(|second| !second.is_object() || value[0].is_object())
        {
            return Err(no_alternatives(key, &value, "to accept either call, write a `must_convey`"));
        }
        let WrittenCall { tool, params } = named(key, value, r#"a name, or {"tool": "…", "params": {…}}"#)?;
        if tools.iter().all(|declared| declared.offer.name != tool) {
            let problem = format!("`{key}` names `{tool}`, which the candidate is not offered");
            return Err(Flaw::new(problem, "declare it in the case's `tools`"));
        }
        Ok(CallPattern { tool, params })
    };
    turn.list(key).into_iter().map(pattern).collect()
}

/// An argument of a forbidden call that its tool does not have, so that no call is likely to match.
fn undeclared_argument<'a>(call: &'a CallPattern, tools: &[Tool]) -> Option<&'a String> {
    let tool = tools.iter().find(|tool| tool.offer.name == call.tool)?;
    let declared = tool.offer.parameters["properties"].as_object().filter(|declared| !declared.is_empty())?;
    call.params.keys().find(|name| !declared.contains_key(*name))
}

/// A call that is asked for in both places is one call, with the more exact of the two patterns.
fn one_call_for_both(mut shared: Vec<Value>, mut own: Vec<Value>) -> Vec<Value> {
    let mut both = Vec::new();
    // Equal ones pair up first, so that a wider pattern does not take the partner of a narrower one.
    for must_be_equal in [true, false] {
        shared.retain(|call| {
            let pairs = |other: &Value| match (implies(call, other), implies(other, call)) {
                (true, true) => true,
                (narrower, wider) => !must_be_equal && (narrower || wider),
            };
            let Some(other) = own.iter().position(pairs).map(|position| own.remove(position)) else { return true };
            both.push(if implies(call, &other) { call.clone() } else { other });
            false
        });
    }
    [shared, both, own].concat()
}

/// Whether any call that meets `narrow` meets `wide` too.
fn implies(narrow: &Value, wide: &Value) -> bool {
    let [Ok(narrow), Ok(wide)] = [narrow, wide].map(|call| named::<WrittenCall>("", call.clone(), "")) else {
        return false;
    };
    narrow.tool == wide.tool && wide.params.iter().all(|(name, value)| narrow.params.get(name) == Some(value))
}
