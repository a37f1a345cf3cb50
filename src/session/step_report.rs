//! The one line that each step prints.

use std::path::Path;

use serde::Serialize;

use super::NextCommand;
use crate::candidate::Question;
use crate::exam::{Ask, Verdicts};
use crate::protocol;

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StepStatus {
    Question(Box<protocol::Question>),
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

/// Where a run stands after a step. It serialises as the step's command prints it.
#[derive(Debug, Serialize)]
pub struct StepReport {
    #[serde(flatten)]
    status: StepStatus,
    run_dir: String,
    cases_completed: usize,
    cases_total: usize,
    next_command: String,
    #[serde(skip)]
    pub(crate) ask: Option<Ask>,
}

impl StepReport {
    pub(crate) fn new(
        status: StepStatus,
        run_dir: &Path,
        (cases_completed, cases_total): (usize, usize),
        NextCommand(next_command): NextCommand,
    ) -> Self {
        let run_dir = run_dir.display().to_string();
        Self { status, run_dir, cases_completed, cases_total, next_command, ask: None }
    }

    /// Puts sentences before the message of a run that is completed.
    pub(crate) fn with_remarks(mut self, remarks: &[String]) -> Self {
        if let StepStatus::Completed { message, .. } = &mut self.status {
            *message = [remarks, std::slice::from_ref(message)].concat().join("\n");
        }
        self
    }

    /// The question that is due, unless all are answered or leased.
    pub fn question(&self) -> Option<Question> {
        self.ask.as_ref().map(Question::of)
    }

    /// Whether no question is left.
    pub fn is_done(&self) -> bool {
        self.cases_completed == self.cases_total
    }
}
