//! The stretches of an answer that may be quotations.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::grade::{among, find};
use crate::support::fixed;

pub const OPENING_MARKS: [char; 5] = ['“', '「', '"', '‘', '『'];
const CLOSING_MARKS: [&str; 5] = ["”", "」", "\"", "’", "』"];

#[derive(Debug)]
pub struct Span {
    /// With its marks or markers.
    pub place: Range<usize>,
    /// Without them.
    pub text: String,
    pub is_blockquote: bool,
}

/// By position, so a blockquote comes before what is marked inside it.
pub fn spans(answer: &str) -> Vec<Span> {
    let mut spans: Vec<Span> = blockquotes(answer).chain(marked(answer)).collect();
    spans.sort_by_key(|span| span.place.start);
    spans
}

pub fn blockquotes(text: &str) -> impl Iterator<Item = Span> {
    static MARKERS: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^[ \t]*(?:>\s*)+"));
    let is_quoted = |at: usize| text[at..].trim_start_matches([' ', '\t']).starts_with('>');
    let mut lines = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
    std::iter::from_fn(move || {
        let place = lines.find(|&at| is_quoted(at))?..lines.find(|&at| !is_quoted(at)).unwrap_or(text.len());
        Some(Span { text: MARKERS.replace_all(&text[place.clone()], "").into_owned(), place, is_blockquote: true })
    })
}

fn marked(text: &str) -> Vec<Span> {
    let (mut spans, mut from, mut closers) = (Vec::new(), 0, CLOSING_MARKS.map(Some));
    let opening = |(at, c): (usize, char)| Some((at, OPENING_MARKS.iter().position(|&mark| mark == c)?));
    while let Some((start, kind)) = among!(text, from, '"' | '‘'..='“' | '「'..='『').find_map(opening) {
        from = start + OPENING_MARKS[kind].len_utf8();
        let Some((length, closer)) = closers[kind].and_then(|closer| Some((find(&text[from..], closer)?, closer)))
        else {
            // No later opener of this kind closes either.
            closers[kind] = None;
            continue;
        };
        let inside = text[from..from + length].to_owned();
        from += length + closer.len();
        spans.push(Span { place: start..from, text: inside, is_blockquote: false });
    }
    spans
}
