//! `viva freeze` and `viva draft`.

use std::path::PathBuf;

use super::terminal;
use crate::candidate::Spec;
use crate::cli::{Exit, PassphraseArgs, Project, RunArg, User, print};
use crate::session::{Budget, Drafting, Ended, Freezing, Judge, Options, Prefixed, Terminal, ToolServers};
use crate::support::{Error, Settings};

#[derive(Debug, clap::Args)]
pub struct FreezeArgs {
    #[command(flatten)]
    run: RunArg,
    /// The new fixtures file: .jsonl, .json or .yaml
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    freezing: Freezing,
    #[command(flatten)]
    candidate: Spec,
    #[command(flatten)]
    tools: ToolServers,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    judge: Prefixed<Judge>,
}

pub fn freeze(
    FreezeArgs { run, output, freezing, candidate, tools, budget, judge }: FreezeArgs,
) -> Result<Exit, Error> {
    let (project, mut options) =
        (Project::read()?, Options { candidate, tools, budget, judge: judge.0, ..Options::default() });
    options.judge.fill(project.fill(&mut options.candidate)?.fill(&mut options.tools)?.role()?);
    let asks_a_model = options.has_provider();
    project.cap(&mut options.budget, asks_a_model)?;
    options.listeners.terminal = Some(terminal(&run.passphrase, false));
    tell(&run.open(User::Person)?.freeze(output, &freezing, &options)?)
}

#[derive(Debug, clap::Args)]
pub struct DraftArgs {
    /// The skill's folder
    path: PathBuf,
    #[command(flatten)]
    drafting: Drafting,
}

pub fn draft(DraftArgs { path, mut drafting }: DraftArgs) -> Result<Exit, Error> {
    let project = Project::read()?;
    // The project's own bot is the persona, which is not who should draft its tests.
    if drafting.candidate.provider.is_some() || project.get::<Spec>()?.provider.is_some() {
        project.fill(&mut drafting.candidate)?;
    }
    project.cap(&mut drafting.budget, drafting.candidate.provider.is_some())?;
    drafting.listeners.terminal = Some(Terminal { quiet: true, ..terminal(&PassphraseArgs::default(), false) });
    tell(&drafting.draft(path)?)
}

fn tell(ended: &Ended) -> Result<Exit, Error> {
    print::last_words(ended.was_pipe, |_, _| Ok(()), &ended.summary.lines).map(|()| ended.into())
}
