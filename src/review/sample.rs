//! The random sample of a judge's cases that a person rules on, so that the judge's errors can be measured.

use super::CaseFinding;
use crate::exam::{Authority, Draw, FindingKind};
use crate::grade::{Finding, GradedCase, GradedRun, State, Status};
use crate::support::digest;

/// A case whose verdict rests on a judge: the judge settled some of its findings, and no other fails it for certain.
#[derive(Debug, Clone, Copy)]
pub struct JudgedCase<Case> {
    pub case: Case,
    /// The judge cleared all that it settled.
    pub by_judge: bool,
    /// Whether a person clears those findings, once that is known.
    pub by_person: Option<bool>,
    /// Some other finding still awaits a ruling.
    pub is_undecided: bool,
}

impl<'a> JudgedCase<&'a GradedCase> {
    pub fn of(case: &'a GradedCase) -> Option<Self> {
        let mut judged = case.findings.iter().filter(|finding| finding.cleared_by_judge().is_some());
        // A fault that a person finds must not take its case out of the sample, or only the good ones would stay.
        let is_persons = |finding: &Finding| finding.kind == FindingKind::Ruled && finding.state == State::Failed;
        let mut others =
            case.findings.iter().filter(|finding| finding.cleared_by_judge().is_none() && !is_persons(finding));
        judged.clone().next().filter(|_| matches!(case.status, Status::Pass | Status::Fail))?;
        if others.clone().any(|finding| finding.state == State::Failed && !finding.rests_on_wording()) {
            return None;
        }
        let is_ruled = |state| move |finding: &Finding| is_personal(finding) && finding.state == state;
        let by_person = match judged.clone().any(is_ruled(State::Failed)) || case.findings.iter().any(is_persons) {
            true => Some(false),
            false => judged.clone().all(is_ruled(State::Cleared)).then_some(true),
        };
        Some(Self {
            case,
            by_judge: judged.all(|finding| finding.cleared_by_judge() == Some(true)),
            by_person,
            is_undecided: others.any(|finding| finding.state != State::Cleared),
        })
    }

    pub fn without_case(self) -> JudgedCase<()> {
        JudgedCase { case: (), by_judge: self.by_judge, by_person: self.by_person, is_undecided: self.is_undecided }
    }

    /// Its place in the run's one random order. The answers are the seed, so nobody can draw again for a better one.
    fn rank(self, graded: &GradedRun) -> String {
        digest::of_json(&(&graded.info.answers_sha256, self.case.seat()))
    }

    /// A case that the judge rules on after the draw has had the same chance as any other.
    pub fn is_sampled(self, graded: &GradedRun) -> bool {
        graded.info.sampled_through.as_ref().is_some_and(|through| self.rank(graded) <= *through)
    }
}

fn is_personal(finding: &Finding) -> bool {
    finding.authority() == Some(Authority::Person)
}

fn in_random_order(graded: &GradedRun) -> Vec<JudgedCase<&GradedCase>> {
    let mut cases = Vec::from_iter(graded.cases().filter_map(JudgedCase::of));
    cases.sort_by_cached_key(|judged| judged.rank(graded));
    cases
}

/// Draws `size` cases, or all that there are. A larger sample holds every smaller one. `None` if there is no case.
pub fn draw_sample(graded: &GradedRun, size: usize) -> Option<Draw> {
    let last = in_random_order(graded).into_iter().take(size).next_back()?;
    Some(Draw { answers_sha256: graded.info.answers_sha256.clone(), through: last.rank(graded) })
}

/// What a person has yet to rule on in the sample, as it stands in `unjudged`: the same run without the judge's
/// rulings, which would sway them.
pub fn sample_queue<'a>(graded: &GradedRun, unjudged: &'a GradedRun) -> Vec<CaseFinding<'a>> {
    let blind: std::collections::HashMap<_, _> = unjudged.cases().map(|case| (case.seat(), case)).collect();
    let mut queue = Vec::new();
    for JudgedCase { case, .. } in
        in_random_order(graded).into_iter().filter(|judged| judged.by_person.is_none() && judged.is_sampled(graded))
    {
        let is_due = |target: &CaseFinding<'_>| {
            let Finding { kind, term, turn, .. } = target.finding;
            let mut same = case.findings.iter().filter(|own| (&own.kind, &own.term, &own.turn) == (kind, term, turn));
            same.any(|own| own.cleared_by_judge().is_some() && (!is_personal(own) || own.state == State::Open))
        };
        queue.extend(blind.get(&case.seat()).into_iter().flat_map(|case| CaseFinding::all_of(case)).filter(is_due));
    }
    queue
}
