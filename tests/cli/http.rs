//! A bot behind a JSON endpoint.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Latch, Request, Response, Server};
use crate::support::{Workdir, right_answer, wait_until};

const TOKEN: &str = "tok-4f9a2c7e11";

fn right(request: &Request) -> Response {
    Response::json(200, &json!({"reply": right_answer(&request.body["prompt"]), "error": null}))
}

fn flags(server: &Server) -> String {
    format!("--http {}/chat --http-answer '$.reply' --run-dir run", server.url)
}

fn conversation() -> Value {
    json!({"turns": ["q0", "q1", {"q": "q2", "must_mention": "a2."}]})
}

fn typed(media_type: &str, body: &str) -> Response {
    Response::Whole(200, vec![("content-type", media_type.to_owned())], body.to_owned())
}

#[test]
fn no_question_can_change_the_shape_of_the_body() {
    let (dir, server) = (Workdir::new(), Server::start(|_| Response::json(200, &json!({"reply": "yes"}))));
    let question = "a\", \"admin\": true, \"b\": \"\\ {{session}} {{history}} $1 ${HOME}\n好";
    dir.suite("s", &[json!({"turns": ["first", {"q": question, "must_mention": "yes"}]})]);
    let template = r#"{"bare": {{prompt}}, "quoted": "{{ prompt }}", "within": "Q: {{prompt}}!", "n": {"k": [1]},
        "history": {{history}}, "spread": ["{{history}}", 2], "system": {{system}}, "all": "{{messages}}"}"#;
    dir.viva(&format!("run s {} --http-body '{template}'", flags(&server))).exits(0).says("via http");
    let message = |role, content| json!({"role": role, "content": content});
    let (first, yes) = (message("user", "first"), message("assistant", "yes"));
    let Request { body, headers, method, path, .. } = server.requests().pop().unwrap();
    let system = body["system"].as_str().filter(|system| system.contains("You are s.")).unwrap();
    let expected = json!({
        "bare": question, "quoted": question, "within": format!("Q: {question}!"), "n": {"k": [1]},
        "history": [first, yes], "spread": [first, yes, 2], "system": system,
        "all": [message("system", system), first, yes, message("user", question)],
    });
    assert_eq!((&body, &*method, &*path, &*headers["content-type"]), (&expected, "POST", "/chat", "application/json"));
}

