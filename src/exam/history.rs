//! All that a run holds, answers included: what reports are made from.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Channel, Cost, Entry, Ledger, Outcome, Reason, Record, Rulings, Settled};
use crate::support::digest;

#[derive(Debug, Default)]
pub struct History {
    /// By the seat's position in the ledger.
    pub seats: Vec<SeatHistory>,
    pub rulings: Vec<Rulings>,
    pub warnings: Vec<String>,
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
    last_at: Option<f64>,
}

#[derive(Debug, Default, Clone)]
pub struct SeatHistory {
    /// How each turn last ended.
    pub turns: Vec<Settled>,
    /// Every attempt was paid for, so every attempt counts.
    pub costs: Vec<Cost>,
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
                seat.costs.extend(settled.cost.take());
                settled.received = None;
                seat.turns.truncate(settled.asking.turn as usize);
                seat.turns.reserve_exact(1);
                seat.turns.push(settled);
            }
            Record::Ignored(ignored) => *self.ignored.entry(ignored.reason).or_default() += 1,
            Record::Dropped { reason, replies } => {
                let dropped = self.dropped.entry(reason).or_default();
                *dropped = dropped.saturating_add(replies);
            }
            Record::Warned(warning) if !self.warnings.contains(&warning) => self.warnings.push(warning),
            Record::Interrupted => self.interrupted = true,
            Record::Ruled(rulings) => self.rulings.push(rulings),
            Record::Warned(_)
            | Record::Stepped { .. }
            | Record::Reopened(_)
            | Record::Leased(_)
            | Record::Batched(_)
            | Record::BatchClosed(_) => {}
        }
    }

    /// One hash over every answer, and the case and turn that it is credited to.
    pub fn answers_sha256(&self) -> String {
        let turns = self.seats.iter().flat_map(|seat| &seat.turns);
        digest::of_json(
            &turns
                .map(|settled| (&settled.asking.seat, settled.asking.turn, settled.outcome.digest()))
                .collect::<Vec<_>>(),
        )
    }
}
