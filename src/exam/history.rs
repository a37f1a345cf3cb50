//! All that a run holds, answers included: what reports are made from.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{
    Billing, Channel, Draw, Entry, Ledger, Outcome, Price, Reason, Record, Reuse, Rulings, SeatHistory, Spent,
};
use crate::support::digest;

#[derive(Debug, Default)]
pub struct History {
    /// By the seat's position in the ledger. Empty where they are read one at a time.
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
    billing: Billing,
    last_at: Option<f64>,
}

impl History {
    pub fn blank(ledger: &Ledger) -> Self {
        Self { seats: vec![SeatHistory::default(); ledger.total()], ..Self::default() }
    }

    /// Adds an entry that `ledger` has accepted.
    pub fn add(&mut self, ledger: &Ledger, entry: Entry) {
        if let Some((position, record)) = self.add_to_run(ledger, entry) {
            self.seats[position].add(record, ledger.tools(position), &self.billing);
        }
    }

    /// The same, but gives back what is for a seat's own history, with the seat's position.
    pub fn add_to_run(&mut self, ledger: &Ledger, Entry { at, event }: Entry) -> Option<(usize, Record)> {
        if let Record::Settled(settled) = &event {
            self.elapsed_s += self.last_at.replace(at).map_or(0.0, |before| (at - before).max(0.0));
            if let Some(source) = self.source.clone().filter(|_| matches!(settled.outcome, Outcome::Answered(_))) {
                *self.sources.entry(source).or_default() += 1;
            }
        }
        if let Some(seat) = event.seat() {
            return Some((ledger.position(seat)?, event));
        }
        match event {
            Record::Opened(session) => {
                (self.last_at, self.interrupted, self.billing) = (Some(at), false, Billing::of(&session));
                // A server is the same one, whether it is asked singly or in batches.
                let channel = if session.channel == Channel::Batch { Channel::Api } else { session.channel };
                self.source = session.identity.map(|identity| (channel, identity));
                if !self.channels.contains(&session.channel) {
                    self.channels.push(session.channel);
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
            Record::Spent(spent) => drop(self.spent.insert(spent.source.clone(), spent)),
            Record::Reused(reuse) => self.reuses.push(reuse),
            Record::Interrupted => self.interrupted = true,
            Record::Ruled(rulings) => self.rulings.push(rulings),
            _ => {}
        }
        None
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
        digest::of_json(&Vec::from_iter(self.seats.iter().flat_map(SeatHistory::credits)))
    }
}
