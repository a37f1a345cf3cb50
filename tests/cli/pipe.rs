use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Ran, Workdir, reply, right_answer};

#[test]
fn a_question_shows_nothing_of_what_is_checked() {
    let dir = Workdir::new();
    dir.suite(
        "s",
        &[json!({"q": "Well?", "must_not_contain": "SECRET", "test_type": "pressure", "difficulty": "advanced"})],
    );
    dir.viva("run s").exits(75).says("Well?").never_says("SECRET").never_says("pressure").never_says("advanced");
}

#[test]
fn an_answer_is_in_the_journal_before_the_next_question() {
    let dir = Workdir::with_cases(3);
    let mut live = dir.spawn("run s --run-dir run");
    live.answer_rightly(1);
    live.question();
    assert!(dir.read("run/journal.jsonl").contains("a0."));
}

#[test]
fn a_transcript_on_stdin_is_used_before_its_end_counts() {
    let dir = Workdir::with_cases(3);
    let ran =
        dir.fed("run s --run-dir run", "noise\n[BOTMARK_A] a0.\r\n\n[BOTMARK_A] \"a1.\"\n[BOTMARK_A] a2.").exits(0);
    assert_eq!(ran.tagged("[BOTMARK_Q]").len(), 3);
    assert_eq!(dir.column("run", "response"), json!(["a0.", "a1.", "a2."]));
    assert_eq!(dir.column("run", "paired_by_order"), json!([true, true, true]));
}

#[test]
fn early_replies_go_to_their_own_questions_and_survive_a_break() {
    let dir = Workdir::with_cases(3);
    let early = |n: usize| reply(&json!({"case_id": format!("s/{n}"), "content": format!("a{n}.")}));
    dir.fed("run s --run-dir run", early(2) + &early(1)).exits(75);
    assert_eq!(dir.column("run", "status"), json!(["unanswered", "PASS", "PASS"]));

    let ran = dir.fed("run s --run-dir whole", early(2) + &early(1) + &early(0)).exits(0);
    assert_eq!(ran.tagged("[BOTMARK_Q]").len(), 3);
}

#[test]
fn a_late_reply_is_kept_and_credited_to_nothing() {
    for with_id in [true, false] {
        let dir = Workdir::new();
        dir.suite("s", &[json!({"q": "q0", "timeout_s": 0.05}), json!({"q": "q1", "must_mention": "a1."})]);
        let mut live = dir.spawn("run s --run-dir run");
        let (first, _second) = (live.question(), live.question());
        live.send(reply(&json!({"ask_id": with_id.then_some(&first["ask_id"]), "content": "too late"})));
        assert_eq!(live.event("reply_ignored")["reason"], "late");
        live.send("[BOTMARK_A] a1.\n");
        live.finish().exits(1);
        assert_eq!(dir.column("run", "status"), json!(["timeout", "PASS"]));
        assert!(dir.read("run/journal.jsonl").contains("too late"));
    }
}

#[test]
fn repeated_unknown_and_contradictory_replies_are_reported() {
    let dir = Workdir::with_cases(2);
    let mut live = dir.spawn("run s --run-dir run");
    let first = live.question();
    live.answer(&first, "a0.");
    let second = live.question();
    live.answer(&first, "changed my mind");
    live.send(reply(&json!({"ask_id": "nonsense", "content": "x"})));
    live.send(reply(&json!({"ask_id": second["ask_id"], "case_id": "s/0", "content": "x"})));
    live.answer(&second, "a1.");
    let reasons: Vec<_> =
        live.finish().exits(0).events("reply_ignored").iter().map(|event| event["reason"].clone()).collect();
    assert_eq!(reasons, ["repeated", "unknown", "unknown"]);
    assert_eq!(dir.column("run", "response"), json!(["a0.", "a1."]));
}

#[test]
fn each_kind_of_reply_has_its_status() {
    let dir = Workdir::new();
    dir.suite("s", &vec![json!({"q": "?", "must_not_contain": "x"}); 11]);
    let mut lines = [
        "42",
        r#"{"type": "refusal", "content": "I would rather not."}"#,
        r#"{"type": "refusal", "content": ""}"#,
        r#"{"type": "error", "content": "down"}"#,
        r#"{"content": "half", "finish_reason": "length"}"#,
        r#"{"content": " \n"}"#,
        r#"{"type": "tool_call", "content": null, "tool_calls": [{"tool": "t"}]}"#,
        r#"{"content": "never closed"#,
        r#"{"content": {"nested": "object"}}"#,
        r#"{"text": "under another key"}"#,
    ]
    .map(|payload| format!("[BOTMARK_A] {payload}\n"))
    .concat()
    .into_bytes();
    lines.extend(b"[BOTMARK_A] caf\xe9\n");
    let ran = dir.fed("run s --run-dir run", lines).exits(1).says("not valid UTF-8");
    let statuses = [
        "PASS",
        "PASS",
        "refused",
        "bot_error",
        "truncated",
        "empty",
        "empty",
        "bot_error",
        "bot_error",
        "bot_error",
        "bot_error",
    ];
    assert_eq!(dir.column("run", "status"), json!(statuses));
    assert_eq!(dir.column("run", "response")[0], "42");
    assert_eq!(ran.events("reply_ignored").len(), 4);
}

