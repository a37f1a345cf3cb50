//! `viva runs`.

use std::path::Path;

use serde::Serialize;

use crate::Error;
use crate::cli::{Exit, print};
use crate::journal::{RUNS, RunFolder, all_runs};
use crate::protocol::Verdicts;
use crate::report::headline;
use crate::run::Run;
use crate::wording::excerpt;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Default, Serialize)]
struct Listed {
    run_dir: String,
    started_at: Option<String>,
    suites: Vec<String>,
    instrument: Option<String>,
    /// Null for a run that is sealed, or cannot be read.
    verdicts: Option<Verdicts>,
    summary: String,
}

fn describe(path: &Path) -> Result<Listed, Error> {
    let run = Run::open(RunFolder::open(path)?, || Ok(None))?;
    let report = run.report()?;
    Ok(Listed {
        run_dir: path.display().to_string(),
        started_at: Some(crate::clock::rfc3339(run.folder.started_at())),
        suites: report.suites.iter().map(|suite| suite.master.clone()).collect(),
        instrument: report.run().map(|run| run.instrument.clone()),
        verdicts: (!report.is_sealed()).then(|| report.verdicts()),
        summary: headline(&report),
    })
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    // One damaged run must not hide the others.
    let unreadable = |path: &Path, error: Error| Listed {
        run_dir: path.display().to_string(),
        summary: error.to_string(),
        ..Listed::default()
    };
    let runs: Vec<Listed> =
        all_runs().iter().map(|path| describe(path).unwrap_or_else(|error| unreadable(path, error))).collect();
    if args.json {
        return print::json(&runs).map(|()| Exit::Success);
    }
    if runs.is_empty() {
        print::note(&format!("There are no runs under {RUNS}."));
    }
    let line = |run: Listed| {
        let about = run.instrument.map(|instrument| format!("  {}  {instrument}", excerpt(&run.suites.join(", "), 50)));
        [format!("{}{}", run.run_dir, about.unwrap_or_default()), format!("    {}", run.summary)]
    };
    print::lines(runs.into_iter().flat_map(line)).map(|()| Exit::Success)
}
