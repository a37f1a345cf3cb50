//! Paying once for a ruling on the same finding of the same answer, in whatever run or sample.

use std::collections::HashMap;

use crate::review::judge::{Briefs, Place, Vote};
use crate::store::Judged;
use crate::support::count;

#[derive(Default)]
pub struct Memory {
    /// `None` if nothing is recalled or kept.
    judged: Option<Judged>,
    hashes: Vec<(Place, String)>,
    known: HashMap<String, Vote>,
}

impl Memory {
    /// Also gives the findings that have to be asked about.
    pub fn recall(judged: Option<Judged>, briefs: &Briefs, places: &[Place], again: bool) -> (Self, Vec<Place>) {
        let Some(judged) = judged else { return (Self::default(), places.to_vec()) };
        let hashes: Vec<_> = places.iter().map(|&place| (place, briefs.sha256(place))).collect();
        let mut first = HashMap::new();
        hashes.iter().for_each(|(place, sha256)| _ = first.entry(sha256.as_str()).or_insert(*place));
        let fits = |sha256: &str, vote: &Vote| {
            let target = first.get(sha256).map(|place| place.of(&briefs.graded));
            // A finding that has a ruling is due because that ruling is not wanted.
            target
                .is_some_and(|target| !again && target.finding.settled_by.is_none() && target.said().holds(&vote.quote))
        };
        let known: HashMap<String, Vote> = judged.read().filter(|(sha256, vote)| fits(sha256, vote)).collect();
        let is_new =
            |(place, sha256): &&(Place, String)| first[sha256.as_str()] == *place && !known.contains_key(sha256);
        let to_ask = hashes.iter().filter(is_new).map(|(place, _)| *place).collect();
        (Self { judged: Some(judged), hashes, known }, to_ask)
    }

    /// Keeps the new votes. Gives them together with those that were not asked for, and lines that say so.
    pub fn complete(mut self, new: Vec<(Place, Vote)>) -> (Vec<(Place, Vote)>, Vec<String>) {
        let Some(judged) = self.judged else { return (new, Vec::new()) };
        let (asked, new) = (new.len(), HashMap::<Place, Vote>::from_iter(new));
        let new: Vec<_> =
            self.hashes.iter().filter_map(|(place, sha256)| Some((sha256.clone(), new.get(place)?.clone()))).collect();
        let mut lines = Vec::from_iter(
            judged.add(&new).err().map(|error| format!("note: later runs will pay for these rulings again: {error}")),
        );
        self.known.extend(new);
        let all: Vec<_> =
            self.hashes.iter().filter_map(|(place, sha256)| Some((*place, self.known.get(sha256)?.clone()))).collect();
        if let recalled @ 1.. = all.len() - asked {
            lines.push(format!("{} cost nothing, since it had judged the same before.", count(recalled, "ruling")));
        }
        (all, lines)
    }
}
