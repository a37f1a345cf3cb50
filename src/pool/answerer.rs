//! All that a simple candidate has to do.

use serde_json::Value;

use super::Failure;
use crate::exam::{Ask, Cost, Outcome};

pub trait Answerer: Send + Sync + 'static {
    /// Makes one try. It is dropped when its time is up, so it notes in `spending` what it spends as it goes.
    fn answer(&self, ask: &Ask, spending: &mut Spending) -> impl Future<Output = Result<Tried, Failure>> + Send;
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly every try is done")]
pub enum Tried {
    Done(Outcome),
    /// It needs another try at once, which is no retry.
    Again,
    /// The question stays open, for another candidate.
    Declined,
}

/// What the tries for one answer took and brought.
#[derive(Debug, Default)]
pub struct Spending {
    pub cost: Cost,
    /// The part of the answer that earlier tries gave, and the bodies in which it came.
    pub earlier: Vec<Value>,
    pub earlier_bodies: Vec<String>,
    pub last_body: Option<String>,
}
