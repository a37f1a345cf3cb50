//! One quotation, and what came of looking it up.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::{excerpt, fixed, is_default};

/// Words that an answer gives as a source's own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quotation {
    /// The words, on one line. It is the `term` of their finding.
    pub quote: String,
    /// In a conversation, the turn, from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: Option<u32>,
    pub outcome: QuotationOutcome,
    /// The ids of the works that it is said to be from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cited: Vec<String>,
    /// Where it stands, or what comes closest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<Place>,
}

/// What came of looking a quotation up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuotationOutcome {
    /// It stands there word for word.
    Found,
    /// Words were changed, or dropped or moved with no ellipsis.
    NearlyFound,
    /// It stands under another source than the one cited.
    OtherSource,
    /// It is in none of the texts, which are only excerpts of its source.
    NotFound,
    /// The whole text of the cited source does not have it.
    NotInSource,
}

/// A passage of the suite's texts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The file, or the tool's result.
    pub file: String,
    pub line: usize,
    /// The ids of the works that it belongs to, as far as the file says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub works: Vec<String>,
    /// The source's own words.
    pub wording: String,
    /// The same, with `[-what the answer lacks-]` and `{+what it has instead+}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub difference: Option<String>,
}

/// What became of some of a source's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Kept,
    Lacking,
    Added,
}

impl Place {
    /// The difference, or else the wording, in its parts.
    pub fn parts(&self) -> Vec<(Change, &str)> {
        static MARKED: LazyLock<Regex> = LazyLock::new(|| fixed(r"\[-(.*?)-\]|\{\+(.*?)\+\}"));
        let Some(text) = &self.difference else { return vec![(Change::Kept, &self.wording)] };
        let (mut parts, mut from) = (Vec::new(), 0);
        for found in MARKED.captures_iter(text) {
            let (change, whole) =
                (if found.get(1).is_some() { Change::Lacking } else { Change::Added }, found.get_match());
            parts.extend([(Change::Kept, &text[from..whole.start()]), (change, found.extract::<1>().1[0])]);
            from = whole.end();
        }
        [parts, vec![(Change::Kept, &text[from..])]].concat()
    }
}

impl QuotationOutcome {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Found => "was found",
            Self::NearlyFound => "was nearly found",
            Self::OtherSource => "stands under another source",
            Self::NotFound => "was not found in the excerpts",
            Self::NotInSource => "is not in the whole text",
        }
    }
}

impl Quotation {
    pub fn is_verified(&self) -> bool {
        self.outcome == QuotationOutcome::Found
    }

    pub fn message(&self) -> String {
        let (quote, cited) = (excerpt(&self.quote, 60), self.cited.join(" or "));
        let Some(Place { file, line, works, wording, difference }) = &self.source else {
            return match self.outcome {
                QuotationOutcome::NotInSource => {
                    format!("the quotation \"{quote}\" is not in the whole text of {cited}")
                }
                _ if cited.is_empty() => format!("the quotation \"{quote}\" is not in the suite's texts"),
                _ => format!("the quotation \"{quote}\" is not in what the suite has of {cited}"),
            };
        };
        let place = format!("{file}, line {line}");
        match self.outcome {
            QuotationOutcome::Found => format!("the quotation \"{quote}\" stands in {place}"),
            QuotationOutcome::OtherSource if works.is_empty() || works.iter().any(|work| self.cited.contains(work)) => {
                format!("the quotation \"{quote}\" is not in the whole text of {cited}, and stands only in {place}")
            }
            QuotationOutcome::OtherSource => {
                format!(
                    "the quotation \"{quote}\" is given as from {cited}, and stands under {} in {place}",
                    works.join(" and ")
                )
            }
            _ => format!("the quotation differs from {place}: \"{}\"", difference.as_ref().unwrap_or(wording)),
        }
    }
}
