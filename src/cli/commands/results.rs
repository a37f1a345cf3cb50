//! The commands that read finished runs: `report`, `compare`, `gate`, `runs`, `merge`, `sign` and `verify`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cli::{Exit, PassphraseArgs, Project, RunArg, User, print, read_secret, type_secret};
use crate::exam::Verdicts;
use crate::report::{Comparison, Form, Format, Gates, Ranking, Report, Summary, conclusion, headline};
use crate::session::{Grading, Run, Signing, Suites};
use crate::store::{RUNS, RunFolder, runs_in};
use crate::support::{Error, PASSPHRASE, SIGNING_KEY, Secret, excerpt};

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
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
    /// Dollars for a million of the candidate's tokens in and out [default: as the run was made]
    #[arg(long, value_name = "IN,OUT")]
    price: Option<String>,
}

pub fn report(ReportArgs { run, format, json, output, price }: &ReportArgs) -> Result<Exit, Error> {
    let (run, output) =
        (price.iter().try_fold(run.open(User::Person)?, |run, price| run.with_price(price))?, output.as_deref());
    output.map_or(Ok(()), |path| run.check_may_hold_report(path))?;
    let report = run.grade()?;
    let format = format.or(json.then_some(Format::Json)).or(output.map(Format::of)).unwrap_or(Format::Text);
    let colour = output.is_none() && console::colors_enabled();
    print::stream(output, |out| report.write(format, colour, out)).map(|()| Exit::Success)
}

