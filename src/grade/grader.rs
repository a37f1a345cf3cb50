//! Grading one answer.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::{
    Assessment, Auditor, Check, CheckRun, Checks, Finding, Literal, PreparedAnswer, Searchable, Sources, State,
    Verdict, assess_citations, leaked_call, passage, without_doubtful_reasoning,
};
use crate::exam::Answer;

/// One answer with all that it is graded against.
#[derive(Debug, Clone, Copy)]
pub struct Submission<'a> {
    pub question: &'a str,
    pub checks: &'a Checks,
    pub test_type: &'a str,
    pub answer: &'a Answer,
}

/// Grades the answers of one suite.
#[derive(Debug)]
pub struct Grader<'a> {
    sources: &'a Sources,
    pub auditor: Auditor<'a>,
}

impl<'a> Grader<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, auditor: Auditor::new(sources) }
    }

    pub fn grade(&self, submission: Submission<'_>) -> Assessment {
        let mut assessment = self.assess(submission);
        self.doubt_reasoning(submission, &mut assessment.findings);
        assessment.checks = submission.checks.runs(submission.checks.matching);
        assessment.checks.extend(CheckRun::flag("citations", assessment.literal.citations_checked > 0));
        assessment
    }

    /// The first pass alone.
    pub fn read<'b>(
        &'b self,
        Submission { question, checks, test_type, answer }: Submission<'b>,
    ) -> (PreparedAnswer<'b>, Literal) {
        let (text, matching) = (answer.text.as_str(), checks.matching);
        let answer = PreparedAnswer {
            question,
            test_type,
            text,
            calls: &answer.tool_calls,
            matching,
            searched: Searchable::new(text, matching),
            folded: OnceCell::new(),
            auditor: &self.auditor,
            blocks: self.auditor.blocks(text),
            catalogue: &self.sources.catalogue,
        };
        let mut literal = Literal::default();
        checks.read_literally(&answer, &mut literal);
        literal.audit(text, &answer.blocks, self.auditor.declares_anything());
        (answer, literal)
    }

    fn assess(&self, submission: Submission<'_>) -> Assessment {
        let (answer, literal) = self.read(submission);
        let mut assessment = Assessment { literal, ..Assessment::default() };
        assess_citations(&answer, &mut assessment);
        submission.checks.grade(&answer, &mut assessment);

        let Assessment { literal, findings, failures, passes, .. } = &mut assessment;
        *passes = [&literal.missing_cites, &literal.missing_mentions, &literal.fabricated_cites]
            .iter()
            .all(|faults| faults.is_empty())
            && Verdict::of(failures) != Verdict::Fail;
        findings.extend(leaked_call(answer.text).into_iter().chain(failures.drain(..)));
        // A term that is listed twice is still one thing to rule on.
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.kind, finding.term.clone())));
        assessment
    }

    /// Opens what the answer meets only by words that may be its reasoning.
    fn doubt_reasoning(&self, submission: Submission<'_>, findings: &mut Vec<Finding>) {
        let whole = &submission.answer.text;
        let Some((text, tag)) = without_doubtful_reasoning(whole) else { return };
        let rest = Submission { answer: &Answer { text, ..submission.answer.clone() }, ..submission };
        for lack in self.assess(rest).findings.into_iter().filter(|lack| lack.state != State::Cleared) {
            let is_same = |finding: &Finding| finding.kind == lack.kind && finding.term == lack.term;
            findings.retain(|finding| !(is_same(finding) && finding.state == State::Cleared));
            if !findings.iter().any(is_same) {
                let message = format!("{}, if what `{}` marks is reasoning", lack.message, &whole[tag.clone()]);
                findings.push(Finding::open(lack.kind, lack.term, message).showing([passage(whole, &tag)]));
            }
        }
    }
}
