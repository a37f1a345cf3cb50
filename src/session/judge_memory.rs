//! Paying once for a ruling on the same finding of the same answer, in whatever run or sample.

use std::collections::HashMap;
use std::path::Path;

use super::{Addressee, Asked, JudgeRun, Target};
use crate::review::judge::{Ballots, Briefs, Place, Request, Vote};
use crate::store::{Judged, RunFolder, runs_in};
use crate::support::{Error, count};

#[derive(Default)]
pub struct Memory {
    /// The judge's hash. `None` if nothing is recalled or kept.
    judge: Option<String>,
    hashes: Vec<(Place, String)>,
    known: HashMap<String, Vote>,
}

impl Memory {
    pub fn recall(judge: Option<String>, briefs: &Briefs, places: &[Place], again: bool) -> Self {
        let Some(judge) = judge else { return Self::default() };
        let hashes: Vec<_> = places.iter().map(|&place| (place, briefs.sha256(place))).collect();
        let by_hash: HashMap<_, _> = hashes.iter().map(|(place, sha256)| (sha256, place.of(&briefs.graded))).collect();
        // A finding that has a ruling is due because that ruling is not wanted.
        let fits = |(sha256, vote): &(String, Vote)| {
            by_hash
                .get(sha256)
                .is_some_and(|target| !again && target.finding.settled_by.is_none() && target.said().holds(&vote.quote))
        };
        let known = Judged::of(&judge).read().filter(fits).collect();
        Self { judge: Some(judge), hashes, known }
    }

    /// Those of `places` that have to be asked about.
    pub fn unknown(&self, places: &[Place]) -> Vec<Place> {
        let mut seen = std::collections::HashSet::new();
        let new = self.hashes.iter().filter(|(_, sha256)| !self.known.contains_key(sha256) && seen.insert(sha256));
        if self.judge.is_some() { new.map(|(place, _)| *place).collect() } else { places.to_vec() }
    }

    /// Takes the votes of the judge's unfinished runs in `folder`, unless one has the very questions that are due,
    /// and can go on. It gives the runs whose votes are now kept.
    pub fn salvage(&mut self, folder: &Path, briefs: &Briefs, votes: usize) -> Result<Vec<RunFolder>, Error> {
        let Some(judge) = self.judge.clone() else { return Ok(Vec::new()) };
        let (judged, judge) = (Judged::of(&judge), Addressee::Known(judge));
        let mut own = Vec::new();
        for path in runs_in(folder).into_iter().filter(|path| !JudgeRun::is_closed(path)) {
            own.extend(Asked::read(&path)?.filter(|asked| asked.judge == judge).map(|asked| (path, asked)));
        }
        let sent =
            |asked: &Asked| Vec::from_iter(asked.findings.iter().flatten().map(|name| name.brief_sha256.clone()));
        let due = Vec::from_iter(
            briefs.requests(self.unknown(&[]).into_iter()).into_iter().flat_map(|request| request.places),
        );
        let hashes: HashMap<Place, &String> = self.hashes.iter().map(|(place, sha256)| (*place, sha256)).collect();
        if own.iter().any(|(_, asked)| sent(asked).iter().eq(due.iter().map(|place| hashes[place]))) {
            return Ok(Vec::new());
        }
        let (mut ballots, mut was_sent, mut cut_off, mut salvaged) =
            (Ballots::default(), HashMap::new(), Vec::new(), Vec::new());
        for (path, asked) in own {
            let folder = RunFolder::open(&path)?;
            asked.count(&folder, &briefs.graded, &mut ballots)?;
            // A finding that was sent in two forms has votes on both, and those cannot be told apart.
            for name in asked.findings.into_iter().flatten() {
                was_sent.entry(name.on).or_insert_with(Vec::new).push(name.brief_sha256);
            }
            cut_off.push(folder);
        }
        for (place, vote) in ballots.settled(votes) {
            let forms = was_sent.get(&Target::of(place.of(&briefs.graded)));
            let same =
                hashes.get(&place).filter(|now| forms.is_some_and(|forms| forms.iter().all(|form| form == **now)));
            salvaged.extend(same.map(|sha256| ((*sha256).clone(), vote)));
        }
        let is_kept = judged.add(&salvaged).is_ok();
        self.known.extend(salvaged);
        Ok(if is_kept { cut_off } else { Vec::new() })
    }

    /// Notes in a judge's run what it is asked, so that it can be salvaged.
    pub fn label(&self, own: &JudgeRun, briefs: &Briefs, requests: &[Request]) -> Result<(), Error> {
        let Some((judge, folder)) = self.judge.clone().zip(own.path()) else { return Ok(()) };
        Asked::of(Addressee::Known(judge), briefs, requests).write(folder)
    }

    /// Keeps the new votes. Gives them together with those that were not asked for, and lines that say so.
    pub fn complete(mut self, new: Vec<(Place, Vote)>) -> (Vec<(Place, Vote)>, Vec<String>) {
        let Some(judged) = self.judge.as_deref().map(Judged::of) else { return (new, Vec::new()) };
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
