//! The stretches of an answer that are set off: by quotation marks, or as a block quote.

use std::ops::Range;

use super::{cues, tokens};
use crate::grade::{Block, Code, among};

/// Each opening mark, with the marks that close it.
const MARKS: [(char, &str); 13] = [
    ('"', "\"”"),
    ('“', "”\""),
    ('「', "」"),
    ('『', "』"),
    ('«', "»"),
    ('»', "«"),
    ('„', "“”\""),
    ('‹', "›"),
    ('‚', "‘’"),
    ('‘', "’"),
    ('\'', "'"),
    ('＂', "＂"),
    ('〝', "〞〟"),
];

/// Quotations stand no deeper than this in each other, so more opening marks mean that one was never closed.
const NESTED: usize = 2;

#[derive(Debug, Clone)]
pub struct Span {
    /// Without the marks.
    pub words: Range<usize>,
    /// What introduces it ends here, and what cites it begins there.
    pub outer: Range<usize>,
    /// It has its lines to itself.
    pub stands_alone: bool,
    /// It is both marked and a block quote, as only a quotation is.
    pub is_doubly_set_off: bool,
}

/// In order. What stands in code or inside a citation is left out.
pub fn spans(text: &str, citations: &[Block]) -> Vec<Span> {
    let (mut spans, mut prose) = (Vec::new(), 0);
    for (block, paragraphs) in block_quotes(text) {
        spans.extend(marked(text, prose..block.start));
        let outer = block.start..paragraphs.last().map_or(block.end, |last| last.end);
        paragraphs.into_iter().for_each(|paragraph| spans.extend(in_block_quote(text, paragraph, &outer)));
        prose = block.end;
    }
    spans.extend(marked(text, prose..text.len()));
    let code = std::cell::LazyCell::new(|| Code::of(text));
    let is_cited = |at: usize| {
        citations
            .get(citations.partition_point(|block| block.span.end <= at))
            .is_some_and(|block| block.span.start < at)
    };
    spans.retain(|span| {
        (!is_cited(span.words.start) || text[..span.outer.start].ends_with('》')) && !code.holds(span.words.start)
    });
    spans
}

/// Each run of `>` lines up to a line that names its source, with its paragraphs.
fn block_quotes(text: &str) -> Vec<(Range<usize>, Vec<Range<usize>>)> {
    let mut blocks: Vec<(Range<usize>, Vec<Range<usize>>)> = Vec::new();
    let (mut start, mut is_in_block, mut is_in_paragraph) = (0, false, false);
    for line in text.split_inclusive('\n') {
        let (own, content) = (start..start + line.len(), line.trim_start_matches(['>', ' ', '\t', '\u{3000}']));
        start = own.end;
        if !line.trim_start().starts_with('>') {
            is_in_block = false;
            continue;
        }
        if !is_in_block {
            blocks.push((own.clone(), Vec::new()));
            is_in_paragraph = false;
        }
        let Some((block, paragraphs)) = blocks.last_mut() else { continue };
        let (first, source) = (own.end - content.len(), cues::source_at_end(content));
        let words = first..first + content[..source].trim_end().len();
        let has_words = tokens(&text[words.clone()], 0).next().is_some();
        match paragraphs.last_mut() {
            _ if !has_words => {}
            Some(paragraph) if is_in_paragraph => paragraph.end = words.end,
            _ => paragraphs.push(words),
        }
        (block.end, is_in_block, is_in_paragraph) = (own.end, source == content.len(), has_words);
    }
    blocks
}

