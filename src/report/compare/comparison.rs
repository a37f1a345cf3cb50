//! What became of each case, and of the pass rate.

use serde::Serialize;

use super::{Pair, Side, pairing};
use crate::exam::{NEVER_POOLED, Verdicts};
use crate::grade::{GradedRun, Verdict};
use crate::report::{GateOutcome, Tally, reasons, stats};
use crate::support::{count, listed};

/// What became of one case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Broken,
    /// It passed, and now has no answer to grade.
    Unmeasured,
    /// It passed, and now awaits a ruling.
    Undecided,
    Fixed,
    /// Its verdicts differ in some other way.
    Shifted,
    /// Its checks or later turns differ, so its verdicts are not compared.
    Edited,
    Added,
    Removed,
    Unchanged,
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
}

/// The change in the pass rate, over the cases that are the same and measured in both runs.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub cases: usize,
    /// With undecided cases counted as not passing.
    pub mean: f64,
    /// How many of the cases await a ruling in either run.
    pub undecided: usize,
    /// It holds however those are ruled.
    pub interval: [f64; 2],
    pub within_noise: bool,
}

impl Difference {
    fn of(pairs: &[[Verdicts; 2]]) -> Option<Self> {
        let least = |counts: Verdicts| counts.pass as f64 / measured(counts);
        let most = |counts: Verdicts| (counts.pass + counts.undecided) as f64 / measured(counts);
        let differences = |of: &dyn Fn(Verdicts, Verdicts) -> f64| {
            pairs.iter().map(|[before, after]| of(*before, *after)).collect::<Vec<_>>()
        };
        let [low, _] = stats::paired_interval(&differences(&|before, after| least(after) - most(before)));
        let [_, high] = stats::paired_interval(&differences(&|before, after| most(after) - least(before)));
        (!pairs.is_empty()).then(|| Self {
            cases: pairs.len(),
            mean: differences(&|before, after| least(after) - least(before)).iter().sum::<f64>() / pairs.len() as f64,
            undecided: pairs.iter().filter(|sides| sides.iter().any(|counts| counts.undecided > 0)).count(),
            interval: [low, high],
            within_noise: low <= 0.0 && 0.0 <= high,
        })
    }
}

/// Two runs side by side. It serialises as `viva compare --format json` prints it.
#[derive(Debug, Serialize)]
pub struct Comparison {
    names: [String; 2],
    verdicts: [Verdicts; 2],
    #[serde(skip)]
    pub(crate) tallies: [Tally; 2],
    difference: Option<Difference>,
    pub(crate) warnings: Vec<String>,
    cases: Vec<Row>,
}

impl Comparison {
    pub(crate) fn of(names: [String; 2], before: &GradedRun, after: &GradedRun) -> Self {
        let pairs = pairing::pair(before, after);
        let same = pairs.iter().filter_map(|pair| {
            if let Pair::Same(before, after) = pair { Some([before.counts, after.counts]) } else { None }
        });
        let difference = Difference::of(
            &same.filter(|sides| sides.iter().all(|counts| measured(*counts) > 0.0)).collect::<Vec<_>>(),
        );
        let mut cases: Vec<Row> = pairs.iter().map(row).collect();
        cases.sort_by_key(|row| row.change);
        Self {
            names,
            verdicts: [before.verdicts(), after.verdicts()],
            tallies: [before, after].map(|graded| Tally::of(graded.cases())),
            difference,
            warnings: warnings(before, after),
            cases,
        }
    }

    /// How `--fail-on-regression` comes out. `None` if no case is in both runs.
    pub fn regression(&self) -> Option<GateOutcome> {
        let has = |change| self.cases.iter().any(|row| row.change == change);
        self.cases.iter().find(|row| row.before.is_some() && row.after.is_some() && row.change != Change::Edited)?;
        Some(match () {
            () if has(Change::Broken) || has(Change::Unmeasured) => GateOutcome::Failed,
            () if has(Change::Undecided) => GateOutcome::Undecided,
            () => GateOutcome::Passed,
        })
    }

    /// Each kind of change that occurs, with its title and its cases.
    pub(crate) fn sections(&self) -> Vec<(String, &[Row])> {
        let groups =
            self.cases.chunk_by(|a, b| a.change == b.change).filter(|rows| rows[0].change != Change::Unchanged);
        groups.map(|rows| (format!("{} ({})", rows[0].change.title(), rows.len()), rows)).collect()
    }

    pub(crate) fn standings(&self) -> [String; 2] {
        [0, 1].map(|side| format!("{}: {}", self.names[side], self.tallies[side]))
    }

    pub(crate) fn counts(&self) -> String {
        let of = |change| self.cases.iter().filter(|row| row.change == change).count();
        let others = of(Change::Unmeasured) + of(Change::Undecided) + of(Change::Shifted);
        let [fixed, broken, added, removed, edited, same] =
            [Change::Fixed, Change::Broken, Change::Added, Change::Removed, Change::Edited, Change::Unchanged].map(of);
        format!(
            "{fixed} fixed, {broken} broken, {others} otherwise changed, {added} added, {removed} removed, {edited} edited, {same} unchanged."
        )
    }

