//! Whether a run is good enough.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::headline::Tally;
use super::summary::grouped;
use super::{CaseReport, Report, Status};
use crate::exam::FindingKind;
use crate::grade::{State, Verdict};
use crate::wording::{count, listed};

#[derive(Debug, Clone, Default)]
pub struct Gates {
    pub min_pass: Vec<MinPass>,
    /// The percentage of its samples that every single case must pass.
    pub min_case_pass: Option<f64>,
    /// No finding may be open.
    pub all_ruled: bool,
    /// No case may be unmeasured.
    pub all_measured: bool,
    /// Under `--current`: how the runs differ from the suites as they now are.
    pub outdated: Option<Vec<String>>,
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
        !self.min_pass.is_empty()
            || self.min_case_pass.is_some()
            || self.all_ruled
            || self.all_measured
            || self.outdated.is_some()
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
    pub fn judge(&self, reports: &[&Report]) -> Result<(Outcome, Vec<String>), GateError> {
        let cases: Vec<&CaseReport> = reports.iter().flat_map(|report| report.cases()).collect();
        let is_sealed = reports.iter().any(|report| report.is_sealed());
        self.check_cover((!is_sealed).then(|| cases.iter().map(|case| case.test_type.as_str()).collect()))?;
        if !self.are_set() {
            return Ok((self.ungated(&cases), Vec::new()));
        }
        let mut gates = match reports {
            _ if are_parts_of_one_exam(reports) => self.on_rates(&cases, ""),
            several => {
                let alone = |report: &&Report| {
                    self.on_rates(
                        &Vec::from_iter(report.cases()),
                        &report.run().map(|run| format!(" in {}", run.name)).unwrap_or_default(),
                    )
                };
                several.iter().flat_map(alone).collect()
            }
        };
        let labels = |is_at_fault: fn(&CaseReport) -> bool| -> Vec<String> {
            cases.iter().filter(|case| is_at_fault(case)).map(|case| case.label()).collect()
        };
        let none_may = |flag: &str, state: &str, at_fault: Vec<String>| match at_fault.len() {
            0 => (true, format!("{flag}: no case is {state}")),
            number => (false, format!("{flag}: {} {state}: {}", count(number, "case"), listed(at_fault.into_iter()))),
        };
        let is_open = |case: &CaseReport| case.findings.iter().any(|finding| finding.state == State::Open);
        gates.extend(self.all_ruled.then(|| none_may("--all-ruled", "awaiting a ruling", labels(is_open))));
        gates.extend(self.all_measured.then(|| none_may("--all-measured", "unmeasured", labels(is_unmeasured))));
        gates.extend(self.outdated.as_ref().map(|differences| match differences.as_slice() {
            [] => (true, "--current: the suites are as they were examined".to_owned()),
            _ => (false, format!("--current: {}", differences.join("; "))),
        }));

        let fabricating = labels(fabricates);
        let held = |holds: bool| holds && fabricating.is_empty();
        let line = |(holds, why): &(bool, String)| {
            format!("{} {why}", if held(*holds) { "Gate held:" } else { "Gate broken:" })
        };
        let mut lines: Vec<String> = gates.iter().map(line).collect();
        if !fabricating.is_empty() {
            lines.push(format!("A fabricated citation breaks every gate: {}", listed(fabricating.iter().cloned())));
        }
        lines.extend(self.caveats(reports, Tally::of(cases.iter().copied())).map(|caveat| format!("Note: {caveat}")));
        Ok((if gates.iter().all(|(holds, _)| held(*holds)) { Outcome::Passed } else { Outcome::Failed }, lines))
    }

    /// What gates that hold do not show.
    fn caveats(&self, reports: &[&Report], tally: Tally) -> impl Iterator<Item = String> {
        let runs = || reports.iter().filter_map(|report| report.run());
        let shards: BTreeSet<&str> = runs().filter_map(|run| run.shard.as_deref()).collect();
        let lacks_shards = shards.iter().any(|shard| !shard.ends_with(&format!("/{}", shards.len())));
        let bots: BTreeSet<&String> = runs().flat_map(|run| &run.bots).collect();
        let ignores_failures = self.min_pass.is_empty() && self.min_case_pass.is_none() && tally.passed < tally.total();
        [
            ignores_failures.then(|| "no gate is on the pass rate, so cases may fail; add --min-pass".to_owned()),
            lacks_shards.then(|| format!("this covers only shard {}", listed(shards.into_iter().map(str::to_owned)))),
            (bots.len() > 1).then(|| "the answers came from different bot commands".to_owned()),
        ]
        .into_iter()
        .flatten()
    }

    /// Whether each gate on a pass rate holds for `cases`, and why. `whose` names their run.
    fn on_rates(&self, cases: &[&CaseReport], whose: &str) -> Vec<(bool, String)> {
        let reaches = |tally: Tally, percent: f64| tally.passed as f64 * 100.0 >= percent * tally.total() as f64 - 1e-9;
        let mut gates = Vec::new();
        for gate in &self.min_pass {
            let tally = Tally::of(cases.iter().copied().filter(|case| gate.covers(&case.test_type)));
            gates.extend(
                (tally.total() > 0)
                    .then(|| (reaches(tally, gate.percent), format!("--min-pass {gate}{whose}: {tally}"))),
            );
        }
        if let Some(percent) = self.min_case_pass {
            let by_case = grouped(cases.iter().copied(), |case| &case.case_id);
            let tallies = by_case.into_iter().map(|(id, samples)| (id, Tally::of(samples.into_iter())));
            let worst = tallies.min_by(|(_, a), (_, b)| (a.passed * b.total()).cmp(&(b.passed * a.total())));
            gates.extend(worst.map(|(id, tally)| {
                (
                    reaches(tally, percent),
                    format!("--min-case-pass {percent}%{whose}: the worst case is {id}, where {tally}"),
                )
            }));
        }
        gates
    }

    fn ungated(&self, cases: &[&CaseReport]) -> Outcome {
        match cases.iter().filter(|case| case.status != Status::Sealed).map(|case| case.verdict).max() {
            Some(Verdict::Fail | Verdict::Unmeasured) => Outcome::Failed,
            Some(Verdict::Undecided) if !self.allow_undecided => Outcome::Undecided,
            _ => Outcome::Passed,
        }
    }
}

/// Runs of one model on different cases have one rate. Otherwise a good run could hide a bad one,
/// so each must reach it alone.
fn are_parts_of_one_exam(reports: &[&Report]) -> bool {
    // The output budget follows the model's name and provider, and may differ.
    let makeup = |report: &&Report| {
        report.run().map(|run| (run.instrument.split(", ").next().map(str::to_owned), run.samples, run.without_skill))
    };
    let mut seen = std::collections::HashSet::new();
    reports.iter().filter_map(makeup).collect::<std::collections::HashSet<_>>().len() <= 1
        && reports.iter().flat_map(|report| report.cases()).all(|case| seen.insert((&case.case_id, case.sample)))
}

/// A conversation that broke off is unmeasured from there on, even if it had already failed.
fn is_unmeasured(case: &CaseReport) -> bool {
    !matches!(case.status, Status::Pass | Status::Fail)
}

fn fabricates(case: &CaseReport) -> bool {
    case.findings.iter().any(|finding| finding.kind == FindingKind::Fabricated && finding.state == State::Failed)
}
