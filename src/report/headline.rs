//! A result in one sentence, which says what is known and no more.

use std::fmt;

use crate::exam::Verdicts;
use crate::grade::{CaseResult, GradedRun, Status, Verdict, verdicts};
use crate::support::count;

/// Cases by what is known of them. A missing term may be a paraphrase, so it is no certain failure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: usize,
    pub failed_for_certain: usize,
    pub missing_wording: usize,
    pub awaiting_ruling: usize,
    pub unmeasured: usize,
}

impl Tally {
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseResult> + Clone) -> Self {
        let missing_wording = cases.clone().filter(|case| case.fails_on_wording_alone).count();
        let Verdicts { pass, fail, undecided, unmeasured } = verdicts(cases);
        Self {
            passed: pass,
            failed_for_certain: fail - missing_wording,
            missing_wording,
            awaiting_ruling: undecided,
            unmeasured,
        }
    }

    pub fn total(self) -> usize {
        self.may_pass() + self.failed_for_certain
    }

    /// How many pass if all that is not known turns out well.
    pub fn may_pass(self) -> usize {
        self.passed + self.missing_wording + self.awaiting_ruling + self.unmeasured
    }

    /// The pass rate's bounds.
    pub fn rate(self) -> String {
        match self.unmeasured == self.total() {
            true => "not measured".to_owned(),
            false => percentages([self.passed, self.may_pass()].map(|part| part as f64 / self.total() as f64)),
        }
    }
}

/// Two bounds from 0 to 1 as whole percentages, which never round a near miss to all or nothing.
pub fn percentages([low, high]: [f64; 2]) -> String {
    let rounded = |share: f64| {
        ((share * 100.0).round_ties_even() as usize).clamp(usize::from(share > 0.0), 100 - usize::from(share < 1.0))
    };
    if low == high { format!("{}%", rounded(low)) } else { format!("{}–{}%", rounded(low), rounded(high)) }
}

/// A rate, with the counts that must always stand beside it.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, failed_for_certain, missing_wording, awaiting_ruling, unmeasured } = self;
        write!(
            f,
            "{passed} of {} passed ({}); {failed_for_certain} failed for certain, {} missing only wording or awaiting a ruling, {unmeasured} unmeasured",
            self.total(),
            self.rate(),
            missing_wording + awaiting_ruling
        )
    }
}

/// The run's result in one sentence, without its full stop.
pub fn headline(graded: &GradedRun) -> String {
    if !graded.is_sealed() {
        return Tally::of(graded.results()).to_string();
    }
    let answered = graded.results().filter(|case| case.status == Status::Sealed).count();
    format!(
        "{answered} of {} answered. The exam is sealed: its owner grades it with `viva report` and the passphrase",
        graded.results().count()
    )
}

/// The headline, and the command that narrows it.
pub fn conclusion(graded: &GradedRun) -> String {
    let command = narrow_with(graded).map(|command| format!(" To narrow it: {command}"));
    let unverified = graded.sums.quotations.without_finding;
    let quotations = (unverified > 0).then(|| format!(" {}.", unverified_quotations(unverified)));
    format!("{}.{}{}", headline(graded), quotations.unwrap_or_default(), command.unwrap_or_default())
}

/// What a run without the switch must still say.
pub fn unverified_quotations(number: usize) -> String {
    format!("{} could not be verified, which affects no verdict without --quotations", count(number, "quotation"))
}

pub fn narrow_with(graded: &GradedRun) -> Option<&str> {
    graded.info()?.narrow_with.as_deref()
}

/// The command that settles the most cases.
pub fn narrowing_command(graded: &GradedRun, run_dir: &str, to_review: &str) -> Option<String> {
    let Tally { missing_wording, awaiting_ruling, .. } = Tally::of(graded.results());
    let askable = graded.results().filter(|case| {
        case.verdict == Verdict::Unmeasured
            && ![Status::Sealed, Status::Skipped, Status::GraderError].contains(&case.status)
    });
    let flag = |is_needed: bool, flag| if is_needed { flag } else { "" };
    match askable.clone().count() {
        _ if graded.is_sealed() => None,
        unmeasured if unmeasured > missing_wording + awaiting_ruling => Some(format!(
            "viva resume {run_dir}{}",
            flag(askable.into_iter().any(|case| case.status != Status::Unanswered), " --retry")
        )),
        _ => (missing_wording + awaiting_ruling > 0)
            .then(|| format!("viva review {to_review}{}", flag(missing_wording > 0, " --wording"))),
    }
}
