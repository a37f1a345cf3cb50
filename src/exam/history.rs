//! All that a run holds, answers included: what reports are made from.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    Asking, Channel, Cost, Course, Draw, Ending, Entry, Ledger, Next, Outcome, Pressed, Price, Reason, Record, Reuse,
    Round, Rulings, Settled, Spent, Step, SubagentCourse, ToolResult,
};
use crate::support::digest;

#[derive(Debug, Default)]
pub struct History {
    /// By the seat's position in the ledger.
    pub seats: Vec<SeatHistory>,
    pub rulings: Vec<Rulings>,
    pub draw: Option<Draw>,
    pub warnings: Vec<String>,
    /// The suites whose files changed while they were asked.
    pub changed_suites: Vec<String>,
    pub ignored: BTreeMap<Reason, usize>,
    /// Ignored replies that were only counted.
    pub dropped: BTreeMap<Reason, usize>,
    pub channels: Vec<Channel>,
    /// How many replies each bot, transcript or server gave, where it is known which one it was.
    pub sources: IndexMap<(Channel, String), usize>,
    source: Option<(Channel, String)>,
    /// The time of all sessions together, without the pauses between them.
    pub elapsed_s: f64,
    /// A signal stopped the last session.
    pub interrupted: bool,
    /// What judges have cost, by their own runs.
    pub spent: BTreeMap<String, Spent>,
    pub reuses: Vec<Reuse>,
    in_batch: bool,
    price: Option<Arc<Price>>,
    last_at: Option<f64>,
}

#[derive(Debug, Default, Clone)]
pub struct SeatHistory {
    /// How each turn last ended.
    pub turns: Vec<Settled>,
    /// Every attempt was paid for, so every attempt counts.
    pub costs: Vec<Cost>,
    /// The replies whose calls were to be run, each with the results that came.
    pub calling: Vec<(Settled, Vec<ToolResult>)>,
    /// The steps of each subagent, by its turn, its step there and the call that started it.
    pub subagents: BTreeMap<(u32, u32, u32), Vec<Round>>,
    /// Why the last call gave no result.
    pub failed_call: Option<String>,
    /// All that the simulated user did, and failed to do.
    pub pressed: Vec<Pressed>,
}

impl SeatHistory {
    pub fn ending(&self) -> Option<Ending> {
        self.pressed.last().and_then(|last| if let Next::End(ending) = last.next { Some(ending) } else { None })
    }
    /// The steps that led to a turn's end, or as far as it got.
    pub fn rounds(&self, turn: usize) -> Vec<Round> {
        let own = self.calling.iter().filter(|(settled, _)| settled.asking.turn as usize == turn);
        let rounds = own.flat_map(|(settled, results)| match &settled.outcome {
            Outcome::Answered(answer) => {
                let Asking { turn, step, .. } = settled.asking;
                let mut round = Round::of(&answer.text, &answer.tool_calls, results);
                for (made, call) in round.calls.iter_mut().zip(0..) {
                    made.subagent = self.subagents.get(&(turn, step + 1, call)).cloned();
                }
                [&answer.rounds[..], &[round]].concat()
            }
            _ => Vec::new(),
        });
        rounds.collect()
    }

    /// Each turn's last outcome, where an answer holds the steps that led to it.
    pub fn whole_turns(&self) -> impl Iterator<Item = Settled> {
        self.turns.iter().cloned().enumerate().map(|(turn, mut settled)| {
            if let (Outcome::Answered(answer), rounds @ [_, ..]) = (&mut settled.outcome, &self.rounds(turn)[..]) {
                answer.rounds.splice(..0, rounds.iter().cloned());
                (settled.sha256, settled.asking.step) = (settled.outcome.digest(), 0);
            }
            settled
        })
    }
}

impl History {
    pub fn blank(ledger: &Ledger) -> Self {
        Self { seats: vec![SeatHistory::default(); ledger.total()], ..Self::default() }
    }

