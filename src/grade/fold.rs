//! Text with script and typography folded away, and the way back to where it stood.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Matching, Searchable, cuts_a_number, is_han, is_whole_word};

/// A folded character, and the bytes of the original that it came from.
#[derive(Debug, Clone, Copy)]
struct Piece {
    folded: char,
    start: u32,
    end: u32,
}

/// Text in simplified characters, NFKC and lower case, without Markdown emphasis.
#[derive(Debug)]
pub struct Folded<'a> {
    original: &'a str,
    text: String,
    /// One for each character, which is at that one of `offsets` in `text`.
    pieces: Vec<Piece>,
    offsets: Vec<u32>,
    /// What each pair of emphasis marks held.
    emphasised: Vec<Range<usize>>,
    purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Purpose {
    Required,
    Forbidden,
}

/// Endings that leave an English word the same word.
const INFLECTIONS: [&str; 7] = ["", "s", "es", "d", "ed", "ing", "ly"];

impl<'a> Folded<'a> {
    /// Separators between words go too, so that `升、降` meets `升降` and `self-control` meets `self control`.
    pub fn for_required(original: &'a str) -> Self {
        Self::new(original, Purpose::Required, emphasis(original))
    }

    /// Nothing that parts two words goes, so no hit can be made of their ends.
    pub fn for_forbidden(original: &'a str) -> Self {
        Self::new(original, Purpose::Forbidden, emphasis(original))
    }

    fn new(original: &'a str, purpose: Purpose, emphasis: Vec<[Range<usize>; 2]>) -> Self {
        let mut pieces = fold(original, emphasis.concat());
        join_words(&mut pieces, purpose);
        let mut text = String::with_capacity(original.len());
        let place = |piece: &Piece| {
            let offset = text.len() as u32;
            text.push(piece.folded);
            offset
        };
        let offsets = pieces.iter().map(place).collect();
        let emphasised = emphasis.into_iter().map(|[opener, closer]| opener.end..closer.start).collect();
        Self { original, text, pieces, offsets, emphasised, purpose }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where `term` stands in the original, once both are folded.
    ///
    /// It must be a word of its own, so that `art` is not met by `Arthur`. The literal reading has
    /// already found the term inside longer words where it is written as it stands.
    pub fn find(&self, term: &str, matching: Matching, most: usize) -> Vec<Range<usize>> {
        // In a term, marks such as those of `__init__` are meant.
        let folded = Folded::new(term, self.purpose, Vec::new()).text;
        let endings = if matching.whole_word { &INFLECTIONS[..1] } else { &INFLECTIONS };
        let is_word = |span: &Range<usize>| {
            let ends_with = |ending: &&str| {
                self.text[span.end..].starts_with(ending)
                    && is_whole_word(&self.text, &(span.start..span.end + ending.len()))
            };
            endings.iter().any(ends_with)
                && !self.text[span.end..].starts_with("'t")
                && !cuts_a_number(&self.text, span)
        };
        let piece_at = |offset: usize| self.pieces[self.offsets.partition_point(|at| *at as usize <= offset) - 1];
        let in_original = |span: Range<usize>| piece_at(span.start).start as usize..piece_at(span.end - 1).end as usize;
        let is_same =
            |hit: &Range<usize>| keeps_its_sense(term, &self.original[hit.clone()], matching) && !self.joins_words(hit);
        Searchable::new(&self.text, Matching::default())
            .occurrences(&folded)
            .filter(is_word)
            .map(in_original)
            .filter(is_same)
            .take(most)
            .collect()
    }

    /// Where a quote of this text stands in the original. Spacing and the marks at its ends make no difference, and an
    /// ellipsis may stand for anything.
    pub fn quoted(&self, quote: &str) -> Option<Range<usize>> {
        let counts = |c: char| !c.is_whitespace() && !"*_`-—>".contains(c);
        let pieces: Vec<Piece> = self.pieces.iter().copied().filter(|piece| counts(piece.folded)).collect();
        let text: String = pieces.iter().map(|piece| piece.folded).collect();
        let quote: String = Folded::for_required(quote).text.chars().filter(|&c| counts(c)).collect();
        let parts = quote.split("...").map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
        let (mut start, mut end) = (None, 0);
        for part in parts.filter(|part| !part.is_empty()) {
            let at = end + text[end..].find(part)?;
            (start, end) = (start.or(Some(at)), at + part.len());
        }
        let [first, last] = [start?, end].map(|offset| text[..offset].chars().count());
        Some(pieces[first].start as usize..pieces[last - 1].end as usize)
    }

    /// Whether a forbidden hit is made of the end of an emphasised word and what stands beside it.
    fn joins_words(&self, hit: &Range<usize>) -> bool {
        let near = &self.emphasised[self.emphasised.partition_point(|span| span.end <= hit.start)..];
        let straddles = |span: &Range<usize>| {
            (span.start < hit.start && span.end < hit.end) || (hit.start < span.start && hit.end < span.end)
        };
        self.purpose == Purpose::Forbidden && near.iter().take_while(|span| span.start < hit.end).any(straddles)
    }

    /// Where a stretch of the original is in the folded text.
    pub fn place_of(&self, original: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| {
            let first = self.pieces.partition_point(|piece| (piece.start as usize) < at);
            self.offsets.get(first).map_or(self.text.len(), |offset| *offset as usize)
        };
        offset(original.start)..offset(original.end)
    }
}

/// `US` is not `us`, nor `mW` `MW`; and a word that begins with 著 is not one with 着.
fn keeps_its_sense(term: &str, written: &str, matching: Matching) -> bool {
    let has_inner_capital = term
        .chars()
        .zip(term.chars().skip(1))
        .any(|(before, c)| before.is_alphabetic() && !is_han(before) && c.is_uppercase());
    let cased = |text: &str| text.nfkc().filter(|c| c.is_lowercase() || c.is_uppercase()).collect::<String>();
    (matching.ignore_case || !has_inner_capital || cased(term) == cased(written))
        && (!term.starts_with('著') || written.starts_with('著'))
}

fn fold(original: &str, mut marks: Vec<Range<usize>>) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(original.len() / 2);
    marks.sort_by_key(|mark| mark.start);
    let mut from = 0;
    for mark in marks.into_iter().chain(std::iter::once(original.len()..original.len())) {
        while let Some(c) = original[from..mark.start].chars().next() {
            let (start, mut end) = (from, from + c.len_utf8());
            let plain = plainly(c).filter(|_| !begins_with_a_mark(&original[end..]));
            if plain.is_none() {
                end = original.len() - original[end..].trim_start_matches(is_combining_mark).len();
            }
            from = end;
            let piece = |folded| Piece { folded, start: start as u32, end: end as u32 };
            match (c, plain) {
                (',' | '\'' | '’' | '\u{a0}' | '\u{2009}' | '\u{202f}', _)
                    if marks_thousands(&original[..start], &original[end..]) => {}
                (_, Some(plain)) => pieces.push(piece(plain)),
                _ => pieces
                    .extend(original[start..end].nfkc().flat_map(char::to_lowercase).map(plain_punctuation).map(piece)),
            }
        }
        from = mark.end;
    }
    simplify(&mut pieces);
    pieces
}

