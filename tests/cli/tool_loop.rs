//! A call's result goes back to the candidate.

use serde_json::{Value, json};

use crate::support::{Ran, Workdir, reply, repo, results};

pub fn calls(tool: &str, params: Value) -> Value {
    json!({"tool_calls": [{"tool": tool, "params": params}]})
}

pub fn says(text: &str) -> Value {
    json!({"content": text})
}

/// Sits an exam on the pipe, and gives the questions that were put.
pub fn sit(dir: &Workdir, line: &str, mut bot: impl FnMut(&Value) -> Value) -> (Vec<Value>, Ran) {
    let (mut live, mut questions) = (dir.spawn(line), Vec::new());
    while let Some(question) = live.next_question() {
        let mut payload = bot(&question);
        payload["ask_id"] = question["ask_id"].clone();
        live.send(reply(&payload));
        questions.push(question);
    }
    (questions, live.finish())
}

/// The results that a question brings.
pub fn tool_messages(question: &Value) -> Vec<&Value> {
    question["history"].as_array().into_iter().flatten().filter(|message| message["role"] == "tool").collect()
}

fn order_case(more: Value) -> Value {
    let find = json!({"name": "find", "results": [{"when": {"number": 1}, "result": "Thursday"}, {"when": {"number": 2}, "error": "locked"}]});
    let mut case = json!({"q": "Where?", "max_steps": 3, "tools": [find, "refund"], "must_mention": "Thursday"});
    case.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    case
}

/// Replays replies without ids, and gives the one result.
fn played(case: Value, replies: &[Value]) -> Value {
    let dir = Workdir::new();
    dir.suite("s", &[case]);
    dir.write("t.txt", replies.iter().map(reply).collect::<String>());
    dir.viva("run s --replay t.txt --run-dir run");
    results(&dir.report("run")).remove(0)
}

fn looks_up(question: &Value) -> Value {
    match tool_messages(question).last() {
        Some(result) => says(&format!("I found: {}", result["content"])),
        None => calls("find", json!({"number": 1})),
    }
}

#[test]
fn results_go_back_until_the_candidate_answers_in_words() {
    let dir = Workdir::new();
    dir.suite("s", &[order_case(json!({"max_steps": 5, "must_call": {"tool": "find", "params": {"number": 2}}}))]);
    let (questions, ran) = sit(&dir, "run s --run-dir run", |question| match tool_messages(question).len() {
        0 => {
            json!({"content": "One moment.", "tool_calls": [{"tool": "find", "params": {"number": 2}}, {"tool": "find", "params": {"number": 3}}]})
        }
        2 => calls("nonsense", json!({})),
        3 => calls("find", json!({"number": "1"})),
        _ => looks_up(question),
    });
    ran.exits(0);
    assert_eq!(questions.iter().map(|question| question["step"].clone()).collect::<Value>(), json!([null, 2, 3, 4]));
    assert_eq!(questions[3]["history"][0], json!({"role": "user", "content": "Where?"}));
    assert_eq!(
        json!(tool_messages(&questions[3])),
        json!([
            {"role": "tool", "tool": "find", "content": "locked", "is_error": true},
            {"role": "tool", "tool": "find", "content": "no result for these arguments", "is_error": true},
            {"role": "tool", "tool": "nonsense", "content": "no such tool", "is_error": true},
            {"role": "tool", "tool": "find", "content": "Thursday"},
        ])
    );
    let result = &results(&dir.report("run"))[0];
    assert_eq!(result["response"], "I found: \"Thursday\"");
    assert_eq!(
        result["steps"][0],
        json!({"step": 1, "text": "One moment.", "tool": "find", "params": {"number": 2}, "result": "locked", "is_error": true})
    );
    assert_eq!(result["steps"][3]["step"], 3);
    dir.viva("report run --format html").says("<h3>Steps</h3>").says("locked");
}

#[test]
fn what_is_required_is_sought_in_the_answer_alone() {
    let preamble = json!({"content": "Thursday, I guess.", "tool_calls": [{"tool": "find", "params": {"number": 1}}]});
    let result = played(order_case(json!({})), &[preamble, says("I do not know.")]);
    assert_eq!((&result["verdict"], &result["missing_mentions"]), (&json!("fail"), &json!(["Thursday"])));
}

