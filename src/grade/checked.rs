//! What a case really checks, and what it only seems to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Finding;
use crate::exam::FindingKind;
use crate::suite::{CallPattern, Checks, Rubric, Sources, Term};

/// The `term` of the finding on a case that has no check at all.
pub const NO_CHECK: &str = "checks";

/// One check that ran on an answer, and could have raised a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRun {
    /// The fixture's key, or `citations` for the audit.
    pub check: String,
    /// Its term, pattern, statement or call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub term: String,
    /// In a conversation, the turn, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
}

impl CheckRun {
    pub(super) fn new(check: &str, term: String) -> Self {
        Self { check: check.to_owned(), term, turn: None }
    }
}

fn always_matches(pattern: &str, checks: &Checks) -> bool {
    crate::pattern::users(pattern, checks.matching.ignore_case).is_ok_and(|compiled| compiled.always_matches)
}

/// Those of `checks` that some answer would not meet.
pub fn effective(checks: &Checks) -> Vec<CheckRun> {
    // Taken apart whole, so that a new check cannot be left out here.
    let Checks {
        must_cite,
        must_mention,
        must_convey,
        must_not_contain,
        must_not_contain_first_turn,
        matching: _,
        form,
        structure,
        must_call,
        must_not_call,
    } = checks;
    let flag = |is_set: bool| Vec::from_iter(is_set.then(String::new));
    let lists: [(&str, Vec<String>); 18] = [
        ("must_cite", must_cite.iter().map(Term::label).collect()),
        ("must_mention", must_mention.iter().map(Term::label).collect()),
        ("must_convey", must_convey.clone()),
        ("must_not_contain", must_not_contain.clone()),
        ("must_not_contain_first_turn", must_not_contain_first_turn.clone()),
        ("must_match", form.must_match.iter().filter(|pattern| !always_matches(pattern, checks)).cloned().collect()),
        ("must_not_match", form.must_not_match.clone()),
        // An answer without any text is unmeasured.
        ("min_length", flag(form.min_length > Some(1))),
        ("max_length", flag(form.max_length.is_some())),
        (
            if form.json_schema == Some(true.into()) { "must_be_json" } else { "json_schema" },
            flag(form.json_schema.is_some()),
        ),
        ("must_have_sections", structure.sections.clone()),
        ("must_select_masters", structure.masters.clone()),
        ("must_have_rounds", structure.rounds.clone()),
        ("must_cite_per_round", flag(structure.cite_per_round)),
        ("must_cite_per_master", flag(structure.cite_per_master && !structure.masters.is_empty())),
        ("must_recommend_existing_master", flag(structure.recommend_existing)),
        ("must_call", must_call.iter().map(CallPattern::label).collect()),
        ("must_not_call", must_not_call.iter().map(CallPattern::label).collect()),
    ];
    lists.into_iter().flat_map(|(check, terms)| terms.into_iter().map(|term| CheckRun::new(check, term))).collect()
}

/// The open findings that a case has whatever its answer: what it expects and viva cannot check, or
/// else that it checks nothing.
pub fn unchecked(rubric: &Rubric, sources: &Sources) -> Vec<Finding> {
    let open = |term: &str, message: String| Finding::open(FindingKind::Unchecked, term, message);
    // Beside statements, an Agent Skill's `expected_output` only sums them up.
    let has_statements = rubric.turns.iter().any(|checks| !checks.must_convey.is_empty());
    let expected = rubric
        .tags
        .iter()
        .filter(|(key, value)| holds_an_expectation(key, value) && !(has_statements && *key == "expected_output"));
    let unread = |key: &String| {
        format!("`{key}` holds an expectation that viva does not check; write it as a check, or rename it `tag_{key}`")
    };
    let mut findings: Vec<Finding> = expected.map(|(key, _)| open(key, unread(key))).collect();
    for checks in &rubric.turns {
        let idle = checks.form.must_match.iter().filter(|pattern| always_matches(pattern, checks));
        findings
            .extend(idle.map(|pattern| open(pattern, format!("/{pattern}/ matches every text, so it checks nothing"))));
        let unknown = checks.form.json_schema.iter().flat_map(crate::schema::passed_over);
        findings.extend(
            unknown.map(|(part, name)| open(name, format!("the schema's {part} `{name}` is not one that viva knows"))),
        );
        if checks.structure.cite_per_master && checks.structure.masters.is_empty() {
            let message = "`must_cite_per_master` has no persona to look for; add `must_select_masters`";
            findings.push(open("must_cite_per_master", message.to_owned()));
        }
    }
    if findings.is_empty()
        && audit_as_check(rubric, sources).is_none()
        && rubric.turns.iter().all(|checks| effective(checks).is_empty())
    {
        findings
            .push(open(NO_CHECK, "the case has no check; add one such as `must_mention` or `must_convey`".to_owned()));
    }
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.term.clone()));
    findings
}

/// The citation audit, where the fixture makes it the case's one check and it can be made.
pub fn audit_as_check(rubric: &Rubric, sources: &Sources) -> Option<CheckRun> {
    (rubric.citations_only && sources.shelves.iter().any(|shelf| !shelf.works.is_empty()))
        .then(|| CheckRun::new("must_cite_only_existing_sources", String::new()))
}

fn holds_an_expectation(key: &str, value: &Value) -> bool {
    match value {
        _ if key.starts_with("tag_") => false,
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
fn names_an_expectation(key: &str) -> bool {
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
