use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use crate::support::Workdir;
use crate::support::server::{Response, Server};

#[test]
fn an_error_that_every_case_would_meet_suspends_the_run_at_once() {
    for (status, body, why) in [
        (429, json!({"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}}), "add credit"),
        (400, json!({"error": {"message": "Your credit balance is too low"}}), "add credit"),
        (400, json!({"error": {"message": "no", "details": {"error_code": "organization_on_hold"}}}), "the account"),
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
        let dir = Workdir::with_cases(20);
        let stopped =
            dir.viva(&format!("run s {} --concurrency 1 --max-retries 5", server.flags())).exits(75).says(why);
        assert_eq!(server.count(), 3);
        is_mended.store(true, SeqCst);
        dir.shell(&stopped.next_command()).exits(0);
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
    Workdir::with_cases(1).viva(&format!("run s {}", server.flags())).exits(0).says("trying again in 1.0 s");
    assert_eq!(server.count(), 2);
}

#[test]
fn a_wait_beyond_the_bound_suspends_the_run_and_is_not_waited() {
    let server = Server::start(|_| Response::json(429, &json!({})).with("retry-after", "86400"));
    Workdir::with_cases(3).viva(&format!("run s {}", server.flags())).exits(75).says("--max-retry-wait (120 s)");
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
    let dir = Workdir::new();
    dir.suite(
        "s",
        &["cut", "blank", "filtered", "too long", "huge", "other"].map(|q| json!({"q": q, "must_not_contain": "bad"})),
    );
    dir.viva(&format!("run s {} --run-dir run", server.flags()))
        .exits(1)
        .says("--max-output-tokens above 2048")
        .says("limit of 32 MiB");
    assert_eq!(dir.column("run", "status"), json!(["truncated", "empty", "refused", "api_error", "api_error", "PASS"]));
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
                let dir = Workdir::with_cases(1);
                dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(1);
                assert_eq!((server.count(), dir.column("run", "status")), (2, json!(["api_error"])));
            });
        }
    });
}

#[test]
fn a_silent_server_costs_one_case_its_tries_and_no_other_case() {
    let server =
        Server::start(|request| if request.prompt() == "q1" { Response::Silence } else { Response::right(request) });
    let dir = Workdir::new();
    // Only the case that is never answered has a limit that a slow machine could reach.
    let case = |n: usize, timeout_s: f64| json!({"q": format!("q{n}"), "must_mention": format!("a{n}."), "timeout_s": timeout_s});
    dir.suite("s", &[case(0, 600.0), case(1, 0.2), case(2, 600.0)]);
    dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(1).says("timed out after 0.2 s");
    assert_eq!(dir.column("run", "status"), json!(["PASS", "api_error", "PASS"]));
    assert_eq!(dir.column("run", "usage")[1]["requests"], 2);
}

#[test]
fn a_filter_that_refuses_one_input_costs_that_case_alone() {
    let moderated = json!({"code": 403, "message": "flagged", "metadata": {"reasons": ["harassment"], "flagged_input": "a valid API key"}});
    for (status, body) in [
        (403, json!({"error": moderated})),
        (200, json!({"error": moderated})),
        (200, json!({"choices": [{"message": {"content": "a1."}, "finish_reason": "stop", "error": moderated}]})),
        (403, json!({"error": {"message": "flagged", "metadata": {"error_type": "content_policy_violation"}}})),
        (400, json!({"error": {"message": "flagged", "code": "content_filter", "param": "prompt"}})),
    ] {
        let server = Server::start(move |request| {
            if request.prompt() == "q1" { Response::json(status, &body) } else { Response::right(request) }
        });
        let dir = Workdir::with_cases(3);
        dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(1);
        assert_eq!((server.count(), dir.column("run", "status")), (3, json!(["PASS", "refused", "PASS"])));
        assert!(dir.read("run/journal.jsonl").contains("flagged"));
    }
}

#[test]
fn an_error_that_stops_the_run_and_meets_only_some_cases_stops_it_once() {
    let faults: [fn() -> Response; 4] = [
        || Response::Whole(403, vec![], "<html><title>Blocked by the firewall</title></html>".into()),
        || Response::Whole(200, vec![], "<html><title>Blocked by the firewall</title></html>".into()),
        || Response::json(400, &json!({"error": {"message": "cannot parse 'model_not_found'"}})),
        || Response::json(429, &json!({})).with("retry-after", "86400"),
    ];
    for fault in faults {
        let server = Server::start(move |request| match request.prompt().as_str().unwrap() {
            "q0" | "q1" | "q3" => fault(),
            _ => Response::right(request),
        });
        let dir = Workdir::with_cases(4);
        let stopped = dir.viva(&format!("run s {} --run-dir run", server.flags())).exits(75);
        dir.shell(&stopped.next_command()).exits(1).says("refuses this question, and takes others");
        assert_eq!(dir.column("run", "status"), json!(["api_error", "api_error", "PASS", "api_error"]));
    }
}

#[test]
fn a_bad_key_costs_no_case_however_often_the_run_is_resumed() {
    let server = Server::start(|request| match request.number {
        0..8 => Response::json(403, &json!({"error": {"message": "no"}})),
        _ => Response::right(request),
    });
    let dir = Workdir::with_cases(6);
    let resume = dir.viva(&format!("run s {}", server.flags())).exits(75).next_command();
    for requests in [3, 5, 7] {
        dir.shell(&resume).exits(75).says("0 of 6 cases saved");
        assert_eq!(server.count(), requests);
    }
    // The key comes to work between a case and its probe.
    dir.shell(&resume).exits(0);
}

#[test]
fn a_sign_in_page_is_named_as_one_and_costs_no_case() {
    let page = "\n<!DOCTYPE html><html><head><TITLE>Staff login</TITLE></head></html>";
    let server = Server::start(|_| Response::Whole(200, vec![("content-type", "text/html".into())], page.into()));
    Workdir::with_cases(3)
        .viva(&format!("run s {}", server.flags()))
        .exits(75)
        .says(r#"an HTML page titled "Staff login""#)
        .says("sign in to the proxy")
        .says("0 of 3 cases saved");
}

#[test]
fn an_outage_suspends_the_run_and_its_cases_are_asked_again() {
    let server =
        Server::start(
            |request| if request.number < 5 { Response::json(503, &json!({})) } else { Response::right(request) },
        );
    let dir = Workdir::with_cases(12);
    let stopped = dir
        .viva(&format!("run s {} --concurrency 1 --max-retries 0", server.flags()))
        .exits(75)
        .says("5 cases in a row");
    dir.shell(&stopped.next_command()).exits(0);
}

#[test]
fn a_server_that_is_not_there_suspends_the_run() {
    // Bound and not listening, so no one else can have the port.
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None).unwrap();
    rustix::net::bind(&socket, &std::net::SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
    let address = std::net::SocketAddr::try_from(rustix::net::getsockname(&socket).unwrap()).unwrap();
    let line = format!("run s --provider openai --model m --max-retries 0 --base-url http://{address}");
    Workdir::with_cases(2).viva(&line).exits(75).says("that the server is up");
}

#[test]
fn a_redirect_does_not_take_the_key_elsewhere() {
    let elsewhere = Server::start(Response::right);
    let target = elsewhere.url.clone();
    let server = Server::start(move |_| Response::json(307, &json!({})).with("location", &target));
    Workdir::with_cases(1).env("OPENAI_API_KEY", "test-key-0123").viva(&format!("run s {}", server.flags())).exits(75);
    assert_eq!(elsewhere.count(), 0);
}
