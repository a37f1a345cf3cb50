//! Input that is deep, large, endless or addressed to a CI server.

use serde_json::{Value, json};

use crate::rulings::ruling;
use crate::support::server::{Response, Server};
use crate::support::{Workdir, reply};

fn nested(depth: usize) -> String {
    format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth))
}

fn call_nested(depth: usize) -> String {
    format!(r#"{{"case_id": "s/0", "tool_calls": [{{"tool": "t", "params": {}}}]}}"#, nested(depth))
}

#[track_caller]
fn assert_opens(dir: &Workdir, run: &str) {
    dir.viva(&format!("report {run} -o {run}.json")).exits(0);
    dir.viva(&format!("compare {run}.json {run}")).exits(0);
}

#[test]
fn whatever_is_acknowledged_at_any_depth_can_be_read_back() {
    let server = Server::start(|request| {
        let depth = request.body["model"].as_str().unwrap().parse().unwrap();
        let call = json!({"id": "1", "function": {"name": "t", "arguments": nested(depth)}});
        Response::json(200, &json!({"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}))
    });
    let mut rng = fastrand::Rng::with_seed(1);
    for depth in (120..131).chain([rng.usize(1..120), rng.usize(131..5000)]) {
        let dir = Workdir::new();
        dir.suite("s", &[json!({"q": "?", "tools": "t", "must_call": "t"})]);
        dir.fed("run s --run-dir piped", format!("[BOTMARK_A] {}\n", call_nested(depth)));
        dir.viva("start s --run-dir stepped");
        dir.viva(&format!("answer stepped --reply '{}'", call_nested(depth)));
        dir.viva(&format!("run s --provider openai --model {depth} --base-url {} --run-dir asked", server.url));
        ["piped", "stepped", "asked"].iter().for_each(|run| assert_opens(&dir, run));
        assert!(depth > 124 || dir.viva("gate piped").code == Some(0), "{depth}");

        dir.write("deep.jsonl", format!(r#"{{"q": "?", "max_length": 9, "deep": {}}}"#, nested(depth)));
        if dir.fed("run deep.jsonl --run-dir tagged", "[BOTMARK_A] x\n").code != Some(2) {
            assert_opens(&dir, "tagged");
        }
        assert_eq!(dir.path("tagged").exists(), depth < 127, "{depth}");
    }
}

#[test]
fn a_flood_of_unknown_replies_is_counted_and_not_kept() {
    let dir = Workdir::with_cases(1);
    let flood = reply(&json!({"ask_id": "nonsense", "content": "x"})).repeat(5000);
    let ran = dir.fed("run s --run-dir run", flood + "[BOTMARK_A] a0.\n").exits(0);
    let ran = ran.says("100 replies ignored as unknown, and kept").says("4900 more replies ignored as unknown");
    assert_eq!(ran.events("reply_ignored").len(), 100);
    assert!(dir.read("run/journal.jsonl").lines().count() < 120);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a limit on address space")]
fn a_report_that_memory_cannot_hold_is_refused() {
    let dir = Workdir::with_cases(1);
    dir.viva("start s --repeat 1000000 --run-dir run").exits(0);
    dir.shell("ulimit -v 524288; viva report run").exits(2).says("MiB of memory");
}

#[test]
fn a_pattern_that_is_too_large_gets_its_real_cause() {
    let dir = Workdir::new();
    for (pattern, cause) in
        [(r"^\w{1,500}$".to_owned(), "larger than the limit"), ("a".repeat(1 << 20), "longer than the limit")]
    {
        dir.suite("s", &[json!({"q": "?", "must_match": pattern})]);
        dir.viva("run s").exits(2).says(cause).never_says("look-around");
    }
}

#[test]
fn no_text_of_a_suite_or_a_ruling_becomes_a_command_to_a_ci_server() {
    const COMMAND: &str = "x\n::error::hi ##[error]hi";
    let dir = Workdir::new();
    let ran = dir.graded(&[(json!({"q": COMMAND, "must_mention": COMMAND, "test_type": COMMAND, COMMAND: 1}), "no")]);
    dir.write_lines("rulings.jsonl", &[ruling(7, "cite", COMMAND, "unmet", "")]);
    let commands = ["lint s", "rule run rulings.jsonl", "gate run --min-pass other=5", "report run", "run s --dry-run"];
    for printed in commands.map(|command| dir.viva(command)).iter().chain([&ran]).map(|ran| ran.all()) {
        assert!(printed.contains("error::hi") && !printed.contains("##["), "{printed}");
        assert!(printed.lines().all(|line| !line.trim_start().starts_with("::")), "{printed}");
    }
}

#[test]
fn a_judge_is_given_an_estimate_first_and_its_briefs_are_not_all_kept() {
    let dir = Workdir::new();
    let turns: Vec<Value> = (0..200).map(|n| json!({"q": format!("q{n}"), "must_convey": "calm"})).collect();
    dir.suite("s", &[json!({"turns": turns})]);
    dir.replayed("run", &[&*"word ".repeat(200); 200]).exits(3);
    let mut live = dir.spawn("judge run");
    for turn in 0..200 {
        let question = live.question();
        assert!(live.stderr().contains("Judging 200 findings takes 200 requests"));
        assert!(question["prompt"].as_str().unwrap().contains(&format!("\"q{turn}\"")));
        live.answer(&question, r#"{"ruling": "met", "quote": "word"}"#);
    }
    live.finish().exits(0).says("1 of 1 passed");
    assert!(dir.read_all("run/judge").len() < 6 << 20);
}

#[test]
fn a_long_list_of_cases_is_cut_to_twenty_and_a_count() {
    let dir = Workdir::with_cases(30);
    dir.replayed("run", &["wrong"; 30]);
    let vote = reply(&json!({"content": r#"{"ruling": "met", "quote": "wrong"}"#}));
    dir.fed("judge run", vote.repeat(30)).exits(0).says("s/19, and 10 more").never_says("s/20,");
}

#[test]
fn rulings_that_find_no_room_are_exit_75_and_can_be_given_again() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &[&"wrong ".repeat(2000)]);
    dir.write_lines("rulings.jsonl", &[ruling(0, "mention", "a0.", "met", "wrong")]);
    dir.shell("ulimit -f 16; viva rule run rulings.jsonl").exits(75).says("make room");
    dir.viva("rule run rulings.jsonl").exits(0).says("1 of 1 passed");
}