/// The folded form of a common character, for which no table is needed.
fn plainly(c: char) -> Option<char> {
    match c {
        '\u{3400}'..='\u{9fff}' => Some(c),
        _ if c.is_ascii() => Some(c.to_ascii_lowercase()),
        '！'..='～' => Some(char::from((u32::from(c) - 0xFEE0) as u8).to_ascii_lowercase()),
        '、' | '。' | '〈'..='】' | '‘'..='”' | '—' | '·' => Some(plain_punctuation(c)),
        // NFKC would make 10⁵ into 105.
        '²' | '³' | '¹' | '⁰' | '⁴'..='⁹' => Some(c),
        _ => None,
    }
}

fn begins_with_a_mark(text: &str) -> bool {
    // These bytes begin ASCII and Han characters.
    !matches!(text.as_bytes(), [] | [..0x80 | 0xE4..=0xE9, ..])
        && text.starts_with(|c| plainly(c).is_none() && is_combining_mark(c))
}

/// Whether a mark between these two texts is that of `1,000`, and not of `0,125` or `1234,567`.
fn marks_thousands(before: &str, after: &str) -> bool {
    let group = &before[before.len() - before.bytes().rev().take(4).take_while(u8::is_ascii_digit).count()..];
    (1..=3).contains(&group.len()) && group != "0" && after.bytes().take(4).take_while(u8::is_ascii_digit).count() == 3
}

fn plain_punctuation(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' | '「' | '」' => '"',
        '‐' | '–' | '−' => '-',
        other => other,
    }
}

