//! Making and opening a run folder.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::journal::{self, End, Line};
use super::{FORMAT, Hold, Journal, Lock, Lockbox, REPORT, Seats, StoreError, damaged, frame, refuse_link};
use crate::exam::{Billing, Entry, History, Ledger, Paper, Plan, Record};
use crate::grade::{Key, Library};
use crate::suite::Selection;
use crate::support::{clock, input, json, limits, os, sha256};

const MANIFEST: &str = "run.json";
/// The manifest's name until all else is on disk. It marks a creation that was cut short.
const UNFINISHED: &str = "run.json.new";
pub(super) const PAPER: &str = "paper.json";
const KEY: &str = "key.json";
const TEXTS: &str = "texts.json";
const JOURNAL: &str = "journal.jsonl";

/// The answer key as a run folder keeps it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredKey {
    Open(Key),
    Sealed(Lockbox),
}

/// A run that has no folder yet.
#[derive(Debug)]
pub struct Draft {
    pub plan: Plan,
    pub paper: Arc<Paper>,
    pub key: StoredKey,
    pub selection: Selection,
}

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    created_by: String,
    created_at: f64,
    plan: Plan,
    /// Where the suites were, as it was typed. Only `--only-failed` looks there again.
    selection: Selection,
    paper_sha256: String,
    key_sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    texts_sha256: Option<String>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
    #[serde(default)]
    created_by: String,
}

/// A run on disk. It needs nothing outside its folder. With `()` for `P`, its paper has not been read.
#[derive(Debug)]
pub struct RunFolder<P = Arc<Paper>> {
    path: PathBuf,
    manifest: Arc<Manifest>,
    /// The manifest's hash, which the journal's first line repeats.
    id: String,
    paper: P,
}

impl<P> RunFolder<P> {
    fn holding<Q>(&self, paper: Q) -> RunFolder<Q> {
        RunFolder { path: self.path.clone(), manifest: Arc::clone(&self.manifest), id: self.id.clone(), paper }
    }

    pub fn without_paper(&self) -> RunFolder<()> {
        self.holding(())
    }

    /// Absolute, so that commands which name it run from anywhere.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn plan(&self) -> &Plan {
        &self.manifest.plan
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn journal_path(&self) -> Result<PathBuf, StoreError> {
        let path = self.path.join(JOURNAL);
        refuse_link(&path)?;
        if path.exists() { Ok(path) } else { Err(StoreError::NoJournal(path)) }
    }
}

impl RunFolder<()> {
    pub fn at(path: &Path) -> Result<Self, StoreError> {
        let file = path.join(MANIFEST);
        if !file.exists() {
            return Err(StoreError::NoRun(path.to_owned()));
        }
        let bytes = read(&file)?;
        let Versioned { version, created_by } = parse(&file, &bytes, "")?;
        if version > FORMAT {
            return Err(StoreError::Newer { path: file, version });
        }
        let manifest = parse(&file, &bytes, &created_by)?;
        let path = std::path::absolute(path).map_err(StoreError::reading(path))?;
        Ok(Self { path, manifest, id: sha256(bytes.trim_ascii()), paper: () })
    }

    pub fn with_paper(&self) -> Result<RunFolder, StoreError> {
        let path = self.path.join(PAPER);
        let mut paper: Paper = parse(&path, &self.paper_bytes()?, &self.manifest.created_by)?;
        if !paper.is_sound() || self.plan().seats(paper.cases.len()) > limits::SEATS {
            return Err(damaged(&path, "its cases do not fit together"));
        }
        paper.cases.iter_mut().for_each(|case| case.turns.shrink_to_fit());
        Ok(self.holding(Arc::new(paper)))
    }

    pub(super) fn paper_bytes(&self) -> Result<Vec<u8>, StoreError> {
        verified(&self.path.join(PAPER), &self.manifest.paper_sha256)
    }
}

impl RunFolder {
    /// Writes a new run, in `path` or under `.viva/runs`. A run is there whole or not at all.
    pub fn create(path: Option<&Path>, draft: Draft) -> Result<Self, StoreError> {
        Self::create_with(path, draft, [])
    }

