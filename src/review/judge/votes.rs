//! Counting a judge's votes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Place, Request, Unusable, Vote, read_reply};
use crate::exam::{Answer, Decision, Outcome, SeatHistory, Tokens};
use crate::grade::GradedRun;
use crate::support::excerpt;

/// The votes so far, by finding.
#[derive(Debug, Default)]
pub struct Ballots {
    votes: BTreeMap<Place, Vec<Vote>>,
    /// Those that a judge had passed, and that a vote has now gone against.
    contested: BTreeSet<Place>,
    pub tokens: Option<Tokens>,
}

/// A reply that gave no vote on some of its findings.
#[derive(Debug)]
pub struct Complaint {
    /// The first of those findings, the cause and the reply's opening.
    pub line: String,
    /// What to ask once more, unless no reply came at all.
    pub second_try: Option<Request>,
}

impl Ballots {
    /// `seats` holds `votes` replies to each request.
    pub fn count(
        &mut self,
        graded: &GradedRun,
        requests: &[Request],
        seats: &[SeatHistory],
        votes: usize,
    ) -> Vec<Complaint> {
        let spent = seats.iter().flat_map(|seat| &seat.costs).filter_map(|cost| cost.tokens);
        self.tokens = spent.chain(self.tokens).reduce(Tokens::plus);
        let asked = requests.iter().flat_map(|request| std::iter::repeat_n(request, votes));
        asked.zip(seats).filter_map(|(request, seat)| self.count_reply(graded, &request.places, seat)).collect()
    }

    fn count_reply(&mut self, graded: &GradedRun, places: &[Place], seat: &SeatHistory) -> Option<Complaint> {
        let targets: Vec<_> = places.iter().map(|place| place.of(graded)).collect();
        let all = |cause: Unusable| vec![Err(cause); places.len()];
        let (votes, raw) = match seat.turns.last().map(|settled| &settled.outcome) {
            Some(Outcome::Answered(Answer { text, cut_off: false, .. })) => (read_reply(text, &targets), text.as_str()),
            Some(Outcome::Answered(Answer { text, .. })) => (all(Unusable::CutOff), text.as_str()),
            Some(Outcome::Malformed { raw, .. }) => (all(Unusable::NoObject), raw.as_str()),
            Some(Outcome::ApiError { message } | Outcome::BotError { message } | Outcome::BotDied { message }) => {
                (all(Unusable::Missing), message.as_str())
            }
            Some(Outcome::Filtered { .. }) => (all(Unusable::Missing), "a filter stopped it"),
            _ => (all(Unusable::Missing), "none came in time"),
        };
        let (mut left, mut first) = (Vec::new(), None);
        for (&place, vote) in places.iter().zip(votes) {
            match vote {
                Ok(vote) => {
                    if place.of(graded).finding.cleared_by_judge() == Some(true) && !vote.ruling.favours_the_answer() {
                        self.contested.insert(place);
                    }
                    self.votes.entry(place).or_default().push(vote);
                }
                Err(cause) => {
                    left.push(place);
                    first.get_or_insert((place.of(graded), cause));
                }
            }
        }
        let (target, cause) = first?;
        let (label, kind, term) = (target.case.label(), target.finding.kind, excerpt(&target.finding.term, 60));
        let more = if left.len() > 1 { format!(" and {} more", left.len() - 1) } else { String::new() };
        Some(Complaint {
            line: format!("{label} {kind} \"{term}\"{more}: {cause}: {}", excerpt(raw, 200)),
            second_try: (cause != Unusable::Missing)
                .then(|| Request { places: left, complaint: Some(cause.to_string()) }),
        })
    }

    /// What the votes come to. Only `needed` of them that agree settle a finding.
    pub fn settled(&self, needed: usize) -> impl Iterator<Item = (Place, Vote)> {
        self.votes.iter().filter_map(move |(&place, votes)| {
            let first = votes.first()?;
            let is_in_doubt = votes.len() < needed && self.contested.contains(&place);
            if votes.iter().all(|vote| vote.ruling == first.ruling) && !is_in_doubt {
                return (votes.len() == needed).then(|| (place, first.clone()));
            }
            let in_favour = votes.iter().filter(|vote| vote.ruling.favours_the_answer()).count();
            let reason = format!("{in_favour} of {} votes were for the answer", votes.len());
            Some((place, Vote { ruling: Decision::Split, quote: String::new(), reason }))
        })
    }
}