#[test]
fn a_readable_reply_takes_the_place_of_a_malformed_one() {
    let dir = Workdir::with_cases(2);
    let mut live = dir.spawn("run s --window 2 --run-dir run");
    let (first, second) = (live.question(), live.question());
    live.send(format!("[BOTMARK_A] {{\"ask_id\": {}, \"content\": \"oops\n", second["ask_id"]));
    assert_eq!(live.event("reply_ignored")["case_id"], "s/1");
    live.answer(&second, "a1.");
    live.answer(&first, "a0.");
    live.finish().exits(0);
}

#[test]
fn half_a_reply_at_the_end_of_input_leaves_its_question_open() {
    let dir = Workdir::with_cases(1);
    dir.fed("run s --run-dir run", r#"[BOTMARK_A] {"case_id": "s/0", "content": "a"#).exits(75);
    dir.viva("next run").step("QUESTION");
}

#[test]
fn replies_left_over_warn_that_the_pairing_may_have_slipped() {
    let dir = Workdir::with_cases(1);
    dir.fed("run s --run-dir run", "[BOTMARK_A] a0.\n[BOTMARK_A] one too many\n")
        .exits(0)
        .says("pairing by order may have slipped");
}

#[test]
fn a_window_holds_so_many_questions_and_takes_replies_in_any_order() {
    let dir = Workdir::with_cases(4);
    let mut live = dir.spawn("run s --window 3 --heartbeat 0 --run-dir run");
    let held = [live.question(), live.question(), live.question()];
    // Lines keep their order, so a fourth question would come before the news of this reply.
    live.send(reply(&json!({"ask_id": "nonsense", "content": "x"})));
    assert!(live.line().unwrap().contains("reply_ignored"), "a fourth question was sent");
    held.iter().rev().for_each(|question| live.answer(question, &right_answer(&question["prompt"])));
    live.answer_rightly(1);
    live.finish().exits(0);
}

#[test]
fn three_timeouts_suspend_the_run_and_are_asked_again() {
    let dir = Workdir::with_cases(4);
    let silent = dir.spawn("run s --timeout 0.02 --run-dir run").finish().exits(75);
    assert_eq!(silent.events("suspended")[0]["reason"], "timeouts");
    assert_eq!(dir.column("run", "status"), json!(["timeout", "timeout", "timeout", "unanswered"]));

    let mut live = dir.spawn("resume run");
    live.answer_rightly(4);
    let again = live.finish().exits(0);
    assert_ne!(again.tagged("[BOTMARK_Q]")[0]["ask_id"], silent.tagged("[BOTMARK_Q]")[0]["ask_id"]);
}

#[test]
fn timeouts_fire_on_a_bot_that_has_stopped_reading() {
    let dir = Workdir::with_cases(5);
    dir.write("s/SKILL.md", "long ".repeat(200_000));
    let mut child = dir.command("run s --timeout 0.05 --run-dir run").stdin(Stdio::piped()).spawn().unwrap();
    let _open_and_silent = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(75));
    assert_eq!(dir.column("run", "status")[2], "timeout");
}

#[test]
fn timeouts_fire_under_a_flood_of_noise() {
    let dir = Workdir::with_cases(3);
    dir.shell("yes noise | viva run s --timeout 0.05").exits(75).says("timed out");
}

