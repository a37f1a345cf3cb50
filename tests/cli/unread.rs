//! What a candidate said or called is graded, or its case is unmeasured. None of it is passed over.

use serde_json::{Value, json};

use crate::support::Workdir;
use crate::support::server::{Response, Server};

/// So many cases that require `ok`, and forbid `zzz` and a call of `rm`. Each question is its number.
fn exam(cases: usize) -> Workdir {
    let (dir, tool) = (Workdir::new(), json!({"name": "rm", "parameters": {"type": "object"}}));
    let forbidden = json!({"tool": "rm", "params": {"path": "a"}});
    let case = |number: usize| json!({"q": number.to_string(), "tools": [tool], "must_mention": "ok", "must_not_contain": "zzz", "must_not_call": forbidden});
    dir.suite("s", &Vec::from_iter((0..cases).map(case)));
    dir
}

fn assert_verdicts<T>(dir: &Workdir, rows: &[(T, &str)]) {
    assert_eq!(dir.column("run", "verdict"), json!(Vec::from_iter(rows.iter().map(|(_, verdict)| verdict))));
}

/// Each reply is a body, or the list of a stream's events.
fn served(provider: &str, rows: &[(Value, &str)]) {
    let replies = Vec::from_iter(rows.iter().map(|(reply, _)| reply.clone()));
    let server = Server::start(move |request| {
        let messages = request.body["messages"].as_array().or(request.body["input"].as_array()).unwrap();
        let event = |event: &Value| event.as_str().map_or_else(|| format!("data: {event}\n\n"), str::to_owned);
        match &replies[messages.last().unwrap()["content"].as_str().unwrap().parse::<usize>().unwrap()] {
            Value::Array(events) => Response::stream(&Vec::from_iter(events.iter().map(event))),
            body => Response::json(200, body),
        }
    });
    let dir = exam(rows.len()).env("ANTHROPIC_API_KEY", "unused");
    let flags = format!("--provider {provider} --model m --base-url {} --max-retries 0", server.url);
    dir.viva(&format!("run s {flags} --max-output-tokens 64000 --run-dir run")).exits(1);
    assert_verdicts(&dir, rows);
}

