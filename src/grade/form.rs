//! Checks on the answer as a string: patterns, length and JSON.

use serde_json::Value;

use super::evidence::{nearest_sentences, passage};
use super::literal::SHOWN;
use super::{Evidence, Finding, Folded, Submission};
use crate::exam::FindingKind;
use crate::schema::Schema;

pub fn check(Submission { checks, answer, .. }: Submission<'_>) -> Vec<Finding> {
    let (form, text) = (&checks.form, answer.text.as_str());
    let mut findings = Vec::new();
    let patterns = form
        .must_match
        .iter()
        .map(|pattern| (pattern, true))
        .chain(form.must_not_match.iter().map(|pattern| (pattern, false)));
    for (pattern, wanted) in patterns {
        let failed = |message| Finding::failed(FindingKind::Pattern, pattern, message);
        findings.push(match crate::pattern::users(pattern, checks.matching.ignore_case) {
            Err(problem) => failed(problem.to_string()),
            Ok(compiled) if compiled.regex.is_match(text) == wanted => continue,
            Ok(_) if wanted => failed(format!("does not match /{pattern}/")).showing(nearest_sentences(
                text,
                &Folded::for_required(text),
                pattern,
            )),
            Ok(compiled) => failed(format!("matches the forbidden /{pattern}/"))
                .showing(compiled.regex.find_iter(text).take(SHOWN).map(|hit| passage(text, &hit.range()))),
        });
    }
    let length = || text.trim().chars().count();
    if let Some(least) = form.min_length.filter(|&least| length() < least) {
        let message = format!("has {} characters, and needs at least {least}", length());
        findings.push(Finding::failed(FindingKind::Length, "min_length", message).showing([opening(text)]));
    }
    if let Some(most) = form.max_length.filter(|&most| length() > most) {
        let message = format!("has {} characters, and may have at most {most}", length());
        let surplus =
            super::characters::forward(text, text.len() - text.trim_start().len(), most)..text.trim_end().len();
        findings.push(Finding::failed(FindingKind::Length, "max_length", message).showing([passage(text, &surplus)]));
    }
    if let Some(problem) = form.json_schema.as_ref().and_then(|schema| json_problem(text, schema)) {
        findings.push(Finding::failed(FindingKind::Json, "json", problem).showing([opening(text)]));
    }
    findings
}

fn opening(text: &str) -> Evidence {
    Evidence { hit: None, ..passage(text, &(0..text.len())) }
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

/// The inside of a code fence that is the whole text, or else the text.
pub fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.and_then(|inside| inside.split_once('\n')).map_or(text, |(_language, code)| code)
}
