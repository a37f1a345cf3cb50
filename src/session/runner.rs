//! One session of an exam, from the first line to the last, whoever answers.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::{Audience, Budget, Engine, Listeners, NextCommand, Pressing, Progress, Prompts, Store, ToolServers};
use crate::candidate::Spec;
use crate::exam::{Candidate, Halt, Instrument, Ledger, ToolOffer};
use crate::grade::GradedRun;
use crate::protocol::{Event, Outlet, Wire};
use crate::report::{GateOutcome, Report, Summary, headline};
use crate::support::{Error, Signals, count, os};
use crate::tools::Servers;

/// How a session ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ended {
    /// The run's folder.
    pub run_dir: PathBuf,
    /// The run as it stands, unless the session stopped short or recorded nothing.
    pub report: Option<Report>,
    /// What the gates or the judge made of it. A session that stopped short has failed.
    pub summary: Summary,
    pub(crate) halt: Option<Halt>,
    pub(crate) saved: Option<PathBuf>,
    /// stdout carried the protocol.
    pub(crate) was_pipe: bool,
}

impl Ended {
    /// Why it stopped short, if it did. All that was answered is saved.
    pub fn suspension(&self) -> Option<String> {
        self.halt.as_ref().map(ToString::to_string)
    }

    pub(crate) fn with(run_dir: &Path, outcome: GateOutcome, lines: Vec<String>) -> Self {
        let summary = Summary { outcome, lines };
        Self { run_dir: run_dir.to_owned(), report: None, summary, halt: None, saved: None, was_pipe: false }
    }
}

/// A session that is ready. Signals are already caught, so that none can fall between making a run and running it.
pub struct Runner {
    runtime: tokio::runtime::Runtime,
    signals: Option<Signals>,
    audience: Audience,
    is_pipe: bool,
    more_flags: String,
    servers: Servers,
}

/// What a session asks, and where that is kept.
pub struct Job<'key, S> {
    pub user: Option<Pressing<'key>>,
    pub store: S,
    pub ledger: Ledger,
    pub prompts: Option<Box<Prompts>>,
    pub run_dir: PathBuf,
    pub next_command: NextCommand,
    pub sequential_command: Option<NextCommand>,
    pub is_judge: bool,
}

impl Runner {
    /// `bot` is the wire that the candidate was given.
    pub fn new(listeners: &Listeners, bot: Wire, is_pipe: bool) -> Result<Self, Error> {
        let mut audience = Audience { bot, ..listeners.audience()? };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::system("start"))?;
        let Some(terminal) = &listeners.terminal else {
            return Ok(Self {
                runtime,
                signals: None,
                audience,
                is_pipe,
                more_flags: String::new(),
                servers: Servers::default(),
            });
        };
        if is_pipe && terminal.wants_json {
            let fix =
                "choose --bot, --replay or --provider, or read the report afterwards with `viva report --format json`";
            return Err(Error::usage("--json needs stdout, which carries the pipe's questions", fix));
        }
        if is_pipe && io::stdin().is_terminal() {
            listeners.note(
                "note: viva is waiting for a bot on stdin. To examine a program or a model, give --bot or --provider.",
            );
        }
        audience.person.replace(os::duplicate(io::stderr()).ok().map(Outlet::new));
        // Protocol lines and a bar cannot share one screen.
        audience.bar =
            io::stderr().is_terminal() && terminal.label.is_none() && !(is_pipe && io::stdout().is_terminal());
        let signals = Some(runtime.block_on(async { Signals::listen() }).map_err(Error::system("listen for signals"))?);
        Ok(Self {
            runtime,
            signals,
            audience,
            is_pipe,
            more_flags: terminal.more_flags.clone(),
            servers: Servers::default(),
        })
    }

    /// Starts the servers, and gives their tools.
    pub fn serve(&mut self, servers: &ToolServers) -> Result<Vec<ToolOffer>, Error> {
        self.servers = self.runtime.block_on(async {
            tokio::select! {
                biased;
                started = servers.start() => started,
                stop = Signals::next_of(self.signals.as_mut()) => {
                    Err(Error::usage(format!("{} while the MCP servers started", Halt::Signal(stop)), "nothing was asked"))
                }
            }
        })?;
        Ok(self.servers.offers())
    }

    /// `conclude` gets the store, and with it the lock, and whether the session halted.
    pub fn run<S: Store + Send + 'static>(
        self,
        mut candidate: Box<dyn Candidate>,
        job: Job<'_, S>,
        conclude: impl FnOnce(S, bool) -> Result<Option<Ended>, Error> + Send + 'static,
    ) -> Ended {
        let Self { runtime, mut signals, mut audience, is_pipe, more_flags, servers } = self;
        let Job { mut user, mut store, ledger, prompts, run_dir, next_command, sequential_command, is_judge } = job;
        audience.lead.extend(is_judge.then_some("[judge] "));
        let (person, cases_total) = (audience.person.clone(), ledger.total());
        let storage = |error: Error| Halt::Storage(format!("{error}; {}", error.hint()));
        let ended = runtime.block_on(async {
            candidate.start();
            user.iter_mut().for_each(Pressing::start);
            let mut progress =
                Progress::start(audience, run_dir.display().to_string(), ledger.completed(), cases_total);
            let (prompts, signals) = (prompts.as_deref(), &mut signals);
            let engine = Engine {
                store: &mut store,
                candidate: &mut *candidate,
                progress: &mut progress,
                signals: signals.as_mut(),
                prompts,
                user: user.as_mut(),
                servers: &servers,
                pending: Default::default(),
            };
            let (mut halt, completed) = match engine.run(ledger).await {
                Ok(interview) => (interview.halt().cloned(), interview.ledger().completed()),
                Err(error) => (Some(storage(error.into())), progress.completed()),
            };

            // The lock goes with the store, before the last line tells anyone to take the run over.
            let has_halted = halt.is_some();
            let concluded = tokio::select! {
                concluded = tokio::task::spawn_blocking(move || conclude(store, has_halted)) => {
                    let concluded = concluded.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                    concluded.map_err(|error| halt.get_or_insert(storage(error))).ok().flatten()
                }
                stop = Signals::next_of(signals.as_mut()) => {
                    halt = Some(Halt::Signal(stop));
                    None
                }
            };
            let ended = concluded.unwrap_or_else(|| Ended::with(&run_dir, GateOutcome::Failed, Vec::new()));
            let ended = Ended { halt, was_pipe: is_pipe, ..ended };
            let commands = (next_command.0 + &more_flags, sequential_command.map(|command| command.0));
            announce_end(progress, &ended, commands, (completed, cases_total), is_judge).await;
            tokio::join!(
                candidate.close(),
                servers.close(),
                futures_util::future::OptionFuture::from(user.map(Pressing::close))
            );
            ended
        });
        person.close();
        runtime.shutdown_background();
        ended
    }
}

