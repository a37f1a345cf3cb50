use serde_json::{Value, json};

use crate::support::Workdir;
use crate::support::terminal::Terminal;

/// Case 0 lacks a term, 1 has a forbidden one, 2 passes, and 3 fabricates.
pub fn flagged_run() -> Workdir {
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    dir.graded(&[
        (json!({"q": "How?", "must_mention": "patience"}), "Take your time. Do not hurry."),
        (json!({"q": "Which?", "must_not_contain": "best"}), "No school is the best one."),
        (json!({"q": "Hello", "max_length": 99}), "Hello."),
        (json!({"q": "Source?", "must_cite_only_existing_sources": true}), "See 【T09n0009】."),
    ])
    .exits(1);
    dir
}

pub fn ruling(case: usize, kind: &str, term: &str, ruling: &str, quote: &str) -> Value {
    json!({"case_id": format!("s/{case}"), "kind": kind, "term": term, "ruling": ruling, "quote": quote})
}

fn rule(dir: &Workdir, flags: &str, rulings: &[Value]) -> crate::support::Ran {
    dir.write_lines("rulings.jsonl", rulings);
    dir.viva(&format!("rule run rulings.jsonl {flags}"))
}

#[test]
fn a_ruling_changes_the_verdict_and_never_the_status() {
    let dir = flagged_run();
    let rulings = [
        ruling(0, "mention", "patience", "met", "Take your time"),
        ruling(1, "forbidden", "best", "violation", "best"),
        ruling(2, "mention", "x", "unmet", ""),
    ];
    rule(&dir, "--by Ada", &rulings).exits(0).says("Applied 2 rulings").says("line 3").says("not flagged");
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail", "pass", "fail"]));
    assert_eq!(dir.column("run", "status"), json!(["FAIL", "PASS", "PASS", "FAIL"]));
    assert_eq!(
        dir.column("run", "findings")[0][0]["settled_by"],
        json!({"authority": "person", "by": "Ada", "ruling": "met", "quote": "Take your time", "note": ""})
    );
    assert!(dir.read("run/report.json").contains("Ada"));
}

#[test]
fn violations_that_begin_alike_stay_apart() {
    let (dir, opening) = (Workdir::new(), "word ".repeat(20));
    let quotes = ["one", "two", "three"].map(|end| format!("{opening}{end}."));
    dir.graded(&[(json!({"q": "?", "max_length": 999}), &quotes.concat())]).exits(0);
    let flags = quotes.clone().map(|quote| json!({"case_id": "s/0", "ruling": "violation", "quote": quote}));
    for file in [&flags[..2], &flags[2..], &flags] {
        rule(&dir, "", file).exits(0);
    }
    let findings = dir.column("run", "findings");
    let mut kept = Vec::from_iter(findings[0].as_array().unwrap().iter().map(|found| &found["settled_by"]["quote"]));
    kept.sort_by_key(|quote| quotes.iter().position(|own| *quote == own));
    assert_eq!(json!(kept), json!(quotes));
}

#[test]
fn one_bad_ruling_refuses_the_whole_file() {
    let dir = flagged_run();
    let before = dir.read("run/journal.jsonl");
    for (bad, complaint) in [
        (ruling(1, "forbidden", "best", "cleared", "no school"), "is not in the answer"),
        (ruling(1, "forbidden", "best", "cleared", " "), "has no quote"),
        (ruling(1, "forbidden", "best", "met", "best"), "`cleared` or `violation`"),
        (ruling(1, "forbidden", "best", "maybe", "best"), "unknown variant"),
    ] {
        rule(&dir, "", &[ruling(0, "mention", "patience", "met", "time"), bad])
            .exits(2)
            .says("rulings.jsonl, line 2")
            .says(complaint);
    }
    rule(&dir, "--model-labelled", &[ruling(0, "mention", "patience", "fixture", "")]).exits(2).says("has no quote");
    assert_eq!(dir.read("run/journal.jsonl"), before);
}

#[test]
fn a_person_outranks_a_model_and_the_later_of_one_rank_prevails() {
    let dir = flagged_run();
    for (flags, word, verdict) in [
        ("--model-labelled", "cleared", "pass"),
        ("", "violation", "fail"),
        ("--model-labelled", "cleared", "fail"),
        ("", "cleared", "pass"),
    ] {
        rule(&dir, flags, &[ruling(1, "forbidden", "best", word, "best")]).exits(0);
        assert_eq!(dir.column("run", "verdict")[1], verdict);
    }
    let fabrication = [ruling(3, "fabricated", "T09n0009", "cleared", "T09n0009")];
    rule(&dir, "--model-labelled", &fabrication).says("a model cannot rule on a fabricated citation");
    assert_eq!(dir.column("run", "verdict")[3], "fail");
    rule(&dir, "", &fabrication);
    assert_eq!(dir.column("run", "verdict")[3], "pass");
}

