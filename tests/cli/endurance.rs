//! Seeded tests of kills and crowds. `docs/measurements.md` has the variables for their long forms.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use fastrand::Rng;
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::support::server::{Request, Response, Server};
use crate::support::{Live, Ran, Workdir, results, right_answer, scale, split_line};

const CASES: usize = 40;

/// Long enough for a kill to land inside a write. Every third answer fails its case.
fn answer_to(prompt: &Value) -> String {
    let number: usize = prompt.as_str().unwrap()[1..].parse().unwrap();
    format!(
        "{} {}",
        if number.is_multiple_of(3) { "no".into() } else { right_answer(prompt) },
        "答".repeat(number * 97 % 7 * 600)
    )
}

/// Plays the bot's part of one process, which is killed after `delay` if it lives that long.
fn under_threat(mut live: Live, delay: Duration, play: impl FnOnce(&mut Live)) -> Ran {
    let ((over, is_over), pid) = (channel::<()>(), live.pid());
    std::thread::scope(|threads| {
        // The process is reaped only after this thread ends, so its id cannot have passed to another.
        threads.spawn(move || {
            is_over
                .recv_timeout(delay)
                .is_err_and(|error| error == RecvTimeoutError::Timeout)
                .then(|| kill_process(pid, Signal::KILL))
        });
        play(&mut live);
        while live.line().is_some() {}
        drop(over);
    });
    live.finish()
}

/// One exam that is killed again and again until it is done.
struct Ordeal<'a> {
    dir: Workdir,
    rng: &'a mut Rng,
    /// Prompts whose answers viva has acknowledged.
    acknowledged: HashSet<Value>,
    /// Grows while nothing gets done, so that the test ends on any machine.
    longest_life: Duration,
    kills: usize,
    torn: usize,
}

impl Ordeal<'_> {
    fn attempt(&mut self, line: &str, play: impl FnOnce(&mut Live, &mut HashSet<Value>)) -> Ran {
        let before = self.acknowledged.len();
        let delay = self.longest_life.mul_f64(self.rng.f64());
        let ran = under_threat(self.dir.spawn(line), delay, |live| play(live, &mut self.acknowledged));
        assert_ne!(ran.code, Some(2), "{line}: {ran:?}");
        self.kills += usize::from(ran.code.is_none());
        self.longest_life = self
            .longest_life
            .mul_f64(if self.acknowledged.len() > before { 0.8 } else { 1.2 })
            .min(Duration::from_secs(5));
        // A real tear is rare at these sizes, so half of the kills also leave one, for recovery to be killed in.
        if ran.code.is_none() && self.has_run() && self.rng.bool() {
            let journal = std::fs::read(self.dir.path("run/journal.jsonl")).unwrap();
            let scrap = if journal.ends_with(b"\n") { &br#"{"at":1.0,"event":{"settled":{"asking""#[..] } else { b"" };
            self.dir.write("run/journal.jsonl", [&journal, scrap].concat());
            self.torn += 1;
        }
        ran
    }

    fn has_run(&self) -> bool {
        self.dir.path("run/run.json").exists()
    }

    fn engine(&self) -> &'static str {
        if self.has_run() { "resume run" } else { "run s --run-dir run" }
    }

    fn over_the_pipe(&mut self) -> bool {
        let ran = self.attempt(self.engine(), |live, acknowledged| {
            let mut sent = None;
            while let Some((tag, payload)) = live.line().map(|line| split_line(&line)) {
                if tag == "[BOTMARK_Q]" || payload["event"] == "progress" {
                    acknowledged.extend(sent.take());
                }
                if tag == "[BOTMARK_Q]" {
                    assert!(!acknowledged.contains(&payload["prompt"]), "{} was asked again", payload["prompt"]);
                    live.answer(&payload, &answer_to(&payload["prompt"]));
                    sent = Some(payload["prompt"].clone());
                }
            }
        });
        ran.code.is_some()
    }

    fn by_steps(&mut self) -> bool {
        let line = if self.has_run() { "next run" } else { "start s --run-dir run" };
        let Some(question) = self
            .attempt(line, |_, _| ())
            .stdout
            .lines()
            .next()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
        else {
            return false;
        };
        if question["status"] == "QUESTION" {
            assert!(!self.acknowledged.contains(&question["prompt"]), "{} was asked again", question["prompt"]);
            self.dir.write("answer.txt", answer_to(&question["prompt"]));
            self.attempt(&format!("answer run --file answer.txt --id {}", question["ask_id"]), |live, acknowledged| {
                acknowledged.extend(live.line().map(|_| question["prompt"].clone()));
            });
        }
        question["status"] == "ALL_DONE"
    }

    /// Here `status` and `report` are the acknowledgement. Each process gets a server of its own, to tell their requests apart.
    fn through_an_api(&mut self) -> bool {
        let server = model();
        let ran = self.attempt(&format!("{} {}", self.engine(), server.flags()), |_, _| ());
        assert!(
            server.requests().iter().all(|request| !self.acknowledged.contains(request.prompt())),
            "an answer was paid for twice"
        );
        if self.has_run() {
            let before = self.acknowledged.len();
            self.acknowledged.extend(
                results(&self.dir.report("run"))
                    .iter()
                    .filter(|result| result["status"] != "unanswered")
                    .map(|result| result["question"].clone()),
            );
            self.longest_life = self.longest_life.mul_f64(if self.acknowledged.len() > before { 0.7 } else { 1.0 });
        }
        ran.code.is_some()
    }
}

