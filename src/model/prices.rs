//! What models cost.

use std::sync::LazyLock;

use regex::Regex;

use super::Provider;
use crate::exam::{Model, Price, Surcharge};
use crate::support::fixed;

const TABLE: &str = include_str!("prices.txt");

/// What Anthropic asks for reading and for writing its cache, as shares of the input's price.
const PRICED_CACHE: [f64; 2] = [0.1, 1.25];

/// Reads `--price`.
pub fn parse_price(text: &str) -> Result<Vec<f64>, &'static str> {
    let amount =
        |word: &str| word.trim().trim_start_matches('$').parse().ok().filter(|amount| (0.0..1e6).contains(amount));
    let amounts: Option<Vec<f64>> = text.split(',').map(amount).collect();
    amounts
        .filter(|amounts| (2..=4).contains(&amounts.len()))
        .ok_or("expected dollars for a million tokens in and out, such as 3,15")
}

/// A dated snapshot costs what its model does, unless it has a row of its own.
pub fn listed_price(name: &str) -> Option<Price> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| fixed(r"-20[0-9]{2}-?[0-9]{2}-?[0-9]{2}$"));
    let row = |name: &str| TABLE.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    let numbers = row(name).or_else(|| row(&DATE.replace(name, "")))?.split_whitespace().map(|word| word.parse().ok());
    let numbers = numbers.collect::<Option<Vec<f64>>>()?;
    let (&[input, output, cache_read, cache_created], long) = numbers.split_first_chunk()?;
    Some(Price {
        input,
        output,
        cache_read,
        cache_created,
        long_input: long.first_chunk().map(|&[above, input, output]| Surcharge { above: above as u64, input, output }),
        listed_on: TABLE.lines().find_map(|line| line.strip_prefix("# date: ")).map(str::to_owned),
    })
}

/// The price that the user gave. The cache's, if left out, keep their usual share, or else cost what input does.
pub fn given_price(text: &str, model: &Model) -> Option<Price> {
    let amounts = parse_price(text).ok()?;
    let listed =
        listed_price(&model.name).map(|listed| [listed.cache_read, listed.cache_created].map(|own| own / listed.input));
    let is_priced = Provider::named(&model.provider).is_ok_and(|provider| provider.has_priced_cache);
    let shares = listed.unwrap_or(if is_priced { PRICED_CACHE } else { [1.0; 2] });
    let [cache_read, cache_created] =
        [0, 1].map(|which| amounts.get(2 + which).copied().unwrap_or(amounts[0] * shares[which]));
    Some(Price { input: amounts[0], output: amounts[1], cache_read, cache_created, long_input: None, listed_on: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_a_dated_price() {
        for row in TABLE.lines().filter(|line| !line.starts_with('#')) {
            let words: Vec<&str> = row.split_whitespace().collect();
            let price = listed_price(words[0]).unwrap();
            assert!(price.input > 0.0 && price.cache_read <= price.input && price.listed_on.is_some(), "{row}");
            assert_eq!(words.len(), if price.long_input.is_some() { 8 } else { 5 }, "{row}");
        }
        assert_eq!(listed_price("claude-haiku-4-5-20251001"), listed_price("claude-haiku-4-5"));
        assert_eq!(listed_price("gpt-4o-something"), None);
    }
}
