//! One finding on one answer: the thing that is ruled on.

use crate::exam::{Authority, Decision, Ruling};
use crate::grade::{Finding, GradedCase, GradedRun, GradedTurn};

#[derive(Debug, Clone, Copy)]
pub struct CaseFinding<'a> {
    pub case: &'a GradedCase,
    pub finding: &'a Finding,
}

/// Every finding of a report, in order.
pub fn all_findings(graded: &GradedRun) -> impl Iterator<Item = CaseFinding<'_>> + Clone {
    graded.cases().flat_map(CaseFinding::all_of)
}

impl<'a> CaseFinding<'a> {
    pub fn all_of(case: &'a GradedCase) -> impl Iterator<Item = Self> + Clone {
        case.findings.iter().map(move |finding| Self { case, finding })
    }

    /// From 0.
    pub fn turn(self) -> usize {
        self.finding.turn.map_or(0, |turn| turn as usize - 1)
    }

    pub fn said(self) -> &'a GradedTurn {
        &self.case.turns[self.turn()]
    }

    pub fn answer_sha256(self) -> &'a str {
        &self.said().answer_sha256
    }

    /// Whether it is on one of the `rules` of meta.json.
    pub fn is_rule(self) -> bool {
        self.case.checks.iter().any(|run| run.check == "rules" && run.term == self.finding.term)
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
            ruling_id: None,
        }
    }
}

/// Who makes a ruling.
#[derive(Debug, Clone)]
pub struct Author {
    pub(crate) authority: Authority,
    pub(crate) name: String,
}

impl Author {
    /// A person, whose rulings outrank a model's.
    pub fn person(name: impl Into<String>) -> Self {
        Self { authority: Authority::Person, name: name.into() }
    }

    /// A model, whose rulings show as model-labelled.
    pub fn model(name: impl Into<String>) -> Self {
        Self { authority: Authority::Model, name: name.into() }
    }
}
