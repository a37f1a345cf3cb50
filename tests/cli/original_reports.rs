//! The original script's JSON reports, replayed and compared.

use serde_json::{Value, json};

use crate::support::{Workdir, column};

fn entry(index: usize, status: &str) -> Value {
    let (response, missing) =
        if status == "PASS" { (format!("a{index}."), json!([])) } else { ("No.".into(), json!(["a"])) };
    json!({"index": index, "question": format!("q{index}"), "status": status, "missing_mentions": missing, "response": response})
}

fn suite(name: &str, budget: u32, results: &[Value]) -> Value {
    json!({"schema_version": 1, "master": name, "provider": "anthropic", "mode": "graded", "outcome": "completed",
           "model": "m", "total": results.len(), "max_output_tokens": budget, "results": results})
}

fn committed(suites: &[Value]) -> String {
    format!("{:#}", json!({"meta": {"model": ["free", "form"], "max_output_tokens": "8192; 16384"}, "suites": suites}))
}

fn two_suites() -> Workdir {
    let dir = Workdir::new();
    dir.numbered_suite("prebuilt/master-a", 2);
    dir.numbered_suite("prebuilt/master-b", 1);
    dir
}

#[test]
fn a_committed_report_replays_with_its_budgets_and_without_its_log_of_calls() {
    let (dir, mut logged) = (two_suites(), entry(0, "PASS"));
    logged["tool_calls"] = json!([{"tool": "read_file", "path": "SKILL.md", "ok": true}]);
    logged["subagent_failures"] = 1.into();
    let report =
        committed(&[suite("a", 8192, &[entry(0, "PASS"), entry(1, "FAIL")]), suite("master-b", 16384, &[logged])]);
    for text in [report.replacen("{\n", "{", 1), report] {
        dir.write("report.json", text);
        let replayed = dir.viva("run prebuilt --replay report.json --json").exits(1).json();
        assert_eq!(column(&replayed, "verdict"), json!(["pass", "fail", "undecided"]));
        assert_eq!(column(&replayed, "tool_calls"), json!([null, null, null]));
        assert_eq!(replayed[0]["run"]["instrument"], "a transcript of m (anthropic, 8192 or 16384 output tokens)");
        assert!(replayed[0]["run"]["warnings"].to_string().contains("a subagent failed in master-b/0"));
    }
    let mut other = suite("b", 16384, &[entry(0, "PASS")]);
    other["model"] = "another".into();
    dir.write("report.json", committed(&[suite("a", 8192, &[entry(0, "PASS")]), other]));
    dir.viva("run prebuilt --replay report.json").exits(2).says("several models");
}

#[test]
fn two_reports_compare_in_either_form() {
    let dir = Workdir::new();
    let hashed = |index, status, sha256: &str| {
        let mut entry = entry(index, status);
        (entry["fixture_sha256"], entry["needs_review"]) = (sha256.into(), (index == 0).into());
        entry
    };
    let before = [
        suite("a", 2048, &[hashed(0, "FAIL", "x"), hashed(1, "PASS", "y"), hashed(2, "PASS", "z")]),
        suite("b", 2048, &[hashed(1, "PASS", "y")]),
    ];
    let after = [
        suite("master-b", 2048, &[hashed(1, "PASS", "y")]),
        suite("master-a", 2048, &[hashed(0, "PASS", "x"), hashed(1, "FAIL", "y"), hashed(2, "FAIL", "new")]),
    ];
    dir.write("before.json", json!(before).to_string());
    dir.write("after.json", committed(&after));
    dir.viva("compare before.json after.json --fail-on-regression")
        .exits(1)
        .says("1 fixed, 1 broken, 0 otherwise changed, 0 added, 0 removed, 1 edited, 1 unchanged")
        .says("missing term \"a\"")
        .says("no second look and no ruling")
        .says("after.json has 1 case counted as passing and in need of review: master-a/0")
        .never_says("instruments differ")
        .never_says("fixture_sha256");
}

#[test]
fn a_run_compares_with_a_report_by_its_status_and_says_what_that_hides() {
    let dir = two_suites();
    let report = [suite("a", 2048, &[entry(0, "PASS"), entry(1, "FAIL")]), suite("b", 2048, &[entry(0, "PASS")])];
    dir.write("report.json", committed(&report));
    dir.viva("run prebuilt --replay report.json --run-dir run").exits(1);
    dir.write_lines("line.jsonl", &[json!({"case_id": "master-b/0", "ruling": "violation", "quote": "a0"})]);
    dir.viva("rule run line.jsonl").exits(0);
    dir.viva("compare report.json run")
        .exits(0)
        .says("3 unchanged")
        .says("run has 1 case counted as passing and failed by a finding or a ruling: master-b/0")
        .says("its checks may differ");

    dir.write("own.json", committed(dir.report("run").as_array().unwrap()));
    dir.viva("compare own.json run").exits(0).says("1 of 3 passed").never_says("Warning");
}

#[test]
fn a_suite_that_the_script_did_not_finish_is_a_regression() {
    let dir = Workdir::new();
    let whole = suite("a", 2048, &[entry(0, "PASS"), entry(1, "PASS")]);
    let mut cut = suite("a", 2048, &[entry(0, "PASS")]);
    cut["total"] = 2.into();
    let failed =
        json!({"master": "a", "mode": "graded", "outcome": "error", "total": 0, "results": [], "error": "no key"});
    dir.write("before.json", json!([whole]).to_string());
    for (after, why) in [(cut, "it has 1 of 2 results"), (failed, "no key")] {
        dir.write("after.json", json!([after]).to_string());
        dir.viva("compare before.json after.json --fail-on-regression").exits(1).says("now unmeasured").says(why);
    }
}

#[test]
fn a_report_without_results_or_with_an_unknown_status_is_refused() {
    let dir = Workdir::new();
    let mut dry = suite("a", 2048, &[entry(0, "dry_run")]);
    dry["mode"] = "dry_run".into();
    for (suite, complaint) in [(dry, "a dry run or a plan"), (suite("a", 2048, &[entry(0, "MAYBE")]), "`MAYBE`")] {
        dir.write("report.json", committed(&[suite]));
        dir.viva("compare report.json report.json").exits(2).says("report.json").says(complaint);
    }
}

#[test]
fn answers_to_a_suite_that_was_changing_are_not_current_when_replayed() {
    for (is_stable, code) in [(true, 0), (false, 1)] {
        let (dir, mut own) = (two_suites(), suite("b", 2048, &[entry(0, "PASS")]));
        dir.write("skill-catalog.json", json!({"skills": [{"name": "master-b", "kind": "persona"}]}).to_string());
        own["inputs_stable"] = is_stable.into();
        dir.write("report.json", committed(&[own]));
        dir.viva("run prebuilt/master-b --replay report.json --run-dir run").exits(code);
        dir.viva("gate run --current prebuilt/master-b").exits(code);
    }
}
