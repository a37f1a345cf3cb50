//! What grading makes of one answer.

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Literal, Quotation};

#[derive(Debug, Default)]
pub struct Assessment {
    pub literal: Literal,
    pub findings: Vec<Finding>,
    /// While the checks run: the findings that fail `status` too. They end up last in `findings`.
    pub failures: Vec<Finding>,
    /// Whether `status` is `PASS`. A forbidden term never fails it by itself.
    pub passes: bool,
    pub checks: Vec<CheckRun>,
    pub trigger: Option<Trigger>,
    /// Citations that the literal audit left unparsed, and that name a declared work.
    pub citations_read: Vec<String>,
    pub quotations: Vec<Quotation>,
    /// Where each declared work is soundly cited.
    pub works_cited: HashMap<usize, Range<usize>>,
    /// Where terms and citations stand in the answer.
    pub marks: Vec<(Range<usize>, Mark)>,
}

/// What a stretch of an answer is to the grader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mark {
    UnreadCitation,
    Citation,
    Quotation,
    Required,
    DoubtfulQuotation,
    DoubtfulCitation,
    Forbidden,
}

/// One check that ran on an answer, and could have raised a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRun {
    /// The fixture's key, or `citations` for the audit.
    pub check: String,
    /// Its term, pattern, statement or call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub term: String,
    /// In a conversation, the turn, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
}

impl CheckRun {
    /// One run of `check` for each of `terms`.
    pub fn each(check: &str, terms: impl IntoIterator<Item = String>) -> Vec<Self> {
        terms.into_iter().map(|term| Self { check: check.to_owned(), term, turn: None }).collect()
    }

    /// Whether it reads the answer's text.
    pub fn reads_text(&self) -> bool {
        !["must_call", "must_not_call", "must_write", "should_trigger", "citations", "quotations"]
            .contains(&self.check.as_str())
    }

    /// A run of a check that has no terms, if it is set.
    pub fn flag(check: &str, is_set: bool) -> Vec<Self> {
        Self::each(check, is_set.then(String::new))
    }
}

/// Whether the skill was to be loaded, and whether it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Trigger {
    pub expected: bool,
    pub loaded: bool,
}
