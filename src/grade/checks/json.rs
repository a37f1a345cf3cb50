//! `must_be_json` and `json_schema`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Binds, Check, Field, Fields, Shape, Turn, field};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer, SHOWN};
use crate::support::{Flaw, Schema, schema, unfenced};

/// `true`, the schema that anything fits, asks only for valid JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustBeJson(Option<Value>);

impl Check for MustBeJson {
    fn fields() -> Vec<Field> {
        vec![
            field("must_be_json", Shape::Flag, Binds::Last, "The answer is valid JSON."),
            field("json_schema", Shape::Schema, Binds::Last, "The answer is JSON that fits this schema.").merging(both),
        ]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let any_json = turn.keys.flag("must_be_json")?.then_some(Value::Bool(true));
        let Some(schema) = turn.keys.take("json_schema").or(any_json) else { return Ok(Self(None)) };
        if let Err(error) = Schema::compile(&schema) {
            let fix = "write the schema itself here; it cannot refer to files or URLs";
            return Err(Flaw::new(format!("`json_schema` is not a usable JSON Schema: {error}"), fix));
        }
        let is_keyword =
            |key: &String| key.starts_with('$') || schema::KEYWORDS.split(' ').any(|keyword| keyword == key);
        if schema.as_object().is_some_and(|keys| !keys.is_empty() && !keys.keys().any(is_keyword)) {
            let fix = r#"write the schema itself, such as {"type": "object", "required": ["name"]}"#;
            return Err(Flaw::new("`json_schema` has no keyword that checks anything, so any JSON would fit", fix));
        }
        Ok(Self(Some(schema)))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::flag(if self.0 == Some(true.into()) { "must_be_json" } else { "json_schema" }, self.0.is_some())
    }

    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        let gap = |(part, name): (_, &str)| {
            (
                name.to_owned(),
                format!("the schema's {part} `{name}` is not one that viva knows, in that place and draft"),
            )
        };
        self.0.iter().flat_map(schema::passed_over).map(gap).collect()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        if let Some(problem) = self.0.as_ref().and_then(|schema| json_problem(answer.text, schema)) {
            assessment.failures.push(Finding::failed(FindingKind::Json, "json", problem).showing([answer.opening()]));
        }
    }
}

fn both(shared: Value, own: Value, _: &mut Fields) -> Result<Value, Flaw> {
    if [&shared, &own].iter().any(|schema| schema.to_string().contains("\"$ref\"")) {
        let problem = "`json_schema` stands both beside `turns` and in the last turn, and one has a `$ref`";
        return Err(Flaw::new(problem, "write one schema"));
    }
    Ok(json!({"allOf": [shared, own]}))
}

fn json_problem(text: &str, schema: &Value) -> Option<String> {
    let value: Value = match serde_json::from_str(unfenced(text)) {
        Ok(value) => value,
        Err(error) => return Some(format!("is not valid JSON: {error}")),
    };
    let problems = match Schema::compile(schema) {
        Ok(schema) => schema.problems(&value, SHOWN),
        Err(error) => return Some(format!("the schema cannot be used: {error}")),
    };
    (!problems.is_empty()).then(|| format!("does not fit the schema: {}", problems.join("; ")))
}
