//! Which suites an exam is made of.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ToolServers;
use crate::candidate::Spec;
use crate::exam::SkillMode;
use crate::store::is_sealed_exam;
use crate::suite::formats::check_keys;
use crate::suite::{Columns, Narrowing, Offering, PromptChoice, Selection, check_pairs, lint, survey};
use crate::support::{Error, InputError, Settings, limits};

/// Which suites to read, and with which prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[non_exhaustive]
pub struct Suites {
    /// A suite folder, a folder of suites, a fixtures file or a sealed exam
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this suite; `NAME` also finds `master-NAME` (repeatable)
    #[arg(long, value_name = "NAME")]
    pub master: Vec<String>,
    /// Only the N easiest cases of each suite
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub max_tests: Option<i64>,
    /// Leave out this suite (repeatable)
    #[arg(long, value_name = "NAME")]
    pub skip_suite: Vec<String>,
    /// Only cases whose key K has the value V (repeatable)
    #[arg(long, value_name = "K=V")]
    pub tag: Vec<String>,
    /// Only cases of this `test_type` (repeatable)
    #[arg(long = "type", value_name = "T")]
    #[serde(rename = "type")]
    pub test_type: Vec<String>,
    /// Only cases with this text, in any letter case, in a question, `name` or `description` (repeatable)
    #[arg(long, value_name = "TEXT")]
    pub grep: Vec<String>,
    /// Read the column NAME as the key KEY, as in q=Question or must_convey='Best Answer' (repeatable)
    #[arg(long, value_name = "KEY=NAME")]
    pub column: Vec<String>,
    /// Use this file as the system prompt: a text, or a character card
    #[arg(long, value_name = "FILE")]
    pub system: Option<PathBuf>,
    /// Ask without the skill's prompt, to see what the skill adds
    #[arg(long, conflicts_with = "system")]
    #[serde(skip)]
    pub no_skill: bool,
    /// How the skill is given [default: inline]
    #[arg(long, value_name = "MODE", conflicts_with = "no_skill")]
    pub skill_mode: Option<SkillMode>,
    /// How many replies a turn may take while the candidate calls tools [default: 1, or 10 with a skill's tools or MCP]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::STEPS)))]
    pub max_steps: Option<u32>,
    /// Let checks name tools that no fixture declares; --mcp, --command and --agent imply it
    #[arg(long)]
    pub undeclared_tools: bool,
    /// Make a finding of each quotation that the suite's texts do not hold
    #[arg(long)]
    pub quotations: bool,
    /// What the candidate can take.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) candidate: Offering,
}

impl Settings for Suites {
    fn check(&self) -> Result<(), Error> {
        check_pairs("tag", &self.tag, "topic=refunds")?;
        check_pairs("column", &self.column, "q=Question")?;
        check_keys(&Columns::of(&self.column))?;
        match self.max_steps.filter(|steps| !(1..=limits::STEPS).contains(steps)) {
            Some(steps) => Err(Error::usage(format!("--max-steps is {steps}"), format!("give 1 to {}", limits::STEPS))),
            None => Ok(()),
        }
    }

    fn fill(&mut self, defaults: Self) {
        if self.paths.is_empty() {
            fill!(self, defaults: paths, master, skip_suite);
        }
        self.system = self.system.take().or(defaults.system.filter(|_| !self.no_skill));
        self.skill_mode = self.skill_mode.or(defaults.skill_mode.filter(|_| !self.no_skill));
        fill!(self, defaults: max_tests, max_steps, undeclared_tools, quotations, tag, test_type, grep, column);
    }
}

/// What `viva lint` finds, a line for each.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lint {
    /// How many cases were read.
    pub cases: usize,
    /// How the files were read.
    pub remarks: Vec<String>,
    /// Cases that cannot be used.
    pub errors: Vec<String>,
    /// Cases that do not measure what they seem to.
    pub warnings: Vec<String>,
}

impl Suites {
    /// All that is at one path.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { paths: vec![path.into()], ..Self::default() }
    }

    /// Has the cases' files and the skill made ready for this candidate: in a workspace for a command
    /// or an agent, and with images and PDFs for a model.
    pub fn for_candidate(self, candidate: &Spec, tools: &ToolServers) -> Self {
        let (workspace, media) = (candidate.workspace(), candidate.provider.is_some());
        let undeclared_tools = workspace.is_some() || !tools.mcp.is_empty();
        let takes_no_tools = candidate.service.http.is_some();
        Self {
            candidate: Offering { workspace, media, undeclared_tools, takes_no_tools, ..Offering::default() },
            ..self
        }
    }

    /// Checks the suites, going on past cases that are at fault.
    pub fn lint(&self) -> Result<Lint, Error> {
        let exam = survey(&self.of_open_suites()?)?;
        let error = |InputError { path, flaw }: &InputError| {
            format!("{}:{}: error: {}; {}", path.display(), flaw.line.unwrap_or(1), flaw.problem, flaw.fix)
        };
        Ok(Lint {
            cases: exam.paper.cases.len() + exam.refused_cases,
            remarks: exam.remarks(),
            errors: exam.refused.iter().map(error).collect(),
            warnings: lint(&exam, self.selection().offering.undeclared_tools).iter().map(ToString::to_string).collect(),
        })
    }

    pub(crate) fn selection(&self) -> Selection {
        let usual = if self.no_skill { PromptChoice::Nothing } else { PromptChoice::Skill };
        Selection {
            paths: self.paths.clone(),
            masters: self.master.clone(),
            max_tests: self.max_tests.and_then(|most| usize::try_from(most).ok()).and_then(NonZeroUsize::new),
            prompt: self.system.clone().map_or(usual, PromptChoice::File),
            fidelity_only: false,
            quotations: self.quotations,
            skipped: self.skip_suite.clone(),
            narrowing: Narrowing { tags: self.tag.clone(), types: self.test_type.clone(), texts: self.grep.clone() },
            columns: Columns::of(&self.column),
            offering: Offering {
                skill_mode: self.skill_mode.unwrap_or_default(),
                max_steps: self.max_steps.and_then(std::num::NonZeroU32::new),
                undeclared_tools: self.undeclared_tools || self.candidate.undeclared_tools,
                ..self.candidate
            },
        }
    }

    /// The selection, unless it is of nothing or of a sealed exam.
    pub(crate) fn of_open_suites(&self) -> Result<Selection, Error> {
        self.check()?;
        if self.paths.is_empty() {
            let fix = "name a suite's folder, such as `viva run my-skill`, or set `paths` in viva.toml";
            return Err(Error::usage("no PATH was given", fix));
        }
        let Some(sealed) = self.paths.iter().find(|path| is_sealed_exam(path)) else { return Ok(self.selection()) };
        Err(Error::usage(
            format!("{} is a sealed exam, which is sat alone and as it was sealed", sealed.display()),
            "give it as the only PATH of `run` or `start`; choose suites and prompts when sealing",
        ))
    }

    pub(crate) fn sealed_exam(&self) -> Option<&PathBuf> {
        let lists = [&self.master, &self.skip_suite, &self.tag, &self.test_type, &self.grep, &self.column];
        let is_as_sealed = lists.iter().all(|list| list.is_empty())
            && self.max_tests.is_none()
            && self.system.is_none()
            && !self.no_skill
            && !self.quotations
            && self.skill_mode.is_none()
            && self.max_steps.is_none();
        self.paths.first().filter(|path| self.paths.len() == 1 && is_as_sealed && is_sealed_exam(path))
    }
}
