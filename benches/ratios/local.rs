//! The pipe, one sequential step, and starting up.

use std::cell::Cell;
use std::process::Stdio;

use crate::measure::{medians, process, ratio, timed};
use crate::stand_ins;
use crate::support::{VIVA, Workdir};

/// The corpus's answers and prompts have about these many bytes.
const ANSWER: usize = 2_600;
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

/// Near the end of an exam, where the journal is longest.
pub fn answer() {
    const ROUNDS: usize = 51;
    let answers = crate::corpus::answers();
    let [few, many] = [200, 100_000].map(|cases| {
        let dir = Workdir::with_cases(cases);
        dir.replayed("big", &Vec::from_iter(answers.iter().map(String::as_str).cycle().take(cases - ROUNDS - 1)));
        let next_id = Cell::new(dir.viva("next big").json()["ask_id"].clone());
        move || {
            let answer = format!("answer big --id {} --text yes", next_id.take());
            timed(|| next_id.set(dir.viva(&answer).step("QUESTION")["ask_id"].clone()))
        }
    });
    let [few, many] = medians(ROUNDS, [&few, &many]);
    ratio("`viva answer` at 100,000 cases, to 200", many.wall, few.wall);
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
