//! A run on disk together with its key: all that it takes to grade it and rule on it.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::exam::{Record, Ruling, Rulings};
use crate::journal::{Hold, RunFolder, StoredKey, write_atomically};
use crate::report::{self, Evidence, Report};
use crate::seal::Cipher;
use crate::secret::Secret;
use crate::suite::{Key, Paper, PromptChoice, Selection};
use crate::wording::shell_path;

/// What is known of an exam's key.
pub enum Access {
    Open(Key),
    Unsealed(Key, Cipher),
    Sealed,
}

impl Access {
    /// Asks for the passphrase only if the key is sealed.
    pub fn to(
        key: StoredKey,
        paper: &Paper,
        passphrase: impl FnOnce() -> Result<Option<Secret>, Error>,
    ) -> Result<Self, Error> {
        let lockbox = match key {
            StoredKey::Open(key) => return Ok(Self::Open(key)),
            StoredKey::Sealed(lockbox) => lockbox,
        };
        let Some(passphrase) = passphrase()? else { return Ok(Self::Sealed) };
        let (key, cipher) = lockbox.open(paper, &passphrase)?;
        Ok(Self::Unsealed(key, cipher))
    }

    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Open(key) | Self::Unsealed(key, _) => Some(key),
            Self::Sealed => None,
        }
    }

    /// The test types among the cases that `covered` picks; `None` while they are sealed.
    pub fn test_types(&self, covered: impl Fn(usize) -> bool) -> Option<Vec<&str>> {
        let rubrics = self.key()?.rubrics.iter().enumerate();
        Some(rubrics.filter(|(position, _)| covered(*position)).map(|(_, rubric)| rubric.test_type.as_str()).collect())
    }
}

pub struct Run {
    pub folder: RunFolder,
    pub access: Access,
}

impl Run {
    pub fn open(folder: RunFolder, passphrase: impl FnOnce() -> Result<Option<Secret>, Error>) -> Result<Self, Error> {
        Ok(Self { access: Access::to(folder.key()?, folder.paper(), passphrase)?, folder })
    }

    /// Grades the run as it now stands.
    pub fn report(&self) -> Result<Report, Error> {
        self.report_under(|_| ())
    }

    /// Grades the run, and saves the report.
    pub fn refresh(&self) -> Result<Report, Error> {
        // No answer may come between the grading and the saving.
        let _held = self.folder.hold(Hold::Step)?;
        self.report().and_then(|report| self.save(&report).map(|_| report))
    }

    /// Grades the run as it would stand with other rulings.
    pub fn report_under(&self, change: impl FnOnce(&mut Vec<Ruling>)) -> Result<Report, Error> {
        self.check_memory()?;
        let (mut history, ledger) = self.folder.history()?;
        let mut rulings = Vec::new();
        for made in std::mem::take(&mut history.rulings) {
            match (made, &self.access) {
                (Rulings::Open(open), Access::Open(_)) => rulings.extend(open),
                (Rulings::Sealed(hidden), Access::Unsealed(_, cipher)) => {
                    rulings.extend(cipher.reveal::<Vec<Ruling>>(&hidden, RULINGS)?)
                }
                // A bot can write to its run folder, so a sealed run takes no ruling that is not sealed.
                (Rulings::Open(_), _) => history.warnings.push(
                    "the journal holds rulings that were not made with the passphrase; they are ignored".to_owned(),
                ),
                (Rulings::Sealed(_), _) => {}
            }
        }
        change(&mut rulings);
        Ok(report::build(Evidence {
            name: self.folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            run_dir: shell_path(
                std::env::current_dir()
                    .ok()
                    .and_then(|here| self.folder.path().strip_prefix(here).ok())
                    .filter(|path| path.to_str().is_some_and(|path| !path.is_empty() && !path.starts_with('-')))
                    .unwrap_or(self.folder.path()),
            ),
            is_of_sealed_exam: self.is_of_sealed_exam(),
            exam_sha256: self.folder.exam_sha256(),
            started_at: self.folder.started_at(),
            without_skill: matches!(self.folder.selection().prompt, PromptChoice::Nothing),
            plan: self.folder.plan(),
            ledger: &ledger,
            history,
            key: self.access.key(),
            rulings: &rulings,
        }))
    }

