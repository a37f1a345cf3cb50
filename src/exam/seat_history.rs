//! All that happened at one seat.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Asking, Channel, Cost, Course, Ending, Next, Outcome, Pressed, Price, Record, Round, Seat, Session, Settled, Step,
    SubagentCourse, ToolResult, Toolbox,
};

/// What the requests of one session cost.
#[derive(Debug, Default)]
pub struct Billing {
    in_batch: bool,
    price: Option<Arc<Price>>,
}

impl Billing {
    pub fn of(session: &Session) -> Self {
        Self { in_batch: session.channel == Channel::Batch, price: session.price.clone().map(Arc::new) }
    }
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
    /// Adds a record of this seat that the ledger has accepted.
    pub fn add(&mut self, record: Record, tools: Toolbox<'_>, billing: &Billing) {
        match record {
            Record::Settled(settled) => self.settle(settled, tools, billing),
            Record::Stepped { step: Step::Tool(result), .. } => self.add_result(result),
            Record::CallFailed { message, .. } => self.failed_call = Some(message),
            Record::Pressed(pressed) => self.pressed.push(pressed),
            _ => {}
        }
    }

    fn settle(&mut self, mut settled: Settled, tools: Toolbox<'_>, Billing { in_batch, price }: &Billing) {
        self.costs.reserve_exact(usize::from(settled.cost.is_some()));
        self.costs.extend(settled.cost.take().map(|cost| Cost { in_batch: *in_batch, price: price.clone(), ..cost }));
        settled.received = None;
        self.turns.truncate(settled.asking.turn as usize);
        if let Asking { turn, step, subagent: Some(own), .. } = settled.asking {
            let rounds = self.subagents.entry((turn, step, own.call)).or_default();
            match SubagentCourse::of(&settled.outcome, own.step, tools) {
                SubagentCourse::Calls(reply) => return rounds.push(Round::of(&reply.text, &reply.tool_calls, &[])),
                SubagentCourse::Ends(_) => return,
                SubagentCourse::BreaksOff => {}
            }
        }
        if tools.course(&settled.outcome, settled.asking.step) == Course::Calls {
            return self.calling.push((settled, Vec::new()));
        }
        self.turns.reserve_exact(1);
        self.turns.push(settled);
    }

    fn add_result(&mut self, result: ToolResult) {
        self.failed_call = None;
        let latest = self.subagents.values_mut().next_back().and_then(|rounds| rounds.last_mut());
        if let Some(open) = latest.and_then(|round| round.calls.iter_mut().find(|made| made.result.is_none())) {
            (open.result, open.is_error) = (Some(result.result), result.is_error);
        } else if let Some((settled, results)) = self.calling.last_mut()
            && settled.asking.turn as usize == self.turns.len()
        {
            results.push(result);
        }
    }

    /// The hash of each answer, with the case and turn that it is credited to.
    pub fn credits(&self) -> Vec<(Seat, u32, String)> {
        let credit = |Settled { asking, outcome, .. }: &Settled| (asking.seat.clone(), asking.turn, outcome.digest());
        match self.calling.is_empty() {
            true => self.turns.iter().map(credit).collect(),
            false => self.whole_turns().map(|settled| credit(&settled)).collect(),
        }
    }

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
