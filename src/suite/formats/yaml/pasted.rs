//! YAML that was copied from a web page has no-break spaces, which YAML takes for letters.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_saphyr::granit_parser::{Event, Parser};

use crate::support::fixed;

const NO_BREAK: char = '\u{a0}';

/// With ordinary spaces for each no-break space that follows a key. One inside a text stays.
pub fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    // An item such as `- Note: …` is more likely a sentence than a key.
    static AFTER_KEY: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^ *(?:- +)*[a-z_][A-Za-z0-9_-]*:\xA0"));
    if !text.contains(NO_BREAK) {
        return text.into();
    }
    let mut places: Vec<usize> = AFTER_KEY.find_iter(text).map(|key| key.end() - NO_BREAK.len_utf8()).collect();
    if places.is_empty() {
        return text.into();
    }
    // Only the parser knows which of them lie in a block or in quotes.
    let mut scalars = Vec::new();
    for parsed in Parser::new_from_str(&spaced(text, &places)) {
        match parsed {
            Ok((Event::Scalar { .. }, span)) => scalars.extend(span.start.byte_offset().zip(span.end.byte_offset())),
            Ok(_) => {}
            Err(_) => return text.into(),
        }
    }
    places.retain(|at| scalars.get(scalars.partition_point(|(_, end)| end <= at)).is_none_or(|(start, _)| at <= start));
    spaced(text, &places).into()
}

/// Two spaces have the bytes of one no-break space, so nothing moves.
fn spaced(text: &str, places: &[usize]) -> String {
    let mut text = text.to_owned();
    places.iter().for_each(|&at| text.replace_range(at..at + NO_BREAK.len_utf8(), "  "));
    text
}

/// The fix for an error on `line`, if a no-break space there or just above stands where YAML wants a space.
pub fn fix_near(text: &str, line: usize) -> Option<String> {
    let has_one = |row: &str| row.trim_start_matches([' ', '-']).starts_with(NO_BREAK) || row.contains(":\u{a0}");
    let (number, _) = (1..).zip(text.lines()).skip(line.saturating_sub(2)).take(2).find(|(_, row)| has_one(row))?;
    Some(format!("line {number} has a no-break space (U+00A0), as text from a web page does; type an ordinary one"))
}