    /// Adds an entry that `ledger` has accepted.
    pub fn add(&mut self, ledger: &Ledger, Entry { at, event }: Entry) {
        match event {
            Record::Opened(session) => {
                (self.last_at, self.interrupted) = (Some(at), false);
                (self.in_batch, self.price) = (session.channel == Channel::Batch, session.price.map(Arc::new));
                // A server is the same one, whether it is asked singly or in batches.
                let channel = if session.channel == Channel::Batch { Channel::Api } else { session.channel };
                self.source = session.identity.map(|identity| (channel, identity));
                if !self.channels.contains(&session.channel) {
                    self.channels.push(session.channel);
                }
            }
            Record::Settled(mut settled) => {
                self.elapsed_s += self.last_at.replace(at).map_or(0.0, |before| (at - before).max(0.0));
                let Some(position) = ledger.position(&settled.asking.seat) else { return };
                if let Some(source) = self.source.clone().filter(|_| matches!(settled.outcome, Outcome::Answered(_))) {
                    *self.sources.entry(source).or_default() += 1;
                }
                let seat = &mut self.seats[position];
                seat.costs.reserve_exact(usize::from(settled.cost.is_some()));
                seat.costs.extend(settled.cost.take().map(|cost| Cost {
                    in_batch: self.in_batch,
                    price: self.price.clone(),
                    ..cost
                }));
                settled.received = None;
                seat.turns.truncate(settled.asking.turn as usize);
                if let Asking { turn, step, subagent: Some(own), .. } = settled.asking {
                    let rounds = seat.subagents.entry((turn, step, own.call)).or_default();
                    match SubagentCourse::of(&settled.outcome, own.step, ledger.tools(position)) {
                        SubagentCourse::Calls(reply) => {
                            return rounds.push(Round::of(&reply.text, &reply.tool_calls, &[]));
                        }
                        SubagentCourse::Ends(_) => return,
                        SubagentCourse::BreaksOff => {}
                    }
                }
                if ledger.tools(position).course(&settled.outcome, settled.asking.step) == Course::Calls {
                    return seat.calling.push((settled, Vec::new()));
                }
                seat.turns.reserve_exact(1);
                seat.turns.push(settled);
            }
            Record::Stepped { seat, step: Step::Tool(result) } => {
                let Some(seat) = ledger.position(&seat).map(|position| &mut self.seats[position]) else { return };
                seat.failed_call = None;
                let latest = seat.subagents.values_mut().next_back().and_then(|rounds| rounds.last_mut());
                if let Some(open) = latest.and_then(|round| round.calls.iter_mut().find(|made| made.result.is_none())) {
                    (open.result, open.is_error) = (Some(result.result), result.is_error);
                    return;
                }
                let turn = seat.turns.len();
                let open = seat.calling.last_mut().filter(|(settled, _)| settled.asking.turn as usize == turn);
                open.into_iter().for_each(|(_, results)| results.push(result.clone()));
            }
            Record::CallFailed { seat, message } => {
                if let Some(position) = ledger.position(&seat) {
                    self.seats[position].failed_call = Some(message);
                }
            }
            Record::Ignored(ignored) => *self.ignored.entry(ignored.reason).or_default() += 1,
            Record::Dropped { reason, replies } => {
                let dropped = self.dropped.entry(reason).or_default();
                *dropped = dropped.saturating_add(replies);
            }
            Record::Warned(warning) if !self.warnings.contains(&warning) => self.warnings.push(warning),
            Record::InputsChanged(suite) => self.changed_suites.push(suite),
            Record::Sampled(draw) => self.draw = Some(draw),
            Record::Pressed(pressed) => {
                if let Some(position) = ledger.position(&pressed.seat) {
                    self.seats[position].pressed.push(pressed);
                }
            }
            Record::Spent(spent) => drop(self.spent.insert(spent.source.clone(), spent)),
            Record::Reused(reuse) => self.reuses.push(reuse),
            Record::Interrupted => self.interrupted = true,
            Record::Ruled(rulings) => self.rulings.push(rulings),
            Record::Warned(_)
            | Record::Stepped { .. }
            | Record::Called(_)
            | Record::Reopened(_)
            | Record::Leased(_)
            | Record::Batched(_)
            | Record::BatchClosed(_) => {}
        }
    }

    /// In dollars, as far as it is known.
    pub fn known_cost(&self, price: Option<&Price>) -> f64 {
        let asking = self.seats.iter().flat_map(|seat| &seat.costs).filter_map(|cost| cost.usd(price));
        let pressing = self.seats.iter().flat_map(|seat| &seat.pressed).filter_map(|pressed| pressed.cost_usd);
        asking
            .chain(pressing)
            .chain(self.spent.values().flat_map(|spent| &spent.amounts).filter_map(|(_, amount)| *amount))
            .sum()
    }

    /// One hash over every answer, and the case and turn that it is credited to.
    pub fn answers_sha256(&self) -> String {
        let turns = self.seats.iter().flat_map(SeatHistory::whole_turns);
        digest::of_json(
            &turns
                .map(|settled| (settled.asking.seat, settled.asking.turn, settled.outcome.digest()))
                .collect::<Vec<_>>(),
        )
    }
}
