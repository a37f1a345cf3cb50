//! Finding a term in a text.

use std::borrow::Cow;
use std::ops::Range;

use super::{Matching, find, forward, is_whole_word};

/// A text that is ready to be searched for any number of terms.
#[derive(Debug)]
pub struct Searchable<'a> {
    text: Cow<'a, str>,
    matching: Matching,
}

impl<'a> Searchable<'a> {
    pub fn new(text: &'a str, matching: Matching) -> Self {
        Self { text: in_one_case(text, matching), matching }
    }

    /// Each place where `term` stands, left to right, without overlaps.
    pub fn occurrences<'b>(&'b self, term: &'b str) -> impl Iterator<Item = Range<usize>> + 'b {
        let (text, term, mut from) = (&*self.text, in_one_case(term, self.matching), 0);
        std::iter::from_fn(move || {
            while from < text.len() && !term.is_empty() {
                let span = find(&text[from..], &term).map(|at| from + at..from + at + term.len())?;
                if !self.matching.whole_word || is_whole_word(text, &span) {
                    from = span.end;
                    return Some(span);
                }
                from = forward(text, span.start, 1);
            }
            None
        })
    }

    pub fn contains(&self, term: &str) -> bool {
        self.occurrences(term).next().is_some()
    }
}

pub fn contains(text: &str, term: &str, matching: Matching) -> bool {
    Searchable::new(text, matching).contains(term)
}

/// Every character keeps its length, so a place in the result is the same place in `text`.
fn in_one_case(text: &str, matching: Matching) -> Cow<'_, str> {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        chars.next().filter(|_| chars.len() == 0)
    }
    // By way of the capital, ς and σ become one letter.
    let lower = |c: char| {
        let lower = only(only(c.to_uppercase()).unwrap_or(c).to_lowercase());
        lower.filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
    };
    match matching.ignore_case {
        false => Cow::Borrowed(text),
        true if text.is_ascii() => Cow::Owned(text.to_ascii_lowercase()),
        true => Cow::Owned(text.chars().map(lower).collect()),
    }
}
