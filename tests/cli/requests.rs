//! What a request to a model may carry.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::server::{Request, Response, Server, anthropic_message};
use crate::support::{Workdir, right_answer};

const TOKEN: &str = "tok-4f9a2c7e11";

fn said(text: &str) -> Value {
    json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

fn response(output: &[Value]) -> Value {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 10});
    let usage = json!({"input_tokens": 100, "input_tokens_details": details, "output_tokens": 9});
    json!({"status": "completed", "error": null, "model": "m-2026", "output": output, "usage": usage})
}

/// `a0.`, in the dialect of the path.
fn answer(request: &Request) -> Response {
    match request.path.split('?').next().unwrap().rsplit('/').next().unwrap() {
        "messages" => Response::json(200, &anthropic_message("a0.")),
        "responses" => Response::json(200, &response(&[said("a0.")])),
        _ => Response::chat("a0.", "stop"),
    }
}

fn dir() -> Workdir {
    Workdir::with_cases(1).env("ANTHROPIC_API_KEY", "test-key-0123")
}

fn flags(provider: &str, server: &Server) -> String {
    format!("--provider {provider} --model m --base-url {}", server.url)
}

fn last(server: &Server) -> Request {
    server.requests().pop().unwrap()
}

/// It has no credit until the switch is set.
fn out_of_credit() -> (Server, Arc<AtomicBool>) {
    let is_paid = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&is_paid);
    let refusal = |request: &Request| json!({"error": {"message": format!("no credit for {:?}", request.headers)}});
    let respond = move |request: &Request| {
        if seen.load(Ordering::SeqCst) { answer(request) } else { Response::json(402, &refusal(request)) }
    };
    (Server::start(respond), is_paid)
}

#[test]
fn each_dialect_gets_the_options_under_its_own_names() {
    let (dir, server) = (dir(), Server::start(answer));
    for (provider, more, expected) in [
        ("openai", "--seed -7", json!({"seed": -7, "reasoning_effort": "high"})),
        (
            "anthropic",
            r#"--extra-body '{"output_config": {"format": 1}, "tools": [{"type": "web"}]}'"#,
            json!({"output_config": {"effort": "high", "format": 1}, "tools": [{"type": "web"}]}),
        ),
        (
            "openai-responses",
            r#"--extra-body '{"reasoning": {"summary": "auto"}, "include": null}'"#,
            json!({"reasoning": {"effort": "high", "summary": "auto"}, "store": false}),
        ),
    ] {
        dir.viva(&format!("run s {} --temperature 0 --effort high {more}", flags(provider, &server))).exits(0);
        let mut sent = last(&server).body.as_object().unwrap().clone();
        assert_eq!(sent.remove("temperature"), Some(json!(0.0)));
        sent.retain(|name, _| {
            !["model", "max_tokens", "max_output_tokens", "system", "messages", "input"].contains(&&**name)
        });
        assert_eq!(json!(sent), expected);
    }
}

