//! The numbering of CBETA's canons and of the Pali suttas.

use std::sync::LazyLock;

use regex::Regex;

use super::shapes::NIKAYAS;
use crate::support::pattern;

/// An id in one of CBETA's canons, with its numbers as numbers.
#[derive(Debug, PartialEq)]
pub struct CanonNumber {
    /// The canon, whether the number has a `B`, and the number.
    pub work: (String, bool, u32),
    pub volume: Option<u32>,
    suffix: Option<char>,
}

impl CanonNumber {
    /// The literal reading resolves numbers in the canons that the original grader does, and in no other.
    pub fn is_known_to_the_original(&self, is_current: bool) -> bool {
        let canon = self.work.0.as_str();
        ["T", "X", "J"].contains(&canon) || (is_current && ["B", "G"].contains(&canon) && self.volume.is_some())
    }

    pub fn parse(id: &str) -> Option<Self> {
        let number = |digits: &str| {
            (digits.len() <= 8 && digits.bytes().all(|byte| byte.is_ascii_digit()))
                .then(|| digits.parse().ok())
                .flatten()
        };
        // In `JB034`, the B belongs to the number.
        let letters = id.bytes().take_while(u8::is_ascii_uppercase).count();
        let letters = if id.contains('n') { letters } else { letters.min(1) };
        let canon = Some(&id[..letters]).filter(|canon| !canon.is_empty())?.to_owned();
        let suffix = id.chars().next_back().filter(char::is_ascii_lowercase);
        let numbers = &id[letters..id.len() - usize::from(suffix.is_some())];
        let (volume, work) = match numbers.split_once('n') {
            Some((volume, work)) => (Some(number(volume)?), work),
            None => (None, numbers),
        };
        Some(Self {
            work: (canon, work.starts_with('B'), number(work.strip_prefix('B').unwrap_or(work))?),
            volume,
            suffix,
        })
    }
}

/// A reference such as `SC: MN 10`, to a sutta that the collection has.
pub fn is_sutta_number(text: &str) -> bool {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern::fixed(&format!(r"(?i)^\s*(?:SC[:：]?\s*)?({NIKAYAS})\.?\s*([0-9]{{1,4}})(?:[^0-9]|$)"))
    });
    NUMBER.captures(text).is_some_and(|reference| {
        let last = match reference[1].to_ascii_uppercase().as_str() {
            "DN" => 34,
            "MN" => 152,
            "SN" => 56,
            "AN" => 11,
            "DHP" => 423,
            "ITI" => 112,
            _ => u32::MAX,
        };
        reference[2].parse().is_ok_and(|number: u32| (1..=last).contains(&number))
    })
}
