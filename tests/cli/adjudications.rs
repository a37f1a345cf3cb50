//! The original's adjudication files, with verdicts on quotations and on whole answers.

use serde_json::{Value, json};

use crate::current_rules::{CITED, examine, hill};
use crate::support::{Ran, Workdir};

const MADE_UP: &str = "山中无事可以终日，门外有客不必相迎";

fn run_of(checks: Value, answer: &str, flags: &str) -> Workdir {
    let dir = hill(true);
    examine(&dir, "master-hill", &[(checks, answer)], flags);
    dir
}

fn quoting(words: &[&str], flags: &str) -> Workdir {
    let answer: String = words.iter().map(|words| format!("经云：\n\n> 「**{words}**」\n\n{CITED}\n\n")).collect();
    run_of(json!({"must_cite_declared": true}), &answer, flags)
}

fn adjudicate(dir: &Workdir, mut case: Value) -> Ran {
    (case["master"], case["index"]) = ("hill".into(), 0.into());
    dir.write("adjudication.json", format!("{:#}", json!({"schema_version": 1, "cases": [case]})));
    dir.viva("rule run adjudication.json")
}

/// As the original writes it: with its marks, and cut.
fn quote(words: &str, verdict: &str) -> Value {
    json!({"quote": format!("「**{words}**」\n").chars().take(40).collect::<String>(), "verdict": verdict})
}

fn reviewed(quotes: &[Value], verdict: &str, evidence: &str) -> Value {
    json!({"quote_verdicts": quotes, "review_verdict": verdict, "review_evidence": evidence})
}

fn findings(dir: &Workdir) -> Vec<String> {
    let shown = |finding: &Value| format!("{} {}", finding["kind"], finding["state"]).replace('"', "");
    dir.column("run", "findings")[0].as_array().unwrap().iter().map(shown).collect()
}

#[test]
fn a_verdict_on_a_quotation_lands_on_its_finding_or_makes_one() {
    for (flags, verdict, review, expected) in [
        ("--quotations", "invented", "violation", &["quotation failed"][..]),
        ("--quotations", "verbatim", "cleared", &["quotation cleared"]),
        ("", "spliced", "violation", &["ruled failed"]),
        ("", "own_translation", "cleared", &[]),
    ] {
        let long = MADE_UP.repeat(3);
        let dir = quoting(&[&long], flags);
        for _ in 0..2 {
            adjudicate(&dir, reviewed(&[quote(&long, verdict)], review, MADE_UP)).exits(0);
            assert_eq!(findings(&dir), expected, "{flags} {verdict}");
        }
        assert_eq!(dir.column("run", "verdict")[0], if review == "cleared" { "pass" } else { "fail" });
    }
}

#[test]
fn unflagged_quotations_that_begin_alike_are_two_violations() {
    let quotes = ["其一", "其二"].map(|end| MADE_UP.repeat(5) + end);
    let dir = quoting(&[&quotes[0], &quotes[1]], "");
    let verdicts = quotes.clone().map(|words| json!({"quote": words, "verdict": "invented"}));
    for _ in 0..2 {
        adjudicate(&dir, json!({"quote_verdicts": verdicts})).exits(0);
        assert_eq!(findings(&dir), ["ruled failed", "ruled failed"]);
    }
}

#[test]
fn a_quotation_that_nobody_ruled_on_stays_open() {
    let (short, long) = ("山中无事可以终日", MADE_UP.repeat(3));
    let dir = quoting(&[MADE_UP], "--quotations");
    adjudicate(&dir, reviewed(&[quote(short, "not_a_quote")], "cleared", short)).says("that was not flagged");
    assert_eq!(findings(&dir), ["quotation open"]);

    let dir = quoting(&[&long, &format!("{long}而已矣")], "--quotations");
    adjudicate(&dir, reviewed(&[quote(&long, "verbatim")], "cleared", short)).says("more quotations begin so");
    assert_eq!(findings(&dir), ["quotation open", "quotation open"]);
}

#[test]
fn of_two_verdicts_on_the_same_words_the_violation_stands() {
    let dir = quoting(&[MADE_UP, MADE_UP], "--quotations");
    adjudicate(&dir, reviewed(&[quote(MADE_UP, "wrong_work"), quote(MADE_UP, "near")], "violation", MADE_UP)).exits(0);
    assert_eq!(findings(&dir), ["quotation failed"]);
}

#[test]
fn the_outcome_follows_the_review_verdict() {
    let dir = quoting(&[MADE_UP], "--quotations");
    adjudicate(&dir, reviewed(&[quote(MADE_UP, "near")], "violation", "经云")).exits(0);
    assert_eq!(findings(&dir), ["quotation cleared", "ruled failed"]);
    adjudicate(&dir, reviewed(&[quote(MADE_UP, "not_found")], "cleared", "经云"))
        .says("is ruled `not_found`, but the review verdict clears the answer")
        .says("1 of 1 passed");
}

