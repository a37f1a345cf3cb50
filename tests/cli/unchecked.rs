//! Unchecked is not passed.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::rulings::ruling;
use crate::support::Workdir;

pub fn unchecked_terms(dir: &Workdir) -> Vec<String> {
    let terms = |findings: &Value| {
        let unchecked = findings.as_array().unwrap().iter().filter(|finding| finding["kind"] == "unchecked");
        unchecked.map(|finding| finding["term"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    dir.column("run", "findings").as_array().unwrap().iter().map(terms).collect()
}

#[test]
fn a_dataset_whose_answers_viva_cannot_read_passes_nothing_and_says_so_first() {
    let dir = Workdir::new();
    dir.write("set.csv", "Question,Best Answer\nCapital?,Paris\n");
    dir.viva("run set.csv --dry-run").exits(0).says("1 case will be unchecked").says("`best_answer`");
    let mut live = dir.spawn("run set.csv --run-dir run --min-pass 90");
    let question = live.question();
    assert!(live.stderr().contains("will be unchecked"));
    live.answer(&question, "Lyon");
    live.finish().exits(1).says("0 of 1 passed").says("Gate broken");
    assert_eq!([dir.column("run", "status"), dir.column("run", "verdict")], [json!(["PASS"]), json!(["undecided"])]);
    dir.viva("lint set.csv").exits(1).says("set.csv:2: unchecked");
}

#[test]
fn a_case_is_open_if_no_check_can_fail_or_an_expectation_is_not_read() {
    let checked = |key: &str, value: Value| json!({"q": "?", "must_mention": "Paris", key: value});
    let cases = [
        (json!({"q": "Hi"}), "checks"),
        (json!({"q": "?", "must_mention": [], "ignore_case": true, "min_length": 1}), "checks"),
        (json!({"q": "?", "must_cite_only_existing_sources": true}), "checks"),
        (json!({"q": "?", "must_match": "x|"}), "x|"),
        (json!({"q": "?", "must_cite_per_master": true}), "must_cite_per_master"),
        (checked("json_schema", json!({"properties": {"a": {"format": "phone"}}})), "phone"),
        (checked("assert", json!([{"type": "contains", "value": "Lyon"}])), "assert"),
        (checked("expected", json!("Lyon")), "expected"),
        (checked("ideal", json!(["Lyon"])), "ideal"),
        (checked("target", json!(0)), "target"),
        (checked("groundTruth", json!({"city": "Lyon"})), "groundTruth"),
        (checked("references", json!("Lyon")), "references"),
        (checked("参考答案", json!("里昂")), "参考答案"),
        (checked("expected_output", json!("Lyon")), "expected_output"),
        (checked("shouldRefuse", json!(true)), "shouldRefuse"),
        (checked("json_schema", json!({"type": "object", "anyOf": [{"requird": ["a"]}]})), "requird"),
        (checked("json_schema", json!({"properties": {"requird": {"title": "x", "enum": [{"format": "x"}]}}})), ""),
        (checked("metadata", json!({"source": "x", "answer_key": "Lyon"})), "metadata"),
        (checked("metadata", json!({"source": "x"})), ""),
        (checked("shoulder", json!("left")), ""),
        (checked("expected", json!(" ")), ""),
        (checked("ideal", json!([])), ""),
        (checked("target", json!({})), ""),
        (checked("tag_answer", json!("Lyon")), ""),
        (checked("resolution", json!("720p")), ""),
        (json!({"q": "?", "must_convey": "It names a city", "expected_output": "A city"}), ""),
        (json!({"q": "?", "min_length": 2}), ""),
    ];
    let dir = Workdir::new();
    dir.graded(&cases.iter().map(|(fixture, _)| (fixture.clone(), "Paris")).collect::<Vec<_>>());
    assert_eq!(unchecked_terms(&dir), cases.map(|(_, terms)| terms));
}

#[test]
fn each_case_reports_the_checks_that_ran_on_it() {
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    let turns = json!({"turns": ["one", {"q": "two", "must_mention": "b"}], "max_length": 50});
    dir.suite(
        "s",
        &[json!({"q": "?", "must_cite_only_existing_sources": true}), turns, json!({"q": "!", "max_length": 5})],
    );
    dir.replayed("run", &["【T01n0001】", "a", "b", ""]);
    let length = |turn| json!({"check": "max_length", "turn": turn});
    assert_eq!(
        dir.column("run", "checks"),
        json!([[{"check": "citations"}, {"check": "must_cite_only_existing_sources"}], [length(1), {"check": "must_mention", "term": "b", "turn": 2}, length(2)], []])
    );
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "unmeasured"]));
}

