//! What the questions of a judge's run are about. Rulings may be made meanwhile, so that cannot be worked out again.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::exam::{FindingKind, Seat};
use crate::grade::GradedRun;
use crate::review::CaseFinding;
use crate::review::judge::{Ballots, Briefs, Place, Request};
use crate::store::{FORMAT, RunFolder, StoreError, damaged, refuse_link, write_atomically};
use crate::support::{Error, input, json, limits};

const FILE: &str = "findings.json";

#[derive(Serialize, Deserialize)]
pub struct Asked {
    version: u32,
    pub judge: Addressee,
    /// For each question.
    pub findings: Vec<Vec<Name>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressee {
    /// Whoever answers in sequential mode.
    InSteps { by: String, quotations: bool },
    /// The judge with this hash.
    Known(String),
}

#[derive(Serialize, Deserialize)]
pub struct Name {
    #[serde(flatten)]
    pub on: Target,
    /// Of all that was sent on it.
    pub brief_sha256: String,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub seat: Seat,
    turn: usize,
    answer_sha256: String,
    kind: FindingKind,
    term: String,
}

impl Target {
    pub fn of(target: CaseFinding<'_>) -> Self {
        let (seat, turn, answer_sha256) = (target.case.seat(), target.turn(), target.answer_sha256().to_owned());
        Self { seat, turn, answer_sha256, kind: target.finding.kind, term: target.finding.term.clone() }
    }
}

impl Asked {
    pub fn of(judge: Addressee, briefs: &Briefs, requests: &[Request]) -> Self {
        let name =
            |&place: &Place| Name { on: Target::of(place.of(&briefs.graded)), brief_sha256: briefs.sha256(place) };
        Self {
            version: FORMAT,
            judge,
            findings: requests.iter().map(|request| request.places.iter().map(name).collect()).collect(),
        }
    }

    /// `None` if the folder has none.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE);
        if !path.exists() || !folder.parent().is_some_and(|parent| parent.ends_with("judge")) {
            return Ok(None);
        }
        refuse_link(&path)?;
        let asked: Self = json::parse_stored(&input::read_bytes(&path, limits::TRANSCRIPT)?)
            .map_err(|error| damaged(&path, error.to_string()))?;
        if asked.version > FORMAT {
            Err(StoreError::Newer { path, version: asked.version }.into())
        } else {
            Ok(Some(asked))
        }
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        Ok(write_atomically(&folder.join(FILE), |out| json::write_pretty(out, self))?)
    }

    /// Counts the replies in `folder`, and gives a line for each that is of no use.
    pub fn count(&self, folder: &RunFolder, graded: &GradedRun, ballots: &mut Ballots) -> Result<Vec<String>, Error> {
        let places: HashMap<Target, Place> =
            Place::all(graded).map(|place| (Target::of(place.of(graded)), place)).collect();
        let (seats, mut unusable) = (folder.history()?.0.seats, Vec::new());
        for (names, seats) in self.findings.iter().zip(seats.chunks(folder.plan().samples.get() as usize)) {
            // An answer that was asked for again meanwhile is not the one that was judged.
            let Some(places) = names.iter().map(|name| places.get(&name.on).copied()).collect() else { continue };
            let complaints = ballots.count(graded, &[Request { places, complaint: None }], seats, seats.len());
            unusable.extend(complaints.into_iter().map(|complaint| complaint.line));
        }
        Ok(unusable)
    }
}
