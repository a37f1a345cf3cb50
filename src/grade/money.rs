//! What a case, a suite or a run has cost.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exam::price::total;
use crate::exam::{Ending, History, Next, Price, Seat, SeatHistory};
use crate::support::json;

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
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub judge: Option<Option<f64>>,
    /// The same for a simulated user.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub user: Option<Option<f64>>,
}

impl Money {
    fn of(cost_by_role: ByRole) -> Self {
        Self { cost_usd: total(cost_by_role.amounts().map(|(_, amount)| amount)), cost_by_role }
    }

    pub fn sum(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let of = |role: fn(ByRole) -> Option<Option<f64>>| {
            total_if_any(parts.clone().filter_map(|part| role(part.cost_by_role)))
        };
        Self::of(ByRole {
            candidate: of(|roles| Some(roles.candidate)).unwrap_or(Some(0.0)),
            judge: of(|roles| roles.judge),
            user: of(|roles| roles.user),
        })
    }
}

impl ByRole {
    /// Of each role that took part.
    pub fn amounts(self) -> impl Iterator<Item = (&'static str, Option<f64>)> {
        let roles = [("candidate", Some(self.candidate)), ("user", self.user), ("judge", self.judge)];
        roles.into_iter().filter_map(|(role, amount)| Some((role, amount?)))
    }
}

fn total_if_any(amounts: impl Iterator<Item = Option<f64>>) -> Option<Option<f64>> {
    let mut amounts = amounts.peekable();
    amounts.peek().is_some().then(|| total(amounts))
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
        let candidate = self.price.and_then(|price| total(history.costs.iter().map(|cost| cost.usd(Some(price)))));
        let asked = history.pressed.iter().filter(|pressed| pressed.next != Next::End(Ending::Broke));
        let user = total_if_any(asked.map(|pressed| pressed.cost_usd));
        Money::of(ByRole { candidate, judge: self.judging(Some(seat.clone())), user })
    }

    /// What belongs to the run, and to none of its cases.
    pub fn of_no_seat(&self) -> Money {
        Money::of(ByRole { candidate: Some(0.0), judge: self.judging(None), user: None })
    }

    fn judging(&self, seat: Option<Seat>) -> Option<Option<f64>> {
        self.judged.get(&seat).map(|amounts| total(amounts.iter().copied()))
    }
}
