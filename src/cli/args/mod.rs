//! Groups of arguments that several commands share.

mod candidate;
mod exam;
mod listeners;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

pub use candidate::{ApiArgs, CandidateArgs, Chosen};
pub use exam::{ExamArgs, Prepared, SuiteArgs};
pub use listeners::ListenerArgs;

use super::print::Spelled;
use crate::Error;
use crate::journal::{RunFolder, latest_run};
use crate::report::{Gates, MinPass, percentage};
use crate::run::Run;
use crate::secret::{PASSPHRASE, Secret};

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let is_usable = |seconds: &f64| (0.001..=crate::limits::SECONDS).contains(seconds);
    text.parse().ok().filter(is_usable).ok_or("expected a number of seconds above 0, and at most a year")
}

pub fn seconds_or_zero(text: &str) -> Result<f64, &'static str> {
    if text.parse() == Ok(0.0) { Ok(0.0) } else { seconds(text) }
}

/// Several things at once: at least one, and few enough to count in any arithmetic.
pub fn width(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|width| (1..=crate::limits::SEATS).contains(width)).ok_or("expected a whole number from 1")
}

/// clap's complaint as one of viva's errors, for commands that must answer in JSON.
pub fn usage_error(error: &clap::Error, command: &str) -> Error {
    let rendered = error.render().to_string();
    let problem = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::usage(crate::wording::excerpt(problem, 500), format!("see `viva {command} --help`"))
}

/// The run that an optional `DIR` names.
pub fn folder(dir: Option<&Path>) -> Result<RunFolder, Error> {
    Ok(RunFolder::open(&dir.map_or_else(latest_run, |dir| Ok(dir.to_owned()))?)?)
}

#[derive(Debug, clap::Args)]
pub struct RunArg {
    /// The run folder [default: the latest under .viva/runs]
    pub dir: Option<PathBuf>,
    #[command(flatten)]
    pub passphrase: PassphraseArgs,
}

impl RunArg {
    /// For a person, who is asked for the passphrase if one is needed.
    pub fn open(&self) -> Result<Run, Error> {
        Run::open(folder(self.dir.as_deref())?, || self.passphrase.given_or_typed())
    }

    /// The same, for what cannot be done without the key.
    pub fn open_with_key(&self) -> Result<Run, Error> {
        let run = self.open()?;
        run.require_key().map(|()| run)
    }

    /// For a bot, which is never asked.
    pub fn open_unattended(&self) -> Result<Run, Error> {
        Run::open(folder(self.dir.as_deref())?, || self.passphrase.given())
    }
}

#[derive(Debug, Default, clap::Args)]
pub struct PassphraseArgs {
    /// For a sealed exam: a file that holds the passphrase [default: $VIVA_PASSPHRASE]
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl PassphraseArgs {
    pub fn given(&self) -> Result<Option<Secret>, Error> {
        self.passphrase_file
            .as_deref()
            .map_or_else(|| Ok(Secret::from_env(PASSPHRASE)), |path| read_secret(path).map(Some))
    }

    pub fn given_or_typed(&self) -> Result<Option<Secret>, Error> {
        self.given()?.map_or_else(|| type_secret("Passphrase: "), |given| Ok(Some(given)))
    }

    pub fn spell(&self, command: Spelled) -> Spelled {
        command.path("passphrase-file", self.passphrase_file.as_deref())
    }
}

pub fn read_secret(path: &Path) -> Result<Secret, Error> {
    let text = crate::input::read_text(path, crate::limits::MIB)?.text;
    let blank = || crate::input::Flaw::new("is empty", "write the secret on its first line").in_file(path).into();
    Secret::new(text.trim_end_matches('\n').to_owned()).ok_or_else(blank)
}

/// Asks without an echo. `None` where there is no terminal, or nothing was typed.
pub fn type_secret(prompt: &str) -> Result<Option<Secret>, Error> {
    let terminal = console::Term::stderr();
    if !terminal.is_term() || !std::io::stdin().is_terminal() {
        return Ok(None);
    }
    terminal
        .write_str(prompt)
        .and_then(|()| terminal.read_secure_line())
        .map(Secret::new)
        .map_err(Error::system("read from the terminal"))
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct GateArgs {
    /// The percentage of cases that must pass: 90, or boundary=80 for one test type (repeatable)
    #[arg(long, value_name = "[TYPE=]PCT")]
    min_pass: Vec<MinPass>,
    /// Under --repeat: the percentage of its samples that even the worst case must pass
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    min_case_pass: Option<f64>,
    /// No finding may be open
    #[arg(long)]
    all_ruled: bool,
    /// No case may be unmeasured
    #[arg(long)]
    all_measured: bool,
    /// The run must be of all the cases, prompts and sources that these suites now have (repeatable)
    #[arg(long, value_name = "PATH", value_parser = existing)]
    current: Vec<PathBuf>,
    /// Exit 0, and not 3, when nothing failed but cases await a ruling
    #[arg(long)]
    allow_undecided: bool,
}

fn existing(path: &str) -> std::io::Result<PathBuf> {
    std::fs::metadata(path).map(|_| path.into())
}

impl GateArgs {
    /// The gates, with `--current` not yet held against any run.
    pub fn on_verdicts(&self) -> Gates {
        Gates {
            min_pass: self.min_pass.clone(),
            min_case_pass: self.min_case_pass,
            all_ruled: self.all_ruled,
            all_measured: self.all_measured,
            outdated: (!self.current.is_empty()).then(Vec::new),
            allow_undecided: self.allow_undecided,
        }
    }

    pub fn gates(&self, runs: &[&Run], system: Option<&Path>) -> Result<Gates, Error> {
        let outdated = (!self.current.is_empty()).then(|| crate::run::outdated(runs, &self.current, system));
        Ok(Gates { outdated: outdated.transpose()?, ..self.on_verdicts() })
    }

    pub fn spell(&self, command: Spelled) -> Spelled {
        let command = self.min_pass.iter().fold(command, |command, gate| command.option("min-pass", Some(gate)));
        let command = self.current.iter().fold(command, |command, path| command.path("current", Some(path)));
        command
            .flag("all-ruled", self.all_ruled)
            .flag("all-measured", self.all_measured)
            .option("min-case-pass", self.min_case_pass.map(|percent| format!("{percent}%")))
            .flag("allow-undecided", self.allow_undecided)
    }
}
