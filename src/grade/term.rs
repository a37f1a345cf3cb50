//! Terms, and how they are sought.

use serde::{Deserialize, Serialize};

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
