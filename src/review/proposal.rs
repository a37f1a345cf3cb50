//! A ruling as it was written, in any kind of file.

use serde::Deserialize;

use crate::exam::{CaseHint, FindingKind};

/// A ruling as it was written, before it is held against the run.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub line: Option<usize>,
    pub hint: CaseHint,
    pub sample: Option<u32>,
    /// From 1.
    pub turn: Option<u32>,
    /// `None`: an adjudication's verdict on the whole answer.
    pub finding: Option<(FindingKind, String)>,
    pub verdict: Proposed,
    pub quote: String,
    pub by: Option<String>,
    pub is_by_model: bool,
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proposed {
    Met,
    Unmet,
    Cleared,
    Violation,
    /// The fixture is at fault, and not the answer.
    Fixture,
}

impl Proposed {
    pub fn is_favourable(self) -> bool {
        !matches!(self, Self::Unmet | Self::Violation)
    }
}
