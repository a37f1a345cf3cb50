//! What sums, gates and comparisons need of a case. It is small, so that a run can hold one for each.

use serde::{Deserialize, Serialize};

use super::{GradedCase, LaterKeys, Standing, State, Status, Verdict, checklist, label, share_holding, suite_of};
use crate::exam::{Authority, FindingKind};
use crate::support::{Spool, Spooled, digest};

#[derive(Debug, Clone)]
pub struct CaseResult {
    pub case_id: Box<str>,
    pub sample: Option<u32>,
    pub test_type: Box<str>,
    pub status: Status,
    pub verdict: Verdict,
    pub fails_on_wording_alone: bool,
    pub passes_by_judge: bool,
    /// A judge has settled one of its findings.
    pub is_judged: bool,
    pub awaits_a_ruling: bool,
    /// It fails, by its status or by its verdict, and no person has ruled on it.
    pub fails_unruled: bool,
    /// An answer needs review, and has no person's verdict on the whole of it.
    pub is_unreviewed: bool,
    pub is_unaudited: bool,
    /// By the literal reading, whatever was ruled.
    pub cites_undeclared: bool,
    pub fabricates: bool,
    pub scores: Option<Scores>,
    /// Only a conversation has one.
    pub course: Option<Box<Course>>,
    /// Hashes of its `case_sha256` and of its question, by which two runs' cases are paired.
    pub content: [u8; 16],
    pub wording: [u8; 16],
    whole: Spooled,
}

/// The share of a case's checks that hold.
#[derive(Debug, Clone, Copy)]
pub struct Scores {
    pub least: f64,
    pub if_open_is_cleared: f64,
    /// If what is missing only by its wording is cleared too.
    pub most: f64,
}

/// How many turns a conversation had, and where it broke, first by failed findings and then by open ones too.
#[derive(Debug, Clone, Copy)]
pub struct Course {
    pub turns: u32,
    pub broke: [Option<u32>; 2],
}

impl Scores {
    pub fn of(case: &GradedCase) -> Option<Self> {
        // Most cases pass, and need no list.
        let [least, if_open_is_cleared, most] = if case.verdict == Verdict::Pass && !case.checks.is_empty() {
            [1.0; 3]
        } else {
            let list = checklist(case)?;
            [Standing::Holds, Standing::Open, Standing::Wording].map(|cleared| share_holding(&list, cleared))
        };
        Some(Self { least, if_open_is_cleared, most })
    }
}

/// What the parts of a case leave out of their JSON, since reports do not have it.
#[derive(Serialize, Deserialize)]
struct Unreported<Later>(Vec<Option<State>>, Option<(Later, bool)>);

impl CaseResult {
    /// Puts the whole case into `spool`.
    pub fn of(case: &GradedCase, spool: &Spool) -> Self {
        let (findings, literal) = (case.findings.iter(), case.literal.as_ref());
        let unreported = Unreported(
            findings.clone().map(|finding| finding.raised_as).collect(),
            literal.map(|literal| (&literal.later, literal.is_current)),
        );
        let course = || Course {
            turns: case.turns_answered() as u32,
            broke: [case.broke_at_turn(), case.first_turn_with(|state| state != State::Cleared)],
        };
        Self {
            case_id: case.case_id.as_str().into(),
            sample: case.sample,
            test_type: case.test_type.as_str().into(),
            status: case.status,
            verdict: case.verdict,
            fails_on_wording_alone: case.fails_on_wording_alone(),
            passes_by_judge: case.passes_by_judge(),
            is_judged: findings.clone().any(|finding| finding.cleared_by_judge().is_some()),
            awaits_a_ruling: findings.clone().any(|finding| finding.state == State::Open),
            fails_unruled: (case.status == Status::Fail || case.verdict == Verdict::Fail)
                && findings.clone().all(|finding| finding.authority() != Some(Authority::Person))
                && case.turns.iter().all(|turn| turn.review.is_none()),
            is_unreviewed: case.turns.iter().any(|turn| turn.needs_review && turn.review.is_none()),
            is_unaudited: literal
                .is_some_and(|literal| !literal.later.citation_audit_ready || literal.audit_unavailable),
            cites_undeclared: literal.map_or_else(
                || findings.clone().any(|finding| finding.kind == FindingKind::Fabricated),
                |literal| !literal.fabricated_cites.is_empty(),
            ),
            fabricates: case.has_finding(FindingKind::Fabricated, State::Failed),
            scores: Scores::of(case),
            course: case.is_conversation.then(|| Box::new(course())),
            content: digest::short(&case.case_sha256),
            wording: digest::short(case.question().trim()),
            whole: spool.put(&(case, unreported)),
        }
    }

    pub(super) fn whole(&self, spool: &Spool) -> GradedCase {
        let (mut case, Unreported(raised_as, later)): (GradedCase, Unreported<LaterKeys>) = spool.get(self.whole);
        case.findings.iter_mut().zip(raised_as).for_each(|(finding, state)| finding.raised_as = state);
        if let Some((literal, later)) = case.literal.as_mut().zip(later) {
            (literal.later, literal.is_current) = later;
        }
        case
    }

    pub fn label(&self) -> String {
        label(&self.case_id, self.sample)
    }

    pub fn suite(&self) -> &str {
        suite_of(&self.case_id)
    }
}
