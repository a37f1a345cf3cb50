//! Pairing replies that carry no id with questions, in order.

use std::collections::{BTreeMap, HashMap};

use super::Asking;

/// The questions that were put and have had no reply, timed out or not.
#[derive(Debug, Default)]
pub struct Owed {
    in_order: BTreeMap<usize, Asking>,
    places: HashMap<Asking, usize>,
    asked: usize,
}

impl Owed {
    pub fn push(&mut self, asking: Asking) {
        self.asked += 1;
        self.places.insert(asking.clone(), self.asked);
        self.in_order.insert(self.asked, asking);
    }

    pub fn oldest(&self) -> Option<&Asking> {
        self.in_order.values().next()
    }

    pub fn remove(&mut self, asking: &Asking) {
        if let Some(place) = self.places.remove(asking) {
            self.in_order.remove(&place);
        }
    }
}
