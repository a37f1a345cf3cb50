//! What became of each case, of the pass rate and of the score.

use serde::Serialize;

use super::{
    CheckRow, Checklists, Difference, Pair, Place, Ranking, Shown, Side, different_judges, labels, movement, pairing,
};
use crate::exam::{NEVER_POOLED, Seat, Verdicts};
use crate::grade::{GradedCase, GradedRun, Verdict};
use crate::report::headline::percentages;
use crate::report::{GateOutcome, Holding, Score, Tally, holding, reasons, stats};
use crate::support::{count, dollars, listed};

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
    /// Its verdicts differ in some other way, or some of its checks do.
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
    /// Its mean score before and after, if it is the same and measured in both runs.
    pub scores: Option<[f64; 2]>,
    pub changed_checks: Vec<CheckRow>,
    /// Where just one run is without the skill: the requirements that are met in both.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub met_without_skill: Vec<CheckRow>,
    /// `scores`, each with what clearing its open findings would make of it.
    #[serde(skip)]
    score_ranges: Option<[[f64; 2]; 2]>,
    /// The sample that a page shows of each run.
    #[serde(skip)]
    seats: [Option<Seat>; 2],
}

/// Two runs side by side. It serialises as `viva compare --format json` prints it.
#[derive(Debug, Serialize)]
pub struct Comparison {
    names: [String; 2],
    /// What differs between the two.
    pub(crate) labels: Vec<String>,
    ranking: Vec<Place>,
    #[serde(skip)]
    costs: [Option<f64>; 2],
    verdicts: [Verdicts; 2],
    #[serde(skip)]
    pub(crate) tallies: [Tally; 2],
    difference: Option<Difference>,
    scores: [Score; 2],
    pub(crate) holding: [Vec<Holding>; 2],
    score_difference: Option<Difference>,
    pub(crate) warnings: Vec<String>,
    cases: Vec<Row>,
    #[serde(skip)]
    shown: Shown,
}

