//! Which seat is asked next.

use std::collections::{BTreeSet, HashMap};

use super::Ledger;

/// The most seats that are weighed against each other at the end of a run.
const LAST_SEATS: usize = 256;

#[derive(Debug, Default)]
pub struct Queue {
    ready: BTreeSet<usize>,
    /// For each suite's leading seat, the seats that wait until it has written the prompt cache.
    behind: HashMap<usize, Vec<usize>>,
}

impl Queue {
    pub fn new(seats: impl Iterator<Item = usize>, ledger: &Ledger, warm_cache: bool) -> Self {
        let mut queue = Self::default();
        let mut leaders = HashMap::new();
        for position in seats {
            let leader = *leaders.entry(ledger.case(position).suite).or_insert(position);
            if warm_cache && leader != position {
                queue.behind.entry(leader).or_default().push(position);
            } else {
                queue.ready.insert(position);
            }
        }
        queue
    }

    /// The earliest seat, except that leaders go first when the rest could not fill `room`.
    /// Otherwise the last suite's leader would have the pool to itself. So would the last tool loop,
    /// and of the last seats the one that has made fewest `steps` goes first.
    pub fn pop(&mut self, room: usize, steps: impl Fn(usize) -> u32) -> Option<usize> {
        let running_low = !self.behind.is_empty() && self.ready.len() < self.behind.len() + room.saturating_mul(2);
        let leader = running_low.then(|| self.ready.iter().find(|seat| self.behind.contains_key(seat))).flatten();
        let is_ending = room > 1 && self.ready.len() <= room.saturating_mul(2).min(LAST_SEATS);
        let weighed = self.ready.iter().take(if is_ending { LAST_SEATS } else { 1 });
        let next = *leader.or_else(|| weighed.min_by_key(|seat| steps(**seat)))?;
        self.ready.take(&next)
    }

    pub fn push(&mut self, position: usize) {
        self.ready.insert(position);
    }

    /// The seat has had a reply, so those behind it may go.
    pub fn release(&mut self, position: usize) {
        self.ready.extend(self.behind.remove(&position).unwrap_or_default());
    }
}