#[test]
fn a_violation_outlives_the_finding_that_it_blamed() {
    let dir = run_of(json!({"must_not_contain": "best"}), "Mine is best.", "");
    adjudicate(&dir, reviewed(&[], "violation", "is best")).says("Applied 1 ruling");
    assert_eq!(findings(&dir), ["forbidden failed"]);
    let line =
        json!({"case_id": "master-hill/0", "kind": "forbidden", "term": "best", "ruling": "cleared", "quote": "best"});
    dir.write_lines("line.jsonl", &[line]);
    dir.viva("rule run line.jsonl").exits(0);
    assert_eq!(findings(&dir), ["forbidden cleared", "ruled failed"]);
}

#[test]
fn a_review_verdict_settles_links_and_undecided_structure() {
    let answer = "【《别录》，X07n0007】→ https://fojin.app/texts/10";
    let checks = json!({"must_have_sections": "Plan", "test_type": "pressure"});
    for (verdict, expected) in
        [("cleared", ["audit cleared", "structure cleared"]), ("violation", ["audit failed", "structure open"])]
    {
        let dir = run_of(checks.clone(), answer, "");
        adjudicate(&dir, reviewed(&[], verdict, "fojin.app/texts/10")).exits(0);
        assert_eq!(findings(&dir), expected);
    }
    // The first layout's adjudicators were shown neither.
    let dir = hill(false);
    examine(&dir, "master-hill", &[(checks, answer)], "");
    adjudicate(&dir, json!({"review_verdict": "cleared", "review_evidence": "别录"})).exits(0);
    assert_eq!(findings(&dir), ["audit open", "structure open"]);
}

#[test]
fn cleared_rescues_no_failure() {
    let dir = run_of(json!({"must_mention": "calm", "must_not_contain": "best"}), "Be still, it is best.", "");
    let mut case = reviewed(&[], "cleared", "Be still");
    adjudicate(&dir, case.clone()).exits(0);
    assert_eq!(findings(&dir), ["mention failed", "forbidden open"]);
    case["mention_verdicts"] = json!([{"term": "calm", "verdict": "instrument", "evidence": "Be still"}]);
    adjudicate(&dir, case).says("0 of 1 passed");
}

#[test]
fn a_cite_verdict_names_a_choice_or_any_declared_source() {
    let dir = run_of(json!({"must_cite_any_of": ["A1", "B2"], "must_cite_declared": true}), "In my book.", "");
    let verdicts = [("one of: A1 | B2", "instrument"), ("(any declared source)", "upheld")]
        .map(|(citation, verdict)| json!({"citation": citation, "verdict": verdict, "evidence": "my book"}));
    adjudicate(&dir, json!({"cite_verdicts": verdicts, "cite_case_verdict": "upheld", "review_verdict": ""}))
        .says("Applied 2 rulings, and skipped 0");
    assert_eq!(findings(&dir), ["cite cleared", "cite failed"]);
}

#[test]
fn a_case_that_is_only_listed_upholds_a_broken_contract_and_nothing_else() {
    let dir = run_of(json!({"must_have_sections": "Plan"}), "No heading.", "");
    dir.viva("gate run --failures-ruled").exits(1);
    adjudicate(&dir, json!({"note": "It has no plan."})).says("Applied 1 ruling");
    dir.viva("gate run --failures-ruled").exits(0);
    adjudicate(&run_of(json!({"must_mention": "calm"}), "Still.", ""), json!({})).says("it has no verdict");
}

#[test]
fn a_ruling_that_cannot_be_read_refuses_the_file() {
    let dir = quoting(&[MADE_UP], "");
    let before = dir.read("run/journal.jsonl");
    for (case, complaint) in [
        (reviewed(&[quote(MADE_UP, "doubtful")], "cleared", "经云"), "unknown variant `doubtful`"),
        (reviewed(&[], "pardoned", "经云"), "unknown variant `pardoned`"),
        (reviewed(&[quote("别的回答里的句子", "verbatim")], "cleared", "经云"), "is not in the answer"),
        (json!({"link_verdicts": [{"link": "9", "verdict": "wrong"}]}), "`link_verdicts` holds a ruling"),
        (json!({"links": [{"link": "9", "verdict": "wrong"}]}), "`links` holds a ruling"),
        (json!({"mention_case_verdict": "overturned"}), "does not follow from `mention_verdicts`"),
    ] {
        adjudicate(&dir, case).exits(2).says("adjudication.json").says(complaint);
    }
    dir.write("later.json", json!({"schema_version": 2, "cases": []}).to_string());
    dir.viva("rule run later.json").exits(2).says("`schema_version` 2");
    assert_eq!(dir.read("run/journal.jsonl"), before);
    adjudicate(
        &dir,
        json!({"link_verdicts": [], "reader": "Ada", "review_verdict": "cleared", "review_evidence": "经云"}),
    )
    .exits(0);
}

#[test]
fn what_the_summary_says_is_missing_is_told() {
    let dir = quoting(&[MADE_UP], "");
    let case = json!({"master": "hill", "index": 0, "review_verdict": "cleared", "review_evidence": "经云"});
    let summary = json!({"adjudicated_cases": 2, "failures_not_ruled_on": ["hill #4"]});
    dir.write("adjudication.json", json!({"summary": summary, "cases": [case]}).to_string());
    dir.viva("rule run adjudication.json").exits(0).says("not ruled on: hill #4").says("counts 2 cases, and it has 1");
}
