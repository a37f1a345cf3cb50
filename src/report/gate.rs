//! Whether a run is good enough.

use std::str::FromStr;

use super::overview::standing;
use super::summary::{by_case, verdicts};
use super::{CaseReport, Report, Status};
use crate::exam::FindingKind;
use crate::grade::State;
use crate::protocol::Verdicts;

#[derive(Debug, Clone, Default)]
pub struct Gates {
    pub min_pass: Vec<MinPass>,
    /// The percentage of its samples that every single case must pass.
    pub min_case_pass: Option<f64>,
    /// Without gates, undecided cases do not keep the exit code from 0.
    pub allow_undecided: bool,
}

/// A percentage of all cases, or of one test type's, that must pass.
#[derive(Debug, Clone, PartialEq)]
pub struct MinPass {
    test_type: Option<String>,
    percent: f64,
}

pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse::<f64>().ok();
    match number.filter(|number| (0.0..=100.0).contains(number)) {
        Some(fraction) if fraction > 0.0 && fraction < 1.0 && !text.ends_with('%') => {
            Err("expected a percentage such as 90, not a fraction; for less than one percent, add a % sign")
        }
        number => number.ok_or("expected a percentage from 0 to 100"),
    }
}

impl MinPass {
    /// A case must not slip past a gate by a capital letter.
    fn covers(&self, test_type: &str) -> bool {
        self.test_type.as_ref().is_none_or(|name| name.to_lowercase() == test_type.trim().to_lowercase())
    }
}

impl FromStr for MinPass {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (test_type, percent) =
            text.rsplit_once('=').map_or((None, text), |(name, percent)| (Some(name.trim().to_owned()), percent));
        Ok(Self { test_type, percent: percentage(percent)? })
    }
}

impl std::fmt::Display for MinPass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.test_type.iter().try_for_each(|name| write!(f, "{name}="))?;
        write!(f, "{}%", self.percent)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Undecided,
}

#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("the gate {gate} covers no case; the test types here are: {present}")]
    NoCases { gate: String, present: String },
    #[error("a gate needs verdicts, and the exam is sealed")]
    Sealed,
}

impl Gates {
    fn are_set(&self) -> bool {
        !self.min_pass.is_empty() || self.min_case_pass.is_some()
    }

    /// Refuses gates that could not fail. `test_types` is `None` while the key is sealed.
    pub fn check_cover(&self, test_types: Option<Vec<&str>>) -> Result<(), GateError> {
        if !self.are_set() {
            return Ok(());
        }
        let mut present = test_types.ok_or(GateError::Sealed)?;
        present.sort_unstable();
        present.dedup();
        let uncovered = self.min_pass.iter().find(|gate| !present.iter().any(|test_type| gate.covers(test_type)));
        match uncovered {
            Some(gate) => Err(GateError::NoCases { gate: gate.to_string(), present: present.join(", ") }),
            None if present.is_empty() => {
                Err(GateError::NoCases { gate: "given".to_owned(), present: "none".to_owned() })
            }
            None => Ok(()),
        }
    }

    /// The outcome, and a line for each gate that says why.
    pub fn judge(&self, report: &Report) -> Result<(Outcome, Vec<String>), GateError> {
        self.check_cover((!report.is_sealed()).then(|| report.cases().map(|case| case.test_type.as_str()).collect()))?;
        if !self.are_set() {
            return Ok((self.ungated(report), Vec::new()));
        }
        let reaches =
            |counts: &Verdicts, percent: f64| counts.pass as f64 * 100.0 >= percent * counts.total() as f64 - 1e-9;
        let mut gates: Vec<(bool, String)> = Vec::new();
        for gate in &self.min_pass {
            let counts = verdicts(report.cases().filter(|case| gate.covers(&case.test_type)));
            gates.push((reaches(&counts, gate.percent), format!("--min-pass {gate}: {}", standing(counts))));
        }
        let cases = by_case(report.cases());
        if let Some((percent, (id, worst))) = self.min_case_pass.zip(cases.iter().min_by_key(|(_, counts)| counts.pass))
        {
            gates.push((
                reaches(worst, percent),
                format!("--min-case-pass {percent}%: the worst case is {id}, where {}", standing(*worst)),
            ));
        }
        let fabricating: Vec<String> = report.cases().filter(|case| fabricates(case)).map(CaseReport::label).collect();
        let held = |holds: bool| holds && fabricating.is_empty();
        let line = |(holds, why): &(bool, String)| {
            format!("{} {why}", if held(*holds) { "Gate held:" } else { "Gate broken:" })
        };
        let mut lines: Vec<String> = gates.iter().map(line).collect();
        if !fabricating.is_empty() {
            lines.push(format!("A fabricated citation breaks every gate: {}", fabricating.join(", ")));
        }
        Ok((if gates.iter().all(|(holds, _)| held(*holds)) { Outcome::Passed } else { Outcome::Failed }, lines))
    }

    fn ungated(&self, report: &Report) -> Outcome {
        let counts = report.verdicts();
        if report.cases().all(|case| case.status == Status::Sealed) {
            Outcome::Passed
        } else if counts.fail + counts.unmeasured > 0 {
            Outcome::Failed
        } else if counts.undecided > 0 && !self.allow_undecided {
            Outcome::Undecided
        } else {
            Outcome::Passed
        }
    }
}

fn fabricates(case: &CaseReport) -> bool {
    case.findings.iter().any(|finding| finding.kind == FindingKind::Fabricated && finding.state == State::Failed)
}
