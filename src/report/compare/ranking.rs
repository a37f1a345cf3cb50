//! Any number of runs, in order, on the cases that they share.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Difference, Side, different_judges, labels, movement, pairing};
use crate::exam::Verdicts;
use crate::grade::GradedRun;
use crate::report::money::amount;
use crate::support::{count, excerpt};

/// Runs in order. It serialises as `viva compare --format json` prints more than two.
#[derive(Debug, Serialize)]
pub struct Ranking {
    /// How many cases are the same and measured in all the ranked runs.
    paired_cases: usize,
    ranking: Vec<Place>,
    pub(crate) warnings: Vec<String>,
    /// The paired cases on which the runs differ.
    pub(crate) cases: Vec<Split>,
}

#[derive(Debug, Serialize)]
pub struct Place {
    /// Runs that are level share one. `None` for a run that has no part in the pairing.
    rank: Option<usize>,
    name: String,
    label: String,
    /// Over all its cases.
    verdicts: Verdicts,
    /// Over the paired cases, with all that is undecided counted against the answer.
    pass_rate: Option<f64>,
    score: Option<f64>,
    cost_usd: Option<f64>,
    /// The pass rate against that of the first, and of the run above.
    against_first: Option<Difference>,
    against_previous: Option<Difference>,
    score_against_first: Option<Difference>,
}

/// One case in each run, in the order of the ranking.
#[derive(Debug)]
pub struct Split(pub Vec<Side>);

#[derive(Serialize)]
struct SplitRow {
    case_id: String,
    question: String,
    verdicts: Vec<Verdicts>,
}

impl Split {
    fn row(&self) -> SplitRow {
        let (first, verdicts) = (self.0[0].worst_case(), self.0.iter().map(Side::counts).collect());
        SplitRow { question: first.question().to_owned(), case_id: first.case_id, verdicts }
    }
}

impl Serialize for Split {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.row().serialize(to)
    }
}

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// One run on the paired cases: the least and the most that each can come to.
struct Column {
    run: usize,
    sides: Vec<Side>,
    rates: Vec<[f64; 2]>,
    scores: Vec<[f64; 2]>,
}

fn mean(ranges: &[[f64; 2]]) -> f64 {
    ranges.iter().map(|[least, _]| least).sum::<f64>() / ranges.len() as f64
}

fn against(own: &[[f64; 2]], other: &[[f64; 2]]) -> Option<Difference> {
    Difference::of(&Vec::from_iter(other.iter().zip(own).map(|(other, own)| [*other, *own])))
}

impl Ranking {
    pub(crate) fn of(runs: &[(&str, &GradedRun)]) -> Self {
        let mut columns = paired(runs);
        let standing = |column: &Column| (mean(&column.rates), mean(&column.scores));
        columns.sort_by(|a, b| standing(b).partial_cmp(&standing(a)).unwrap_or(std::cmp::Ordering::Equal));
        let labels = labels(runs);
        let place = |run: usize| Place {
            rank: None,
            name: runs[run].0.to_owned(),
            label: labels[run].clone(),
            verdicts: runs[run].1.verdicts(),
            pass_rate: None,
            score: None,
            cost_usd: runs[run].1.info.money.cost_usd,
            against_first: None,
            against_previous: None,
            score_against_first: None,
        };
        let ranked = columns.iter().enumerate().map(|(position, own)| {
            let (first, previous) = position.checked_sub(1).map(|above| (&columns[0], &columns[above])).unzip();
            Place {
                rank: Some(1 + columns.iter().filter(|other| standing(other) > standing(own)).count()),
                pass_rate: Some(mean(&own.rates)),
                score: Some(mean(&own.scores)),
                against_first: first.and_then(|first| against(&own.rates, &first.rates)),
                against_previous: previous.and_then(|previous| against(&own.rates, &previous.rates)),
                score_against_first: first.and_then(|first| against(&own.scores, &first.scores)),
                ..place(own.run)
            }
        });
        let unranked = (0..runs.len()).filter(|&run| columns.iter().all(|column| column.run != run)).map(place);
        let paired_cases = columns.first().map_or(0, |first| first.sides.len());
        let split = |case: usize| {
            let differs = columns.iter().any(|own| own.rates[case] != columns[0].rates[case]);
            differs.then(|| Split(columns.iter().map(|own| own.sides[case].clone()).collect()))
        };
        let (ranking, cases) = (ranked.chain(unranked).collect(), (0..paired_cases).filter_map(split).collect());
        Self { paired_cases, ranking, warnings: warnings(runs, paired_cases), cases }
    }

    pub(crate) fn ranked_labels(&self) -> Vec<&str> {
        self.ranking.iter().filter(|place| place.rank.is_some()).map(|place| place.label.as_str()).collect()
    }

    pub(crate) fn into_places(self) -> Vec<Place> {
        self.ranking
    }

