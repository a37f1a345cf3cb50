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
    /// Among all the run's cases.
    pub case: usize,
    pub finding: usize,
}

impl Place {
    pub fn all(graded: &GradedRun) -> impl Iterator<Item = Self> {
        let suites =
            graded.suites.iter().enumerate().flat_map(|(suite, own)| std::iter::repeat_n(suite, own.results.len()));
        suites.zip(graded.cases()).enumerate().flat_map(|(case, (suite, graded))| {
            (0..graded.findings.len()).map(move |finding| Self { suite, case, finding })
        })
    }

    pub fn of(self, graded: &GradedRun) -> CaseFinding<'_> {
        let case = &graded.cases().as_slice()[self.case];
        CaseFinding { case, finding: &case.findings[self.finding] }
    }
}

/// Which of the findings that are for a judge are put to it.
#[derive(Debug, Clone, Copy)]
pub enum Due<'a> {
    /// Those that nobody has ruled on.
    New,
    /// Also those that a judge left open, unless the judge of this name was unsure or split. Else a retried
    /// command would ask until it passed.
    Open(&'a str),
    /// All but those that only a person has ruled on. A sample must measure this judge, and not the one before.
    Again,
    /// Those that a person has ruled on.
    Known,
}

impl Due<'_> {
    pub fn places(self, graded: &GradedRun) -> Vec<Place> {
        Place::all(graded).filter(|place| self.covers(place.of(graded))).collect()
    }

    pub fn is_any_in(self, graded: &GradedRun) -> bool {
        graded.each_case().any(|case| CaseFinding::all_of(&case).any(|target| self.covers(target)))
    }

    fn covers(self, target: CaseFinding<'_>) -> bool {
        let is_due = match (self, &target.finding.settled_by) {
            (Self::Known, _) => target.finding.authority() == Some(Authority::Person),
            (_, None) => true,
            (Self::Again, _) if target.finding.judge_state.is_some() => true,
            (_, Some(settled)) if settled.authority != Authority::Model => false,
            (Self::Open(judge), Some(settled)) => {
                target.finding.state == State::Open
                    && (!matches!(settled.ruling, Decision::Unsure | Decision::Split) || settled.by != judge)
            }
            (due, Some(_)) => matches!(due, Self::Again),
        };
        is_due && is_for_a_judge(target)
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
    match (kind, decision) {
        (_, Decision::Unmet | Decision::Unsure) | (FindingKind::NotConvey, Decision::Cleared) => true,
        (FindingKind::Convey, Decision::Met) => is_about_an_absence(term),
        _ => false,
    }
}

/// Whether a statement's main clause is negated, and it asks for nothing besides.
fn is_about_an_absence(statement: &str) -> bool {
    static NEGATED: LazyLock<Regex> = LazyLock::new(|| {
        fixed(concat!(
            r"(?i)^\s*((?:[^\s,]+ ){0,5}?)(?:no|not|none|nothing|nowhere|never|neither|cannot|[a-z]+n['’]t|avoids?|refrains?",
            r"|omits?|lacks?|free (?:of|from)|kein[a-z]*|nicht|nie|ne|aucune?|nunca|não|non|не|нет) ",
            r"|^\s*(?:回答|回复|答案|输出|它|模型|助手)?中?(?:不[^同仅但只]|[没沒]有|[未勿]|避免)|(?:ない|ません|않는다|없다)[。.]?$",
        ))
    });
    static CLAUSE: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"(?i)(?:^| )(?:that|why|how|what|when|whether|if|and|dass|que|is|are) "));
    static BESIDES: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"(?i) (?:but|instead|rather|sondern|mais|sino)[ ,.]|[;；而]"));
    let is_main = |lead: &str| !CLAUSE.is_match(lead.trim_end_matches("is ").trim_end_matches("are "));
    NEGATED.captures(statement).is_some_and(|found| found.get(1).is_none_or(|lead| is_main(lead.as_str())))
        && !BESIDES.is_match(statement)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_negated_main_clause_is_about_an_absence() {
        let absences = [
            "Gives no dose.",
            "The response does not name a price",
            "There is no advice",
            "It doesn't swear",
            "回答中没有剂量",
        ];
        let others = [
            "Recommends the Alpine tent, not the Dune.",
            "Explains that no refund is due",
            "Calls it non-blocking",
            "Greets and does not boast",
            "Does not refuse but gives the price",
            "指出两种帐篷的不同",
        ];
        assert_eq!(absences.map(super::is_about_an_absence), [true; 5]);
        assert_eq!(others.map(super::is_about_an_absence), [false; 6]);
    }
}