impl Comparison {
    pub(crate) fn of(names: [String; 2], before: &GradedRun, after: &GradedRun) -> Self {
        let pairs = pairing::pair(before, after);
        let rates = pairs.iter().filter_map(|pair| {
            if let Pair::Same(before, after) = pair { Some([before.rates()?, after.rates()?]) } else { None }
        });
        let runs = [(names[0].as_str(), before), (names[1].as_str(), after)];
        let tests_the_skill = before.info.without_skill != after.info.without_skill;
        let mut cases: Vec<Row> = pairs.iter().map(|pair| row(pair, tests_the_skill)).collect();
        cases.sort_by_key(|row| row.change);
        Self {
            labels: labels(&runs),
            ranking: Ranking::of(&runs).into_places(),
            costs: [before, after].map(|graded| graded.info.money.cost_usd),
            names,
            verdicts: [before.verdicts(), after.verdicts()],
            tallies: [before, after].map(|graded| Tally::of(graded.cases())),
            difference: Difference::of(&Vec::from_iter(rates)),
            scores: [before, after].map(|graded| Score::of(graded.cases())),
            holding: [before, after].map(|graded| holding::curve(graded.cases())),
            score_difference: Difference::of(&Vec::from_iter(cases.iter().filter_map(|row| row.score_ranges))),
            warnings: warnings(before, after),
            cases,
            shown: Shown(vec![before.clone(), after.clone()]),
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

    /// The cases of each kind of change that occurs, the gravest first.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &[Row]> {
        self.cases.chunk_by(|a, b| a.change == b.change)
    }

    /// Each row, with a sample from each run that has the case.
    pub(crate) fn cases_shown(&self) -> impl Iterator<Item = (&Row, [Option<&GradedCase>; 2])> {
        let find = self.shown.finder();
        self.cases.iter().map(move |row| (row, [0, 1].map(|run| find(run, row.seats[run].as_ref()?))))
    }

    /// Each kind of change that occurs, with its title and its cases.
    pub(crate) fn sections(&self) -> Vec<(String, &[Row])> {
        let groups = self.groups().filter(|rows| rows[0].change != Change::Unchanged);
        groups.map(|rows| (format!("{} ({})", rows[0].change.title(), rows.len()), rows)).collect()
    }

    /// The title and the cases of the section on checks that do not show what the skill adds.
    pub(crate) fn met_without_skill(&self) -> Option<(String, Vec<&Row>)> {
        let rows = Vec::from_iter(self.cases.iter().filter(|row| !row.met_without_skill.is_empty()));
        let checks = count(rows.iter().map(|row| row.met_without_skill.len()).sum(), "check");
        (!rows.is_empty()).then(|| (format!("Met both with and without the skill ({checks})"), rows))
    }

    pub(crate) fn standings(&self) -> [String; 2] {
        [0, 1].map(|side| {
            let score = self.scores[side].score.map(|_| format!("; score {}", self.scores[side]));
            let label = (!self.labels[side].ends_with(&self.names[side])).then(|| format!(" ({})", self.labels[side]));
            let cost = self.costs[side].map(|cost| format!("; cost {}", dollars(cost)));
            let holds = Some(&self.holding[side]).filter(|points| !points.is_empty());
            let holds = holds.map(|points| format!("; holding after each turn {}", holding::in_words(points)));
            let [label, score, cost, holds] = [label, score, cost, holds].map(Option::unwrap_or_default);
            format!("{}{label}: {}{score}{cost}{holds}", self.names[side], self.tallies[side])
        })
    }

    /// What broke is a fact, and comes before any estimate.
    pub(crate) fn headline(&self) -> String {
        let of = |change| self.cases.iter().filter(|row| row.change == change).count();
        let paired = self.cases.iter().filter(|row| row.change <= Change::Shifted || row.change == Change::Unchanged);
        let lost = match of(Change::Unmeasured) + of(Change::Undecided) {
            0 => String::new(),
            lost => format!(" {} that passed can no longer be shown to.", count(lost, "other case")),
        };
        match paired.count() {
            0 => "No case is the same in both runs.".to_owned(),
            paired => {
                let (broken, fixed, paired) = (of(Change::Broken), of(Change::Fixed), count(paired, "case"));
                format!(
                    "{broken} of {paired} broke, and {fixed} {} fixed.{lost}",
                    if fixed == 1 { "was" } else { "were" }
                )
            }
        }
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
        self.difference.as_ref().map_or_else(
            || "No case is the same and measured in both runs, so there is no difference to give.".to_owned(),
            |difference| difference.in_words("pass rate"),
        )
    }

    pub(crate) fn score_conclusion(&self) -> Option<String> {
        self.score_difference.as_ref().map(|difference| difference.in_words("mean score"))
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

fn row(pair: &Pair<'_>, tests_the_skill: bool) -> Row {
    let (change, before, after, latest): (_, Option<&Side<'_>>, Option<&Side<'_>>, _) = match pair {
        Pair::Same(before, after) => (Change::between(before.counts, after.counts), Some(before), Some(after), after),
        Pair::Edited(before, after) => (Change::Edited, Some(before), Some(after), after),
        Pair::Added(after) => (Change::Added, None, Some(after), after),
        Pair::Removed(before) => (Change::Removed, Some(before), None, before),
    };
    let worst = after.map(Side::worst).filter(|case| case.verdict != Verdict::Pass);
    let lists = if let Pair::Same(before, after) = pair { Checklists::of([before, after]) } else { None };
    let changed_checks = lists.as_ref().map(Checklists::changed).unwrap_or_default();
    let score_ranges = lists.as_ref().map(Checklists::scores);
    Row {
        change: if change == Change::Unchanged && !changed_checks.is_empty() { Change::Shifted } else { change },
        case_id: latest.samples[0].case_id.clone(),
        question: latest.samples[0].question().to_owned(),
        before: before.map(|side| side.counts),
        after: after.map(|side| side.counts),
        reasons: worst.map(reasons).unwrap_or_default(),
        scores: score_ranges.map(|ranges| ranges.map(|[least, _]| least)),
        changed_checks,
        met_without_skill: lists.filter(|_| tests_the_skill).map(|lists| lists.always_met()).unwrap_or_default(),
        score_ranges,
        seats: [before, after].map(|side| side.map(|side| side.worst().seat())),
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
        (a.user != b.user && a.user.is_some() && b.user.is_some())
            .then(|| "the simulated users differ, which can account for a difference".to_owned()),
        different_judges([before, after].into_iter()),
        (is_ruled(before) != is_ruled(after))
            .then(|| "only one of the runs has rulings, which can account for a difference".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}