    pub(crate) fn conclusion(&self) -> String {
        let Some(Difference { cases, mean, undecided, interval: [low, high], within_noise }) = self.difference else {
            return "No case is the same and measured in both runs, so there is no difference to give.".to_owned();
        };
        let reading = match () {
            () if within_noise && undecided > 0 => {
                format!("That is within noise, for as long as {undecided} of them are undecided")
            }
            () if within_noise => "That is within noise".to_owned(),
            () => format!("That is {} beyond noise", if low > 0.0 { "an improvement" } else { "a decline" }),
        };
        let [mean, low, high] = [mean, low, high].map(|share| share * 100.0 + 0.0);
        format!(
            "The pass rate moved by {mean:+.1} points over {} (95% interval {low:+.1} to {high:+.1}). {reading}.",
            count(cases, "paired case")
        )
    }
}

impl Change {
    fn title(self) -> &'static str {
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
                (Some(_), _) if before.pass > 0 => Self::Unmeasured,
                _ => Self::Shifted,
            };
        };
        let fail_share = |counts: Verdicts| counts.fail as f64 / measured(counts);
        // A case that fails now and then in both runs has only changed if its intervals part.
        let [failed, fails] = [before, after].map(|counts| stats::wilson(fail_share(counts), measured(counts)));
        match () {
            () if (before.fail == 0 && after.fail > 0) || fails[0] > failed[1] => Self::Broken,
            () if is > was && ((before.fail > 0 && after.fail == 0) || fails[1] < failed[0]) => Self::Fixed,
            () if was == 1.0 && after.undecided > 0 => Self::Undecided,
            () if is == was && fail_share(before) == fail_share(after) => Self::Unchanged,
            () => Self::Shifted,
        }
    }
}

impl Row {
    /// Such as "pass → fail", or under repeats "9 of 10 pass → 2 of 10 pass".
    pub fn movement(&self) -> String {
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
        [self.before, self.after].into_iter().flatten().map(describe).collect::<Vec<_>>().join(" → ")
    }
}

fn measured(counts: Verdicts) -> f64 {
    (counts.total() - counts.unmeasured) as f64
}

fn pass_share(counts: Verdicts) -> Option<f64> {
    (measured(counts) > 0.0).then(|| counts.pass as f64 / measured(counts))
}

fn row(pair: &Pair<'_>) -> Row {
    let (change, before, after, latest): (_, Option<&Side<'_>>, Option<&Side<'_>>, _) = match pair {
        Pair::Same(before, after) => (Change::between(before.counts, after.counts), Some(before), Some(after), after),
        Pair::Edited(before, after) => (Change::Edited, Some(before), Some(after), after),
        Pair::Added(after) => (Change::Added, None, Some(after), after),
        Pair::Removed(before) => (Change::Removed, Some(before), None, before),
    };
    let worst = after.and_then(|after| {
        after
            .samples
            .iter()
            .find(|case| case.verdict == Verdict::Fail)
            .or(after.samples.iter().find(|case| case.verdict != Verdict::Pass))
    });
    Row {
        change,
        case_id: latest.samples[0].case_id.clone(),
        question: latest.samples[0].question().to_owned(),
        before: before.map(|side| side.counts),
        after: after.map(|side| side.counts),
        reasons: worst.map(|case| reasons(case)).unwrap_or_default(),
    }
}

fn warnings(before: &GradedRun, after: &GradedRun) -> Vec<String> {
    let Some((a, b)) = before.info().zip(after.info()) else { return Vec::new() };
    let is_ruled = |graded: &GradedRun| {
        graded
            .cases()
            .flat_map(|case| &case.findings)
            .any(|finding| finding.authority() > Some(crate::exam::Authority::SecondLook))
    };
    let served = [a, b].map(|run| listed(run.served_models.keys().cloned()));
    let warnings = [
        (a.instrument != b.instrument).then(|| {
            format!(
                "the instruments differ: {} against {}, so the difference may be theirs; {NEVER_POOLED}",
                a.instrument, b.instrument
            )
        }),
        (a.instrument == b.instrument && !served.contains(&String::new()) && served[0] != served[1]).then(|| {
            format!("the served models differ: {} against {}, so the difference may be theirs", served[0], served[1])
        }),
        (a.viva_version != b.viva_version).then(|| {
            format!("the instruments differ: graded by viva {} and by viva {}", a.viva_version, b.viva_version)
        }),
        (a.samples != b.samples).then(|| {
            format!(
                "each case was asked {} in one run and {} in the other",
                count(a.samples as usize, "time"),
                b.samples
            )
        }),
        (is_ruled(before) != is_ruled(after))
            .then(|| "only one of the runs has rulings, which can account for a difference".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}
