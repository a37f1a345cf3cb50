//! A run on disk together with its key: all that it takes to grade it.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Access;
use crate::candidate::ApiSpec;
use crate::exam::{FindingKind, Ledger, Price, Ruling, Rulings};
use crate::grade::{CaseResult, GradedRun, Library, RunInfo, RunRecord, grade_run};
use crate::model::{Provider, given_price};
use crate::report::{Report, narrowing_command};
use crate::review::{self, judge::Due};
use crate::store::{Hold, RunFolder, StoreError, all_runs, write_atomically};
use crate::suite::PromptChoice;
use crate::support::{Error, Spool, clock, json, limits, shell_path};

/// The context of sealed rulings. Each names its answer's hash, so it fits no other answer.
pub const RULINGS: &str = "viva rulings 1";

/// How a run that was made earlier is graded.
#[derive(Debug, serde::Serialize, clap::Args)]
pub struct Grading {
    /// Grade as if the run had been made with --quotations
    #[arg(long)]
    pub quotations: bool,
}

impl Grading {
    pub fn apply(&self, run: Run) -> Run {
        if self.quotations { run.with_quotations() } else { run }
    }
}

/// A run folder.
#[derive(Clone)]
pub struct Run {
    pub(crate) folder: Arc<RunFolder>,
    pub(crate) access: Arc<Access>,
    /// It is graded as if it had been made with `--quotations`.
    pub(crate) quotations: bool,
    /// It stands in for the price that the run was made with.
    pub(crate) price: Option<Price>,
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Run").field(&self.path()).finish()
    }
}