/// The paragraph or, where it has marks of its own around what it quotes, their insides.
fn in_block_quote(text: &str, paragraph: Range<usize>, outer: &Range<usize>) -> Vec<Span> {
    let mut inner = marked(text, paragraph.clone());
    let count = |range: Range<usize>| tokens(&text[range], 0).count();
    let Some(first) = inner.first().map(|first| first.outer.start) else {
        let is_aside = cues::is_aside(&text[paragraph.clone()]);
        let words = paragraph.start + cues::speaker_at_start(&text[paragraph.clone()])..paragraph.end;
        let start = if words == paragraph { outer.start } else { words.start };
        return Vec::from_iter((!is_aside).then_some(Span {
            words,
            outer: start..outer.end,
            stands_alone: true,
            is_doubly_set_off: false,
        }));
    };
    let (lead, quoted) =
        (&text[paragraph.start..first], inner.iter().map(|span| count(span.words.clone())).sum::<usize>());
    let is_introduced = !lead.is_empty() && cues::speaker_at_start(&text[paragraph.clone()]) > 0;
    if 2 * quoted < count(paragraph.clone()) && !is_introduced && !cues::is_aside(&text[paragraph.clone()]) {
        return vec![Span { words: paragraph, outer: outer.clone(), stands_alone: true, is_doubly_set_off: false }];
    }
    let leads = count(paragraph.start..first) == 0;
    for span in &mut inner {
        if leads && span.outer.start == first || span.stands_alone {
            (span.outer.start, span.stands_alone, span.is_doubly_set_off) = (outer.start, true, true);
        }
        if span.stands_alone && count(span.outer.end..line_end(text, span.outer.end).min(paragraph.end)) == 0 {
            span.outer.end = outer.end;
        }
    }
    inner
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

/// The outermost pairs of marks, left to right.
fn marked(text: &str, within: Range<usize>) -> Vec<Span> {
    let (mut spans, mut at, mut unclosed) = (Vec::new(), within.start, [0; MARKS.len()]);
    let part = &text[..within.end];
    let opening = |c: char| MARKS.iter().position(|(opener, _)| *opener == c);
    while let Some((start, kind)) = marks_and_breaks(part, at).find_map(|(start, c)| Some((start, opening(c)?))) {
        let (opener, closers) = MARKS[kind];
        at = start + opener.len_utf8();
        let is_ambiguous = matches!(opener, '"' | '\'' | '»' | '‘');
        if start < unclosed[kind]
            || (is_ambiguous && (part[..start].ends_with(is_spaced) || part[at..].starts_with(char::is_whitespace)))
        {
            continue;
        }
        match closer(part, at, opener, closers) {
            Ok(closer) => {
                let is_blank = |c: char| c != '\n' && (c.is_whitespace() || matches!(c, '*' | '_' | '>'));
                let stands_alone =
                    part[..start].trim_end_matches(is_blank).chars().next_back().is_none_or(|c| c == '\n');
                spans.push(Span {
                    words: at..closer.start,
                    outer: start..closer.end,
                    stands_alone,
                    is_doubly_set_off: false,
                });
                at = closer.end;
            }
            Err(searched) => unclosed[kind] = searched,
        }
    }
    spans
}

/// All that can open or close a quotation, among a few other characters.
fn marks_and_breaks(text: &str, at: usize) -> impl Iterator<Item = (usize, char)> {
    among!(text, at, '\n' | '"' | '\'' | '«' | '»' | '‘'..='›' | '「'..='〟' | '＂')
}

fn is_spaced(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{2e80}'
}

/// The closing mark, or else how far there is none.
fn closer(text: &str, from: usize, opener: char, closers: &str) -> Result<Range<usize>, usize> {
    let is_plain = closers.starts_with(opener);
    let (mut depth, mut first_inner) = (0, None);
    let ends_a_blank_line =
        |at| text[from..at].trim_end_matches(|c: char| c != '\n' && c.is_whitespace()).ends_with('\n');
    for (at, c) in marks_and_breaks(text, from) {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_apostrophe = matches!(c, '\'' | '’') && after.starts_with(is_spaced);
        // A straight mark that looks like an opening one is one, inside curly marks or after a stray mark.
        let opens = c == opener && !is_plain || (c == '"' && before.ends_with(' ') && after.starts_with(is_spaced));
        match c {
            '\n' if opener == '\'' || (is_plain && ends_a_blank_line(at)) => return Err(first_inner.unwrap_or(at)),
            _ if opens && depth == NESTED => return Err(first_inner.unwrap_or(at)),
            // Each paragraph of a long quotation opens anew, and only the last one closes.
            _ if opens && before.ends_with("\n\n") => return Ok(before.trim_end().len()..before.trim_end().len()),
            _ if opens && (closers.contains('"') || c == opener) => {
                (depth, first_inner) = (depth + 1, first_inner.or(Some(at)))
            }
            _ if closers.contains(c) && !is_apostrophe && depth == 0 => return Ok(at..at + c.len_utf8()),
            _ if closers.contains(c) && !is_apostrophe => depth -= 1,
            _ => {}
        }
    }
    Err(first_inner.unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mark_is_passed_over() {
        let all = String::from_iter(MARKS.map(|(opener, closers)| format!("{opener}{closers}")));
        assert!(marks_and_breaks(&all, 0).eq(all.char_indices()));
    }
}
