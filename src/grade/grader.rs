//! Grading one answer.

use std::sync::OnceLock;

use super::{
    Assessment, Auditor, Check, CheckRun, Checks, Document, Edition, Finding, Given, IndexedLibrary, PreparedAnswer,
    QuotationCheck, Sources, State, assess, passage, removed_key, without_doubtful_reasoning,
};
use crate::compat::canon::links::live_citations;
use crate::compat::quotes::{Excerpts, unverified_quotes};
use crate::exam::{Answer, FindingKind, skill_tools};

/// One answer with all that it is graded against.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub question: &'a str,
    pub checks: &'a Checks,
    pub test_type: &'a str,
    pub answer: &'a Answer,
    /// It is asked for only if the answer quotes something.
    pub given: &'a dyn Fn() -> Given,
}

/// Grades the answers of one suite.
#[derive(Debug)]
pub struct Grader<'a> {
    sources: &'a Sources,
    pub auditor: Auditor<'a>,
    documents: Vec<&'a Document>,
    excerpts: OnceLock<Excerpts>,
    quotations: QuotationCheck<'a>,
}

impl<'a> Grader<'a> {
    pub fn new(sources: &'a Sources, library: &'a IndexedLibrary<'a>, suite: usize) -> Self {
        let (documents, quotations) =
            (library.library.of_suite(suite).collect(), QuotationCheck::new(sources, library, suite));
        Self { sources, auditor: Auditor::new(sources), documents, quotations, excerpts: OnceLock::new() }
    }

    pub fn grade(&self, submission: Submission<'_>) -> Assessment {
        let answer = self.prepare(submission);
        let mut assessment = assess(&answer, submission.checks);
        let excerpts = || self.excerpts.get_or_init(|| Excerpts::new(&self.documents, &self.auditor));
        let quotes = unverified_quotes(answer.text, &self.auditor, excerpts);
        assessment.literal.leave_unverified(live_citations(answer.text, &answer.blocks), quotes);
        self.look_up_quotations(&answer, submission.given, &mut assessment);
        self.doubt_reasoning(submission, &mut assessment.findings);
        self.read_steps(submission, &mut assessment);
        assessment.findings.extend(removed_key(submission.answer));
        assessment.checks = submission.checks.runs(submission.checks.matching);
        assessment.checks.extend(CheckRun::flag("citations", assessment.literal.citations_checked > 0));
        assessment
            .checks
            .extend(CheckRun::flag("quotations", self.sources.quotations && !assessment.quotations.is_empty()));
        assessment
    }

    /// In the answer, in what was said on the way to it, and in the prose that it wrote to files.
    fn look_up_quotations(&self, answer: &PreparedAnswer<'_>, given: &dyn Fn() -> Given, assessment: &mut Assessment) {
        let mut own = Assessment::default();
        self.quotations.assess((answer.text, &answer.blocks), &self.auditor, given, &mut own);
        assessment.marks.append(&mut own.marks);
        let said = answer.whole.rounds.iter().map(|round| ("a step before the answer", round.text.as_str()));
        let prose =
            answer.whole.files.iter().flatten().filter(|(path, _)| path.ends_with(".md") || path.ends_with(".txt"));
        for (place, text) in said.chain(prose.filter_map(|(path, file)| Some((path.as_str(), file.text()?)))) {
            let earlier = own.findings.len();
            self.quotations.assess((text, &self.auditor.blocks(text)), &self.auditor, given, &mut own);
            own.findings[earlier..].iter_mut().for_each(|finding| finding.message += &format!(", in {place}"));
        }
        // The same words are one thing to rule on, and the gravest of their findings stands.
        own.findings.sort_by_key(|finding| finding.state != State::Failed);
        let mut seen = std::collections::HashSet::new();
        assessment.findings.extend(own.findings.into_iter().filter(|finding| seen.insert(finding.term.clone())));
        assessment.quotations = own.quotations;
    }

    pub fn prepare<'b>(
        &'b self,
        Submission { question, checks, test_type, answer, .. }: Submission<'b>,
    ) -> PreparedAnswer<'b> {
        PreparedAnswer::new((question, test_type), answer, checks.matching, &self.auditor, &self.sources.catalogue)
    }

    /// Adds what is forbidden or fabricated in the steps before the answer.
    fn read_steps(&self, submission: Submission<'_>, assessment: &mut Assessment) {
        let rounds = &submission.answer.rounds;
        if rounds.is_empty() {
            return;
        }
        let mut add = |text: String, checks: &Checks, place: &str, counts: fn(&Finding) -> bool| {
            let step = self.assess(Submission { checks, answer: &Answer { text, ..Answer::default() }, ..submission });
            for mut finding in step.findings.into_iter().filter(counts) {
                let is_same = |known: &Finding| known.kind == finding.kind && known.term == finding.term;
                assessment.findings.retain(|known| !is_same(known) || known.state != State::Cleared);
                match assessment.findings.iter_mut().find(|known| is_same(known)) {
                    // Whoever rules on the term must see every place where it stands.
                    Some(known) => known.evidence.extend(finding.evidence.into_iter().take(1)),
                    None => {
                        finding.message = format!("{}, {place}", finding.message);
                        assessment.findings.push(finding);
                    }
                }
            }
            (step.literal, step.passes)
        };
        let (checks, said) = (submission.checks.forbidding(), rounds.iter().map(|round| round.text.trim()));
        let mut reading = Vec::new();
        for text in said.filter(|text| !text.is_empty()) {
            reading.push(add(text.to_owned(), &checks, "in a step before the answer", |finding| {
                finding.state != State::Cleared
            }));
        }
        // What is sent to a tool may reach a reader too, but a search for a word is no use of it: a person decides.
        let calls =
            rounds.iter().flat_map(|round| &round.calls).filter(|made| made.subagent.is_none()).map(|made| &made.call);
        for call in calls.filter(|call| !skill_tools::NAMES.contains(&call.tool.as_str())) {
            let values = call.arguments().unwrap_or_default().into_iter().map(|(_, value)| value);
            let texts: Vec<String> =
                values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect();
            add(texts.join("\n"), &checks, "in a call's arguments", |finding| finding.kind == FindingKind::Forbidden);
        }
        // The original now reads only the last reply, so the steps bear on the verdict alone.
        for (literal, passes) in reading.into_iter().filter(|_| self.sources.edition == Edition::Released) {
            assessment.literal.absorb(literal);
            assessment.passes &= passes;
        }
    }

    fn assess(&self, submission: Submission<'_>) -> Assessment {
        assess(&self.prepare(submission), submission.checks)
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
