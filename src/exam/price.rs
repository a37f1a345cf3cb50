//! What requests take, and what that costs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::is_default;

/// What one answer took at a provider.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// Absent when the provider gave no counts.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Option<Tokens>,
    /// How many of the output tokens were reasoning. Absent when the provider counted none.
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning_tokens: Option<u64>,
    /// The last request's duration. A batch has none.
    #[serde(skip_serializing_if = "is_default")]
    pub latency_ms: Option<u64>,
    /// The duration of the requests that gave no whole reply.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier_ms: u64,
    pub requests: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub request_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub stop_reason: Option<String>,
    /// The model that the server says it served.
    #[serde(skip_serializing_if = "is_default")]
    pub served_model: Option<String>,
    /// The journal has these two in the record of the session.
    #[serde(skip)]
    pub in_batch: bool,
    #[serde(skip)]
    pub price: Option<Arc<Price>>,
    /// A try ran out of time, and may be billed all the same.
    #[serde(skip)]
    pub timed_out: bool,
}

/// Token counts. No token is in two of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    /// Input that was neither read from a cache nor written to one.
    pub input: u64,
    /// Input that was read from the prompt cache.
    pub cache_read: u64,
    /// Input that was written to the prompt cache.
    pub cache_created: u64,
    /// Output, hidden reasoning included.
    pub output: u64,
}

impl Tokens {
    pub fn all_input(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_created)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_created: self.cache_created.saturating_add(other.cache_created),
            output: self.output.saturating_add(other.output),
        }
    }
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_created: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_input: Option<Surcharge>,
    /// The date of viva's table, unless the user gave it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed_on: Option<String>,
}

/// A request with more input tokens than `above` costs so many times as much.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Surcharge {
    pub above: u64,
    pub input: f64,
    pub output: f64,
}

const IN_A_BATCH: f64 = 0.5;

impl Price {
    pub fn of_tokens(&self, tokens: Tokens, in_batch: bool) -> f64 {
        let long = self.long_input.filter(|long| tokens.all_input() > long.above);
        let input = tokens.input as f64 * self.input
            + tokens.cache_read as f64 * self.cache_read
            + tokens.cache_created as f64 * self.cache_created;
        let output = tokens.output as f64 * self.output;
        let whole = long.map_or(input + output, |long| input * long.input + output * long.output);
        whole * if in_batch { IN_A_BATCH } else { 1.0 } / 1e6
    }

    /// `None` if a reply came without counts. A request that only failed is not billed.
    pub fn of(&self, cost: &Cost) -> Option<f64> {
        let has_reply = cost.latency_ms.is_some() || cost.stop_reason.is_some();
        // Some servers fill in zeros, and no request is without input.
        let tokens = cost.tokens.filter(|tokens| tokens.all_input() > 0);
        tokens.map(|tokens| self.of_tokens(tokens, cost.in_batch)).or((!has_reply).then_some(0.0))
    }

    pub fn at_most_for(&self, input: u64, output: u64, in_batch: bool) -> f64 {
        let plain = Tokens { input, output, ..Tokens::default() };
        self.of_tokens(plain, in_batch)
            .max(self.of_tokens(Tokens { input: 0, cache_created: input, ..plain }, in_batch))
    }
}

impl Cost {
    /// At the price of its own session, or else at `usual`.
    pub fn usd(&self, usual: Option<&Price>) -> Option<f64> {
        self.price.as_deref().or(usual)?.of(self)
    }
}

/// The sum of amounts, which is unknown if one of them is.
pub fn total(amounts: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    // Without the rounding, reports would show the noise of binary fractions.
    amounts.into_iter().sum::<Option<f64>>().map(|sum| (sum * 1e12).round() / 1e12 + 0.0)
}
