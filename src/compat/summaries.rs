//! The original grader's sums over a suite.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exam::Tokens;
use crate::grade::{LiteralSums, Sums};

/// A whole percentage as the original writes it: halves go to the even number.
pub fn percent(part: f64, whole: f64) -> String {
    // Adding zero turns -0 into 0.
    if whole == 0.0 { "N/A".to_owned() } else { format!("{}%", (part / whole * 100.0).round_ties_even() + 0.0) }
}

pub fn share(part: usize, whole: usize) -> String {
    percent(part as f64, whole as f64)
}

/// How much of what was cited could be checked.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub citations_checked: usize,
    pub citations_unparsed: usize,
    pub citations_fabricated: usize,
    /// Checked over checked and unparsed.
    pub audit_coverage: String,
    /// Unparsed citations that the second look read as declared works.
    pub citations_read_by_second_look: usize,
    /// The coverage with those counted as checked.
    pub second_look_coverage: String,
}

impl Audit {
    pub fn of(Sums { literal, citations_read, .. }: &Sums) -> Self {
        let (checked, unparsed, read) = (literal.citations_checked, literal.citations_unparsed, *citations_read);
        Self {
            citations_checked: checked,
            citations_unparsed: unparsed,
            citations_fabricated: literal.citations_fabricated,
            audit_coverage: share(checked, checked + unparsed),
            citations_read_by_second_look: read,
            second_look_coverage: share(checked + read, checked + unparsed),
        }
    }
}

/// The forbidden terms that the literal reading found and the question did not have.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Boundary {
    pub cases_awaiting_ruling: usize,
    pub indices: Vec<usize>,
    /// In how many entries each term stands, most first.
    pub terms: IndexMap<String, usize>,
}

impl Boundary {
    pub fn of(LiteralSums { boundary_indices, boundary_terms, .. }: &LiteralSums) -> Self {
        let mut terms = IndexMap::from_iter(boundary_terms.clone());
        terms.sort_by(|_, a, _, b| b.cmp(a));
        Self { cases_awaiting_ruling: boundary_indices.len(), indices: boundary_indices.clone(), terms }
    }
}

/// What the prompt cache saved, where its price is known. Other providers' counts are in `usage`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cache {
    pub created: u64,
    pub read: u64,
    pub uncached: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_input_tokens: Option<u64>,
    /// A read counts 0.1 and a write 1.25.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_input_tokens: Option<u64>,
    pub input_tokens_saved: String,
}

impl Cache {
    pub fn of(tokens: Tokens) -> Self {
        let baseline = tokens.all_input();
        let effective = 0.1 * tokens.cache_read as f64 + 1.25 * tokens.cache_created as f64 + tokens.input as f64;
        Self {
            created: tokens.cache_created,
            read: tokens.cache_read,
            uncached: tokens.input,
            baseline_input_tokens: (baseline > 0).then_some(baseline),
            effective_input_tokens: (baseline > 0).then_some(effective.round_ties_even() as u64),
            input_tokens_saved: if baseline > 0 {
                percent(1.0 - effective / baseline as f64, 1.0)
            } else {
                percent(0.0, 0.0)
            },
        }
    }
}

/// How many of the things to be said the literal reading could decide.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Mentions {
    pub mention_requirements: usize,
    pub mentions_decided: usize,
    pub mentions_unverified: usize,
    pub script_mismatches: usize,
    pub mention_coverage: String,
}

impl Mentions {
    pub fn of(sums: &LiteralSums) -> Self {
        let LiteralSums { mention_requirements, mentions_decided, mentions_unverified, script_mismatches, .. } = *sums;
        let mention_coverage = share(mentions_decided, mention_requirements);
        Self { mention_requirements, mentions_decided, mentions_unverified, script_mismatches, mention_coverage }
    }
}
