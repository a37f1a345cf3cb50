//! How a judge's rulings compare with rulings that are known to be right.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CaseFinding, all_findings, is_for_a_judge};
use crate::exam::{Authority, FindingKind};
use crate::grade::{GradedCase, GradedRun, State, Verdict};
use crate::support::{count, excerpt};

/// A judge's rulings, against a person's on the same things.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Agreement {
    /// How many both ruled on.
    pub compared: usize,
    /// How many they ruled alike.
    pub agreed: usize,
    /// How many the person fails.
    pub true_failures: usize,
    /// Those of them that the judge passed.
    pub false_passes: Vec<String>,
    /// Those that the judge alone failed.
    pub false_failures: Vec<String>,
    #[serde(skip)]
    undecided: usize,
}

impl Agreement {
    /// Adds the findings on which a person's ruling took the place of the judge's.
    pub fn add_overruled(&mut self, case: &GradedCase) {
        let is_settled_by_both = |CaseFinding { finding, .. }: &CaseFinding<'_>| {
            finding.judge_state.is_some() && finding.state != State::Open
        };
        for target in CaseFinding::all_of(case).filter(is_settled_by_both) {
            self.add(name(target), target.finding.state == State::Cleared, target.finding.cleared_by_judge());
        }
    }

    /// `judged` is `None` where the judge left it open.
    fn add(&mut self, name: String, known_to_pass: bool, judged: Option<bool>) {
        self.compared += usize::from(judged.is_some());
        self.true_failures += usize::from(!known_to_pass);
        match judged {
            None => self.undecided += 1,
            Some(passes) if passes == known_to_pass => self.agreed += 1,
            Some(true) => self.false_passes.push(name),
            Some(false) => self.false_failures.push(name),
        }
    }

    /// Such as "9 of 10 findings: false passes 1 (of 3 true failures), false failures 0".
    pub fn in_words(&self, noun: &str) -> String {
        format!(
            "{} of {}: false passes {} (of {}), false failures {}",
            self.agreed,
            count(self.compared + self.undecided, noun),
            self.false_passes.len(),
            count(self.true_failures, "true failure"),
            self.false_failures.len(),
        )
    }

    fn lines(&self, noun: &str) -> Vec<String> {
        let Self { false_passes, false_failures, undecided, .. } = self;
        let head = format!("Agreement in {}, undecided {undecided}", self.in_words(noun));
        let passes = false_passes.iter().map(|name| format!("  false pass: {name}"));
        [head]
            .into_iter()
            .chain(passes)
            .chain(false_failures.iter().map(|name| format!("  false failure: {name}")))
            .collect()
    }
}

fn name(CaseFinding { case, finding }: CaseFinding<'_>) -> String {
    format!("{} {} \"{}\"", case.label(), finding.kind, excerpt(&finding.term, 80))
}

/// Compares one run under the known rulings with the same run under the judge's.
pub fn agreement<'a>(known: &'a GradedRun, judged: &'a GradedRun) -> Vec<String> {
    let is_known = |target: &CaseFinding<'_>| target.finding.authority() == Some(Authority::Person);
    let mut findings = Agreement::default();
    // A person's own findings are in one report alone.
    let raised = |graded| all_findings(graded).filter(|target| target.finding.kind != FindingKind::Ruled);
    for (truth, guess) in
        raised(known).zip(raised(judged)).filter(|(truth, guess)| is_known(truth) && is_for_a_judge(*guess))
    {
        findings.add(name(truth), truth.finding.state == State::Cleared, guess.finding.cleared_by_judge());
    }
    let mut cases = Agreement::default();
    let is_decided = |verdict| matches!(verdict, Verdict::Pass | Verdict::Fail);
    for (truth, guess) in known.cases().zip(judged.cases()) {
        if CaseFinding::all_of(truth).any(|target| is_known(&target)) && is_decided(truth.verdict) {
            cases.add(
                truth.label(),
                truth.verdict == Verdict::Pass,
                is_decided(guess.verdict).then_some(guess.verdict == Verdict::Pass),
            );
        }
    }
    [findings.lines("finding"), cases.lines("case")].concat()
}
