//! Pairing two runs' cases by what they ask and check, and not by where they stand.

use std::collections::{HashMap, VecDeque};

use crate::exam::Verdicts;
use crate::grade::{GradedCase, GradedRun, Verdict, verdicts};
use crate::report::checklist::checklist;
use crate::report::grouped;
use crate::report::score::score_range;

/// One case in one run.
#[derive(Debug)]
pub struct Side<'a> {
    /// Never empty.
    pub samples: Vec<&'a GradedCase>,
    pub counts: Verdicts,
}

impl Side<'_> {
    /// The sample that stands for it: one that fails, or else one that does not pass.
    pub fn worst(&self) -> &GradedCase {
        let first = |fits: fn(Verdict) -> bool| self.samples.iter().find(|case| fits(case.verdict));
        let worst = first(|verdict| verdict == Verdict::Fail).or(first(|verdict| verdict != Verdict::Pass));
        worst.unwrap_or(&self.samples[0])
    }

    /// The share of its measured samples that pass if the undecided ones fail, and if they pass.
    pub fn rates(&self) -> Option<[f64; 2]> {
        let Verdicts { pass, fail, undecided, .. } = self.counts;
        let measured = Some(pass + fail + undecided).filter(|&measured| measured > 0)?;
        Some([pass, pass + undecided].map(|part| part as f64 / measured as f64))
    }

    /// The same for its mean score.
    pub fn scores(&self) -> Option<[f64; 2]> {
        let lists = Vec::from_iter(self.samples.iter().filter_map(|case| checklist(case)));
        (!lists.is_empty()).then(|| score_range(&lists))
    }
}

/// Such as "pass → fail", or under repeats "9 pass, 1 fail → 2 pass, 8 fail".
pub fn movement(sides: impl IntoIterator<Item = Verdicts>) -> String {
    let describe = |counts: Verdicts| {
        let Verdicts { pass, fail, undecided, unmeasured } = counts;
        let present = [(pass, "pass"), (fail, "fail"), (undecided, "undecided"), (unmeasured, "unmeasured")]
            .into_iter()
            .filter(|(number, _)| *number > 0);
        present
            .map(|(number, name)| if counts.total() == 1 { name.to_owned() } else { format!("{number} {name}") })
            .collect::<Vec<_>>()
            .join(", ")
    };
    sides.into_iter().map(describe).collect::<Vec<_>>().join(" → ")
}

#[derive(Debug)]
pub enum Pair<'a> {
    Same(Side<'a>, Side<'a>),
    /// The same question, with other checks or later turns.
    Edited(Side<'a>, Side<'a>),
    Added(Side<'a>),
    Removed(Side<'a>),
}

pub fn sides(graded: &GradedRun) -> Vec<Side<'_>> {
    let side = |samples: Vec<_>| Side { counts: verdicts(samples.iter().copied()), samples };
    grouped(graded.cases(), |case| &case.case_id).into_values().map(side).collect()
}

pub fn pair<'a>(before: &'a GradedRun, after: &'a GradedRun) -> Vec<Pair<'a>> {
    // One suite against one suite is the same suite, even if its folder was renamed.
    let by_suite = before.suites.len() > 1 || after.suites.len() > 1;
    let (mut earlier, mut later) = (sides(before), sides(after));
    let mut pairs = Vec::new();
    let mut pair_by = |content: fn(&GradedCase) -> &str, paired: fn(_, _) -> _| {
        let key = |side: &Side<'a>| (if by_suite { side.samples[0].suite() } else { "" }, content(side.samples[0]));
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        earlier
            .iter()
            .enumerate()
            .for_each(|(position, side)| waiting.entry(key(side)).or_default().push_back(position));
        let mut left: Vec<Option<Side<'a>>> = earlier.drain(..).map(Some).collect();
        for side in std::mem::take(&mut later) {
            match waiting.get_mut(&key(&side)).and_then(VecDeque::pop_front).and_then(|position| left[position].take())
            {
                Some(partner) => pairs.push(paired(partner, side)),
                None => later.push(side),
            }
        }
        earlier = left.into_iter().flatten().collect();
    };
    pair_by(|case| &case.case_sha256, Pair::Same);
    pair_by(|case| case.question().trim(), Pair::Edited);
    pairs.extend(later.into_iter().map(Pair::Added).chain(earlier.into_iter().map(Pair::Removed)));
    pairs
}