#[derive(Debug, clap::Args)]
pub struct CompareArgs {
    /// Run folders or JSON reports, the earlier first; or a folder of runs
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Exit 1 if a case broke or a passing one went unmeasured, and 3 if one only came to await a ruling; each run is held against the first
    #[arg(long)]
    fail_on_regression: bool,
    /// text, markdown, html or json [default: by the extension of -o, or else text]
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,
    /// Write it to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

pub fn compare(args: &CompareArgs) -> Result<Exit, Error> {
    let output = args.output.as_deref();
    let format = args.format.or(output.map(Format::of)).unwrap_or(Format::Text);
    let report = |path: &Path| {
        if !path.is_dir() {
            return Report::read(path);
        }
        let run = args.passphrase.open(Some(path), User::Person)?;
        output.map_or(Ok(()), |output| run.check_may_hold_report(output))?;
        run.access.require_key()?;
        if format == Format::Html { run.grade() } else { run.grade_without_texts() }
    };
    let paths = Vec::from_iter(args.runs.iter().flat_map(|path| runs_at(path)));
    let names = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
    let reports = paths.iter().map(|path| report(path)).collect::<Result<Vec<_>, _>>()?;
    let mut runs = Vec::from_iter(names.iter().map(AsRef::as_ref).zip(&reports));
    if paths != args.runs {
        if args.fail_on_regression {
            return Err(Error::usage(
                "the runs in a folder have no order, and --fail-on-regression needs one",
                "name each, the earlier first",
            ));
        }
        runs.sort_by_key(|(_, report)| !report.graded.info.without_skill);
    }
    compared(&runs, format, |form| print::stream(output, form))?;
    let mut outcomes = Vec::new();
    for &later in runs.iter().skip(1).filter(|_| args.fail_on_regression) {
        let problem = "the two runs share no case that was measured, so --fail-on-regression could not fail";
        outcomes.push(
            Comparison::new(runs[0], later)?
                .regression()
                .ok_or_else(|| Error::usage(problem, "compare runs of the same suites"))?,
        );
    }
    Ok(Exit::worst(outcomes.into_iter().map(Exit::from)))
}

/// The runs inside a folder that is none itself, by name, or else the path alone.
pub fn runs_at(path: &Path) -> Vec<PathBuf> {
    let mut inside = if RunFolder::is_in(path) { Vec::new() } else { runs_in(path) };
    inside.sort();
    if inside.is_empty() { vec![path.to_owned()] } else { inside }
}

/// Two runs case by case, or more in their order.
pub fn compared(
    runs: &[(&str, &Report)],
    format: Format,
    show: impl FnOnce(Form<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    match *runs {
        [] | [_] => {
            Err(Error::usage("a comparison needs two runs or more", "name them all, or the folder that holds them"))
        }
        [before, after] => show(Comparison::new(before, after)?.form(format)?),
        _ => show(Ranking::new(runs)?.form(format)?),
    }
}

#[derive(Debug, clap::Args)]
pub struct GateArgs {
    /// The run folders [default: the latest under .viva/runs]
    #[arg(value_name = "DIR")]
    dirs: Vec<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    gates: Gates,
    #[command(flatten)]
    grading: Grading,
    /// With --current: the file that the runs had as their system prompt
    #[arg(long, value_name = "FILE")]
    system: Option<PathBuf>,
}

pub fn gate(GateArgs { dirs, passphrase, mut gates, grading, system }: GateArgs) -> Result<Exit, Error> {
    let usual: Suites = Project::read()?.fill(&mut gates)?.get()?;
    let named = dirs.iter().map(|dir| Some(dir.as_path())).chain(dirs.is_empty().then_some(None));
    let runs: Vec<Run> =
        named.map(|dir| passphrase.open(dir, User::Person).map(|run| grading.apply(run))).collect::<Result<_, _>>()?;
    print::summary(gates.check(&runs, system.or(usual.system).as_deref())?)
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

pub fn runs(json: bool) -> Result<Exit, Error> {
    let describe = |path: PathBuf| {
        let run_dir = path.display().to_string();
        match Run::open(path).and_then(|run| run.graded()) {
            // One damaged run must not hide the others.
            Err(error) => Listed { run_dir, summary: error.to_string(), ..Listed::default() },
            Ok(graded) => Listed {
                run_dir,
                started_at: Some(graded.info.started_at.clone()),
                suites: graded.suites.iter().map(|suite| suite.name.clone()).collect(),
                instrument: graded.info().map(|info| info.instrument.clone()),
                verdicts: (!graded.is_sealed()).then(|| graded.verdicts()),
                summary: headline(&graded),
            },
        }
    };
    let runs: Vec<Listed> = Run::list().into_iter().map(describe).collect();
    if runs.is_empty() && !json {
        print::note(&format!("There are no runs under {RUNS}."));
    }
    let line = |run: Listed| {
        let about = run.instrument.map(|instrument| format!("  {}  {instrument}", excerpt(&run.suites.join(", "), 50)));
        [format!("{}{}", run.run_dir, about.unwrap_or_default()), format!("    {}", run.summary)]
    };
    if json { print::json(&runs) } else { print::lines(runs.into_iter().flat_map(line)) }.map(|()| Exit::Success)
}

pub fn merge(shards: &[PathBuf], run_dir: Option<&Path>) -> Result<Exit, Error> {
    let (run, Report { graded, .. }) = Run::merge(shards, run_dir)?;
    graded.info.warnings.iter().for_each(|warning| print::note(&format!("warning: {warning}")));
    print::lines([conclusion(&graded), format!("The run is in {}", run.path().display())]).map(|()| Exit::Success)
}

#[derive(Debug, clap::Args)]
pub struct SignArgs {
    #[command(flatten)]
    signing: Signing,
    /// A file that holds the key [default: $VIVA_SIGNING_KEY, or else $VIVA_PASSPHRASE]
    #[arg(long, value_name = "FILE", alias = "passphrase-file")]
    key_file: Option<PathBuf>,
}

pub fn with_key(args: &SignArgs, act: fn(&Signing, &str) -> Result<Summary, Error>) -> Result<Exit, Error> {
    let from_env = || Secret::from_env(SIGNING_KEY).or_else(|| Secret::from_env(PASSPHRASE));
    let given = args.key_file.as_deref().map(read_secret).transpose()?.or_else(from_env);
    let missing = || Error::usage("there is no signing key", format!("set {SIGNING_KEY}, or give --key-file"));
    let key = given.map_or_else(|| type_secret("Signing key: ")?.ok_or_else(missing), Ok)?;
    print::summary(act(&args.signing, key.expose())?)
}
