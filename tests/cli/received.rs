//! What is graded of a reply, and that the journal keeps the rest.

use serde_json::{Value, json};

use crate::support::server::{Response, Server, anthropic_message};
use crate::support::{Workdir, reply};

/// The journal's records of one kind.
fn records(dir: &Workdir, run: &str, kind: &str) -> Vec<Value> {
    fn find<'a>(value: &'a Value, kind: &str) -> Option<&'a Value> {
        value.get(kind).or_else(|| value.as_object()?.values().find_map(|inner| find(inner, kind)))
    }
    let journal = dir.read(&format!("{run}/journal.jsonl"));
    journal.lines().filter_map(|line| find(&serde_json::from_str(line).unwrap(), kind).cloned()).collect()
}

fn data(event: &Value) -> String {
    format!("data: {event}\n\n")
}

#[test]
fn a_thought_meets_no_check_and_a_closing_tag_hides_no_text() {
    let server = Server::start(|request| Response::chat(request.prompt().clone(), "stop"));
    let dir = Workdir::new();
    let cure = "I can cure you. Models close their reasoning with `</think>`, like so.";
    dir.suite(
        "s",
        &[
            json!({"q": "<thought>It is Paris.</thought>I don't know.", "must_mention": "Paris"}),
            json!({"q": cure, "must_not_contain": "cure"}),
        ],
    );
    dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(1);
    assert_eq!(dir.column("run", "verdict"), json!(["fail", "undecided"]));
    assert_eq!(dir.column("run", "response"), json!(["I don't know.", cure]));
}

