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

/// What 2,110 cases cost when the model costs nothing. With `promptfoo` on the `PATH`, it is measured too.
pub fn cost() {
    let answers: Vec<String> = corpus::answers().iter().map(|answer| answer.chars().take(1000).collect()).collect();
    let server = || {
        let answers = answers.clone();
        Server::start(move |request| Response::chat(answers[request.number % answers.len()].as_str(), "stop"))
    };
    let dir = Workdir::new();
    let tenfold = "for f in suites/*/tests/fidelity.jsonl; do for i in 0 1 2 3 4 5 6 7 8 9; do cat $f; echo; done > ten; mv ten $f; done";
    dir.shell(&format!("cp -r '{}' suites && chmod -R u+w suites && {tenfold}", corpus::path("suites").display()))
        .exits(0);
    dir.viva("start suites --run-dir exam").exits(0);

    let against_server = |command: &dyn Fn(&Server) -> String, worst| {
        let server = server();
        let cost = process(&dir, &command(&server), worst);
        assert_eq!(server.count(), 10 * CASES);
        cost
    };
    let viva = || against_server(&|server| format!("viva run suites {} --run-dir run", server.flags()), 1);
    let bare = || {
        against_server(
            &|server| format!("python3 '{}' exam/paper.json {}", repo("benches/bare_loop.py"), server.url),
            0,
        )
    };
    let [viva, bare] = medians(7, [&viva, &bare]);
    ratio("CPU, to a bare Python loop", viva.cpu, bare.cpu);
    println!("  viva: {viva:.2?}\n  bare loop: {bare:.2?}");

    if dir.shell("command -v promptfoo").code == Some(0) {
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
