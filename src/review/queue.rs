//! What a person is shown, one finding at a time.

use super::{Author, CaseFinding, all_findings};
use crate::exam::{Authority, Ruling};
use crate::grade::{Evidence, GradedRun, State, Verdict};

/// Why a finding is put before a person, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Open,
    /// Only a judge cleared it.
    Judged,
    Wording,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Judged => "judged",
            Self::Wording => "wording",
        }
    }
}

pub fn tier(CaseFinding { case, finding }: CaseFinding<'_>) -> Option<Tier> {
    match finding.state {
        State::Open => Some(Tier::Open),
        // A case that is undecided now passes by the judge as soon as its open findings are cleared.
        State::Cleared if finding.authority() == Some(Authority::Model) && case.verdict < Verdict::Fail => {
            Some(Tier::Judged)
        }
        _ => finding.rests_on_wording().then_some(Tier::Wording),
    }
}

/// What is open, then what only a judge passed.
pub fn queue(graded: &GradedRun, with_wording: bool) -> Vec<CaseFinding<'_>> {
    let is_due = |target: &CaseFinding<'_>| tier(*target).is_some_and(|tier| with_wording || tier != Tier::Wording);
    let mut queue = Vec::from_iter(all_findings(graded).filter(is_due));
    queue.sort_by_key(|target| tier(*target));
    queue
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
