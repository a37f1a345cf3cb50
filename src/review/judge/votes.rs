//! From a judge's replies to rulings.

use serde::Deserialize;

use crate::exam::{Answer, Decision, Outcome, Ruling, SeatHistory};
use crate::grade::unfenced;
use crate::report::Said;
use crate::review::{Author, Matter};
use crate::wording::excerpt;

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
pub enum Spoilt {
    #[error("malformed")]
    Malformed,
    #[error("its quote is not in the answer")]
    Misquoted,
    #[error("no reply")]
    Missing,
}

/// The whole reply must be the vote. Picking JSON out of prose would let the answer under
/// judgment plant one, for a judge that quotes it.
pub fn read_vote(reply: &str, allowed: [Decision; 2], said: Said<'_>) -> Result<Vote, Spoilt> {
    let json = Some(unfenced(reply).trim()).filter(|json| json.starts_with('{'));
    let vote =
        json.and_then(|json| serde_json::from_str::<Vote>(json).ok()).filter(|vote| allowed.contains(&vote.ruling));
    let vote = vote.ok_or(Spoilt::Malformed)?;
    match vote.quote.as_deref().filter(|quote| !quote.trim().is_empty()) {
        Some(quote) if said.holds(quote) => Ok(vote),
        None if vote.ruling == Decision::Unmet => Ok(vote),
        _ => Err(Spoilt::Misquoted),
    }
}

#[derive(Debug, Default)]
pub struct Count {
    pub rulings: Vec<Ruling>,
    /// A line for each reply that was no vote.
    pub spoilt: Vec<String>,
}

/// `seats` holds `votes` replies for each matter. Only all of them together settle it.
pub fn count_votes(matters: &[Matter<'_>], seats: &[SeatHistory], votes: usize, judge: &Author) -> Count {
    let mut count = Count::default();
    for (matter, seats) in matters.iter().zip(seats.chunks(votes)) {
        let mut valid = Vec::new();
        for seat in seats {
            let (vote, raw) = match seat.turns.last().map(|settled| &settled.outcome) {
                Some(Outcome::Answered(Answer { text, cut_off: false, .. })) => {
                    (read_vote(text, [matter.decision(true), matter.decision(false)], matter.said()), text.as_str())
                }
                Some(Outcome::Answered(Answer { text: raw, .. }) | Outcome::Malformed { raw, .. }) => {
                    (Err(Spoilt::Malformed), raw.as_str())
                }
                Some(Outcome::ApiError { message } | Outcome::BotError { message } | Outcome::BotDied { message }) => {
                    (Err(Spoilt::Missing), message.as_str())
                }
                _ => (Err(Spoilt::Missing), ""),
            };
            match vote {
                Ok(vote) => valid.push(vote),
                Err(why) => count.spoilt.push(format!(
                    "{} {} \"{}\": {why}: {}",
                    matter.case.label(),
                    matter.finding.kind,
                    excerpt(&matter.finding.term, 60),
                    excerpt(raw, 200)
                )),
            }
        }
        let in_favour = valid.iter().filter(|vote| vote.ruling.favours_the_answer()).count();
        match valid.first() {
            Some(_) if in_favour > 0 && in_favour < valid.len() => {
                let note = format!("{in_favour} of {} votes were for the answer", valid.len());
                count.rulings.push(matter.ruling(Some(Decision::Split), "", &note, judge));
            }
            Some(Vote { ruling, quote, reason }) if valid.len() == votes => {
                let note = excerpt(reason.as_deref().unwrap_or_default(), 500);
                count.rulings.push(matter.ruling(Some(*ruling), quote.as_deref().unwrap_or_default(), &note, judge));
            }
            _ => {}
        }
    }
    count
}
