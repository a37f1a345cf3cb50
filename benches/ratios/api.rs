//! Runs against a loopback model.

use std::time::Duration;

use serde_json::{Value, json};

use crate::corpus;
use crate::measure::{medians, process, ratio};
use crate::support::server::{Response, Server};
use crate::support::{Workdir, repo};

const CASES: usize = 211;
const SUITES: usize = 19;

/// How full the scheduler keeps the pool.
pub fn scheduler() {
    const LATENCY: Duration = Duration::from_millis(200);
    let server = Server::start(|_| {
        std::thread::sleep(LATENCY);
        Response::chat("An answer.", "stop")
    });
    for concurrency in [4, 32] {
        let command = format!(
            "viva run '{}' {} --concurrency {concurrency} --run-dir run",
            corpus::path("suites").display(),
            server.flags()
        );
        let [cost] = medians(3, [&|| process(&Workdir::new(), &command, 1)]);
        // The first round can hold only each suite's first case.
        let rounds = 1 + (CASES - SUITES.min(concurrency)).div_ceil(concurrency);
        ratio(
            &format!("concurrency {concurrency}, to the least possible time"),
            cost.wall,
            rounds as f64 * LATENCY.as_secs_f64(),
        );
    }
}

/// The same where each case first calls a tool from none to three times.
pub fn tool_loops() {
    const LATENCY: Duration = Duration::from_millis(200);
    const LOOPS: usize = 200;
    let (dir, calls) = (Workdir::new(), |case: usize| case % 4);
    let tool = json!({"name": "look", "description": "Looks.", "parameters": {"type": "object"}, "result": "seen"});
    let case = |case: usize| json!({"q": case.to_string(), "tools": [tool], "max_steps": 5, "must_mention": "answer"});
    dir.suite("s", &Vec::from_iter((0..LOOPS).map(case)));
    let server = Server::start(move |request| {
        std::thread::sleep(LATENCY);
        let messages = request.body["messages"].as_array().unwrap();
        let made = messages.iter().filter(|message| message["role"] == "tool").count();
        if made == calls(messages[1]["content"].as_str().unwrap().parse().unwrap()) {
            return Response::chat("An answer.", "stop");
        }
        let call =
            json!({"id": format!("c{made}"), "type": "function", "function": {"name": "look", "arguments": "{}"}});
        let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
        Response::json(200, &json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
    });
    let requests: usize = (0..LOOPS).map(|case| calls(case) + 1).sum();
    for concurrency in [4, 32] {
        let command = format!("viva run s {} --concurrency {concurrency} --run-dir run", server.flags());
        let [cost] = medians(3, [&|| process(&dir, &command, 0)]);
        let rounds = 1 + (requests - 1).div_ceil(concurrency);
        let least = rounds as f64 * LATENCY.as_secs_f64();
        ratio(&format!("concurrency {concurrency}, to the least possible time"), cost.wall, least);
    }
}

/// What 2,110 cases cost when the model costs nothing. With `promptfoo` on the `PATH`, it is measured too.
pub fn cost() {
    let mut answers: Vec<String> = corpus::answers().iter().map(|answer| answer.chars().take(1000).collect()).collect();
    println!("  one short sentence:");
    cost_of(&["An answer.".to_owned()], "run prebuilt --run-dir run");
    println!("  the first 1,000 characters of the corpus's answers:");
    cost_of(&answers, "run prebuilt --run-dir run");
    answers.retain(|answer| answer.chars().count() == 1000);
    answers.sort_by_key(|answer| std::cmp::Reverse(answer.matches('【').count()));
    println!("  the twenty of those with most citations, with --all --json:");
    cost_of(&answers[..20], "--all --json");
}

fn cost_of(answers: &[String], command: &str) {
    let server = || {
        let answers = answers.to_vec();
        Server::start(move |request| Response::chat(answers[request.number % answers.len()].as_str(), "stop"))
    };
    let dir = Workdir::new();
    let tenfold = "for f in prebuilt/*/tests/fidelity.jsonl; do for i in 0 1 2 3 4 5 6 7 8 9; do cat $f; echo; done > ten; mv ten $f; done";
    dir.shell(&format!("cp -r '{}' prebuilt && chmod -R u+w prebuilt && {tenfold}", corpus::path("suites").display()))
        .exits(0);
    dir.viva("start prebuilt --run-dir exam").exits(0);

    let against_server = |command: &dyn Fn(&Server) -> String, worst| {
        let server = server();
        let cost = process(&dir, &command(&server), worst);
        assert_eq!(server.count(), 10 * CASES);
        cost
    };
    let viva = || against_server(&|server| format!("viva {command} {}", server.flags()), 1);
    let bare = || {
        against_server(
            &|server| format!("python3 '{}' exam/paper.json {}", repo("benches/bare_loop.py"), server.url),
            0,
        )
    };
    let [viva, bare] = medians(7, [&viva, &bare]);
    ratio("CPU, to a bare Python loop", viva.cpu, bare.cpu);
    println!("  viva: {viva:.2?}\n  bare loop: {bare:.2?}");

    if command.starts_with("run") && dir.shell("command -v promptfoo").code == Some(0) {
        let peer = against_server(&|server| promptfoo(&dir, server), 100);
        ratio("promptfoo's CPU, to viva's", peer.cpu, viva.cpu);
        println!("  promptfoo: {peer:.2?}");
    }
}

/// Writes the same exam for promptfoo, with the terms as its assertions, and returns its command.
fn promptfoo(dir: &Workdir, server: &Server) -> String {
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "promptfoo calls its maker's server: run this under `unshare -n`, with loopback up"
    );
    let [paper, key] =
        ["exam/paper.json", "exam/key.json"].map(|name| serde_json::from_str::<Value>(&dir.read(name)).unwrap());
    let test = |(case, rubric): (&Value, &Value)| {
        let terms = |check: &str| rubric["turns"][0][check].as_array().cloned().unwrap_or_default();
        let required = [terms("must_cite"), terms("must_mention")]
            .concat()
            .into_iter()
            .map(|term| json!({"type": "contains", "value": term[0]}));
        let forbidden =
            terms("must_not_contain").into_iter().map(|term| json!({"type": "not-contains", "value": term}));
        let prompt = paper["suites"][case["suite"].as_u64().unwrap() as usize]["prompt"].as_u64().unwrap();
        json!({"vars": {"q": case["turns"][0], "system": format!("file://system-{prompt}.txt")}, "assert": required.chain(forbidden).collect::<Vec<_>>()})
    };
    for (number, prompt) in paper["prompts"].as_array().unwrap().iter().enumerate() {
        dir.write(&format!("system-{number}.txt"), prompt.as_str().unwrap());
    }
    let tests: Vec<Value> =
        paper["cases"].as_array().unwrap().iter().zip(key["open"]["rubrics"].as_array().unwrap()).map(test).collect();
    let provider = json!({"id": "openai:chat:m", "config": {"apiBaseUrl": format!("{}/v1", server.url), "apiKey": "x", "max_tokens": 2048}});
    dir.write(
        "prompt.json",
        json!([{"role": "system", "content": "{{system}}"}, {"role": "user", "content": "{{q}}"}]).to_string(),
    );
    dir.write(
        "config.json",
        json!({"prompts": ["file://prompt.json"], "providers": [provider], "tests": tests}).to_string(),
    );
    let settings = "PROMPTFOO_CONFIG_DIR=promptfoo PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1";
    format!("env {settings} promptfoo eval -c config.json -j 4 --no-cache --no-progress-bar --no-table --no-share")
}
