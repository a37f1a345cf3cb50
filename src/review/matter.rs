//! One finding on one answer: the thing that is ruled on.

use crate::exam::{Decision, Ruling};
use crate::grade::Finding;
use crate::report::{CaseReport, Report, Said};

use super::Author;

#[derive(Debug, Clone, Copy)]
pub struct Matter<'a> {
    pub case: &'a CaseReport,
    pub finding: &'a Finding,
}

/// Every finding of a report, in order.
pub fn matters(report: &Report) -> impl Iterator<Item = Matter<'_>> + Clone {
    report.cases().flat_map(Matter::all_of)
}

impl<'a> Matter<'a> {
    pub fn all_of(case: &'a CaseReport) -> impl Iterator<Item = Self> + Clone {
        case.findings.iter().map(move |finding| Self { case, finding })
    }

    /// From 0.
    pub fn turn(self) -> usize {
        self.finding.turn.map_or(0, |turn| turn as usize - 1)
    }

    pub fn said(self) -> Said<'a> {
        self.case.exchanges()[self.turn()]
    }

    pub fn answer_sha256(self) -> &'a str {
        &self.case.answer_hashes[self.turn()]
    }

    /// The words for a ruling for, or against, the answer.
    pub fn decision(self, favourable: bool) -> Decision {
        match (self.finding.kind.is_requirement(), favourable) {
            (true, true) => Decision::Met,
            (true, false) => Decision::Unmet,
            (false, true) => Decision::Cleared,
            (false, false) => Decision::Violation,
        }
    }

    pub fn ruling(self, decision: Option<Decision>, quote: &str, note: &str, author: &Author) -> Ruling {
        Ruling {
            seat: self.case.seat(),
            turn: self.turn() as u32,
            answer_sha256: self.answer_sha256().to_owned(),
            kind: self.finding.kind,
            term: self.finding.term.clone(),
            decision,
            quote: quote.to_owned(),
            authority: author.authority,
            by: author.name.clone(),
            note: note.to_owned(),
        }
    }
}
