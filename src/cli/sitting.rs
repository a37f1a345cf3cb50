//! One session of an exam, from the first line to the last, whoever answers.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use super::args::Chosen;
use super::print::{self, Spelled};
use crate::Error;
use crate::candidate::{Candidate, Child, Pipe};
use crate::engine::{Ended, Engine, Store};
use crate::exam::{Halt, Ledger};
use crate::os::Signals;
use crate::progress::{Audience, Progress};
use crate::protocol::{Event, Line, Outlet, Wire};
use crate::report::{Report, headline};
use crate::wording::count;

/// How long stderr may take nothing before viva leaves without its last words.
const PATIENCE: Duration = Duration::from_secs(3);

/// The runtime, with signals already caught, so that none can fall between making a run and running it.
pub struct Stage {
    runtime: tokio::runtime::Runtime,
    signals: Signals,
}

pub struct Sitting<S> {
    pub store: S,
    pub ledger: Ledger,
    pub prompts: Option<Box<crate::engine::Prompts>>,
    pub run_dir: PathBuf,
    pub audience: Audience,
    pub next_command: Spelled,
    pub sequential_command: Option<Spelled>,
}

/// A run, graded.
pub struct Graded {
    pub report: Report,
    pub saved: Option<PathBuf>,
}

/// How a sitting ended.
pub struct Risen {
    pub halt: Option<Halt>,
    /// Always there if the sitting did not halt.
    pub graded: Option<Graded>,
    /// stdout carries the protocol, so people's output goes to stderr.
    pub was_pipe: bool,
    stage: Stage,
    person: Wire,
}

impl Stage {
    pub fn new() -> Result<Self, Error> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::system("start"))?;
        let signals = runtime.block_on(async { Signals::listen() }).map_err(Error::system("listen for signals"))?;
        Ok(Self { runtime, signals })
    }

    /// Runs the session. `grade` gets the store, and with it the lock, and whether the session halted.
    pub fn sit<S, G>(mut self, chosen: Chosen, mut sitting: Sitting<S>, grade: G) -> Result<Risen, Error>
    where
        S: Store + Send + 'static,
        G: FnOnce(S, bool) -> Result<Option<Graded>, Error> + Send + 'static,
    {
        let was_pipe = matches!(chosen, Chosen::Pipe(_));
        let person = Wire::default();
        person.replace(crate::os::duplicate(io::stderr()).ok().map(Outlet::new));
        sitting.audience.person = person.clone();
        // Protocol lines and a bar cannot share one screen.
        sitting.audience.bar = io::stderr().is_terminal() && !(was_pipe && io::stdout().is_terminal());
        if was_pipe && io::stdin().is_terminal() {
            print::note(
                "note: viva is waiting for a bot on stdin. To examine a program or a model, give --bot or --provider.",
            );
        }
        let signals = &mut self.signals;
        let (halt, graded) = self.runtime.block_on(async {
            Ok::<_, Error>(match chosen {
                Chosen::Pipe(pace) => {
                    conduct(Pipe::open(pace).map_err(Error::system("open the pipe"))?, sitting, signals, grade).await
                }
                Chosen::Child(command, pace) => conduct(Child::start(command, pace), sitting, signals, grade).await,
                Chosen::Replay(replay) => conduct(replay, sitting, signals, grade).await,
                Chosen::Pool(pool) => conduct(pool, sitting, signals, grade).await,
                Chosen::Batches(batches) => conduct(batches, sitting, signals, grade).await,
            })
        })?;
        Ok(Risen { halt, graded, was_pipe, stage: self, person })
    }
}

async fn conduct<C: Candidate, S: Store + Send + 'static>(
    mut candidate: C,
    sitting: Sitting<S>,
    signals: &mut Signals,
    grade: impl FnOnce(S, bool) -> Result<Option<Graded>, Error> + Send + 'static,
) -> (Option<Halt>, Option<Graded>) {
    let Sitting { mut store, ledger, prompts, run_dir, audience, next_command, sequential_command } = sitting;
    let (run_dir, cases_total) = (run_dir.display().to_string(), ledger.total());
    let mut progress = Progress::start(
        Audience { bot: candidate.wire(), ..audience },
        run_dir.clone(),
        ledger.completed(),
        cases_total,
    );
    let engine = Engine {
        store: &mut store,
        candidate: &mut candidate,
        progress: &mut progress,
        signals: Some(signals),
        prompts: prompts.as_deref(),
    };
    let Ended { mut halt, completed: cases_completed } = engine.run(ledger).await;

    // The lock goes with the store, before the last line tells anyone to take the run over.
    let has_halted = halt.is_some();
    let graded = tokio::select! {
        graded = tokio::task::spawn_blocking(move || grade(store, has_halted)) => {
            graded.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())).unwrap_or_else(|error| {
                halt.get_or_insert(Halt::Storage(format!("{error}; {}", error.hint())));
                None
            })
        }
        stop = Signals::next_of(Some(signals)) => {
            halt = Some(Halt::Signal(stop));
            None
        }
    };
    match (&halt, &graded) {
        (Some(halt), _) => {
            let saved = format!("Suspended: {halt}. {cases_completed} of {} saved.", count(cases_total, "case"));
            let stepwise = sequential_command.as_ref().map(|command| format!("\nOr one step at a time:\n  {command}"));
            let farewell = format!("{saved}\nTo go on:\n  {next_command}{}", stepwise.unwrap_or_default());
            let event = Event::Suspended {
                reason: halt.reason().to_owned(),
                message: halt.to_string(),
                run_dir,
                next_command: next_command.to_string(),
                sequential_command: sequential_command.map(|command| command.to_string()),
                cases_completed,
                cases_total,
            };
            progress.end(saved, Some(&farewell), event).await;
        }
        (None, graded) => {
            let verdicts =
                graded.as_ref().filter(|graded| !graded.report.is_sealed()).map(|graded| graded.report.verdicts());
            let report = graded.as_ref().and_then(|graded| Some(graded.saved.as_ref()?.display().to_string()));
            let result = graded
                .as_ref()
                .map_or_else(|| "Finished.".to_owned(), |graded| format!("Finished: {}.", headline(&graded.report)));
            progress.end(result, None, Event::Complete { verdicts, report, cases_completed, cases_total }).await;
        }
    }
    candidate.close().await;
    (halt, graded)
}

impl Risen {
    /// Gives the person `text`: on stdout if that is free, and else on stderr. `text` takes whether to use colour.
    pub fn show(&self, stdout_is_taken: bool, text: impl FnOnce(bool) -> String) -> Result<(), Error> {
        if stdout_is_taken || self.was_pipe {
            self.person.send(Line::Prose(text(console::colors_enabled_stderr())));
            return Ok(());
        }
        self.flush();
        print::out(&text(console::colors_enabled()))
    }

    fn flush(&self) {
        if let Some(outlet) = self.person.replace(None) {
            self.stage.runtime.block_on(outlet.close(PATIENCE));
        }
    }

    /// Delivers what is left for stderr, and waits for nothing else.
    pub fn leave(self) {
        self.flush();
        self.stage.runtime.shutdown_background();
    }
}
