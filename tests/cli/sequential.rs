use serde_json::json;

use crate::support::{Workdir, wait_until};

#[test]
fn following_next_command_finishes_a_run() {
    let dir = Workdir::with_cases(2);
    let mut line = dir.viva("start s").exits(0).step("QUESTION");
    assert_eq!(dir.viva("next").step("QUESTION"), line, "asking twice gives the same question");
    for (answer, status) in [("a0.", "QUESTION"), ("a1.", "ALL_DONE"), ("", "COMPLETED")] {
        line = dir
            .shell(&format!("cd / && printf '{answer}' | {}", line["next_command"].as_str().unwrap()))
            .exits(0)
            .step(status);
    }
    assert_eq!(line["verdicts"], json!({"pass": 2, "fail": 0, "undecided": 0, "unmeasured": 0}));
    dir.viva("next").exits(0).step("ALL_DONE");
}

#[test]
fn an_answer_comes_from_text_a_file_stdin_or_a_reply() {
    let dir = Workdir::with_cases(4);
    dir.viva("start s --run-dir run");
    dir.write("answer.txt", "\u{feff}a1.\r\n");
    dir.viva("answer run --id s/0 --text '--a0.'").exits(0);
    dir.viva("answer run --id s/1 --file answer.txt").exits(0);
    dir.fed("answer run --id s/2", r#"{"not": "parsed"} a2."#).exits(0);
    dir.viva(r#"answer run --reply '{"case_id": "s/3", "content": "a", "finish_reason": "length"}'"#).step("ALL_DONE");
    assert_eq!(dir.column("run", "response"), json!(["--a0.", "a1.\r\n", r#"{"not": "parsed"} a2."#, "a"]));
    assert_eq!(dir.viva("finish run").exits(1).step("COMPLETED")["verdicts"]["unmeasured"], 1);
}

#[test]
fn repeating_an_answer_is_harmless_and_changing_it_is_an_error() {
    let dir = Workdir::with_cases(3);
    dir.viva("start s --run-dir run");
    let next = dir.viva("answer run --id s/0 --text a0.").step("QUESTION");
    assert_eq!(dir.viva("answer run --id s/0 --text a0.").exits(0).step("QUESTION"), next);
    dir.viva("answer run --id s/0 --text other").exits(2).says("different answer").step("ERROR");
    assert_eq!(dir.column("run", "response"), json!(["a0.", null, null]));
}

#[test]
fn every_mistake_is_one_line_of_json_and_settles_nothing() {
    let dir = Workdir::with_cases(2);
    dir.viva("start s --run-dir run");
    dir.write("latin1.txt", b"caf\xe9 au lait");
    for line in [
        "answer run --id s/9 --text x",
        "answer run --id s/0",
        "answer run --text x",
        "answer run --id s/0 --text x --file y",
        "answer run --id s/0 --file missing.txt",
        "answer run --id s/0 --file latin1.txt",
        "answer run --id s/0 --reply '{broken'",
        r#"answer run --id s/0 --reply '{"case_id": "s/1", "content": "x"}'"#,
        r#"answer run --reply '{"content": "x"}'"#,
        "answer nowhere --id s/0 --text x",
        "next run --nonsense",
        "status nowhere",
        "start s --run-dir run",
        "start nowhere",
    ] {
        assert!(dir.viva(line).exits(2).step("ERROR")["hint"].is_string(), "{line}");
    }
    assert_eq!(dir.viva("status run").step("IN_PROGRESS")["cases_completed"], 0);
}

#[test]
fn finish_waits_for_every_case_unless_it_is_partial() {
    let dir = Workdir::with_cases(2);
    dir.viva("start s --run-dir run");
    dir.viva("answer run --id s/0 --text a0.");
    dir.viva("finish run").exits(1).step("INCOMPLETE");
    assert_eq!(dir.viva("finish run --partial").exits(1).step("COMPLETED")["verdicts"]["unmeasured"], 1);
    assert!(dir.path("run/report.json").exists());
}

#[test]
fn the_pipe_and_sequential_mode_take_turns_on_one_run() {
    let dir = Workdir::with_cases(4);
    let mut live = dir.spawn("run s --run-dir run");
    live.answer_rightly(1);
    let unanswered = live.question();
    live.hang_up().exits(75);
    dir.viva(&format!("answer run --id {} --text a1.", unanswered["ask_id"])).step("QUESTION");
    dir.fed("resume run", "[BOTMARK_A] a2.\n").exits(75);
    dir.viva("answer run --id s/3 --text a3.").step("ALL_DONE");
    dir.viva("finish run").exits(0);
}

#[test]
fn a_running_engine_refuses_writers_and_not_readers() {
    let dir = Workdir::with_cases(2);
    let mut live = dir.spawn("run s --run-dir run");
    live.answer_rightly(1);
    live.question();
    dir.viva("resume run").exits(2).says("locked");
    dir.viva("answer run --id s/1 --text a1.").exits(2).says("locked").step("ERROR");
    assert_eq!(dir.viva("status run").step("IN_PROGRESS")["cases_completed"], 1);
    dir.viva("report run").exits(0);
    live.stdin = None;
    live.event("suspended");
    dir.viva("next run").step("QUESTION");
}

#[test]
fn a_lease_keeps_a_question_from_others_until_it_runs_out() {
    let dir = Workdir::with_cases(2);
    dir.viva("start s --run-dir run");
    assert_eq!(dir.viva("next run --claim").step("QUESTION")["case_id"], "s/0");
    let brief = dir.viva("next run --claim --lease 0.2").step("QUESTION");
    assert_eq!(brief["case_id"], "s/1");
    wait_until("the lease has run out", || dir.viva("next run --claim").json()["ask_id"] == brief["ask_id"]);
    dir.viva("next run --claim").exits(0).step("WAIT");
    dir.viva("answer run --id s/1 --text a1. --claim").step("WAIT");
    dir.viva("answer run --id s/0 --text a0. --claim").step("ALL_DONE");
}

#[test]
fn a_repeated_case_needs_its_ask_id() {
    let dir = Workdir::with_cases(1);
    let first = dir.viva("start s --repeat 2 --run-dir run").step("QUESTION");
    dir.viva("answer run --id s/0 --text a0.").says("asked more than once").step("ERROR");
    let second = dir.viva(&format!("answer run --id {} --text a0.", first["ask_id"])).step("QUESTION");
    assert_ne!(first["ask_id"], second["ask_id"]);
}
