//! Sums over cases.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stats;
use crate::compat::summaries::share;
use crate::exam::Verdicts;
use crate::grade::{CaseResult, Sums, Trigger, verdicts};

/// How far the verdicts can be trusted.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Outlook {
    /// The share of all cases that pass if every undecided one fails, and if every one passes.
    pub pass_range: [String; 2],
    /// The same, where the top also counts the cases that miss only wording, and the unmeasured ones.
    #[serde(default)]
    pub pass_bounds: [String; 2],
    /// Failures that do not rest on wording alone.
    #[serde(default)]
    pub certain_failures: usize,
    /// Failures that rest only on required terms which nobody has ruled on.
    pub wording_failures: usize,
    /// Cases that pass only because of a judge's rulings.
    pub passed_by_judge: Vec<String>,
}

impl Outlook {
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseResult> + Clone) -> Self {
        let tally = super::headline::Tally::of(cases.clone());
        let from_passed_to = |most| [tally.passed, most].map(|passing| share(passing, tally.total()));
        Self {
            pass_range: from_passed_to(tally.passed + tally.awaiting_ruling),
            pass_bounds: from_passed_to(tally.may_pass()),
            certain_failures: tally.failed_for_certain,
            wording_failures: tally.missing_wording,
            passed_by_judge: cases.filter(|case| case.passes_by_judge).map(CaseResult::label).collect(),
        }
    }
}

/// What asking each case several times showed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Repeats {
    /// Each case's verdicts over its samples.
    pub cases: IndexMap<String, Verdicts>,
    /// Cases whose measured samples do not all have the same verdict.
    pub unstable: Vec<String>,
    /// A 95% interval for the share of samples that pass, with each case's samples taken as related.
    pub interval: [f64; 2],
}

impl Repeats {
    /// `None` if each case was asked once.
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseResult> + Clone) -> Option<Self> {
        cases.clone().next()?.sample?;
        let cases = by_case(cases);
        let is_unstable = |counts: &Verdicts| {
            [counts.pass, counts.fail, counts.undecided].iter().filter(|&&count| count > 0).count() > 1
        };
        let clusters: Vec<_> = cases.values().map(|counts| (counts.pass, counts.total())).collect();
        Some(Self {
            unstable: cases.iter().filter(|(_, counts)| is_unstable(counts)).map(|(id, _)| id.clone()).collect(),
            interval: stats::clustered_interval(&clusters).map(|bound| (bound * 1e4).round() / 1e4),
            cases,
        })
    }
}

/// Each case's verdicts over its samples.
pub fn by_case<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> IndexMap<String, Verdicts> {
    grouped(cases, |case| &case.case_id).into_iter().map(|(id, samples)| (id.to_owned(), verdicts(samples))).collect()
}

/// Cases by some key, in the order in which the keys first appear.
pub fn grouped<'a>(
    cases: impl Iterator<Item = &'a CaseResult>,
    key: fn(&CaseResult) -> &str,
) -> IndexMap<&'a str, Vec<&'a CaseResult>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    cases.for_each(|case| groups.entry(key(case)).or_default().push(case));
    groups
}

/// How well a skill's description picks its questions, over the cases with `should_trigger` that were measured.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Triggers {
    /// Of the loads, the share that were right. Null if it was never loaded.
    pub precision: Option<f64>,
    /// Of the questions that it is for, the share for which it was loaded. Null if there are none.
    pub recall: Option<f64>,
    pub true_positives: usize,
    pub false_positives: usize,
    pub false_negatives: usize,
    pub true_negatives: usize,
}

impl Triggers {
    pub fn of(Sums { triggers, .. }: &Sums) -> Option<Self> {
        triggers.first_key_value()?;
        let number = |expected, loaded| triggers.get(&Trigger { expected, loaded }).copied().unwrap_or(0);
        let (true_positives, false_positives, false_negatives) =
            (number(true, true), number(false, true), number(true, false));
        let share = |wrong: usize| {
            (true_positives + wrong > 0)
                .then(|| (1e4 * true_positives as f64 / (true_positives + wrong) as f64).round() / 1e4)
        };
        Some(Self {
            precision: share(false_positives),
            recall: share(false_negatives),
            true_positives,
            false_positives,
            false_negatives,
            true_negatives: number(false, false),
        })
    }
}
