//! `viva gate`.

use crate::Error;
use crate::cli::args::{GateArgs, RunArg};
use crate::cli::{Exit, print};
use crate::report::headline;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    #[command(flatten)]
    gates: GateArgs,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let run = args.run.open_with_key()?;
    let report = run.report()?;
    if report.cases().next().is_none() {
        return Err(Error::usage(
            "the run has no cases, so a gate on it could not fail",
            "merge the shards, and gate the whole",
        ));
    }
    let (outcome, lines) = args.gates.gates().judge(&report)?;
    print::lines(std::iter::once(format!("{}.", headline(&report))).chain(lines))?;
    Ok(outcome.into())
}
