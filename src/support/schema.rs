//! Users' JSON Schemas.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use super::excerpt;

pub struct Schema {
    schemas: Schemas,
    root: SchemaIndex,
}

impl Schema {
    /// A schema can refer to no file and no URL. The error is one line.
    pub fn compile(schema: &Value) -> Result<Self, String> {
        const NAME: &str = "viva:///json_schema";
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        compiler.enable_content_assertions();
        let on_one_line = |error| excerpt(&format!("{error:#}"), 400);
        compiler.add_resource(NAME, schema.clone()).map_err(on_one_line)?;
        Ok(Self { root: compiler.compile(NAME, &mut schemas).map_err(on_one_line)?, schemas })
    }

    /// The first few ways in which `value` does not fit.
    pub fn problems(&self, value: &Value, most: usize) -> Vec<String> {
        let mut problems = Vec::new();
        self.schemas.validate(value, self.root).err().inspect(|error| collect(error, most, &mut problems));
        problems
    }
}

/// The keywords by which a schema can refuse something, apart from those that begin with `$`.
pub const KEYWORDS: &str = "type enum const format pattern properties patternProperties additionalProperties \
    propertyNames required dependencies dependentRequired dependentSchemas minProperties maxProperties items prefixItems \
    additionalItems contains minContains maxContains minItems maxItems uniqueItems minLength maxLength minimum maximum \
    exclusiveMinimum exclusiveMaximum multipleOf allOf anyOf oneOf not if then else unevaluatedItems unevaluatedProperties";

/// What the validator passes over, though it was meant to bind: each `format` that it does not know, each keyword
/// that is nearly one of its own or is of a later draft, and each property that stands outside `properties`.
pub fn passed_over(schema: &Value) -> Vec<(&'static str, &str)> {
    const SINCE_2019: &[&str] = &[
        "prefixItems",
        "dependentRequired",
        "dependentSchemas",
        "minContains",
        "maxContains",
        "unevaluatedItems",
        "unevaluatedProperties",
    ];
    let too_new = match schema["$schema"].as_str().unwrap_or_default() {
        draft if draft.contains("/draft-0") => SINCE_2019,
        draft if draft.contains("/2019-09/") => &SINCE_2019[..1],
        _ => &[],
    };
    passed_over_in(schema, too_new)
}

fn passed_over_in<'a>(schema: &'a Value, too_new: &[&str]) -> Vec<(&'static str, &'a str)> {
    const NOTES: [&str; 7] =
        ["errorMessage", "default", "example", "examples", "contentSchema", "definitions", "components"];
    const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
    let passed_over = |inner| passed_over_in(inner, too_new);
    const FORMATS: &str = "date date-time duration email hostname idn-email idn-hostname ipv4 ipv6 iri iri-reference \
        json-pointer period regex relative-json-pointer time uri uri-reference uri-template uuid";
    let Value::Object(keywords) = schema else {
        return schema.as_array().into_iter().flatten().flat_map(passed_over).collect();
    };
    // Formats bind only strings, so OpenAPI's `int32` and the like promise nothing.
    let is_number = ["integer", "number"].iter().any(|kind| schema["type"] == *kind);
    let format =
        schema["format"].as_str().filter(|format| !is_number && !FORMATS.split(' ').any(|known| known == *format));
    let mut found = Vec::from_iter(format.map(|format| ("format", format)));
    for (keyword, inner) in keywords {
        let edits = KEYWORDS.split(' ').map(|known| strsim::osa_distance(known, keyword)).min().unwrap_or_default();
        let is_a_note = NOTES.contains(&keyword.as_str()) || keyword.starts_with("x-") || keyword.starts_with('$');
        let is_a_property = edits > 0
            && !is_a_note
            && !keywords.contains_key("$ref")
            && TYPES.iter().any(|kind| inner["type"] == *kind);
        let is_lost = (1..=keyword.len() / 5).contains(&edits) || is_a_property || too_new.contains(&keyword.as_str());
        found.extend(is_lost.then_some(("keyword", keyword.as_str())));
        match keyword.as_str() {
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
                found.extend(inner.as_object().into_iter().flatten().flat_map(|(_, named)| passed_over(named)));
            }
            "const" | "enum" | "dependencies" | "dependentRequired" => {}
            _ => found.extend((edits == 0).then(|| passed_over(inner)).into_iter().flatten()),
        }
    }
    found
}

fn collect(error: &ValidationError<'_, '_>, most: usize, problems: &mut Vec<String>) {
    if error.causes.is_empty() && problems.len() < most {
        let place = Some(error.instance_location.to_string()).filter(|place| !place.is_empty());
        problems.push(excerpt(
            &format!("{}{}", place.map(|place| format!("at {place}, ")).unwrap_or_default(), error.kind),
            200,
        ));
    }
    error.causes.iter().for_each(|cause| collect(cause, most, problems));
}
