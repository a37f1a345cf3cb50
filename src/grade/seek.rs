//! Finding a term in a text.

use std::ops::Range;

use super::characters::{find, forward, is_whole_word};
use crate::suite::Matching;

/// Each place where `term` stands, left to right, without overlaps.
pub fn occurrences<'a>(text: &'a str, term: &'a str, matching: Matching) -> impl Iterator<Item = Range<usize>> + 'a {
    let any_case = matching.ignore_case.then(|| crate::pattern::users(&regex::escape(term), true).ok()).flatten();
    let mut from = 0;
    std::iter::from_fn(move || {
        while from < text.len() && !term.is_empty() {
            let span = match &any_case {
                Some(pattern) => pattern.regex.find(regex_automata::Input::new(text).range(from..))?.range(),
                None => find(&text[from..], term).map(|at| from + at..from + at + term.len())?,
            };
            if !matching.whole_word || is_whole_word(text, &span) {
                from = span.end;
                return Some(span);
            }
            from = forward(text, span.start, 1);
        }
        None
    })
}

pub fn contains(text: &str, term: &str, matching: Matching) -> bool {
    occurrences(text, term, matching).next().is_some()
}
