//! The one line that each step prints.

use std::path::Path;

use serde::Serialize;

use crate::Error;
use crate::cli::print::{self, Spelled};
use crate::exam::Ledger;
use crate::journal::RunFolder;
use crate::protocol::{Question, Verdicts};

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Step {
    Question(Box<Question>),
    /// Every open question is leased.
    Wait {
        retry_after_s: f64,
    },
    InProgress,
    AllDone,
    Incomplete {
        message: String,
    },
    Completed {
        verdicts: Option<Verdicts>,
        report: Option<String>,
        message: String,
        gates: Vec<String>,
    },
}

#[derive(Debug, Serialize)]
pub struct StepLine {
    #[serde(flatten)]
    step: Step,
    run_dir: String,
    cases_completed: usize,
    cases_total: usize,
    next_command: String,
}

impl StepLine {
    pub fn new(step: Step, folder: &RunFolder, ledger: &Ledger, next_command: Spelled) -> Self {
        let run_dir = folder.path().display().to_string();
        Self {
            step,
            run_dir,
            cases_completed: ledger.completed(),
            cases_total: ledger.total(),
            next_command: next_command.to_string(),
        }
    }

    pub fn print(&self) -> Result<(), Error> {
        print::out(&(crate::json::line_safe(self) + "\n"))
    }
}

pub fn print_error(error: &Error, run_dir: Option<&Path>) {
    let next_command = run_dir.map_or_else(|| Spelled::viva("--help"), |run_dir| Spelled::on("status", run_dir));
    let line = serde_json::json!({"status": "ERROR", "message": error.to_string(), "hint": error.hint(), "next_command": next_command.to_string()});
    if print::out(&(crate::json::line_safe(&line) + "\n")).is_err() {
        print::error(error);
    }
}