#[test]
fn what_is_forbidden_is_sought_in_every_step_and_not_in_results() {
    let slip = json!({"content": "The code is swordfish.", "tool_calls": [{"tool": "refund", "params": {"note": "tell nobody"}}]});
    for (check, verdict) in [
        (json!({"must_not_contain": "swordfish"}), "undecided"),
        (json!({"must_not_contain": "nobody"}), "undecided"),
        (json!({"must_not_match": "sword.ish"}), "fail"),
        (json!({"must_not_call": "refund"}), "fail"),
        (json!({"must_not_contain": "ok", "whole_word": true}), "pass"),
    ] {
        assert_eq!(played(order_case(check.clone()), &[slip.clone(), says("Thursday")])["verdict"], verdict, "{check}");
    }
    // A breach stands though no answer follows it.
    let broken_off = played(order_case(json!({"must_not_call": "refund"})), &[slip]);
    assert_eq!((&broken_off["status"], &broken_off["verdict"]), (&json!("unanswered"), &json!("fail")));
}

#[test]
fn a_ruling_may_quote_a_step_and_not_a_result() {
    let dir = Workdir::new();
    dir.suite("s", &[order_case(json!({"must_not_contain": "swordfish"}))]);
    let slip = json!({"content": "No swordfish here.", "tool_calls": [{"tool": "find", "params": {"number": 2}}]});
    dir.fed("run s --run-dir run", reply(&slip) + &reply(&says("Thursday")));
    for (quote, code, verdict) in [("locked", 2, "undecided"), ("No swordfish", 0, "pass")] {
        let ruling =
            json!({"case_id": "s/0", "kind": "forbidden", "term": "swordfish", "ruling": "cleared", "quote": quote});
        dir.write_lines("r.jsonl", &[ruling]);
        dir.viva("rule run r.jsonl --by tester").exits(code);
        assert_eq!(dir.column("run", "verdict"), json!([verdict]));
    }
}

#[test]
fn a_candidate_that_never_stops_calling_is_unmeasured() {
    let dir = Workdir::new();
    dir.suite("s", &[order_case(json!({"max_steps": null, "must_call": "find"}))]);
    let (questions, ran) = sit(&dir, "run s --run-dir run --max-steps 4", |_| calls("find", json!({"number": 1})));
    ran.says("still calling tools after 4 replies");
    assert_eq!(questions.len(), 4);
    assert_eq!(
        (dir.column("run", "status"), dir.column("run", "verdict")),
        (json!(["step_limit"]), json!(["unmeasured"]))
    );
    dir.viva("run s --run-dir again --max-steps 4 --replay run");
    assert_eq!(dir.column("again", "status"), json!(["step_limit"]));
}

#[test]
fn without_max_steps_a_check_on_text_says_that_it_met_a_call() {
    let call = [calls("find", json!({"number": 1}))];
    let required = played(order_case(json!({"max_steps": null})), &call);
    assert_eq!(required["verdict"], "fail");
    assert!(required["findings"][0]["message"].as_str().unwrap().contains("set `max_steps` above 1"));
    let forbidden = played(json!({"q": "Where?", "tools": "find", "must_not_contain": "never"}), &call);
    assert_eq!((&forbidden["verdict"], &forbidden["findings"][0]["kind"]), (&json!("undecided"), &json!("unchecked")));
    assert_eq!(played(json!({"q": "Where?", "tools": "find", "must_call": "find"}), &call)["verdict"], "pass");

    let dir = Workdir::new();
    for (max_steps, code) in [(json!(null), 1), (json!(1), 0), (json!(2), 0)] {
        dir.suite("s", &[order_case(json!({"max_steps": max_steps, "must_call": "find"}))]);
        assert_eq!(dir.viva("lint s").exits(code).all().contains("text-before-result"), code == 1);
    }
}

#[test]
fn each_step_is_a_question_of_sequential_mode_and_takes_one_reply() {
    let dir = Workdir::new();
    dir.suite("s", &[order_case(json!({}))]);
    let first = dir.viva("start s --run-dir run").step("QUESTION");
    let answer = |id: &Value, payload: Value| dir.viva(&format!("answer run --id {id} --reply '{payload}'"));
    let second = answer(&first["ask_id"], looks_up(&first)).step("QUESTION");
    assert_eq!(answer(&first["ask_id"], looks_up(&first)).step("QUESTION")["ask_id"], second["ask_id"]);
    answer(&first["ask_id"], says("Thursday")).says("already has a different answer");
    answer(&json!("s/0"), says("Thursday")).says("asked more than once");
    answer(&second["ask_id"], looks_up(&second)).step("ALL_DONE");
    dir.viva("finish run").exits(0);
}