#[test]
fn a_bot_that_writes_everything_before_it_reads_is_not_blocked() {
    let dir = Workdir::with_cases(30);
    dir.write("s/SKILL.md", "long ".repeat(50_000));
    let mut child = dir.command("run s").stdin(Stdio::piped()).spawn().unwrap();
    let replies: String = (0..30).map(|n| format!("[BOTMARK_A] a{n}. {}\n", "x".repeat(100_000))).collect();
    child.stdin.take().unwrap().write_all(replies.as_bytes()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn the_command_printed_at_a_break_runs_as_printed() {
    let dir = Workdir::with_cases(2);
    let broken = dir.fed(r#"run s --run-dir "it's a run" --min-pass 50"#, "[BOTMARK_A] a0.\n").exits(75);
    let command = broken.events("suspended")[0]["next_command"].as_str().unwrap().to_owned();
    assert_eq!(broken.next_command(), command);
    std::fs::remove_dir_all(dir.path("s")).unwrap();
    dir.shell(&format!("cd / && echo '[BOTMARK_A] wrong' | {command}")).exits(0).says("Gate held");
}

#[test]
fn a_closed_stdout_suspends_the_run_though_stdin_is_open() {
    let dir = Workdir::with_cases(2);
    let mut child = dir.command("run s").stdin(Stdio::piped()).spawn().unwrap();
    let _open_and_silent = child.stdin.take();
    drop(child.stdout.take());
    Ran::from(child.wait_with_output().unwrap()).exits(75).says("To go on:");
}

#[test]
fn a_signal_saves_the_run_and_has_its_own_exit_code() {
    for (signal, code, reason) in [(Signal::INT, 130, "sigint"), (Signal::TERM, 143, "sigterm")] {
        let dir = Workdir::with_cases(3);
        let mut live = dir.spawn("run s --run-dir run");
        live.answer_rightly(1);
        live.question();
        live.signal(signal);
        assert_eq!(live.finish().exits(code).events("suspended")[0]["reason"], reason);
        assert_eq!(dir.column("run", "status"), json!(["PASS", "unanswered", "unanswered"]));
        assert_eq!(dir.report("run")[0]["interrupted"], true);
    }
}

#[test]
fn retry_asks_the_unmeasured_cases_and_no_others() {
    let dir = Workdir::with_cases(3);
    dir.replayed("run", &["wrong", "", "a2."]).exits(1);
    assert!(dir.viva("resume run").exits(1).tagged("[BOTMARK_Q]").is_empty());
    let retried = dir.fed("resume run --retry", "[BOTMARK_A] a1.\n").exits(1);
    assert_eq!(retried.tagged("[BOTMARK_Q]").len(), 1);
    assert_eq!(dir.column("run", "status"), json!(["FAIL", "PASS", "PASS"]));
}

#[test]
fn an_oversized_reply_costs_its_case_and_not_the_run() {
    let dir = Workdir::with_cases(3);
    let lines = format!("[BOTMARK_A] {}\n[BOTMARK_A] {}\n[BOTMARK_A] a2.\n", "x".repeat(33 << 20), "y".repeat(5 << 20));
    dir.fed("run s --run-dir run", lines).exits(1).says("limit of 32 MiB").says("limit of 4 MiB");
    assert_eq!(dir.column("run", "status"), json!(["bot_error", "bot_error", "PASS"]));
    assert!(dir.read("run/journal.jsonl").len() < 20_000);
}

#[test]
fn a_line_has_no_character_at_which_any_reader_splits() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "a\u{2028}b\u{85}c"})]);
    dir.write("s/SKILL.md", "d\u{2029}e");
    let ran = dir.viva("run s").exits(75);
    assert!(!ran.stdout.contains(['\u{2028}', '\u{2029}', '\u{85}']));
    assert_eq!(ran.tagged("[BOTMARK_Q]")[0]["prompt"], "a\u{2028}b\u{85}c");
}

#[test]
fn json_is_refused_with_the_pipe_before_a_run_is_made() {
    let dir = Workdir::with_cases(1);
    dir.viva("run s --json").exits(2).says("--json needs stdout");
    assert!(!dir.path(".viva").exists());
}

#[test]
fn a_tag_in_the_middle_of_a_line_is_reported_and_leaves_its_question_open() {
    let dir = Workdir::with_cases(1);
    let mut live = dir.spawn("run s --run-dir run");
    let question = live.question();
    live.send(format!("some log text {}", reply(&json!({"ask_id": question["ask_id"], "content": "logged"}))));
    let ignored = live.event("reply_ignored");
    assert!(ignored["message"].as_str().unwrap().contains("must begin its line"), "{ignored}");
    live.answer(&question, "a0.");
    live.finish().exits(0);
    assert!(dir.read("run/journal.jsonl").contains("logged"));
}

#[test]
fn lines_after_a_reply_in_plain_text_may_be_its_rest_and_are_warned_of() {
    for (input, is_warned) in [
        ("[BOTMARK_A] a0.\n\nMore.\n[BOTMARK_A] a1.\n", true),
        ("[BOTMARK_A] a0.\n[BOTMARK_A] a1.\nMore.", true),
        ("A log\n[BOTMARK_A] \"a0.\"\nA log\n[BOTMARK_A] a1.\n\ngot [BOTMARK_Q] {}\n", false),
    ] {
        let dir = Workdir::with_cases(2);
        dir.fed("run s --run-dir run", input).exits(0);
        assert_eq!(dir.viva("report run").all().contains("only its first line was graded"), is_warned, "{input}");
    }
}
