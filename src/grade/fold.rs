//! Text with script and typography folded away, and the way back to where it stood.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{
    Edits, Matching, Rewriter, Searchable, among, back, cuts_a_number, find, has_ascii_capital, is_han, is_whole_word,
    rewrite, uncommon,
};
use crate::support::fixed;

/// Text in simplified characters, NFKC and lower case, without Markdown emphasis.
#[derive(Debug)]
pub struct Folded<'a> {
    original: &'a str,
    text: Cow<'a, str>,
    /// Those of each step from the original to `text`.
    edits: [Edits; 4],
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

/// A forbidden word of so many letters is found at the start of a longer one, as `diagnos` in `Diagnosis`.
const STEM: usize = 6;

impl<'a> Folded<'a> {
    /// Separators between words go too, so that `升、降` meets `升降` and `self-control` meets `self control`.
    pub fn for_required(original: &'a str) -> Self {
        Self::new(original, Purpose::Required, Some(emphasis(original)))
    }

    /// Nothing that parts two words goes, so no hit can be made of their ends.
    pub fn for_forbidden(original: &'a str) -> Self {
        Self::new(original, Purpose::Forbidden, Some(emphasis(original)))
    }

    /// `emphasis` is `None` for a term, whose escapes, and marks such as those of `__init__`, are meant.
    fn new(original: &'a str, purpose: Purpose, emphasis: Option<Vec<[Range<usize>; 2]>>) -> Self {
        let (unescapes, emphasis) = (emphasis.is_some() && purpose == Purpose::Forbidden, emphasis.unwrap_or_default());
        let mut text = Cow::Borrowed(original);
        let plain = rewrite(&mut text, |text| fold(text, emphasis.concat()));
        let unescaped = rewrite(&mut text, |text| {
            if unescapes {
                unescape(text)
            }
        });
        if has_ascii_capital(&text) {
            text.to_mut().make_ascii_lowercase();
        }
        let edits =
            [plain, unescaped, rewrite(&mut text, simplify), rewrite(&mut text, |text| join_words(text, purpose))];
        let emphasised = emphasis.into_iter().map(|[opener, closer]| opener.end..closer.start).collect();
        Self { original, text, edits, emphasised, purpose }
    }

