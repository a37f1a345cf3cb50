//! How a judge's rulings compare with rulings that are known to be right.

use super::{CaseFinding, all_findings, is_for_a_judge};
use crate::exam::{Authority, FindingKind};
use crate::grade::{GradedRun, State, Verdict};
use crate::support::{count, excerpt};

#[derive(Debug, Default)]
struct Tally {
    agreed: usize,
    /// How many the known rulings fail.
    true_failures: usize,
    false_passes: Vec<String>,
    false_failures: Vec<String>,
    undecided: usize,
}

impl Tally {
    /// `judged` is `None` where the judge left it open.
    fn add(&mut self, name: String, known_to_pass: bool, judged: Option<bool>) {
        self.true_failures += usize::from(!known_to_pass);
        match judged {
            None => self.undecided += 1,
            Some(passes) if passes == known_to_pass => self.agreed += 1,
            Some(true) => self.false_passes.push(name),
            Some(false) => self.false_failures.push(name),
        }
    }

    fn lines(&self, noun: &str) -> Vec<String> {
        let Self { agreed, true_failures, false_passes, false_failures, undecided } = self;
        let total = count(agreed + false_passes.len() + false_failures.len() + undecided, noun);
        let head = format!(
            "Agreement in {agreed} of {total}: false passes {} (of {}), false failures {}, undecided {undecided}",
            false_passes.len(),
            count(*true_failures, "true failure"),
            false_failures.len(),
        );
        let passes = false_passes.iter().map(|name| format!("  false pass: {name}"));
        [head]
            .into_iter()
            .chain(passes)
            .chain(false_failures.iter().map(|name| format!("  false failure: {name}")))
            .collect()
    }
}

/// Compares one run under the known rulings with the same run under the judge's.
pub fn agreement<'a>(known: &'a GradedRun, judged: &'a GradedRun) -> Vec<String> {
    let is_known = |target: &CaseFinding<'_>| target.finding.authority() == Some(Authority::Person);
    let mut findings = Tally::default();
    // A person's own findings are in one report alone.
    let raised = |graded| all_findings(graded).filter(|target| target.finding.kind != FindingKind::Ruled);
    for (truth, guess) in
        raised(known).zip(raised(judged)).filter(|(truth, guess)| is_known(truth) && is_for_a_judge(*guess))
    {
        let name = format!("{} {} \"{}\"", truth.case.label(), truth.finding.kind, excerpt(&truth.finding.term, 80));
        let has_ruled = guess.finding.authority() == Some(Authority::Model) && guess.finding.state != State::Open;
        findings.add(
            name,
            truth.finding.state == State::Cleared,
            has_ruled.then_some(guess.finding.state == State::Cleared),
        );
    }
    let mut cases = Tally::default();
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
