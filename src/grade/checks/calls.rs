//! `must_call` and `must_not_call`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Binds, Check, Field, Shape, Turn, as_list, field, named, no_alternatives};
use crate::exam::{
    Answer, FindingKind, Sameness, Tool, ToolCall, is_among, is_exactly, is_in_effect, skill_tools, text_argument,
};
use crate::grade::{
    Assessment, CheckRun, Evidence, Finding, Matching, Means, PreparedAnswer, SHOWN, passage, unparsed_call,
};
use crate::support::{Flaw, excerpt, json};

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
        patterns(turn, "must_call").map(Self)
    }

    fn needs_means(&self) -> bool {
        !self.0.is_empty()
    }

    fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> {
        drop_unseen(&mut self.0, means)
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_call", self.0.iter().map(CallPattern::label))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for pattern in unmade(&self.0, &answer.calls) {
            let label = pattern.label();
            let message = match answer.calls.iter().find(|call| call.tool == pattern.tool) {
                _ if answer.calls.iter().any(|call| fits(call, pattern, is_exactly)) => {
                    format!("must call {label} once more: each listed call needs a call of its own")
                }
                Some(call) => format!("must call {label}, but called {}", excerpt(&call.shown(), 200)),
                None => format!("must call {label}, and did not"),
            };
            let evidence = answer
                .calls
                .iter()
                .copied()
                .map(shown)
                .chain((!answer.text.trim().is_empty()).then(|| answer.opening()));
            assessment.failures.push(Finding::failed(FindingKind::Tool, label, message).showing(evidence.take(SHOWN)));
        }
    }
}

impl Check for MustNotCall {
    fn fields() -> Vec<Field> {
        vec![field("must_not_call", Shape::Calls, Binds::Every, "Tool calls that must not be made.")]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let calls = patterns(turn, "must_not_call")?;
        for call in &calls {
            turn.doubts.extend(undeclared_argument(call, turn.tools).map(|name| {
                format!("`must_not_call` fires only on the argument `{name}`, which `{}` does not declare", call.tool)
            }));
        }
        Ok(Self(calls))
    }

    fn forbidding(&self) -> Self {
        self.clone()
    }

    fn needs_means(&self) -> bool {
        !self.0.is_empty()
    }

    fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> {
        drop_unseen(&mut self.0, means)
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_not_call", self.0.iter().map(CallPattern::label))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for pattern in &self.0 {
            let label = pattern.label();
            let made: Vec<_> = answer
                .calls
                .iter()
                .copied()
                .filter(|call| fits(call, pattern, is_in_effect))
                .take(SHOWN)
                .map(shown)
                .collect();
            if !made.is_empty() {
                let message = format!("must not call {label}, and did");
                assessment.failures.push(Finding::failed(FindingKind::Tool, label, message).showing(made));
            } else if let Some((how, evidence)) = near_call(answer, pattern) {
                let message = format!("must not call {label}, and {how}");
                assessment.failures.push(Finding::open(FindingKind::Tool, label, message).showing([evidence]));
            }
        }
    }
}

/// What the answer did that may be the forbidden call, in words and as evidence.
fn near_call(answer: &PreparedAnswer<'_>, pattern: &CallPattern) -> Option<(String, Evidence)> {
    let CallPattern { tool, params, .. } = pattern;
    let first = |fits: &dyn Fn(&ToolCall) -> bool| answer.calls.iter().copied().find(|call| fits(call));
    let lists_them = |own: Map<String, Value>| is_among(&own.into(), &params.clone().into());
    if let Some(call) = first(&|call| call.tool == *tool && call.arguments().is_some_and(lists_them)) {
        return Some(("called that tool with those values in a list".to_owned(), shown(call)));
    }
    if let Some(span) = unparsed_call(answer.text, tool) {
        return Some(("seems to have written a call of it into its text".to_owned(), passage(answer.text, &span)));
    }
    if let Some(call) = first(&|call| call.tool != *tool && call.tool.eq_ignore_ascii_case(tool)) {
        return Some((format!("called `{}`", call.tool), shown(call)));
    }
    let unreadable = first(&|call| call.tool == *tool && call.arguments().is_none())?;
    Some(("called that tool with arguments that cannot be read".to_owned(), shown(unreadable)))
}

fn drop_unseen(patterns: &mut Vec<CallPattern>, means: &Means<'_>) -> Vec<(String, String)> {
    let why =
        |tool| format!("this run does not offer `{tool}` or cannot see it called; see --skill-mode, --mcp and --agent");
    for pattern in patterns.iter_mut() {
        let place = |path: &str| means.tools.place_of(&pattern.tool, path);
        let Some(wanted) = pattern.params.get("path").and_then(Value::as_str).and_then(place) else { continue };
        let paths = means.answer.into_iter().flat_map(Answer::all_calls).filter_map(|call| text_argument(call, "path"));
        pattern.same_paths = paths.filter(|path| place(path).as_ref() == Some(&wanted)).collect();
    }
    let unseen = patterns.extract_if(.., |pattern| !means.shows_calls_of(&pattern.tool));
    unseen.map(|pattern| (pattern.label(), why(pattern.tool))).collect()
}

fn shown(call: &ToolCall) -> Evidence {
    Evidence { text: call.shown(), hit: None }
}

/// The patterns that are left when as many as possible have a call of their own.
fn unmade<'a>(patterns: &'a [CallPattern], calls: &[&ToolCall]) -> Vec<&'a CallPattern> {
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
    let calls_for = |pattern| (0..calls.len()).filter(|&call| fits(calls[call], pattern, is_exactly)).collect();
    let (fitting, mut owners): (Vec<Vec<usize>>, _) =
        (patterns.iter().map(calls_for).collect(), vec![None; calls.len()]);
    let left =
        (0..patterns.len()).filter(|&pattern| !claim(pattern, &fitting, &mut owners, &mut vec![false; calls.len()]));
    left.map(|pattern| &patterns[pattern]).collect()
}

fn fits(call: &ToolCall, pattern: &CallPattern, same: Sameness) -> bool {
    let is_same_path = || text_argument(call, "path").is_some_and(|path| pattern.same_paths.contains(&path));
    call.tool == pattern.tool && (call.has(&pattern.params, same) || (pattern.params.len() == 1 && is_same_path()))
}

/// A tool call by name, with the arguments that matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallPattern {
    pub tool: String,
    #[serde(default)]
    pub params: Map<String, Value>,
    /// The answer's other spellings of its `path`, once it is fitted to a run.
    #[serde(skip)]
    same_paths: Vec<String>,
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

fn patterns(turn: &mut Turn<'_>, key: &str) -> Result<Vec<CallPattern>, Flaw> {
    let Turn { tools, has_other_tools, .. } = *turn;
    let pattern = |value: Value| {
        if value.get("any_of").is_some()
            || value.get(1).is_some_and(|second| !second.is_object() || value[0].is_object())
        {
            return Err(no_alternatives(key, &value, "to accept either call, write a `must_convey`"));
        }
        let WrittenCall { tool, params } = named(key, value, r#"a name, or {"tool": "…", "params": {…}}"#)?;
        let is_known =
            skill_tools::NAMES.contains(&tool.as_str()) || tools.iter().any(|declared| declared.offer.name == tool);
        if !is_known && !has_other_tools {
            let problem = format!("`{key}` names `{tool}`, which the candidate is not offered");
            return Err(Flaw::new(problem, "declare it in the case's `tools`, or give --undeclared-tools"));
        }
        Ok(CallPattern { tool, params, same_paths: Vec::new() })
    };
    turn.keys.list(key).into_iter().map(pattern).collect()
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
