//! Passphrases and keys, from a file, the environment or a terminal. None is ever an argument.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::session::{Grading, Run};
use crate::store::latest_run;
use crate::support::{Error, PASSPHRASE, Secret, input, limits, settings};

#[derive(Debug, Default, Serialize, clap::Args)]
pub struct PassphraseArgs {
    /// For a sealed exam: a file that holds the passphrase [default: $VIVA_PASSPHRASE]
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "settings::lossy_option")]
    passphrase_file: Option<PathBuf>,
}

/// Who gave the command. A bot is never asked to type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum User {
    Person,
    Bot,
}

impl PassphraseArgs {
    pub fn given(&self) -> Result<Option<Secret>, Error> {
        Ok(self.passphrase_file.as_deref().map(read_secret).transpose()?.or_else(|| Secret::from_env(PASSPHRASE)))
    }

    /// Opens the run in `dir`, or else the latest, and unseals it if it can.
    pub fn open(&self, dir: Option<&Path>, user: User) -> Result<Run, Error> {
        let run = Run::open(or_latest(dir)?)?;
        let passphrase = match run.is_sealed().then(|| self.given()).transpose()? {
            Some(None) if user == User::Person => type_secret("Passphrase: ")?,
            given => given.flatten(),
        };
        passphrase.into_iter().try_fold(run, |run, passphrase| run.unseal(passphrase.expose()))
    }
}

pub fn or_latest(dir: Option<&Path>) -> Result<PathBuf, Error> {
    Ok(dir.map_or_else(latest_run, |dir| Ok(dir.to_owned()))?)
}

#[derive(Debug, clap::Args)]
pub struct RunArg {
    /// The run folder [default: the latest under .viva/runs]
    dir: Option<PathBuf>,
    #[command(flatten)]
    pub passphrase: PassphraseArgs,
    #[command(flatten)]
    grading: Grading,
}

impl RunArg {
    pub fn open(&self, user: User) -> Result<Run, Error> {
        self.passphrase.open(self.dir.as_deref(), user).map(|run| self.grading.apply(run))
    }
}

pub fn read_secret(path: &Path) -> Result<Secret, Error> {
    let text = input::read_text(path, limits::MIB)?.text;
    let blank = || input::Flaw::new("is empty", "write the secret on its first line").in_file(path).into();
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

pub fn typed_twice() -> Result<Secret, Error> {
    let missing = || {
        Error::usage(
            "sealing needs a passphrase",
            format!("set {PASSPHRASE}, give --passphrase-file, or type it at a terminal"),
        )
    };
    let first = type_secret("Passphrase: ")?.ok_or_else(missing)?;
    let is_confirmed = type_secret("Once more: ")?.is_some_and(|second| second.expose() == first.expose());
    if is_confirmed { Ok(first) } else { Err(Error::usage("the two passphrases differ", "try again")) }
}
