//! What became of each case, of the pass rate and of the score.

use serde::Serialize;
use serde::ser::SerializeSeq;

use super::{Change, Compared, Difference, Place, Ranking, Side, different_judges, labels, pairing};
use crate::exam::{NEVER_POOLED, Verdicts};
use crate::grade::GradedRun;
use crate::report::{GateOutcome, Holding, Score, Tally, holding};
use crate::support::{count, dollars, listed, parallel};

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
    #[serde(serialize_with = "as_rows")]
    pub(crate) cases: Vec<Compared>,
}

/// It gives the length first, as some formats need.
fn as_rows<S: serde::Serializer>(cases: &[Compared], to: S) -> Result<S::Ok, S::Error> {
    let mut rows = to.serialize_seq(Some(cases.len()))?;
    Compared::rows(cases).try_for_each(|row| rows.serialize_element(&row))?;
    rows.end()
}

impl Comparison {
    pub(crate) fn of(names: [String; 2], before: &GradedRun, after: &GradedRun) -> Self {
        let runs = [(names[0].as_str(), before), (names[1].as_str(), after)];
        let tests_the_skill = before.info.without_skill != after.info.without_skill;
        let ranking = Ranking::of(&runs).into_places();
        let pairs = pairing::pair(before, after);
        let mut cases = Vec::from_iter(parallel::map(pairs.into_iter(), |pair| Compared::of(pair, tests_the_skill)));
        cases.sort_by_key(|case| case.change);
        let difference =
            |measure| Difference::of(&Vec::from_iter(cases.iter().filter_map(|case| case.pair.ranges(measure))));
        Self {
            labels: labels(&runs),
            ranking,
            costs: [before, after].map(|graded| graded.info.money.cost_usd),
            names,
            verdicts: [before.verdicts(), after.verdicts()],
            tallies: [before, after].map(|graded| Tally::of(graded.results())),
            difference: difference(Side::rates),
            scores: [before, after].map(|graded| Score::of(graded.results())),
            holding: [before, after].map(|graded| holding::curve(graded.results())),
            score_difference: difference(Side::scores),
            warnings: warnings(before, after),
            cases,
        }
    }

    /// How `--fail-on-regression` comes out. `None` if it could not fail, since no case is measured in both runs.
    pub fn regression(&self) -> Option<GateOutcome> {
        let has = |change| self.cases.iter().any(|row| row.change == change);
        Some(match () {
            () if has(Change::Broken) || has(Change::Unmeasured) => GateOutcome::Failed,
            () if self.difference.as_ref().is_some_and(|difference| difference.interval[1] < 0.0) => {
                GateOutcome::Failed
            }
            () if has(Change::Undecided) => GateOutcome::Undecided,
            () => self.difference.as_ref().map(|_| GateOutcome::Passed)?,
        })
    }

    /// The cases of each kind of change that occurs, the gravest first.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &[Compared]> {
        self.cases.chunk_by(|a, b| a.change == b.change)
    }

    /// Each kind of change that occurs, with its title and its cases.
    pub(crate) fn sections(&self) -> Vec<(String, &[Compared])> {
        let groups = self.groups().filter(|rows| rows[0].change != Change::Unchanged);
        groups.map(|rows| (format!("{} ({})", rows[0].change.title(), rows.len()), rows)).collect()
    }

    /// The title and the cases of the section on checks that do not show what the skill adds.
    pub(crate) fn met_without_skill(&self) -> Option<(String, Vec<&Compared>)> {
        let rows = Vec::from_iter(self.cases.iter().filter(|row| row.met_without_skill > 0));
        let checks = count(rows.iter().map(|row| row.met_without_skill).sum(), "check");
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
        let is_unmeasured = |row: &&Compared| row.pair.sides().into_iter().flatten().all(|side| side.rates().is_none());
        let blank = match paired.clone().filter(is_unmeasured).count() {
            0 => String::new(),
            blank => format!(" Neither run measured {blank} of them."),
        };
        match paired.count() {
            0 => "No case is the same in both runs.".to_owned(),
            paired => {
                let (broken, fixed, paired) = (of(Change::Broken), of(Change::Fixed), count(paired, "case"));
                format!(
                    "{broken} of {paired} broke, and {fixed} {} fixed.{blank}{lost}",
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

fn warnings(before: &GradedRun, after: &GradedRun) -> Vec<String> {
    let Some((a, b)) = before.info().zip(after.info()) else { return Vec::new() };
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
        (a.shard != b.shard).then(|| {
            let [a, b] = [a, b]
                .map(|run| run.shard.as_ref().map_or("the whole exam".to_owned(), |shard| format!("shard {shard}")));
            format!("one run is {a} and the other {b}, so only the cases of both are compared")
        }),
        different_judges([before, after].into_iter()),
        (before.sums.is_ruled != after.sums.is_ruled)
            .then(|| "only one of the runs has rulings, which can account for a difference".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}
