//! What tokens cost, and what was spent.

use serde::{Deserialize, Serialize};

use super::{Ask, Cost, Seat, Tokens};
use crate::support::{is_default, json};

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

/// What a provider adds to a request's own text: the roles, and its instructions on tools.
const FRAME_TOKENS: usize = 64;
const TOOLS_FRAME_TOKENS: usize = 1000;
/// Providers scale an image down, so its size says nothing of its tokens.
const IMAGE_TOKENS: usize = 6000;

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
        cost.tokens.map(|tokens| self.of_tokens(tokens, cost.in_batch)).or((!has_reply).then_some(0.0))
    }

    /// The most that a request can cost: no token is shorter than a byte, and no reply longer than its budget.
    pub fn at_most(&self, ask: &Ask, budget: u32, in_batch: bool) -> f64 {
        let media = ask.case().files.values().filter_map(|file| file.media());
        let media = media.map(|(kind, base64)| if kind.starts_with("image/") { IMAGE_TOKENS } else { base64.len() });
        let text = json::compact(&(&ask.history, &ask.prompt, &ask.tools)).len() + ask.system_prompt.encoded_len();
        let frame =
            FRAME_TOKENS + if ask.tools.is_empty() && ask.reply_form.is_none() { 0 } else { TOOLS_FRAME_TOKENS };
        self.at_most_for((text + frame + media.sum::<usize>()) as u64, budget.into(), in_batch)
    }

    pub fn at_most_for(&self, input: u64, output: u64, in_batch: bool) -> f64 {
        let plain = Tokens { input, output, ..Tokens::default() };
        self.of_tokens(plain, in_batch)
            .max(self.of_tokens(Tokens { input: 0, cache_created: input, ..plain }, in_batch))
    }
}

/// The sum of amounts, which is unknown if one of them is.
pub fn total(amounts: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    // Without the rounding, reports would show the noise of binary fractions.
    amounts.into_iter().sum::<Option<f64>>().map(|sum| (sum * 1e12).round() / 1e12 + 0.0)
}

/// What a judge's requests have cost, in dollars.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// The judge's own run. A later record of the same one replaces this one.
    pub source: String,
    /// A sealed run does not say on which cases.
    pub amounts: Vec<(Option<Seat>, Option<f64>)>,
}
