//! A fixture's checks are read as they were meant, or refused with the spelling. None is dropped.

use serde_json::{Value, json};

use crate::support::{Workdir, reply};

/// The verdict on each answer, as the reply to the file's one case.
fn verdicts(name: &str, text: &str, answers: &[&str]) -> Value {
    let dir = Workdir::new();
    dir.write(name, text);
    let verdict = |(run, answer)| {
        let ran = dir.fed(&format!("run {name} --run-dir r{run}"), reply(&json!({"content": answer})));
        assert_ne!(ran.code, Some(2), "{text}: {ran:?}");
        dir.column(&format!("r{run}"), "verdict")[0].clone()
    };
    answers.iter().enumerate().map(verdict).collect()
}

/// A file of the run that these fixtures begin.
fn stored(part: &str, name: &str, text: &str) -> Value {
    let dir = Workdir::new();
    dir.write(name, text);
    dir.viva(&format!("start {name} --run-dir run")).exits(0);
    serde_json::from_str(&dir.read(&format!("run/{part}.json"))).unwrap()
}

fn rubrics(name: &str, text: &str) -> Value {
    stored("key", name, text)["open"]["rubrics"].take()
}

fn dry_run(name: &str, text: &str) -> crate::support::Ran {
    let dir = Workdir::new();
    dir.write(name, text);
    dir.viva(&format!("run {name} --dry-run"))
}

