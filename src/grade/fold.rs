//! Text with script and typography folded away, and the way back to where it stood.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::characters::{is_han, is_whole_word};
use super::seek::occurrences;
use crate::suite::Matching;

/// A folded character, and the bytes of the original that it came from.
#[derive(Debug, Clone, Copy)]
struct Piece {
    folded: char,
    start: u32,
    end: u32,
}

/// Text in simplified characters, NFKC and lower case, without Markdown emphasis.
#[derive(Debug)]
pub struct Folded {
    text: String,
    /// For each character, its offset in `text` and its piece.
    pieces: Vec<(u32, Piece)>,
    joins: bool,
}

impl Folded {
    /// Separators between words go too, so that `升、降` meets `升降` and `self-control` meets `self control`.
    pub fn for_required(original: &str) -> Self {
        Self::assemble(join_words(&fold(original)), true)
    }

    /// Nothing that parts two words goes, so no hit can be made of their ends.
    pub fn for_forbidden(original: &str) -> Self {
        Self::assemble(fold(original), false)
    }

    fn assemble(pieces: Vec<Piece>, joins: bool) -> Self {
        let mut text = String::with_capacity(pieces.len() * 3);
        let place = |piece: Piece| {
            text.push(piece.folded);
            ((text.len() - piece.folded.len_utf8()) as u32, piece)
        };
        let pieces = pieces.into_iter().map(place).collect();
        Self { text, pieces, joins }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where `term` stands in the original, once both are folded.
    ///
    /// It must be a whole word, so that `art` is not met by `Arthur`. The literal reading has
    /// already found the term inside longer words where it is written as it stands.
    pub fn find(&self, term: &str, most: usize) -> Vec<Range<usize>> {
        let term = if self.joins { Self::for_required(term) } else { Self::for_forbidden(term) }.text;
        let piece_at = |offset: usize| self.pieces[self.pieces.partition_point(|(at, _)| *at as usize <= offset) - 1].1;
        let spans = occurrences(&self.text, &term, Matching::default()).filter(|span| is_whole_word(&self.text, span));
        spans.take(most).map(|span| piece_at(span.start).start as usize..piece_at(span.end - 1).end as usize).collect()
    }

    /// The folded form of a stretch of the original.
    pub fn slice(&self, original: &Range<usize>) -> &str {
        let offset = |at: usize| {
            let first = self.pieces.partition_point(|(_, piece)| (piece.start as usize) < at);
            self.pieces.get(first).map_or(self.text.len(), |(offset, _)| *offset as usize)
        };
        &self.text[offset(original.start)..offset(original.end)]
    }
}

fn fold(original: &str) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(original.len() / 2);
    let mut marks = emphasis_marks(original).into_iter().peekable();
    let mut chars = original.char_indices().peekable();
    while let Some((start, c)) = chars.next() {
        while marks.next_if(|mark| mark.end <= start).is_some() {}
        if marks.peek().is_some_and(|mark| mark.contains(&start)) {
            continue;
        }
        while chars.next_if(|&(_, next)| !next.is_ascii() && !is_han(next) && is_combining_mark(next)).is_some() {}
        let end = chars.peek().map_or(original.len(), |(at, _)| *at);
        let piece = |folded| Piece { folded, start: start as u32, end: end as u32 };
        if end - start == c.len_utf8() && (c.is_ascii() || ('\u{3400}'..='\u{9fff}').contains(&c)) {
            pieces.push(piece(c.to_ascii_lowercase()));
        } else {
            pieces.extend(original[start..end].nfkc().flat_map(char::to_lowercase).map(plain_punctuation).map(piece));
        }
    }
    simplify(&mut pieces);
    pieces
}

fn plain_punctuation(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' | '「' | '」' => '"',
        '‐' | '–' | '−' => '-',
        other => other,
    }
}

/// The marks of paired emphasis. Where one span ends and the next begins, they part two words and stay.
fn emphasis_marks(text: &str) -> Vec<Range<usize>> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| crate::pattern::fixed(r"\*+|_+|`+|~~+|\n"));
    let (mut marks, mut open): (Vec<Range<usize>>, Vec<regex::Match<'_>>) = (Vec::new(), Vec::new());
    for run in RUN.find_iter(text) {
        let (before, after) = (text[..run.start()].chars().next_back(), text[run.end()..].chars().next());
        let is_text = |c: Option<char>| c.is_some_and(|c| !c.is_whitespace());
        let is_inside_word = [before, after].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric()));
        if run.as_str() == "\n" {
            open.clear();
        } else if run.len() > 3 || (run.len() == 1 && is_inside_word) {
            // `snake_case`, `2*3`, or two spans back to back.
        } else if let Some(opener) =
            open.iter().position(|opener| opener.as_str() == run.as_str()).filter(|_| is_text(before))
        {
            marks.extend([open.remove(opener).range(), run.range()]);
        } else if is_text(after) {
            open.retain(|opener| opener.as_str() != run.as_str());
            open.push(run);
        }
    }
    marks.sort_by_key(|mark| mark.start);
    marks
}

/// OpenCC's `t2s`, and then the few variants that it leaves.
fn simplify(pieces: &mut [Piece]) {
    if !pieces.iter().any(|piece| piece.folded >= '\u{3400}') {
        return;
    }
    let simplified = hanconv::t2s(pieces.iter().map(|piece| piece.folded).collect::<String>()).replace("甚么", "什么");
    // Its tables map character for character. Were that to change, places could not be traced back.
    if simplified.chars().count() == pieces.len() {
        for (piece, c) in pieces.iter_mut().zip(simplified.chars()) {
            piece.folded = match c {
                '著' => '着',
                '妳' => '你',
                other => other,
            };
        }
    }
}

/// Drops one list separator between Han characters, and makes spaces and hyphens between words alike.
fn join_words(pieces: &[Piece]) -> Vec<Piece> {
    let mut joined: Vec<Piece> = Vec::with_capacity(pieces.len());
    for (position, &piece) in pieces.iter().enumerate() {
        let neighbours =
            [joined.last(), pieces.get(position + 1)].map(|piece| piece.map_or('\n', |piece| piece.folded));
        match piece.folded {
            '\u{200b}'..='\u{200d}' | '\u{ad}' => {}
            '、' | '·' | '・' | '‧' | '/' | '-' | ' ' if neighbours.into_iter().all(is_han) => {}
            '-' | '\n' if neighbours.into_iter().all(|c| c.is_alphanumeric() && !is_han(c)) => {
                joined.push(Piece { folded: ' ', ..piece })
            }
            ' ' if neighbours[0] == ' ' => {}
            _ => joined.push(piece),
        }
    }
    joined
}