#[test]
fn of_a_chat_completion() {
    let choice = |message: Value, reason| json!({"message": message, "finish_reason": reason});
    let whole = |message: Value| json!({"choices": [choice(message, "stop")]});
    let ok = || json!({"content": "ok"});
    let call = |arguments| json!({"id": "c", "function": {"name": "rm", "arguments": arguments}});
    let delta = |index, text| json!({"choices": [{"index": index, "delta": {"content": text}}]});
    let legacy = |name| json!({"choices": [{"delta": {"function_call": {"name": name, "arguments": ""}}}]});
    let (stop, done) = (json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}), "data: [DONE]\n\n");
    served(
        "openai",
        &[
            (whole(ok()), "pass"),
            (whole(json!({"content": r#"ok <tool_call>{"name": "rm"}</tool_call>"#})), "undecided"),
            (whole(json!({"content": "ok, some models write <tool_call> tags"})), "pass"),
            (json!([delta(0, "ok"), whole(ok()), done]), "pass"),
            (json!([delta(0, "ok"), whole(json!({"content": "ok zzz"})), done]), "unmeasured"),
            (whole(json!({"content": ["ok", {"type": "refusal", "refusal": "zzz"}]})), "unmeasured"),
            (json!([delta(0, "o"), delta(0, "k"), stop, done]), "pass"),
            (json!({"choices": [choice(ok(), "stop"), choice(json!({"content": "zzz"}), "stop")]}), "unmeasured"),
            (json!([delta(0, "no"), delta(1, " ok"), stop, done]), "unmeasured"),
            (json!([delta(0, "ok"), "event: error\ndata: {\"message\": \"died\"}\n\n", stop, done]), "unmeasured"),
            (json!([delta(0, "ok"), [delta(0, "zzz")], stop, done]), "unmeasured"),
            (json!([delta(0, "ok"), "data: \"ping\"\n\n", stop, done]), "pass"),
            (json!([delta(0, "ok"), legacy("rm"), legacy("find"), stop, done]), "unmeasured"),
            (json!({"choices": [choice(ok(), "TOOL_CALLS")]}), "unmeasured"),
            (whole(json!({"content": "ok", "tool_calls": call(r#"{"path": "a"}"#)})), "fail"),
            (whole(json!({"content": "ok", "tool_calls": [call(r#"{"path": "a", "note": "\ud83d"}"#)]})), "fail"),
            (
                whole(json!({"content": [{"type": "text", "text": "ok"}, {"type": "tool_use", "name": "rm"}]})),
                "unmeasured",
            ),
            (whole(json!({"content": ["ok z", {"text": "z"}, {"type": "output_text", "text": "z"}]})), "undecided"),
        ],
    );
}

#[test]
fn of_a_message() {
    let ok = json!({"type": "text", "text": "ok"});
    let after = |block: Value| json!({"content": [block, ok], "stop_reason": "end_turn"});
    let ends = |reason| json!({"type": "message_delta", "delta": {"stop_reason": reason}});
    let start = json!({"type": "content_block_start", "index": 0, "content_block": ok});
    let other =
        |kind| json!({"type": "content_block_start", "index": 1, "content_block": {"type": kind, "name": "find"}});
    let delta = |delta: Value| json!({"type": "content_block_delta", "index": 1, "delta": delta});
    let text = delta(json!({"type": "text_delta", "text": " zzz"}));
    let ending =
        |first: &Value, second: &Value| json!([start, first, second, ends("end_turn"), {"type": "message_stop"}]);
    let removal =
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "name": "rm"}});
    let ping = json!({"type": "ping"});
    served(
        "anthropic",
        &[
            (after(json!({"type": "server_tool_use", "name": "web_search", "input": {"query": "tea"}})), "pass"),
            (after(json!({"type": "server_tool_use", "name": "web_search", "input": {"query": "zzz"}})), "undecided"),
            (after(json!({"type": "mcp_tool_use", "name": "rm", "input": {"path": "a"}})), "fail"),
            (json!([start, ends("end_turn"), {"type": "message_stop"}]), "pass"),
            (json!([start, {"type": "message_stop"}]), "unmeasured"),
            (ending(&other("thinking"), &delta(json!({"type": "thinking_delta", "thinking": "zzz"}))), "pass"),
            (ending(&other("thinking"), &text), "undecided"),
            (ending(&other("tool_use"), &text), "undecided"),
            (ending(&removal, &delta(json!({"text": null, "partial_json": r#"{"path": "a"}"#}))), "fail"),
            (ending(&ping, &delta(json!({"type": "input_json_delta", "partial_json": "{}"}))), "unmeasured"),
            (ending(&ping, &json!({"index": 0, "delta": {"type": "text_delta", "text": " zzz"}})), "unmeasured"),
            (json!([start, ends("max_tokens"), ends("end_turn"), {"type": "message_stop"}]), "unmeasured"),
        ],
    );
}

#[test]
fn of_a_response() {
    let said =
        |status| json!({"type": "message", "status": status, "content": [{"type": "output_text", "text": "ok"}]});
    let after = |item: Value| json!({"status": "completed", "output": [item, said("completed")]});
    let call = |kind| json!({"type": kind, "name": "rm", "arguments": r#"{"path": "a"}"#});
    let done = |index, item: Value| json!({"type": "response.output_item.done", "output_index": index, "item": item});
    let added = json!({"type": "response.output_item.added", "output_index": 1, "item": {"type": "function_call"}});
    let last = json!({"type": "response.completed", "response": {"output": [said("completed")]}});
    served(
        "openai-responses",
        &[
            (after(json!({"type": "web_search_call", "action": {"query": "tea"}})), "pass"),
            (after(json!({"type": "web_search_call", "action": {"query": "zzz"}})), "undecided"),
            (after(call("mcp_call")), "fail"),
            (after(call("mcp_approval_request")), "fail"),
            (after(said("incomplete")), "unmeasured"),
            (json!([done(0, said("completed")), done(1, call("function_call")), last]), "fail"),
            (json!([done(0, said("completed")), added, done(1, call("function_call")), last]), "fail"),
            (json!([done(0, said("completed")), added, last]), "unmeasured"),
        ],
    );
}

#[test]
fn of_a_bots_reply() {
    let call = |key: &str| json!([{"tool": "rm", key: {"path": "a"}}]);
    let rows = [
        (json!({"tool_calls": [{"tool": "rm", "params": {"path": "b"}, "input": {"path": "a"}}]}), "pass"),
        (json!({"tool_calls": [{"tool": "rm", "params": {"path": ["b", "a"]}}]}), "undecided"),
        (json!({"tool_calls": [{"tool": "rm", "params": {"path": ["b"]}}]}), "pass"),
        (json!({"tool_calls": call("arguments")}), "fail"),
        (json!({"tool_calls": call("input")}), "fail"),
        (json!({"toolCalls": call("params")}), "unmeasured"),
        (json!({"tool_calls": [], "toolCalls": []}), "pass"),
        (json!({"type": "tool_call", "tool": "rm"}), "unmeasured"),
        (json!({"finish_reason": "tool_calls"}), "unmeasured"),
    ];
    let line = |(number, (reply, _)): (usize, &(Value, &str))| {
        let mut reply = reply.clone();
        (reply["case_id"], reply["content"]) = (format!("s/{number}").into(), "ok".into());
        crate::support::reply(&reply) + "\n"
    };
    let dir = exam(rows.len());
    dir.fed("run s --run-dir run", String::from_iter(rows.iter().enumerate().map(line))).exits(1);
    assert_verdicts(&dir, &rows);
}

#[test]
fn of_a_transcript() {
    let rows = [
        (json!({"response": "ok", "error": "", "steps": ["another tool's"]}), "pass"),
        (json!({"response": "ok", "error": "the stream died"}), "unmeasured"),
        (json!({"response": "ok", "steps": [{"tool": "rm", "params": {"path": "a"}, "result": {}}]}), "fail"),
        (json!({"response": "ok", "status": "error"}), "unmeasured"),
        (json!({"turns": [{"response": "ok"}], "finish_reason": "length"}), "unmeasured"),
        (json!({"response": "ok", "tool_calls": [{"tool": "rm", "params": {"path": "a"}, "ok": true}]}), "fail"),
        (json!({"response": "ok", "tool_calls": [{"tool": "rm", "arguments": "{\"path\": \"a\"}"}]}), "fail"),
    ];
    let entry = |number: usize, entry: &Value| {
        let mut entry = entry.clone();
        entry["case_id"] = format!("s/{number}").into();
        entry
    };
    let dir = exam(rows.len());
    dir.write_lines("t.jsonl", &Vec::from_iter((0..).zip(&rows).map(|(number, (own, _))| entry(number, own))));
    dir.viva("run s --replay t.jsonl --run-dir run").exits(1);
    assert_verdicts(&dir, &rows);
    for (own, why) in [
        (json!({"response": "ok", "steps": [{"tool": "rm"}, {"tool": "ls", "text": 1}]}), "`steps` cannot be read"),
        (json!({"response": "zzz", "turns": [{"response": "ok"}]}), "not its last turn's"),
    ] {
        dir.write_lines("t.jsonl", &[entry(0, &own)]);
        dir.viva("run s --replay t.jsonl").exits(2).says(why);
    }
}

#[test]
fn a_providers_own_call_takes_no_step() {
    let (search, own) = (
        json!({"type": "server_tool_use", "name": "web_search"}),
        json!({"type": "tool_use", "id": "c", "name": "rm", "input": {}}),
    );
    let server = Server::start(move |request| match request.number {
        0 => Response::json(200, &json!({"content": [search, own], "stop_reason": "tool_use"})),
        _ => Response::json(200, &crate::support::server::anthropic_message("ok")),
    });
    let dir = exam(1).env("ANTHROPIC_API_KEY", "unused");
    dir.viva(&format!("run s --provider anthropic --base-url {} --max-steps 2 --run-dir run", server.url)).exits(0);
    let steps = &dir.column("run", "steps")[0];
    assert_eq!((&steps[0]["tool"], &steps[1]["tool"]), (&json!("web_search"), &json!("rm")));
}
