//! `viva run` with several models, prompts or candidates: which runs that makes, and what is said of them.

use std::path::PathBuf;

use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};

use super::results::compared;
use crate::candidate::Spec;
use crate::cli::{Exit, Listed, Output, Project, print};
use crate::report::{Form, Format, Gates, Report, headline};
use crate::session::{Ended, Matrix, Options, Suites};
use crate::support::{Error, Settings};

/// Arguments in which `--model` and `--system` may be given several times.
#[derive(Debug)]
pub struct Several<T> {
    pub models: Vec<String>,
    pub systems: Vec<PathBuf>,
    pub rest: T,
}

impl<T: Args> Args for Several<T> {
    fn augment_args(command: Command) -> Command {
        let repeatable = |flag: clap::Arg| {
            let help =
                format!("{}. Several make a run each", flag.get_help().map(ToString::to_string).unwrap_or_default());
            flag.action(ArgAction::Append).help(help)
        };
        T::augment_args(command).mut_arg("model", repeatable).mut_arg("system", repeatable)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: FromArgMatches> FromArgMatches for Several<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self {
            models: matches.get_many("model").into_iter().flatten().cloned().collect(),
            systems: matches.get_many("system").into_iter().flatten().cloned().collect(),
            rest: T::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}

/// One of the runs of a command.
#[derive(Clone)]
pub struct Variant {
    /// What sets it apart from the others.
    pub name: String,
    /// Its `name` in viva.toml.
    pub candidate: Option<String>,
    pub suites: Suites,
    pub options: Options,
    pub is_baseline: bool,
}

impl Variant {
    fn called(&self, name: &str) -> Self {
        let name = if self.name.is_empty() { name.to_owned() } else { format!("{}, {name}", self.name) };
        Self { name, ..self.clone() }
    }

    /// One for each candidate, with each prompt. A baseline comes before the runs that it is for.
    pub fn all(
        self,
        Several { models, systems, rest: baseline }: Several<bool>,
        project: &Project,
    ) -> Result<Vec<Self>, Error> {
        let is_named = self.options.candidate.kinds() > 0 || !models.is_empty();
        let listed = if is_named { Vec::new() } else { project.candidates()? };
        let models = if is_named { models } else { project.models() };
        if !listed.is_empty() && !models.is_empty() {
            return Err(Error::usage(
                "viva.toml has both several models and [[candidates]]",
                "give each model an entry",
            ));
        }
        Matrix::check_size(
            listed.len().max(models.len()).max(1).saturating_mul(systems.len().max(1) + usize::from(baseline)),
        )?;
        let mut candidates = match () {
            () if !listed.is_empty() => {
                listed.into_iter().zip(1..).map(|(listed, number)| self.of_listed(listed, number)).collect()
            }
            () if models.len() > 1 => models.into_iter().map(|model| self.with_model(model)).collect(),
            () => vec![self],
        };
        let (mut all, mut names) = (Vec::new(), std::collections::HashSet::new());
        for candidate in &mut candidates {
            if !names.insert(candidate.name.clone()) {
                candidate.name += &format!(" ({})", names.len() + 1);
                names.insert(candidate.name.clone());
            }
            let Options { candidate: spec, tools, .. } = &mut candidate.options;
            project.fill(spec)?;
            if baseline && spec.replay.is_some() {
                let problem = "--baseline would replay the same answers as given with and without the skill";
                return Err(Error::usage(
                    problem,
                    "replay each transcript by itself, and give both runs to `viva compare`",
                ));
            }
            candidate.suites = candidate.suites.clone().for_candidate(spec, tools);
            all.extend(baseline.then(|| candidate.as_baseline()));
            match () {
                () if systems.len() > 1 => {
                    all.extend(systems.iter().map(|system| candidate.with_system(system.clone())))
                }
                () if baseline => all.push(candidate.called("with the skill")),
                () => all.push(candidate.clone()),
            }
        }
        Ok(all)
    }

    fn of_listed(&self, Listed { name, spec, system }: Listed, number: usize) -> Self {
        let name = name.filter(|name| !name.trim().is_empty());
        let mut own =
            self.called(&name.clone().or(spec.api.model.clone()).unwrap_or_else(|| format!("candidate {number}")));
        // Programs have nothing else by which a comparison could tell them apart.
        own.candidate = name.or_else(|| spec.api.model.is_none().then(|| own.name.clone()));
        own.suites.system = own.suites.system.or(system.filter(|_| !own.suites.no_skill));
        own.options.candidate = over(own.options.candidate, spec);
        own
    }

    fn with_model(&self, model: String) -> Self {
        let mut own = self.called(&model);
        own.options.candidate.api.model = Some(model);
        own
    }

    fn with_system(&self, system: PathBuf) -> Self {
        let mut own = self.called(&system.display().to_string());
        own.suites.system = Some(system);
        own
    }

    /// It is meant to do worse, so no gate holds it.
    fn as_baseline(&self) -> Self {
        let mut own = Self { is_baseline: true, ..self.called("without the skill") };
        (own.suites.no_skill, own.suites.system, own.suites.skill_mode) = (true, None, None);
        own.options.gates = Gates::default();
        own
    }
}

/// `listed` with what the flags say. It may leave its kind to the top of viva.toml, and must then keep its model.
fn over(mut flags: Spec, listed: Spec) -> Spec {
    let mut api = flags.api.clone();
    let is_unnamed = listed.kinds() == 0;
    api.fill(listed.api.clone(), crate::candidate::Takes::All);
    flags.fill(listed);
    if is_unnamed { Spec { api, ..flags } } else { flags }
}

/// Refuses before anything is asked what could not be written afterwards.
pub fn admit(output: &Output) -> Result<(), Error> {
    match output.output.as_deref().map(Format::of) {
        Some(Format::Junit) => Err(Error::usage(
            "several runs make a comparison, which has no JUnit form",
            "write each with `viva report`",
        )),
        _ => Ok(()),
    }
}

/// Each run is given with its name, and whether it is a baseline.
pub fn conclude(runs: Vec<((String, bool), Result<Ended, Error>)>, json: bool, output: &Output) -> Result<Exit, Error> {
    let (mut exits, mut lines, mut reports) = (Vec::new(), Vec::new(), Vec::new());
    for ((name, is_baseline), ended) in &runs {
        let Ok(ended) =
            ended.as_ref().inspect_err(|error| print::error(&Error::usage(format!("{name}: {error}"), error.hint())))
        else {
            exits.push(Exit::BadInput);
            continue;
        };
        let is_of_use = |report: &Report| report.verdicts().unmeasured < report.verdicts().total();
        let has_served = *is_baseline && ended.halt.is_none() && ended.report.as_ref().is_some_and(is_of_use);
        exits.extend((!has_served).then(|| Exit::from(ended)));
        let whole = ended.report.as_ref().filter(|_| ended.halt.is_none());
        lines.push(format!(
            "{name}: {}.",
            whole.map_or_else(|| "suspended".to_owned(), |report| headline(&report.graded))
        ));
        let place = format!("The run is in {}", ended.run_dir.display());
        lines.extend(ended.summary.lines.iter().chain([&place]).map(|line| format!("  {line}")));
        reports.extend(whole.filter(|report| !report.graded.is_sealed()).map(|report| (name.as_str(), report)));
    }
    if json {
        let all = runs.iter().flat_map(|(_, ended)| ended).flat_map(|ended| &ended.report);
        print::json(&Vec::from_iter(all.flat_map(|report| report.suites())))?;
    }
    let is_whole = reports.len() == runs.len();
    if is_whole {
        let before_lines = |form: Form<'_>| print::last_words(json, |_, out| form(out).and(writeln!(out)), &lines);
        compared(&reports, Format::Text, before_lines)?;
    } else {
        lines.push("There is no comparison, since not every run has its verdicts.".to_owned());
        print::last_words(json, |_, _| Ok(()), &lines)?;
    }
    if let Some(path) = output.output.as_deref().filter(|_| is_whole) {
        compared(&reports, Format::of(path), |form| print::stream(Some(path), form))
            .map(|()| print::note(&format!("Wrote {}", path.display())))?;
    }
    Ok(Exit::worst(exits))
}
