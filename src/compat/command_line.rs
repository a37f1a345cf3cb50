//! The original script's command line, translated: suites from `./prebuilt`, its errors, its JSON and its exit codes.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::lookup;
use super::request_plan::plans;
use super::teaching::ROOT;
use crate::candidate::ApiSpec;
use crate::cli::commands::ask::{show, terminal};
use crate::cli::exit::Exit;
use crate::cli::print;
use crate::cli::secrets::PassphraseArgs;
use crate::exam::ApiPace;
use crate::grade::{GradedSuite, Status};
use crate::model::{DEFAULT_PROVIDER, provider_names};
use crate::report::{CaseReports, GateOutcome, Report, SuiteReport, suite_reports};
use crate::session::{Exam, Options, Suites, ToolServers};
use crate::suite::{Loaded, NO_CASES, Refusal, Selection, load};
use crate::support::{Error, Settings};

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
    /// Say what a run would send, and send nothing; it needs no key
    #[arg(long, conflicts_with = "dry_run")]
    plan: bool,
    /// The original's online lookup tool, which viva leaves to --mcp
    #[arg(long)]
    quote_verify_tool: bool,
    /// Make findings of quotations that cannot be verified; they bear on verdicts, and not on the exit code
    #[arg(long)]
    quotations: bool,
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
    #[command(flatten)]
    tools: ToolServers,
}

impl Args {
    fn mode(&self) -> &'static str {
        match self {
            Self { dry_run: true, .. } => "dry_run",
            Self { plan: true, .. } => "plan",
            _ => "graded",
        }
    }

    fn has_servers(&self) -> bool {
        !self.tools.mcp.is_empty()
    }

    /// Refuses to run without a lookup tool that was asked for. The variable meant nothing to earlier suites.
    fn check_lookup(&self, loaded: &Loaded) -> Result<(), Error> {
        let switch = match self.quote_verify_tool {
            true => lookup::FLAG,
            false if lookup::is_set_in_the_environment() => lookup::VARIABLE,
            false => return Ok(()),
        };
        let is_meant = self.quote_verify_tool || loaded.paper.suites.iter().any(|suite| suite.listed.is_some());
        if is_meant && !self.dry_run && !self.has_servers() {
            return Err(lookup::refusal(switch));
        }
        print::note(&lookup::remark(switch, self.has_servers()));
        Ok(())
    }

    /// Prints the plan for a person, or gives it as JSON.
    fn plan(&self, Loaded { paper, key, .. }: &Loaded) -> Result<Value, Error> {
        self.api.check()?;
        self.tools.check()?;
        let mut model = self.api.model(self.provider.clone())?;
        self.api.fit_budgets(&mut model, paper);
        let plans = plans(paper, key, &model, self.api.pace_from(ApiPace::default()), self.has_servers());
        if !self.json {
            print::out(
                &(plans.iter().map(ToString::to_string).collect::<String>() + "Plan only. Nothing was sent.\n"),
            )?;
        }
        Ok(json!(plans))
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut options = Options::default();
    (options.candidate.provider, options.candidate.api) = (Some(args.provider.clone()), args.api.clone());
    options.listeners.terminal = Some(terminal(&PassphraseArgs::default(), args.json));
    options.tools = args.tools.clone();
    let selection = |paths| {
        let suites =
            Suites { paths, max_tests: args.max_tests, undeclared_tools: args.has_servers(), ..Suites::default() };
        Selection { fidelity_only: true, quotations: args.quotations, ..suites.selection() }
    };
    let ready = || {
        let model = args.api.model(args.provider.clone())?;
        if args.plan { Ok(()) } else { args.api.endpoint(&model).map(drop) }
    };
    let unready = (!args.dry_run).then(|| ready().err()).flatten().map(|error| error.to_string());
    let mut suites = Vec::from_iter(names(&args)?.into_iter().map(|name| (name.clone(), folder_of(&name))));
    let sound = |suites: &[(String, Result<PathBuf, String>)]| {
        selection(suites.iter().filter_map(|(_, folder)| folder.clone().ok()).collect())
    };
    // Only if some suite is at fault is each read alone, to say which.
    let all = Some(sound(&suites)).filter(|all| !all.paths.is_empty() && unready.is_none());
    let whole = all.and_then(|all| load(&all).ok().filter(|loaded| loaded.paper.suites.len() == all.paths.len()));
    for (name, folder) in suites.iter_mut().filter(|_| whole.is_none()) {
        *folder = folder.clone().and_then(|folder| {
            validate(name, &selection(vec![folder.clone()]))?;
            unready.clone().map_or(Ok(folder), Err)
        });
    }
    let sound = sound(&suites);
    let loaded = match whole {
        Some(loaded) => loaded,
        None if sound.paths.is_empty() => Loaded::default(),
        None => load(&sound)?,
    };
    args.check_lookup(&loaded)?;
    let (mut exit, listed, report) = match args.plan {
        _ if sound.paths.is_empty() => (Exit::Success, Value::Null, None),
        true => (Exit::Success, args.plan(&loaded)?, None),
        false => examine(Exam::loaded(loaded, sound), &args, &options)?,
    };
    let listed = if let Value::Array(suites) = listed { suites } else { Vec::new() };
    let graded = report.iter().flat_map(|report| suite_reports(&report.graded, |cases| cases));
    let mut entries = listed.into_iter().map(Entry::Other).chain(graded.map(|suite| Entry::Graded(Box::new(suite))));
    let mut merged = Vec::new();
    for (name, folder) in suites {
        let mut suite = match folder {
            Ok(_) => entries.next().unwrap_or_else(|| Entry::Other(json!({}))),
            Err(error) => {
                print::note(&format!("ERROR: {error}"));
                exit = if exit == Exit::Success { Exit::Failed } else { exit };
                Entry::Other(
                    json!({"schema_version": 1, "master": "", "provider": args.provider, "mode": args.mode(), "outcome": "error", "total": 0, "results": [], "error": error}),
                )
            }
        };
        match &mut suite {
            Entry::Graded(suite) => suite.master = name,
            Entry::Other(suite) => suite["master"] = name.into(),
        }
        merged.push(suite);
    }
    if args.json { print::json(&merged).map(|()| exit) } else { Ok(exit) }
}