fn model() -> Server {
    Server::start(|request| Response::chat(answer_to(request.prompt()), "stop"))
}

/// All of a report that must not depend on how its run went.
fn totals(dir: &Workdir) -> Value {
    let suite = &dir.report("run")[0];
    json!([
        suite["verdicts"],
        suite["passed"],
        suite["mentions"],
        suite["usage"]["tokens"],
        suite["run"]["answers_sha256"]
    ])
}

#[test]
fn kills_at_random_moments_lose_no_acknowledged_answer() {
    let (by_bot, by_model) = (Workdir::with_cases(CASES), Workdir::with_cases(CASES));
    let answers: Vec<String> = (0..CASES).map(|n| answer_to(&json!(format!("q{n}")))).collect();
    by_bot.replayed("run", &answers.iter().map(String::as_str).collect::<Vec<_>>());
    by_model.viva(&format!("run s --run-dir run {}", model().flags()));

    let (mut rng, mut kills, mut torn) =
        (Rng::with_seed(7), BTreeMap::from(["api", "pipe", "sequential"].map(|mode| (mode, 0))), 0);
    while let Some((mode, count)) = kills.iter_mut().find(|(_, count)| **count < scale("VIVA_KILLS", 45).div_ceil(3)) {
        let mut ordeal = Ordeal {
            dir: Workdir::with_cases(CASES),
            rng: &mut rng,
            acknowledged: HashSet::new(),
            longest_life: Duration::from_millis(20),
            kills: 0,
            torn: 0,
        };
        while !match *mode {
            "api" => ordeal.through_an_api(),
            "pipe" => ordeal.over_the_pipe(),
            _ => ordeal.by_steps(),
        } {}
        assert_eq!(totals(&ordeal.dir), totals(if *mode == "api" { &by_model } else { &by_bot }), "{mode}");
        (*count, torn) = (*count + ordeal.kills, torn + ordeal.torn);
    }
    println!("kills: {kills:?}, of which {torn} were followed by a torn line");
}

