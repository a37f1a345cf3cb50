//! An exam that has no run yet.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use super::{Access, Run, Suites};
use crate::compat::inputs::Inputs;
use crate::exam::{Entry, Paper, Plan, Record, Shard};
use crate::store::{Draft, RunFolder, StoredKey, seal, write_named};
use crate::suite::{Loaded, Selection, load, unchecked_cases};
use crate::support::{Error, Secret, clock, limits};

/// Suites that have been read and validated.
#[derive(Debug)]
pub struct Exam {
    pub(crate) draft: Draft,
    pub(crate) access: Arc<Access>,
    remarks: Vec<String>,
    /// What every report of its run must say.
    pub(crate) warnings: Vec<String>,
    /// For each suite that has an identity, the files that it covers.
    pub(crate) inputs: Vec<Option<Inputs>>,
    /// The runs from which answers may be reused.
    pub(crate) earlier: Vec<Run>,
}

impl Exam {
    /// Reads a suite folder, a folder of suites, a fixtures file or a sealed exam.
    ///
    /// # Errors
    /// The first thing that is wrong, with its file and line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(&Suites::at(path.as_ref()))
    }

    /// The same, for any choice of suites.
    pub fn of(suites: &Suites) -> Result<Self, Error> {
        let Some(path) = suites.sealed_exam() else {
            return Ok(Self::loaded(load(&suites.of_open_suites()?)?, suites.selection()));
        };
        let (paper, lockbox) = seal::read(path)?;
        Ok(Self::new(paper, StoredKey::Sealed(lockbox), suites.selection()))
    }

    pub(crate) fn loaded(loaded: Loaded, selection: Selection) -> Self {
        let (remarks, Loaded { paper, key, warnings, inputs, .. }) = (loaded.remarks(), loaded);
        Self { remarks, warnings, inputs, ..Self::new(paper, StoredKey::Open(key), selection) }
    }

    fn new(paper: Paper, key: StoredKey, selection: Selection) -> Self {
        let (access, paper) = (Access::to(key.clone()), Arc::new(paper));
        Self {
            draft: Draft { plan: Plan::default(), paper, key, selection },
            access,
            remarks: Vec::new(),
            warnings: Vec::new(),
            inputs: Vec::new(),
            earlier: Vec::new(),
        }
    }

    /// Whether its key is hidden. It can be sat all the same.
    pub fn is_sealed(&self) -> bool {
        self.access.key().is_none()
    }

    /// Opens the key of a sealed exam, so that its run can be graded. It stays sealed on disk.
    pub fn unseal(self, passphrase: &str) -> Result<Self, Error> {
        Ok(Self { access: self.access.unseal(&self.draft.paper, passphrase)?, ..self })
    }

    /// Has each case asked so many times.
    pub fn repeat(mut self, times: NonZeroU32) -> Result<Self, Error> {
        self.draft.plan.samples = times;
        if self.draft.plan.seats(self.draft.paper.cases.len()) > limits::SEATS {
            let problem = format!("the cases and their repeats are more than the limit of {}", limits::SEATS);
            return Err(Error::usage(problem, "lower --repeat, or examine fewer suites at once"));
        }
        Ok(self)
    }

    /// Has only one part asked. [`Run::merge`] joins the parts.
    pub fn shard(mut self, part: Shard) -> Self {
        self.draft.plan.shard = Some(part);
        self
    }

    /// Has [`run`](Self::run) take from `earlier` the answers to the cases whose question, persona and candidate are the same.
    /// Of several such runs, it takes the one that has most of them.
    pub fn reuse(mut self, earlier: Run) -> Self {
        self.earlier.push(earlier);
        self
    }

    /// Gives the candidate a name, by which comparisons know its run.
    pub fn candidate_named(mut self, name: impl Into<String>) -> Self {
        self.draft.plan.name = Some(name.into());
        self
    }

    /// Notes on how the files were read, and warnings of what will not be checked.
    pub fn remarks(&self) -> Vec<String> {
        self.remarks.iter().cloned().chain(self.gaps(self.draft.selection.offering.undeclared_tools)).collect()
    }

    /// `awaits_tools`: the tools that servers will offer are not known yet.
    pub(crate) fn gaps(&self, awaits_tools: bool) -> Vec<String> {
        let gaps = self.access.key().map(|key| unchecked_cases(&self.draft.paper, key, &self.draft.plan, awaits_tools));
        gaps.into_iter().flatten().map(|gap| format!("warning: {gap}")).collect()
    }

    /// Writes the exam with its key hidden.
    pub fn seal(self, path: impl AsRef<Path>, passphrase: &str) -> Result<(), Error> {
        let path = path.as_ref();
        if path.metadata().is_ok_and(|file| file.len() > 0) && !seal::is_sealed_exam(path) {
            return Err(Error::usage(
                format!("{} exists, and is not a sealed exam", path.display()),
                "choose another -o",
            ));
        }
        let text = seal::seal(
            Arc::unwrap_or_clone(self.draft.paper),
            self.access.require_key()?,
            &Secret::required(passphrase)?,
        )?;
        if text.len() > limits::FILE {
            let problem =
                format!("the sealed exam would be larger than the limit of {} MiB", limits::FILE / limits::MIB);
            return Err(Error::usage(problem, "seal fewer suites at a time"));
        }
        write_named(path, &text)
    }

    /// Makes a run in `folder`, and asks nothing yet. Every `viva` command can work on it.
    ///
    /// # Errors
    /// The folder cannot be written, or already holds a run.
    pub fn start(self, folder: impl AsRef<Path>) -> Result<Run, Error> {
        self.create(Some(folder.as_ref()))
    }

    pub(crate) fn create(self, folder: Option<&Path>) -> Result<Run, Error> {
        self.create_with(folder, Vec::new())
    }

    pub(crate) fn create_with(self, folder: Option<&Path>, records: Vec<Record>) -> Result<Run, Error> {
        let (records, at) = (self.warnings.into_iter().map(Record::Warned).chain(records), clock::now());
        Ok(Run {
            folder: Arc::new(RunFolder::create_with(folder, self.draft, records.map(|event| Entry { at, event }))?),
            access: self.access,
            quotations: false,
            price: None,
        })
    }
}