/// One suite's part of the JSON.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Graded(Box<SuiteReport<CaseReports<'a>>>),
    /// A listing, a plan or an error.
    Other(Value),
}

/// Lists the sound suites, or else runs them and gives their report.
fn examine(exam: Exam, args: &Args, options: &Options) -> Result<(Exit, Value, Option<Report>), Error> {
    exam.remarks().iter().filter(|remark| remark.starts_with("warning")).for_each(|remark| print::note(remark));
    if args.dry_run {
        let listed = exam.dry_run(options)?;
        print::out(&if args.json { String::new() } else { listed.to_string() })?;
        return Ok((Exit::Success, json!(listed), None));
    }
    let mut ended = exam.run(None, options)?;
    show(&ended, args.json)?;
    let fails =
        |suite: &GradedSuite| suite.inputs_changed() || suite.results.iter().any(|case| case.status != Status::Pass);
    let has_failed = ended.report.as_ref().is_none_or(|report| report.graded.suites.iter().any(fails));
    ended.summary.outcome = if has_failed { GateOutcome::Failed } else { GateOutcome::Passed };
    Ok((Exit::from(&ended), Value::Null, ended.report))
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

fn folder_of(name: &str) -> Result<PathBuf, String> {
    let stays_inside =
        !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let folder = [name.to_owned(), format!("master-{name}")]
        .into_iter()
        .map(|name| Path::new(ROOT).join(name))
        .find(|folder| stays_inside && folder.is_dir())
        .ok_or_else(|| format!("Master '{name}' not found"))?;
    if folder.join(FIXTURES).exists() { Ok(folder) } else { Err(no_fixtures(name)) }
}

fn no_fixtures(name: &str) -> String {
    format!("No fidelity.jsonl found for '{name}'")
}

fn validate(name: &str, selection: &Selection) -> Result<(), String> {
    load(selection).map(drop).map_err(|Refusal { first: error, .. }| {
        match error.flaw.line.filter(|_| error.path.ends_with(FIXTURES)) {
            Some(line) => {
                format!("Unable to load fidelity suite: Invalid fidelity.jsonl line {line}: {}", error.flaw.problem)
            }
            None if error.flaw.problem == NO_CASES => no_fixtures(name),
            None => format!("Unable to load fidelity suite: {error}"),
        }
    })
}
