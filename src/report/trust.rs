//! How far to trust a run's judge, by what a person made of the same findings.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tally;
use super::headline::percentages;
use super::stats::{Stratum, rectified_passes};
use crate::grade::{CaseResult, GradedRun};
use crate::review::{Agreement, JudgedCase};
use crate::support::count;

/// How far to trust the judge.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    /// How many findings it settled.
    findings: usize,
    /// How many cases' verdicts rest on those. A sample is drawn from them.
    cases: usize,
    /// Over the findings that a person has ruled on too, in the sample or not. Null if there are none.
    agreement: Option<Agreement>,
    /// Null unless `viva review --sample` has drawn one from these answers.
    sample: Option<Progress>,
    /// Null until a person has ruled on all of the sample.
    corrected: Option<Corrected>,
}

/// The random sample.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
struct Progress {
    /// How many cases it has.
    cases: usize,
    /// How many of them a person has ruled on.
    ruled: usize,
}

/// The run's pass rate if a person ruled on all that the judge settled.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Corrected {
    /// From 0 to 1, with undecided and unmeasured cases counted as not passing.
    pass_rate: f64,
    /// At 95%. It holds however those cases turn out.
    interval: [f64; 2],
    /// How many such cases there are, with those that miss only wording.
    unsettled: usize,
}

impl Trust {
    /// `None` if no judge has settled a finding.
    pub fn of(graded: &GradedRun) -> Option<Self> {
        graded.results().find(|result| result.is_judged)?;
        let (mut findings, mut agreement, mut cases, mut others) = (0, Agreement::default(), Vec::new(), Vec::new());
        for result in graded.results() {
            let case = result.is_judged.then(|| graded.case(result));
            if let Some(case) = &case {
                findings += case.findings.iter().filter(|finding| finding.cleared_by_judge().is_some()).count();
                agreement.add_overruled(case);
            }
            match case.as_ref().and_then(JudgedCase::of) {
                Some(judged) => cases.push((judged.without_case(), judged.is_sampled(graded))),
                None => others.push(result),
            }
        }
        let sampled = cases.iter().filter(|(_, is_sampled)| *is_sampled);
        let ruled = sampled.clone().filter(|(judged, _)| judged.by_person.is_some()).count();
        let sample = Some(Progress { cases: sampled.count(), ruled }).filter(|sample| sample.cases > 0);
        // The cases that a person skips are no random ones.
        let corrected = sample.filter(|sample| sample.ruled == sample.cases).map(|_| Corrected::of(&cases, &others));
        let agreement = Some(agreement).filter(|agreement| agreement.compared > 0);
        Some(Self { findings, cases: cases.len(), agreement, sample, corrected })
    }

    pub fn correction(self) -> Option<Corrected> {
        self.corrected
    }

    /// As labelled lines.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let agreement = match &self.agreement {
            Some(agreement) => format!("with a person in {}", agreement.in_words("finding")),
            None => format!("unknown: no person has checked the {} that it settled", count(self.findings, "finding")),
        };
        let draw = format!("`viva review --sample {}`", self.sample.map_or(self.cases.min(30), |sample| sample.cases));
        let rest_on_it = count(self.cases, "judged case");
        let corrected = match (self.corrected, self.sample) {
            (Some(rate), Some(Progress { cases, .. })) => {
                Some(format!("{rate}, by a person's rulings on a random {cases} of {rest_on_it}"))
            }
            (_, Some(Progress { cases, ruled })) => Some(format!(
                "none yet: a person has ruled on {ruled} of the sample's {}; {draw} goes on",
                count(cases, "case")
            )),
            _ if self.cases == 0 => None,
            _ if self.agreement.is_some() => {
                Some(format!("none, since those findings are no random sample; {draw} draws one"))
            }
            _ => Some(format!("none; {draw} draws the sample for it")),
        };
        std::iter::once(("Judge agreement", agreement))
            .chain(corrected.map(|fact| ("Corrected pass rate", fact)))
            .collect()
    }
}

impl Corrected {
    /// `cases` are those that rest on the judge, each with whether it is in the sample.
    fn of(cases: &[(JudgedCase<()>, bool)], others: &[&CaseResult]) -> Self {
        let (all, others) = (cases.len() + others.len(), Tally::of(others.iter().copied()));
        let (estimate, [low, _]) = passes(cases.iter().filter(|(judged, _)| !judged.is_undecided));
        let (_, [_, high]) = passes(cases.iter());
        let share = |passes: f64, others: usize| (passes + others as f64) / all as f64;
        let undecided = cases.iter().filter(|(judged, _)| judged.is_undecided && judged.by_person != Some(false));
        Self {
            unsettled: others.may_pass() - others.passed + undecided.count(),
            pass_rate: share(estimate, others.passed),
            interval: [share(low, others.passed), share(high.max(estimate), others.may_pass())],
        }
    }
}

/// How many of these cases a person would clear of all that the judge settled, and an interval for that.
fn passes<'a>(cases: impl Iterator<Item = &'a (JudgedCase<()>, bool)>) -> (f64, [f64; 2]) {
    let (mut passed, mut failed, mut least, mut most) = (Stratum::default(), Stratum::default(), 0.0, 0.0);
    for &(JudgedCase { by_judge, by_person, .. }, is_sampled) in cases {
        let stratum = if by_judge { &mut passed } else { &mut failed };
        stratum.cases += 1;
        stratum.sampled += usize::from(is_sampled);
        stratum.overruled += usize::from(is_sampled && by_person != Some(by_judge));
        least += f64::from(by_person == Some(true));
        most += f64::from(by_person != Some(false));
    }
    // Rulings outside the sample say nothing of other cases, but they do settle their own.
    let (estimate, interval) = rectified_passes(passed, failed);
    (estimate.clamp(least, most), interval.map(|bound| bound.clamp(least, most)))
}

impl fmt::Display for Corrected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (95% interval {}", percentages([self.pass_rate; 2]), percentages(self.interval))?;
        match self.unsettled {
            0 => f.write_str(")"),
            cases => write!(f, ", widened by {} still open or unmeasured)", count(cases, "case")),
        }
    }
}
