//! `viva lint`.

use crate::Error;
use crate::cli::args::SuiteArgs;
use crate::cli::{Exit, print};
use crate::wording::count;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    suites: SuiteArgs,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let exam = args.suites.survey()?;
    let warnings = crate::lint::lint(&exam);
    let errors = exam.refused.iter().map(|error| {
        format!(
            "{}:{}: error: {}; {}",
            error.path.display(),
            error.flaw.line.unwrap_or(1),
            error.flaw.problem,
            error.flaw.fix
        )
    });
    let cases = count(exam.paper.cases.len() + exam.refused.len(), "case");
    let summary = format!("{cases}: {}, {}.", count(exam.refused.len(), "error"), count(warnings.len(), "warning"));
    print::lines(errors.chain(warnings.iter().map(ToString::to_string)).chain([summary]))?;
    Ok(match (exam.refused.len(), warnings.len()) {
        (0, 0) => Exit::Success,
        (0, _) => Exit::Failed,
        _ => Exit::BadInput,
    })
}
