//! `viva resume`.

use super::run::{Seated, SessionArgs};
use crate::Error;
use crate::cli::Exit;
use crate::cli::args::RunArg;
use crate::cli::print::Spelled;
use crate::cli::sitting::Stage;
use crate::journal::Hold;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    /// Also ask the unmeasured cases again
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(Args { run: named, retry, session }: &Args) -> Result<Exit, Error> {
    let run = named.open_unattended()?;
    let mut instrument = run.folder.plan().instrument.clone();
    session.candidate.check_same(&instrument)?;
    session.check_gates(&run.access, run.folder.plan(), run.folder.paper().cases.len())?;

    let (mut journal, mut ledger) = run.folder.hold(Hold::Engine)?;
    let retries = if *retry { ledger.reopen_unmeasured() } else { Vec::new() };
    let chosen = session.candidate.choose(&mut instrument, &ledger, *retry)?;
    let audience = session.audience(&chosen)?;
    let stage = Stage::new()?;
    journal.append(retries)?;
    let resume = named.passphrase.spell(Spelled::on("resume", run.folder.path()));
    session
        .sit(Seated { stage, run, journal, ledger, chosen, audience, resume, system: None }, session.output())
        .map(|(exit, _)| exit)
}