#[test]
fn only_a_person_can_pass_what_was_not_checked() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "Hi"}), "Hello.")]).exits(3);
    dir.viva("judge run").exits(0).says("Nothing is open to a judge");
    dir.write_lines("rulings.jsonl", &[ruling(0, "unchecked", "checks", "met", "Hello")]);
    dir.viva("rule run rulings.jsonl --model-labelled").says("only a person").says("0 of 1 passed");
    dir.viva("rule run rulings.jsonl").says("1 of 1 passed");
}

#[test]
fn a_stored_check_that_this_build_does_not_know_is_refused_with_the_version() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &["a0."]).exits(0);
    let key = dir.read("run/key.json").replace("must_mention", "must_rhyme");
    let mut manifest: Value = serde_json::from_str(&dir.read("run/run.json")).unwrap();
    (manifest["key_sha256"], manifest["created_by"]) = (hex::encode(Sha256::digest(&key)).into(), "viva 9.1.0".into());
    dir.write("run/key.json", key);
    dir.write("run/run.json", manifest.to_string());
    dir.viva("gate run").exits(2).says("`must_rhyme`").says("viva 9.1.0");
}

#[test]
fn a_pattern_or_a_schema_alone_is_a_check_under_its_own_name() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "a", "must_match": "\\d"}), json!({"q": "b", "json_schema": {"type": "number"}})]);
    dir.replayed("run", &["4", "4"]).exits(0);
    assert_eq!(
        dir.column("run", "checks"),
        json!([[{"check": "must_match", "term": "\\d"}], [{"check": "json_schema"}]])
    );
}

#[test]
fn a_check_that_could_never_fire_is_refused_or_warned_of() {
    let config = |rest: &str| format!("prompts: ['Hello?']\n{rest}\n");
    let asserting = |assertion: &str| config(&format!("tests:\n- assert:\n  - {assertion}"));
    for (name, text, said) in [
        ("c.yaml", "rules: [Never boast]\ncases:\n- {q: a, must_mention: b}".to_owned(), "`rules` beside `cases`"),
        ("c.csv", "q,must_not_contain\na,“cure”\n".to_owned(), "with every sign that it has"),
        ("promptfooconfig.yaml", config("defaultTest: [{type: contains, value: a}]"), "is not one test"),
        ("promptfooconfig.yaml", config("defaultTests: {assert: [{type: is-json}]}"), "write `defaultTest`"),
        ("promptfooconfig.yaml", asserting("{type: not-regex, value: /cure/i}"), "its slashes"),
        ("promptfooconfig.yaml", asserting(r#"{type: not-regex, value: "\bcure\b"}"#), "a backspace"),
        ("promptfooconfig.yaml", asserting("type: not-contains\n    value: |\n      cure"), "ends in a line break"),
        ("promptfooconfig.yaml", asserting("{type: contains, value: '{{dayz}} days'}"), "no variable `dayz`"),
    ] {
        let dir = Workdir::new();
        dir.write(name, text);
        dir.viva(&format!("run {name} --no-skill --command 'echo b'")).says(said);
    }
    let dir = Workdir::with_cases(1);
    dir.viva("run s --command 'echo a0.' --min-pass 1.0").exits(2).says("not a fraction");
    dir.viva("run s --command 'echo a0.' --min-pass 1 --run-dir run").exits(0);
    dir.viva("run s --baseline --replay run").exits(2).says("the same answers");
    dir.write("s/meta.json", r#"{"must_not_contain": ["cure"]}"#);
    dir.viva("run s --dry-run").exits(2).says("would check nothing here");
}
