//! The classes of characters that the grading rules name.

use std::ops::Range;

use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::FinderBuilder;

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

/// The characters from byte `at` on, with their places, but for the common Han ones (U+4000 to U+9FFF).
/// Those are most of a Chinese text, and are passed over without being decoded.
pub fn outside_han(text: &str, mut at: usize) -> impl Iterator<Item = (usize, char)> {
    std::iter::from_fn(move || {
        while matches!(text.as_bytes().get(at)?, 0xE4..=0xE9) {
            at += 3;
        }
        let (start, first) = (at, text.as_bytes()[at]);
        let c = if first.is_ascii() { first.into() } else { text[at..].chars().next()? };
        at += c.len_utf8();
        Some((start, c))
    })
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
pub fn forward(text: &str, mut from: usize, mut count: usize) -> usize {
    // So many bytes hold at most so many characters, and counting those is far quicker than decoding them.
    while count > 0 && from < text.len() {
        let to = text.ceil_char_boundary(from.saturating_add(count));
        (from, count) = (to, count - text[from..to].chars().count());
    }
    from
}

/// The offset `count` characters before `from`, or the start.
pub fn back(text: &str, mut from: usize, mut count: usize) -> usize {
    while count > 0 && from > 0 {
        let to = text.floor_char_boundary(from.saturating_sub(count));
        (from, count) = (to, count - text[to..from].chars().count());
    }
    from
}

/// `span`, with up to `count` characters on either side.
pub fn around<'a>(text: &'a str, span: &Range<usize>, count: usize) -> &'a str {
    &text[back(text, span.start, count)..forward(text, span.end, count)]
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

/// `str::find`, quickly.
pub fn find(text: &str, needle: &str) -> Option<usize> {
    let (text, needle) = (text.as_bytes(), needle.as_bytes());
    match needle {
        // Making a finder takes longer than finding one character.
        [lead @ .., last] if lead.len() < 3 => {
            memchr::memchr_iter(*last, text).find(|&at| text[..at].ends_with(lead)).map(|at| at - lead.len())
        }
        _ => FinderBuilder::new().build_forward_with_ranker(MixedScripts, needle).find(text),
    }
}

/// Tells memchr which bytes to search by. It takes all high bytes for alike, and in Chinese text a
/// character's first byte is everywhere.
struct MixedScripts;

impl HeuristicFrequencyRank for MixedScripts {
    fn rank(&self, byte: u8) -> u8 {
        match byte {
            0xE3..=0xEF | b' ' | b'e' | b't' | b'a' | b'o' => 255,
            0x80 | 0xB8 | 0xBC | b'a'..=b'z' => 150,
            0x81.. => 100,
            _ => 50,
        }
    }
}
