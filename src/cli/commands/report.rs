//! `viva report`.

use std::path::PathBuf;

use crate::Error;
use crate::cli::args::RunArg;
use crate::cli::{Exit, print};
use crate::report;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    /// The report's form [default: by the extension of -o, or else text]
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write it to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Markdown,
    Html,
}

impl Format {
    pub fn choose(given: Option<Self>, output: Option<&PathBuf>) -> Self {
        given.unwrap_or(match output.and_then(|path| path.extension()?.to_str()) {
            Some("json") => Self::Json,
            Some("xml") => Self::Junit,
            Some("md") => Self::Markdown,
            Some("html" | "htm") => Self::Html,
            _ => Self::Text,
        })
    }
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let run = args.run.open()?;
    let output = args.output.as_deref();
    output.map_or(Ok(()), |path| run.check_may_hold_report(path))?;
    let report = run.report()?;
    let text = match Format::choose(args.format.or(args.json.then_some(Format::Json)), args.output.as_ref()) {
        Format::Text => report::text(&report, output.is_none() && console::colors_enabled()),
        Format::Json => report.to_json(),
        Format::Junit => report::junit(&report),
        Format::Markdown => report::markdown(&report),
        Format::Html => report::html(&report),
    };
    print::to(output, &text).map(|()| Exit::Success)
}
