//! A test's assertions, as they are stored.

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::exam::FindingKind;
use crate::support::is_default;

/// A test, or an `assert-set` in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// With one, only the weighted mean counts. Without, every member must hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub threshold: Option<f64>,
    pub members: Vec<Assertion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// The term of its finding. No other of its test has the same.
    pub term: String,
    pub weight: f64,
    pub demand: Demand,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Demand {
    True(Rule),
    False(Rule),
    /// The term is a statement, for a person or a judge.
    Judged,
    /// promptfoo fails it for any answer, for this reason.
    Impossible(String),
    /// viva cannot run it, for this reason.
    Unchecked(String),
    Set(Group),
}

impl Group {
    /// Every assertion that is no set, in order.
    pub fn leaves(&self) -> Vec<&Assertion> {
        let mut leaves = Vec::new();
        for member in &self.members {
            match &member.demand {
                Demand::Set(set) => leaves.extend(set.leaves()),
                _ => leaves.push(member),
            }
        }
        leaves
    }
}

impl Assertion {
    /// Whether a finding of this kind and term is its own.
    pub fn raised(&self, kind: FindingKind, term: &str) -> bool {
        let kinds = match self.demand {
            Demand::Judged => &[FindingKind::Convey][..],
            _ => &[FindingKind::Assertion, FindingKind::Unchecked],
        };
        self.term == term && kinds.contains(&kind)
    }
}
