//! The pipe, one sequential step, and starting up.

use std::cell::Cell;
use std::process::Stdio;

use crate::measure::{medians, process, ratio, timed};
use crate::stand_ins;
use crate::support::{Desk, VIVA};

/// The corpus's answers and prompts have about these many bytes.
pub const ANSWER: usize = 2_600;
const PROMPT: usize = 28_000;

pub fn pipe() {
    const CASES: usize = 3_000;
    let desk = Desk::with_cases(CASES);
    desk.write("s/SKILL.md", "问答须有出处。\n".repeat(PROMPT / 22));
    let lines = desk.viva("run s").stdout;
    desk.write(
        "question",
        lines
            .split_inclusive('\n')
            .filter(|line| line.contains("\"loading\"") || line.starts_with("[BOTMARK_Q]"))
            .collect::<String>(),
    );
    let bot = stand_ins::command(&format!("as-bot {ANSWER}"));
    let viva = || process(&desk, &format!("viva run s --bot \"{bot}\" --run-dir run"), 0);
    let bare = || process(&desk, &stand_ins::command(&format!("as-bare-examiner \"{bot}\" {CASES}")), 0);
    let [viva, bare] = medians(7, [&viva, &bare]);
    ratio("a whole run, to a bare loop", viva.wall, bare.wall);
}

pub fn answer() {
    const ANSWERED: usize = 10_000;
    const ROUNDS: usize = 21;
    let desk = Desk::with_cases(ANSWERED + ROUNDS);
    let answers = crate::corpus::answers();
    desk.replayed("big", &answers.iter().map(String::as_str).cycle().take(ANSWERED).collect::<Vec<_>>());
    let next_id = Cell::new(desk.viva("next big").json()["ask_id"].clone());
    let step = || {
        timed(|| {
            next_id.set(
                desk.viva(&format!("answer big --id {} --text yes", next_id.take())).exits(0).json()["ask_id"].clone(),
            )
        })
    };
    let mut reader = desk.program(std::env::current_exe().unwrap().to_str().unwrap());
    reader.args(["as-journal-reader", "big/journal.jsonl"]);
    let reader = std::cell::RefCell::new(reader);
    let read = || timed(|| assert!(reader.borrow_mut().status().unwrap().success()));
    let [step, read] = medians(ROUNDS, [&step, &read]);
    ratio("`viva answer`, to reading and parsing the journal", step.wall, read.wall);
}

pub fn startup() {
    let desk = Desk::new();
    desk.write("empty.rs", "fn main() {}");
    assert!(
        std::process::Command::new("rustc")
            .args(["-O", "-Cstrip=symbols", "empty.rs"])
            .current_dir(desk.path(""))
            .status()
            .unwrap()
            .success()
    );
    let start = |program: &str| {
        timed(|| assert!(desk.program(program).arg("--help").stdout(Stdio::null()).status().unwrap().success()))
    };
    let [viva, empty] = medians(501, [&|| start(VIVA), &|| start(desk.path("empty").to_str().unwrap())]);
    ratio("`viva --help`, to an empty Rust program", viva.wall, empty.wall);
}