    /// A report holds an entry for every sample of every case, and is then written out.
    fn check_memory(&self) -> Result<(), Error> {
        const ENTRY: usize = 3 * size_of::<report::CaseReport>();
        let (plan, cases) = (self.folder.plan(), &self.folder.paper().cases);
        let covered = cases.iter().enumerate().filter(|(position, _)| plan.covers(*position, cases.len()));
        let bytes = plan.seats(covered.map(|(_, case)| ENTRY + 3 * case.question().len()).sum());
        if crate::limits::memory_allows(bytes) {
            return Ok(());
        }
        Err(Error::usage(
            format!(
                "a report of this run needs about {} MiB of memory, which is past the limit that viva has here",
                bytes / crate::limits::MIB
            ),
            "give it more memory, or examine fewer cases at once, with a lower --repeat or with --shard",
        ))
    }

    pub fn is_of_sealed_exam(&self) -> bool {
        !matches!(self.access, Access::Open(_))
    }

    /// Saves the report in the run folder, unless it would show a sealed exam's key there.
    pub fn save(&self, report: &Report) -> Result<Option<PathBuf>, Error> {
        if self.is_of_sealed_exam() {
            return Ok(None);
        }
        let path = self.folder.report_path();
        write_atomically(&path, |out| crate::json::write_pretty(out, report))?;
        Ok(Some(path))
    }

    /// Refuses a place for a report that would show a sealed key to the bot, or overwrite the run.
    pub fn check_may_hold_report(&self, path: &Path) -> Result<(), Error> {
        let own = self.folder.path().canonicalize().ok();
        let absolute = std::path::absolute(path).unwrap_or_default();
        let real = absolute.ancestors().find_map(|above| above.canonicalize().ok());
        let is_inside = own.zip(real).is_some_and(|(own, real)| real.starts_with(own));
        if is_inside && (self.is_of_sealed_exam() || RunFolder::is_own_file(path)) {
            let why = if self.is_of_sealed_exam() {
                "a report there would show the sealed key"
            } else {
                "that file is part of the run"
            };
            return Err(Error::usage(
                format!("{} is in the run folder, and {why}", path.display()),
                "write it elsewhere",
            ));
        }
        Ok(())
    }

    /// Refuses what only the key's holder can do.
    pub fn require_key(&self) -> Result<(), Error> {
        let fix = format!("set {}, or give --passphrase-file", crate::secret::PASSPHRASE);
        self.access
            .key()
            .map(drop)
            .ok_or_else(|| Error::usage("the exam is sealed, and this needs its passphrase", fix))
    }

    /// Journals `rulings`: all of them, or none.
    pub fn rule(&self, rulings: Vec<Ruling>) -> Result<(), Error> {
        let records = if rulings.is_empty() { Vec::new() } else { vec![self.record_of(rulings)?] };
        Ok(self.folder.hold(Hold::Step)?.0.append(records)?)
    }

    /// The record that keeps `rulings` in this run.
    pub fn record_of(&self, rulings: Vec<Ruling>) -> Result<Record, Error> {
        self.require_key()?;
        Ok(Record::Ruled(match &self.access {
            Access::Unsealed(_, cipher) => Rulings::Sealed(cipher.hide(&rulings, RULINGS)?),
            _ => Rulings::Open(rulings),
        }))
    }
}

/// How `runs`, taken together, differ from the suites at `paths` as those now are.
pub fn outdated(runs: &[&Run], paths: &[PathBuf], system: Option<&Path>) -> Result<Vec<String>, Error> {
    let (mut examined, mut differences) = (Vec::new(), Vec::new());
    let mut selection = Selection { paths: paths.to_vec(), fidelity_only: true, ..Selection::default() };
    for run in runs {
        let key = run.access.key().ok_or(report::GateError::Sealed)?;
        examined.extend(report::fingerprints(run.folder.paper(), key, run.folder.plan()));
        selection.fidelity_only &= run.folder.selection().fidelity_only;
        match (&run.folder.selection().prompt, system) {
            (PromptChoice::File(_), Some(path)) => selection.prompt = PromptChoice::File(path.to_owned()),
            // A run folder is data, so the file that it names is not read.
            (PromptChoice::File(_), None) => {
                differences.push("its prompt came from --system, so give that to `viva gate` too".to_owned())
            }
            _ => {}
        }
    }
    let now = crate::suite::load(&selection)?;
    differences
        .extend(report::differences(&examined, &report::fingerprints(&now.paper, &now.key, &Default::default())));
    Ok(differences)
}

/// The context of sealed rulings. Each names its answer's hash, so it fits no other answer.
const RULINGS: &str = "viva rulings 1";
