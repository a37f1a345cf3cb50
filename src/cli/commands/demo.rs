//! `viva demo`: two example suites, against a bot that recites the example answers.

use std::io::BufRead;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::terminal;
use crate::cli::{Exit, PassphraseArgs, print};
use crate::protocol::{ANSWER_TAG, QUESTION_TAG};
use crate::report::text;
use crate::session::{Exam, NextCommand, Options, Suites, Terminal};
use crate::store::write_named;
use crate::support::Error;

macro_rules! examples {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../examples/", $folder, $name)))),*]
    };
}

const STOIC: [(&str, &str); 5] = examples!("suites/stoic/": "SKILL.md", "meta.json", "references/voice.md", "sources/enchiridion.md", "tests/fidelity.jsonl");
const LINCOLN: [(&str, &str); 4] =
    examples!("quotations/lincoln/": "SKILL.md", "meta.json", "texts/gettysburg.txt", "tests/fidelity.jsonl");
const ANSWERS: [(&str, &str); 2] = examples!("": "answers/stoic.jsonl", "quotations/answers.jsonl");

pub fn run(run_dir: Option<PathBuf>) -> Result<Exit, Error> {
    let scratch = tempfile::tempdir().map_err(Error::system("make a temporary folder"))?;
    let mut suites = Suites::default();
    for (suite, files) in [("stoic", &STOIC[..]), ("lincoln", &LINCOLN)] {
        let folder = scratch.path().join(suite);
        files.iter().try_for_each(|(name, text)| write_named(&folder.join(name), text))?;
        suites.paths.push(folder);
    }

    print::out("A bot plays Epictetus and Lincoln over a pipe. It has been told to slip twice as each.\n\n")?;
    let mut options = Options::default();
    options.candidate.bot = Some(NextCommand::viva("demo-bot").0);
    options.listeners.terminal = Some(Terminal { quiet: true, ..terminal(&PassphraseArgs::default(), false) });
    let ended = Exam::of(&suites)?.run(Some(run_dir.as_ref().unwrap_or(&scratch.path().join("run"))), &options)?;

    // The slips are the point. Only a bot that never answered is a failure of the demo.
    let exit = Exit::from(&ended);
    let Some(mut report) = ended.report.filter(|report| report.verdicts().unmeasured == 0) else { return Ok(exit) };
    // The demo gives its own next step, since its run may not be kept.
    report.graded.info.narrow_with = None;
    print::stream(None, |out| text(&report.graded, console::colors_enabled(), out))?;
    let next = match run_dir {
        Some(run_dir) => format!("Rule on the open cases with: {}", NextCommand::on("review", &run_dir).0),
        None => format!("Write a suite of your own with: {}", NextCommand::viva("init my-skill").0),
    };
    print::lines([String::new(), next]).map(|()| Exit::Success)
}

pub fn bot() -> Result<Exit, Error> {
    let answers: Vec<Value> =
        ANSWERS.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| serde_json::from_str(line).ok()).collect();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let Some(question) = line.strip_prefix(QUESTION_TAG).and_then(|json| serde_json::from_str::<Value>(json).ok())
        else {
            continue;
        };
        let answer = answers.iter().find(|answer| answer["question"] == question["prompt"]);
        print::out(&format!(
            "{ANSWER_TAG} {}\n",
            json!({"ask_id": question["ask_id"], "content": answer.map(|answer| &answer["response"])})
        ))?;
    }
    Ok(Exit::Success)
}
