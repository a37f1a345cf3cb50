//! The hidden half of an exam: all that is checked.
//!
//! Unknown fields are refused, since a check that a later release stored must not be passed over.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::meta::{Shelf, Sibling};
use super::scheme::Scheme;
use super::{Case, Paper};
use crate::json::is_default;

/// The answer key. Its lists run parallel to those of the [`Paper`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub suites: Vec<Sources>,
    pub rubrics: Vec<Rubric>,
}

impl Key {
    /// Whether the key has a part for each of the paper's. Stored keys are checked before use.
    pub fn fits(&self, paper: &Paper) -> bool {
        let turns_fit =
            self.rubrics.iter().zip(&paper.cases).all(|(rubric, case)| rubric.turns.len() == case.turns.len());
        self.suites.len() == paper.suites.len() && self.rubrics.len() == paper.cases.len() && turns_fit
    }
}

impl Case {
    /// Changes when the case's questions, tools or checks do, and not when it only moves.
    pub fn sha256(&self, rubric: Option<&Rubric>) -> String {
        crate::digest::of_json(&(&self.turns, &self.tools, rubric.map(|rubric| (&rubric.test_type, &rubric.turns))))
    }
}

/// What a suite's answers may cite and recommend.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sources {
    /// The suite's own declared works or, for a meta-skill, those of each sibling.
    pub shelves: Vec<Shelf>,
    /// How citations are written, where it is not the default way.
    #[serde(skip_serializing_if = "is_default")]
    pub scheme: Option<Scheme>,
    /// The skills beside this one. Empty unless a check needs them.
    #[serde(skip_serializing_if = "is_default")]
    pub catalogue: Vec<Sibling>,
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
}

/// The checks on one answer. `docs/fixtures.md` describes each.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    #[serde(skip_serializing_if = "is_default")]
    pub must_cite: Vec<Term>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_mention: Vec<Term>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_convey: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_not_contain: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_not_contain_first_turn: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub matching: Matching,
    #[serde(skip_serializing_if = "is_default")]
    pub form: Form,
    #[serde(skip_serializing_if = "is_default")]
    pub structure: Structure,
    #[serde(skip_serializing_if = "is_default")]
    pub must_call: Vec<CallPattern>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_not_call: Vec<CallPattern>,
}

/// A required term. Any one of its wordings meets it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Term(pub Vec<String>);

impl Term {
    /// The name under which reports and rulings know the term.
    pub fn label(&self) -> String {
        self.0.join(" | ")
    }
}

/// How terms are sought.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Matching {
    pub whole_word: bool,
    pub ignore_case: bool,
}

/// Checks on the answer as a string.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    pub must_match: Vec<String>,
    pub must_not_match: Vec<String>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    /// `true`, the schema that anything fits, asks only for valid JSON.
    pub json_schema: Option<Value>,
}

/// Checks on the answer's headings, and on the personas that it names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Structure {
    pub sections: Vec<String>,
    pub masters: Vec<String>,
    pub rounds: Vec<String>,
    pub cite_per_round: bool,
    pub cite_per_master: bool,
    pub recommend_existing: bool,
}

impl Structure {
    pub fn needs_catalogue(&self) -> bool {
        self.recommend_existing || !self.masters.is_empty()
    }
}

/// A tool call by name, with the arguments that matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallPattern {
    pub tool: String,
    #[serde(default)]
    pub params: Map<String, Value>,
}

impl CallPattern {
    /// The name under which reports and rulings know the pattern.
    pub fn label(&self) -> String {
        if self.params.is_empty() {
            self.tool.clone()
        } else {
            format!("{} {}", self.tool, crate::json::compact(&self.params))
        }
    }
}