    fn in_original(&self, span: Range<usize>) -> Range<usize> {
        self.edits.iter().rev().fold(span, |span, edits| edits.back(span))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where `term` stands in the original, once both are folded.
    ///
    /// It must be a word of its own, so that `art` is not met by `Arthur`. The literal reading has
    /// already found the term inside longer words where it is written as it stands.
    pub fn find(&self, term: &str, matching: Matching, most: usize) -> Vec<Range<usize>> {
        let folded = Folded::new(term, self.purpose, None).text;
        let endings = if matching.whole_word { &INFLECTIONS[..1] } else { &INFLECTIONS };
        let last = folded.rsplit(' ').next().unwrap_or_default();
        // Else `Plan A` would be met by `plan as`, and `car` by `card`.
        let fits = |ending: &&&str| match **ending {
            "" => true,
            _ if last.len() == 1 && self.purpose == Purpose::Required => false,
            ending => ending != "d" || last.ends_with('e'),
        };
        let is_a_stem = self.purpose == Purpose::Forbidden
            && !matching.whole_word
            && last.len() >= STEM
            && term.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
        let is_word = |span: &Range<usize>| {
            let ends_with = |ending: &&str| {
                self.text[span.end..].starts_with(ending)
                    && is_whole_word(&self.text, &(span.start..span.end + ending.len()))
            };
            (endings.iter().filter(fits).any(ends_with)
                || (is_a_stem && is_whole_word(&self.text, &(span.start..self.text.len()))))
                && !self.text[span.end..].starts_with("'t")
                && !cuts_a_number(&self.text, span)
        };
        let is_same =
            |hit: &Range<usize>| keeps_its_sense(term, &self.original[hit.clone()], matching) && !self.joins_words(hit);
        Searchable::new(&self.text, Matching::default())
            .occurrences(&folded)
            .filter(is_word)
            .map(|span| self.in_original(span))
            .filter(is_same)
            .take(most)
            .collect()
    }

    /// Where a quote of this text stands in the original. Spacing and the marks at its ends make no difference, and an
    /// ellipsis may stand for anything.
    pub fn quoted(&self, quote: &str) -> Option<Range<usize>> {
        let counts = |c: char| !c.is_whitespace() && !"*_`-—>".contains(c);
        let mut text = Cow::Borrowed(self.text());
        let dropped = rewrite(&mut text, |text| {
            text.old.match_indices(|c| !counts(c)).for_each(|(at, mark)| text.replace(at..at + mark.len(), None));
        });
        let quote: String = Folded::for_required(quote).text.chars().filter(|&c| counts(c)).collect();
        let parts = quote.split("...").map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
        let (mut start, mut end) = (None, 0);
        for part in parts.filter(|part| !part.is_empty()) {
            let at = end + text[end..].find(part)?;
            (start, end) = (start.or(Some(at)), at + part.len());
        }
        Some(self.in_original(dropped.back(start?..end)))
    }

    /// Whether a forbidden hit is made of the end of an emphasised word and what stands beside it.
    fn joins_words(&self, hit: &Range<usize>) -> bool {
        let near = &self.emphasised[self.emphasised.partition_point(|span| span.end <= hit.start)..];
        let straddles = |span: &Range<usize>| {
            (span.start < hit.start && span.end < hit.end) || (hit.start < span.start && hit.end < span.end)
        };
        self.purpose == Purpose::Forbidden && near.iter().take_while(|span| span.start < hit.end).any(straddles)
    }

    /// Where a place in the original is in the folded text.
    pub fn place_of(&self, original: usize) -> usize {
        self.edits.iter().fold(original, |at, edits| edits.forth(at))
    }
}

/// `US` is not `us`, nor `mW` `MW`; and a word that begins with 著 is not one with 着.
fn keeps_its_sense(term: &str, written: &str, matching: Matching) -> bool {
    let has_inner_capital = |word: &&str| {
        let mut pairs = word.chars().zip(word.chars().skip(1));
        pairs.any(|(before, c)| before.is_alphabetic() && !is_han(before) && c.is_uppercase())
    };
    let cased = |text: &str| text.nfkc().filter(|c| c.is_lowercase() || c.is_uppercase()).collect::<String>();
    let mut keeping_case = term.split(' ').filter(has_inner_capital);
    (matching.ignore_case || keeping_case.all(|word| cased(written).contains(&cased(word))))
        && (!term.starts_with('著') || written.starts_with('著'))
}

/// Drops `marks`, and gives each character its plain form. ASCII capitals stay for now.
fn fold(text: &mut Rewriter<'_>, mut marks: Vec<Range<usize>>) {
    marks.sort_by_key(|mark| mark.start);
    let (original, mut from) = (text.old, 0);
    for mark in marks.into_iter().map(Some).chain([None]) {
        let part = &original[..mark.as_ref().map_or(original.len(), |mark| mark.start)];
        for (at, c) in uncommon(part, from, [b',', b'\'']) {
            if at >= from {
                // An accent takes with it the letter that was passed over.
                let start = if at > from && begins_with_a_mark(&part[at..]) { back(part, at, 1) } else { at };
                from = fold_one(text, start, part[start..].chars().next().unwrap_or(c));
            }
        }
        if let Some(mark) = mark {
            from = mark.end;
            text.replace(mark, None);
        }
    }
}

/// JSON is often written with `\u00e9` for `é`.
fn unescape(text: &mut Rewriter<'_>) {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[0-9a-f]{4})"));
    let old = text.old;
    for escape in find(old, r"\u").into_iter().flat_map(|_| ESCAPE.find_iter(old)) {
        if let Ok(meant) = serde_json::from_str::<String>(&format!("\"{}\"", escape.as_str())) {
            text.replace(escape.range(), plain_form(&meant));
        }
    }
}

/// Folds `c` and its accents, and says where they end.
fn fold_one(text: &mut Rewriter<'_>, start: usize, c: char) -> usize {
    let (original, mut end) = (text.old, start + c.len_utf8());
    let plain = plainly(c).filter(|_| !begins_with_a_mark(&original[end..]));
    if plain.is_none() {
        end = original.len() - original[end..].trim_start_matches(is_combining_mark).len();
    }
    match (c, plain) {
        (',' | '\'' | '’' | '\u{a0}' | '\u{2009}' | '\u{202f}', _)
            if marks_thousands(&original[..start], &original[end..]) =>
        {
            text.replace(start..end, None)
        }
        (_, Some(plain)) if plain == c => {}
        (_, Some(plain)) => text.replace(start..end, [plain]),
        _ => text.replace(start..end, plain_form(&original[start..end])),
    }
    end
}

fn plain_form(text: &str) -> impl Iterator<Item = char> {
    text.nfkc().flat_map(char::to_lowercase).map(plain_punctuation)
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
    while let Some((start, _)) = among!(text, from, '*' | '_' | '`' | '~' | '\n').next() {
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

/// The first character that simplifying may change. Conversion is slow, and most clauses have none.
pub fn first_to_simplify(text: &str) -> Option<usize> {
    static CHANGES: LazyLock<Vec<bool>> = LazyLock::new(|| {
        let mut changes = vec![false; 0x10000];
        let changed = hanconv::RawDictionary::TSCharacters
            .iter()
            .filter(|(from, to)| from != to)
            .filter_map(|(from, _)| from.chars().next());
        changed.chain(['著', '妳', '甚']).filter(|&c| c <= '\u{ffff}').for_each(|c| changes[c as usize] = true);
        changes
    });
    let changes = CHANGES.as_slice();
    text.find(|c| c >= '\u{3400}' && changes.get(c as usize).is_none_or(|changes| *changes))
}

/// OpenCC's `t2s`, and then the few variants that it leaves.
fn simplify(text: &mut Rewriter<'_>) {
    let (old, mut end, is_in_clause) = (text.old, 0, |c: char| c >= '\u{3400}');
    while let Some(at) = first_to_simplify(&old[end..]).map(|at| end + at) {
        let start = old[..at].trim_end_matches(is_in_clause).len();
        end = old.len() - old[at..].trim_start_matches(is_in_clause).len();
        let (clause, simplified) = (&old[start..end], hanconv::t2s(&old[start..end]).replace("甚么", "什么"));
        // Its tables map character for character. Were that to change, places could not be traced back.
        if simplified.chars().count() != clause.chars().count() {
            continue;
        }
        for ((at, c), simple) in clause.char_indices().zip(simplified.chars()) {
            let simple = match simple {
                '著' => '着',
                '妳' => '你',
                other => other,
            };
            if simple != c {
                text.replace(start + at..start + at + c.len_utf8(), [simple]);
            }
        }
    }
}

/// Makes one space of what parts two words. For a required term, a list separator between Han characters goes too.
fn join_words(text: &mut Rewriter<'_>, purpose: Purpose) {
    let is_required = purpose == Purpose::Required;
    for (at, c) in
        among!(text.old, 0, '\u{200b}'..='\u{200d}' | '\u{ad}' | '、' | '·' | '・' | '‧' | '/' | '-' | '\n' | ' ')
    {
        let end = at + c.len_utf8();
        let is_between =
            |kind: fn(char) -> bool| text.old[end..].starts_with(kind) && text.before(at).is_some_and(kind);
        let joint = match c {
            '\u{200b}'..='\u{200d}' | '\u{ad}' if is_required => None,
            '、' | '·' | '・' | '‧' | '/' | '-' if is_required && is_between(is_han) => None,
            '-' | '\n' if (is_required || c == '\n') && is_between(|c| !is_han(c) && c.is_alphabetic()) => Some(' '),
            ' ' if text.before(at) == Some(' ') => None,
            _ => continue,
        };
        text.replace(at..end, joint);
    }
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
