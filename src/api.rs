//! The library: load, examine, grade, report.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use crate::exam::{Action, Ask, Channel, Interview, Manner, Outcome, Plan, Record, Reply, Session};
use crate::journal::{Draft, Hold, RunFolder, StoredKey};
use crate::run::Access;
use crate::suite::{Loaded, Selection};
use crate::{Error, Report};

/// Suites that have been read and validated.
#[derive(Debug)]
pub struct Exam {
    loaded: Loaded,
    selection: Selection,
}

impl Exam {
    /// Reads a suite folder, a folder of suites, or a fixtures file.
    ///
    /// # Errors
    /// The first thing that is wrong, with its file and line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let selection = Selection { paths: vec![path.as_ref().to_owned()], ..Selection::default() };
        Ok(Self { loaded: crate::suite::load(&selection)?, selection })
    }

    /// Makes a run in `folder`. Every `viva` command can work on it.
    ///
    /// # Errors
    /// The folder cannot be written, or already holds a run.
    pub fn start(self, folder: impl AsRef<Path>) -> Result<Run, Error> {
        let Self { loaded: Loaded { paper, key, .. }, selection } = self;
        let draft =
            Draft { plan: Plan::default(), paper: Arc::new(paper), key: StoredKey::Open(key.clone()), selection };
        Ok(Run(crate::run::Run { folder: RunFolder::create(Some(folder.as_ref()), draft)?, access: Access::Open(key) }))
    }
}

/// What a candidate is asked.
#[derive(Debug)]
#[non_exhaustive]
pub struct Question {
    /// `suite/index`.
    pub case_id: String,
    /// The persona.
    pub system_prompt: String,
    /// A conversation's earlier questions, each with its answer.
    pub history: Vec<(String, String)>,
    /// The user's message.
    pub prompt: String,
}

/// A run folder.
pub struct Run(crate::run::Run);

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Run").field(&self.0.folder.path()).finish()
    }
}

impl Run {
    /// Opens a run that was made earlier. A sealed one stays sealed.
    ///
    /// # Errors
    /// The folder holds no run, or is damaged.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        crate::run::Run::open(RunFolder::open(folder.as_ref())?, || Ok(None)).map(Self)
    }

    /// Puts every open question to `candidate`. Each answer is on disk before the next question.
    ///
    /// An `Err` from the candidate leaves its case unmeasured. A function cannot call tools, so
    /// cases that offer some stay unanswered, for `viva resume`.
    ///
    /// # Errors
    /// The run is locked, belongs to a model's API, or cannot be written.
    pub fn examine<E: Display>(&self, mut candidate: impl FnMut(&Question) -> Result<String, E>) -> Result<(), Error> {
        self.0
            .folder
            .plan()
            .instrument
            .admit_bot()
            .map_err(|problem| Error::usage(problem, "go on with `viva resume`"))?;
        let (mut journal, ledger) = self.0.folder.hold(Hold::Engine)?;
        let mut interview = Interview::new(ledger, Manner::holding(1));
        interview.handle_record(Record::Opened(Session::over(Channel::Library)));
        while let Some(action) = interview.poll_action(Instant::now()) {
            match action {
                Action::Save(records) => journal.append(records)?,
                Action::Ask(ask) if !ask.tools.is_empty() => interview.handle_withdrawal(&ask.id),
                Action::Ask(ask) => {
                    let Ask { id, asking, system_prompt, history, prompt, .. } = *ask;
                    let history =
                        history.into_iter().map(|exchange| (exchange.question, exchange.answer.text)).collect();
                    let outcome = match candidate(&Question {
                        case_id: asking.seat.case_id,
                        system_prompt: system_prompt.text(),
                        history,
                        prompt,
                    }) {
                        Ok(text) => Outcome::plain(text),
                        Err(error) => Outcome::BotError {
                            message: crate::wording::excerpt(&error.to_string(), crate::limits::HEAD),
                        },
                    };
                    interview.handle_reply(Reply::to(id, outcome));
                }
                Action::Tell(_) | Action::Restart => {}
            }
        }
        Ok(())
    }

    /// Grades the answers under the rulings made so far. It asks nothing, and changes nothing.
    ///
    /// # Errors
    /// The journal is damaged.
    pub fn grade(&self) -> Result<Report, Error> {
        self.0.report()
    }
}
