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

pub fn has_ascii_capital(text: &str) -> bool {
    // Without an early exit, many bytes are taken at once.
    text.bytes().fold(false, |any, byte| any | byte.is_ascii_uppercase())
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
    let is_negated =
        text[..span.end].ends_with('n') && ["'t", "’t"].iter().any(|not| text[span.end..].starts_with(not));
    !cuts(span.start) && !cuts(span.end) && !is_negated
}

/// So many bytes are counted at once, which is far quicker than decoding them.
const CHUNK: usize = 32;

fn begins_a_character(byte: &u8) -> bool {
    byte & 0xC0 != 0x80
}

/// How many bytes of `chunks` hold no more than `count` characters' beginnings, and how many of those are left.
fn pass_over<'a>(chunks: impl Iterator<Item = &'a [u8; CHUNK]>, mut count: usize) -> (usize, usize) {
    let begun = |chunk: &[u8; CHUNK]| chunk.iter().fold(0, |sum, byte| sum + u8::from(begins_a_character(byte)));
    let passed = chunks.map_while(|chunk| count.checked_sub(begun(chunk).into()).map(|left| count = left)).count();
    (passed * CHUNK, count)
}

/// The offset `count` characters after `from`, or the end.
pub fn forward(text: &str, from: usize, count: usize) -> usize {
    let bytes = text.as_bytes();
    if count >= text.len() - from {
        return text.len();
    }
    let (passed, left) = pass_over(bytes[from..].as_chunks().0.iter(), count);
    nth_beginning(bytes, from + passed..text.len(), left).unwrap_or(text.len())
}

/// The offset `count` characters before `from`, or the start.
pub fn back(text: &str, from: usize, count: usize) -> usize {
    let (bytes, Some(count)) = (text.as_bytes(), count.checked_sub(1)) else { return from };
    let (passed, left) = pass_over(bytes[..from].as_rchunks().1.iter().rev(), count);
    nth_beginning(bytes, (0..from - passed).rev(), left).unwrap_or(0)
}

fn nth_beginning(bytes: &[u8], mut places: impl Iterator<Item = usize>, number: usize) -> Option<usize> {
    let mut begun = 0;
    places.find(|&at| {
        begun += usize::from(begins_a_character(&bytes[at]));
        begun > number
    })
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
        // Making a finder takes longer than finding one character, or than searching a sentence.
        [lead @ .., last] if lead.len() < 3 || text.len() < 256 => {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn the_quick_ways_through_a_text_agree_with_the_plain_ones(
            before in "[a é，经\u{3fff}\u{a000}𠀀]{0,90}",
            after in "[a é，经\u{3fff}\u{a000}𠀀]{0,150}",
            needle in "[a，经]{1,3}",
            count in 0..100_usize,
        ) {
            let (text, from) = (before.clone() + &after, before.len());
            let length = |chars: &mut dyn Iterator<Item = char>| chars.take(count).map(char::len_utf8).sum::<usize>();
            prop_assert_eq!(forward(&text, from, count), from + length(&mut after.chars()));
            prop_assert_eq!(back(&text, from, count), from - length(&mut before.chars().rev()));
            prop_assert_eq!(find(&text, &needle), text.find(&needle));
        }
    }
}
