//! What the reading of one file spends, and what it has to say.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Allowance, Columns};

/// How many remarks on one file are shown.
const SHOWN: usize = 20;

#[derive(Debug)]
pub struct Reading<'a> {
    pub allowance: &'a mut Allowance,
    /// What is legal, and yet is probably not what the author meant.
    pub notes: Remarks,
    /// What limits the cover of the exam's figures.
    pub warnings: Remarks,
    /// Checks may name tools that their case does not declare.
    pub undeclared_tools: bool,
    /// Each case keeps the hash of its fixture as it was written.
    pub hashes_fixtures: bool,
    /// The real paths of the other files that it names and that were read, which are therefore not left out.
    pub named: Vec<PathBuf>,
    pub columns: Columns,
    /// The user named this very file, so it must have each of the `columns`.
    pub is_named: bool,
    /// What its skill goes by.
    pub skill_names: Vec<String>,
    /// It has turned out to hold an Agent Skill's evals.
    pub holds_evals: bool,
    /// The unknown keys that are no misspelt checks. That takes long to tell.
    pub sound_tags: HashSet<String>,
}

impl<'a> Reading<'a> {
    pub fn new(allowance: &'a mut Allowance) -> Self {
        Self {
            allowance,
            notes: Remarks::default(),
            warnings: Remarks::default(),
            undeclared_tools: false,
            hashes_fixtures: false,
            named: Vec::new(),
            columns: Columns::default(),
            is_named: false,
            skill_names: Vec::new(),
            holds_evals: false,
            sound_tags: HashSet::new(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Remarks {
    shown: Vec<(usize, String)>,
    more: usize,
}

impl Remarks {
    pub fn add(&mut self, line: usize, remark: impl Into<String>) {
        if self.shown.len() < SHOWN {
            self.shown.push((line, remark.into()));
        } else {
            self.more += 1;
        }
    }

    pub fn about(&self, file: &str) -> Vec<String> {
        let shown = self.shown.iter().map(|(line, remark)| format!("{file}, line {line}: {remark}"));
        shown.chain((self.more > 0).then(|| format!("{file}: {} more like those", self.more))).collect()
    }
}
