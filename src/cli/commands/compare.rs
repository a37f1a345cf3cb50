//! `viva compare`.

use std::path::{Path, PathBuf};

use super::report::Format;
use crate::Error;
use crate::cli::args::PassphraseArgs;
use crate::cli::{Exit, print};
use crate::journal::RunFolder;
use crate::report::{self, Comparison, Report};
use crate::run::Run;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run folder, or its JSON report
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The later one
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Exit 1 if a case broke or a passing one went unmeasured, and 3 if one only came to await a ruling
    #[arg(long)]
    fail_on_regression: bool,
    /// text, markdown, html or json [default: by the extension of -o, or else text]
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,
    /// Write it to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

impl Args {
    fn report(&self, path: &Path) -> Result<Report, Error> {
        let report = if path.is_dir() {
            let run = Run::open(RunFolder::open(path)?, || self.passphrase.given_or_typed())?;
            self.output.as_deref().map_or(Ok(()), |output| run.check_may_hold_report(output))?;
            run.require_key().and_then(|()| run.report())?
        } else {
            Report::read(path)?
        };
        if report.is_sealed() {
            return Err(Error::usage(
                format!("{} has no verdicts: it was made without the passphrase", path.display()),
                "give the run folder, and the passphrase",
            ));
        }
        Ok(report)
    }
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let (before, after) = (args.report(&args.before)?, args.report(&args.after)?);
    let comparison =
        Comparison::new([&args.before, &args.after].map(|path| path.display().to_string()), &before, &after);
    let text = match Format::choose(args.format, args.output.as_ref()) {
        Format::Text => report::comparison_text(&comparison),
        Format::Markdown => report::comparison_markdown(&comparison),
        Format::Html => report::comparison_html(&comparison),
        Format::Json => crate::json::pretty(&comparison),
        Format::Junit => {
            return Err(Error::usage("a comparison has no JUnit form", "choose text, markdown, html or json"));
        }
    };
    print::to(args.output.as_deref(), &text)?;
    match comparison.regression() {
        _ if !args.fail_on_regression => Ok(Exit::Success),
        Some(outcome) => Ok(outcome.into()),
        None => Err(Error::usage(
            "the two runs share no case, so --fail-on-regression could not fail",
            "compare runs of the same suites",
        )),
    }
}
