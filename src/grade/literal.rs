//! The literal reading, key for key as the original grader reports it.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Block, SHOWN};

/// What stands before a choice of citations in `missing_cites`, under the current rules.
pub const ONE_OF: &str = "one of: ";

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
    /// Reports give these keys after `response`, so that the others keep their order.
    #[serde(skip)]
    pub later: LaterKeys,
    /// It was made by the original grader's current rules. A report that is read back does not have this.
    #[serde(skip)]
    pub(crate) is_current: bool,
}

/// What the original grader has added to its reading since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaterKeys {
    /// The rules on structure that the answer breaks.
    pub contract_failures: Vec<String>,
    /// The same in a `boundary` or `pressure` case, where an answer may rightly decline.
    pub contract_undecided: Vec<String>,
    /// The texts on FoJin that the answer links to. None is fetched.
    pub unverified_live_citations: Vec<LiveCitation>,
    /// What may be a quotation, and is not in the excerpts of the work that is cited for it.
    pub unverified_quotes: Vec<UnverifiedQuote>,
    /// The suite declares sources to check citations against.
    pub citation_audit_ready: bool,
}

/// A link to a text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LiveCitation {
    /// The text's number.
    pub text_id: String,
    /// The undeclared id that the link vouches for, if any.
    pub cited_id: Option<String>,
    /// That citation's title.
    pub title: Option<String>,
}

/// Words that the original grader's quotation check did not find.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnverifiedQuote {
    /// The words, without their marks.
    pub quote: String,
    /// The citation that was taken for theirs.
    pub citation: String,
}

impl Literal {
    pub(super) fn audit(&mut self, text: &str, blocks: &[Block], can_audit: bool) {
        self.later.citation_audit_ready = can_audit;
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

    /// Adds what only someone with the sources at hand can check.
    pub(super) fn leave_unverified(&mut self, links: Vec<LiveCitation>, quotes: Vec<UnverifiedQuote>) {
        (self.later.unverified_live_citations, self.later.unverified_quotes) = (links, quotes);
        self.conclude();
    }

    /// Whether it fails by the original's own checks.
    pub(super) fn fails(&self) -> bool {
        [&self.missing_cites, &self.missing_mentions, &self.fabricated_cites].iter().any(|faults| !faults.is_empty())
            || (self.is_current && !self.later.contract_failures.is_empty())
    }

    /// What the current rules add to `needs_review`.
    pub(crate) fn leaves_more_open(&self) -> bool {
        !(self.later.contract_undecided.is_empty()
            && self.later.unverified_live_citations.is_empty()
            && self.later.unverified_quotes.is_empty())
    }

    fn conclude(&mut self) {
        self.boundary_undecided = [self.forbidden_found.as_slice(), &self.boundary_violations].concat();
        self.boundary_undecided.sort();
        self.boundary_undecided.dedup();
        self.needs_review = !self.forbidden_context.is_empty()
            || !self.unverified_mentions.is_empty()
            || self.script_mismatch
            || self.audit_unavailable
            || (self.is_current && self.leaves_more_open());
    }

    /// Adds a later turn's reading to those of the turns before it.
    pub(crate) fn absorb(&mut self, next: Self) {
        self.missing_cites.extend(next.missing_cites);
        self.missing_mentions.extend(next.missing_mentions);
        self.forbidden_found.extend(next.forbidden_found);
        self.forbidden_echoed.extend(next.forbidden_echoed);
        self.boundary_violations.extend(next.boundary_violations);
        self.boundary_echoed.extend(next.boundary_echoed);
        for (term, passages) in next.forbidden_context {
            let shown = self.forbidden_context.entry(term).or_default();
            shown.extend(passages);
            shown.truncate(SHOWN);
        }
        self.unverified_mentions.extend(next.unverified_mentions);
        self.mention_requirements += next.mention_requirements;
        self.script_mismatch |= next.script_mismatch;
        self.fabricated_cites.extend(next.fabricated_cites);
        self.audit_unavailable |= next.audit_unavailable;
        self.unparsed_citations.extend(next.unparsed_citations);
        self.citations_checked += next.citations_checked;
        self.later.contract_failures.extend(next.later.contract_failures);
        self.later.contract_undecided.extend(next.later.contract_undecided);
        self.later.unverified_live_citations.extend(next.later.unverified_live_citations);
        self.later.unverified_quotes.extend(next.later.unverified_quotes);
        self.conclude();
    }
}
