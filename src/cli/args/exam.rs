//! Which exam is sat.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;

use super::PassphraseArgs;
use crate::Error;
use crate::cli::print;
use crate::exam::{Entry, Instrument, Plan, Record, Shard};
use crate::input::InputError;
use crate::journal::{Draft, RunFolder, StoredKey};
use crate::run::{Access, Run};
use crate::suite::{self, Loaded, PromptChoice, Selection};

#[derive(Debug, Default, clap::Args)]
pub struct SuiteArgs {
    /// A suite folder, a folder of suites, a fixtures file or a sealed exam
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this suite; `NAME` also finds `master-NAME` (repeatable)
    #[arg(long, value_name = "NAME")]
    pub master: Vec<String>,
    /// Only the N easiest cases of each suite
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub max_tests: Option<i64>,
    /// Use this file as the system prompt
    #[arg(long, value_name = "FILE")]
    pub system: Option<PathBuf>,
    /// Ask without the skill's prompt, to see what the skill adds
    #[arg(long, conflicts_with = "system")]
    pub no_skill: bool,
}

impl SuiteArgs {
    pub fn selection(&self) -> Selection {
        Selection {
            paths: self.paths.clone(),
            masters: self.master.clone(),
            max_tests: self.max_tests.and_then(|most| usize::try_from(most).ok()).and_then(NonZeroUsize::new),
            prompt: match &self.system {
                Some(path) => PromptChoice::File(path.clone()),
                None if self.no_skill => PromptChoice::Nothing,
                None => PromptChoice::Skill,
            },
            fidelity_only: false,
        }
    }

    /// Reads suites, and refuses a sealed exam.
    pub fn load(&self) -> Result<Loaded, Error> {
        self.read(suite::load)
    }

    /// The same, going on past cases that are at fault.
    pub fn survey(&self) -> Result<Loaded, Error> {
        self.read(suite::survey)
    }

    fn read(&self, read: fn(&Selection) -> Result<Loaded, InputError>) -> Result<Loaded, Error> {
        if self.paths.is_empty() {
            return Err(Error::usage(
                "no PATH was given",
                "name a suite's folder, such as `viva run my-skill`, or set `paths` in viva.toml",
            ));
        }
        if let Some(sealed) = self.paths.iter().find(|path| crate::seal::is_sealed_exam(path)) {
            let problem = format!("{} is a sealed exam, which is sat alone and as it was sealed", sealed.display());
            return Err(Error::usage(
                problem,
                "give it as the only PATH of `run` or `start`; choose suites and prompts when sealing",
            ));
        }
        let loaded = read(&self.selection())?;
        loaded.notes.iter().for_each(|note| print::note(&format!("note: {note}")));
        loaded.warnings.iter().for_each(|warning| print::note(&format!("warning: {warning}")));
        Ok(loaded)
    }

    fn sealed_exam(&self) -> Option<&PathBuf> {
        let is_as_sealed =
            self.master.is_empty() && self.max_tests.is_none() && self.system.is_none() && !self.no_skill;
        self.paths.first().filter(|path| self.paths.len() == 1 && is_as_sealed && crate::seal::is_sealed_exam(path))
    }
}

#[derive(Debug, Default, clap::Args)]
pub struct ExamArgs {
    #[command(flatten)]
    pub suites: SuiteArgs,
    /// Ask each case N times
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroU32>,
    /// Ask only part K of N; `viva merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Where the new run goes [default: a new folder under .viva/runs]
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    #[command(flatten)]
    pub passphrase: PassphraseArgs,
}

/// An exam that is validated, and has no folder yet.
pub struct Prepared {
    pub draft: Draft,
    pub access: Access,
    /// What every report of the run must say.
    pub warnings: Vec<String>,
}

impl Prepared {
    /// Says what will not be checked, while nothing has been spent on it.
    fn new(draft: Draft, access: Access, warnings: Vec<String>) -> Self {
        let covered = |position| draft.plan.covers(position, draft.paper.cases.len());
        let gaps = access.key().map(|key| crate::lint::unchecked_cases(&draft.paper, key, covered));
        gaps.iter().flatten().for_each(|gap| print::note(&format!("warning: {gap}")));
        Self { draft, access, warnings }
    }
}

impl ExamArgs {
    pub fn prepare(&self) -> Result<Prepared, Error> {
        let Some(sealed) = self.suites.sealed_exam() else { return self.prepare_from(self.suites.load()?) };
        let (paper, lockbox) = crate::seal::read(sealed)?;
        let access = Access::to(StoredKey::Sealed(lockbox.clone()), &paper, || self.passphrase.given())?;
        self.draft(paper, StoredKey::Sealed(lockbox)).map(|draft| Prepared::new(draft, access, Vec::new()))
    }

    pub fn prepare_from(&self, Loaded { paper, key, warnings, .. }: Loaded) -> Result<Prepared, Error> {
        self.draft(paper, StoredKey::Open(key.clone())).map(|draft| Prepared::new(draft, Access::Open(key), warnings))
    }

    fn draft(&self, paper: suite::Paper, key: StoredKey) -> Result<Draft, Error> {
        let plan =
            Plan { instrument: Instrument::Bot, samples: self.repeat.unwrap_or(NonZeroU32::MIN), shard: self.shard };
        if plan.seats(paper.cases.len()) > crate::limits::SEATS {
            let problem = format!("the cases and their repeats are more than the limit of {}", crate::limits::SEATS);
            return Err(Error::usage(problem, "lower --repeat, or examine fewer suites at once"));
        }
        Ok(Draft { plan, paper: Arc::new(paper), key, selection: self.suites.selection() })
    }

    pub fn create(&self, Prepared { draft, access, warnings }: Prepared) -> Result<Run, Error> {
        let entries =
            warnings.into_iter().map(|warning| Entry { at: crate::clock::now(), event: Record::Warned(warning) });
        Ok(Run { folder: RunFolder::create_with(self.run_dir.as_deref(), draft, entries)?, access })
    }
}
