//! Grading: a pure function of checks, answer, sources and rulings. `docs/grading.md` has the rules.
//!
//! Three passes build on each other. The literal reading gives `status`, and never changes. The
//! second look turns it into findings, and clears or adds what needs no model. Rulings settle the rest.

mod calls;
mod characters;
mod checked;
mod citations;
mod evidence;
mod finding;
mod fold;
mod form;
mod literal;
mod markup;
mod numbers;
mod script;
mod second_look;
mod seek;
mod structure;
#[cfg(test)]
mod tests;
mod verdict;

use std::ops::Range;

pub use checked::{CheckRun, NO_CHECK, audit_as_check, unchecked};
pub use finding::{Evidence, Finding, Settlement, State};
pub use fold::Folded;
pub use form::unfenced;
pub use literal::Literal;
pub use seek::contains;
pub use verdict::{Verdict, apply_rulings};

use crate::exam::Answer;
use crate::suite::{Checks, Sources};
use citations::{Auditor, Block};

/// One answer with all that it is graded against.
#[derive(Debug, Clone, Copy)]
pub struct Submission<'a> {
    pub question: &'a str,
    pub checks: &'a Checks,
    pub test_type: &'a str,
    pub answer: &'a Answer,
}

/// The literal reading of one answer.
#[derive(Debug, Default)]
pub struct Reading {
    pub literal: Literal,
    /// Failures of checks that the original grader does not have: form and tool calls.
    failures: Vec<Finding>,
    blocks: Vec<Block>,
}

impl Reading {
    /// Whether `status` is `PASS`. A forbidden term never fails a case by itself.
    pub fn passes(&self) -> bool {
        let Literal { missing_cites, missing_mentions, fabricated_cites, .. } = &self.literal;
        missing_cites.is_empty()
            && missing_mentions.is_empty()
            && fabricated_cites.is_empty()
            && self.failures.iter().all(|finding| finding.state != State::Failed)
    }
}

/// What the second look made of a [`Reading`].
#[derive(Debug, Default)]
pub struct Review {
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckRun>,
    /// Citations that the literal audit left unparsed, and that name a declared work.
    pub citations_read: Vec<String>,
    /// Where required terms and citations stand in the answer.
    pub marks: Vec<(Range<usize>, Mark)>,
}

/// What a stretch of an answer is to the grader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    UnreadCitation,
    Citation,
    Required,
    DoubtfulCitation,
    Forbidden,
}

/// Grades the answers of one suite.
#[derive(Debug)]
pub struct Grader<'a> {
    sources: &'a Sources,
    auditor: Auditor<'a>,
}

impl<'a> Grader<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, auditor: Auditor::new(sources) }
    }

    pub fn read(&self, submission: Submission<'_>) -> Reading {
        let blocks = self.auditor.blocks(&submission.answer.text);
        let literal = Literal::of(submission, &blocks, self.auditor.declares_anything());
        let mut failures = form::check(submission);
        failures.extend(calls::check(submission));
        Reading { literal, failures, blocks }
    }

    pub fn look_again(&self, submission: Submission<'_>, reading: &Reading) -> Review {
        let mut review = self.review(submission, reading);
        self.doubt_reasoning(submission, &mut review.findings);
        review.checks = checked::effective(submission.checks);
        review
            .checks
            .extend((reading.literal.citations_checked > 0).then(|| CheckRun::new("citations", String::new())));
        review
    }

    /// Opens what the answer meets only by words that may be its reasoning.
    fn doubt_reasoning(&self, submission: Submission<'_>, findings: &mut Vec<Finding>) {
        let whole = &submission.answer.text;
        let Some((text, tag)) = markup::without_doubtful_reasoning(whole) else { return };
        let rest = Submission { answer: &Answer { text, ..submission.answer.clone() }, ..submission };
        for lack in self.review(rest, &self.read(rest)).findings.into_iter().filter(|lack| lack.state != State::Cleared)
        {
            let is_same = |finding: &Finding| finding.kind == lack.kind && finding.term == lack.term;
            findings.retain(|finding| !(is_same(finding) && finding.state == State::Cleared));
            if !findings.iter().any(is_same) {
                let message = format!("{}, if what `{}` marks is reasoning", lack.message, &whole[tag.clone()]);
                findings.push(Finding::open(lack.kind, lack.term, message).showing([evidence::passage(whole, &tag)]));
            }
        }
    }

    fn review(&self, submission: Submission<'_>, reading: &Reading) -> Review {
        let mut review = second_look::review(submission, reading, &self.auditor);
        review.findings.extend(structure::check(submission, &self.sources.catalogue, &reading.blocks));
        review.findings.extend(reading.failures.iter().cloned());
        // A term that is listed twice is still one thing to rule on.
        let mut seen = std::collections::HashSet::new();
        review.findings.retain(|finding| seen.insert((finding.kind, finding.term.clone())));
        review
    }

    /// Whether an answer could meet the `must_cite` term by citing something declared.
    /// `None` if the term is no id, and so may be any title or chapter.
    pub fn declares(&self, term: &str) -> Option<bool> {
        self.auditor.declares(term)
    }
}
