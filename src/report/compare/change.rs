//! What became of one case.

use std::borrow::Cow;

use serde::Serialize;

use super::{CheckRow, Checklists, Pair, Side, movement};
use crate::exam::Verdicts;
use crate::grade::Verdict;
use crate::report::headline::percentages;
use crate::report::{reasons, stats};
use crate::support::parallel;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Broken,
    /// It passed, and now has no answer to grade.
    Unmeasured,
    /// It passed, and now awaits a ruling.
    Undecided,
    Fixed,
    /// Its verdicts differ in some other way, or some of its checks do.
    Shifted,
    /// Its checks or later turns differ, so its verdicts are not compared.
    Edited,
    Added,
    Removed,
    Unchanged,
}

/// A comparison holds one for each case, and makes its [`Row`] only to show it.
#[derive(Debug)]
pub struct Compared {
    pub change: Change,
    pub pair: Pair,
    /// How many requirements are met both with and without the skill.
    pub met_without_skill: usize,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub change: Change,
    /// In the later run, if the case is there.
    pub case_id: String,
    pub question: String,
    pub before: Option<Verdicts>,
    pub after: Option<Verdicts>,
    /// Why it does not pass in the later run.
    pub reasons: Vec<String>,
    /// Its mean score before and after, if it is the same and measured in both runs.
    pub scores: Option<[f64; 2]>,
    pub changed_checks: Vec<CheckRow>,
    /// Where just one run is without the skill: the requirements that are met in both.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub met_without_skill: Vec<CheckRow>,
    /// `scores`, each with what clearing its open findings would make of it.
    #[serde(skip)]
    score_ranges: Option<[[f64; 2]; 2]>,
}

impl Compared {
    pub fn of(pair: Pair, tests_the_skill: bool) -> Self {
        let (mut change, mut met_without_skill) = match &pair {
            Pair::Same(before, after) => (Change::between(before.counts(), after.counts()), 0),
            Pair::Edited(..) => (Change::Edited, 0),
            Pair::Added(_) => (Change::Added, 0),
            Pair::Removed(_) => (Change::Removed, 0),
        };
        // Where every sample passes, every check holds.
        let has_fault = pair.sides().into_iter().flatten().any(|side| side.worst().verdict != Verdict::Pass);
        if (tests_the_skill || (change == Change::Unchanged && has_fault))
            && let Some(cases) = pair.same().map(|sides| sides.map(Side::cases))
            && let Some(lists) = Checklists::of(&cases)
        {
            change = if change == Change::Unchanged && !lists.changed().is_empty() { Change::Shifted } else { change };
            met_without_skill = if tests_the_skill { lists.always_met().len() } else { 0 };
        }
        Self { change, pair, met_without_skill }
    }

    pub fn rows<'a>(
        cases: impl IntoIterator<Item = &'a Self, IntoIter: ExactSizeIterator>,
    ) -> impl Iterator<Item = Row> {
        parallel::map(cases.into_iter(), Self::row)
    }

    pub fn row(&self) -> Row {
        let [before, after] = self.pair.sides();
        let has_checks = self.change != Change::Unchanged || self.met_without_skill > 0;
        let cases = self.pair.same().filter(|_| has_checks).map(|sides| sides.map(Side::cases));
        let sample = self.pair.latest().worst().sample;
        let at_hand = cases.iter().flat_map(|[_, after]| after).find(|case| case.sample == sample);
        let latest = at_hand.map_or_else(|| Cow::Owned(self.pair.latest().worst_case()), Cow::Borrowed);
        let (lists, score_ranges) = (cases.as_ref().and_then(Checklists::of), self.pair.ranges(Side::scores));
        Row {
            change: self.change,
            case_id: latest.case_id.clone(),
            question: latest.question().to_owned(),
            before: before.map(Side::counts),
            after: after.map(Side::counts),
            reasons: if after.is_some() && latest.verdict != Verdict::Pass { reasons(&latest) } else { Vec::new() },
            scores: score_ranges.map(|ranges| ranges.map(|[least, _]| least)),
            changed_checks: lists.as_ref().map(Checklists::changed).unwrap_or_default(),
            met_without_skill: lists
                .filter(|_| self.met_without_skill > 0)
                .map_or(Vec::new(), |lists| lists.always_met()),
            score_ranges,
        }
    }
}

impl Change {
    /// Its name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Unmeasured => "unmeasured",
            Self::Undecided => "undecided",
            Self::Fixed => "fixed",
            Self::Shifted => "shifted",
            Self::Edited => "edited",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Unchanged => "unchanged",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Broken => "Broken",
            Self::Unmeasured => "Passed before, now unmeasured",
            Self::Undecided => "Passed before, now awaiting a ruling",
            Self::Fixed => "Fixed",
            Self::Shifted => "Otherwise changed",
            Self::Edited => "Edited, so not compared",
            Self::Added => "Added",
            Self::Removed => "Removed",
            Self::Unchanged => "Unchanged",
        }
    }

    fn between(before: Verdicts, after: Verdicts) -> Self {
        let (Some(was), Some(is)) = (pass_share(before), pass_share(after)) else {
            return match (pass_share(before), pass_share(after)) {
                (None, None) => Self::Unchanged,
                (None, _) if after.fail > 0 => Self::Broken,
                (Some(_), _) if before.pass > 0 => Self::Unmeasured,
                _ => Self::Shifted,
            };
        };
        let fail_share = |counts: Verdicts| counts.fail as f64 / measured(counts);
        // A case that fails now and then in both runs has only changed if its intervals part.
        let [failed, fails] = [before, after].map(|counts| stats::wilson(fail_share(counts), measured(counts)));
        let [passed, passes] = [before, after].map(|counts| counts.pass as f64 / counts.total() as f64);
        // Its passes went to this verdict.
        let is_lost_to = |of: fn(Verdicts) -> usize| {
            passes < passed
                && of(after) * before.total() > of(before) * after.total()
                && (of(before) == 0 || after.pass == 0)
        };
        match () {
            () if (before.fail == 0 && after.fail > 0) || fails[0] > failed[1] => Self::Broken,
            () if passed > 0.5 && after.fail == after.total() => Self::Broken,
            () if passes > passed && ((before.fail > 0 && after.fail == 0) || fails[1] < failed[0]) => Self::Fixed,
            () if is_lost_to(|counts| counts.unmeasured) => Self::Unmeasured,
            () if is_lost_to(|counts| counts.undecided) || (was == 1.0 && after.undecided > 0) => Self::Undecided,
            () if is == was && fail_share(before) == fail_share(after) => Self::Unchanged,
            () => Self::Shifted,
        }
    }
}

impl Row {
    pub fn movement(&self) -> String {
        movement([self.before, self.after].into_iter().flatten())
    }

    /// The score and the checks that changed, and then why it does not pass.
    pub fn details(&self) -> Vec<String> {
        let checks = self.changed_checks.iter().map(CheckRow::change);
        self.score_movement().into_iter().chain(checks).chain(self.reasons.clone()).collect()
    }

    pub fn score_movement(&self) -> Option<String> {
        let scores = self.score_ranges.filter(|[before, after]| before != after);
        scores.map(|ranges| format!("score {}", ranges.map(percentages).join(" → ")))
    }

    pub fn names_met_without_skill(&self) -> Vec<String> {
        self.met_without_skill.iter().map(CheckRow::to_string).collect()
    }
}

fn measured(counts: Verdicts) -> f64 {
    (counts.total() - counts.unmeasured) as f64
}

fn pass_share(counts: Verdicts) -> Option<f64> {
    (measured(counts) > 0.0).then(|| counts.pass as f64 / measured(counts))
}
