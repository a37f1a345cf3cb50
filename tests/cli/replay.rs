use serde_json::{Value, json};

use crate::support::{Workdir, reply};

fn entry(question: &str, response: &str) -> Value {
    json!({"master": "s", "question": question, "response": response})
}

#[test]
fn all_four_forms_give_the_same_results() {
    let dir = Workdir::with_cases(4);
    let cut = json!({"master": "s", "index": 2, "response": "a", "finish_reason": "length"});
    dir.write_lines(
        "lines.jsonl",
        &[entry("q1", "wrong"), cut, entry("q0", "a0."), json!({"case_id": "s/3", "response": null})],
    );
    let first = dir.viva("run s --replay lines.jsonl --run-dir first --json").exits(1).json();
    assert_eq!(dir.column("first", "status"), json!(["PASS", "FAIL", "truncated", "empty"]));

    let questions = dir.fed("run s --window 4", "").tagged("[BOTMARK_Q]");
    let tagged = [
        json!({"case_id": "s/3", "content": ""}),
        json!({"ask_id": questions[2]["ask_id"], "content": "a", "finish_reason": "length"}),
        json!({"ask_id": "another tool's", "case_id": "s/1", "content": "wrong"}),
        json!({"ask_id": questions[0]["ask_id"], "content": "a0."}),
    ];
    dir.write("tagged.txt", tagged.iter().map(reply).collect::<String>());
    for source in ["tagged.txt", "first/report.json", "first"] {
        assert_eq!(
            dir.viva(&format!("run s --replay {source} --json")).exits(1).json()[0]["results"],
            first[0]["results"],
            "{source}"
        );
    }
}

#[test]
fn an_entry_follows_its_question_and_never_its_old_place() {
    let dir = Workdir::with_cases(3);
    dir.replayed("old", &["a0.", "a1.", "a2."]).exits(0);
    dir.suite("s", &[json!({"q": "q2"}), json!({"q": "reworded"}), json!({"q": "q0"})]);
    for (source, run) in [("old", "a"), ("old/report.json", "b")] {
        dir.viva(&format!("run s --replay {source} --run-dir {run}")).exits(1).says("matched no case").says("q1");
        assert_eq!(dir.column(run, "response"), json!(["a2.", null, "a0."]));
    }
}

#[test]
fn the_index_breaks_a_tie_and_what_stays_ambiguous_is_refused() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "same"}), json!({"q": "same"}), json!({"q": "other"})]);
    let numbered =
        |index: usize, response: &str| json!({"master": "s", "index": index, "question": "same", "response": response});
    dir.write_lines("ties.jsonl", &[numbered(1, "second"), numbered(0, "first")]);
    dir.viva("run s --replay ties.jsonl --run-dir run");
    assert_eq!(dir.column("run", "response"), json!(["first", "second", null]));

    for lines in [vec![entry("same", "which?")], vec![entry("other", "one"), entry("other", "two")]] {
        dir.write_lines("vague.jsonl", &lines);
        dir.viva("run s --replay vague.jsonl --run-dir refused").exits(2).says("ambiguous").says("vague.jsonl, line");
        assert!(!dir.path("refused").exists());
    }
}

#[test]
fn entries_for_other_suites_are_counted_in_the_report() {
    let dir = Workdir::with_cases(1);
    dir.write_lines("all.jsonl", &[entry("q0", "a0."), json!({"master": "t", "question": "q0", "response": "x"})]);
    dir.viva("run s --replay all.jsonl --run-dir run").exits(0);
    assert!(dir.report("run")[0]["run"]["warnings"][0].as_str().unwrap().contains("t (1)"));
}

#[test]
fn replies_without_ids_resume_where_they_stopped() {
    let lines = |numbers: std::ops::Range<usize>| numbers.map(|n| format!("[BOTMARK_A] a{n}.\n")).collect::<String>();
    for later in [0..5, 2..5] {
        let dir = Workdir::with_cases(5);
        dir.fed("run s --run-dir run", lines(0..2)).exits(75);
        dir.write("later.txt", lines(later.start..3));
        dir.viva("resume run --replay later.txt").exits(1);
        dir.write("later.txt", lines(later));
        dir.viva("resume run --replay later.txt").exits(0).never_says("left over");
    }
}

#[test]
fn replies_without_ids_that_fit_nowhere_are_refused() {
    let dir = Workdir::with_cases(3);
    dir.fed("run s --run-dir run", "[BOTMARK_A] a0.\n").exits(75);
    dir.write("other.txt", "[BOTMARK_A] x\n[BOTMARK_A] y\n[BOTMARK_A] z\n");
    dir.viva("resume run --replay other.txt").exits(2).says("ambiguous");
}

#[test]
fn one_answer_is_never_counted_as_several_samples() {
    let dir = Workdir::with_cases(1);
    dir.write_lines("two.jsonl", &[entry("q0", "a0."), entry("q0", "wrong")]);
    dir.viva("run s --repeat 3 --replay two.jsonl --run-dir run");
    assert_eq!(dir.column("run", "status"), json!(["PASS", "FAIL", "unanswered"]));
}

#[test]
fn a_broken_transcript_names_its_line() {
    let dir = Workdir::with_cases(1);
    for (text, complaint) in [
        ("\n{\"question\": \"q0\", \"response\": 5}", "line 2"),
        ("{\"question\": \"q0\"}", "no `response`"),
        ("", "no answers"),
    ] {
        dir.write("bad.jsonl", text);
        dir.viva("run s --replay bad.jsonl").exits(2).says(complaint);
    }
}

#[test]
fn a_report_of_two_models_is_not_pooled() {
    let dir = Workdir::with_cases(1);
    let suite =
        |model: &str| json!({"master": "s", "model": model, "results": [{"question": "q0", "response": "a0."}]});
    dir.write("both.json", json!([suite("one"), suite("two")]).to_string());
    dir.viva("run s --replay both.json").exits(2).says("never pooled");
    for model in ["one", "two"] {
        dir.write(&format!("{model}.json"), json!([suite(model)]).to_string());
    }
    dir.viva("run s --replay one.json --run-dir run").exits(0).says("a transcript of one");
    dir.viva("resume run --replay two.json").exits(2).says("never pooled");
}

#[test]
fn a_question_that_an_editor_has_prettified_is_still_the_same() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "What's a café?", "must_mention": "place"})]);
    dir.write_lines("saved.jsonl", &[entry("What’s a\u{a0}cafe\u{301}? ", "A place.")]);
    dir.viva("run s --replay saved.jsonl").exits(0);
}

#[test]
fn an_index_is_read_as_data_frames_write_it() {
    let dir = Workdir::with_cases(2);
    let lines = [json!({"index": 0.0, "response": "a0."}), json!({"index": "1", "response": "a1."})];
    dir.write_lines("answers.jsonl", &lines);
    dir.viva("run s --replay answers.jsonl").exits(0);
    dir.write_lines("answers.jsonl", &[json!({"index": 0.5, "response": "a0."})]);
    dir.viva("run s --replay answers.jsonl").exits(2).says("expected a whole number");
}
