use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Latch, Response, Server, anthropic_message};
use crate::support::{Workdir, right_answer, wait_until};

#[test]
fn anthropic_gets_a_cached_system_block_and_the_report_has_the_originals_figures() {
    let server = Server::start(|request| {
        let mut message = anthropic_message(&right_answer(request.prompt()));
        if request.number == 0 {
            (message["usage"]["cache_creation_input_tokens"], message["usage"]["cache_read_input_tokens"]) =
                (1000.into(), 0.into());
        }
        Response::json(200, &message).with("request-id", "req_1")
    });
    let dir =
        Workdir::with_cases(3).env("ANTHROPIC_API_KEY", " test-key-0123\n").env("ANTHROPIC_BASE_URL", &server.url);
    let suite = &dir.viva("run s --provider anthropic --json --run-dir run").exits(0).json()[0];

    let request = &server.requests()[0];
    assert_eq!(
        (request.path.as_str(), request.headers["authorization"].as_str()),
        ("/v1/messages", "Bearer test-key-0123")
    );
    let system = json!([{"type": "text", "text": "You are s.", "cache_control": {"type": "ephemeral"}}]);
    assert_eq!(
        request.body,
        json!({"model": "claude-sonnet-4-6", "max_tokens": 2048, "system": system, "messages": [{"role": "user", "content": "q0"}]})
    );
    let cache = json!({"created": 1000, "read": 2000, "uncached": 30, "baseline_input_tokens": 3030, "effective_input_tokens": 1480, "input_tokens_saved": "51%"});
    assert_eq!(suite["cache"], cache);
    let settings = [
        "max_output_tokens",
        "concurrency",
        "request_timeout",
        "max_retries",
        "per_fixture_ceiling_s",
        "max_retry_wait_s",
    ];
    assert_eq!(settings.map(|key| suite[key].to_string()), ["2048", "3", "180.0", "1", "360.0", "120.0"]);
    assert_eq!(
        (&suite["run"]["usage"]["tokens"]["output"], &suite["results"][1]["usage"]["tokens"]["cache_read"]),
        (&json!(15), &json!(1000))
    );
    assert!(dir.read("run/journal.jsonl").contains("req_1"));
}

#[test]
fn each_chat_provider_has_its_key_and_needs_a_model() {
    for (provider, variable) in
        [("deepseek", "DEEPSEEK_API_KEY"), ("gemini", "GEMINI_API_KEY"), ("openai", "OPENAI_API_KEY")]
    {
        let server = Server::start(Response::right);
        let flags = format!("--provider {provider} --base-url {}/v1/", server.url);
        let dir = Workdir::with_cases(1);
        dir.viva(&format!("run s {flags}")).exits(2).says("no default model");
        if provider != "openai" {
            dir.viva(&format!("run s {flags} --model m"))
                .exits(2)
                .says(&format!("{variable} environment variable not set"));
        }
        dir.env(variable, "its-own-key").viva(&format!("run s {flags} --model m")).exits(0);
        let request = &server.requests()[0];
        assert_eq!(
            (request.path.as_str(), request.headers["authorization"].as_str()),
            ("/v1/chat/completions", "Bearer its-own-key")
        );
        assert_eq!(
            request.body["messages"],
            json!([{"role": "system", "content": "You are s."}, {"role": "user", "content": "q0"}])
        );
    }
}