    pub(crate) fn conclusion(&self) -> String {
        let Some(first) = self.ranking.first().filter(|first| first.rank.is_some()) else {
            return "No case is the same and measured in the runs, so they cannot be ranked.".to_owned();
        };
        let gaps = Vec::from_iter(self.ranking.iter().filter_map(|place| place.against_first.as_ref()));
        let is_level = self.ranking.get(1).is_some_and(|second| second.rank == first.rank);
        let lead = match gaps.iter().filter(|gap| gap.within_noise).count() {
            near if is_level => format!("shares the first place, and is within noise of {}", count(near, "other run")),
            _ if gaps.is_empty() => "is the only run that was measured".to_owned(),
            0 => "leads the others beyond noise".to_owned(),
            near => format!("comes first, but is within noise of {}", count(near, "other run")),
        };
        format!("On {}, {} {lead}.", count(self.paired_cases, "paired case"), first.label)
    }

    /// `named` gives the words for a run's verdicts.
    pub(crate) fn table_of_runs(&self, named: fn(&str) -> String) -> Table {
        let percent = |share: Option<f64>| share.map(|share| format!("{:.0}%", share * 100.0)).unwrap_or_default();
        let row = |place: &Place| {
            vec![
                place.rank.map_or_else(|| "-".to_owned(), |rank| rank.to_string()),
                place.label.clone(),
                percent(place.pass_rate),
                place.against_first.as_ref().map(Difference::in_brief).unwrap_or_default(),
                percent(place.score),
                amount(place.cost_usd),
                named(&movement([place.verdicts])),
                place.name.clone(),
            ]
        };
        let header =
            ["Rank", "What differs", "Pass", "Against the first (95%)", "Score", "Cost", "All its cases", "Run"];
        Table {
            title: "Ranking".to_owned(),
            header: header.map(str::to_owned).into(),
            rows: self.ranking.iter().map(row).collect(),
        }
    }

    pub(crate) fn tables(&self) -> Vec<Table> {
        let letter = |position: usize| format!("#{}", position + 1);
        let split = |SplitRow { case_id, question, verdicts }| {
            let cells = verdicts.iter().map(|counts| movement([*counts]));
            [case_id].into_iter().chain(cells).chain([excerpt(&question, 60)]).collect()
        };
        let cases = self.cases.first().map(|first| Table {
            title: format!("Where they differ ({}), in that order", self.cases.len()),
            header: ["Case".to_owned()]
                .into_iter()
                .chain((0..first.0.len()).map(letter))
                .chain(["Question".to_owned()])
                .collect(),
            rows: self.cases.iter().map(Split::row).map(split).collect(),
        });
        [self.table_of_runs(str::to_owned)].into_iter().chain(cases).collect()
    }
}

/// A run that measured under half as many cases as another is left out, so that the others are ranked on most of theirs.
fn paired(runs: &[(&str, &GradedRun)]) -> Vec<Column> {
    let by_suite = runs.iter().any(|(_, graded)| graded.suites.len() > 1);
    let sides = Vec::from_iter(runs.iter().map(|(_, graded)| pairing::sides(graded)));
    let measured = |run: usize| {
        let mut seen = HashMap::<_, u32>::new();
        let keyed = sides[run].iter().map(|side| {
            let content = side.key(by_suite, |case| case.content);
            ((content, *seen.entry(content).and_modify(|twins| *twins += 1).or_default()), side)
        });
        (run, keyed.filter(|(_, side)| side.rates().is_some()).collect::<IndexMap<_, _>>())
    };
    let mut all = Vec::from_iter((0..runs.len()).map(measured).filter(|(_, cases)| !cases.is_empty()));
    let most = all.iter().map(|(_, cases)| cases.len()).max().unwrap_or(0);
    all.retain(|(_, cases)| 2 * cases.len() >= most);
    let firsts = all.first().into_iter().flat_map(|(_, cases)| cases.keys().copied());
    let shared: Vec<_> = firsts.filter(|key| all.iter().all(|(_, cases)| cases.contains_key(key))).collect();
    all.retain(|_| !shared.is_empty());
    let column = |(run, cases): (usize, IndexMap<_, &Side>)| {
        let sides: Vec<_> = shared.iter().filter_map(|key| cases.get(key).copied().cloned()).collect();
        let rates: Vec<_> = sides.iter().filter_map(Side::rates).collect();
        let scores = sides.iter().zip(&rates).map(|(side, rates)| side.scores().unwrap_or(*rates)).collect();
        Column { run, sides, rates, scores }
    };
    all.into_iter().map(column).collect()
}

fn warnings(runs: &[(&str, &GradedRun)], paired: usize) -> Vec<String> {
    let most = runs.iter().map(|(_, graded)| pairing::sides(graded).len()).max().unwrap_or(0);
    let undecided = runs.iter().any(|(_, graded)| graded.verdicts().undecided > 0);
    let warnings = [
        (paired > 0 && paired < most).then(|| {
            format!(
                "only {paired} of {most} cases are the same and measured in every run, and the ranking rests on those"
            )
        }),
        runs.iter()
            .any(|(_, graded)| graded.sums.is_ruled != runs[0].1.sums.is_ruled)
            .then(|| "only some of the runs have rulings, which can account for a difference".to_owned()),
        different_judges(runs.iter().map(|(_, graded)| *graded)),
        runs.iter()
            .any(|(_, graded)| graded.info.reused_from.is_some())
            .then(|| "answers that were reused are not in the costs".to_owned()),
        undecided.then(|| "cases awaiting a ruling count as not passing, so rulings may change the order".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}
