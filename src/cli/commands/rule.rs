//! `viva rule`.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::cli::args::PassphraseArgs;
use crate::cli::{Exit, print};
use crate::exam::Authority;
use crate::journal::RunFolder;
use crate::report::{Report, conclusion};
use crate::review::{self, Author, Bound};
use crate::run::Run;
use crate::wording::{count, first_lines};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The run folder
    dir: PathBuf,
    /// Ruling lines, or an adjudication file of Master-skill
    file: PathBuf,
    /// Who made the rulings that do not say [default: the file's name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// A model made them: they show as model-labelled, and a person's outrank them
    #[arg(long)]
    model_labelled: bool,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let run = Run::open(RunFolder::open(&args.dir)?, || args.passphrase.given_or_typed())?;
    run.require_key()?;
    let author = Author {
        authority: if args.model_labelled { Authority::Model } else { Authority::Person },
        name: args
            .by
            .clone()
            .unwrap_or_else(|| args.file.file_name().unwrap_or_default().to_string_lossy().into_owned()),
    };
    let Bound { rulings, skipped } = read(&args.file, &run, &run.report()?, &author)?;
    let applied = count(rulings.len(), "ruling");
    run.rule(rulings)?;
    let report = run.refresh()?;
    first_lines(skipped.iter().map(|why| format!("note: skipped {why}"))).iter().for_each(|line| print::note(line));
    print::lines([format!("Applied {applied}, and skipped {}.", skipped.len()), conclusion(&report)])
        .map(|()| Exit::Success)
}

/// The rulings of a file, bound to the answers in `report`.
pub fn read(path: &Path, run: &Run, report: &Report, author: &Author) -> Result<Bound, Error> {
    let text = crate::input::read_text(path, crate::limits::FILE)?.text;
    let bound = review::parse(&text).and_then(|proposals| review::bind(&proposals, report, run.folder.paper(), author));
    Ok(bound.map_err(|flaw| flaw.in_file(path))?)
}
