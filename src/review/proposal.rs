//! A ruling as it was written, in any kind of file.

use serde::Deserialize;

use crate::exam::{CaseHint, FindingKind};
use crate::grade::Settlement;
use crate::support::excerpt;

/// A ruling as it was written, before it is held against the run.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub line: Option<usize>,
    pub hint: CaseHint,
    pub sample: Option<u32>,
    /// From 1.
    pub turn: Option<u32>,
    /// It was made on the answer with this hash, and holds for no other.
    pub answer_sha256: Option<String>,
    pub subject: Subject,
    pub verdict: Proposed,
    pub quote: String,
    pub by: Option<String>,
    pub is_by_model: bool,
    pub note: String,
    pub ruling_id: Option<String>,
    pub seen: Seen,
}

/// What a proposal rules on.
#[derive(Debug, Clone)]
pub enum Subject {
    Finding(FindingKind, String),
    /// The quotation that its `quote` begins. Its case has `times` verdicts on those words.
    Quotation {
        times: usize,
    },
    /// The whole answer, as an adjudication's review verdict does.
    Review {
        /// Its authors were shown links and structure too.
        is_recent: bool,
        /// A verdict on a quotation says what the violation is.
        is_explained: bool,
    },
    /// An adjudication lists the case without any verdict, so the failures that none can name stand.
    Listing,
}

/// A file's proposals, and what else its user should know.
#[derive(Debug)]
pub struct Proposals {
    pub list: Vec<Proposal>,
    pub notes: Vec<String>,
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
    Unsure,
}

impl Proposed {
    pub fn is_favourable(self) -> bool {
        !matches!(self, Self::Unmet | Self::Violation | Self::Unsure)
    }

    pub fn is_adverse(self) -> bool {
        matches!(self, Self::Unmet | Self::Violation)
    }
}

/// The term of a violation that no check flagged.
pub fn term_for(quote: &str) -> String {
    excerpt(quote, 80)
}

/// Which people's rulings against the answer its author was shown, and so may overrule.
#[derive(Debug, Clone)]
pub enum Seen {
    /// It comes from no page, or from one that did not say.
    Anything,
    /// By their quotes.
    Objections(Vec<String>),
}

impl Seen {
    pub fn includes(&self, objection: &Settlement) -> bool {
        match self {
            Self::Anything => true,
            Self::Objections(quotes) => quotes.contains(&objection.quote),
        }
    }
}
