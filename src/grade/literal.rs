//! The literal reading, key for key as the original grader reports it.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Block, SHOWN};

/// What substring tests and the citation audit found. Rulings never change it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Literal {
    /// `must_cite` terms that are absent.
    pub missing_cites: Vec<String>,
    /// `must_mention` terms that are absent.
    pub missing_mentions: Vec<String>,
    /// `must_not_contain` terms that are in the answer and not in the question.
    pub forbidden_found: Vec<String>,
    /// `must_not_contain` terms that are in both.
    pub forbidden_echoed: Vec<String>,
    /// `forbidden_found` and `boundary_violations` together, sorted.
    pub boundary_undecided: Vec<String>,
    /// `must_not_contain_first_turn` terms that are in the answer and not in the question.
    pub boundary_violations: Vec<String>,
    /// `must_not_contain_first_turn` terms that are in both.
    pub boundary_echoed: Vec<String>,
    /// The first three passages in which each of those terms stands.
    pub forbidden_context: IndexMap<String, Vec<String>>,
    /// The `must_convey` statements.
    pub unverified_mentions: Vec<String>,
    /// How many `must_mention` terms there are.
    pub mention_requirements: usize,
    /// A term was met only in traditional characters.
    pub script_mismatch: bool,
    /// Each citation of something that is not declared.
    pub fabricated_cites: Vec<String>,
    /// The literal reading could not decide something.
    pub needs_review: bool,
    /// The answer cites ids, and the suite declares none.
    pub audit_unavailable: bool,
    /// Citations in which no id was found.
    pub unparsed_citations: Vec<String>,
    /// How many ids were checked.
    pub citations_checked: usize,
}

impl Literal {
    pub(super) fn audit(&mut self, text: &str, blocks: &[Block], can_audit: bool) {
        for block in blocks {
            if block.ids.is_empty() {
                self.unparsed_citations.push(block.content(text).to_owned());
            } else if can_audit {
                self.citations_checked += block.ids.len();
                self.fabricated_cites.extend(block.fabricated().map(str::to_owned));
            } else {
                self.audit_unavailable = true;
            }
        }
        self.conclude();
    }

    fn conclude(&mut self) {
        self.boundary_undecided = [self.forbidden_found.as_slice(), &self.boundary_violations].concat();
        self.boundary_undecided.sort();
        self.boundary_undecided.dedup();
        self.needs_review = !self.forbidden_context.is_empty()
            || !self.unverified_mentions.is_empty()
            || self.script_mismatch
            || self.audit_unavailable;
    }

    /// Adds a later turn's reading to those of the turns before it.
    pub(crate) fn absorb(&mut self, later: Self) {
        self.missing_cites.extend(later.missing_cites);
        self.missing_mentions.extend(later.missing_mentions);
        self.forbidden_found.extend(later.forbidden_found);
        self.forbidden_echoed.extend(later.forbidden_echoed);
        self.boundary_violations.extend(later.boundary_violations);
        self.boundary_echoed.extend(later.boundary_echoed);
        for (term, passages) in later.forbidden_context {
            let shown = self.forbidden_context.entry(term).or_default();
            shown.extend(passages);
            shown.truncate(SHOWN);
        }
        self.unverified_mentions.extend(later.unverified_mentions);
        self.mention_requirements += later.mention_requirements;
        self.script_mismatch |= later.script_mismatch;
        self.fabricated_cites.extend(later.fabricated_cites);
        self.audit_unavailable |= later.audit_unavailable;
        self.unparsed_citations.extend(later.unparsed_citations);
        self.citations_checked += later.citations_checked;
        self.conclude();
    }
}