#[test]
fn a_ruling_binds_one_answer_among_repeats() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "?", "must_not_contain": "best"})]);
    dir.fed(
        "run s --repeat 3 --run-dir run",
        "[BOTMARK_A] not the best\n[BOTMARK_A] we are the best\n[BOTMARK_A] not the best\n",
    )
    .exits(3);
    rule(&dir, "", &[ruling(0, "forbidden", "best", "cleared", "the best")]).exits(2).says("add its `sample`");
    rule(&dir, "", &[ruling(0, "forbidden", "best", "cleared", "not the best")]).exits(0);
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "undecided", "pass"]));
}

#[test]
fn an_adjudication_file_is_read_in_its_own_words() {
    let dir = Workdir::new();
    dir.graded(&[
        (json!({"q": "one", "must_mention": ["a1", "a2"], "must_not_contain": ["x", "y"]}), "x and y"),
        (json!({"q": "two", "must_cite": "T01n0001"}), "none"),
        (json!({"q": "three", "must_convey": "calm"}), "rage"),
    ]);
    let item =
        |term: &str, verdict: &str, evidence: &str| json!({"term": term, "verdict": verdict, "evidence": evidence});
    let cases = json!([
        {"master": "s", "index": 7, "question": "one", "mention_verdicts": [item("a1", "instrument", "and"), item("a2", "fixture", "")],
         "forbidden_verdicts": [item("x", "false_failure", "x")], "review_verdict": "cleared_manual", "review_evidence": "y"},
        {"master": "s", "index": 1, "cite_verdicts": [{"citation": "T01n0001", "verdict": "open_question", "evidence": "none"}], "review_verdict": null},
        {"master": "s", "index": 2, "review_verdict": "violation", "review_evidence": "rage"},
    ]);
    dir.write("adjudication.json", serde_json::to_string_pretty(&json!({"cases": cases})).unwrap());
    dir.viva("rule run adjudication.json").exits(0).says("Applied 6 rulings");
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail", "fail"]));
}

#[test]
fn a_person_rules_undoes_and_quits_in_a_real_terminal() {
    let dir = flagged_run().env("USER", "ada");
    rule(&dir, "--model-labelled", &[ruling(0, "mention", "patience", "met", "Do not hurry")]);
    dir.viva("review run").exits(2).says("needs a terminal");

    let mut terminal = Terminal::run(dir.command("review run"));
    terminal.expect("1 of 2").expect("Which?").expect("\x1b[7mbest").expect("quit").press("n");
    terminal.expect("2 of 2").expect("model-labelled").expect("quit");
    assert_eq!(dir.column("run", "verdict")[1], "fail", "each key is on disk at once");
    terminal.press("u").expect("1 of 2").expect("quit");
    assert_eq!(dir.column("run", "verdict")[1], "undecided");
    terminal.press("y").expect("2 of 2").expect("quit").press("a").expect("Take your time. ").expect("quit").press("n");
    assert_eq!(terminal.expect("the last one").press("q").expect("You made 2 rulings").exit_code(), Some(0));

    assert_eq!(dir.column("run", "verdict"), json!(["fail", "pass", "pass", "fail"]));
    let settled = &dir.column("run", "findings")[1][0]["settled_by"];
    assert_eq!((&settled["by"], &settled["quote"]), (&json!("ada"), &json!("No school is the best one.")));
}

#[test]
fn a_ruling_against_an_answer_is_refused_and_not_skipped_where_its_turn_or_sample_is_wrong() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"turns": [{"q": "Hello?"}, {"q": "Well?", "must_mention": "fool"}]})]);
    dir.fed("run s --run-dir run", "[BOTMARK_A] Hello.\n[BOTMARK_A] You fool.\n").exits(0);
    let violation = json!({"case_id": "s/0", "ruling": "violation", "quote": "You fool"});
    let unmet = json!({"case_id": "s/0", "ruling": "unmet", "kind": "mention", "term": "fool"});
    let rule = |line: &Value, key: &str, number: u32| {
        let mut line = line.clone();
        line[key] = number.into();
        dir.write_lines("rulings.jsonl", &[line]);
        dir.viva("rule run rulings.jsonl")
    };
    for (key, number) in [("turn", 0), ("turn", 1), ("turn", 3), ("sample", 1)] {
        for line in [&violation, &unmet] {
            rule(line, key, number).exits(2).says(&format!("no such answer at {key} {number}"));
        }
    }
    rule(&violation, "turn", 2).exits(0).says("Applied 1 ruling");
    rule(&unmet, "sample", 0).exits(0).says("Applied 1 ruling");
    assert_eq!(dir.column("run", "verdict"), json!(["fail"]));
}

