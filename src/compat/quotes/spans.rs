//! The stretches of an answer that may be quotations.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::grade::find;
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
    static LINES: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)(?:^[ \t]*>.*\n?)+"));
    static MARKERS: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^[ \t]*(?:>\s*)+"));
    LINES.find_iter(text).map(|lines| Span {
        place: lines.range(),
        text: MARKERS.replace_all(lines.as_str(), "").into_owned(),
        is_blockquote: true,
    })
}

fn marked(text: &str) -> Vec<Span> {
    static OPENER: LazyLock<Regex> = LazyLock::new(|| fixed(&format!("[{}]", String::from_iter(OPENING_MARKS))));
    let (mut spans, mut from, mut closers) = (Vec::new(), 0, CLOSING_MARKS.map(Some));
    while let Some(opener) = OPENER.find_at(text, from) {
        from = opener.end();
        let kind = OPENING_MARKS.iter().position(|&mark| opener.as_str().starts_with(mark)).unwrap_or_default();
        let Some((length, closer)) = closers[kind].and_then(|closer| Some((find(&text[from..], closer)?, closer)))
        else {
            // No later opener of this kind closes either.
            closers[kind] = None;
            continue;
        };
        let inside = text[from..from + length].to_owned();
        from += length + closer.len();
        spans.push(Span { place: opener.start()..from, text: inside, is_blockquote: false });
    }
    spans
}
