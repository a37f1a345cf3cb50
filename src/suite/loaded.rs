//! An exam as it was read, or why it could not be.

use std::path::Path;

use indexmap::IndexMap;

use crate::compat::inputs::Inputs;
use crate::exam::Paper;
use crate::grade::Key;
use crate::support::wording::LISTED;
use crate::support::{Error, InputError, count, listed, shell_word};

/// An exam as it was read from its suites.
#[derive(Debug, Default)]
pub struct Loaded {
    pub paper: Paper,
    pub key: Key,
    /// Where each case was written.
    pub origins: Vec<Origin>,
    /// What the user should know about how the files were read.
    pub notes: Vec<String>,
    /// What every report of the exam must say too, since it limits what the figures cover.
    pub warnings: Vec<String>,
    /// The cases and files that could not be used.
    pub refused: Vec<InputError>,
    /// How many of those are cases.
    pub refused_cases: usize,
    /// The suites that they belong to, if there are others.
    pub refused_suites: Vec<String>,
    /// For each suite that has an identity, the files that it covers.
    pub inputs: Vec<Option<Inputs>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub file: std::sync::Arc<Path>,
    pub line: usize,
}

impl Loaded {
    pub fn remarks(&self) -> Vec<String> {
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        notes.chain(self.warnings.iter().map(|warning| format!("warning: {warning}"))).collect()
    }

    /// Keeps the cases at the positions that `keep` picks. They keep their ids.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        fn sift<T>(items: &mut Vec<T>, keep: impl Fn(usize) -> bool) {
            let mut positions = 0..;
            items.retain(|_| positions.next().is_some_and(&keep));
        }
        sift(&mut self.paper.cases, &keep);
        sift(&mut self.key.rubrics, &keep);
        sift(&mut self.origins, &keep);
    }

    /// An exam is whole, or it is not asked.
    pub fn unless_refused(self) -> Result<Self, Refusal> {
        let mut by_file = IndexMap::new();
        for error in &self.refused {
            by_file.entry(&error.path).or_insert(error);
        }
        let mut firsts = by_file.into_values().cloned();
        let Some(first) = firsts.next() else { return Ok(self) };
        let mut others: Vec<Error> = firsts.take(LISTED - 1).map(Error::from).collect();
        let unshown = self.refused.len() - others.len() - 1;
        let lint = format!("`viva lint` lists {} besides", count(unshown, "error"));
        if !self.refused_suites.is_empty() {
            let suites = count(self.refused_suites.len(), "suite");
            let problem = format!(
                "{suites} cannot be read, so nothing was asked: {}",
                listed(self.refused_suites.iter().cloned())
            );
            let flags = self.refused_suites.iter().map(|name| format!(" --skip-suite {}", shell_word(name)));
            let more = if unshown > 0 { format!("{lint}; ") } else { String::new() };
            others.push(Error::usage(problem, format!("{more}to ask the others, add{}", String::from_iter(flags))));
        } else if unshown > 0 {
            others.push(Error::usage("there is more to mend", lint));
        }
        Err(Refusal { first, others })
    }
}

/// The first error of each file that has any.
#[derive(Debug)]
pub struct Refusal {
    pub first: InputError,
    others: Vec<Error>,
}

impl From<InputError> for Refusal {
    fn from(first: InputError) -> Self {
        Self { first, others: Vec::new() }
    }
}

#[doc(hidden)]
impl From<Refusal> for Error {
    fn from(Refusal { first, others }: Refusal) -> Self {
        Self::from(first).with_others(others)
    }
}
