//! Sums over cases.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CaseReport, Status, stats};
use crate::exam::{Authority, Cost, Tokens};
use crate::grade::{Literal, State, Verdict};
use crate::protocol::Verdicts;

/// A whole percentage as the original writes it: halves go to the even number.
pub fn percent(part: f64, whole: f64) -> String {
    // Adding zero turns -0 into 0.
    if whole == 0.0 { "N/A".to_owned() } else { format!("{}%", (part / whole * 100.0).round_ties_even() + 0.0) }
}

pub fn share(part: usize, whole: usize) -> String {
    percent(part as f64, whole as f64)
}

pub fn verdicts<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> Verdicts {
    let mut counts = Verdicts::default();
    for case in cases {
        *match case.verdict {
            Verdict::Pass => &mut counts.pass,
            Verdict::Fail => &mut counts.fail,
            Verdict::Undecided => &mut counts.undecided,
            Verdict::Unmeasured => &mut counts.unmeasured,
        } += 1;
    }
    counts
}

fn literals<'a>(cases: impl Iterator<Item = &'a CaseReport>) -> impl Iterator<Item = &'a Literal> {
    cases.filter_map(|case| case.literal.as_ref())
}

/// How much of what was cited could be checked.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub citations_checked: usize,
    pub citations_unparsed: usize,
    pub citations_fabricated: usize,
    /// Checked over checked and unparsed.
    pub audit_coverage: String,
    /// Unparsed citations that the second look read as declared works.
    pub citations_read_by_second_look: usize,
    /// The coverage with those counted as checked.
    pub second_look_coverage: String,
}

impl Audit {
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseReport> + Clone) -> Self {
        let sum = |count: fn(&Literal) -> usize| literals(cases.clone()).map(count).sum::<usize>();
        let (checked, unparsed) =
            (sum(|literal| literal.citations_checked), sum(|literal| literal.unparsed_citations.len()));
        let read: usize = cases.clone().map(|case| case.citations_read.len()).sum();
        Self {
            citations_checked: checked,
            citations_unparsed: unparsed,
            citations_fabricated: sum(|literal| literal.fabricated_cites.len()),
            audit_coverage: share(checked, checked + unparsed),
            citations_read_by_second_look: read,
            second_look_coverage: share(checked + read, checked + unparsed),
        }
    }
}

/// The forbidden terms that the literal reading found and the question did not have.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Boundary {
    pub cases_awaiting_ruling: usize,
    pub indices: Vec<usize>,
    /// In how many entries each term stands, most first.
    pub terms: IndexMap<String, usize>,
}

impl Boundary {
    pub fn of(cases: &[CaseReport]) -> Self {
        let awaiting = cases
            .iter()
            .filter(|case| case.literal.as_ref().is_some_and(|literal| !literal.boundary_undecided.is_empty()));
        let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
        for term in literals(cases.iter()).flat_map(|literal| &literal.boundary_undecided) {
            *counts.entry(term).or_default() += 1;
        }
        let mut terms: IndexMap<_, _> = counts.into_iter().map(|(term, count)| (term.clone(), count)).collect();
        terms.sort_by(|_, a, _, b| b.cmp(a));
        let indices: Vec<_> = awaiting.map(|case| case.index).collect();
        Self { cases_awaiting_ruling: indices.len(), indices, terms }
    }
}

/// What Anthropic's prompt cache saved. Other providers' counts are in `usage`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cache {
    pub created: u64,
    pub read: u64,
    pub uncached: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_input_tokens: Option<u64>,
    /// A read counts 0.1 and a write 1.25.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_input_tokens: Option<u64>,
    pub input_tokens_saved: String,
}

impl Cache {
    pub fn of(tokens: Tokens) -> Self {
        let baseline = tokens.all_input();
        let effective = 0.1 * tokens.cache_read as f64 + 1.25 * tokens.cache_created as f64 + tokens.input as f64;
        Self {
            created: tokens.cache_created,
            read: tokens.cache_read,
            uncached: tokens.input,
            baseline_input_tokens: (baseline > 0).then_some(baseline),
            effective_input_tokens: (baseline > 0).then_some(effective.round_ties_even() as u64),
            input_tokens_saved: if baseline > 0 {
                percent(1.0 - effective / baseline as f64, 1.0)
            } else {
                percent(0.0, 0.0)
            },
        }
    }
}

