//! Real suites, real answers and published rulings, from the folder that `VIVA_CORPUS` names.

use std::collections::HashMap;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Live, Workdir, reply, results};

pub const TESTS: &[(&str, fn())] = &[
    ("a_bot_over_the_pipe_gets_every_expected_field", over_the_pipe),
    ("every_small_case_holds", small_cases),
    ("a_run_cut_off_and_finished_by_steps_is_the_same", cut_off),
    ("a_run_killed_and_resumed_is_the_same", killed),
    ("the_second_look_reads_at_least_94_percent_of_citations", coverage),
    ("the_adjudication_gives_the_published_verdicts", adjudicated),
    ("agreement_with_the_published_rulings_is_as_documented", agreement),
    ("pass_bounds_hold_the_ruled_rate_and_no_pass_is_false", bounds),
];

pub fn path(name: &str) -> String {
    std::path::absolute(std::env::var("VIVA_CORPUS").unwrap()).unwrap().join(name).display().to_string()
}

pub fn lines(name: &str) -> Vec<Value> {
    std::fs::read_to_string(path(name)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn by_case_id(name: &str) -> HashMap<String, Value> {
    lines(name)
        .into_iter()
        .map(|line| (format!("{}/{}", line["master"].as_str().unwrap(), line["index"]), line))
        .collect()
}

/// The command that runs the suites which have answers.
fn run_line() -> String {
    let masters: String = lines("answers.jsonl")
        .iter()
        .filter(|line| line["index"] == 0)
        .map(|line| format!(" --master {}", line["master"]))
        .collect();
    format!("run '{}' {masters} --run-dir run", path("suites"))
}

fn reply_to(question: &Value, answers: &HashMap<String, Value>) -> Value {
    let answer = &answers[question["case_id"].as_str().unwrap()];
    assert_eq!(answer["question"], question["prompt"]);
    json!({"ask_id": question["ask_id"], "content": answer["response"], "finish_reason": answer["finish_reason"]})
}

fn answer(live: &mut Live, most: usize) {
    let answers = by_case_id("answers.jsonl");
    for _ in 0..most {
        let Some(question) = live.next_question() else { return };
        live.send(reply(&reply_to(&question, &answers)));
    }
}

fn assert_expected(dir: &Workdir) {
    let (expected, results) = (by_case_id("expected.jsonl"), results(&dir.report("run")));
    for result in &results {
        for (key, value) in expected[result["case_id"].as_str().unwrap()].as_object().unwrap() {
            assert!(
                ["master", "ruled"].contains(&key.as_str()) || result[key] == *value,
                "{} {key}: {} is not {value}",
                result["case_id"],
                result[key]
            );
        }
    }
    assert_eq!(
        ["PASS", "FAIL", "truncated"].map(|status| results.iter().filter(|result| result["status"] == status).count()),
        [107, 42, 10]
    );
}

fn over_the_pipe() {
    let dir = Workdir::new();
    let mut live = dir.spawn(&run_line());
    answer(&mut live, usize::MAX);
    live.finish().exits(1);
    assert_expected(&dir);
}

fn cut_off() {
    let (dir, answers) = (Workdir::new(), by_case_id("answers.jsonl"));
    let mut live = dir.spawn(&run_line());
    answer(&mut live, 80);
    live.hang_up().exits(75);
    let mut line = dir.viva("next run").json();
    while line["status"] == "QUESTION" {
        let output = dir.command("answer run --reply").arg(reply_to(&line, &answers).to_string()).output().unwrap();
        line = crate::support::Ran::from(output).exits(0).json();
    }
    dir.viva("finish run").exits(1);
    assert_expected(&dir);
}

fn killed() {
    let dir = Workdir::new();
    let mut live = dir.spawn(&run_line());
    answer(&mut live, 105);
    live.signal(Signal::KILL);
    live.finish();
    let mut live = dir.spawn("resume run");
    answer(&mut live, usize::MAX);
    assert!(live.finish().exits(1).tagged("[BOTMARK_Q]").len() <= 159 - 104);
    assert_expected(&dir);
}

fn small_cases() {
    let (dir, cases) = (Workdir::new(), lines("cases.jsonl"));
    dir.shell(&format!("cp -r '{}' suites && chmod -R u+w suites", path("suites"))).exits(0);
    assert_eq!(cases.len(), 72);
    for case in cases {
        let suite = format!("suites/{}", case["master"].as_str().unwrap());
        dir.write_lines(&format!("{suite}/tests/fidelity.jsonl"), std::slice::from_ref(&case["fixture"]));
        dir.write("reply.txt", reply(&json!({"content": case["response"]})));
        let mut result = results(&dir.viva(&format!("run {suite} --replay reply.txt --json")).json()).remove(0);
        result["passed"] = (result["status"] == "PASS").into();
        for (key, value) in case["expect"].as_object().unwrap() {
            assert_eq!(result[key].to_string(), value.to_string(), "{} {key}", case["name"]);
        }
    }
}

fn replayed() -> Workdir {
    let dir = Workdir::new();
    dir.viva(&format!("run '{}' --replay '{}' --run-dir run", path("suites"), path("answers.jsonl"))).exits(1);
    dir
}

fn coverage() {
    let report = replayed().report("run");
    let sum =
        |key: &str| report.as_array().unwrap().iter().map(|suite| suite["audit"][key].as_u64().unwrap()).sum::<u64>();
    assert_eq!((sum("citations_checked"), sum("citations_unparsed")), (422, 50));
    assert!((422 + sum("citations_read_by_second_look")) * 100 >= 94 * 472);
    let misattributing: Vec<Value> =
        results(&report).into_iter().filter(|result| has_standing(result, "attribution")).collect();
    assert!(
        !misattributing.is_empty()
            && misattributing.iter().all(|result| result["case_id"].as_str().unwrap().starts_with("master-fazang/"))
    );
}

fn has_standing(result: &Value, kind: &str) -> bool {
    result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .any(|finding| finding["kind"] == kind && finding["state"] != "cleared")
}

/// Each result that has a published outcome, with that outcome.
fn ruled(dir: &Workdir) -> Vec<(Value, Value)> {
    let expected = by_case_id("expected.jsonl");
    let with_outcome = |result: Value| Some((expected.get(result["case_id"].as_str()?)?["ruled"].clone(), result));
    results(&dir.report("run")).into_iter().filter_map(with_outcome).filter(|(ruled, _)| !ruled.is_null()).collect()
}

/// The published rulings are older than the structure checks, which only meta-skills have.
fn is_persona(result: &Value) -> bool {
    let suite = result["case_id"].as_str().unwrap().split('/').next().unwrap();
    std::fs::read_to_string(path(&format!("suites/{suite}/meta.json"))).is_ok_and(|meta| !meta.contains("meta-skill"))
}

fn adjudicated() {
    let dir = replayed();
    dir.viva(&format!("rule run '{}'", path("adjudication.json"))).exits(0);
    let differs = |(ruled, result): &(Value, Value)| {
        is_persona(result) && result["verdict"] != *ruled && !has_standing(result, "attribution")
    };
    let differing: Vec<Value> =
        ruled(&dir).into_iter().filter(differs).map(|(_, result)| result["case_id"].clone()).collect();
    assert_eq!(differing, ["master-ajahn-chah/12"]);
}

fn agreement() {
    let page = std::fs::read_to_string(crate::support::repo("docs/measurements.md")).unwrap();
    let dir = replayed();
    let row = |name: &str, key: &str| {
        let cases = ruled(&dir);
        let count = |ruled: &str, got: &str| {
            cases
                .iter()
                .filter(|case| case.0 == ruled && case.1[key].as_str().unwrap().eq_ignore_ascii_case(got))
                .count()
        };
        let on_structure = cases
            .iter()
            .filter(|(ruled, result)| ruled == "pass" && result[key] == "fail" && has_standing(result, "structure"))
            .count();
        let (agreed, undecided) =
            (count("pass", "pass") + count("fail", "fail"), count("pass", "undecided") + count("fail", "undecided"));
        format!(
            "| {name} | {agreed} of {} | {} | {} ({on_structure}) | {undecided} |",
            cases.len(),
            count("fail", "pass"),
            count("pass", "fail")
        )
    };
    let mut rows = vec![row("The literal reading (`status`)", "status"), row("The second look (`verdict`)", "verdict")];
    dir.viva(&format!("rule run '{}' --model-labelled", path("judge-rulings.jsonl"))).exits(0);
    rows.push(row("With the model-labelled `judge-rulings.jsonl`", "verdict"));
    println!("{}", rows.join("\n"));
    assert!(page.contains(&rows.join("\n")), "docs/measurements.md is out of date");
}

fn bounds() {
    let dir = replayed();
    let cases = ruled(&dir);
    assert!(cases.iter().all(|(ruled, result)| ruled == "pass" || result["verdict"] != "pass"), "a false pass");
    let percent = |bound: &Value| bound.as_str().unwrap().trim_end_matches('%').parse::<f64>().unwrap();
    let (mut least, mut most) = (0.0, 0.0);
    for suite in dir.report("run").as_array().unwrap() {
        // A suite that was not asked has no published outcome.
        let weight = suite["total"].as_f64().unwrap() * f64::from(suite["verdicts"]["unmeasured"] != suite["total"]);
        least += percent(&suite["pass_bounds"][0]) * weight / 159.0;
        most += percent(&suite["pass_bounds"][1]) * weight / 159.0;
    }
    let rate = 100.0 * cases.iter().filter(|(ruled, _)| ruled == "pass").count() as f64 / cases.len() as f64;
    println!("pass_bounds {least:.0}–{most:.0}%, ruled {rate:.0}%");
    assert!((least..=most).contains(&rate));
}