/// The pairs of emphasis marks, by their ends. Where one span ends and the next begins, they part two words and stay.
fn emphasis(text: &str) -> Vec<[Range<usize>; 2]> {
    let (mut marks, mut open, mut from) = (Vec::new(), Vec::<Range<usize>>::new(), 0);
    let is_sign = |byte: u8| matches!(byte, b'*' | b'_' | b'`' | b'~' | b'\n');
    while let Some(start) = text[from..].bytes().position(is_sign).map(|at| from + at) {
        let sign = text.as_bytes()[start];
        from = start + text[start..].bytes().take_while(|&byte| byte == sign).count();
        let (run, before, after) = (start..from, text[..start].chars().next_back(), text[from..].chars().next());
        let is_text = |c: Option<char>| c.is_some_and(|c| !c.is_whitespace());
        let is_inside_word = [before, after].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric()));
        let is_alike = |opener: &Range<usize>| text[opener.clone()] == text[start..from];
        if sign == b'\n' {
            open.clear();
        } else if run.len() > 3 || (run.len() == 1 && (is_inside_word || sign == b'~')) {
            // `snake_case`, `2*3`, or two spans back to back.
        } else if let Some(opener) = open.iter().position(is_alike).filter(|_| is_text(before)) {
            marks.push([open.remove(opener), run]);
        } else if is_text(after) {
            open.retain(|opener| !is_alike(opener));
            open.push(run);
        }
    }
    marks
}

/// Whether simplifying may change `c`. Conversion is slow, and most clauses have no such character.
pub fn changes_when_simplified(c: char) -> bool {
    static CHANGES: LazyLock<Vec<bool>> = LazyLock::new(|| {
        let mut changes = vec![false; 0x10000];
        let changed = hanconv::RawDictionary::TSCharacters
            .iter()
            .filter(|(from, to)| from != to)
            .filter_map(|(from, _)| from.chars().next());
        changed.chain(['著', '妳', '甚']).filter(|&c| c <= '\u{ffff}').for_each(|c| changes[c as usize] = true);
        changes
    });
    c >= '\u{3400}' && CHANGES.get(c as usize).is_none_or(|changes| *changes)
}

/// OpenCC's `t2s`, and then the few variants that it leaves.
fn simplify(pieces: &mut [Piece]) {
    let may_change = |piece: &Piece| changes_when_simplified(piece.folded);
    for clause in pieces.split_mut(|piece| piece.folded < '\u{3400}').filter(|clause| clause.iter().any(may_change)) {
        let simplified =
            hanconv::t2s(clause.iter().map(|piece| piece.folded).collect::<String>()).replace("甚么", "什么");
        // Its tables map character for character. Were that to change, places could not be traced back.
        if simplified.chars().count() != clause.len() {
            continue;
        }
        for (piece, c) in clause.iter_mut().zip(simplified.chars()) {
            piece.folded = match c {
                '著' => '着',
                '妳' => '你',
                other => other,
            };
        }
    }
}

/// Makes one space of what parts two words. For a required term, a list separator between Han characters goes too.
fn join_words(pieces: &mut Vec<Piece>, purpose: Purpose) {
    let (is_required, mut kept) = (purpose == Purpose::Required, 0_usize);
    for position in 0..pieces.len() {
        let neighbours =
            || [kept.wrapping_sub(1), position + 1].map(|at| pieces.get(at).map_or('\n', |piece| piece.folded));
        let is_between_words = || neighbours().into_iter().all(|c| !is_han(c) && c.is_alphabetic());
        let folded = match pieces[position].folded {
            han @ '\u{3400}'.. => han,
            '\u{200b}'..='\u{200d}' | '\u{ad}' if is_required => continue,
            '、' | '·' | '・' | '‧' | '/' | '-' if is_required && neighbours().into_iter().all(is_han) => continue,
            parting @ ('-' | '\n') if (is_required || parting == '\n') && is_between_words() => ' ',
            ' ' if neighbours()[0] == ' ' => continue,
            other => other,
        };
        pieces[kept] = Piece { folded, ..pieces[position] };
        kept += 1;
    }
    pieces.truncate(kept);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_character_folds_as_the_tables_would_fold_it() {
        let is_raised = |c: &char| "²³¹⁰⁴⁵⁶⁷⁸⁹".contains(*c);
        for (c, plain) in ('\0'..='\u{ffff}').filter(|c| !is_raised(c)).filter_map(|c| Some((c, plainly(c)?))) {
            let folded = String::from_iter(c.nfkc().flat_map(char::to_lowercase).map(plain_punctuation));
            assert_eq!((folded, is_combining_mark(c)), (plain.to_string(), false), "{c:?}");
        }
    }
}
