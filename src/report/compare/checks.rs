//! What became of each check of a case, and of its score.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::movement;
use crate::exam::Verdicts;
use crate::grade::{Checklist, GradedCase, Item, Standing, checklist};
use crate::support::excerpt;

/// One check, with how many samples meet it in each run.
#[derive(Debug, Serialize)]
pub struct CheckRow {
    check: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    term: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<u32>,
    before: Verdicts,
    after: Verdicts,
}

impl CheckRow {
    /// Such as `fail → pass: must_convey "It declines."`.
    pub fn change(&self) -> String {
        format!("{}: {self}", self.movement())
    }

    pub fn movement(&self) -> String {
        movement([self.before, self.after])
    }
}

impl fmt::Display for CheckRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.turn.iter().try_for_each(|turn| write!(f, "turn {turn}, "))?;
        f.write_str(&self.check)?;
        if self.term.is_empty() { Ok(()) } else { write!(f, " \"{}\"", excerpt(&self.term, 200)) }
    }
}

/// The checklists of a case's measured samples, in each run. Neither run is without one.
pub struct Checklists<'a>([Vec<Checklist<'a>>; 2]);

impl<'a> Checklists<'a> {
    pub fn of(sides: &'a [Vec<GradedCase>; 2]) -> Option<Self> {
        let lists = sides.each_ref().map(|samples| Vec::from_iter(samples.iter().filter_map(checklist)));
        lists.iter().all(|samples| !samples.is_empty()).then_some(Self(lists))
    }

    /// The checks that stand otherwise, or in another share of the samples.
    pub fn changed(&self) -> Vec<CheckRow> {
        self.rows(|_, [a, b]| a.pass * b.total() != b.pass * a.total() || a.fail * b.total() != b.fail * a.total())
    }

    /// The requirements that every sample of both runs meets. A prohibition that does still guards against a change.
    pub fn always_met(&self) -> Vec<CheckRow> {
        let forbids = |check: &str| {
            check.starts_with("must_not_")
                || ["rules", "max_length", "must_cite_only_existing_sources", "should_trigger"].contains(&check)
        };
        self.rows(|item, sides| !forbids(&item.check) && sides.iter().all(|counts| counts.pass == counts.total()))
    }

    fn rows(&self, is_wanted: impl Fn(&Item<'_>, [Verdicts; 2]) -> bool) -> Vec<CheckRow> {
        let items: IndexSet<&Item<'_>> = self.0.iter().flatten().flat_map(IndexMap::keys).collect();
        let row = |item: &Item<'_>| {
            let sides @ [before, after] = self.0.each_ref().map(|samples| counts(item, samples));
            let Item { check, term, turn, .. } = item;
            is_wanted(item, sides).then(|| CheckRow {
                check: check.to_string(),
                term: term.to_string(),
                turn: *turn,
                before,
                after,
            })
        };
        items.into_iter().filter_map(row).collect()
    }
}

/// A sample that does not list the item does not have that fault.
fn counts<'a>(item: &Item<'a>, samples: &[Checklist<'a>]) -> Verdicts {
    let mut counts = Verdicts::default();
    for list in samples {
        *match list.get(item) {
            None | Some(Standing::Holds) => &mut counts.pass,
            Some(Standing::Open) => &mut counts.undecided,
            Some(Standing::Wording | Standing::Fails) => &mut counts.fail,
        } += 1;
    }
    counts
}
