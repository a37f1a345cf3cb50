//! `viva gate`.

use std::path::PathBuf;

use crate::Error;
use crate::cli::args::{self, GateArgs, PassphraseArgs};
use crate::cli::{Exit, print};
use crate::report::{Report, conclusion};
use crate::run::Run;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The run folders [default: the latest under .viva/runs]
    #[arg(value_name = "DIR")]
    dirs: Vec<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    gates: GateArgs,
    /// With --current: the file that the runs had as their system prompt
    #[arg(long, value_name = "FILE")]
    system: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let open = |dir: Option<&PathBuf>| {
        let run = Run::open(args::folder(dir.map(PathBuf::as_path))?, || args.passphrase.given_or_typed())?;
        run.require_key().map(|()| run)
    };
    let named = args.dirs.iter().map(Some).chain(args.dirs.is_empty().then_some(None));
    let runs: Vec<Run> = named.map(open).collect::<Result<_, _>>()?;
    let reports: Vec<Report> = runs.iter().map(Run::report).collect::<Result<_, _>>()?;
    if reports.iter().all(|report| report.cases().next().is_none()) {
        return Err(Error::usage(
            "the run has no cases, so a gate on it could not fail",
            "merge the shards, and gate the whole",
        ));
    }
    let gates = args.gates.gates(&Vec::from_iter(&runs), args.system.as_deref())?;
    let (outcome, lines) = gates.judge(&Vec::from_iter(&reports))?;
    let headlines = reports.iter().enumerate().map(|(position, report)| match reports.len() {
        1 => conclusion(report),
        _ => format!("{}: {}", args.dirs[position].display(), conclusion(report)),
    });
    print::lines(headlines.chain(lines))?;
    Ok(outcome.into())
}