async fn announce_end(
    progress: Progress,
    ended: &Ended,
    (next_command, sequential_command): (String, Option<String>),
    (cases_completed, cases_total): (usize, usize),
    is_judge: bool,
) {
    let Some(halt) = &ended.halt else {
        let graded = ended.report.as_ref().map(|report| &report.graded);
        let verdicts = graded.filter(|graded| !graded.is_sealed()).map(GradedRun::verdicts);
        let report = ended.saved.as_ref().map(|path| path.display().to_string());
        let result = graded.map_or_else(|| "Finished.".to_owned(), |graded| format!("Finished: {}.", headline(graded)));
        return progress.end(result, None, Event::Complete { verdicts, report, cases_completed, cases_total }).await;
    };
    let (during, noun) = if is_judge { (" while judging", "reply") } else { ("", "case") };
    let saved = format!("Suspended{during}: {halt}. {cases_completed} of {} saved.", count(cases_total, noun));
    let stepwise = sequential_command.as_ref().map(|command| format!("\nOr one step at a time:\n  {command}"));
    let farewell = format!("{saved}\nTo go on:\n  {next_command}{}", stepwise.unwrap_or_default());
    let (reason, message, run_dir) = (halt.reason().to_owned(), halt.to_string(), ended.run_dir.display().to_string());
    let event =
        Event::Suspended { reason, message, run_dir, next_command, sequential_command, cases_completed, cases_total };
    progress.end(saved, Some(&farewell), event).await;
}

/// The candidate that `spec` describes, and a session for it.
pub fn prepare(
    spec: &Spec,
    (listeners, budget): (&Listeners, &Budget),
    instrument: &mut Instrument,
    ledger: &Ledger,
    retry: bool,
) -> Result<(Runner, Box<dyn Candidate>), Error> {
    if instrument.model().is_some() && (spec.timeout.is_some() || spec.window.is_some()) {
        listeners.note("note: --timeout and --window are for bots; a model has --request-timeout and --concurrency");
    }
    let wire = Wire::default();
    let candidate = budget.cap(spec.candidate(instrument, ledger, retry, &wire)?, spec, instrument, ledger)?;
    Ok((Runner::new(listeners, wire, spec.is_pipe(instrument))?, candidate))
}
