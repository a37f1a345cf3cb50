//! Pairing a transcript's replies that have no id, also when the run is already under way.

use std::collections::HashMap;

use super::join::refuse_after_task;
use super::{Joined, Recorded, Slot};
use crate::exam::{Asking, Course, Ledger, Outcome};
use crate::support::{Flaw, Spool, Spooled, count};

/// A seat's position in the ledger, a turn and a step.
type Place = (usize, u32, u32);

/// Adds `replies` to `answers`, in order. Returns a warning if some are left over.
///
/// A transcript may hold the whole run, or only what was still open. The replies that the run
/// already has show which, and where it stopped.
pub fn pair(
    (entries, spool): (Vec<Spooled>, &Spool),
    ledger: &Ledger,
    answers: &mut HashMap<Slot, Joined>,
) -> Result<Option<String>, Flaw> {
    let replies = entries.iter().map(|entry| spool.get::<Recorded>(*entry).outcome);
    if entries.is_empty() {
        return Ok(None);
    }
    if ledger.paper().cases.iter().any(|case| case.pressed.is_some()) {
        let problem = "has replies without ids, which cannot be paired with pressed conversations";
        return Err(Flaw::new(problem, "replay a report or a run folder, which has the simulated user's messages"));
    }
    let turns_of = |position| (0..ledger.case(position).turns.len() as u32).map(move |turn| (position, turn, 0));
    let unclaimed = |&(position, turn, step): &Place| !answers.contains_key(&(ledger.seat(position), turn, step, None));
    let places: Vec<Place> = (0..ledger.total())
        .filter(|&position| ledger.case(position).skipped.is_none())
        .flat_map(turns_of)
        .filter(unclaimed)
        .collect();
    let is_open = |&(position, turn, _): &Place| ledger.is_open(position) && turn >= ledger.asking(position).turn;
    let is_fresh =
        |place: &Place| is_open(place) && matches!(ledger.asking(place.0), Asking { attempt: 0, step: 0, .. });

    let hashes: Vec<String> = replies.clone().map(|reply| reply.digest()).collect();
    let agreement = |start: usize| {
        let places = walk(&places[start..], replies.clone(), ledger);
        places.zip(&hashes).filter_map(|(place, hash)| ledger.has_reply(place, hash))
    };
    let begins_alike = |start: usize| agreement(start).next() == Some(true);
    let anchor = (0..places.len())
        .filter(|&start| !is_fresh(&places[start]))
        .find(|&start| agreement(start).all(|same| same) && begins_alike(start));
    let targets: Vec<Place> = match anchor.or(begins_alike(0).then_some(0)) {
        Some(start) => walk(&places[start..], replies.clone(), ledger).collect(),
        None => {
            let where_it_stands = |(position, turn, _)| {
                let due = ledger.asking(position);
                (position, turn, if due.turn == turn { due.step } else { 0 })
            };
            let open: Vec<Place> = places.iter().copied().filter(is_open).map(where_it_stands).collect();
            let calls = |reply: &Outcome| {
                reply.gradable(true).is_some_and(|answer| !answer.tool_calls.is_empty())
                    && open.iter().any(|place| ledger.tools(place.0).course(reply, 0) == Course::Calls)
            };
            if open.len() < places.len() && replies.len() - replies.clone().filter(calls).count() > open.len() {
                let problem = format!(
                    "is ambiguous: its {} have no ids, differ from those the run has, and outnumber its open questions",
                    count(replies.len(), "reply")
                );
                return Err(Flaw::new(
                    problem,
                    "give the replies their `case_id`, or leave only those for the open questions",
                ));
            }
            walk(&open, replies.clone(), ledger).collect()
        }
    };
    let left_over = replies.len() - targets.len();
    for ((position, turn, step), (outcome, &entry)) in targets.into_iter().zip(replies.zip(&entries)) {
        refuse_after_task(&outcome, position, ledger)?;
        if ledger.asking(position).subagent.is_some() {
            let problem = format!("is ambiguous: {} stopped in a subagent", ledger.case(position).id);
            return Err(Flaw::new(problem, "give each reply its `ask_id`"));
        }
        answers.insert((ledger.seat(position), turn, step, None), Joined { entry, by_order: true });
    }
    Ok((left_over > 0).then(|| {
        format!(
            "{} left over in the transcript matched no case, so the pairing by order may have slipped",
            count(left_over, "reply")
        )
    }))
}

/// The place of each reply. A conversation ends at a reply that cannot be graded, as it does live.
fn walk(places: &[Place], replies: impl Iterator<Item = Outcome>, ledger: &Ledger) -> impl Iterator<Item = Place> {
    let (mut places, mut next_step) = (places.iter().copied().peekable(), None);
    replies.map_while(move |reply| {
        let place @ (position, turn, step) = next_step.take().or_else(|| places.next())?;
        match ledger.tools(position).course(&reply, step) {
            Course::Answers => {}
            Course::Calls => next_step = Some((position, turn, step + 1)),
            Course::OutOfSteps | Course::Ungradable => while places.next_if(|next| next.0 == position).is_some() {},
        }
        Some(place)
    })
}
