//! The original script's command line, translated: suites from `./prebuilt`, its errors, its JSON and its exit codes.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::args::{ApiArgs, CandidateArgs, ExamArgs, SuiteArgs};
use super::commands::run::{self, Output};
use super::{Exit, print};
use crate::Error;
use crate::exam::{Plan, Provider};
use crate::suite::{self, Selection, fixtures::NO_CASES};

const ROOT: &str = "prebuilt";
const FIXTURES: &str = "tests/fidelity.jsonl";

/// Examines the suites in ./prebuilt through a model's API, and exits by their literal status.
#[derive(Debug, clap::Parser)]
#[command(name = "viva", group = clap::ArgGroup::new("suites").args(["master", "all"]).required(true).multiple(true))]
pub struct Args {
    /// One suite
    #[arg(long, value_name = "NAME")]
    master: Option<String>,
    /// Every suite
    #[arg(long)]
    all: bool,
    /// List the cases, and ask nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Only the N easiest cases of each suite
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_tests: Option<i64>,
    /// The model's provider
    #[arg(long, default_value = "anthropic")]
    provider: Provider,
    #[command(flatten)]
    api: ApiArgs,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let candidate = CandidateArgs::for_provider(args.provider, args.api.clone());
    let selection = |paths| Selection {
        paths,
        fidelity_only: true,
        ..SuiteArgs { max_tests: args.max_tests, ..SuiteArgs::default() }.selection()
    };
    let unready = (!args.dry_run).then(|| candidate.check_ready().err()).flatten().map(|error| error.to_string());
    let check = |name: &String| {
        let folder = folder_of(name).ok_or_else(|| format!("Master '{name}' not found"))?;
        validate(name, &selection(vec![folder.clone()]))?;
        unready.clone().map_or(Ok(folder), Err)
    };
    let suites: Vec<(String, Result<PathBuf, String>)> =
        names(&args)?.into_iter().map(|name| (name.clone(), check(&name))).collect();

    let sound = selection(suites.iter().filter_map(|(_, folder)| folder.clone().ok()).collect());
    let (mut exit, mut reports) = (Exit::Success, Value::Null);
    if !sound.paths.is_empty() {
        let exam = ExamArgs::default();
        let mut prepared = exam.prepare_from(suite::load(&sound)?)?;
        prepared.draft.selection = sound;
        if args.dry_run {
            let listed = crate::report::dry_run(
                &prepared.draft.paper,
                prepared.access.key(),
                &Plan::default(),
                &args.provider.to_string(),
            );
            print::out(&if args.json { String::new() } else { crate::report::dry_run_text(&listed) })?;
            reports = json!(listed);
        } else {
            let output = if args.json { Output::Returned } else { Output::Text };
            let (ended, report) =
                run::begin(&exam, prepared, Vec::new(), &run::SessionArgs::asking(candidate), output)?;
            let has_failed = report.as_ref().is_none_or(|report| report.cases().any(|case| !case.is_literal_pass()));
            exit = if ended as u8 >= Exit::Suspended as u8 {
                ended
            } else if has_failed {
                Exit::Failed
            } else {
                Exit::Success
            };
            reports = json!(report);
        }
    }
    let mut reports = reports.as_array_mut().map(std::mem::take).unwrap_or_default().into_iter();
    let mut merged = Vec::new();
    for (name, folder) in suites {
        let mut suite = match folder {
            Ok(_) => reports.next().unwrap_or_else(|| json!({})),
            Err(error) => {
                print::note(&format!("ERROR: {error}"));
                exit = if exit == Exit::Success { Exit::Failed } else { exit };
                let mode = if args.dry_run { "dry_run" } else { "graded" };
                json!({"schema_version": 1, "master": "", "provider": args.provider, "mode": mode, "outcome": "error", "total": 0, "results": [], "error": error})
            }
        };
        suite["master"] = name.into();
        merged.push(suite);
    }
    print::out(&if args.json { crate::json::pretty(&merged) } else { String::new() }).map(|()| exit)
}

fn names(args: &Args) -> Result<Vec<String>, Error> {
    if let Some(name) = args.master.clone().filter(|_| !args.all) {
        return Ok(vec![name]);
    }
    let folders =
        std::fs::read_dir(ROOT).into_iter().flatten().flatten().filter(|folder| folder.path().join(FIXTURES).exists());
    let mut names: Vec<String> = folders.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let fix = "run this beside the `prebuilt` folder, or name the suites with `viva run PATH`";
    if names.is_empty() { Err(Error::usage(format!("./{ROOT} holds no suite"), fix)) } else { Ok(names) }
}

fn folder_of(name: &str) -> Option<PathBuf> {
    let stays_inside =
        !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    [name.to_owned(), format!("master-{name}")]
        .into_iter()
        .map(|name| Path::new(ROOT).join(name))
        .find(|folder| stays_inside && folder.is_dir())
}

fn validate(name: &str, selection: &Selection) -> Result<(), String> {
    let missing = format!("No fidelity.jsonl found for '{name}'");
    if !selection.paths[0].join(FIXTURES).exists() {
        return Err(missing);
    }
    suite::load(selection).map(drop).map_err(|error| match error.flaw.line.filter(|_| error.path.ends_with(FIXTURES)) {
        Some(line) => {
            format!("Unable to load fidelity suite: Invalid fidelity.jsonl line {line}: {}", error.flaw.problem)
        }
        None if error.flaw.problem == NO_CASES => missing,
        None => format!("Unable to load fidelity suite: {error}"),
    })
}
