//! `viva lint` and `viva seal`.

use std::path::PathBuf;

use crate::cli::{Exit, PassphraseArgs, Project, print, typed_twice};
use crate::session::{Exam, Lint, Suites};
use crate::support::{Error, count};

pub fn lint(mut suites: Suites) -> Result<Exit, Error> {
    let project = Project::read()?;
    project.fill(&mut suites)?;
    // A fault in the candidate's settings is for `run` to tell.
    let (candidate, tools) = (project.get().unwrap_or_default(), project.get().unwrap_or_default());
    let Lint { cases, remarks, errors, warnings } = suites.for_candidate(&candidate, &tools).lint()?;
    remarks.iter().for_each(|remark| print::note(remark));
    let summary =
        format!("{}: {}, {}.", count(cases, "case"), count(errors.len(), "error"), count(warnings.len(), "warning"));
    let exit = match (errors.len(), warnings.len()) {
        (0, 0) => Exit::Success,
        (0, _) => Exit::Failed,
        _ => Exit::BadInput,
    };
    print::lines([errors, warnings, vec![summary]].concat()).map(|()| exit)
}

#[derive(Debug, clap::Args)]
pub struct SealArgs {
    #[command(flatten)]
    suites: Suites,
    /// The sealed exam to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

pub fn seal(SealArgs { mut suites, output, passphrase }: SealArgs) -> Result<Exit, Error> {
    Project::read()?.fill(&mut suites)?;
    let exam = suites.of_open_suites().and_then(|_| Exam::of(&suites))?;
    exam.remarks().iter().for_each(|remark| print::note(remark));
    let cases = count(exam.draft.paper.cases.len(), "case");
    exam.seal(&output, passphrase.given()?.map_or_else(typed_twice, Ok)?.expose())?;
    let advice = "Keep the suites and the passphrase where the bot cannot read them.";
    print::note(&format!("Sealed {cases} in {}. {advice}", output.display()));
    Ok(Exit::Success)
}
