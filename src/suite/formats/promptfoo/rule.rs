//! What an assertion's type and value ask of an answer. The value has been filled in.

use serde_json::Value;

use crate::grade::{Demand, JsRegex, Rule, as_list, javascript};
use crate::suite::formats::yaml;
use crate::support::{Schema, schema};

/// Why viva cannot run an assertion, as the rest of a sentence about it.
pub type Obstacle = String;

/// What a type needs that viva has not; `None` for one that viva runs.
pub fn need(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "contains" | "icontains" | "contains-any" | "icontains-any" | "contains-all" | "icontains-all" | "equals"
        | "starts-with" | "regex" | "is-json" | "contains-json" | "levenshtein" | "word-count" | "latency" => {
            return None;
        }
        _ if is_judged(kind) => return None,
        "javascript" => "needs JavaScript, and viva runs no code from a config",
        "python" => "needs Python, and viva runs no code from a config",
        "ruby" => "needs Ruby, and viva runs no code from a config",
        "answer-relevance" => "needs embeddings",
        _ if kind.starts_with("similar") => "needs embeddings",
        "classifier" | "moderation" | "webhook" | "guardrails" | "pi" => "needs an outside service",
        "cost" => "needs promptfoo's prices; --max-cost caps a whole run",
        "select-best" | "max-score" => "ranks several answers; `viva compare` ranks runs",
        _ => "is of a type that viva does not run",
    })
}

pub fn is_judged(kind: &str) -> bool {
    ["llm-rubric", "g-eval", "model-graded-closedqa", "factuality", "model-graded-factuality"].contains(&kind)
}

/// What a judge must find true.
pub fn statement(kind: &str, is_inverse: bool, value: &Value) -> Result<String, Obstacle> {
    let written = match value {
        Value::Array(criteria) if criteria.iter().all(Value::is_string) => javascript::join(criteria, "\n"),
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let statement = match written.trim() {
        "" => return Err("has no rubric".to_owned()),
        facts if kind.ends_with("factuality") => {
            format!("The answer agrees with this, though it may say more or less: {facts}")
        }
        rubric => rubric.to_owned(),
    };
    Ok(if is_inverse { format!("The answer does not meet this rubric: {statement}") } else { statement })
}

pub fn demand(kind: &str, is_inverse: bool, value: &Value, threshold: Option<f64>) -> Result<Demand, Obstacle> {
    let unusable = || "has no value of the kind that its type needs".to_owned();
    let text = || value.as_str().filter(|text| !text.is_empty()).map(str::to_owned).ok_or_else(unusable);
    let rule = match kind {
        "equals" if value.is_null() => return Err(unusable()),
        "equals" if value.is_object() || value.is_array() => Rule::EqualsJson(value.clone()),
        "equals" => Rule::Equals(javascript::string(value)),
        "starts-with" => Rule::StartsWith(text()?),
        "regex" => match JsRegex::new(&text()?) {
            JsRegex::Usable(_) => Rule::Regex(text()?),
            JsRegex::Invalid(why) => return Ok(Demand::Impossible(format!("the pattern is not valid, since {why}"))),
            JsRegex::Unsupported => return Err("has a pattern that viva cannot match as JavaScript does".to_owned()),
        },
        "is-json" => Rule::IsJson(json_schema(value)?),
        "contains-json" => Rule::ContainsJson(json_schema(value)?),
        "levenshtein" => {
            Rule::Levenshtein { text: value.as_str().ok_or_else(unusable)?.to_owned(), most: threshold.unwrap_or(5.0) }
        }
        "latency" => Rule::Latency { most_ms: threshold.ok_or("has no `threshold`")? },
        "word-count" => {
            let [least, most] = ["min", "max"].map(|key| number(if value.is_object() { &value[key] } else { value }));
            if least.or(most).is_none() || least.zip(most).is_some_and(|(least, most)| least > most) {
                return Err(unusable());
            }
            Rule::Words { least, most }
        }
        _ => {
            let terms = match (value, kind.contains('-')) {
                (Value::String(list), true) => comma_separated(list).ok_or("has a quote that is not closed")?,
                (Value::Array(_), true) | (Value::String(_) | Value::Number(_), false) => {
                    as_list(value.clone()).iter().map(javascript::string).collect()
                }
                _ => return Err(unusable()),
            };
            if terms.is_empty() || terms.iter().any(String::is_empty) {
                return Err("has an empty value, which is found everywhere".to_owned());
            }
            Rule::Contains { terms, all: !kind.ends_with("-any"), any_case: kind.starts_with('i') }
        }
    };
    Ok(if is_inverse { Demand::False(rule) } else { Demand::True(rule) })
}

pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// Terms between commas. One in double quotes keeps its commas and spaces, and writes a quote as `""` or `\"`.
fn comma_separated(mut rest: &str) -> Option<Vec<String>> {
    let mut terms = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c| c == ',' || javascript::is_space(c));
        let Some(mut quoted) = rest.strip_prefix('"') else {
            if rest.is_empty() {
                return Some(terms);
            }
            let term;
            (term, rest) = rest.split_once(',').unwrap_or((rest, ""));
            terms.push(term.trim_matches(javascript::is_space).to_owned());
            continue;
        };
        let mut term = String::new();
        loop {
            let is_escape = ["\"\"", "\\\"", "\\\\"].iter().any(|escape| quoted.starts_with(escape));
            let mut chars = quoted[usize::from(is_escape)..].chars();
            let next = chars.next()?;
            quoted = chars.as_str();
            if next == '"' && !is_escape {
                break;
            }
            term.push(next);
        }
        terms.push(term);
        rest = Some(quoted.trim_start_matches(javascript::is_space))
            .filter(|rest| rest.is_empty() || rest.starts_with(','))?;
    }
}

/// promptfoo's validator reads draft 7, but minds the keywords beside a `$ref` as later drafts do.
fn json_schema(value: &Value) -> Result<Value, Obstacle> {
    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
    let written = match value {
        Value::String(text) => {
            yaml::single(text).map_err(|flaw| format!("has a schema that cannot be read: {}", flaw.problem))?.0
        }
        other => other.clone(),
    };
    let mut schema = match written {
        Value::Null => return Ok(true.into()),
        Value::Object(mut keywords) => {
            keywords.shift_remove("$schema");
            Value::Object(keywords)
        }
        _ => return Err("has a value that is no JSON Schema".to_owned()),
    };
    let is_known = |key: &str| {
        key.starts_with('$')
            || schema::KEYWORDS
                .split(' ')
                .chain(["title", "description", "definitions", "default", "examples"])
                .any(|known| known == key)
    };
    let unknown = schema.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).find(|key| !is_known(key));
    let nullable = schema.to_string().contains("\"nullable\":true").then_some("nullable");
    if let Some(name) = unknown.or(nullable).or(schema::passed_over(&schema).pop().map(|(_, name)| name)) {
        return Err(format!("has `{name}` in its schema, which viva does not know"));
    }
    if Schema::compile(&schema).is_err() {
        schema["$schema"] = DRAFT_7.into();
        Schema::compile(&schema).map_err(|error| format!("has a schema that cannot be used: {error}"))?;
    }
    Ok(schema)
}
