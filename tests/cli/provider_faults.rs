use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use crate::support::Desk;
use crate::support::server::{Response, Server};

#[test]
fn an_error_that_every_case_would_meet_suspends_the_run_at_once() {
    for (status, body, why) in [
        (429, json!({"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}}), "add credit"),
        (400, json!({"error": {"message": "Your credit balance is too low"}}), "add credit"),
        (401, json!({"error": {"message": "no"}}), "check the API key"),
        (404, json!({"error": {"message": "no such model"}}), "check the model's name"),
    ] {
        let is_mended = Arc::new(AtomicBool::new(false));
        let mended = Arc::clone(&is_mended);
        let server = Server::start(move |request| {
            if request.number < 2 || mended.load(SeqCst) {
                Response::right(request)
            } else {
                Response::json(status, &body)
            }
        });
        let desk = Desk::with_cases(20);
        let stopped =
            desk.viva(&format!("run s {} --concurrency 1 --max-retries 5", server.flags())).exits(75).says(why);
        assert_eq!(server.count(), 3);
        is_mended.store(true, SeqCst);
        desk.shell(&stopped.next_command()).exits(0);
        assert_eq!(server.count(), 21);
    }
}

#[test]
fn a_retry_after_is_one_wait_and_one_answer() {
    let server = Server::start(|request| {
        if request.number == 0 {
            Response::json(429, &json!({})).with("retry-after", "1")
        } else {
            Response::right(request)
        }
    });
    Desk::with_cases(1).viva(&format!("run s {}", server.flags())).exits(0).says("trying again in 1.0 s");
    assert_eq!(server.count(), 2);
}

#[test]
fn a_wait_beyond_the_bound_suspends_the_run_and_is_not_waited() {
    let server = Server::start(|_| Response::json(429, &json!({})).with("retry-after", "86400"));
    Desk::with_cases(3).viva(&format!("run s {}", server.flags())).exits(75).says("--max-retry-wait (120 s)");
    assert_eq!(server.count(), 1);
}

#[test]
fn a_reply_that_cannot_be_graded_is_never_a_pass_and_is_not_retried() {
    let server = Server::start(|request| match request.prompt().as_str().unwrap() {
        "cut" => Response::chat(json!(null), "length"),
        "blank" => Response::chat(" \n", "stop"),
        "filtered" => Response::chat("", "content_filter"),
        "too long" => Response::json(400, &json!({"error": {"message": "context length exceeded"}})),
        "huge" => Response::chat("x".repeat(33 << 20), "stop"),
        _ => Response::chat("fine", "stop"),
    });
    let desk = Desk::new();
    desk.suite(
        "s",
        &["cut", "blank", "filtered", "too long", "huge", "other"].map(|q| json!({"q": q, "must_not_contain": "bad"})),
    );
    desk.viva(&format!("run s {} --run-dir run", server.flags()))
        .exits(1)
        .says("--max-output-tokens above 2048")
        .says("limit of 32 MiB");
    assert_eq!(
        desk.column("run", "status"),
        json!(["truncated", "empty", "refused", "api_error", "api_error", "PASS"])
    );
    assert_eq!(server.count(), 6);
}

#[test]
fn faults_that_may_pass_are_tried_as_often_as_was_said() {
    let faults: [fn() -> Response; 6] = [
        || Response::Whole(502, vec![], "<html>Bad gateway</html>".into()),
        || Response::Whole(200, vec![], "\n\n".into()),
        || Response::json(200, &json!({"choices": []})),
        || Response::chat("a0.", "insufficient_system_resource"),
        || Response::Raw("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{".into()),
        || Response::json(429, &json!({})),
    ];
    std::thread::scope(|threads| {
        for fault in faults {
            threads.spawn(move || {
                let server = Server::start(move |_| fault());
                let desk = Desk::with_cases(1);
                desk.viva(&format!("run s {} --run-dir run", server.flags())).exits(1);
                assert_eq!((server.count(), desk.column("run", "status")), (2, json!(["api_error"])));
            });
        }
    });
}

#[test]
fn a_silent_server_costs_a_case_its_ceiling_and_no_more() {
    let server =
        Server::start(|request| if request.prompt() == "q1" { Response::Silence } else { Response::right(request) });
    let desk = Desk::with_cases(3);
    desk.viva(&format!("run s {} --request-timeout 2 --run-dir run", server.flags())).exits(1).says("timed out");
    assert_eq!(desk.column("run", "status"), json!(["PASS", "api_error", "PASS"]));
    // The second try gets what the first, and the backoff, left of the ceiling.
    assert!(desk.column("run", "error")[1].as_str().unwrap().contains("after 1."));
}

#[test]
fn an_outage_suspends_the_run_and_its_cases_are_asked_again() {
    let server =
        Server::start(
            |request| if request.number < 5 { Response::json(503, &json!({})) } else { Response::right(request) },
        );
    let desk = Desk::with_cases(12);
    let stopped = desk
        .viva(&format!("run s {} --concurrency 1 --max-retries 0", server.flags()))
        .exits(75)
        .says("5 cases in a row");
    desk.shell(&stopped.next_command()).exits(0);
}

#[test]
fn a_server_that_is_not_there_suspends_the_run() {
    // Bound and not listening, so no one else can have the port.
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None).unwrap();
    rustix::net::bind(&socket, &std::net::SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
    let address = std::net::SocketAddr::try_from(rustix::net::getsockname(&socket).unwrap()).unwrap();
    let line = format!("run s --provider openai --model m --max-retries 0 --base-url http://{address}");
    Desk::with_cases(2).viva(&line).exits(75).says("that the server is up");
}

#[test]
fn a_redirect_does_not_take_the_key_elsewhere() {
    let elsewhere = Server::start(Response::right);
    let target = elsewhere.url.clone();
    let server = Server::start(move |_| Response::json(307, &json!({})).with("location", &target));
    Desk::with_cases(1).env("OPENAI_API_KEY", "test-key-0123").viva(&format!("run s {}", server.flags())).exits(75);
    assert_eq!(elsewhere.count(), 0);
}
