//! `--mcp`, with `tests/support/mcp_server.sh`. Each case's question is the `how` that the candidate gives to `act`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Request, Response, Server};
use crate::support::{Workdir, reply, repo, wait_until};

const MCP: &str = "--mcp 'sh server.sh .'";

/// With a suite `s` whose cases pass if the answer repeats the tool's result.
fn workdir(hows: &[&str]) -> Workdir {
    let dir = Workdir::new();
    let case = |how| json!({"q": how, "must_call": {"tool": "act", "params": {"how": how}}, "must_mention": format!("did {how}")});
    dir.suite("s", &hows.iter().map(case).collect::<Vec<_>>());
    std::fs::copy(repo("tests/support/mcp_server.sh"), dir.path("server.sh")).unwrap();
    dir
}

fn calling(hows: &[&str]) -> Response {
    let call = |(n, how): (usize, &&str)| {
        let function = json!({"name": "act", "arguments": json!({"how": how}).to_string()});
        json!({"id": format!("call_{n}"), "type": "function", "function": function})
    };
    let message = json!({"role": "assistant", "tool_calls": hows.iter().enumerate().map(call).collect::<Vec<_>>()});
    Response::json(200, &json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
}

/// Makes a call for each word of the question, and then repeats the last result.
fn call_and_repeat(request: &Request) -> Response {
    let text = request.prompt().as_str().unwrap();
    if has_result(request) { Response::chat(text, "stop") } else { calling(&text.split(' ').collect::<Vec<_>>()) }
}

fn has_result(request: &Request) -> bool {
    request.body["messages"].as_array().unwrap().last().unwrap()["role"] == "tool"
}

fn noted(dir: &Workdir, name: &str) -> Vec<String> {
    std::fs::read_to_string(dir.path(name)).unwrap_or_default().lines().map(String::from).collect()
}

/// A zombie that nobody has reaped is as gone as viva can make it.
fn wait_for_no_process(dir: &Workdir) {
    let is_running =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    assert!(!noted(dir, "pids").is_empty());
    wait_until("no server is left", || !noted(dir, "pids").into_iter().any(is_running));
}

/// Makes `hang` an ordinary call for servers that start from now on.
fn mend(dir: &Workdir) {
    dir.write("mended.sh", dir.read("server.sh").replace("hang)", "never)"));
    std::fs::rename(dir.path("mended.sh"), dir.path("server.sh")).unwrap();
}

#[test]
fn a_model_is_offered_every_tool_and_gets_each_result() {
    let (dir, model) = (workdir(&["child", "noisy"]), Server::start(call_and_repeat));
    dir.viva(&format!("run s {} {MCP} --mcp 'sh server.sh . other' --run-dir run", model.flags())).exits(0);
    let tools = model.requests()[0].body["tools"].as_array().unwrap().clone();
    assert_eq!(tools.iter().map(|tool| &tool["function"]["name"]).collect::<Vec<_>>(), ["act", "rest", "other"]);
    let step = &dir.column("run", "steps")[0][0];
    assert_eq!(*step, json!({"step": 1, "tool": "act", "params": {"how": "child"}, "result": "did child"}));
    assert_eq!((model.count(), noted(&dir, "calls").len()), (4, 2));
    assert!(dir.path("saw-the-end").exists() && !dir.read_all("run").contains("server.sh"));
    wait_for_no_process(&dir);
}

#[test]
fn no_key_that_a_server_was_given_reaches_the_model_or_any_output() {
    let (dir, model) = (workdir(&["keys"]).env("OPENAI_API_KEY", "inherited-barley"), Server::start(call_and_repeat));
    let with_server =
        |server| dir.viva(&format!("run s {} --mcp 'OWN_TOKEN=written-barley {server}' --run-dir run", model.flags()));
    with_server("false").exits(2).says("OWN_TOKEN=[KEY REMOVED BY VIVA] false").never_says("barley");
    with_server("sh server.sh .").exits(3).never_says("barley");
    assert_eq!(model.requests()[1].prompt(), "did keys [KEY REMOVED BY VIVA] [KEY REMOVED BY VIVA]");
    assert!(!dir.read_all("run").contains("barley"));
}

#[test]
fn a_result_that_was_cut_inside_a_character_is_still_a_result() {
    let (dir, model) = (workdir(&["cut"]), Server::start(call_and_repeat));
    dir.viva(&format!("run s {} {MCP} --run-dir run", model.flags())).exits(0);
    assert_eq!(dir.column("run", "response"), json!(["did cut \u{fffd}"]));
}

#[test]
fn a_bot_on_the_pipe_is_told_of_an_error_and_goes_on() {
    let dir = workdir(&["it"]);
    let mut viva = dir.spawn(&format!("run s {MCP} --run-dir run"));
    let mut question = viva.question();
    assert_eq!(question["tools"][0]["description"], "Does act.");
    for (how, content, is_error) in
        [("refuse", "bad arguments", json!(true)), ("fail", "it failed", json!(true)), ("it", "did it", Value::Null)]
    {
        let calls = json!([{"tool": "act", "params": {"how": how}}]);
        viva.send(reply(&json!({"ask_id": question["ask_id"], "type": "tool_call", "tool_calls": calls})));
        question = viva.question();
        let last = question["history"].as_array().unwrap().last().unwrap();
        assert_eq!((&last["content"], &last["is_error"]), (&json!(content), &is_error), "{question}");
    }
    viva.answer(&question, "did it");
    viva.finish().exits(0);
}

#[test]
fn a_server_that_dies_hangs_or_floods_costs_only_that_case() {
    let hows = ["a", "die", "b", "hang", "c", "flood", "d", "garble", "e"];
    for concurrency in [1, 9] {
        let (dir, model) = (workdir(&hows), Server::start(call_and_repeat));
        dir.viva(&format!("run s {} {MCP} --mcp-timeout 5 --concurrency {concurrency} --run-dir run", model.flags()))
            .exits(1);
        let statuses = hows.map(|how| if how.len() == 1 { "PASS" } else { "tool_error" });
        assert_eq!(dir.column("run", "status"), json!(statuses));
        let errors = dir.column("run", "error");
        for (case, why) in [(1, "exit status: 3"), (3, "within 5 s"), (5, "32 MiB"), (7, "broke the protocol")] {
            assert!(errors[case].as_str().unwrap().contains(why), "{errors}");
        }
        assert_eq!((noted(&dir, "calls").len(), model.count()), (9, 14));
        wait_for_no_process(&dir);
    }
}

#[test]
fn a_call_that_was_cut_off_runs_again_only_on_retry() {
    for signal in [Signal::KILL, Signal::INT] {
        let (dir, model) = (workdir(&["a", "hang", "b"]), Server::start(call_and_repeat));
        let flags = format!("{} {MCP} --concurrency 1", model.flags());
        let times = |how| noted(&dir, "calls").iter().filter(|call| *call == how).count();
        let viva = dir.spawn(&format!("run s {flags} --run-dir run"));
        wait_until("the tool runs", || noted(&dir, "pids").len() == 2);
        viva.signal(signal);
        if signal == Signal::INT {
            wait_until("viva waits for the call", || viva.stderr().contains("interrupt again"));
            viva.signal(signal);
        }
        viva.finish();
        wait_for_no_process(&dir);
        mend(&dir);

        dir.viva(&format!("resume run {flags}")).exits(1);
        assert_eq!(dir.column("run", "status"), json!(["PASS", "tool_error", "PASS"]), "{signal:?}");
        assert_eq!(["a", "hang", "b"].map(times), [1, 1, 1]);

        dir.viva(&format!("resume run {flags} --retry")).exits(0);
        assert_eq!(["a", "hang", "b"].map(times), [1, 2, 1]);
    }
}

#[test]
fn a_kill_costs_only_the_call_that_was_sent() {
    let (dir, call) = (workdir(&["hang"; 3]), json!({"tool": "act", "params": {"how": "hang"}}));
    let mut viva = dir.spawn(&format!("run s {MCP} --window 3 --run-dir run"));
    for question in [(); 3].map(|()| viva.question()) {
        viva.send(reply(&json!({"ask_id": question["ask_id"], "tool_calls": [call]})));
    }
    wait_until("all three have called", || {
        noted(&dir, "pids").len() == 2 && dir.read("run/journal.jsonl").matches("\"settled\"").count() == 3
    });
    viva.signal(Signal::KILL);
    viva.finish();
    wait_for_no_process(&dir);
    mend(&dir);
    dir.fed(&format!("resume run {MCP}"), reply(&json!({"content": "did hang"})).repeat(2)).exits(1);
    assert_eq!(dir.column("run", "status"), json!(["tool_error", "PASS", "PASS"]));
}

#[test]
fn a_result_outlives_a_kill_and_is_not_fetched_again() {
    let dir = workdir(&["a"]);
    let model = Server::start(|request| if request.number == 1 { Response::Silence } else { call_and_repeat(request) });
    let viva = dir.spawn(&format!("run s {} {MCP} --run-dir run", model.flags()));
    wait_until("the model has the result", || model.count() == 2);
    viva.signal(Signal::KILL);
    viva.finish();
    dir.viva(&format!("resume run {} {MCP}", model.flags())).exits(0);
    assert_eq!((noted(&dir, "calls"), model.count()), (vec!["a".to_owned()], 3));
}

#[test]
fn the_calls_of_one_reply_run_in_order_and_stop_at_a_fault() {
    let (dir, model) = (workdir(&["a b die c"]), Server::start(call_and_repeat));
    dir.viva(&format!("run s {} {MCP} --run-dir run", model.flags()));
    assert_eq!(dir.column("run", "status"), json!(["tool_error"]));
    assert_eq!(noted(&dir, "calls"), ["a", "b", "die"]);
}

#[test]
fn a_run_goes_on_only_with_the_same_tools() {
    let dir = workdir(&["a"]);
    let suspended = dir.viva(&format!("run s {MCP} --run-dir run")).exits(75);
    assert!(suspended.next_command().contains("--mcp"), "{suspended:?}");
    for flags in ["", "--mcp 'sh server.sh . other'"] {
        dir.viva(&format!("resume run {flags}")).exits(2).says("--mcp").never_says("[BOTMARK_Q]");
    }
    dir.shell(&suspended.next_command()).exits(75).says("[BOTMARK_Q]");
}

#[test]
fn a_model_that_never_stops_calling_has_ten_steps() {
    let (dir, model) = (workdir(&["a"]), Server::start(|_| calling(&["a"])));
    dir.viva(&format!("run s {} {MCP} --run-dir run", model.flags()));
    assert_eq!(dir.column("run", "status"), json!(["step_limit"]));
    assert_eq!((model.count(), noted(&dir, "calls").len()), (10, 9));
}

#[test]
fn a_server_that_is_of_no_use_stops_the_run_before_anything_is_asked() {
    let (dir, model) = (workdir(&["a"]), Server::start(call_and_repeat));
    for (flags, why) in [
        ("--mcp ./missing", "exit status: 127"),
        ("--mcp 'sleep 100' --mcp-timeout 0.1", "raise --mcp-timeout"),
        ("--mcp 'sh server.sh . empty'", "offers no tools"),
        ("--mcp 'sh server.sh .' --mcp 'sh server.sh . modern'", "two tools are named `act`"),
    ] {
        dir.viva(&format!("run s {} {flags} --run-dir run", model.flags())).exits(2).says(why);
    }
    assert_eq!((model.count(), dir.path("run").exists()), (0, false));
    wait_for_no_process(&dir);
}

#[test]
fn a_server_has_the_environment_without_the_examiners_secrets() {
    let dir = workdir(&["secrets"]).env("VIVA_PASSPHRASE", "open sesame").env("SHOP", "tents");
    let model = Server::start(call_and_repeat);
    dir.viva(&format!("run s {} {MCP} --run-dir run", model.flags()));
    assert_eq!(dir.column("run", "response"), json!(["withheld tents"]));
}
