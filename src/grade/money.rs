//! What a case, a suite or a run has cost.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exam::price::total;
use crate::exam::{History, Price, Seat, SeatHistory};

/// In dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Money {
    /// All roles together. Null if that of one is unknown.
    pub cost_usd: Option<f64>,
    pub cost_by_role: ByRole,
}

/// Null where it is unknown: a program answered, the model has no known price, or the server gave no counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ByRole {
    pub candidate: Option<f64>,
    /// Absent if no judge was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<Option<f64>>,
}

impl Money {
    fn of(candidate: Option<f64>, judge: Option<Option<f64>>) -> Self {
        Self { cost_usd: total([candidate].into_iter().chain(judge)), cost_by_role: ByRole { candidate, judge } }
    }

    pub fn sum(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let judged = parts.clone().filter_map(|part| part.cost_by_role.judge);
        Self::of(total(parts.map(|part| part.cost_by_role.candidate)), judged.clone().next().map(|_| total(judged)))
    }
}

/// What is known of a run's money and of what it reused, to be shared out among its cases.
pub struct Accounts<'a> {
    price: Option<&'a Price>,
    judged: HashMap<Option<Seat>, Vec<Option<f64>>>,
    reused: HashSet<Seat>,
}

impl<'a> Accounts<'a> {
    pub fn of(history: &History, price: Option<&'a Price>) -> Self {
        let mut judged = HashMap::<_, Vec<_>>::new();
        for (seat, amount) in history.spent.values().flat_map(|spent| &spent.amounts) {
            judged.entry(seat.clone()).or_default().push(*amount);
        }
        Self { price, judged, reused: history.reuses.iter().flat_map(|reuse| reuse.seats.clone()).collect() }
    }

    pub fn is_reused(&self, seat: &Seat) -> bool {
        self.reused.contains(seat)
    }

    pub fn of_seat(&self, seat: &Seat, history: &SeatHistory) -> Money {
        let candidate = self.price.and_then(|price| total(history.costs.iter().map(|cost| price.of(cost))));
        Money::of(candidate, self.judging(Some(seat.clone())))
    }

    /// What belongs to the run, and to none of its cases.
    pub fn of_no_seat(&self) -> Money {
        Money::of(Some(0.0), self.judging(None))
    }

    fn judging(&self, seat: Option<Seat>) -> Option<Option<f64>> {
        self.judged.get(&seat).map(|amounts| total(amounts.iter().copied()))
    }
}
