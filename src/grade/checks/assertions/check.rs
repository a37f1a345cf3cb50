//! A test's assertions as one check. No fixture key gives it.

use serde::{Deserialize, Serialize};

use super::weigh::weigh;
use super::{Assertion, Demand, Group, Rule};
use crate::exam::FindingKind;
use crate::grade::checks::{Check, Field, Turn};
use crate::grade::{Assessment, CheckRun, Finding, Matching, Means, PreparedAnswer, State, Verdict};
use crate::support::Flaw;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Assertions(Option<Box<Test>>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Test {
    group: Group,
    /// Known once the test is fitted to an answer.
    #[serde(skip)]
    took_ms: Option<u64>,
}

impl Assertions {
    /// The `check` of their runs.
    pub const KEY: &str = "assert";

    pub fn of(group: Group) -> Self {
        Self(Some(Box::new(Test { group, took_ms: None })))
    }

    /// Whether the case is a promptfoo test, even one that asserts nothing.
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    fn leaves(&self) -> impl Iterator<Item = &Assertion> {
        self.0.iter().flat_map(|test| test.group.leaves())
    }

    /// Applies the thresholds. A ruling can change a score, so this comes after all of them.
    pub fn weigh(&self, findings: &mut Vec<Finding>) {
        self.0.iter().for_each(|test| weigh(&test.group, findings));
    }
}

impl Check for Assertions {
    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn read(_: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self::default())
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        let runs = |Assertion { term, demand, .. }: &Assertion| match demand {
            Demand::Unchecked(_) => Vec::new(),
            Demand::Judged => CheckRun::each("must_convey", [term.clone()]),
            _ => CheckRun::each(Self::KEY, [term.clone()]),
        };
        self.leaves().filter(|leaf| leaf.weight > 0.0).flat_map(runs).collect()
    }

    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        let gap = |leaf: &Assertion| match &leaf.demand {
            Demand::Unchecked(why) if leaf.weight > 0.0 => Some((leaf.term.clone(), why.clone())),
            _ => None,
        };
        self.leaves().filter_map(gap).collect()
    }

    fn needs_means(&self) -> bool {
        self.leaves()
            .any(|leaf| matches!(leaf.demand, Demand::True(Rule::Latency { .. }) | Demand::False(Rule::Latency { .. })))
    }

    fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> {
        self.0.iter_mut().for_each(|test| test.took_ms = means.took_ms);
        Vec::new()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let Some(test) = &self.0 else { return };
        let mut findings: Vec<Finding> = self.leaves().filter_map(|leaf| finding(leaf, answer, test.took_ms)).collect();
        let mut weighed = findings.clone();
        self.weigh(&mut weighed);
        // Those that count are raised as gaps, for every answer alike.
        let gaps = self.gaps(answer.matching);
        findings.retain(|finding| gaps.iter().all(|(term, _)| *term != finding.term));
        let fails = Verdict::of(&weighed) == Verdict::Fail;
        if fails { &mut assessment.failures } else { &mut assessment.findings }.extend(findings);
    }
}

fn finding(
    Assertion { term, weight, demand }: &Assertion,
    answer: &PreparedAnswer<'_>,
    took_ms: Option<u64>,
) -> Option<Finding> {
    let failed = |detail: &str| {
        let message = format!("fails `{term}`{}{detail}", if detail.is_empty() { "" } else { ": " });
        Finding::failed(FindingKind::Assertion, term, message).showing([answer.opening()])
    };
    let mut finding = match demand {
        Demand::True(rule) | Demand::False(rule) => match rule.apply(answer.text, took_ms) {
            Ok(seen) if seen.is_true == matches!(demand, Demand::True(_)) => return None,
            Ok(seen) => failed(&seen.detail),
            Err(why) => Finding::open(FindingKind::Unchecked, term, format!("`{term}` cannot be checked: {why}")),
        },
        Demand::Judged => {
            Finding::open(FindingKind::Convey, term, format!("must meet \"{term}\"")).showing(answer.nearest(term))
        }
        Demand::Impossible(why) => failed(why),
        Demand::Unchecked(why) => Finding::open(FindingKind::Unchecked, term, why),
        Demand::Set(_) => return None,
    };
    if *weight <= 0.0 {
        finding.message += "; its weight is 0, so it cannot fail";
        finding.state = State::Cleared;
    }
    Some(finding)
}
