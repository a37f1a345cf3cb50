//! `viva run` and `viva resume`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use crate::candidate::Spec;
use crate::cli::{Exit, Output, PassphraseArgs, Project, Repeat, RunArg, User, print};
use crate::compat::lookup;
use crate::exam::Shard;
use crate::report::{Format, text};
use crate::session::{Ended, Exam, Judge, NextCommand, Options, Prefixed, Run, Suites, Terminal};
use crate::store::write_named;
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
    output: Output,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    judge: Prefixed<Judge>,
}

pub fn run(args: RunArgs) -> Result<Exit, Error> {
    let RunArgs { exam: mut args, only_failed, dry_run, json, mut output, mut options, judge } = args;
    let project = Project::read()?;
    options.judge = judge.0;
    options.judge.fill(project.fill(&mut output)?.role()?);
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
    options.listeners.terminal = Some(output.told_to(terminal(&args.passphrase, json)));
    conclude(&exam.run(args.run_dir.as_deref(), &options)?, json, &output)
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
    output: Output,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    judge: Prefixed<Judge>,
}

pub fn resume(ResumeArgs { run, retry, json, mut output, mut options, judge }: ResumeArgs) -> Result<Exit, Error> {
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
    conclude(&run.resume(&options, retry)?, json, &output)
}

impl Output {
    fn told_to(&self, terminal: Terminal) -> Terminal {
        Terminal { more_flags: NextCommand(terminal.more_flags).with(self).0, ..terminal }
    }

    fn write(&self, ended: &Ended) -> Result<(), Error> {
        let (Some(path), Some(report), None) = (&self.output, &ended.report, &ended.halt) else { return Ok(()) };
        Run::open(&ended.run_dir)?.check_may_hold_report(path)?;
        write_named(path, &report.render(Format::of(path))).map(|()| print::note(&format!("Wrote {}", path.display())))
    }
}

pub fn terminal(passphrase: &PassphraseArgs, wants_json: bool) -> Terminal {
    let more_flags = NextCommand(String::new()).with(passphrase).0 + if wants_json { " --json" } else { "" };
    Terminal { more_flags, wants_json, quiet: false, note: print::note }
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
    print::last_words(stdout_is_taken || ended.was_pipe, |colour| text(&report.graded, colour), &lines)
}
