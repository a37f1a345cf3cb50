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

/// Settles one answer's findings by the rulings on that answer, oldest first.
/// Each authority's last word counts, and the highest authority's prevails.
pub fn apply_rulings(findings: &mut Vec<Finding>, rulings: &[&Ruling]) {
    let mut seen = std::collections::HashSet::new();
    let own =
        rulings.iter().filter(|ruling| ruling.kind == FindingKind::Ruled && ruling.authority == Authority::Person);
    findings.extend(own.filter(|ruling| seen.insert(&ruling.term)).map(|Ruling { term, quote, .. }| {
        let quoted = (!quote.is_empty()).then(|| Evidence { text: quote.clone(), hit: Some(quote.clone()) });
        Finding::failed(FindingKind::Ruled, term, format!("a fault that no check flagged: {term}")).showing(quoted)
    }));
    for finding in findings {
        finding.raised_as = Some(finding.state);
        let last_word = |authority| {
            let on_it = |ruling: &&&Ruling| {
                ruling.authority == authority && ruling.kind == finding.kind && ruling.term == finding.term
            };
            let ruling = rulings.iter().rev().find(on_it)?;
            let Ruling { by, quote, note, .. } = (*ruling).clone();
            Some(Settlement { authority, by, ruling: ruling.decision?, quote, note })
        };
        let by_model = || last_word(Authority::Model).filter(|_| !finding.kind.needs_a_person());
        if let Some(settlement) = last_word(Authority::Person).or_else(by_model) {
            finding.settle(settlement);
        }
    }
}
