//! Other people's formats as they are really saved: each gives what the clean file gives, or names the cause.

use serde_json::{Value, json};

use crate::support::{Ran, Workdir, column, reply};

const CONFIG: &str = "promptfooconfig.yaml";

fn with(files: &[(&str, &str)]) -> Workdir {
    let dir = Workdir::new();
    files.iter().for_each(|(name, text)| dir.write(name, text));
    dir
}

/// Runs the first file with a candidate that repeats each question, and gives the questions and the verdicts.
fn echoed(files: &[(&str, &str)]) -> (Value, Ran) {
    let ran = with(files).viva(&format!("run {} --command cat --json", files[0].0));
    assert_ne!(ran.code, Some(2), "{files:?}: {ran:?}");
    (json!([column(&ran.json(), "question"), column(&ran.json(), "verdict")]), ran)
}

fn refused(files: &[(&str, &str)]) -> Ran {
    with(files).viva(&format!("run {} --dry-run", files[0].0)).exits(2)
}

#[test]
fn json_may_have_comments_and_trailing_commas() {
    let eval = r#"{"prompt": "http://a/* #1,]", /* why */ "assertions": [{"type": "contains", "value": "//a",},],}"#;
    let test = r#"{"vars": {"x": "http://a/* #1,]"}, "assert": [{"type": "contains", "value": "//a"},],} // why"#;
    let naming = |name: &str| format!("prompts: '{{{{x}}}}'\ntests: {name}");
    for files in [
        &[("evals.json", &*format!("// Exported\n{{\"evals\": [{eval},],}}"))][..],
        &[("evals.jsonl", &format!("/* Two\nlines */\n{eval}\n"))],
        &[("promptfooconfig.json", &format!("// Exported\n{{\"prompts\": [\"{{{{x}}}}\",], \"tests\": [{test}\n]}}"))],
        &[(CONFIG, &naming("t.json")), ("t.json", &format!("// Exported\n[{test}\n,]"))],
        &[(CONFIG, &naming("t.jsonl")), ("t.jsonl", &format!("```json\n// Exported\n{test}\n```\n"))],
    ] {
        assert_eq!(echoed(files).0, json!([["http://a/* #1,]"], ["pass"]]), "{files:?}");
    }
}