/// How many of the things to be said the literal reading could decide.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Mentions {
    pub mention_requirements: usize,
    pub mentions_decided: usize,
    pub mentions_unverified: usize,
    pub script_mismatches: usize,
    pub mention_coverage: String,
}

impl Mentions {
    pub fn of(cases: &[CaseReport]) -> Self {
        let mut sums = Self::default();
        for literal in literals(cases.iter()) {
            sums.mention_requirements += literal.mention_requirements + literal.unverified_mentions.len();
            sums.mentions_decided += if literal.script_mismatch { 0 } else { literal.mention_requirements };
            sums.mentions_unverified += literal.unverified_mentions.len();
            sums.script_mismatches += usize::from(literal.script_mismatch);
        }
        Self { mention_coverage: share(sums.mentions_decided, sums.mention_requirements), ..sums }
    }
}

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
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseReport> + Clone) -> Self {
        let tally = super::headline::Tally::of(cases.clone());
        let from_passed_to = |most| [tally.passed, most].map(|passing| share(passing, tally.total()));
        Self {
            pass_range: from_passed_to(tally.passed + tally.awaiting_ruling),
            pass_bounds: from_passed_to(tally.may_pass()),
            certain_failures: tally.failed_for_certain,
            wording_failures: tally.missing_wording,
            passed_by_judge: cases.filter(|case| case.passes_by_judge()).map(CaseReport::label).collect(),
        }
    }
}

impl CaseReport {
    pub(super) fn fails_on_wording_alone(&self) -> bool {
        let mut failed = self.findings.iter().filter(|finding| finding.state == State::Failed);
        self.verdict == Verdict::Fail && failed.all(|finding| finding.rests_on_wording())
    }

    pub(crate) fn passes_by_judge(&self) -> bool {
        self.verdict == Verdict::Pass
            && self.findings.iter().any(|finding| finding.authority() == Some(Authority::Model))
    }

    pub(crate) fn is_literal_pass(&self) -> bool {
        self.status == Status::Pass
    }
}

/// What answers took at a provider, over all attempts and sessions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Null if the provider gave no counts.
    pub tokens: Option<Tokens>,
    pub requests: u64,
    /// The median time of a request that gave a reply. Null for a batch.
    pub latency_ms: Option<u64>,
    pub max_latency_ms: Option<u64>,
}

impl Usage {
    pub fn of<'a>(costs: impl Iterator<Item = &'a Cost> + Clone) -> Option<Self> {
        costs.clone().next()?;
        let mut latencies: Vec<u64> = costs.clone().filter_map(|cost| cost.latency_ms).collect();
        latencies.sort_unstable();
        Some(Self {
            tokens: costs.clone().filter_map(|cost| cost.tokens).reduce(Tokens::plus),
            requests: costs.map(|cost| u64::from(cost.requests)).sum(),
            latency_ms: latencies.get(latencies.len() / 2).copied(),
            max_latency_ms: latencies.last().copied(),
        })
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
    pub fn of<'a>(cases: impl Iterator<Item = &'a CaseReport> + Clone) -> Option<Self> {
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
pub fn by_case<'a>(cases: impl Iterator<Item = &'a CaseReport>) -> IndexMap<String, Verdicts> {
    grouped(cases, |case| &case.case_id).into_iter().map(|(id, samples)| (id.to_owned(), verdicts(samples))).collect()
}

/// Cases by some key, in the order in which the keys first appear.
pub fn grouped<'a>(
    cases: impl Iterator<Item = &'a CaseReport>,
    key: fn(&CaseReport) -> &str,
) -> IndexMap<&'a str, Vec<&'a CaseReport>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    cases.for_each(|case| groups.entry(key(case)).or_default().push(case));
    groups
}