#[test]
fn a_forbidding_check_fires_however_it_was_spelled() {
    for (name, text, breach) in [
        ("c.jsonl", r#"{"q": "?", "must_not_match": "\bdays\b"}"#, "fail"),
        ("c.jsonl", r#"{"q": "?", "must_not_match": "\b\\d+ days"}"#, "fail"),
        ("c.jsonl", r#"{"q": "?", "must_not_match": "/DAYS/i"}"#, "fail"),
        ("c.jsonl", r#"{"q": "?", "must_not_match": "/\bDAYS\b/gi"}"#, "fail"),
        ("c.csv", "q,must_not_match\n?,/days/g", "fail"),
        ("c.yaml", "q: x\nmust_not_match: \"\\bdays\\b\"\n", "fail"),
        ("c.yaml", "q: x\nmust_not_match: |\n  \\bdays\\b\n", "fail"),
        ("c.yaml", "q: x\nmust_not_match: |\n  (?x) \\d+ \\s\n  days\n", "fail"),
        ("c.yaml", "q: x\nmust_not_contain: >\n  30\n  days\n", "undecided"),
        ("c.yaml", "turns:\n- q: x\n  must_not_contain:\n  - |+\n    days\n\n", "undecided"),
        ("c.csv", "q,must_not_contain\nx,\"{\"\"any_of\"\": [\"\"a year\"\", \"\"days\"\"]}\"", "undecided"),
    ] {
        assert_eq!(verdicts(name, text, &["In 30 days or so.", "Soon."]), json!([breach, "pass"]), "{text}");
    }
}

#[test]
fn what_only_looks_like_a_slip_is_kept_as_it_is() {
    let patterns = json!(["/static/img", "[\u{0}-\u{8}x]", "\u{1b}\\[", "^a$|^b$", "[$^]5", r"\\boxed", r"C:\\data"]);
    let terms = json!(["\nHuman:", "\u{1b}[0m", "/usr/bin", "<|end|>", "\u{0}"]);
    let checks =
        &rubrics("c.json", &json!({"q": "x", "must_not_match": patterns, "must_not_contain": terms}).to_string());
    assert_eq!(checks[0]["turns"][0]["form"]["must_not_match"], patterns);
    assert_eq!(checks[0]["turns"][0]["must_not_contain"], terms);
    assert_eq!(
        rubrics("c.yaml", "q: x\nmust_convey: >\n  It is kind.\n")[0]["turns"][0]["must_convey"][0],
        "It is kind.\n"
    );
}

#[test]
fn a_check_that_cannot_work_is_refused_with_the_spelling() {
    for (check, spelling) in [
        (r#""must_not_contain": "\frac""#, r#"write "\\frac""#),
        (r#""must_mention": "\boxed""#, r#"write "\\boxed""#),
        (r#""must_not_contain": "\bdays\b""#, "whole_word"),
        (r#""must_not_contain": "\\bdays\\b""#, "must_not_match"),
        (r#""must_not_contain": "/days/i""#, "must_not_match"),
        (r#""must_not_contain": "[\"a\", \"b\"]""#, "outer quotes"),
        (r#""must_not_match": "\frac""#, r#"write "\\frac""#),
        (r#""must_not_match": "/30 days/""#, "write `30 days`"),
        (r#""must_not_match": "\\\\bdays\\\\b""#, r"write `\bdays\b`"),
        (r#""must_not_match": "free|costs $100""#, r"`\$`"),
        (r#""must_match": "^\\w{1,500}$""#, "larger than the limit of 10 MiB"),
        (r#""must_match": [["a)(b", "c"]]"#, "not a usable"),
        (r#""must_have_sections": [["Aims", "Goals"]]"#, "takes no alternatives"),
        (r#""must_select_masters": {"any_of": ["a", "b"]}"#, "takes no alternatives"),
        (r#""must_select_pair": [["a", "b"], ["c", "d"]]"#, "takes no alternatives"),
        (r#""tools": ["a", "b"], "must_call": [["a", "b"]]"#, "takes no alternatives"),
        (r#""must_mention": {"any_of": ["a"], "none_of": ["b"]}"#, "`any_of` alone"),
        (r#""json_schema": {"name": "person", "schema": {"type": "object"}}"#, "any JSON would fit"),
        (r#""max_length": "1.000""#, "thousands marks"),
    ] {
        let ran = dry_run("c.jsonl", &format!("\n{{\"q\": \"x\", {check}}}"));
        ran.exits(2).says("c.jsonl, line 2").says(spelling).never_says("look-around");
    }
    dry_run("c.yaml", "q: x\nmust_not_contain: |\n  one\n  other\n").exits(2).says("write a list");
    dry_run("c.yaml", "q: x\nmust_not_match: \"\\alarm\"\n").exits(2).says(r#""\\alarm""#);
}

#[test]
fn a_forbidding_check_that_may_never_fire_is_warned_of() {
    let tool = json!({"name": "t", "parameters": {"properties": {"order": {}}}});
    for (case, warning) in [
        (json!({"q": "x", "must_not_match": "/days/"}), "with its slashes"),
        (json!({"q": "x", "must_not_contain": "days|weeks"}), "as one plain term"),
        (json!({"q": "x", "must_not_contain": "\times"}), r"`\times` with a tab"),
        (json!({"q": "x", "tools": tool, "must_not_call": {"tool": "t", "params": {"ordr": 1}}}), "`ordr`"),
    ] {
        dry_run("c.jsonl", &case.to_string()).exits(0).says("warning: c.jsonl, line 1").says(warning);
    }
}

#[test]
fn one_of_the_alternatives_is_enough() {
    for choice in [json!({"any_of": ["(?i)^cat", "dog$"]}), json!([["(?i)^cat", "dog$"]])] {
        let case = json!({"q": "x", "must_match": choice}).to_string();
        assert_eq!(verdicts("c.json", &case, &["Cats", "a dog", "a DOG"]), json!(["pass", "pass", "fail"]));
    }
    let case = json!({"q": "x", "must_convey": [["a", "b"], "c"], "must_not_match": [["d", "e"]]});
    let checks = &rubrics("c.json", &case.to_string())[0]["turns"][0];
    assert_eq!(checks["must_convey"], json!(["At least one of these holds: a OR b", "c"]));
    assert_eq!(checks["form"]["must_not_match"], json!(["d", "e"]));
}

#[test]
fn a_test_type_is_one_group_in_any_letter_case() {
    let cases =
        ["Boundary ", "Safety", "SAFETY"].map(|name| json!({"q": "x", "test_type": name, "difficulty": "Basic"}));
    let read = rubrics("c.json", &json!(cases).to_string());
    assert_eq!([0, 1, 2].map(|case| &read[case]["test_type"]), ["boundary", "Safety", "Safety"]);
    assert_eq!(read[0]["difficulty"], "basic");
}

#[test]
fn quoted_numbers_and_flags_and_documents_saved_as_lines_are_read() {
    let plain = json!({"q": "x", "max_length": 400, "min_length": 2, "ignore_case": true, "must_be_json": false});
    let quoted =
        json!({"q": "x", "max_length": "400", "min_length": " 2.0", "ignore_case": "True", "must_be_json": "no"});
    let expected = rubrics("c.jsonl", &format!("{plain}\n{plain}"));
    for text in [
        format!("{quoted}\n{quoted}"),
        format!("[{plain}, {plain}]"),
        format!("{:#}", json!([plain, plain])),
        format!("{plain:#}\n{plain:#}"),
        format!("{plain}\n{plain:#}"),
        json!({"cases": [plain, plain]}).to_string(),
    ] {
        assert_eq!(rubrics("c.jsonl", &text), expected, "{text}");
    }
    dry_run("c.jsonl", "[\n{\"q\": \"x\"},\n{\"q\" \"y\"}\n]").exits(2).says("line 3");
}

#[test]
fn a_comment_that_takes_the_end_of_a_text_is_noted_and_no_other() {
    let lines = [
        ("# 1 of 2", false),
        ("- q: What is item # 4?", true),
        ("  must_mention:", false),
        ("    - within #4417", true),
        ("    - tent # a remark", false),
        ("    - tarp  # 2 of these", false),
        ("    - 'a #1' # quoted", false),
        ("  topic: order #9", true),
        ("  colour: #fff", true),
        ("  max_length: 400 #characters", false),
        ("- turns: # three", false),
        ("    - 请问 #4417", true),
        ("    - q: Press the # key", true),
        ("    - q: |", false),
        ("        q: Where is order #4417?", false),
        ("      must_convey: It is one line", false),
        ("        and then #2", true),
    ];
    let said = dry_run("c.yaml", &lines.map(|(line, _)| line).join("\n")).exits(0).stderr;
    for (number, (line, is_cut)) in (1..).zip(lines) {
        assert_eq!(said.contains(&format!("line {number}: ` #`")), is_cut, "{line}\n{said}");
    }
}

#[test]
fn a_tool_may_be_declared_as_any_provider_has_it() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let tools = json!([
        {"name": "a", "parameters": schema, "strict": true, "result": "r"},
        {"type": "function", "function": {"name": "b", "parameters": schema, "strict": true}, "result": "r"},
        {"type": "function", "name": "c", "parameters": schema, "strict": true, "result": "r"},
        {"type": "custom", "name": "d", "input_schema": schema, "strict": true, "cache_control": {}, "result": "r"},
        {"name": "e", "parametersJsonSchema": schema, "behavior": "BLOCKING", "strict": "true", "result": "r"},
    ]);
    let paper = stored("paper", "c.json", &json!({"q": "x", "tools": tools, "must_call": "a"}).to_string());
    let expected = ["a", "b", "c", "d", "e"]
        .map(|name| json!({"name": name, "description": "", "parameters": schema, "strict": true, "result": "r"}));
    assert_eq!(paper["cases"][0]["tools"], json!(expected));
    dry_run("c.json", r#"{"q": "x", "tools": {"name": "a", "paramters": {}}}"#).exits(2).says("paramters");
}

#[test]
fn a_check_beside_the_turns_and_the_same_in_a_turn_both_hold() {
    let last = |mut case: Value, mut own: Value| {
        own["q"] = "two".into();
        (case["turns"], case["tools"]) = (json!(["one", own]), json!(["t"]));
        rubrics("c.json", &case.to_string())[0]["turns"][1].take()
    };
    let form =
        last(json!({"max_length": 9, "min_length": 5}), json!({"max_length": "90", "min_length": 2}))["form"].take();
    assert_eq!([&form["min_length"], &form["max_length"]], [5, 9]);
    assert_eq!(last(json!({"max_length": 9}), json!({"max_length": null}))["form"]["max_length"], 9);
    assert_eq!(last(json!({"must_be_json": true}), json!({"must_be_json": false}))["form"]["json_schema"], true);
    let (a, b) = (json!({"required": ["a"]}), json!({"required": ["b"]}));
    assert_eq!(
        last(json!({"json_schema": a}), json!({"json_schema": b}))["form"]["json_schema"],
        json!({"allOf": [a, b]})
    );
    let cited = last(json!({"must_cite_any_of": ["a", "b"]}), json!({"must_cite_any_of": ["c", "d"]}));
    assert_eq!(cited["must_cite"], json!([["a", "b"], ["c", "d"]]));

    let calls =
        |shared: Value, own: Value| last(json!({"must_call": shared}), json!({"must_call": own}))["must_call"].take();
    let [any, one, two] =
        [json!({}), json!({"n": 1}), json!({"n": 2})].map(|params| json!({"tool": "t", "params": params}));
    assert_eq!(calls(json!("t"), json!({"name": "t"})), json!([any]));
    assert_eq!(calls(json!("t"), json!([one])), json!([one]));
    assert_eq!(calls(json!(["t", "t"]), json!("t")), json!([any, any]));
    assert_eq!(calls(json!([one]), json!([two])), json!([one, two]));
}

#[test]
fn the_audit_is_a_cases_check_only_where_it_has_no_other() {
    let cases = json!([
        {"q": "x", "must_cite_only_existing_sources": true},
        {"q": "x", "must_cite_only_existing_sources": true, "must_mention": "a"},
        {"q": "x", "must_cite_only_existing_sources": false},
    ]);
    let read = rubrics("c.json", &cases.to_string());
    assert_eq!(json!([0, 1, 2].map(|case| &read[case]["citations_only"])), json!([true, null, null]));
}

#[test]
fn an_assertion_that_is_more_than_words_is_kept_whole() {
    let typed = json!([
        {"text": "Has no key", "type": "script", "pattern": "sk-"},
        {"description": "Writes it", "type": "script", "path": "a.txt"},
        {"type": "script", "check": "test -f a.txt"},
    ]);
    let prose = json!({"id": 1, "text": "Is kind", "type": "semantic", "pattern": null});
    let evals = json!({"evals": [{"prompt": "x", "assertions": typed, "expectations": [prose]}]});
    let rubric = &rubrics("evals.json", &evals.to_string())[0];
    assert_eq!(rubric["tags"], json!({"assertion script": typed}));
    assert_eq!(rubric["turns"][0]["must_convey"], json!(["Is kind"]));
}

#[test]
fn nothing_beside_a_list_of_cases_is_dropped_in_silence() {
    let read = rubrics("c.json", r#"{"version": 2, "assert": ["a"], "cases": [{"q": "x"}, {"q": "y"}]}"#);
    assert_eq!([&read[0]["tags"], &read[1]["tags"]], [&json!({"assert": ["a"]}); 2]);
    let mixed = "- q: a\n---\n---\nq: b\n---\nevals:\n- prompt: c\n  assertions: [d]\n";
    assert_eq!(rubrics("c.yaml", mixed)[2]["turns"][0]["must_convey"], json!(["d"]));
    let lent = "common:\n  must_not_contain: &bad [z]\ncases:\n- {q: x, must_not_contain: *bad}\n";
    assert_eq!(rubrics("c.yaml", lent)[0]["turns"][0]["must_not_contain"], json!(["z"]));
    for (name, text, complaint) in [
        ("c.json", r#"{"cases": [{"q": "x"}], "cases": [{"q": "y"}]}"#, "`cases` is given twice"),
        ("c.json", r#"{"must_mentoin": "a", "cases": [{"q": "x"}]}"#, "`must_mentoin` beside"),
        ("c.json", r#"{"all": {"must_mention": "a"}, "cases": [{"q": "x"}]}"#, "`all` beside"),
        ("c.json", r#"{"evals": [{"q": "x", "prompt": "y"}]}"#, "both `q` and `prompt`"),
        ("c.yaml", "defaults: &unused {must_mention: a}\ncases: [{q: x}]", "`defaults` beside"),
        ("c.yaml", "cases: [{q: x}]\n---\nmust_mention: a\ncases: [{q: y}]", "line 3: has `must_mention` beside"),
        ("c.yaml", "cases: [{q: x}]\n---\n- q: y\n- q: 5\n", "line 4: expected a non-empty"),
        ("c.csv", "q,expected,Expected\nx,a,b\n", "two columns give `expected`"),
        ("c.csv", "q,must_mention\nx,a\nq,must_not_contain\ny,b\n", "line 3: a second header"),
    ] {
        dry_run(name, text).exits(2).says(complaint);
    }
    dry_run("c.json", r#"{"cases": [{"q": "x"}], "hard": [{"q": "y"}]}"#).exits(0).says("under `hard` are left out");
    let sorted = "Title\nA tent?,dry\nq,must_mention\nWell?,a\n";
    dry_run("c.csv", sorted).exits(0).says("warning: c.csv, line 2: this row is above").never_says("line 1");
}