#[test]
fn so_may_meta_json_a_transcript_and_rulings_and_a_fence_around_them() {
    let pastings: [fn(&str) -> String; 4] = [
        str::to_owned,
        |json| format!("```json\n{json}\n```\n"),
        |json| format!("// Exported\n{json} /* once */\n"),
        |json| format!("{},}}\n", json.strip_suffix('}').unwrap()),
    ];
    for paste in pastings {
        let dir = with(&[
            ("s/tests/c.jsonl", r#"{"q": "?", "must_mention": "calm"}"#),
            ("s/meta.json", &paste(r#"{"sources": [{"id": "T01n0001"}]}"#)),
            ("answers.jsonl", &paste(r#"{"question": "?", "response": "at ease // /* ,} 【T01n0001】"}"#)),
            ("rulings.jsonl", &paste(&crate::rulings::ruling(0, "mention", "calm", "met", "at ease //").to_string())),
        ]);
        dir.viva("run s --replay answers.jsonl --run-dir run").exits(1);
        dir.viva("rule run rulings.jsonl").exits(0);
        let columns = ["response", "citations_checked", "verdict"].map(|key| dir.column("run", key));
        assert_eq!(json!(columns), json!([["at ease // /* ,} 【T01n0001】"], [1], ["pass"]]), "{}", paste("{}"));
    }
}

#[test]
fn a_comment_moves_no_line_and_an_unclosed_one_hides_no_case() {
    refused(&[("c.json", "/* a\nb\nc */ [\n{\"q\": \"x\"},\n{\"q\": 5},\n]")]).says("line 5: expected a non-empty");
    refused(&[("c.json", "/* a\nb */ [\n{\"q\" \"x\"}]")]).says("line 3: expected `:` at column 6");
    refused(&[("c.jsonl", "{\"q\": \"x\"}\n/* old\n{\"q\": \"y\"}\n")]).says("c.jsonl, line 2");
}

#[test]
fn a_card_may_have_comments_numbers_as_text_and_decomposed_keys() {
    let card = r#"// Exported
        {"name": "Mira", "first_mes": "Hm.", "character_book": {"entries": [
            {"keys": ["cafe\u0301"], "content": "Second.", "insertion_order": "10"},
            {"constant": true, "content": "First.", "insertion_order": "9"},
        ]},}"#;
    let dir = with(&[("card.json", card), ("c.jsonl", r#"{"q": "A café?"}"#)]);
    let asked = dir.viva("start c.jsonl --system card.json").step("QUESTION");
    assert!(asked["system_prompt"].as_str().unwrap().contains("First.\n\nSecond."), "{asked}");
}

#[test]
fn a_decomposed_accent_is_the_same_letter_in_every_exact_check() {
    let config = |kind: &str| {
        format!("prompts: Where?\ntests: [{{assert: [{{type: {kind}, value: cafe\u{301}, threshold: 0}}]}}]")
    };
    let eval = |kind: &str| json!([{"prompt": "Where?", "assertions": [{"type": kind, "value": "cafe\u{301}"}]}]);
    let mut files = vec![
        ("d.jsonl", json!({"input": "Where?", "ideal": "cafe\u{301}"}).to_string(), "pass"),
        ("evals.json", eval("regex").to_string(), "pass"),
        ("evals.json", eval("not_regex").to_string(), "fail"),
    ];
    for kind in ["contains", "icontains", "equals", "starts-with", "regex", "levenshtein"] {
        files.extend([(CONFIG, config(kind), "pass"), (CONFIG, config(&format!("not-{kind}")), "fail")]);
    }
    for (name, text, verdict) in files {
        let dir = with(&[(name, &text), ("answers", &reply(&json!({"content": "caf\u{e9}"})))]);
        let report = dir.viva(&format!("run {name} --replay answers --json")).json();
        assert_eq!(column(&report, "verdict"), json!([verdict]), "{text}");
    }
}

#[test]
fn a_table_of_tests_may_have_spaces_after_its_commas_and_worded_headers() {
    let config = "prompts: '<{{name}}|{{home_town}}>'\ndefaultTest: {vars: {name: nobody}}\ntests: t.csv";
    for table in [
        "name,home_town,__expected\nAnn,Oslo,contains: Oslo\n",
        "name, home_town, __expected\nAnn, Oslo, contains: Oslo\n",
        "NAME,Home Town,__Expected\nAnn,Oslo,contains: Oslo\n",
    ] {
        assert_eq!(echoed(&[(CONFIG, config), ("t.csv", table)]).0, json!([["<Ann|Oslo>"], ["pass"]]), "{table}");
    }
    // What promptfoo reads as it was meant stays as it is.
    for table in ["Name,name,home_town\nx,Ann, Oslo\n", "name, home_town\nAnn,\" Oslo\"\n"] {
        assert_eq!(echoed(&[(CONFIG, config), ("t.csv", table)]).0[0], json!(["<Ann| Oslo>"]), "{table}");
    }
    let (_, ran) = echoed(&[(CONFIG, config), ("t.csv", "Name,home_town,Expected\nAnn,Oslo,Oslo\n")]);
    ran.says("the column `Name` fills `name`").says("`Expected` is a variable that no template uses");
    refused(&[(CONFIG, config), ("t.csv", "name,home_town\n")]).says("line 3: names files of tests that hold none");
    refused(&[(CONFIG, config), ("t.csv", "name\nAnn\0\n")]).says("a NUL byte on line 2");
}

#[test]
fn a_no_break_space_after_a_key_is_a_space_and_inside_a_text_stays() {
    let config = "prompts:\u{a0}'{{x}}'\ntests:\n  - vars:\u{a0}\n      x:\u{a0}|\n        a:\u{a0}b\n        c:\u{a0}d\n    \
                  assert:\n      - type:\u{a0}contains\n        value:\u{a0}b";
    assert_eq!(echoed(&[(CONFIG, config)]).0, json!([["a:\u{a0}b\nc:\u{a0}d"], ["pass"]]));
    let own = "- vars:\n    x:\u{a0}tent\n  q: A {{x}}?\n  must_mention: tent";
    assert_eq!(echoed(&[("c.yaml", own)]).0, json!([["A tent?"], ["pass"]]));
    refused(&[("c.yaml", "- q: a\n\u{a0} must_mention: b\n")]).says("line 2 has a no-break space");
    refused(&[("c.yaml", "- vars: {x: }\n  q: A {{x}}?")]).says("the variable `x` has no value");
}

#[test]
fn a_type_or_a_role_is_known_however_it_was_typed() {
    for (kind, role) in [("Contains", "User"), (" contains ", " user "), ("contains.", "user."), ("ｃontains", "ｕser")]
    {
        let config = json!({"prompts": "Hi", "tests": [{"assert": [{"type": kind, "value": "Hi"}]}]}).to_string();
        let row = json!({"input": [{"role": role, "content": "Hi"}], "ideal": "Hi"}).to_string();
        for file in [(CONFIG, &*config), ("d.jsonl", &row)] {
            assert_eq!(echoed(&[file]).0, json!([["Hi"], ["pass"]]), "{file:?}");
        }
    }
    let row = json!({"input": [{"role": "usr", "content": "Hi"}], "ideal": "Hi"}).to_string();
    echoed(&[("d.jsonl", &row)]).1.says("has the role `usr`");
}
