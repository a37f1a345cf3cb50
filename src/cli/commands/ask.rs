//! `viva run` and `viva resume`.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::PathBuf;

use super::matrix::{self, Several, Variant};
use super::results::runs_at;
use crate::candidate::Spec;
use crate::cli::{Baseline, Exit, Output, PassphraseArgs, Project, Repeat, RunArg, User, print};
use crate::compat::lookup;
use crate::exam::Shard;
use crate::grade::as_list;
use crate::report::{Format, text};
use crate::session::{
    Ended, Exam, Judge, Matrix, NextCommand, Options, Prefixed, Run, SimulatedUser, Suites, Terminal,
};
use crate::support::{Error, Settings};

/// What `run` and `start` both take.
#[derive(Debug, clap::Args)]
pub struct ExamArgs {
    #[command(flatten)]
    suites: Suites,
    #[command(flatten)]
    repeat: Repeat,
    /// Ask only part K of N; `viva merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Where the new run goes [default: a new folder under .viva/runs]
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
}

impl ExamArgs {
    pub fn load(&mut self, project: &Project) -> Result<Exam, Error> {
        project.fill(&mut self.suites)?;
        let exam = self.plan(Exam::of(&self.suites)?, project)?;
        exam.remarks().iter().for_each(|remark| print::note(remark));
        Ok(exam)
    }

    /// `None` if nothing failed in the run that `--only-failed` names.
    fn load_for(
        &mut self,
        suites: &mut Suites,
        only_failed: Option<&Run>,
        project: &Project,
    ) -> Result<Option<Exam>, Error> {
        let exam = match only_failed {
            None => Some(project.fill(suites).and_then(|_| Exam::of(suites))?),
            Some(earlier) => {
                suites.fill(Suites { paths: Vec::new(), ..project.get()? });
                Exam::only_failed(earlier, suites)?
            }
        };
        exam.map(|exam| self.plan(exam, project)).transpose()
    }

    fn plan(&mut self, mut exam: Exam, project: &Project) -> Result<Exam, Error> {
        project.fill(&mut self.repeat)?;
        if exam.is_sealed()
            && let Some(passphrase) = self.passphrase.given()?
        {
            exam = exam.unseal(passphrase.expose())?;
        }
        self.shard.into_iter().fold(exam, Exam::shard).repeat(self.repeat.repeat.unwrap_or(NonZeroU32::MIN))
    }
}

// What `run` and `resume` both take.
#[derive(Debug, clap::Args)]
struct SessionArgs {
    /// Print the report as JSON on stdout (not with the pipe)
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    judge: Prefixed<Judge>,
    #[command(flatten)]
    user: Prefixed<SimulatedUser>,
}

#[derive(Debug, clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    exam: ExamArgs,
    /// Ask only the cases that did not pass in this run, as the suites now have them
    #[arg(long, value_name = "RUN")]
    only_failed: Option<PathBuf>,
    /// Take from this run the answers to the cases whose question, persona and candidate have not changed
    #[arg(long, value_name = "RUN", conflicts_with = "only_failed")]
    reuse: Option<PathBuf>,
    #[command(flatten)]
    baseline: Baseline,
    /// Validate and list the cases, estimate their cost, and ask nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(Several { models, systems, rest }: Several<RunArgs>) -> Result<Exit, Error> {
    let RunArgs { exam: mut args, only_failed, reuse, mut baseline, dry_run, session } = rest;
    let SessionArgs { json, mut output, mut options, judge, user } = session;
    let project = Project::read()?;
    (options.judge, options.user) = (judge.0, user.0);
    options.user.fill(project.role()?);
    options.judge.fill(project.fill(&mut output)?.fill(&mut baseline)?.role()?);
    project.fill(&mut options.gates)?.fill(&mut options.listeners)?.fill(&mut options.tools)?;
    let only_failed = only_failed.map(|earlier| args.passphrase.open(Some(&earlier), User::Bot)).transpose()?;
    // Only its rulings need its passphrase.
    let open = |path: PathBuf| args.passphrase.open(Some(&path), User::Bot).or_else(|_| Run::open(&path));
    let earlier = reuse.iter().flat_map(|path| runs_at(path)).map(open).collect::<Result<Vec<_>, _>>()?;
    let several = Several { models, systems, rest: baseline.baseline && !args.suites.no_skill };
    let given =
        Variant { name: String::new(), candidate: None, suites: args.suites.clone(), options, is_baseline: false };
    let (mut runs, mut remarks) = (Vec::new(), HashSet::new());
    for mut variant in given.all(several, &project)? {
        let Some(exam) = args.load_for(&mut variant.suites, only_failed.as_ref(), &project)? else {
            print::note("Every case passed in that run, so there is nothing to ask again.");
            only_failed
                .iter()
                .for_each(|run| print::note(&format!("That run is of {}.", run.folder.plan().instrument)));
            print::out(if json { "[]\n" } else { "" })?;
            let gates = &variant.options.gates;
            if !gates.are_set() || dry_run {
                return Ok(Exit::Success);
            }
            let summary = gates.check(only_failed.as_slice(), variant.suites.system.as_deref())?;
            summary.lines.iter().for_each(|line| print::note(line));
            return Ok(summary.outcome.into());
        };
        exam.remarks()
            .into_iter()
            .filter(|remark| remarks.insert(remark.clone()))
            .for_each(|remark| print::note(&remark));
        let exam =
            variant.candidate.iter().fold(earlier.iter().cloned().fold(exam, Exam::reuse), Exam::candidate_named);
        runs.push((variant, exam));
    }
    let all = runs.iter().map(|(variant, _)| &variant.options);
    if lookup::is_set_in_the_environment() {
        print::note(&lookup::remark(lookup::VARIABLE, all.clone().any(|options| !options.tools.mcp.is_empty())));
    }
    let mut budget = all.clone().map(|options| options.budget.clone()).next().unwrap_or_default();
    project.cap(&mut budget, all.clone().any(Options::has_provider))?;
    if dry_run {
        return list(&runs, json).map(|()| Exit::Success);
    }
    let terminal = terminal(&args.passphrase, json);
    if let Some((Variant { mut options, .. }, exam)) = (runs.len() == 1).then(|| runs.remove(0)) {
        (options.budget, options.listeners.terminal) = (budget, Some(output.told_to(terminal)));
        return conclude(&exam.run(args.run_dir.as_deref(), &options)?, json, &output);
    }
    matrix::admit(&output)?;
    let (mut matrix, mut names) = (Matrix::default(), Vec::new());
    for (Variant { name, mut options, is_baseline, .. }, exam) in runs {
        options.listeners.terminal = Some(terminal.clone());
        matrix.add(&name, exam, options);
        names.push((name, is_baseline));
    }
    matrix::conclude(names.into_iter().zip(matrix.run(args.run_dir.as_deref(), &budget)?).collect(), json, &output)
}

