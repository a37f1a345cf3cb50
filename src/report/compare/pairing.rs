//! Pairing two runs' cases by what they ask and check, and not by where they stand.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::exam::Verdicts;
use crate::grade::{CaseResult, GradedCase, GradedRun, Verdict, verdicts};

/// One case in one run.
#[derive(Debug, Clone)]
pub struct Side {
    graded: Arc<GradedRun>,
    suite: u32,
    /// Never empty.
    samples: Range<u32>,
}

impl Side {
    pub fn samples(&self) -> &[CaseResult] {
        &self.graded.suites[self.suite as usize].results[self.samples.start as usize..self.samples.end as usize]
    }

    pub fn counts(&self) -> Verdicts {
        verdicts(self.samples())
    }

    pub fn cases(&self) -> Vec<GradedCase> {
        self.samples().iter().map(|sample| self.graded.case(sample)).collect()
    }

    /// The sample that stands for it: one that fails, or else one that does not pass.
    pub fn worst(&self) -> &CaseResult {
        let first = |fits: fn(Verdict) -> bool| self.samples().iter().find(|case| fits(case.verdict));
        let worst = first(|verdict| verdict == Verdict::Fail).or(first(|verdict| verdict != Verdict::Pass));
        worst.unwrap_or(&self.samples()[0])
    }

    pub fn worst_case(&self) -> GradedCase {
        self.graded.case(self.worst())
    }

    /// The share of its samples that pass if the undecided and unmeasured ones fail, and if they pass.
    pub fn rates(&self) -> Option<[f64; 2]> {
        let counts = Some(self.counts()).filter(|counts| counts.unmeasured < counts.total())?;
        Some([counts.pass, counts.total() - counts.fail].map(|part| part as f64 / counts.total() as f64))
    }

    /// The same for its mean score.
    pub fn scores(&self) -> Option<[f64; 2]> {
        self.samples().iter().find_map(|case| case.scores)?;
        let range = |case: &CaseResult| case.scores.map_or([0.0, 1.0], |own| [own.least, own.if_open_is_cleared]);
        let sums = self.samples().iter().map(range).fold([0.0; 2], |sums, own| [sums[0] + own[0], sums[1] + own[1]]);
        Some(sums.map(|sum| sum / self.samples.len() as f64))
    }

    /// What it shares with its partner in another run. One suite against one suite is the same suite, even if its
    /// folder was renamed.
    pub fn key(&self, by_suite: bool, content: fn(&CaseResult) -> [u8; 16]) -> (&str, [u8; 16]) {
        (if by_suite { self.samples()[0].suite() } else { "" }, content(&self.samples()[0]))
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
pub enum Pair {
    Same(Side, Side),
    /// The same question, with other checks or later turns.
    Edited(Side, Side),
    Added(Side),
    Removed(Side),
}

impl Pair {
    pub fn sides(&self) -> [Option<&Side>; 2] {
        match self {
            Self::Same(before, after) | Self::Edited(before, after) => [Some(before), Some(after)],
            Self::Added(after) => [None, Some(after)],
            Self::Removed(before) => [Some(before), None],
        }
    }

    pub fn latest(&self) -> &Side {
        let (Self::Same(_, side) | Self::Edited(_, side) | Self::Added(side) | Self::Removed(side)) = self;
        side
    }

    pub fn same(&self) -> Option<[&Side; 2]> {
        if let Self::Same(before, after) = self { Some([before, after]) } else { None }
    }

    /// Before and after, if the case is the same and both runs have that measure of it.
    pub fn ranges(&self, measure: fn(&Side) -> Option<[f64; 2]>) -> Option<[[f64; 2]; 2]> {
        self.same().and_then(|[before, after]| Some([measure(before)?, measure(after)?]))
    }
}

pub fn sides(graded: &GradedRun) -> Vec<Side> {
    let (shared, mut sides) = (Arc::new(graded.clone()), Vec::new());
    for (suite, own) in (0..).zip(&graded.suites) {
        let mut end = 0;
        for samples in own.results.chunk_by(|a, b| a.case_id == b.case_id) {
            end += samples.len() as u32;
            sides.push(Side { graded: Arc::clone(&shared), suite, samples: end - samples.len() as u32..end });
        }
    }
    sides
}

pub fn pair(before: &GradedRun, after: &GradedRun) -> Vec<Pair> {
    let by_suite = before.suites.len() > 1 || after.suites.len() > 1;
    let (mut earlier, mut later) = (sides(before), sides(after));
    let mut pairs = Vec::new();
    let mut pair_by = |content: fn(&CaseResult) -> [u8; 16], paired: fn(_, _) -> _| {
        let mut waiting: HashMap<_, VecDeque<u32>> = HashMap::new();
        (0..)
            .zip(&earlier)
            .for_each(|(at, side)| waiting.entry(side.key(by_suite, content)).or_default().push_back(at));
        let partners =
            Vec::from_iter(later.iter().map(|side| waiting.get_mut(&side.key(by_suite, content))?.pop_front()));
        drop(waiting);
        let mut left = Vec::from_iter(earlier.drain(..).map(Some));
        for (side, partner) in std::mem::take(&mut later).into_iter().zip(partners) {
            match partner.and_then(|at| left[at as usize].take()) {
                Some(partner) => pairs.push(paired(partner, side)),
                None => later.push(side),
            }
        }
        earlier = left.into_iter().flatten().collect();
    };
    pair_by(|case| case.content, Pair::Same);
    pair_by(|case| case.wording, Pair::Edited);
    pairs.extend(later.into_iter().map(Pair::Added).chain(earlier.into_iter().map(Pair::Removed)));
    pairs
}
