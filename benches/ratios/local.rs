//! The pipe, one sequential step, and starting up.

use std::cell::Cell;
use std::process::Stdio;

use crate::measure::{medians, process, ratio, timed};
use crate::stand_ins;
use crate::support::{VIVA, Workdir};

/// The corpus's answers and prompts have about these many bytes.
pub const ANSWER: usize = 2_600;
const PROMPT: usize = 28_000;

pub fn pipe() {
    const CASES: usize = 3_000;
    let dir = Workdir::with_cases(CASES);
    dir.write("s/SKILL.md", "问答须有出处。\n".repeat(PROMPT / 22));
    let lines = dir.viva("run s").stdout;
    dir.write(
        "question",
        lines
            .split_inclusive('\n')
            .filter(|line| line.contains("\"loading\"") || line.starts_with("[BOTMARK_Q]"))
            .collect::<String>(),
    );
    let bot = stand_ins::command(&format!("as-bot {ANSWER}"));
    let viva = || process(&dir, &format!("viva run s --bot \"{bot}\" --run-dir run"), 0);
    let bare = || process(&dir, &stand_ins::command(&format!("as-bare-examiner \"{bot}\" {CASES}")), 0);
    let [viva, bare] = medians(7, [&viva, &bare]);
    ratio("a whole run, to a bare loop", viva.wall, bare.wall);
}

pub fn answer() {
    const ANSWERED: usize = 10_000;
    const ROUNDS: usize = 21;
    let dir = Workdir::with_cases(ANSWERED + ROUNDS);
    let answers = crate::corpus::answers();
    dir.replayed("big", &answers.iter().map(String::as_str).cycle().take(ANSWERED).collect::<Vec<_>>());
    let next_id = Cell::new(dir.viva("next big").json()["ask_id"].clone());
    let step = || {
        timed(|| {
            next_id.set(
                dir.viva(&format!("answer big --id {} --text yes", next_id.take())).exits(0).json()["ask_id"].clone(),
            )
        })
    };
    let mut reader = dir.program(std::env::current_exe().unwrap().to_str().unwrap());
    reader.args(["as-journal-reader", "big/journal.jsonl"]);
    let reader = std::cell::RefCell::new(reader);
    let read = || timed(|| assert!(reader.borrow_mut().status().unwrap().success()));
    let [step, read] = medians(ROUNDS, [&step, &read]);
    ratio("`viva answer`, to reading and parsing the journal", step.wall, read.wall);
}

pub fn startup() {
    let dir = Workdir::new();
    dir.write("empty.rs", "fn main() {}");
    assert!(
        std::process::Command::new("rustc")
            .args(["-O", "-Cstrip=symbols", "empty.rs"])
            .current_dir(dir.path(""))
            .status()
            .unwrap()
            .success()
    );
    let start = |program: &str| {
        timed(|| assert!(dir.program(program).arg("--help").stdout(Stdio::null()).status().unwrap().success()))
    };
    let [viva, empty] = medians(501, [&|| start(VIVA), &|| start(dir.path("empty").to_str().unwrap())]);
    ratio("`viva --help`, to an empty Rust program", viva.wall, empty.wall);
}
