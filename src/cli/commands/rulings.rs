//! `viva rule` and `viva judge`.

use std::path::PathBuf;

use super::{steps, terminal};
use crate::candidate::Spec;
use crate::cli::{Exit, PassphraseArgs, Project, RunArg, User, print};
use crate::report::conclusion;
use crate::review::{Author, names_a_model};
use crate::session::{Grading, Judge, Judging, Ruled};
use crate::support::{Error, Settings, count, first_lines};

#[derive(Debug, clap::Args)]
pub struct RuleArgs {
    /// The run folder
    dir: PathBuf,
    /// Ruling lines, or an adjudication file of Master-skill
    file: PathBuf,
    /// Who made the rulings that do not say [default: the file's name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// A model made them: they show as model-labelled, and a person's outrank them
    #[arg(long)]
    model_labelled: bool,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    grading: Grading,
}

pub fn rule(RuleArgs { dir, file, by, model_labelled, passphrase, grading }: RuleArgs) -> Result<Exit, Error> {
    let model_labelled = model_labelled || by.as_deref().is_some_and(names_a_model);
    let name = by.unwrap_or_else(|| file.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let author = if model_labelled { Author::model(name) } else { Author::person(name) };
    let Ruled { applied, skipped, notes, report } =
        grading.apply(passphrase.open(Some(&dir), User::Person)?).rule(file, &author)?;
    first_lines(skipped.iter().map(|why| format!("note: skipped {why}"))).iter().for_each(|line| print::note(line));
    first_lines(notes.iter().map(|note| format!("note: {note}"))).iter().for_each(|line| print::note(line));
    let applied = format!("Applied {}, and skipped {}.", count(applied, "ruling"), skipped.len());
    print::lines([applied, conclusion(&report.graded)]).map(|()| Exit::Success)
}

#[derive(Debug, clap::Args)]
pub struct JudgeArgs {
    #[command(flatten)]
    run: RunArg,
    /// Sequential mode: print the first question for `viva answer`; `viva finish` then records the rulings
    #[arg(long, conflicts_with_all = ["candidate", "check"])]
    sequential: bool,
    #[command(flatten)]
    judging: Judging,
}

pub fn judge(JudgeArgs { run, sequential, mut judging }: JudgeArgs) -> Result<Exit, Error> {
    let project = Project::read()?;
    let usual: Judge = project.role()?;
    if sequential {
        judging.judge.prompt = judging.judge.prompt.or(usual.prompt);
        let run = run.open(User::Bot)?;
        return steps::respond(run.path(), run.start_judging(&judging.judge).map(|step| (step, Exit::Success)));
    }
    if judging.check.is_none() || judging.judge.candidate != Spec::default() {
        judging.judge.fill(usual);
    }
    project.cap(&mut judging.budget, judging.judge.candidate.provider.is_some())?;
    judging.listeners.terminal = Some(terminal(&run.passphrase, false));
    let ended = run.open(User::Person)?.judge(&judging)?;
    let outcome = ended.report.iter().map(|report| conclusion(&report.graded));
    let lines: Vec<String> = ended.summary.lines.iter().cloned().chain(outcome).collect();
    print::last_words(ended.was_pipe, |_, _| Ok(()), &lines).map(|()| Exit::from(&ended))
}