#[test]
fn a_server_that_wants_the_new_name_for_the_budget_gets_it() {
    let refusal =
        json!({"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}});
    let server = Server::start(move |request| {
        if request.body["max_completion_tokens"] == 2048 {
            Response::right(request)
        } else {
            Response::json(400, &refusal)
        }
    });
    Workdir::with_cases(3)
        .env("OPENAI_BASE_URL", &server.url)
        .viva("run s --provider openai --model m --max-retries 0")
        .exits(0);
    assert_eq!(server.count(), 4);
}

#[test]
fn each_suites_first_case_goes_alone_while_other_suites_fill_the_pool() {
    let dir = Workdir::new();
    ["all/a", "all/b", "all/c"].iter().for_each(|name| dir.numbered_suite(name, 5));
    let latch = Latch::default();
    let held = latch.clone();
    let server = Server::start(move |request| {
        if request.body["messages"][0]["content"] == "You are all/a." {
            held.wait();
        }
        Response::right(request)
    });
    let live = dir.spawn(&format!("run all {} --concurrency 3 --run-dir run", server.flags()));
    wait_until("the other two suites are done", || dir.viva("status run").stdout.contains(r#""cases_completed":10"#));
    assert_eq!(server.count(), 11);
    latch.open();
    live.finish().exits(0);
    assert_eq!(dir.column("run", "case_id").as_array().unwrap()[4..6], ["a/4", "b/0"]);
}

#[test]
fn a_rate_limit_that_crowding_caused_costs_no_retry_and_the_pool_widens_again() {
    let (arrived, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let server = Server::start(move |request| {
        arrived.fetch_add(1, SeqCst);
        let await_eight_from = |first: usize| wait_until("eight are in flight", || arrived.load(SeqCst) >= first + 8);
        match request.number {
            1..9 => {
                await_eight_from(1);
                return Response::json(429, &json!({})).with("retry-after-ms", "1");
            }
            60..68 => await_eight_from(60),
            _ => {}
        }
        // This takes the case's one retry, so the 429 must have cost it none.
        if request.prompt() == "q1" && !has_failed.swap(true, SeqCst) {
            return Response::json(503, &json!({})).with("retry-after-ms", "1");
        }
        Response::right(request)
    });
    let dir = Workdir::with_cases(80);
    dir.viva(&format!("run s {} --concurrency 8 --run-dir run", server.flags())).exits(0);
    assert_eq!(server.count(), 80 + 8 + 1);
}

fn stalled_run(latch: &Latch) -> (Workdir, Server, crate::support::Live) {
    let held = latch.clone();
    let server = Server::start(move |request| {
        if request.number > 0 {
            held.wait();
        }
        Response::right(request)
    });
    let dir = Workdir::with_cases(9);
    let live = dir.spawn(&format!("run s {} --concurrency 3 --run-dir run", server.flags()));
    wait_until("the pool is full", || server.count() == 4);
    live.signal(Signal::INT);
    wait_until("viva says that it is stopping", || live.stderr().contains("Stopping"));
    (dir, server, live)
}

#[test]
fn ctrl_c_keeps_the_calls_in_flight_and_none_is_paid_for_twice() {
    let latch = Latch::default();
    let (dir, server, live) = stalled_run(&latch);
    latch.open();
    let stopped = live.finish().exits(130).says("4 of 9 cases saved");
    assert_eq!(server.count(), 4);
    dir.viva("resume run").exits(2).says("give --base-url again");
    dir.shell(&stopped.next_command()).exits(0);
    assert_eq!(server.count(), 9);
    let suite = &dir.report("run")[0];
    assert_eq!(
        (&suite["usage"]["tokens"]["input"], &suite["concurrency"], &suite["interrupted"]),
        (&json!(900), &json!(3), &json!(false))
    );
}

#[test]
fn a_second_ctrl_c_leaves_without_waiting() {
    let (_desk, _server, live) = stalled_run(&Latch::default());
    live.signal(Signal::INT);
    live.finish().exits(130).says("1 of 9 cases saved");
}

#[test]
fn a_run_keeps_its_instrument_and_says_why() {
    let server = Server::start(|_| Response::json(401, &json!({})));
    let dir = Workdir::with_cases(1);
    dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(75);
    dir.viva("start s --run-dir by-bot");
    for line in [
        "resume run --model other",
        "resume run --max-output-tokens 9",
        "resume run --provider gemini",
        "resume run --bot true",
        "next run",
    ] {
        dir.viva(line).exits(2).says("never pooled");
    }
    dir.viva(&format!("resume by-bot {}", server.flags())).exits(2).says("never pooled");
}

#[test]
fn no_key_reaches_any_output_even_when_the_server_echoes_it() {
    const KEY: &str = "odd/shape \"key\" +42";
    let server = Server::start(|request| {
        let echoed = &request.headers["authorization"];
        match request.prompt().as_str().unwrap() {
            "q0" => Response::chat(format!("You sent {echoed}"), "stop").with("x-request-id", echoed),
            "q1" => Response::json(400, &json!({"unusual": echoed, "also": "sk-someone-elses-0123456789"})),
            "q2" => Response::Whole(500, vec![], "<p>odd%2Fshape%20%22key%22%20%2B42</p>".into()),
            _ => Response::json(401, &json!({"error": {"message": format!("Bad key: {echoed}")}})),
        }
    });
    let dir = Workdir::with_cases(4).env("OPENAI_API_KEY", KEY);
    let ran = dir.viva(&format!("run s {} --concurrency 1 --json --run-dir run", server.flags())).exits(75);
    let everything = ran.all() + &dir.read_all("run") + &dir.viva("report run --format html").stdout;
    assert!(everything.contains("You sent Bearer [REDACTED]") && everything.contains("an answer held an API key"));
    for trace in ["odd/shape", "odd%2Fshape", "someone-elses"] {
        assert!(!everything.contains(trace), "{trace}");
    }
}

#[test]
fn an_answer_that_says_redacted_itself_is_not_reported_as_changed() {
    let server = Server::start(|_| Response::chat("a0. The card is [REDACTED].", "stop"));
    let dir = Workdir::with_cases(1).env("OPENAI_API_KEY", "test-key-0123");
    dir.viva(&format!("run s {}", server.flags())).exits(0).never_says("API key");
}

fn data(event: &Value) -> String {
    format!("data: {event}\n\n")
}

#[test]
fn a_large_budget_is_streamed_and_a_broken_stream_is_tried_again() {
    let delta =
        |index: usize, delta: Value| data(&json!({"type": "content_block_delta", "index": index, "delta": delta}));
    let events = Mutex::new(vec![
        data(&json!({"type": "message_start", "message": {"usage": {"input_tokens": 7, "output_tokens": 1}}})),
        ": a comment\n\nevent: ping\ndata: {\"type\": \"ping\"}\n\n".to_owned(),
        data(
            &json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        ),
        delta(0, json!({"type": "thinking_delta", "thinking": "hidden"})),
        data(&json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}})),
        delta(1, json!({"type": "text_delta", "text": "a"})),
        delta(1, json!({"type": "text_delta", "text": "0."})),
        data(&json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}})),
        data(&json!({"type": "message_stop"})),
    ]);
    let server = Server::start(move |request| {
        let events = events.lock().unwrap();
        match request.number {
            0 => Response::stream(&events[..8]),
            1 => Response::stream(&[
                events[0].clone(),
                data(&json!({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}})),
            ]),
            _ => Response::stream(&events),
        }
    });
    let dir = Workdir::with_cases(1).env("ANTHROPIC_AUTH_TOKEN", "test-token-0123");
    let line = format!(
        "run s --provider anthropic --base-url {} --max-output-tokens 30000 --max-retries 2 --json",
        server.url
    );
    let result = &dir.viva(&line).exits(0).says("busy").json()[0]["results"][0];
    assert_eq!(
        (&result["response"], &result["usage"]["tokens"]["output"], &result["usage"]["requests"]),
        (&json!("a0."), &json!(9), &json!(3))
    );
    assert_eq!(server.requests()[0].body["stream"], true);
}

