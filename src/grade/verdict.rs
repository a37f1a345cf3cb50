//! From findings and rulings to a verdict.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Finding, Settlement, State};
use crate::exam::{Authority, FindingKind, Ruling};

/// The best that is known of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// No finding stands.
    Pass,
    /// A finding awaits a ruling, and none failed.
    Undecided,
    /// A finding failed.
    Fail,
    /// There is no answer that can be graded.
    Unmeasured,
}

impl Verdict {
    pub(crate) fn of(findings: &[Finding]) -> Self {
        let of_one = |finding: &Finding| match finding.state {
            State::Cleared => Self::Pass,
            State::Open => Self::Undecided,
            State::Failed => Self::Fail,
        };
        findings.iter().map(of_one).max().unwrap_or(Self::Pass)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The term of a `ruled` ruling that is a person's verdict on the whole answer.
pub const WHOLE_ANSWER: &str = "the whole answer";

/// Settles one answer's findings by the rulings on that answer, oldest first, and gives the verdict on the whole of it.
/// Each authority's last word counts, and the highest authority's prevails.
pub fn apply_rulings(findings: &mut Vec<Finding>, rulings: &[&Ruling]) -> Option<Settlement> {
    let mut seen = std::collections::HashSet::from([WHOLE_ANSWER]);
    let own =
        rulings.iter().filter(|ruling| ruling.kind == FindingKind::Ruled && ruling.authority == Authority::Person);
    // A withdrawal that repeats the quote takes back the finding, and not only what was ruled on it.
    let is_withdrawn = |term: &str| {
        let last = own.clone().rfind(|ruling| ruling.term == term);
        last.is_some_and(|last| last.decision.is_none() && !last.quote.is_empty())
    };
    let standing = own.clone().filter(|ruling| seen.insert(&ruling.term) && !is_withdrawn(&ruling.term));
    findings.extend(standing.map(|ruling| ruled(&ruling.term, &ruling.quote)));
    let last_word = |authority, kind, term: &str| {
        let on_it = |ruling: &&&Ruling| ruling.authority == authority && ruling.kind == kind && ruling.term == term;
        let ruling = rulings.iter().rev().find(on_it)?;
        let Ruling { by, quote, note, .. } = (*ruling).clone();
        Some(Settlement { authority, by, ruling: ruling.decision?, quote, note })
    };
    for finding in findings.iter_mut() {
        finding.raised_as = Some(finding.state);
        let [by_model, by_person] =
            [Authority::Model, Authority::Person].map(|authority| last_word(authority, finding.kind, &finding.term));
        if let Some(settlement) = by_model.filter(|_| !finding.kind.needs_a_person()) {
            finding.settle(settlement);
        }
        if let Some(settlement) = by_person {
            finding.judge_state = finding.cleared_by_judge().map(|_| finding.state);
            finding.settle(settlement);
        }
    }
    let review = last_word(Authority::Person, FindingKind::Ruled, WHOLE_ANSWER)?;
    // A violation must fail the answer even where the finding that it blamed is no longer raised.
    let is_blamed =
        |finding: &Finding| finding.state == State::Failed && finding.authority() == Some(Authority::Person);
    if !review.ruling.favours_the_answer() && !findings.iter().any(is_blamed) {
        let finding = ruled(WHOLE_ANSWER, &review.quote);
        findings.push(Finding { settled_by: Some(review.clone()), raised_as: Some(finding.state), ..finding });
    }
    Some(review)
}

fn ruled(term: &str, quote: &str) -> Finding {
    let quoted = (!quote.is_empty()).then(|| Evidence { text: quote.to_owned(), hit: Some(quote.to_owned()) });
    Finding::failed(FindingKind::Ruled, term, format!("a fault that no check flagged: {term}")).showing(quoted)
}
