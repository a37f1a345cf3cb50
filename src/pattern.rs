//! Compiling regular expressions: viva's own, and its users'.

use regex::{Regex, RegexBuilder};

/// Compiles a pattern that is part of viva's source.
pub fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("patterns in the source are valid")
}

/// Compiles a user's pattern. The error is one line.
pub fn users(pattern: &str, ignore_case: bool) -> Result<Regex, String> {
    RegexBuilder::new(pattern).case_insensitive(ignore_case).build().map_err(|error| {
        let explained = error.to_string();
        let reason = explained.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("`{pattern}` is not a usable regular expression: {reason}")
    })
}