impl Run {
    /// Opens a run that was made earlier. A sealed one stays sealed.
    ///
    /// # Errors
    /// The folder holds no run, or is damaged.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(RunFolder::open(folder.as_ref())?)
    }

    pub(crate) fn of(folder: RunFolder) -> Result<Self, Error> {
        Ok(Self { access: Access::to(folder.key()?), folder: Arc::new(folder), quotations: false, price: None })
    }

    /// The folders of the runs under `.viva/runs`, oldest first.
    pub fn list() -> Vec<PathBuf> {
        all_runs()
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The same from the current folder, where that is shorter.
    pub(crate) fn short_path(&self) -> &Path {
        let below = std::env::current_dir().ok().and_then(|here| self.path().strip_prefix(here).ok());
        below
            .filter(|path| path.to_str().is_some_and(|path| !path.is_empty() && !path.starts_with('-')))
            .unwrap_or(self.path())
    }

    /// Whether its key is hidden, so that it has no verdicts.
    pub fn is_sealed(&self) -> bool {
        self.access.key().is_none()
    }

    /// Opens the key of a sealed run. It stays sealed on disk.
    pub fn unseal(self, passphrase: &str) -> Result<Self, Error> {
        Ok(Self { access: self.access.unseal(self.folder.paper(), passphrase)?, ..self })
    }

    /// Has it graded as if it had been made with `--quotations`. While a ruling on a quotation stands, it always is.
    pub fn with_quotations(self) -> Self {
        Self { quotations: true, ..self }
    }

    /// Has the candidate's tokens priced anew, in the form of `--price`.
    pub fn with_price(self, price: &str) -> Result<Self, Error> {
        ApiSpec { price: Some(price.to_owned()), ..ApiSpec::default() }.check()?;
        let no_model =
            || Error::usage("this run has no tokens to price, since no model's API was asked", "drop --price");
        let price = given_price(price, self.folder.plan().instrument.model().ok_or_else(no_model)?);
        Ok(Self { price, ..self })
    }

    fn price(&self, ledger: &Ledger) -> Option<Price> {
        self.price.clone().or_else(|| ApiSpec::default().price_of(self.folder.plan().instrument.model()?, Some(ledger)))
    }

    /// Its folder's name.
    pub(crate) fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The words by which a later command gets the same run, graded in the same way.
    pub(crate) fn as_arguments(&self) -> String {
        shell_path(self.short_path()) + if self.quotations { " --quotations" } else { "" }
    }

    /// Grades the answers under the rulings made so far. It asks nothing, and changes nothing.
    ///
    /// # Errors
    /// The journal is damaged.
    pub fn grade(&self) -> Result<Report, Error> {
        self.graded().map(Report::new)
    }

    /// For a comparison that shows no answer. Any other form of this report would have them empty.
    pub(crate) fn grade_without_texts(&self) -> Result<Report, Error> {
        self.graded_as(true, |_| ()).map(Report::new)
    }

    /// Grades the run, and saves the report.
    pub(crate) fn refresh(&self) -> Result<Report, Error> {
        // No answer may come between the grading and the saving.
        let _held = self.folder.hold(Hold::Step)?;
        self.grade().and_then(|report| self.save(&report).map(|_| report))
    }

    pub(crate) fn graded(&self) -> Result<GradedRun, Error> {
        self.graded_under(|_| ())
    }

    /// Grades the run as it would stand with other rulings.
    pub(crate) fn graded_under(&self, change: impl FnOnce(&mut Vec<Ruling>)) -> Result<GradedRun, Error> {
        self.graded_as(false, change)
    }

    fn graded_as(&self, without_texts: bool, change: impl FnOnce(&mut Vec<Ruling>)) -> Result<GradedRun, Error> {
        self.check_memory()?;
        let (mut history, seats, ledger) = self.folder.history_by_seat()?;
        let mut rulings = Vec::new();
        for made in std::mem::take(&mut history.rulings) {
            match (made, &*self.access) {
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
        let quotations = self.quotations || review::stands_on(FindingKind::Quotation, &rulings);
        let info = RunInfo {
            name: self.name(),
            shell_path: shell_path(self.short_path()),
            system: match &self.folder.selection().prompt {
                PromptChoice::File(path) => Some(path.display().to_string()),
                _ => None,
            },
            ruling_ids: rulings.iter().filter_map(|ruling| ruling.ruling_id.clone()).collect(),
            exam_sha256: self.folder.exam_sha256(),
            started_at: clock::rfc3339(self.folder.started_at()),
            without_skill: matches!(self.folder.selection().prompt, PromptChoice::Nothing),
            ..RunInfo::default()
        };
        let (plan, key, is_of_sealed_exam) = (self.folder.plan(), self.access.key(), self.is_of_sealed_exam());
        let (library, lack) = self.library();
        history.warnings.extend(lack);
        let record = RunRecord {
            info,
            is_of_sealed_exam,
            plan,
            price: self.price(&ledger),
            pace: ledger.last_session().and_then(|session| session.api),
            replayed: ledger.replayed().map(str::to_owned),
            seating: &ledger.into_seating(),
            history: &history,
            key,
            library: &library,
            quotations,
            without_texts,
            rulings: &rulings,
        };
        let seat_at = |position| {
            let mut seat = seats.get(record.seating, position)?;
            seat.costs.iter_mut().filter(|_| self.price.is_some()).for_each(|cost| cost.price = None);
            Ok::<_, StoreError>(seat)
        };
        // What is made from a sealed key must not be readable on any disk.
        let spool = if is_of_sealed_exam { Spool::encrypted } else { Spool::on_disk }(Some(self.path()));
        let mut graded = grade_run(&record, &seat_at, spool)?;
        graded.info.narrow_with = narrowing_command(&graded, &shell_path(self.short_path()), &self.as_arguments());
        if plan.judge.is_some() && graded.verdicts().unmeasured == 0 && Due::New.is_any_in(&graded) {
            graded.info.narrow_with = Some(format!("viva resume {}", self.as_arguments()));
        }
        let provider = plan.instrument.model().and_then(|model| Provider::named(&model.provider).ok());
        graded.has_priced_cache = provider.is_some_and(|provider| provider.has_priced_cache);
        Ok(graded)
    }

    /// The texts in which quotations are sought, and a warning if they are gone.
    pub(crate) fn library(&self) -> (Cow<'_, Library>, Option<String>) {
        match self.access.key().map(|key| &key.library).filter(|library| !library.documents.is_empty()) {
            Some(library) => (Cow::Borrowed(library), None),
            None => match self.folder.library() {
                Ok(kept) => (Cow::Owned(kept.unwrap_or_else(|| Library::of_prompts(self.folder.paper()))), None),
                Err(_) => {
                    let lack = "texts.json in the run folder is missing or has changed, so the run lacks the suites' \
                                material and full texts, and no quotation from them could be verified; restore that file";
                    (Cow::default(), Some(lack.to_owned()))
                }
            },
        }
    }

    /// Grading holds a result, and as much again of the journal, for every sample of every case.
    fn check_memory(&self) -> Result<(), Error> {
        const ENTRY: usize = 4 * size_of::<CaseResult>();
        let (plan, cases) = (self.folder.plan(), &self.folder.paper().cases);
        let covered = cases.iter().enumerate().filter(|(position, _)| plan.covers(*position, cases.len()));
        let bytes = plan.seats(covered.map(|(_, case)| ENTRY + 2 * case.id.len()).sum());
        if limits::memory_allows(bytes) {
            return Ok(());
        }
        Err(Error::usage(
            format!(
                "a report of this run needs about {} MiB of memory, which is past the limit that viva has here",
                bytes / limits::MIB
            ),
            "give it more memory, or examine fewer cases at once, with a lower --repeat or with --shard",
        ))
    }

    pub(crate) fn is_of_sealed_exam(&self) -> bool {
        !matches!(*self.access, Access::Open(_))
    }

    /// Saves the report in the run folder, unless it would show a sealed exam's key there.
    pub(crate) fn save(&self, report: &Report) -> Result<Option<PathBuf>, Error> {
        if self.is_of_sealed_exam() {
            return Ok(None);
        }
        let path = self.folder.report_path();
        write_atomically(&path, |out| json::write_pretty(out, report))?;
        Ok(Some(path))
    }

    /// Refuses a place for a report that would show a sealed key to the bot, or overwrite the run.
    pub(crate) fn check_may_hold_report(&self, path: &Path) -> Result<(), Error> {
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
}
