//! `viva run` and `viva resume`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use crate::candidate::Spec;
use crate::cli::{Exit, PassphraseArgs, Project, Repeat, RunArg, User, print};
use crate::compat::lookup;
use crate::exam::Shard;
use crate::report::text;
use crate::session::{Ended, Exam, NextCommand, Options, Suites, Terminal};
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
        self.plan(Exam::of(&self.suites)?, project)
    }

    fn plan(&mut self, mut exam: Exam, project: &Project) -> Result<Exam, Error> {
        project.fill(&mut self.repeat)?;
        if exam.is_sealed()
            && let Some(passphrase) = self.passphrase.given()?
        {
            exam = exam.unseal(passphrase.expose())?;
        }
        let exam =
            self.shard.into_iter().fold(exam, Exam::shard).repeat(self.repeat.repeat.unwrap_or(NonZeroU32::MIN))?;
        exam.remarks().iter().for_each(|remark| print::note(remark));
        Ok(exam)
    }
}

#[derive(Debug, clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    exam: ExamArgs,
    /// Ask only the cases that did not pass in this run, as the suites now have them
    #[arg(long, value_name = "RUN")]
    only_failed: Option<PathBuf>,
    /// Validate and list the cases, and ask nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the report as JSON on stdout (not with the pipe)
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(RunArgs { exam: mut args, only_failed, dry_run, json, mut options }: RunArgs) -> Result<Exit, Error> {
    let project = Project::read()?;
    project.fill(&mut options.candidate)?.fill(&mut options.gates)?.fill(&mut options.listeners)?;
    project.fill(&mut options.tools)?;
    args.suites = args.suites.for_candidate(&options.candidate, &options.tools);
    let exam = match only_failed {
        None => args.load(&project)?,
        Some(earlier) => {
            args.suites.fill(Suites { paths: Vec::new(), ..project.get()? });
            let Some(exam) = Exam::only_failed(&args.passphrase.open(Some(&earlier), User::Bot)?, &args.suites)? else {
                print::note("Every case passed in that run, so there is nothing to ask again.");
                return print::out(if json { "[]\n" } else { "" }).map(|()| Exit::Success);
            };
            args.plan(exam, &project)?
        }
    };
    if lookup::is_set_in_the_environment() {
        print::note(&lookup::remark(lookup::VARIABLE, !options.tools.mcp.is_empty()));
    }
    if dry_run {
        let listed = exam.dry_run(&options)?;
        return if json { print::json(&listed) } else { print::out(&listed.to_string()) }.map(|()| Exit::Success);
    }
    options.listeners.terminal = Some(terminal(&args.passphrase, json));
    conclude(&exam.run(args.run_dir.as_deref(), &options)?, json)
}

#[derive(Debug, clap::Args)]
pub struct ResumeArgs {
    #[command(flatten)]
    run: RunArg,
    /// Also ask the unmeasured cases again
    #[arg(long)]
    retry: bool,
    /// Print the report as JSON on stdout (not with the pipe)
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn resume(ResumeArgs { run, retry, json, mut options }: ResumeArgs) -> Result<Exit, Error> {
    // The run may have had another candidate than the project's usual one.
    let usual: Spec = Project::read()?.fill(&mut options.gates)?.fill(&mut options.listeners)?.get()?;
    options.candidate.api.ca_cert = options.candidate.api.ca_cert.or(usual.api.ca_cert);
    options.listeners.terminal = Some(terminal(&run.passphrase, json));
    conclude(&run.open(User::Bot)?.resume(&options, retry)?, json)
}

pub fn terminal(passphrase: &PassphraseArgs, wants_json: bool) -> Terminal {
    let more_flags = NextCommand(String::new()).with(passphrase).0 + if wants_json { " --json" } else { "" };
    Terminal { more_flags, wants_json, quiet: false, note: print::note }
}

fn conclude(ended: &Ended, json: bool) -> Result<Exit, Error> {
    ended.report.iter().filter(|_| json).try_for_each(print::json)?;
    show(ended, json).map(|()| ended.into())
}

/// Gives the person the report of a session that came to its end.
pub fn show(ended: &Ended, stdout_is_taken: bool) -> Result<(), Error> {
    let (None, Some(report)) = (&ended.halt, &ended.report) else { return Ok(()) };
    let lines = [&ended.summary.lines[..], &[format!("The run is in {}", ended.run_dir.display())]].concat();
    print::last_words(stdout_is_taken || ended.was_pipe, |colour| text(&report.graded, colour), &lines)
}
