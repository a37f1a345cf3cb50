//! What answers took at a provider.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exam::{Cost, Tokens};

/// What answers took at a provider, over all attempts and sessions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Null if the provider gave no counts.
    pub tokens: Option<Tokens>,
    pub requests: u64,
    /// The median time of a request that gave a reply. Null for a batch.
    pub latency_ms: Option<u64>,
    pub max_latency_ms: Option<u64>,
}

/// A [`Usage`] that is being added up.
#[derive(Debug, Clone, Default)]
pub struct Requests {
    /// `None` until there is a cost.
    number: Option<u64>,
    tokens: Option<Tokens>,
    latencies_ms: Vec<u64>,
}

impl Requests {
    pub fn add(&mut self, costs: &[Cost]) -> &mut Self {
        for cost in costs {
            *self.number.get_or_insert(0) += u64::from(cost.requests);
            self.tokens = self.tokens.into_iter().chain(cost.tokens).reduce(Tokens::plus);
            self.latencies_ms.extend(cost.latency_ms);
        }
        self
    }

    pub fn usage(&mut self) -> Option<Usage> {
        self.latencies_ms.sort_unstable();
        Some(Usage {
            tokens: self.tokens,
            requests: self.number?,
            latency_ms: self.latencies_ms.get(self.latencies_ms.len() / 2).copied(),
            max_latency_ms: self.latencies_ms.last().copied(),
        })
    }
}