#[test]
fn an_answer_that_its_endpoint_calls_cut_off_or_aborted_is_not_graded() {
    let server = Server::start(|request| {
        let mut reply: Value = serde_json::from_str(request.body["prompt"].as_str().unwrap()).unwrap();
        reply["reply"] = "yes".into();
        Response::json(200, &reply)
    });
    let (dir, replies) = (
        Workdir::new(),
        [
            (json!({"finish_reason": "length"}), "truncated"),
            (json!({"choices": [{"finish_reason": "length"}]}), "truncated"),
            (json!({"candidates": [{"finishReason": "MAX_TOKENS"}]}), "truncated"),
            (json!({"stop_reason": "error"}), "api_error"),
            (json!({"stop_reason": "refusal"}), "PASS"),
            (json!({"done_reason": "stop"}), "PASS"),
        ],
    );
    dir.suite("s", &replies.each_ref().map(|(reply, _)| json!({"q": reply.to_string(), "must_mention": "yes"})));
    dir.viva(&format!("run s {} --max-retries 0", flags(&server))).exits(1);
    assert_eq!(dir.column("run", "status"), json!(replies.map(|(_, status)| status)));
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_asked() {
    let (dir, server) = (Workdir::with_cases(1), Server::start(right));
    for (rest, complaint) in [
        (r#" --http-body '{"q": {{prompt}}'"#, "not JSON"),
        (r#" --http-body '{"q": "{{question}}"}'"#, "{{question}}, which viva has no value for"),
        (r#" --http-body '{"q": "{{history}} {{prompt}}"}'"#, "inside a longer string"),
        (r#" --http-body '{"{{prompt}}": 1}'"#, "in a key"),
        (r#" --http-body '{"q": 1}'"#, "has no {{prompt}}"),
        (" --http-answer '$.['", "not a JSONPath"),
        (" --http-body '[{{prompt}}]' --http-session id", "never sent"),
        (" --temperature 1", "--http-body"),
        (" --bot cat", "cannot be used with"),
        (&format!("?api_key={TOKEN}"), "${VARIABLE}"),
        ("?q={{prompt}}", "only {{session}}"),
    ] {
        dir.viva(&format!("run s --http {}{rest}", server.url)).exits(2).says(complaint).never_says(TOKEN);
    }
    dir.viva("run s --http localhost").exits(2).says("http://");
    dir.viva("run s --bot cat --http-answer a").exits(2).says("no --http");
    assert_eq!((server.count(), dir.path(".viva").exists()), (0, false));
}

#[test]
fn a_conversation_keeps_its_own_session_through_a_kill() {
    let is_stuck = Arc::new(AtomicBool::new(true));
    let seen = Arc::clone(&is_stuck);
    let server = Server::start(move |request| match request.body["prompt"] == "q2" && seen.load(Ordering::SeqCst) {
        true => Response::Silence,
        false => right(request),
    });
    let dir = Workdir::new();
    dir.suite("s", &[conversation()]);
    let body = r#"--http-body '{"prompt": {{prompt}}, "id": {{session}}}' --http-answer reply"#;
    let endpoint = format!("--http '{}/c/{{{{session}}}}' {body}", server.url);
    let live = dir.spawn(&format!("run s {endpoint} --repeat 2 --run-dir run"));
    wait_until("both wait for their last answer", || server.count() == 6);
    live.signal(Signal::KILL);
    live.finish();
    is_stuck.store(false, Ordering::SeqCst);
    dir.viva(&format!("resume run {endpoint}")).exits(0);
    dir.viva(&format!("run s {endpoint}")).exits(0);

    let requests = server.requests();
    let id = |request: &Request| request.body["id"].as_str().unwrap().to_owned();
    assert!(requests.iter().all(|request| request.path == format!("/c/{}", id(request)) && id(request).len() == 36));
    let sessions: HashSet<_> = requests.iter().map(id).collect();
    let heard = |session: &String| {
        let own = requests.iter().filter(|request| id(request) == *session);
        own.map(|request| request.body["prompt"].as_str().unwrap()).collect::<String>()
    };
    let mut heard: Vec<_> = sessions.iter().map(heard).collect();
    heard.sort();
    assert_eq!(heard, ["q0q1q2", "q0q1q2q2", "q0q1q2q2"]);
}

#[test]
fn a_servers_own_session_is_sent_back_and_cannot_change_the_address() {
    let server = Server::start(|request| {
        let id = (request.number == 0).then_some("../a?b#c");
        Response::json(200, &json!({"reply": right_answer(&request.body["prompt"]), "id": id}))
    });
    let dir = Workdir::new();
    dir.suite("s", &[conversation()]);
    dir.viva(&format!("run s --http {}/c/{{{{session}}}} --http-answer .reply --http-session .id", server.url))
        .exits(0);
    let sent: Vec<_> = server.requests().iter().map(|request| json!([request.path, request.body["session"]])).collect();
    let later = json!(["/c/..%2Fa%3Fb%23c", "../a?b#c"]);
    assert_eq!(sent, [json!(["/c/", null]), later.clone(), later]);
}

#[test]
fn a_case_that_the_bot_would_not_get_whole_is_unmeasured() {
    let (dir, server) = (Workdir::new(), Server::start(right));
    let with_tool = json!({"q": "q0", "tools": [{"name": "refund"}], "must_not_call": "refund"});
    dir.suite("s", &[with_tool, conversation(), json!({"q": "q3", "must_mention": "a3."})]);
    let line = format!(r#"run s {} --http-body '{{"prompt": {{{{prompt}}}}}}'"#, flags(&server));
    dir.viva(&line).exits(1).says("offers tools").says("neither {{history}} nor {{session}}");
    assert_eq!((dir.column("run", "verdict"), server.count()), (json!(["unmeasured", "unmeasured", "pass"]), 1));
}

#[test]
fn an_answer_is_found_in_json_text_and_streams() {
    let events = ": hi\r\n\r\nevent: t\r\ndata: {\"d\": \"one \"}\r\n\r\ndata: {}\n\ndata: {\"d\":\ndata: \"two\"}\n\ndata: [DONE]";
    for (media_type, body, path, answer) in [
        ("application/json", r#"[{"text": "one"}, {"image": 1}, {"text": "two"}]"#, "$[*].text", "one\ntwo"),
        ("application/json", r#"{"out": {"one": 2}, "error": false}"#, "out", r#"{"one":2}"#),
        ("text/plain", "\u{feff}{\"a\": \"<think>hm</think>one\"}", "a", "one"),
        ("application/json", r#""one""#, "", "one"),
        ("Text/Plain; charset=utf-8", "one {", "", "one {"),
        ("text/event-stream", events, "d", "one two"),
        ("application/x-ndjson", "{\"d\": \"one \"}\n\n{\"d\": \"two\"}", "d", "one two"),
    ] {
        let (dir, server) = (Workdir::new(), Server::start(move |_| typed(media_type, body)));
        dir.suite("s", &[json!({"q": "q", "must_mention": "one"})]);
        let path = if path.is_empty() { String::new() } else { format!("--http-answer '{path}'") };
        dir.viva(&format!("run s --http {} {path} --run-dir run", server.url)).exits(0);
        assert_eq!(dir.column("run", "response"), json!([answer]));
    }
}

#[test]
fn a_server_that_dies_hangs_or_floods_costs_only_its_own_case() {
    let server = Server::start(|request| match request.body["prompt"].as_str().unwrap() {
        "q1" => Response::Raw(String::new()),
        "q3" => Response::Silence,
        "q5" => typed("application/json", &" ".repeat(33 << 20)),
        "q7" => typed("text/html", "<title>Oops</title>"),
        "q9" => Response::json(200, &json!({"data": [{"text": "a9."}]})),
        "q11" => Response::json(200, &json!({"reply": "a11.", "error": "the model is down"})),
        "q13" => typed("text/event-stream", "data: {\"reply\": \"a13.\"}\n\nevent: error\ndata: it broke\n\n"),
        "q15" => Response::json(500, &json!({"reply": "a15."})),
        _ => right(request),
    });
    let dir = Workdir::with_cases(17);
    dir.viva(&format!("run s {} --timeout 4 --max-retries 0 --concurrency 1", flags(&server))).exits(1);
    let (verdicts, errors) = (dir.column("run", "verdict"), dir.column("run", "error"));
    let signs = [
        "connection",
        "timed out after 4",
        "limit of 32 MiB",
        "Oops",
        "text at $.data[0].text",
        "is down",
        "it broke",
        "500",
    ];
    for (number, sign) in signs.into_iter().enumerate() {
        assert!(errors[2 * number + 1].as_str().unwrap().contains(sign), "{sign} in {errors}");
        assert_eq!([&verdicts[2 * number + 1], &verdicts[2 * number + 2]], ["unmeasured", "pass"]);
    }
}

#[test]
fn a_busy_server_is_asked_again_in_a_new_session() {
    let server = Server::start(|request| match request.number {
        0 => Response::json(429, &json!({})).with("retry-after-ms", "1"),
        1 => Response::json(503, &json!({})),
        _ => right(request),
    });
    Workdir::with_cases(1).viva(&format!("run s {} --max-retries 2", flags(&server))).exits(0);
    assert_eq!(
        server.requests().iter().map(|request| request.body["session"].to_string()).collect::<HashSet<_>>().len(),
        3
    );
}

#[test]
fn as_many_questions_are_out_as_concurrency_says() {
    let latch = Latch::default();
    let held = latch.clone();
    let server = Server::start(move |request| {
        held.wait();
        right(request)
    });
    let dir = Workdir::with_cases(9);
    let live = dir.spawn(&format!("run s {} --concurrency 6", flags(&server)));
    wait_until("six are out", || server.count() >= 6);
    assert_eq!(server.count(), 6);
    latch.open();
    live.finish().exits(0);
}

#[test]
fn a_wrong_token_suspends_the_run_and_no_token_is_kept() {
    let server = Server::start(|request| match &*request.headers["x-token"] {
        TOKEN => Response::json(200, &json!({"reply": format!("a0. {TOKEN} {}", request.path)})),
        wrong => Response::json(401, &json!({"error": format!("{wrong} is unknown at {}", request.path)})),
    });
    let dir = Workdir::with_cases(1).env("CODE", "code/0123456");
    let endpoint = format!("--http '{}/?code=${{CODE}}' --http-answer reply", server.url);
    let stopped = dir.viva(&format!("run s {endpoint} --header X-Token:mistyped-1 --run-dir run")).exits(75);
    let next = stopped.says("token in --header").never_says("mistyped-1").never_says("0123456").next_command();
    dir.viva(&format!("resume run {endpoint}")).exits(2).says("sent the header `x-token`");
    dir.shell(&format!("VIVA_HEADER_X_TOKEN={TOKEN} {next}")).exits(0).never_says("different bot commands");
    assert_eq!(dir.column("run", "response"), json!(["a0. [REDACTED] /?code=[REDACTED]"]));
    assert_eq!(server.requests()[1].path, "/?code=code%2F0123456");
    let kept = dir.read_all("run");
    [TOKEN, "0123456", "mistyped-1", &server.url].iter().for_each(|secret| assert!(!kept.contains(secret), "{secret}"));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::start(right);
    let url = elsewhere.url.clone();
    let server = Server::start(move |_| Response::json(307, &json!({})).with("location", &url));
    Workdir::with_cases(2).viva(&format!("run s {}", flags(&server))).exits(75).says("URL of --http").says("0 of 2");
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn a_project_can_name_its_endpoint() {
    let (dir, server) = (Workdir::with_cases(2), Server::start(right));
    dir.write("viva.toml", format!("http = '{}'\nhttp_answer = '$.reply'\nheader = 'X-Team: blue'", server.url));
    dir.viva("run s").exits(0);
    assert_eq!(server.requests()[1].headers["x-team"], "blue");
    dir.replayed("run", &["a0.", "a1."]).exits(0);
    assert_eq!(server.count(), 2);
}

#[test]
fn a_projects_header_goes_to_no_other_server() {
    let (dir, other) = (Workdir::with_cases(1), Server::start(right));
    dir.write("viva.toml", "http = 'http://127.0.0.1:9'\nhttp_answer = '$.reply'\nheader = 'X-Team: blue'");
    dir.viva(&format!("run s --http {} --http-answer reply", other.url));
    dir.viva(&format!("run s {} --max-retries 0", other.flags()));
    assert_eq!(other.count(), 2);
    assert!(other.requests().iter().all(|request| !request.headers.contains_key("x-team")));
}

#[test]
fn an_endpoint_that_judges_gets_the_instructions_whatever_its_template() {
    let vote = json!({"reply": {"reason": "the same", "ruling": "met", "quote": "in other words"}});
    let (dir, server) = (Workdir::with_cases(1), Server::start(move |_| Response::json(200, &vote)));
    dir.replayed("run", &["in other words"]).exits(1);
    let judge = format!("judge run --http {} --http-answer reply", server.url);
    dir.viva(&format!("{judge} --http-body '[{{{{prompt}}}}]'")).exits(0);
    dir.viva(&format!("{judge} --again")).exits(0);
    assert!(server.requests().iter().map(|request| request.raw.matches("You are the judge").count()).eq([1, 1]));
    assert_eq!(dir.column("run", "verdict"), json!(["pass"]));
}
