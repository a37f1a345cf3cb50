//! The texts in which quotations are sought.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::exam::Paper;
use crate::support::is_default;

/// The suites' material, and their sources' full texts. Each document is there once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub documents: Vec<Document>,
    /// For each suite, the positions of its own documents or, for a meta-skill, its siblings' too.
    pub suites: Vec<Vec<usize>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    /// Its skill's folder and its path there, as in `stoic/sources/letters.md`.
    pub name: String,
    pub text: Arc<str>,
    /// The id of the work whose `text` it is, or is a part of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub work: Option<String>,
    /// The library has all of that work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_whole: bool,
}

/// The name of a persona that is no file of a skill.
pub const SYSTEM_PROMPT: &str = "the system prompt";

impl Document {
    pub fn material(name: impl Into<String>, text: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), text: text.into(), work: None, is_whole: false }
    }
}

impl Library {
    /// For a run that kept no library, whose material is all in its system prompts.
    pub fn of_prompts(paper: &Paper) -> Self {
        Self {
            documents: paper.prompts.iter().map(|prompt| Document::material(SYSTEM_PROMPT, prompt.text())).collect(),
            suites: paper.suites.iter().map(|suite| vec![suite.prompt]).collect(),
        }
    }

    /// What tells a suite's persona how to behave. A meta-skill's documents hold its siblings' `SKILL.md` too.
    pub fn persona_of(&self, suite: usize, name: &str) -> Option<&Document> {
        let rank = |document: &Document| match document.name.split_once('/') {
            None => (document.name == SYSTEM_PROMPT).then_some(0),
            Some((folder, path)) => path.eq_ignore_ascii_case("SKILL.md").then_some(if folder == name { 1 } else { 2 }),
        };
        self.of_suite(suite).filter(|document| rank(document).is_some()).min_by_key(|document| rank(document))
    }

    pub fn of_suite(&self, suite: usize) -> impl Iterator<Item = &Document> + Clone {
        self.suites.get(suite).into_iter().flatten().filter_map(|&position| self.documents.get(position))
    }
}
