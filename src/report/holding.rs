//! The share of conversations that still hold after each turn.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::headline::percentages;
use super::stats;
use crate::grade::{self, CaseResult};
use crate::support::listed;

/// How the conversations stand after one turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Holding {
    /// From 1.
    pub turn: u32,
    /// How many held until this turn, and had it.
    pub asked: usize,
    /// How many of those have their first failed finding in it.
    pub broke: usize,
    /// The share without a failed finding. One that ended earlier while it held counts only for the turns that it had.
    pub share: f64,
    /// The same if every open finding fails.
    pub share_if_open_fails: f64,
    /// Under `--repeat`: at 95%, from below the second share to above the first.
    pub interval: Option<[f64; 2]>,
}

/// One conversation.
struct Course<'a> {
    case_id: &'a str,
    turns: u32,
    broke: [Option<u32>; 2],
}

impl Course<'_> {
    /// `None` if it ended before that turn, and held.
    fn holds_after(&self, turn: u32, reading: usize) -> Option<bool> {
        if self.broke[reading].is_some_and(|broke| broke <= turn) {
            Some(false)
        } else {
            (self.turns >= turn).then_some(true)
        }
    }
}

/// Kaplan and Meier's estimate, over the cases that have several turns.
pub fn curve<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Vec<Holding> {
    let mut is_repeated = false;
    let course = |case: &'a CaseResult| {
        let grade::Course { turns, broke } = **case.course.as_ref()?;
        is_repeated |= case.sample.is_some();
        Some(Course { case_id: &case.case_id, turns, broke })
    };
    let courses = Vec::from_iter(cases.filter_map(course));
    let (mut shares, mut points) = ([1.0; 2], Vec::new());
    let mut going: Vec<&Course<'_>> = courses.iter().collect();
    for turn in 1..=courses.iter().map(|course| course.turns.max(course.broke[0].unwrap_or(0))).max().unwrap_or(0) {
        going.retain(|course| course.holds_after(turn, 0).is_some() && course.holds_after(turn - 1, 0) == Some(true));
        let [(asked, broke), _] = [0, 1].map(|reading| {
            let standing = going.iter().filter(|course| course.holds_after(turn - 1, reading) == Some(true));
            let (asked, broke) =
                (standing.clone().count(), standing.filter(|course| course.broke[reading] == Some(turn)).count());
            shares[reading] *= 1.0 - broke as f64 / asked.max(1) as f64;
            (asked, broke)
        });
        let (share, share_if_open_fails) = (shares[0], shares[1].min(shares[0]));
        let interval = is_repeated.then(|| {
            let size = effective_size(&courses, turn);
            [stats::wilson(share_if_open_fails, size)[0], stats::wilson(share, size)[1]]
        });
        points.push(Holding { turn, asked, broke, share, share_if_open_fails, interval });
    }
    points
}

/// What the conversations whose standing is known at a turn are worth, as independent trials.
fn effective_size(courses: &[Course<'_>], turn: u32) -> f64 {
    let mut by_case = IndexMap::<_, (usize, usize)>::new();
    for (case_id, holds) in courses.iter().filter_map(|course| Some((course.case_id, course.holds_after(turn, 0)?))) {
        let (holding, all) = by_case.entry(case_id).or_default();
        (*holding, *all) = (*holding + usize::from(holds), *all + 1);
    }
    stats::effective_size(&Vec::from_iter(by_case.into_values())).1
}

pub fn in_words(points: &[Holding]) -> String {
    listed(points.iter().map(|point| percentages([point.share_if_open_fails, point.share])))
}
