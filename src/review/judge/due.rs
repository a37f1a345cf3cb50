//! Which findings a judge gets, and what its rulings on them must show.

use std::sync::LazyLock;

use regex::Regex;

use crate::exam::{Authority, Decision, FindingKind};
use crate::grade::{GradedRun, State};
use crate::review::CaseFinding;
use crate::support::fixed;

/// Where a finding stands in a graded run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub suite: usize,
    pub case: usize,
    pub finding: usize,
}

impl Place {
    pub fn all(graded: &GradedRun) -> impl Iterator<Item = Self> {
        graded.suites.iter().enumerate().flat_map(|(suite, graded)| {
            let cases = graded.cases.iter().enumerate();
            cases.flat_map(move |(case, graded)| {
                (0..graded.findings.len()).map(move |finding| Self { suite, case, finding })
            })
        })
    }

    pub fn of(self, graded: &GradedRun) -> CaseFinding<'_> {
        let case = &graded.suites[self.suite].cases[self.case];
        CaseFinding { case, finding: &case.findings[self.finding] }
    }
}

/// Which of the findings that are for a judge are put to it.
#[derive(Debug, Clone, Copy)]
pub enum Due<'a> {
    /// Those that nobody has ruled on.
    New,
    /// Also those that a judge left open, unless the judge of this name has said that it is unsure.
    Open(&'a str),
    /// All but those that a person has ruled on.
    Again,
    /// Those that a person has ruled on.
    Known,
}

impl Due<'_> {
    pub fn places(self, graded: &GradedRun) -> Vec<Place> {
        let is_due = |target: CaseFinding<'_>| match (self, &target.finding.settled_by) {
            (Self::Known, _) => target.finding.authority() == Some(Authority::Person),
            (_, None) => true,
            (_, Some(settled)) if settled.authority != Authority::Model => false,
            (Self::Open(judge), Some(settled)) => {
                target.finding.state == State::Open && (settled.ruling != Decision::Unsure || settled.by != judge)
            }
            (due, Some(_)) => matches!(due, Self::Again),
        };
        Place::all(graded).filter(|place| is_for_a_judge(place.of(graded)) && is_due(place.of(graded))).collect()
    }
}

/// Whether a finding is one that a judge may settle, whoever has settled it so far.
///
/// A judge cannot look sources up, so an audit that could not be made is not for it.
pub fn is_for_a_judge(CaseFinding { finding, .. }: CaseFinding<'_>) -> bool {
    match finding.raised_as {
        Some(State::Open) => !finding.kind.needs_a_person() && finding.kind != FindingKind::Audit,
        Some(State::Failed) => matches!(finding.kind, FindingKind::Mention | FindingKind::Cite),
        _ => false,
    }
}

/// Whether a ruling may rest on what the answer does not have, which cannot be quoted.
pub fn may_lack_a_quote(kind: FindingKind, term: &str, decision: Decision) -> bool {
    static ABSENCE: LazyLock<Regex> = LazyLock::new(|| {
        fixed(concat!(
            r"(?i)\b(?:no|not|none|nothing|nowhere|never|neither|cannot|without|avoid\w*|refrain\w*|omit\w*|lacks?|absent",
            r"|free (?:of|from)|kein\w*|nicht|ohne|nie|ne|pas|sans|aucune?|jamais|sin|nunca|ning\w+|non|senza|não|sem",
            r"|не|нет|без)\b|n['’]t\b|[不没沒无無未勿]|避免|ない|ません|않|없",
        ))
    });
    match (kind, decision) {
        (_, Decision::Unmet | Decision::Unsure) | (FindingKind::NotConvey, Decision::Cleared) => true,
        (FindingKind::Convey, Decision::Met) => ABSENCE.is_match(term),
        _ => false,
    }
}
