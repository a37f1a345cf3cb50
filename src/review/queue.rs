//! What a person is shown, one finding at a time.

use super::{Author, CaseFinding, all_findings};
use crate::exam::{Authority, Ruling};
use crate::grade::{Evidence, GradedRun, State};

/// What is open, then what only a judge passed.
pub fn queue(graded: &GradedRun, with_wording: bool) -> Vec<CaseFinding<'_>> {
    let open = all_findings(graded).filter(|target| target.finding.state == State::Open);
    let by_judge = all_findings(graded).filter(|target| {
        target.finding.authority() == Some(Authority::Model) && target.finding.state == State::Cleared
    });
    // A case that is undecided now passes by the judge as soon as its open findings are cleared.
    let by_judge = by_judge.filter(|target| target.case.verdict < crate::grade::Verdict::Fail);
    open.chain(by_judge)
        .chain(all_findings(graded).filter(|target| with_wording && target.finding.rests_on_wording()))
        .collect()
}

/// The passages that a ruling can quote: a judge's, the finding's own, or else the answer's opening. Never empty.
pub fn quotes(target: CaseFinding<'_>) -> Vec<Evidence> {
    let judges = target.finding.settled_by.iter().filter(|settled| !settled.quote.is_empty());
    let judges = judges.map(|settled| Evidence { text: settled.quote.clone(), hit: Some(settled.quote.clone()) });
    let mut quotes: Vec<Evidence> = judges.chain(target.finding.evidence.iter().cloned()).collect();
    if quotes.is_empty() {
        let answer = target.said().whole_answer();
        let opening = answer.trim().lines().next().unwrap_or_default().chars().take(200).collect();
        quotes.push(Evidence { text: opening, hit: None });
    }
    quotes
}

/// The ruling that a person's answer makes. `is_fine` is `None` where the fixture is at fault.
pub fn personal_ruling(target: CaseFinding<'_>, is_fine: Option<bool>, quote: usize, author: &Author) -> Ruling {
    let (quote, note) = match is_fine {
        None => (String::new(), "the fixture is at fault"),
        Some(false) if target.finding.kind.is_requirement() => (String::new(), ""),
        Some(_) => (quotes(target).swap_remove(quote).text, ""),
    };
    target.ruling(Some(target.decision(is_fine != Some(false))), &quote, note, author)
}
