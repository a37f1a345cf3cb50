//! Where a judge's replies are kept: in a run of its own, under `judge/` in the run that it judges.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Run, Store};

use crate::candidate::ApiSpec;
use crate::exam::{Entry, History, Ledger, Paper, Plan, Record};
use crate::grade::{Checks, Key, Rubric, Sources};
use crate::store::{Draft, Hold, Journal, RunFolder, StoreError, StoredKey, write_atomically};
use crate::suite::Selection;
use crate::support::{Error, Packed, clock, digest};

/// Marks a run whose votes were counted.
const CLOSED: &str = "closed";

pub enum JudgeRun {
    OnDisk(Box<(RunFolder, Journal)>),
    /// A judge's questions show what is checked, so those of a sealed run are never written down.
    InMemory(Box<(Ledger, History)>),
}

impl JudgeRun {
    /// Goes on with an unfinished run of the same findings by the same judge, or else begins one.
    /// `judge` tells one from another where the plan does not.
    pub fn open(run: &Run, paper: Arc<Paper>, plan: Plan, judge: Option<String>) -> Result<(Self, Ledger), Error> {
        if run.is_of_sealed_exam() {
            return Ok(Self::in_memory(&paper, &plan));
        }
        let folder = Self::folder(run, paper, plan, judge)?;
        let (journal, ledger) = folder.hold(Hold::Engine)?;
        Ok((Self::OnDisk(Box::new((folder, journal))), ledger))
    }

    pub fn in_memory(paper: &Arc<Paper>, plan: &Plan) -> (Self, Ledger) {
        let ledger = || Ledger::new(Arc::clone(paper), plan);
        (Self::InMemory(Box::new((ledger(), History::blank(&ledger())))), ledger())
    }

    pub fn folder(run: &Run, paper: Arc<Paper>, plan: Plan, judge: Option<String>) -> Result<RunFolder, Error> {
        let identity = digest::of_json(&(&paper, plan.instrument.to_string(), plan.samples, judge));
        let path = |number: usize| run.folder.path().join("judge").join(format!("{}-{number}", &identity[..12]));
        let path: PathBuf = (1..).map(path).find(|path| !Self::is_closed(path)).unwrap_or_default();
        Ok(match RunFolder::open(&path) {
            Err(StoreError::NoRun(_)) => {
                let rubric = Rubric { turns: vec![Checks::default()], ..Rubric::default() };
                let key = StoredKey::Open(Key {
                    suites: vec![Sources::default(); paper.suites.len()],
                    rubrics: vec![Packed::new(&rubric); paper.cases.len()],
                    ..Key::default()
                });
                RunFolder::create(Some(&path), Draft { plan, paper, key, selection: Selection::default() })?
            }
            opened => opened?,
        })
    }

    pub fn is_closed(folder: &Path) -> bool {
        folder.join(CLOSED).exists()
    }

    pub fn mark_closed(folder: &Path) -> Result<(), Error> {
        Ok(write_atomically(&folder.join(CLOSED), |_| Ok(()))?)
    }

    pub fn history(&mut self) -> Result<History, Error> {
        match self {
            Self::OnDisk(kept) => Ok(kept.0.history()?.0),
            Self::InMemory(kept) => Ok(std::mem::take(&mut kept.1)),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::OnDisk(kept) = self { Some(kept.0.path()) } else { None }
    }

    /// No other judge's run of the same run has it.
    pub fn name(&self) -> String {
        match self {
            Self::OnDisk(kept) => kept.0.path().file_name().unwrap_or_default().display().to_string(),
            Self::InMemory(_) => clock::now().to_string(),
        }
    }

    /// The folders of all judges that have worked on `run`.
    fn folders_in(run: &Run) -> impl Iterator<Item = RunFolder> {
        let entries = std::fs::read_dir(run.path().join("judge")).into_iter().flatten().flatten();
        entries.filter_map(|entry| RunFolder::open(&entry.path()).ok())
    }

    /// What they have cost beyond what the run's `history` has, as after a kill or a `--check`.
    fn unrecorded_cost(run: &Run, history: &History, judge: &ApiSpec) -> Result<f64, Error> {
        let of_one = |folder: RunFolder| {
            let ((own, ledger), name) = (folder.history()?, folder.path().file_name().unwrap_or_default());
            let price = folder.plan().instrument.model().and_then(|model| match &judge.model {
                Some(other) if *other != model.name => ApiSpec::default().price_of(model, Some(&ledger)),
                _ => judge.price_of(model, Some(&ledger)),
            });
            let recorded = history.spent.get(&*name.to_string_lossy()).into_iter().flat_map(|spent| &spent.amounts);
            Ok((own.known_cost(price.as_ref()) - recorded.filter_map(|(_, amount)| *amount).sum::<f64>()).max(0.0))
        };
        Self::folders_in(run).map(of_one).sum()
    }

    /// Whether the latest judge has given replies that were never counted.
    pub fn is_cut_off(run: &Run) -> bool {
        let has_replies = |folder: RunFolder| {
            folder.history().is_ok_and(|(own, _)| own.seats.iter().any(|seat| !seat.turns.is_empty()))
        };
        let latest =
            Self::folders_in(run).max_by_key(|folder| folder.path().metadata().and_then(|its| its.modified()).ok());
        latest.filter(|folder| !Self::is_closed(folder.path())).is_some_and(has_replies)
    }

    /// Where the raw replies are, as the end of a sentence.
    pub fn whereabouts(&self) -> String {
        match self {
            Self::OnDisk(_) => format!("; see judge/{} in the run folder", self.name()),
            Self::InMemory(_) => String::new(),
        }
    }

    pub fn close(self) -> Result<(), Error> {
        match self {
            Self::OnDisk(kept) => Self::mark_closed(kept.0.path()),
            Self::InMemory(_) => Ok(()),
        }
    }
}

impl Run {
    /// What all its sessions and judges have cost, as far as that is known. The specs may give new prices.
    pub(crate) fn spent(&self, spec: &ApiSpec, judge: &ApiSpec) -> Result<f64, Error> {
        let (history, ledger) = self.folder.history()?;
        let price = self.folder.plan().instrument.model().and_then(|model| spec.price_of(model, Some(&ledger)));
        Ok(history.known_cost(price.as_ref()) + JudgeRun::unrecorded_cost(self, &history, judge)?)
    }
}

impl Store for JudgeRun {
    fn save(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        match self {
            Self::OnDisk(kept) => kept.1.write(records),
            Self::InMemory(kept) => {
                let (ledger, history) = &mut **kept;
                records.into_iter().for_each(|event| history.add(ledger, Entry { at: 0.0, event }));
                Ok(())
            }
        }
    }

    fn sync(&mut self) -> Result<(), StoreError> {
        if let Self::OnDisk(kept) = self { kept.1.sync() } else { Ok(()) }
    }
}