#[test]
fn a_chat_streams_repeated_usage_is_not_summed() {
    let chunk = |text: &str, output: u32| {
        data(
            &json!({"choices": [{"delta": {"content": text}}], "usage": {"prompt_tokens": 5, "completion_tokens": output}}),
        )
    };
    let end = data(&json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}));
    let events = [
        chunk("a", 1),
        ": keep-alive\n\n".into(),
        chunk("0.", 2),
        end,
        data(&json!({"choices": []})),
        "data: [DONE]".into(),
    ];
    let server = Server::start(move |_| Response::stream(&events));
    let report = Workdir::with_cases(1)
        .viva(&format!("run s {} --max-output-tokens 30000 --json", server.flags()))
        .exits(0)
        .json();
    assert_eq!(report[0]["usage"]["tokens"], json!({"input": 5, "cache_read": 0, "cache_created": 0, "output": 2}));
    assert_eq!(server.requests()[0].body["stream_options"], json!({"include_usage": true}));
}

#[test]
fn a_paused_turn_is_continued_and_joined() {
    let server = Server::start(|request| {
        let mut message = anthropic_message(["a", "0."][request.number]);
        message["stop_reason"] = ["pause_turn", "end_turn"][request.number].into();
        Response::json(200, &message)
    });
    let dir = Workdir::with_cases(1).env("ANTHROPIC_API_KEY", "test-key-0123");
    dir.viva(&format!("run s --provider anthropic --base-url {} --max-retries 0", server.url)).exits(0);
    assert_eq!(server.requests()[1].body["messages"][1]["role"], "assistant");
}
