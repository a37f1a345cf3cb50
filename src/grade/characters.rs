//! The classes of characters that the grading rules name.

use std::ops::Range;

/// Whitespace for a regular expression's character class.
pub const SPACE: &str = r"\s\x1C-\x1F";

/// Unicode whitespace, and the four separators that Python counts too.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c)
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// Part of a word in a script that puts spaces between its words.
fn is_spaced_letter(c: char) -> bool {
    let unspaced = is_han(c) || matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{30ff}' | '\u{20000}'..);
    (c.is_alphanumeric() && !unspaced) || unicode_normalization::char::is_combining_mark(c)
}

/// Whether `span` cuts no word in two. Chinese has no spaces, so any place in it is a boundary.
pub fn is_whole_word(text: &str, span: &Range<usize>) -> bool {
    let cuts = |at: usize| {
        text[..at].chars().next_back().is_some_and(is_spaced_letter) && text[at..].starts_with(is_spaced_letter)
    };
    !cuts(span.start) && !cuts(span.end)
}

/// The offset `count` characters after `from`, or the end.
pub fn forward(text: &str, from: usize, count: usize) -> usize {
    text[from..].char_indices().nth(count).map_or(text.len(), |(at, _)| from + at)
}

/// `span`, with up to `count` characters on either side.
pub fn around<'a>(text: &'a str, span: &Range<usize>, count: usize) -> &'a str {
    let start = text[..span.start].char_indices().rev().take(count).last().map_or(span.start, |(at, _)| at);
    &text[start..forward(text, span.end, count)]
}

/// What stands between each opener and the first closer after it, left to right.
pub fn enclosed<'a>(text: &'a str, opener: &'a str, closer: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + find(&text[from..], opener)? + opener.len();
        let end = start + find(&text[start..], closer)?;
        from = end + closer.len();
        Some(start..end)
    })
}

/// `str::find`, by way of the needle's last byte. In Chinese text the first bytes are everywhere.
pub fn find(text: &str, needle: &str) -> Option<usize> {
    if needle.len() > 24 {
        return memchr::memmem::find(text.as_bytes(), needle.as_bytes());
    }
    let (last, head) = needle.as_bytes().split_last()?;
    let ends = memchr::memchr_iter(*last, text.as_bytes());
    ends.filter_map(|end| end.checked_sub(head.len())).find(|&start| text.as_bytes()[start..].starts_with(head))
}
