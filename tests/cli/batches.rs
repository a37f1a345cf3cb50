use std::sync::{Arc, Mutex};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Response, Server, anthropic_message};
use crate::support::{Workdir, right_answer, wait_until};

#[derive(Default)]
struct State {
    batches: Vec<Vec<Value>>,
    /// The batch that does not end.
    held: Option<usize>,
    is_forgotten: bool,
    is_garbled: bool,
    /// Questions that meet an error which looks like the account's. `*` is every one.
    forbidden: &'static str,
    /// The same, but no batch that holds one is made.
    walled_off: &'static str,
}

/// Results come in reverse order. In the first batch, `q3` errors and `q4` expires. `call N` makes N calls, one at
/// a time, and the last result is answered as a question.
fn provider(state: &Arc<Mutex<State>>) -> Server {
    let state = Arc::clone(state);
    Server::start(move |request| {
        let mut state = state.lock().unwrap();
        let forbidden = json!({"error": {"type": "permission_error", "message": "not allowed"}});
        if request.method == "POST" {
            if state.walled_off == "*" || request.raw.contains(&format!(r#""content":"{}""#, state.walled_off)) {
                return Response::json(403, &forbidden);
            }
            state.batches.push(request.body["requests"].as_array().unwrap().clone());
            return Response::json(200, &json!({"id": format!("b{}", state.batches.len() - 1)}));
        }
        let number: usize = request.path.rsplit_once('b').unwrap().1.parse().unwrap();
        if state.is_forgotten && number == 0 {
            return Response::json(404, &json!({"error": {"type": "not_found_error"}}));
        }
        if !request.path.starts_with("/files") {
            let status = if state.held == Some(number) { "in_progress" } else { "ended" };
            return Response::json(
                200,
                &json!({"processing_status": status, "results_url": format!("http://{}/files/b{number}", request.headers["host"])}),
            );
        }
        if std::mem::take(&mut state.is_garbled) {
            return Response::Whole(200, vec![], "<html>busy</html>".into());
        }
        let line = |asked: &Value| {
            let messages = asked["params"]["messages"].as_array().unwrap();
            let last = &messages.last().unwrap()["content"];
            let prompt = last.get(0).map_or(last, |result| &result["content"]);
            let calls =
                messages[0]["content"].as_str().unwrap().strip_prefix("call ").map_or(0, |n| n.parse().unwrap());
            let result = match (number, prompt.as_str().unwrap()) {
                _ if messages.len() / 2 < calls => {
                    let call = json!({"type": "tool_use", "id": format!("t{number}"), "name": "find", "input": {}});
                    json!({"type": "succeeded", "message": {"content": [call], "stop_reason": "tool_use"}})
                }
                (_, prompt) if [prompt, "*"].contains(&state.forbidden) => {
                    json!({"type": "errored", "error": forbidden})
                }
                (0, "q3") => {
                    json!({"type": "errored", "error": {"type": "error", "error": {"type": "invalid_request_error", "message": "too long"}}})
                }
                (0, "q4") => json!({"type": "expired"}),
                _ => json!({"type": "succeeded", "message": anthropic_message(&right_answer(prompt))}),
            };
            json!({"custom_id": asked["custom_id"], "result": result}).to_string()
        };
        Response::Whole(200, vec![], state.batches[number].iter().rev().map(line).collect::<Vec<_>>().join("\n"))
    })
}

fn dir(cases: usize, server: &Server) -> Workdir {
    Workdir::with_cases(cases).env("ANTHROPIC_API_KEY", "test-key-0123").env("ANTHROPIC_BASE_URL", &server.url)
}

fn sizes(state: &Mutex<State>) -> Vec<usize> {
    state.lock().unwrap().batches.iter().map(Vec::len).collect()
}

#[test]
fn results_in_any_order_reach_their_cases_and_retry_sends_only_the_rest() {
    let state = Arc::default();
    let dir = dir(5, &provider(&state));
    dir.viva("run s --provider anthropic --batch --run-dir run").exits(1).says("too long").says("`expired`");
    assert_eq!(dir.column("run", "status"), json!(["PASS", "PASS", "PASS", "api_error", "api_error"]));
    let journal = dir.read("run/journal.jsonl");
    assert_eq!((journal.matches(r#""received":"{\"custom_id"#).count(), journal.contains("identity")), (5, true));
    dir.viva("resume run --retry").exits(0);
    assert_eq!(sizes(&state), [5, 2]);
}

#[test]
fn a_resume_collects_the_batch_and_does_not_pay_again() {
    for signal in [Signal::INT, Signal::KILL] {
        let state = Arc::new(Mutex::new(State { held: Some(0), ..State::default() }));
        let dir = dir(3, &provider(&state));
        let live = dir.spawn("run s --provider anthropic --batch --run-dir run");
        wait_until("the batch is announced", || live.stderr().contains("Waiting for batch b0"));
        live.signal(signal);
        live.finish();
        state.lock().unwrap().held = None;
        dir.viva("resume run").exits(0);
        assert_eq!(sizes(&state), [3]);
    }
}

#[test]
fn a_batch_that_the_provider_has_lost_is_given_up_only_when_asked() {
    let state = Arc::new(Mutex::new(State { is_forgotten: true, ..State::default() }));
    let dir = dir(2, &provider(&state));
    dir.viva("run s --provider anthropic --batch --run-dir run").exits(75).says("resume --retry");
    dir.viva("resume run").exits(75);
    dir.viva("resume run --retry").exits(75).says("given up");
    assert_eq!(sizes(&state), [2]);
    dir.viva("resume run").exits(0);
}

#[test]
fn each_round_of_turns_is_one_batch() {
    let state = Arc::default();
    let dir = dir(1, &provider(&state));
    dir.suite("s", &[json!({"turns": ["q0", "q1"]}), json!({"turns": ["q2", "q1"]}), json!({"q": "q5"})]);
    dir.viva("run s --provider anthropic --batch").exits(3);
    assert_eq!(sizes(&state), [3, 2]);
}

#[test]
fn one_bad_download_does_not_give_up_what_is_paid_for() {
    let state = Arc::new(Mutex::new(State { is_garbled: true, ..State::default() }));
    let dir = dir(2, &provider(&state));
    dir.viva("run s --provider anthropic --batch --run-dir run").exits(75).says("lack 2 answers");
    dir.viva("resume run").exits(0);
    assert_eq!(sizes(&state), [2]);
}

#[test]
fn a_question_that_alone_meets_an_accounts_error_does_not_block_the_run() {
    for (state, stops) in
        [(State { forbidden: "q1", ..State::default() }, 2), (State { walled_off: "q1", ..State::default() }, 1)]
    {
        let dir = dir(3, &provider(&Arc::new(Mutex::new(state))));
        dir.viva("run s --provider anthropic --batch --run-dir run").exits(75);
        (1..stops).for_each(|_| drop(dir.viva("resume run --batch").exits(75)));
        dir.viva("resume run --batch").exits(1).says("refuses this question, and takes others");
        assert_eq!(dir.column("run", "status"), json!(["PASS", "api_error", "PASS"]));
    }
}

#[test]
fn an_error_that_every_question_meets_costs_none_of_them() {
    for state in [State { forbidden: "*", ..State::default() }, State { walled_off: "*", ..State::default() }] {
        let state = Arc::new(Mutex::new(state));
        let dir = dir(3, &provider(&state));
        dir.viva("run s --provider anthropic --batch --run-dir run").exits(75);
        (0..3).for_each(|_| drop(dir.viva("resume run --batch").exits(75).says("0 of 3 cases saved")));
        let batches = std::mem::take(&mut state.lock().unwrap().batches);
        *state.lock().unwrap() = State { batches, ..State::default() };
        dir.viva("resume run --batch").exits(0);
    }
}

#[test]
fn each_step_of_a_tool_loop_is_one_batch_and_a_kill_repeats_none() {
    let state = Arc::new(Mutex::new(State { held: Some(1), ..State::default() }));
    let dir = dir(1, &provider(&state));
    let tools = json!([{"name": "find", "result": "q7"}]);
    let looping = |q| json!({"q": q, "tools": tools, "max_steps": 3, "must_mention": "a7."});
    dir.suite("s", &[looping("call 1"), looping("call 2"), json!({"q": "q5", "must_mention": "a5."})]);
    let live = dir.spawn("run s --provider anthropic --batch --effort low --run-dir run");
    wait_until("the second batch is announced", || live.stderr().contains("Waiting for batch b1"));
    live.signal(Signal::KILL);
    live.finish();
    state.lock().unwrap().held = None;
    dir.viva("resume run").exits(0);
    assert_eq!(sizes(&state), [3, 2, 1]);
    let last = state.lock().unwrap().batches[2][0]["params"].clone();
    let roles: Vec<_> = last["messages"].as_array().unwrap().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "user", "assistant", "user"]);
    assert_eq!(last["output_config"], json!({"effort": "low"}));
}