fn list(runs: &[(Variant, Exam)], json: bool) -> Result<(), Error> {
    let listed = runs.iter().map(|(variant, exam)| exam.dry_run(&variant.options)).collect::<Result<Vec<_>, _>>()?;
    if json {
        return print::json(&Vec::from_iter(listed.iter().flat_map(|listed| as_list(serde_json::json!(listed)))));
    }
    runs.iter().zip(listed).try_for_each(|((variant, _), listed)| {
        print::lines((runs.len() > 1).then(|| format!("[{}]", variant.name)))
            .and_then(|()| print::out(&listed.to_string()))
    })
}

#[derive(Debug, clap::Args)]
pub struct ResumeArgs {
    #[command(flatten)]
    run: RunArg,
    /// Also ask the unmeasured cases again
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn resume(ResumeArgs { run, retry, session }: ResumeArgs) -> Result<Exit, Error> {
    let SessionArgs { json, mut output, mut options, judge, user } = session;
    let project = Project::read()?;
    // The run may have had another candidate, or another judge, than the project's usual one.
    let usual: Spec = project.fill(&mut options.gates)?.fill(&mut options.listeners)?.fill(&mut output)?.get()?;
    options.candidate.api.ca_cert = options.candidate.api.ca_cert.or(usual.api.ca_cert);
    options.listeners.terminal = Some(output.told_to(terminal(&run.passphrase, json)));
    let (run, usual) = (run.open(User::Bot)?, project.role::<Judge>()?);
    options.judge = judge.0;
    if run.folder.plan().judge.as_ref().is_none_or(|planned| usual.is(planned)) || options.judge.candidate.kinds() > 0 {
        options.judge.fill(usual);
    }
    let plan = run.folder.plan();
    options.user = user.0;
    let usual: SimulatedUser = project.role()?;
    if plan.user.as_ref().is_none_or(|planned| usual.candidate.check_same(&planned.instrument).is_ok()) {
        options.user.fill(usual);
    }
    let others = plan.judge.iter().map(|judge| &judge.instrument).chain(plan.user.iter().map(|user| &user.instrument));
    let asks_a_model =
        options.has_provider() || others.chain([&plan.instrument]).any(|instrument| instrument.model().is_some());
    project.cap(&mut options.budget, asks_a_model)?;
    conclude(&run.resume(&options, retry)?, json, &output)
}

impl Output {
    fn told_to(&self, terminal: Terminal) -> Terminal {
        Terminal { more_flags: NextCommand(terminal.more_flags).with(self).0, ..terminal }
    }

    fn write(&self, ended: &Ended) -> Result<(), Error> {
        let (Some(path), Some(report), None) = (&self.output, &ended.report, &ended.halt) else { return Ok(()) };
        Run::open(&ended.run_dir)?.check_may_hold_report(path)?;
        print::stream(Some(path), |out| report.write(Format::of(path), false, out))
            .map(|()| print::note(&format!("Wrote {}", path.display())))
    }
}

pub fn terminal(passphrase: &PassphraseArgs, wants_json: bool) -> Terminal {
    let more_flags = NextCommand(String::new()).with(passphrase).0 + if wants_json { " --json" } else { "" };
    Terminal { more_flags, wants_json, quiet: false, label: None, note: print::note }
}

fn conclude(ended: &Ended, json: bool, output: &Output) -> Result<Exit, Error> {
    let written = output.write(ended);
    ended.report.iter().filter(|_| json).try_for_each(print::json)?;
    show(ended, json).and(written).map(|()| ended.into())
}

/// Gives the person the report of a session that came to its end.
pub fn show(ended: &Ended, stdout_is_taken: bool) -> Result<(), Error> {
    let (None, Some(report)) = (&ended.halt, &ended.report) else { return Ok(()) };
    let lines = [&ended.summary.lines[..], &[format!("The run is in {}", ended.run_dir.display())]].concat();
    print::last_words(stdout_is_taken || ended.was_pipe, |colour, out| text(&report.graded, colour, out), &lines)
}
