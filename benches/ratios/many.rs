//! Runs of 100,000 answers: their memory, their time, and the cores that grade them.

use serde_json::{Value, json};

use crate::measure::{Cost, medians, process, ratio};
use crate::support::Workdir;
use crate::{corpus, stand_ins};

/// The bytes of an answer.
const LENGTH: usize = 2_000;

/// One file of the corpus's fixtures over and over, each with a question of its own, and their real answers.
fn exam(cases: usize) -> Workdir {
    let (dir, suite) = (Workdir::new(), "master-huineng");
    dir.shell(&format!("cp -r '{}' s && chmod -R u+w s", corpus::path("suites").join(suite).display())).exits(0);
    let parsed = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    let fixtures = Vec::from_iter(dir.read("s/tests/fidelity.jsonl").lines().map(parsed));
    let answers =
        Vec::from_iter(corpus::answer_lines().iter().map(|line| parsed(line)).filter(|line| line["master"] == suite));
    let case = |(number, answer): (usize, &Value)| {
        let mut fixture = fixtures[answer["index"].as_u64().unwrap() as usize].clone();
        fixture["q"] = format!("{} ({number})", fixture["q"].as_str().unwrap()).into();
        let text = answer["response"].as_str().unwrap().repeat(4);
        let entry = json!({"question": fixture["q"], "response": text[..text.floor_char_boundary(LENGTH)]});
        (fixture, entry)
    };
    let (fixtures, entries): (Vec<_>, Vec<_>) = answers.iter().cycle().take(cases).enumerate().map(case).unzip();
    dir.write_lines("s/tests/fidelity.jsonl", &fixtures);
    dir.write_lines("answers.jsonl", &entries);
    dir.viva("run s --replay answers.jsonl --run-dir one");
    dir.viva(&format!(
        "run s --window 64 --bot \"{}\" --run-dir other",
        stand_ins::command(&format!("as-bot {LENGTH}"))
    ));
    dir
}

pub fn run() {
    let desks = [10_000, 100_000].map(exam);
    let bot = format!("run s --window 64 --bot \"{}\" --run-dir run", stand_ins::command(&format!("as-bot {LENGTH}")));
    let commands = [
        ("run, of a bot", bot.as_str()),
        ("run, of a transcript", "run s --replay answers.jsonl --run-dir run"),
        ("report", "report one"),
        ("report, as JSON", "report one --format json"),
        ("report, as JUnit", "report one --format junit"),
        ("report, as HTML", "report one --format html"),
        ("gate", "gate one --min-pass 50"),
        ("compare", "compare one other"),
    ];
    for (name, command) in commands {
        let cost = |desk: usize| process(&desks[desk], &format!("viva {command}"), 3);
        let [few, many @ Cost { wall, cpu, peak_mib }] = medians(3, [&|| cost(0), &|| cost(1)]);
        ratio(&format!("{name}: 100,000 answers, to 10,000"), many.wall, few.wall);
        println!("    {peak_mib:.0} MiB, and {:.2} cores", cpu / wall);
    }
}