    /// The same, for a run that begins with `entries` in its journal.
    pub fn create_with(
        path: Option<&Path>,
        Draft { plan, paper, mut key, selection }: Draft,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Result<Self, StoreError> {
        let path = path.map_or_else(new_folder, |path| Ok(path.to_owned()))?;
        fs::create_dir_all(&path).map_err(StoreError::writing(&path))?;
        let path = std::path::absolute(&path).map_err(StoreError::writing(&path))?;
        let _turn = Lock::turn(&path)?;
        Self::check_vacant(&path)?;

        let library =
            if let StoredKey::Open(key) = &mut key { std::mem::take(&mut key.library) } else { Library::default() };
        let texts_json = (!library.documents.is_empty()).then(|| json::compact(&library));
        let (paper_json, key_json) = (json::compact(&paper), json::compact(&key));
        let manifest = Manifest {
            version: FORMAT,
            created_by: concat!("viva ", env!("CARGO_PKG_VERSION")).to_owned(),
            created_at: clock::now(),
            plan,
            selection,
            paper_sha256: sha256(&paper_json),
            key_sha256: sha256(&key_json),
            texts_sha256: texts_json.as_ref().map(sha256),
        };
        let manifest_json = json::compact(&manifest);
        let id = sha256(&manifest_json);
        let mut journal = journal::first_line(&id);
        let crc = frame::verify(&journal, 0).unwrap_or_default();
        let is_readable = |json: &&String| {
            json.len() <= limits::TRANSCRIPT && !json::is_deeper_than(json.as_bytes(), limits::STORED_DEPTH)
        };
        if journal::write_lines(&mut journal, entries, crc).is_none()
            || ![&paper_json, &key_json].into_iter().chain(&texts_json).all(|json| is_readable(&json))
        {
            return Err(StoreError::Unstorable(path));
        }
        let mut files = vec![
            (UNFINISHED, manifest_json.as_bytes()),
            (PAPER, paper_json.as_bytes()),
            (KEY, key_json.as_bytes()),
            (JOURNAL, &journal),
        ];
        files.extend(texts_json.as_ref().map(|json| (TEXTS, json.as_bytes())));
        let write = |(name, bytes): &(&str, &[u8])| {
            let file = path.join(name);
            refuse_link(&file)?;
            let written = File::create(&file).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
            written.map_err(StoreError::writing(&file))
        };
        files
            .iter()
            .try_for_each(write)
            .inspect_err(|_| files.iter().rev().for_each(|(name, _)| drop(fs::remove_file(path.join(name)))))?;
        fs::rename(path.join(UNFINISHED), path.join(MANIFEST))
            .and_then(|()| os::sync_folder(&path))
            .map_err(StoreError::writing(&path))?;
        // The folder's own name, and those of the folders made for it. Some may not be ours to open.
        path.ancestors().skip(1).take(3).for_each(|above| drop(os::sync_folder(above)));
        Ok(Self { path, manifest: Arc::new(manifest), id, paper })
    }

    pub fn open(path: &Path) -> Result<Self, StoreError> {
        RunFolder::at(path)?.with_paper()
    }

    /// When the run in `path` was made; `None` if it holds no run.
    pub(super) fn created_at(path: &Path) -> Option<f64> {
        let manifest: Option<serde_json::Value> = serde_json::from_slice(&read(&path.join(MANIFEST)).ok()?).ok();
        Some(manifest.and_then(|manifest| manifest["created_at"].as_f64()).unwrap_or(f64::MAX))
    }

    /// Whether a file of this name is one that a run cannot do without.
    pub fn is_own_file(path: &Path) -> bool {
        [MANIFEST, PAPER, KEY, TEXTS, JOURNAL].iter().any(|name| path.ends_with(name))
    }

    pub fn key(&self) -> Result<StoredKey, StoreError> {
        let path = self.path.join(KEY);
        match read_verified(&path, &self.manifest.key_sha256, &self.manifest.created_by)? {
            StoredKey::Open(key) if !key.fits(&self.paper) => Err(damaged(&path, "it is not this paper's key")),
            key => Ok(key),
        }
    }

    /// `None` if the run was made without one.
    pub fn library(&self) -> Result<Option<Library>, StoreError> {
        let Manifest { texts_sha256, created_by, .. } = &*self.manifest;
        texts_sha256.as_ref().map(|expected| read_verified(&self.path.join(TEXTS), expected, created_by)).transpose()
    }

    /// Takes the run for writing, and says where it stands.
    pub fn hold(&self, hold: Hold) -> Result<(Journal, Ledger), StoreError> {
        let path = self.journal_path()?;
        let mut ledger = self.blank_ledger();
        let lock = Lock::take(&self.path, hold)?;
        let journal = Journal::open(path, &self.id, lock, |entry| ledger.apply(&entry.event))?;
        Ok((journal, ledger))
    }

    /// Folds the journal into a value, without a lock and without changing anything.
    pub fn fold<T>(
        &self,
        blank: impl Fn(&Ledger) -> T,
        add: impl Fn(&mut T, &Ledger, Entry),
    ) -> Result<(T, Ledger), StoreError> {
        self.fold_lines(blank, |folded, ledger, entry, _| add(folded, ledger, entry))
    }

    fn fold_lines<T>(
        &self,
        blank: impl Fn(&Ledger) -> T,
        add: impl Fn(&mut T, &Ledger, Entry, Line),
    ) -> Result<(T, Ledger), StoreError> {
        let path = self.journal_path()?;
        let attempt = || {
            let file = File::open(&path).map_err(StoreError::reading(&path))?;
            let mut ledger = self.blank_ledger();
            let mut folded = blank(&ledger);
            journal::read(&file, (&path, &self.id), End::default(), |entry, line| {
                ledger.apply(&entry.event).map(|()| add(&mut folded, &ledger, entry, line))
            })?;
            // What was read is about to be acknowledged. A read-only medium has nothing to sync.
            let _ = file.sync_data();
            Ok((folded, ledger))
        };
        // A writer that mends a torn line under our eyes looks like damage, once.
        attempt().or_else(|error| if matches!(error, StoreError::DamagedLine { .. }) { attempt() } else { Err(error) })
    }

    /// All that the run holds, without a lock.
    pub fn history(&self) -> Result<(History, Ledger), StoreError> {
        self.fold(History::blank, History::add)
    }

    /// The same, with the seats apart. They stay in the journal.
    pub fn history_by_seat(&self) -> Result<(History, Seats, Ledger), StoreError> {
        let blank = |_: &Ledger| (History::default(), Vec::new(), Vec::new());
        let ((history, lines, sessions), ledger) =
            self.fold_lines(blank, |(history, lines, sessions), ledger, entry, line| {
                if let Record::Opened(session) = &entry.event {
                    sessions.push((line.start, Billing::of(session)));
                }
                lines.extend(history.add_to_run(ledger, entry).map(|(position, _)| (position as u32, line)));
            })?;
        Ok((history, Seats::new(self.journal_path()?, lines, sessions)?, ledger))
    }

    /// Where the run stands, without a lock.
    pub fn ledger(&self) -> Result<Ledger, StoreError> {
        self.fold(|_| (), |(), _, _| ()).map(|((), ledger)| ledger)
    }

    fn blank_ledger(&self) -> Ledger {
        Ledger::new(Arc::clone(&self.paper), self.plan())
    }

    /// The journal only grows, so this tells whether the run has changed.
    pub fn journal_length(&self) -> Option<u64> {
        fs::metadata(self.path.join(JOURNAL)).ok().map(|file| file.len())
    }

    pub fn report_path(&self) -> PathBuf {
        self.path.join(REPORT)
    }

    pub fn selection(&self) -> &Selection {
        &self.manifest.selection
    }

    pub fn paper(&self) -> &Arc<Paper> {
        &self.paper
    }

    pub fn started_at(&self) -> f64 {
        self.manifest.created_at
    }

    /// The same for all runs of the same questions, prompts and checks.
    pub fn exam_sha256(&self) -> String {
        sha256(format!("{}{}", self.manifest.paper_sha256, self.manifest.key_sha256))
    }
    pub fn check_vacant(folder: &Path) -> Result<(), StoreError> {
        if Self::is_in(folder) {
            return Err(StoreError::HoldsRun(folder.to_owned()));
        }
        let mut taken =
            [PAPER, KEY, TEXTS, JOURNAL, REPORT].into_iter().map(|name| folder.join(name)).filter(|path| path.exists());
        match taken.next() {
            Some(path) if !folder.join(UNFINISHED).exists() => Err(StoreError::InTheWay(path)),
            _ => Ok(()),
        }
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, StoreError> {
    refuse_link(path)?;
    input::read_bytes(path, limits::TRANSCRIPT).map_err(|error| damaged(path, format!("it {}", error.flaw.problem)))
}

fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8], made_by: &str) -> Result<T, StoreError> {
    json::parse_stored(bytes).map_err(|error| match json::unknown_name(&error) {
        Some(name) => StoreError::Unknown { path: path.to_owned(), name, made_by: made_by.to_owned() },
        None => damaged(path, error.to_string()),
    })
}

fn read_verified<T: DeserializeOwned>(path: &Path, expected: &str, made_by: &str) -> Result<T, StoreError> {
    parse(path, &verified(path, expected)?, made_by)
}

fn verified(path: &Path, expected: &str) -> Result<Vec<u8>, StoreError> {
    let bytes = read(path)?;
    if sha256(bytes.trim_ascii()) != expected {
        return Err(damaged(path, "it has changed since the run began"));
    }
    Ok(bytes)
}

/// Where runs go unless `--run-dir` says otherwise.
pub const RUNS: &str = ".viva/runs";

/// Makes a new folder whose name sorts after those of all earlier runs.
fn new_folder() -> Result<PathBuf, StoreError> {
    let runs = Path::new(RUNS);
    fs::create_dir_all(runs).map_err(StoreError::writing(runs))?;
    loop {
        let folder = runs.join(clock::format(clock::now(), "%Y%m%d-%H%M%S-%3f"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder.clone()).map_err(StoreError::writing(&folder)),
        }
    }
}