/// Calls a tool until it has two results, and then answers.
fn looping_model() -> Server {
    Server::start(|request| {
        if results_in(request) == 2 {
            return Response::chat(answer_to(&request.body["messages"][1]["content"]), "stop");
        }
        let call = json!({"id": format!("call{}", results_in(request)), "type": "function", "function": {"name": "look", "arguments": "{}"}});
        let choice = json!({"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"});
        Response::json(200, &json!({"choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}))
    })
}

fn results_in(request: &Request) -> usize {
    request.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool").count()
}

#[test]
fn kills_at_random_steps_of_a_tool_loop_repeat_no_saved_request() {
    let with_tools = || {
        let dir = Workdir::with_cases(1);
        let case = |n| json!({"q": format!("q{n}"), "must_mention": right_answer(&json!(format!("q{n}"))), "tools": "look", "max_steps": 3});
        dir.suite("s", &(0..CASES / 2).map(case).collect::<Vec<_>>());
        dir.write("s/SKILL.md", "Look first.");
        dir
    };
    let (calm, mut rng, mut kills) = (with_tools(), Rng::with_seed(11), 0);
    calm.viva(&format!("run s --run-dir run {}", looping_model().flags())).exits(1).says(", 0 unmeasured");
    while kills < scale("VIVA_KILLS", 45).div_ceil(3) {
        let (acknowledged, longest_life) = (HashSet::new(), Duration::from_millis(20));
        let mut ordeal = Ordeal { dir: with_tools(), rng: &mut rng, acknowledged, longest_life, kills: 0, torn: 0 };
        loop {
            let server = looping_model();
            let ran = ordeal.attempt(&format!("{} {}", ordeal.engine(), server.flags()), |_, _| ());
            for request in server.requests() {
                let step = json!([request.body["messages"][1]["content"], results_in(&request)]);
                assert!(!ordeal.acknowledged.contains(&step), "{step} was paid for twice");
            }
            let before = ordeal.acknowledged.len();
            for result in if ordeal.has_run() { results(&ordeal.dir.report("run")) } else { Vec::new() } {
                let replies =
                    result["steps"].as_array().map_or(0, Vec::len) + usize::from(result["status"] != "unanswered");
                ordeal.acknowledged.extend((0..replies).map(|step| json!([result["question"], step])));
            }
            ordeal.longest_life =
                ordeal.longest_life.mul_f64(if ordeal.acknowledged.len() > before { 0.7 } else { 1.0 });
            if ran.code.is_some() {
                break;
            }
        }
        assert_eq!(
            (totals(&ordeal.dir), ordeal.dir.column("run", "steps")),
            (totals(&calm), calm.column("run", "steps"))
        );
        kills += ordeal.kills;
    }
}

#[test]
fn many_workers_some_dying_answer_every_case_exactly_once() {
    let (workers, cases) = (scale("VIVA_WORKERS", 8), scale("VIVA_CASES", 60));
    let dir = Workdir::with_cases(cases);
    dir.viva("start s --run-dir run").exits(0);
    let (accepted, deaths) = (Mutex::new(Vec::new()), Mutex::new(0));
    let work = |worker: usize| {
        let mut rng = Rng::with_seed(worker as u64);
        let mut line = dir.viva("next run --claim").json();
        loop {
            line = match line["status"].as_str().unwrap() {
                "ALL_DONE" => return,
                "QUESTION" => {
                    // Each worker's answer is its own, so a second one to any case would be refused.
                    let text = format!("{} by {worker}", right_answer(&line["prompt"]));
                    let dies = rng.u8(..10) == 0;
                    let ran = dir.viva(&format!(
                        "answer run --id {} --text '{text}' --claim --lease {}",
                        line["ask_id"],
                        if dies { 0.05 } else { 600.0 }
                    ));
                    accepted.lock().unwrap().extend((ran.code == Some(0)).then_some(text));
                    *deaths.lock().unwrap() += usize::from(dies && ran.json()["status"] == "QUESTION");
                    // A worker that dies drops the question that it has just leased, and another takes its place.
                    if dies { json!({"status": "WAIT"}) } else { ran.exits(0).json() }
                }
                _ => {
                    std::thread::sleep(Duration::from_millis(20));
                    dir.viva("next run --claim").exits(0).json()
                }
            };
        }
    };
    std::thread::scope(|threads| (0..workers).for_each(|worker| drop(threads.spawn(move || work(worker)))));

    dir.viva("finish run").exits(0);
    let (mut accepted, deaths) = (accepted.into_inner().unwrap(), deaths.into_inner().unwrap());
    let mut kept: Vec<String> = serde_json::from_value(dir.column("run", "response")).unwrap();
    accepted.sort();
    kept.sort();
    assert_eq!(accepted, kept);
    assert_eq!(dir.read("run/journal.jsonl").matches(r#""settled""#).count(), cases);
    assert!(deaths > 0);
    println!("{workers} workers, {cases} cases, {deaths} deaths with a lease");
}
