//! Rulings, as the journal keeps them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Seat;

/// The check that raised a finding. More may be added.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A required term is missing.
    Mention,
    /// A required citation is missing.
    Cite,
    /// A statement must be conveyed, which no literal check can tell.
    Convey,
    /// A forbidden term is there.
    Forbidden,
    /// A citation names no declared source.
    Fabricated,
    /// The answer cites, but the suite declares nothing to check it against.
    Audit,
    /// A declared id stands under another work's title.
    Attribution,
    /// A required heading, round or persona is missing.
    Structure,
    /// A regular expression matched, or did not.
    Pattern,
    /// The answer is too short or too long.
    Length,
    /// The answer is not JSON, or does not fit the schema.
    Json,
    /// A tool was called, or was not.
    Tool,
    /// The case checks nothing, or expects something that viva cannot check.
    Unchecked,
    /// A violation that a person found, and no check had flagged.
    Ruled,
    /// A file was not written.
    File,
    /// The skill was loaded, or was not.
    Trigger,
    /// Words are given as a source's own, and the suite's texts do not hold them.
    Quotation,
    /// The answer must not do or say something, or must respect a rule, which no literal check can tell.
    NotConvey,
    /// The answer is not the target, or does not begin with it.
    Target,
    /// An assertion of a promptfoo config does not hold, or its test's threshold is not reached.
    Assertion,
}

impl FindingKind {
    /// Whether it asks for something that an answer should have, and not about something that it has.
    pub(crate) fn is_requirement(self) -> bool {
        !matches!(
            self,
            Self::Forbidden
                | Self::Fabricated
                | Self::Audit
                | Self::Attribution
                | Self::Ruled
                | Self::Quotation
                | Self::NotConvey
        )
    }

    /// A model can look no source up, and must not stand in for a check that was never made.
    pub(crate) fn needs_a_person(self) -> bool {
        matches!(self, Self::Fabricated | Self::Unchecked | Self::Ruled)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What was ruled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The answer does what was required.
    Met,
    /// It does not.
    Unmet,
    /// What was found in the answer is harmless.
    Cleared,
    /// It is not.
    Violation,
    /// A judge's votes disagreed, so the finding is open.
    Split,
    /// Whoever ruled could not tell, so the finding is open.
    Unsure,
}

impl Decision {
    pub(crate) fn favours_the_answer(self) -> bool {
        matches!(self, Self::Met | Self::Cleared)
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Who settled a finding. A later one outranks an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    /// viva's own second look at script, typography and titles.
    SecondLook,
    /// A judge. Its rulings are model-labelled.
    Model,
    /// A person.
    Person,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub seat: Seat,
    pub turn: u32,
    /// The ruling holds for this answer alone, and lapses if the case is asked again.
    pub answer_sha256: String,
    pub kind: FindingKind,
    pub term: String,
    /// `None` takes back what the same authority ruled before.
    pub decision: Option<Decision>,
    pub quote: String,
    pub authority: Authority,
    pub by: String,
    pub note: String,
    /// What the offline page called it, so that it is applied only once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling_id: Option<String>,
}

/// Rulings that were made together, and so stand or fall together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rulings {
    Open(Vec<Ruling>),
    /// Rulings name what is checked, so a sealed run encrypts them.
    Sealed(String),
}