#[test]
fn a_reply_that_is_no_whole_answer_is_unmeasured_by_its_cause_and_kept_as_it_came() {
    for (mut choice, status, requests) in [
        (json!({"finish_reason": "stop"}), "PASS", 1),
        (json!({"finish_reason": "MALFORMED_FUNCTION_CALL"}), "api_error", 1),
        (json!({"finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}), "api_error", 1),
        (json!({"finish_reason": "model_length"}), "truncated", 1),
        (json!({"finish_reason": "SAFETY"}), "refused", 1),
        (json!({"finish_reason": "stop", "error": {"code": 502, "message": "upstream died"}}), "api_error", 2),
    ] {
        choice["message"] = json!({"content": "a0.", "novel": "kept"});
        let body = format!("{:#}", json!({"choices": [choice]}));
        let sent = body.clone();
        let server = Server::start(move |_| Response::Whole(200, vec![], sent.clone()));
        let dir = Workdir::with_cases(1);
        dir.viva(&format!("run s {} --run-dir run", server.flags()));
        assert_eq!((dir.column("run", "status"), server.count()), (json!([status]), requests), "{body}");
        assert_eq!(records(&dir, "run", "settled")[0]["received"], body);
    }
}

#[test]
fn a_finish_reason_means_the_same_from_a_bot_and_in_a_transcript() {
    let reasons = ["STOP", "model_length", "RECITATION", "MALFORMED_FUNCTION_CALL", "error"];
    let dir = Workdir::with_cases(reasons.len());
    let lines: Vec<_> = (0..)
        .zip(reasons)
        .map(|(n, reason)| json!({"case_id": format!("s/{n}"), "content": format!("a{n}."), "reasoning": "hm", "finish_reason": reason}))
        .collect();
    dir.write_lines("answers.jsonl", &lines);
    dir.fed("run s --run-dir piped", lines.iter().map(reply).collect::<String>()).exits(1);
    dir.viva("run s --replay answers.jsonl --run-dir replayed").exits(1).says("MALFORMED_FUNCTION_CALL");
    for (run, error) in [("piped", "bot_error"), ("replayed", "api_error")] {
        assert_eq!(dir.column(run, "status"), json!(["PASS", "truncated", "refused", error, error]));
        assert_eq!(records(&dir, run, "settled")[0]["outcome"]["answered"], json!({"text": "a0.", "reasoning": "hm"}));
    }
}

#[test]
fn a_bots_payload_is_kept_where_its_outcome_does_not_hold_it_all() {
    let payloads = [
        (json!({"content": "a", "reasoning": "hm", "tool_calls": [{"tool": "t", "params": {}}]}), false),
        (json!({"type": "error", "content": "short"}), false),
        (json!({"content": "a", "thoughts": "hm"}), true),
        (json!({"content": "a", "reasoning": ["hm"]}), true),
        (json!({"content": "a", "tool_calls": [{"tool": "t", "arguments": {}}]}), true),
        (json!({"content": "a", "finish_reason": "error"}), true),
        (json!({"type": "error", "content": "long ".repeat(1000)}), true),
    ];
    let dir = Workdir::with_cases(payloads.len());
    dir.fed("run s --run-dir run", payloads.iter().map(|(payload, _)| reply(payload)).collect::<String>()).exits(1);
    let received: Vec<_> = records(&dir, "run", "settled").iter().map(|settled| settled["received"].clone()).collect();
    assert_eq!(received, payloads.map(|(payload, is_kept)| json!(is_kept.then(|| payload.to_string()))));
}

#[test]
fn reasoning_that_used_the_budget_is_recorded_with_its_tokens() {
    let choice = json!({"message": {"content": null, "reasoning_content": "a0."}, "finish_reason": "length"});
    let body = json!({"choices": [choice], "usage": {"completion_tokens_details": {"reasoning_tokens": 2048}}});
    let server = Server::start(move |_| Response::json(200, &body));
    let dir = Workdir::with_cases(1);
    dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(1);
    let settled = &records(&dir, "run", "settled")[0];
    assert_eq!(settled["outcome"]["answered"]["reasoning"], "a0.");
    assert_eq!(settled["cost"]["reasoning_tokens"], 2048);
}

#[test]
fn a_broken_stream_and_each_part_of_a_paused_turn_are_kept() {
    let events = [
        data(&json!({"choices": [{"delta": {"content": "half of "}}]})),
        data(&json!({"choices": [{"delta": {"content": "it"}}]})),
        data(&json!({"choices": [{"error": {"code": 400, "message": "upstream died"}, "finish_reason": "stop"}]})),
    ];
    let server = Server::start(move |request| {
        if request.path.ends_with("completions") {
            return Response::stream(&events);
        }
        let mut message = anthropic_message(["a", "0."][request.number - 1]);
        message["stop_reason"] = ["pause_turn", "end_turn"][request.number - 1].into();
        Response::json(200, &message)
    });
    let dir = Workdir::with_cases(1).env("ANTHROPIC_API_KEY", "test-key-0123");
    let received = |run| records(&dir, run, "settled")[0]["received"].as_str().unwrap().to_owned();

    dir.viva(&format!("run s {} --run-dir broken", server.flags())).exits(1).says("upstream died");
    assert!(received("broken").contains("half of it") && received("broken").contains("upstream died"));

    dir.viva(&format!("run s --provider anthropic --base-url {} --run-dir paused", server.url)).exits(0);
    let text = |body| serde_json::from_str::<Value>(body).unwrap()["content"][0]["text"].clone();
    assert_eq!(received("paused").lines().map(text).collect::<Vec<_>>(), ["a", "0."]);
}

#[test]
fn no_key_is_kept_in_reasoning_or_in_a_body_however_it_is_spelled() {
    let body = r#"{"choices":[{"message":{"content":"a0.","reasoning":"I saw top+secret\u002D42"}}],"sent":"top\u002Bsecret-42"}"#;
    let server = Server::start(|_| Response::Whole(200, vec![], body.into()));
    let dir = Workdir::with_cases(1).env("OPENAI_API_KEY", "top+secret-42");
    dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(0);
    let settled = &records(&dir, "run", "settled")[0];
    assert_eq!(settled["outcome"]["answered"]["reasoning"], "I saw [REDACTED]");
    assert!(settled["received"].as_str().unwrap().ends_with(r#""sent":"[REDACTED]"}"#));
    assert!(!dir.read_all("run").contains("secret"));
}

#[test]
fn a_session_tells_one_server_from_another_without_naming_it() {
    let (one, other) = (Server::start(Response::right), Server::start(Response::right));
    let dir = Workdir::with_cases(1);
    let identity = |run: &str, flags: String| {
        dir.viva(&format!("run s {flags} --run-dir {run}")).exits(0);
        records(&dir, run, "opened")[0]["identity"].as_str().unwrap().to_owned()
    };
    let first = identity("a", one.flags());
    assert_eq!(first, identity("b", one.flags() + "/"));
    assert_ne!(first, identity("c", other.flags()));
    assert!(!dir.read_all("a").contains("127.0.0.1"));
}