#[test]
fn an_option_that_cannot_be_sent_is_refused_before_anything_is_asked() {
    let (dir, server) = (dir().env("VIVA_SIGNING_KEY", TOKEN), Server::start(answer));
    for (provider, option, complaint) in [
        ("anthropic", "--seed 1", "has no --seed"),
        ("openai-responses", "--seed 1", "has no --seed"),
        ("anthropic", "--effort none", "has no --effort none"),
        ("openai", "--temperature NaN", "from 0 to 2"),
        ("openai", "--api-version 2024-10-21", "--provider azure"),
        ("openai", "--extra-body '[1]'", "not a JSON object"),
        ("openai", r#"--extra-body '{"model": "other"}'"#, "use --model"),
        ("openai", r#"--extra-body '{"tools": 1}'"#, "not a list"),
        ("openai", r#"--seed 1 --extra-body '{"seed": 2}'"#, "by its flag and by --extra-body"),
        ("openai", &format!(r#"--extra-body '{{"a": [{{"api_key": "{TOKEN}"}}]}}'"#), "send a key with --header"),
        ("openai", &format!("--header 'Bearer {TOKEN}'"), "a name, a colon and a value"),
        ("openai", &format!("--header 'X-Key: {TOKEN}\nb'"), "control character"),
        ("openai", "--header 'X-Key: '", "has no value"),
        ("openai", "--header Content-Length:1", "cannot set"),
        ("openai", "--header 'X-Key: ${NOWHERE}'", "NOWHERE, which is not set"),
        ("openai", "--header 'X-Key: ${VIVA_SIGNING_KEY}'", "the examiner's"),
    ] {
        dir.viva(&format!("run s {} {option}", flags(provider, &server))).exits(2).says(complaint).never_says(TOKEN);
    }
    dir.viva("run s --bot cat --temperature 1").exits(2).says("no provider");
    assert_eq!((server.count(), dir.path(".viva").exists()), (0, false));
}

#[test]
fn a_resume_keeps_the_options_and_refuses_others() {
    let (dir, (server, is_paid)) = (dir(), out_of_credit());
    let options = r#"--temperature 0.3 --seed 9007199254740993 --effort low --extra-body '{"top_p": 0.5, "n": 1}'"#;
    let stopped = dir.viva(&format!("run s {} {options} --run-dir run", server.flags())).exits(75);
    assert!(stopped.next_command().contains("--seed 9007199254740993"));
    let resume = format!("resume run --base-url {}/v1", server.url);
    for other in ["--temperature 0.4", "--seed 1", "--effort high", "--extra-body {}", "--header X-New:1"] {
        dir.viva(&format!("{resume} {other}")).exits(2).says("temperature 0.3").says("never pooled");
    }
    dir.shell(&stopped.next_command()).exits(75);
    is_paid.store(true, Ordering::SeqCst);
    dir.viva(&resume).exits(0);
    assert_eq!(last(&server).body, server.requests()[0].body);
}

#[test]
fn an_address_in_the_extra_body_is_not_taken_from_the_run_folder() {
    let (dir, (server, is_paid)) = (dir(), out_of_credit());
    let extra = format!(r#"--extra-body '{{"mcp_servers": [{{"url": "{}/mcp"}}]}}'"#, server.url);
    let stopped = dir.viva(&format!("run s {} {extra} --run-dir run", server.flags())).exits(75);
    is_paid.store(true, Ordering::SeqCst);
    dir.viva(&format!("resume run --base-url {}/v1", server.url)).exits(2).says("give --extra-body again");
    dir.shell(&stopped.next_command()).exits(0);
}

#[test]
fn shards_with_different_options_are_not_merged() {
    let (dir, server) = (Workdir::with_cases(2), Server::start(Response::right));
    for (run, shard, extra) in
        [("a", 1, r#"{"a":1,"b":2}"#), ("b", 2, r#"{"b":2,"a":1}"#), ("c", 2, r#"{"a":2,"b":2}"#)]
    {
        dir.viva(&format!("run s {} --shard {shard}/2 --extra-body '{extra}' --run-dir {run}", server.flags()))
            .exits(0);
    }
    dir.viva("merge a c").exits(2).says("never pooled");
    dir.viva("merge a b").exits(0);
}

#[test]
fn a_headers_value_reaches_the_server_and_nothing_else() {
    let (dir, (server, is_paid)) = (dir().env("TOKEN", TOKEN), out_of_credit());
    let headers = "--header 'Authorization: Bearer ${TOKEN}' --header X-Team:blue-whales --header 'X-Pin: 7391'";
    let stopped = dir.viva(&format!("run s {} {headers} --run-dir run", server.flags())).exits(75);
    let sent = ["authorization", "x-team", "x-pin"].map(|name| last(&server).headers[name].clone());
    assert_eq!(sent, [&format!("Bearer {TOKEN}"), "blue-whales", "7391"]);

    let next = stopped.next_command();
    is_paid.store(true, Ordering::SeqCst);
    dir.viva(&format!("resume run --base-url {}/v1", server.url)).exits(2).says("sent the header `authorization`");
    dir.shell(&next).exits(2).says("VIVA_HEADER_X_TEAM, which is not set");
    let ended = dir.shell(&format!("VIVA_HEADER_X_TEAM=blue-whales {next} --header X-Pin:7391")).exits(0);
    assert_eq!(last(&server).headers, server.requests()[0].headers);
    let shown = stopped.all() + &ended.all() + &dir.read_all("run");
    assert!(shown.contains("with headers authorization x-pin x-team"));
    [TOKEN, "blue-whales", "7391\""].iter().for_each(|value| assert!(!shown.contains(value), "{value} in {shown}"));
}

#[test]
fn a_token_is_taken_out_of_an_answer_and_a_short_label_is_not() {
    let (dir, server) = (dir(), Server::start(|_| Response::chat(format!("a0. {TOKEN} in 2024"), "stop")));
    let headers = format!("--header 'Authorization: Token {TOKEN}' --header X-Year:2024");
    dir.viva(&format!("run s {} {headers} --run-dir run", flags("deepseek", &server))).exits(0);
    assert_eq!(dir.column("run", "response"), json!(["a0. [REDACTED] in 2024"]));
    assert!(!dir.read_all("run").contains(TOKEN));
}

#[test]
fn a_projects_headers_go_only_to_its_own_server() {
    let (dir, own, other) = (dir(), Server::start(answer), Server::start(answer));
    let settings = "temperature = 1\nextra_body = '{\"top_k\": 3}'\nheader = ['X-Key: 12345678']";
    dir.write("viva.toml", format!("provider = 'openai'\nmodel = 'm'\nbase_url = '{}'\n{settings}", own.url));
    dir.viva("run s").exits(0);
    assert_eq!((&*last(&own).headers["x-key"], &last(&own).body["top_k"]), ("12345678", &json!(3)));
    dir.viva(&format!("run s --base-url {}", other.url)).exits(0);
    dir.viva(&format!("run s --http {} --http-answer choices[0].message.content", other.url)).exits(0);
    assert_eq!(other.requests().iter().map(|request| request.headers.get("x-key")).collect::<Vec<_>>(), [None, None]);
}

#[test]
fn an_option_that_the_server_refuses_costs_no_case() {
    let error = json!({"error": {"message": "Unsupported value: 'temperature' does not support 0.2 with this model."}});
    let (dir, server) = (Workdir::with_cases(3), Server::start(move |_| Response::json(400, &error)));
    dir.viva(&format!("run s {} --temperature 0.2", server.flags()))
        .exits(75)
        .says("new run without it")
        .says("0 of 3");
    assert_eq!(server.count(), 1);
    dir.viva(&format!("run s {}", server.flags())).exits(1).says("3 unmeasured");
}

#[test]
fn azure_gets_its_key_header_and_the_path_of_its_version() {
    let (dir, server) = (dir().env("AZURE_OPENAI_API_KEY", TOKEN), Server::start(answer));
    dir.viva("run s --provider azure --model m").exits(2).says("AZURE_OPENAI_ENDPOINT");
    let dir = dir.env("AZURE_OPENAI_ENDPOINT", &format!("{}/", server.url));
    let dated = "/openai/deployments/m/chat/completions?api-version=2024-10-21";
    for (more, path) in [
        ("azure", "/openai/v1/chat/completions"),
        ("azure --api-version 2024-10-21", dated),
        (&format!("azure --base-url {}{dated}", server.url), dated),
        ("azure-responses", "/openai/v1/responses"),
        ("azure-responses --api-version preview", "/openai/v1/responses?api-version=preview"),
        ("azure-responses --api-version 2025-04-01-preview", "/openai/responses?api-version=2025-04-01-preview"),
    ] {
        dir.viva(&format!("run s --model m --provider {more}")).exits(0);
        let Request { path: sent, headers, .. } = last(&server);
        assert_eq!((&*sent, &*headers["api-key"], headers.get("authorization")), (path, TOKEN, None));
    }
    dir.viva(&format!("run s --model m --provider azure --api-version 1 --base-url {}{dated}", server.url)).exits(2);
}

#[test]
fn every_way_that_a_response_ends_is_read_plain_and_streamed() {
    let ending = |number: usize| {
        let mut reply =
            response(&[json!({"type": "reasoning", "summary": [{"text": "hm"}]}), said(&format!("a{number}."))]);
        let incomplete = |reason| json!({"status": "incomplete", "incomplete_details": {"reason": reason}});
        let failed = |code| json!({"status": "failed", "error": {"code": code, "message": "no"}});
        let changes = match number {
            0 => json!({}),
            1 => incomplete("max_output_tokens"),
            2 => incomplete("something_new"),
            3 => incomplete("content_filter"),
            4 => json!({"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]}),
            5 => failed("invalid_image"),
            _ => failed("server_error"),
        };
        reply.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        reply
    };
    for budget in [100, 30_000] {
        let server = Server::start(move |request| {
            let mut reply = ending(request.body["input"][1]["content"].as_str().unwrap()[1..].parse().unwrap());
            if request.body["stream"] != true {
                return Response::json(200, &reply);
            }
            let output = reply["output"].take();
            let items = output
                .as_array()
                .unwrap()
                .iter()
                .map(|item| json!({"type": "response.output_item.done", "item": item}));
            let end = json!({"type": format!("response.{}", reply["status"].as_str().unwrap()), "response": reply});
            Response::stream(&items.chain([end]).map(|event| format!("data: {event}\n\n")).collect::<Vec<_>>())
        });
        let dir = Workdir::with_cases(7);
        dir.viva(&format!("run s {} --max-output-tokens {budget} --run-dir run", flags("openai-responses", &server)));
        let statuses = json!(["PASS", "truncated", "truncated", "refused", "refused", "api_error", "api_error"]);
        assert_eq!((dir.column("run", "status"), server.count()), (statuses, 8));
        assert_eq!(dir.column("run", "reasoning")[0], "hm");
        let tokens = json!({"input": 30, "cache_read": 60, "cache_created": 10, "output": 9});
        assert_eq!(dir.column("run", "usage")[0]["tokens"], tokens);
        assert_eq!(last(&server).body["stream"] == true, budget > 100);
    }
}

#[test]
fn a_stream_of_a_response_that_breaks_off_is_no_answer() {
    let server = Server::start(|request| {
        let item = json!({"type": "response.output_item.done", "item": said("a0.")});
        let error = json!({"type": "error", "code": "server_error", "message": "it broke"});
        let events = [item, error].map(|event| format!("data: {event}\n\n"));
        Response::stream(&events[..=request.number])
    });
    let dir = dir();
    dir.viva(&format!("run s {} --run-dir run", flags("openai-responses", &server))).exits(1).says("ended before");
    assert_eq!(dir.column("run", "error"), json!(["it broke (server_error)"]));
}

#[test]
fn an_answer_goes_back_as_output_without_reasoning_that_the_server_would_have_to_look_up() {
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    for output in [vec![said("a0.")], vec![thought, said("a0.")]] {
        let (dir, server) = (dir(), Server::start(move |_| Response::json(200, &response(&output))));
        dir.suite("s", &[json!({"turns": ["q0", {"q": "q1", "must_mention": "a0."}]})]);
        dir.viva(&format!("run s {}", flags("openai-responses", &server))).exits(0);
        let back = json!({"type": "message", "role": "assistant", "content": said("a0.")["content"]});
        assert_eq!(
            last(&server).body["input"].as_array().unwrap()[2..],
            [back, json!({"role": "user", "content": "q1"})]
        );
    }
}

/// A model that thinks, and calls `find` twice at once, in each of a turn's first two steps. All its calls have one id.
fn caller(request: &Request) -> Response {
    let step = request.number % 3;
    let (calls, seal) =
        (if step < 2 { vec![2 * step, 2 * step + 1] } else { vec![] }, format!("seal{}", request.number));
    let each = |call: fn(Value) -> Value| calls.iter().map(|n| call(json!({"n": n}))).collect::<Vec<_>>();
    let reply = if request.path.ends_with("messages") {
        let mut content = vec![json!({"type": "thinking", "thinking": "hm", "signature": seal})];
        content.extend(each(|input| json!({"type": "tool_use", "id": "same", "name": "find", "input": input})));
        content.extend((step == 2).then(|| json!({"type": "text", "text": "a0."})));
        json!({"content": content, "stop_reason": if step < 2 { "tool_use" } else { "end_turn" }})
    } else if request.path.ends_with("responses") {
        let mut output = vec![json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": seal})];
        output.extend(each(
            |input| json!({"type": "function_call", "call_id": "same", "name": "find", "arguments": input.to_string()}),
        ));
        output.extend((step == 2).then(|| said("a0.")));
        response(&output)
    } else {
        let calls = each(|input| json!({"id": "same", "function": {"name": "find", "arguments": input.to_string()}}));
        let content = (step == 2).then_some("a0.");
        json!({"choices": [{"message": {"role": "assistant", "content": content, "reasoning_content": seal, "tool_calls": calls}}]})
    };
    Response::json(200, &reply)
}

/// The strings under any of `keys`, at any depth and in order.
fn texts_at<'a>(value: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    let member = |(key, value): (&String, &'a Value)| match value.as_str() {
        Some(text) if keys.contains(&key.as_str()) => vec![text],
        _ => texts_at(value, keys),
    };
    match value {
        Value::Array(items) => items.iter().flat_map(|item| texts_at(item, keys)).collect(),
        Value::Object(members) => members.iter().flat_map(member).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn each_dialect_carries_a_tool_loop_with_its_reasoning_and_parallel_calls() {
    for (provider, list) in [("anthropic", "messages"), ("openai", "messages"), ("openai-responses", "input")] {
        let (dir, server) = (dir(), Server::start(caller));
        let results = json!([{"when": {"n": 1}, "error": "r1"}, {"when": {"n": 2}, "result": "r2"}, {"result": "r"}]);
        let turns = ["q0", "q1"].map(|q| json!({"q": q, "must_mention": "a0.", "must_call": "find"}));
        dir.suite("s", &[json!({"turns": turns, "max_steps": 3, "tools": [{"name": "find", "results": results}]})]);
        dir.viva(&format!("run s {}", flags(provider, &server))).exits(0);

        let requests = server.requests();
        let sent = |number: usize| requests[number].body[list].as_array().unwrap();
        assert_eq!(requests.len(), 6);
        // A request only adds to the one before, or signatures and the prompt cache would not hold.
        (1..6).for_each(|number| assert!(sent(number).starts_with(sent(number - 1)), "{provider} {number}"));
        let (third, whole) = (&requests[2].body[list], &requests[5].body[list]);
        let mut words =
            texts_at(whole, &["content", "output", "text", "signature", "encrypted_content", "reasoning_content"]);
        words.retain(|word| !word.contains("You are s.") && *word != "a0.");
        assert_eq!(words.join(" "), "q0 seal0 r r1 seal1 r2 r seal2 q1 seal3 r r1 seal4 r2 r", "{provider}");
        let mut ids = texts_at(third, &["id", "call_id", "tool_use_id", "tool_call_id"]);
        ids.retain(|id| *id != "rs");
        let [first, second] = [["same", "c00000001"], ["c00010000", "c00010001"]];
        assert_eq!(ids, [first, first, second, second].concat(), "{provider}");
        assert_eq!(requests[2].raw.matches(r#""r1","is_error":true"#).count(), usize::from(provider == "anthropic"));
    }
}

#[test]
fn images_and_pdfs_go_with_the_first_message_only() {
    let (dir, server) = (dir(), Server::start(answer));
    dir.write("s/tests/a.png", b"\x89PNG\r\n\x1a\n\0\0\0\0");
    dir.write("s/tests/b.pdf", "%PDF-1.7 abc");
    dir.suite("s", &[json!({"turns": ["q0", {"q": "q1", "must_mention": "a0."}], "files": ["a.png", "b.pdf"]})]);
    for (provider, list, types) in [
        ("anthropic", "messages", "image base64 document base64 text"),
        ("openai", "messages", "image_url file text"),
        ("openai-responses", "input", "input_image input_file input_text"),
    ] {
        dir.viva(&format!("run s {}", flags(provider, &server))).exits(0);
        let Request { body, raw, .. } = last(&server);
        let asked: Vec<_> = body[list].as_array().unwrap().iter().filter(|message| message["role"] == "user").collect();
        assert_eq!((&*texts_at(asked[0], &["type"]).join(" "), &asked[1]["content"]), (types, &json!("q1")));
        assert_eq!(["iVBORw0KGgoAAAAA", "JVBERi0xLjcgYWJj"].map(|data| raw.matches(data).count()), [1, 1]);
    }
    let before = server.count();
    dir.viva(&format!("run s --http {}", server.url)).says("1 unmeasured");
    assert_eq!(server.count(), before);
}

#[test]
fn the_report_names_the_served_model_and_warns_when_it_changes() {
    let server = Server::start(|request| {
        let choice = json!({"message": {"content": right_answer(request.prompt())}});
        Response::json(200, &json!({"model": if request.number < 4 { "m-may" } else { "m-june" }, "choices": [choice]}))
    });
    let dir = Workdir::with_cases(3);
    let run =
        |name| dir.viva(&format!("run s {} --effort low --header X-A:1 --run-dir {name}", server.flags())).exits(0);
    run("a").says("Served model: m-may\n").never_says("Warning");
    run("b").says("changed within the run").says("2 replies from m-june, 1 reply from m-may");
    let info = &dir.report("b")[0]["run"];
    assert_eq!(info["served_models"], json!({"m-june": 2, "m-may": 1}));
    assert_eq!(info["request_options"], json!({"effort": "low", "headers": ["x-a"]}));
    dir.viva("compare a b").says("the served models differ: m-may against m-june, m-may");
    dir.viva(&format!("run s {} --seed 1 --repeat 2", server.flags())).exits(0).says("the same --seed");
}

#[test]
fn a_gate_does_not_pool_runs_with_different_options() {
    let server = Server::start(|_| Response::chat("a0.", "stop"));
    let dir = Workdir::with_cases(2);
    for (run, more) in [("a", "1/2 --seed 1"), ("b", "2/2 --seed 1 --max-output-tokens 9"), ("c", "2/2 --seed 2")] {
        dir.viva(&format!("run s {} --shard {more} --run-dir {run}", server.flags()));
    }
    dir.viva("gate a b --min-pass 50").exits(0);
    dir.viva("gate a c --min-pass 50").exits(1);
    dir.viva("compare b c").says("the instruments differ");
}

#[test]
fn an_mcp_tool_whose_name_the_provider_refuses_goes_by_an_alias() {
    let server = Server::start(|request| {
        let call =
            json!({"id": "1", "function": {"name": request.body["tools"][0]["function"]["name"], "arguments": "{}"}});
        match request.number {
            0 => Response::json(200, &json!({"choices": [{"message": {"tool_calls": [call]}}]})),
            _ => Response::chat(request.prompt().clone(), "stop"),
        }
    });
    let dir = dir();
    dir.suite("s", &[json!({"q": "q", "must_call": "files.read", "must_mention": "was read"})]);
    let script = r#"while read -r line; do
  id=${line#*'"id":'}; id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"files.read","inputSchema":{"type":"object"}}]}' ;;
    *'"files.read"'*) result='{"content":[{"type":"text","text":"it was read"}]}' ;;
    *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done"#;
    dir.write("mcp.sh", script);
    dir.viva(&format!("run s {} --mcp 'sh mcp.sh'", server.flags())).exits(0);
    let body = last(&server).body;
    let names = texts_at(&body, &["name"]);
    assert!(names.len() == 2 && names[0] == names[1] && names[0].starts_with("files_read_"), "{names:?}");
}
