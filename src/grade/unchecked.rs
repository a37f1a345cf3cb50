//! What a case only seems to check.

use std::borrow::Cow;

use serde_json::Value;

use super::{Check, CheckRun, Checks, Finding, Means, Rubric, Sources};
use crate::exam::FindingKind;

/// The `term` of the finding on a case that has no check at all.
pub const NO_CHECK: &str = "checks";

/// What stands before the name of another tool's assertion, in the tag that keeps it.
pub const ASSERTION: &str = "assertion ";

/// The open findings that a case has whatever its answer: what it expects and viva cannot check, or
/// else that it checks nothing.
pub fn unchecked(rubric: &Rubric, sources: &Sources) -> Vec<Finding> {
    let open = |term: &str, message: String| Finding::open(FindingKind::Unchecked, term, message);
    // Beside statements, an Agent Skill's `expected_output` only sums them up.
    let has_statements = rubric.turns.iter().any(|checks| !checks.must_convey.0.is_empty());
    let expected = rubric
        .tags
        .iter()
        .filter(|(key, value)| holds_an_expectation(key, value) && !(has_statements && *key == "expected_output"));
    let unread = |key: &String| match key.strip_prefix(ASSERTION) {
        Some(name) => format!("viva has no check for the assertion `{name}`; write it as a statement or as a check"),
        None => format!(
            "`{key}` holds an expectation that viva does not check; write it as a check, or rename it `tag_{key}`"
        ),
    };
    let mut findings: Vec<Finding> = expected.map(|(key, _)| open(key, unread(key))).collect();
    let gaps = rubric.turns.iter().flat_map(|checks| checks.gaps(checks.matching));
    findings.extend(gaps.map(|(term, why)| open(&term, why)));
    if findings.is_empty()
        && audit_as_check(rubric, sources).is_empty()
        && rubric.turns.iter().all(|checks| checks.runs(checks.matching).is_empty())
    {
        findings
            .push(open(NO_CHECK, "the case has no check; add one such as `must_mention` or `must_convey`".to_owned()));
    }
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.term.clone()));
    findings
}

/// The checks that a run with these means can make, and an open finding for each of the rest.
pub fn fitted<'a>(checks: &'a Checks, means: &Means<'_>) -> (Cow<'a, Checks>, Vec<Finding>) {
    let mut checks = Cow::Borrowed(checks);
    let dropped = if checks.needs_means() { checks.to_mut().fit(means) } else { Vec::new() };
    (checks, dropped.into_iter().map(|(term, why)| Finding::open(FindingKind::Unchecked, term, why)).collect())
}

/// The citation audit, where the fixture makes it the case's one check and it can be made.
pub fn audit_as_check(rubric: &Rubric, sources: &Sources) -> Vec<CheckRun> {
    let can_audit = sources.shelves.iter().any(|bibliography| !bibliography.works.is_empty());
    CheckRun::flag("must_cite_only_existing_sources", rubric.citations_only && can_audit)
}

fn holds_an_expectation(key: &str, value: &Value) -> bool {
    match value {
        _ if key.starts_with("tag_") => false,
        // They went into the question and the checks.
        Value::Object(_) if key == "vars" => false,
        Value::Object(members) if !names_an_expectation(key) => {
            members.iter().any(|(key, value)| holds_an_expectation(key, value))
        }
        Value::Null => false,
        Value::String(text) if text.trim().is_empty() => false,
        Value::Array(items) if items.is_empty() => false,
        Value::Object(members) if members.is_empty() => false,
        _ => names_an_expectation(key),
    }
}

/// Whether datasets and other tools use such a key for what the answer should be.
pub fn names_an_expectation(key: &str) -> bool {
    const ALONE: &str = "a reference output response completion check keyword regex equal grader validator label";
    const FIRST: &str =
        "assert expect ideal forbid prohibited banned gold correct required rubric criteri answerkey groundtruth";
    const LAST: &str = "answer target truth solution rubric criteria criterion expected expectation assertion ideal";
    let name: String = key.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
    let singular = name.strip_suffix('s').unwrap_or(&name);
    let commands = |verb: &&str| name.starts_with(verb) && !key.chars().nth(verb.len()).is_some_and(char::is_lowercase);
    ALONE.split(' ').any(|word| word == singular)
        || ["must", "should"].iter().any(commands)
        || FIRST.split(' ').any(|word| name.starts_with(word))
        || (LAST.split(' ').any(|word| singular.ends_with(word)) && !singular.ends_with("resolution"))
        || ["答案", "期望", "预期", "預期"].iter().any(|word| name.contains(word))
}
