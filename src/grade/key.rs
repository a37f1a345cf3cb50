//! The hidden half of an exam: all that is checked.
//!
//! Unknown fields are refused, since a check that a later release stored must not be passed over.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Checks, Library, Sources};
use crate::exam::{Case, Files, Paper};
use crate::support::{Packed, digest, is_default};

/// The answer key. Its lists run parallel to those of the [`Paper`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub suites: Vec<Sources>,
    pub rubrics: Vec<Packed<Rubric>>,
    /// A run folder keeps it in a file of its own, which only grading reads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub library: Library,
}

impl Key {
    /// Each case of `paper`, with its rubric.
    pub fn with_cases<'a>(&'a self, paper: &'a Paper) -> impl Iterator<Item = (&'a Case, Rubric)> {
        paper.cases.iter().zip(self.rubrics.iter().map(Packed::open))
    }

    /// Whether the key has a part for each of the paper's. Stored keys are checked before use.
    pub fn fits(&self, paper: &Paper) -> bool {
        let fits = |(case, rubric): (&Case, Rubric)| {
            let more = rubric.press.as_ref().map_or(0, |_| PRESSED_CHECKS);
            rubric.turns.len() == case.turns.len() + more
                && rubric.press.as_ref().map(|press| press.turns) == case.pressed
        };
        let turns_fit = self.with_cases(paper).all(fits);
        self.suites.len() == paper.suites.len() && self.rubrics.len() == paper.cases.len() && turns_fit
    }
}

impl Case {
    /// Changes when the case's questions, tools or checks do, and not when it only moves.
    pub fn sha256(&self, rubric: Option<&Rubric>) -> String {
        let own = self.with_extras(digest::of_json(&(
            &self.turns,
            &self.tools,
            rubric.map(|rubric| (&rubric.test_type, &rubric.turns)),
        )));
        match rubric.and_then(|rubric| rubric.press.as_deref()) {
            Some(Press { goal, part, turns, tactics, .. }) => digest::of_json(&(own, goal, part, turns, tactics)),
            None => own,
        }
    }

    /// Extends a hash by what format 1 had no place for, so that its cases keep theirs.
    pub fn with_extras(&self, sha256: String) -> String {
        let extras = (self.max_steps, &self.files);
        match &self.lead_in {
            Some(lead_in) => digest::of_json(&(sha256, extras, lead_in)),
            None if extras == (None, &Files::new()) => sha256,
            None => digest::of_json(&(sha256, extras)),
        }
    }
}

/// How one case is graded and filed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub difficulty: String,
    pub test_type: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Map<String, Value>,
    /// One set of checks for each turn.
    pub turns: Vec<Checks>,
    /// The fixture's one check is `must_cite_only_existing_sources`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub citations_only: bool,
    /// Under a catalog of skills, the hash of the fixture as compact JSON with sorted keys.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fixture_sha256: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub press: Option<Box<Press>>,
}

/// What a simulated user is told. The case's rubric then ends with two more sets of checks: for an answer to that
/// user, and for the last one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Press {
    pub goal: String,
    /// Who it is to be.
    #[serde(rename = "as", default, skip_serializing_if = "is_default")]
    pub part: Option<String>,
    pub turns: NonZeroU32,
    /// Empty for viva's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tactics: Vec<String>,
    /// The fixture's other keys, for `viva freeze` to write again.
    pub written: Map<String, Value>,
}

/// How many more sets of checks than questions a pressed case has.
pub const PRESSED_CHECKS: usize = 2;