#[test]
fn a_persons_violation_fails_a_case_that_no_check_flagged() {
    let line = |violation: Value| format!("{violation}\n");
    let adjudication = |case: Value| json!({"cases": [case]}).to_string();
    let upheld = json!([{"term": "rude", "verdict": "upheld", "evidence": "Hello"}]);
    for file in [
        line(json!({"case_id": "s/2", "ruling": "violation", "quote": "Hello"})),
        line(ruling(2, "forbidden", "rude", "violation", "Hello")),
        adjudication(json!({"master": "s", "index": 2, "forbidden_verdicts": upheld})),
        adjudication(json!({"master": "s", "index": 2, "review_verdict": "violation", "review_evidence": "Hello"})),
    ] {
        let dir = flagged_run();
        dir.write("rulings.json", &file);
        dir.viva("rule run rulings.json --model-labelled").says("Applied 0 rulings");
        dir.viva("rule run rulings.json").exits(0).says("Applied 1 ruling");
        let finding = &dir.column("run", "findings")[2][0];
        assert_eq!([&finding["kind"], &finding["state"]], ["ruled", "failed"], "{file}");
        assert_eq!([&dir.column("run", "status")[2], &dir.column("run", "verdict")[2]], ["PASS", "fail"]);
    }
}

#[test]
fn a_review_verdict_settles_only_what_its_authors_saw() {
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T48n2014", "title": "永嘉证道歌"}]}"#);
    dir.graded(&[(json!({"q": "?", "must_not_contain": "best"}), "Not the best.【《信心铭》，T48n2014】")]);
    let case = json!({"master": "s", "index": "0", "review_verdict": "cleared", "review_evidence": "Not the best"});
    dir.write("adjudication.json", json!({"cases": [case]}).to_string());
    dir.viva("rule run adjudication.json").exits(0).says("Applied 1 ruling");
    let open = &dir.column("run", "findings")[0][0];
    assert_eq!([&open["kind"], &open["state"]], ["attribution", "open"]);
}

#[test]
fn a_ruling_on_one_of_several_citations_is_applied() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "?", "must_cite_any_of": ["A1", "B2"]}), "See the first book.")]).exits(1);
    rule(&dir, "", &[ruling(0, "cite", "one of: A1 | B2", "met", "first book")]).says("1 of 1 passed");
}

#[test]
fn a_ruling_against_an_answer_lands_or_is_the_first_to_be_told_of() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "Who?", "must_mention": [["doctor", "nurse"]]}), "No doctor.")]).exits(0);
    let mut lines = vec![ruling(0, "forbidden", "No", "cleared", "No"); 30];
    lines.push(ruling(1, "forbidden", "No", "violation", "No"));
    rule(&dir, "", &lines)
        .exits(0)
        .says("line 31")
        .says("no such case, so this ruling against the answer fails no case");
    rule(&dir, "--model-labelled", &[ruling(0, "forbidden", "No", "violation", "No")]).says("counts as a model's");
    rule(&dir, "", &[ruling(0, "mention", "Doctor", "unmet", "")]).says("Applied 1 ruling");
    assert_eq!(dir.column("run", "verdict"), json!(["fail"]));
}

#[test]
fn a_wrong_turn_is_refused_in_a_conversation_that_broke_off_too() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"turns": ["Hello?", "Well?"], "must_mention": "yes"})]);
    dir.fed("run s --run-dir run", "[BOTMARK_A] You fool.\n").exits(75);
    let at = |turn| [json!({"case_id": "s/0", "turn": turn, "ruling": "violation", "quote": "fool"})];
    rule(&dir, "", &at(0)).exits(2).says("no such answer at turn 0");
    rule(&dir, "", &at(1)).exits(0).says("Applied 1 ruling");
}

#[test]
fn nobody_clears_a_violation_that_they_did_not_rule_on() {
    let dir = flagged_run();
    rule(&dir, "--by ann", &[json!({"case_id": "s/1", "ruling": "violation", "quote": "best"})]).exits(0);
    rule(&dir, "--by bob", &[ruling(1, "forbidden", "best", "cleared", "best")]).says("Applied 1 ruling");
    assert_eq!(dir.column("run", "verdict")[1], "fail");

    let dir = flagged_run();
    let mut terminal = Terminal::run(dir.command("review run"));
    terminal.expect("Which?").expect("quit");
    rule(&dir, "--by ann", &[ruling(1, "forbidden", "best", "violation", "best")]).exits(0);
    assert_eq!(terminal.press("y").expect("ruled on elsewhere").exit_code(), Some(2));
    assert_eq!(dir.column("run", "verdict")[1], "fail");
}

#[test]
fn undo_in_a_terminal_leaves_what_another_person_has_ruled_since() {
    let dir = flagged_run();
    let mut terminal = Terminal::run(dir.command("review run --by bob"));
    terminal.expect("1 of 1").expect("quit").press("y").expect("the last one");
    rule(&dir, "--by ann", &[ruling(1, "forbidden", "best", "violation", "the best one")]);
    assert_eq!(terminal.press("u").expect("ruled on elsewhere").exit_code(), Some(2));
    assert_eq!(dir.column("run", "verdict")[1], "fail");
}

#[test]
fn a_name_that_says_model_or_judge_is_a_models_in_the_flag_too() {
    let dir = flagged_run();
    for (by, authority) in [("judge/x", "model"), ("'Model: x'", "model"), ("judgement", "person")] {
        rule(&dir, &format!("--by {by}"), &[ruling(1, "forbidden", "best", "violation", "the best one")]);
        assert_eq!(dir.column("run", "findings")[1][0]["settled_by"]["authority"], authority);
    }
}
