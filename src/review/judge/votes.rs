//! From a judge's replies to rulings.

use serde::Deserialize;

use crate::exam::{Answer, Decision, Outcome, Ruling, SeatHistory};
use crate::grade::{GradedTurn, unfenced};
use crate::review::{Author, CaseFinding};
use crate::support::excerpt;

#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
pub struct Vote {
    ruling: Decision,
    quote: Option<String>,
    #[serde(alias = "note")]
    reason: Option<String>,
}

/// Why a reply is no vote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("malformed")]
    Malformed,
    #[error("its quote is not in the answer")]
    Misquoted,
    #[error("no reply")]
    Missing,
}

/// The whole reply must be the vote. Picking JSON out of prose would let the answer under
/// judgment plant one, for a judge that quotes it.
pub fn read_vote(reply: &str, allowed: [Decision; 2], said: &GradedTurn) -> Result<Vote, Unusable> {
    let json = Some(unfenced(reply).trim()).filter(|json| json.starts_with('{'));
    let vote =
        json.and_then(|json| serde_json::from_str::<Vote>(json).ok()).filter(|vote| allowed.contains(&vote.ruling));
    let vote = vote.ok_or(Unusable::Malformed)?;
    match vote.quote.as_deref().filter(|quote| !quote.trim().is_empty()) {
        Some(quote) if said.holds(quote) => Ok(vote),
        None if vote.ruling == Decision::Unmet => Ok(vote),
        _ => Err(Unusable::Misquoted),
    }
}

#[derive(Debug, Default)]
pub struct Count {
    pub rulings: Vec<Ruling>,
    /// A line for each reply that was no vote.
    pub unusable: Vec<String>,
}

/// `seats` holds `votes` replies for each target. Only all of them together settle it.
pub fn count_votes(targets: &[CaseFinding<'_>], seats: &[SeatHistory], votes: usize, judge: &Author) -> Count {
    let mut count = Count::default();
    for (target, seats) in targets.iter().zip(seats.chunks(votes)) {
        let mut valid = Vec::new();
        for seat in seats {
            let (vote, raw) = match seat.turns.last().map(|settled| &settled.outcome) {
                Some(Outcome::Answered(Answer { text, cut_off: false, .. })) => {
                    (read_vote(text, [target.decision(true), target.decision(false)], target.said()), text.as_str())
                }
                Some(Outcome::Answered(Answer { text: raw, .. }) | Outcome::Malformed { raw, .. }) => {
                    (Err(Unusable::Malformed), raw.as_str())
                }
                Some(Outcome::ApiError { message } | Outcome::BotError { message } | Outcome::BotDied { message }) => {
                    (Err(Unusable::Missing), message.as_str())
                }
                _ => (Err(Unusable::Missing), ""),
            };
            match vote {
                Ok(vote) => valid.push(vote),
                Err(why) => count.unusable.push(format!(
                    "{} {} \"{}\": {why}: {}",
                    target.case.label(),
                    target.finding.kind,
                    excerpt(&target.finding.term, 60),
                    excerpt(raw, 200)
                )),
            }
        }
        let in_favour = valid.iter().filter(|vote| vote.ruling.favours_the_answer()).count();
        match valid.first() {
            Some(_) if in_favour > 0 && in_favour < valid.len() => {
                let note = format!("{in_favour} of {} votes were for the answer", valid.len());
                count.rulings.push(target.ruling(Some(Decision::Split), "", &note, judge));
            }
            Some(Vote { ruling, quote, reason }) if valid.len() == votes => {
                let note = excerpt(reason.as_deref().unwrap_or_default(), 500);
                count.rulings.push(target.ruling(Some(*ruling), quote.as_deref().unwrap_or_default(), &note, judge));
            }
            _ => {}
        }
    }
    count
}
