//! `viva seal`.

use std::path::PathBuf;

use crate::Error;
use crate::cli::args::{PassphraseArgs, SuiteArgs, type_secret};
use crate::cli::{Exit, print};
use crate::secret::{PASSPHRASE, Secret};
use crate::wording::count;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    suites: SuiteArgs,
    /// The sealed exam to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let loaded = args.suites.load()?;
    if args.output.metadata().is_ok_and(|file| file.len() > 0) && !crate::seal::is_sealed_exam(&args.output) {
        return Err(Error::usage(
            format!("{} exists, and is not a sealed exam", args.output.display()),
            "choose another -o",
        ));
    }
    let passphrase = args.passphrase.given()?.map_or_else(typed_twice, Ok)?;
    let gaps = crate::lint::unchecked_cases(&loaded.paper, &loaded.key, |_| true);
    gaps.iter().for_each(|gap| print::note(&format!("warning: {gap}")));
    let cases = count(loaded.paper.cases.len(), "case");
    let text = crate::seal::seal(loaded.paper, &loaded.key, &passphrase)?;
    if text.len() > crate::limits::FILE {
        let problem = format!(
            "the sealed exam would be larger than the limit of {} MiB",
            crate::limits::FILE / crate::limits::MIB
        );
        return Err(Error::usage(problem, "seal fewer suites at a time"));
    }
    print::to(Some(&args.output), &text)?;
    print::note(&format!(
        "Sealed {cases} in {}. Keep the suites and the passphrase where the bot cannot read them.",
        args.output.display()
    ));
    Ok(Exit::Success)
}

fn typed_twice() -> Result<Secret, Error> {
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