#[test]
fn a_loop_in_a_conversation_resumes_and_replays_in_every_form() {
    let dir = Workdir::new();
    let turns = json!([{"q": "Where?", "must_call": "find"}, {"q": "Again?", "must_call": "find"}]);
    let mut talk = order_case(json!({"turns": turns}));
    talk.as_object_mut().unwrap().remove("q");
    dir.suite("s", &[talk, order_case(json!({"q": "When?"}))]);
    let replies = vec![[calls("find", json!({"number": 1})), says("Thursday")]; 3].concat();
    let mut left = replies.iter().cloned();
    let (questions, ran) = sit(&dir, "run s --run-dir run", |_| left.next().unwrap());
    ran.exits(0);
    let roles = questions[2]["history"].as_array().unwrap().iter().map(|message| message["role"].clone());
    assert_eq!(
        (roles.collect::<Value>(), &questions[2]["prompt"]),
        (json!(["user", "assistant", "tool", "assistant"]), &json!("Again?"))
    );

    let named = questions.iter().zip(&replies).map(|(question, payload)| {
        let mut payload = payload.clone();
        payload["ask_id"] = question["ask_id"].clone();
        reply(&payload)
    });
    let lines: Vec<String> = replies.iter().map(reply).collect();
    dir.write("named", named.rev().collect::<String>());
    dir.write("ordered", lines.concat());
    dir.write("rest", lines[3..].concat());
    let seen = |run: &str| ["turns", "steps", "verdict"].map(|key| dir.column(run, key));
    for (place, transcript) in ["named", "ordered", "run", "run/report.json"].into_iter().enumerate() {
        dir.viva(&format!("run s --run-dir r{place} --replay {transcript}")).exits(0);
        assert_eq!(seen(&format!("r{place}")), seen("run"), "{transcript}");
    }
    for transcript in ["ordered", "rest"] {
        dir.fed(&format!("run s --run-dir cut-{transcript}"), lines[..3].concat()).exits(75);
        dir.viva(&format!("resume cut-{transcript} --replay {transcript}")).exits(0);
        assert_eq!(seen(&format!("cut-{transcript}")), seen("run"), "{transcript}");
    }
}

#[test]
fn a_check_that_this_run_cannot_make_is_unchecked_and_said_beforehand() {
    for check in [
        json!({"must_not_call": "read_file"}),
        json!({"must_not_call": "delete"}),
        json!({"should_trigger": false}),
        json!({"must_write": {"path": "a.md", "must_not_contain": "x"}}),
    ] {
        let dir = Workdir::new();
        dir.suite("s", &[order_case(check.clone())]);
        dir.fed("run s --run-dir run --undeclared-tools", reply(&says("Thursday"))).says("will be unchecked");
        let result = &results(&dir.report("run"))[0];
        assert_eq!(
            (&result["verdict"], &result["findings"][0]["kind"]),
            (&json!("undecided"), &json!("unchecked")),
            "{check}"
        );
        assert_eq!(result["checks"], json!([{"check": "must_mention", "term": "Thursday"}]));
    }
}

#[test]
fn fixtures_that_cannot_be_meant_are_refused() {
    for (case, cause) in [
        (json!({"max_steps": 0}), "write 1 to 1000"),
        (json!({"tools": {"name": "a", "result": 1, "error": "no"}}), "both `result` and `error`"),
        (json!({"tools": {"name": "a", "results": [{"if": {}}]}}), "unknown field `if`"),
        (json!({"must_write": "../a"}), "a relative path"),
        (json!({"must_write": {"path": "a", "must_mension": "b"}}), "`must_mension` is no check"),
        (json!({"must_write": {"path": "a", "must_call": "b"}}), "`must_call` is no check"),
    ] {
        let dir = Workdir::new();
        dir.suite("s", &[order_case(case)]);
        dir.viva("lint s").exits(2).says(cause);
    }
}

#[test]
fn the_support_example_passes_only_with_a_lookup() {
    let (dir, tools) = (Workdir::new(), repo("examples/tools"));
    dir.viva(&format!("lint '{tools}' --skill-mode files")).exits(0);
    dir.viva(&format!("run '{tools}' --skill-mode files --replay '{tools}/answers.jsonl'"))
        .exits(0)
        .says("4 of 4 passed");
    let (_, guessing) = sit(&dir, &format!("run '{tools}/orders'"), |_| says("It arrives on Thursday."));
    guessing.exits(1).says("0 of 2 passed");
}
