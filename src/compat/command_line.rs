//! The original script's command line, translated: suites from `./prebuilt`, its errors, its JSON and its exit codes.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::catalog::ROOT;
use crate::candidate::ApiSpec;
use crate::cli::commands::ask::{show, terminal};
use crate::cli::exit::Exit;
use crate::cli::print;
use crate::cli::secrets::PassphraseArgs;
use crate::grade::Status;
use crate::model::{DEFAULT_PROVIDER, provider_names};
use crate::report::GateOutcome;
use crate::session::{Exam, Options, Suites};
use crate::suite::{NO_CASES, Selection, load};
use crate::support::{Error, json};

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
    #[arg(long, default_value = DEFAULT_PROVIDER, value_parser = clap::builder::PossibleValuesParser::new(provider_names()))]
    provider: String,
    #[command(flatten)]
    api: ApiSpec,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut options = Options::default();
    (options.candidate.provider, options.candidate.api) = (Some(args.provider.clone()), args.api.clone());
    options.listeners.terminal = Some(terminal(&PassphraseArgs::default(), args.json));
    let selection = |paths| Selection {
        fidelity_only: true,
        ..Suites { paths, max_tests: args.max_tests, ..Suites::default() }.selection()
    };
    let ready = || options.candidate.instrument()?.model().map(|model| args.api.endpoint(model)).transpose();
    let unready = (!args.dry_run).then(|| ready().err()).flatten().map(|error| error.to_string());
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
        let exam = Exam::loaded(load(&sound)?, sound);
        exam.remarks().iter().filter(|remark| remark.starts_with("warning")).for_each(|remark| print::note(remark));
        if args.dry_run {
            let listed = exam.dry_run(&options)?;
            print::out(&if args.json { String::new() } else { listed.to_string() })?;
            reports = json!(listed);
        } else {
            let mut ended = exam.run(None, &options)?;
            show(&ended, args.json)?;
            let has_failed = ended
                .report
                .as_ref()
                .is_none_or(|report| report.graded.cases().any(|case| case.status != Status::Pass));
            ended.summary.outcome = if has_failed { GateOutcome::Failed } else { GateOutcome::Passed };
            (exit, reports) = (Exit::from(&ended), json!(ended.report));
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
    print::out(&if args.json { json::pretty(&merged) } else { String::new() }).map(|()| exit)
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
    load(selection).map(drop).map_err(|error| match error.flaw.line.filter(|_| error.path.ends_with(FIXTURES)) {
        Some(line) => {
            format!("Unable to load fidelity suite: Invalid fidelity.jsonl line {line}: {}", error.flaw.problem)
        }
        None if error.flaw.problem == NO_CASES => missing,
        None => format!("Unable to load fidelity suite: {error}"),
    })
}
