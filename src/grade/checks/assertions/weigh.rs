//! Thresholds. A member may fail where its group's weighted mean is still enough.

use super::{Assertion, Demand, Group};
use crate::exam::FindingKind;
use crate::grade::{Finding, State};

/// The term of the finding on a threshold that no answer could reach.
const THRESHOLD: &str = "threshold";

/// The least and the most that a member's score may turn out to be.
fn bounds(member: &Assertion, findings: &[Finding]) -> [f64; 2] {
    if let Demand::Set(set) = &member.demand {
        return mean(set, findings);
    }
    match findings.iter().find(|finding| member.raised(finding.kind, &finding.term)).map(|finding| finding.state) {
        None | Some(State::Cleared) => [1.0, 1.0],
        Some(State::Failed) => [0.0, 0.0],
        // Code may give any score.
        Some(State::Open) if matches!(member.demand, Demand::Unchecked(_)) => [0.0, f64::INFINITY],
        Some(State::Open) => [0.0, 1.0],
    }
}

fn mean(group: &Group, findings: &[Finding]) -> [f64; 2] {
    let (mut sums, mut weight) = ([0.0; 2], 0.0);
    for member in group.members.iter().filter(|member| member.weight > 0.0) {
        let [least, most] = bounds(member, findings);
        (sums, weight) = ([sums[0] + least * member.weight, sums[1] + most * member.weight], weight + member.weight);
    }
    sums.map(|sum| if weight > 0.0 { sum / weight } else { 0.0 })
}

/// Clears the findings that a threshold makes up for, and says of the others that it does not.
pub fn weigh(group: &Group, findings: &mut Vec<Finding>) {
    let Some(threshold) = group.threshold else {
        let sets = group
            .members
            .iter()
            .filter_map(|member| if let Demand::Set(set) = &member.demand { Some(set) } else { None });
        return sets.for_each(|set| weigh(set, findings));
    };
    let ([least, most], leaves) = (mean(group, findings), group.leaves());
    let is_own = |finding: &Finding| leaves.iter().any(|leaf| leaf.raised(finding.kind, &finding.term));
    let shortfall = format!("the weighted score is at most {most:.2}, below the threshold of {threshold}");
    let mut is_blamed = false;
    for finding in findings.iter_mut().filter(|finding| is_own(finding)) {
        match finding.state {
            State::Failed if most < threshold => {
                finding.message += &format!("; {shortfall}");
                is_blamed = true;
            }
            State::Failed => {
                finding.message += &format!("; alone, that does not miss the threshold of {threshold}");
                finding.state = State::Cleared;
            }
            State::Open if least >= threshold && finding.kind == FindingKind::Convey => {
                finding.message += &format!("; the threshold of {threshold} is reached either way");
                finding.state = State::Cleared;
            }
            State::Open | State::Cleared => {}
        }
    }
    if most < threshold && !is_blamed {
        findings.push(Finding::failed(FindingKind::Assertion, THRESHOLD, shortfall));
    }
}
