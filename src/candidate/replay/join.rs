//! Joining the entries that name their question to the cases of this run.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Joined, Recorded, Slot};
use crate::exam::{CaseFinder, Course, Ledger, Next, Outcome, Seat, question_wording};
use crate::support::{Flaw, Spool, Spooled, count};

/// Entries that matched no case are listed up to this number, and counted beyond it.
const LISTED: usize = 50;

/// An entry that claims a slot, with the attempt that it answered.
type Claim<Entry = Spooled> = (Entry, u32);

/// What the simulated user did at a seat, after so many answers.
pub type Presses = HashMap<(Seat, u32), Next>;

/// The answers by slot, and warnings about the entries that fit none.
pub fn join(
    (entries, spool): (Vec<Spooled>, &Spool),
    ledger: &Ledger,
    presses: &mut Presses,
) -> Result<(HashMap<Slot, Joined>, Vec<String>), Flaw> {
    let finder = CaseFinder::new(ledger.paper());
    let mut claims: IndexMap<Slot, Vec<Claim>> = IndexMap::new();
    let mut unmatched = Vec::new();
    for spooled in entries {
        let entry: Recorded = spool.get(spooled);
        let Some((mut slot, attempt)) = slot_of(&entry, &finder, ledger)? else {
            unmatched.push(spooled);
            continue;
        };
        while let Some(&(earlier, _)) = claims.get(&slot).filter(|_| entry.ask_id.is_none()).and_then(|all| all.first())
            && let Recorded { outcome: earlier, .. } = spool.get(earlier)
            && let Some(next) = slot_after(&slot, &earlier, &entry, ledger)
        {
            if let Some(position) = ledger.position(&slot.0) {
                refuse_after_task(&earlier, position, ledger).map_err(|flaw| Flaw { line: entry.line, ..flaw })?;
            }
            slot = next;
        }
        claims.entry(slot).or_insert_with(|| Vec::with_capacity(1)).push((spooled, attempt));
    }
    let mut answers = HashMap::with_capacity(claims.len());
    for (slot, claims) in claims {
        let mut entry = claims[0].0;
        if claims.len() > 1 {
            let rivals = Vec::from_iter(claims.iter().map(|&(entry, attempt)| (spool.get(entry), attempt)));
            let winner = choose(&slot.0.case_id, &rivals)?;
            let others = claims.iter().zip(&rivals).filter(|(_, (own, _))| own.outcome != rivals[winner].0.outcome);
            unmatched.extend(others.map(|(claim, _)| claim.0));
            entry = claims[winner].0;
        }
        if ledger.position(&slot.0).is_some_and(|position| ledger.case(position).pressed.is_some()) {
            let winner: Recorded = spool.get(entry);
            presses.extend(winner.asked.map(|message| ((slot.0.clone(), slot.1), Next::Message(message))));
            presses.extend(winner.ended.map(|ending| ((slot.0.clone(), slot.1 + 1), Next::End(ending))));
        }
        answers.insert(slot, Joined { entry, by_order: false });
    }
    Ok((answers, warnings(unmatched.into_iter().map(|entry| spool.get(entry)), &finder)))
}

/// Refuses replies without an `ask_id` that follow `reply`, if they may be its subagent's.
pub fn refuse_after_task(reply: &Outcome, position: usize, ledger: &Ledger) -> Result<(), Flaw> {
    let mut calls = reply.gradable(true).into_iter().flat_map(|answer| &answer.tool_calls);
    if calls.all(|call| ledger.tools(position).task_of(call).is_none()) {
        return Ok(());
    }
    let problem = format!(
        "is ambiguous: {} starts a subagent, whose replies cannot be told from the others",
        ledger.case(position).id
    );
    Err(Flaw::new(problem, "give each reply its `ask_id`, or replay a report or a run folder"))
}

/// Answers to one case that do not say which asking they answer fill its steps, and then its samples, in turn.
fn slot_after(slot: &Slot, earlier: &Outcome, entry: &Recorded, ledger: &Ledger) -> Option<Slot> {
    let (seat, turn, step, _) = slot;
    if ledger.tools(ledger.position(seat)?).course(earlier, *step) == Course::Calls {
        return Some((seat.clone(), *turn, step + 1, None));
    }
    let next = Seat { sample: seat.sample + 1, ..seat.clone() };
    (entry.sample.is_none() && ledger.position(&next).is_some()).then_some((next, *turn, 0, None))
}

