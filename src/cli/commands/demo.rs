//! `viva demo`: the English example suite, against a bot that recites the example answers.

use std::io::BufRead;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::run::{self, Output, SessionArgs};
use crate::Error;
use crate::cli::Exit;
use crate::cli::args::{CandidateArgs, ExamArgs};
use crate::cli::print::{self, Spelled};
use crate::protocol::{ANSWER_TAG, QUESTION_TAG};

macro_rules! suite_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../examples/suites/stoic/", $name)))),*]
    };
}

const SUITE: [(&str, &str); 5] =
    suite_files!("SKILL.md", "meta.json", "references/voice.md", "sources/enchiridion.md", "tests/fidelity.jsonl");
const ANSWERS: &str = include_str!("../../../examples/answers/stoic.jsonl");

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Keep the run in this folder, to try `report` and `review` on it
    #[arg(long, value_name = "DIR")]
    run_dir: Option<PathBuf>,
}

pub fn run(Args { run_dir }: Args) -> Result<Exit, Error> {
    let scratch = tempfile::tempdir().map_err(Error::system("make a temporary folder"))?;
    let suite = scratch.path().join("stoic");
    SUITE.iter().try_for_each(|(name, text)| print::to(Some(&suite.join(name)), text))?;
    let mut exam = ExamArgs::default();
    exam.suites.paths = vec![suite];
    exam.run_dir = Some(run_dir.clone().unwrap_or_else(|| scratch.path().join("run")));

    print::out("A bot plays Epictetus over a pipe. It has been told to slip twice.\n\n")?;
    let session = SessionArgs::asking(CandidateArgs::for_bot(Spelled::viva("demo-bot").to_string()));
    let (exit, report) = run::begin(&exam, exam.prepare()?, Vec::new(), &session, Output::Silent)?;
    // The slips are the point. Only a bot that never answered is a failure of the demo.
    let Some(mut report) = report.filter(|report| report.verdicts().unmeasured == 0) else { return Ok(exit) };
    // The demo gives its own next step, since its run may not be kept.
    report.suites.iter_mut().for_each(|suite| suite.run.narrow_with = None);
    print::out(&crate::report::text(&report, console::colors_enabled()))?;
    let next = match run_dir {
        Some(run_dir) => format!("Rule on the open case with: {}", Spelled::on("review", &run_dir)),
        None => format!("Write a suite of your own with: {}", Spelled::viva("init my-skill")),
    };
    print::lines([String::new(), next]).map(|()| Exit::Success)
}

pub fn bot() -> Result<Exit, Error> {
    let answers: Vec<Value> = ANSWERS.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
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