fn slot_of(entry: &Recorded, finder: &CaseFinder<'_>, ledger: &Ledger) -> Result<Option<(Slot, u32)>, Flaw> {
    if let Some(ask_id) = &entry.ask_id {
        let asking = ledger
            .asking_named(ask_id)
            .filter(|asking| entry.hint.case_id.as_ref().is_none_or(|id| *id == asking.seat.case_id));
        return Ok(asking.map(|asking| ((asking.seat, asking.turn, asking.step, asking.subagent), asking.attempt)));
    }
    let found = finder.find(&entry.hint).map_err(|ambiguous| Flaw {
        line: entry.line,
        ..Flaw::new(ambiguous.to_string(), "give the entry its `master` and the `index` of the case that it answers")
    })?;
    let Some(case) = found.map(|position| &ledger.paper().cases[position]) else { return Ok(None) };
    let asked_here = case.turns.get(entry.turn as usize);
    let is_same_turn = asked_here
        .is_some_and(|here| entry.asked.as_ref().is_none_or(|there| question_wording(there) == question_wording(here)));
    let is_pressed = (case.turns.len()..case.most_turns()).contains(&(entry.turn as usize)) && entry.asked.is_some();
    let sample = entry.sample.unwrap_or(0);
    Ok(((is_same_turn || is_pressed) && sample < ledger.samples())
        .then(|| ((Seat { case_id: case.id.clone(), sample }, entry.turn, 0, None), 0)))
}

/// Which of several entries for one question is its answer.
fn choose(case_id: &str, rivals: &[Claim<Recorded>]) -> Result<usize, Flaw> {
    let rank =
        |(entry, attempt): &Claim<Recorded>| (*attempt, !entry.outcome.is_malformed(), entry.hint.numbers(case_id));
    let best = rivals.iter().map(rank).max();
    let mut tied = rivals
        .iter()
        .enumerate()
        .filter(|(_, claim)| Some(rank(claim)) == best)
        .map(|(position, (entry, _))| (position, entry));
    let Some((position, first)) = tied.next() else { return Ok(0) };
    match tied.find(|(_, other)| other.outcome != first.outcome && !other.from_pipe) {
        None => Ok(position),
        Some((_, other)) => {
            let also = first.line.map(|line| format!(", here and on line {line}")).unwrap_or_default();
            let problem = format!("is ambiguous: it has two different answers to {case_id}{also}");
            Err(Flaw {
                line: other.line,
                ..Flaw::new(problem, "remove one, or ask the case several times with --repeat")
            })
        }
    }
}

fn warnings(unmatched: impl Iterator<Item = Recorded>, finder: &CaseFinder<'_>) -> Vec<String> {
    let stray = |entry: &Recorded| {
        let line = entry.line.map(|line| format!(" on line {line}")).unwrap_or_default();
        let about = entry.ask_id.as_ref().map_or_else(|| entry.hint.to_string(), |id| format!("ask_id {id}"));
        format!("a transcript entry{line} matched no case, or one that has another answer: {about}")
    };
    let (mut other_suites, mut warnings, mut unlisted) = (IndexMap::<String, usize>::new(), Vec::new(), 0);
    for entry in unmatched {
        match entry.hint.suite().filter(|suite| finder.suite(suite).is_none()) {
            Some(suite) => *other_suites.entry(suite.to_owned()).or_default() += 1,
            None if warnings.len() < LISTED => warnings.push(stray(&entry)),
            None => unlisted += 1,
        }
    }
    warnings.extend((unlisted > 0).then(|| format!("{unlisted} more of the transcript's entries matched no case")));
    if !other_suites.is_empty() {
        let suites: Vec<String> =
            other_suites.iter().take(LISTED).map(|(suite, entries)| format!("{suite} ({entries})")).collect();
        let entries = count(other_suites.values().sum(), "transcript entry");
        warnings.push(format!(
            "{entries} matched no case, being for suites that are not in this run: {}",
            suites.join(", ")
        ));
    }
    warnings
}
