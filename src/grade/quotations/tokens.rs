//! Text as a row of words or, where a script has no spaces, of characters, with script and typography folded away.

use std::ops::Range;
use std::sync::LazyLock;

use hanconv::RawDictionary;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A Han character in its simplified form, or else a hash.
pub type Token = u32;

/// An ellipsis. An excerpt's own gaps must show in what is quoted from it.
pub const OMISSION: Token = 0;

const WORD: Token = 1 << 31;
const SYLLABLE: Token = 1 << 30;
const COMMON_HAN: Range<u32> = 0x3400..0xA000;

pub fn is_word(token: Token) -> bool {
    token & WORD != 0
}

pub fn is_negation(token: Token) -> bool {
    const WORDS: &str =
        "not no never nor cannot don't doesn't nicht kein pas jamais nunca non não не 不 非 无 未 莫 勿 没";
    static NEGATIONS: LazyLock<Vec<Token>> = LazyLock::new(|| tokens(WORDS, 0).map(|(token, _)| token).collect());
    NEGATIONS.contains(&token)
}

/// How much is said, counted in Han characters.
pub fn size(tokens: &[Token]) -> usize {
    let halves = |token: &Token| if is_word(*token) { 4 } else { 2 - usize::from(token & SYLLABLE != 0) };
    tokens.iter().map(halves).sum::<usize>() / 2
}

/// The tokens from byte `at` on, each with its place.
pub fn tokens(text: &str, mut at: usize) -> impl Iterator<Item = (Token, Range<usize>)> {
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (at, &text[at..]);
            let c = rest.chars().next()?;
            at += c.len_utf8();
            let token = match c {
                ' ' | '，' | '。' | '、' | '；' | '：' => continue,
                _ if COMMON_HAN.contains(&u32::from(c)) => simplified(c),
                '…' | '⋯' => OMISSION,
                '.' if rest.starts_with("...") || rest.starts_with(". . .") => OMISSION,
                '<' | '&' | '[' | ']' | '(' | '（' => {
                    at = at.max(start + apparatus(&text[..start], rest).unwrap_or(0));
                    continue;
                }
                _ if !c.is_alphanumeric() || is_silent(c) || is_note_mark(c) => continue,
                '\u{f900}'..='\u{faff}' | '\u{20000}'.. => {
                    let mut plain = c;
                    decompose_compatible(c, |unified| plain = unified);
                    simplified(plain)
                }
                _ => {
                    let (token, length) = hashed(rest, is_unspaced(c));
                    at = start + length;
                    token
                }
            };
            return Some((token, start..at));
        }
    })
}

/// The first word or syllable of `text`, and its length.
fn hashed(text: &str, is_syllable: bool) -> (Token, usize) {
    let (mut hash, mut end, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0, 0);
    let mut add = |c: char| hash = (hash ^ u64::from(c)).wrapping_mul(0x0000_0100_0000_01b3);
    while let Some(c) = text[at..].chars().next() {
        let is_more = at == 0 || !is_syllable;
        match c {
            _ if c.is_ascii_alphanumeric() && is_more => add(c.to_ascii_lowercase()),
            ' ' => break,
            '&' if let Some(entity) = APOSTROPHES.iter().find(|entity| text[at..].starts_with(**entity)) => {
                at += entity.len();
                continue;
            }
            _ if is_silent(c) => {
                at += c.len_utf8();
                continue;
            }
            _ if c.is_ascii() || is_note_mark(c) => break,
            _ if is_combining_mark(c) || (is_more && c.is_alphanumeric() && is_unspaced(c) == is_syllable) => {
                // By way of the capital, ς is σ and ß is ss.
                decompose_compatible(c, |part| part.to_uppercase().flat_map(char::to_lowercase).for_each(&mut add));
            }
            _ => break,
        }
        at += c.len_utf8();
        end = at;
    }
    let bits = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    (if is_syllable { (bits >> 2) | SYLLABLE } else { bits | WORD }, end)
}

const APOSTROPHES: [&str; 4] = ["&rsquo;", "&apos;", "&#39;", "&#8217;"];

/// What may stand inside a word without being part of it: apostrophes, emphasis, and optional vowel points.
fn is_silent(c: char) -> bool {
    matches!(c, '\'' | '’' | 'ʼ' | '*' | '_' | '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}')
        || matches!(c, '\u{591}'..='\u{5bd}' | '\u{5c1}' | '\u{5c2}' | '\u{640}' | '\u{64b}'..='\u{652}' | '\u{670}')
}

fn is_note_mark(c: char) -> bool {
    matches!(c, '①'..='⒛')
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{9fff}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..)
}

/// The length of what is no part of the wording: a tag, an entity, a note's number, a link's address, or the
/// romanised gloss of a Han term.
fn apparatus(before: &str, rest: &str) -> Option<usize> {
    const LONGEST: usize = 200;
    let opener = rest.chars().next()?;
    let inside = &rest[opener.len_utf8()..rest.floor_char_boundary(LONGEST)];
    let up_to = |closer: char, fits: fn(char) -> bool| {
        let (length, last) = inside.char_indices().find(|&(_, c)| c == closer || !fits(c))?;
        (last == closer && length > 0).then_some(opener.len_utf8() + length + closer.len_utf8())
    };
    match opener {
        '<' if inside.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') => {
            up_to('>', |c| c != '<' && c != '\n')
        }
        '&' => up_to(';', |c| c.is_ascii_alphanumeric() || c == '#'),
        '[' => up_to(']', |c| c.is_ascii_digit() || c == '^'),
        ']' if inside.starts_with('(') => up_to(')', |c| c != '\n'),
        '(' | '（' if before.ends_with(is_unspaced) => {
            up_to(if opener == '(' { ')' } else { '）' }, |c| !is_unspaced(c) && !c.is_numeric())
        }
        _ => None,
    }
}

/// Character for character, so that a quotation folds alike wherever it was cut.
fn simplified(c: char) -> Token {
    static FORMS: LazyLock<Vec<Token>> = LazyLock::new(|| {
        let code = |text: &str| text.chars().next().map(u32::from).filter(|code| COMMON_HAN.contains(code));
        let pairs = |table: RawDictionary| table.iter().filter_map(move |(from, to)| code(from).zip(code(to)));
        let place = |code: u32| (code - COMMON_HAN.start) as usize;
        let mut forms: Vec<Token> = COMMON_HAN.collect();
        pairs(RawDictionary::TSCharacters).for_each(|(from, to)| forms[place(from)] = to);
        forms[place('著'.into())] = '着'.into();
        // A regional glyph is its traditional character, unless it is a simplified one of its own.
        let simple: std::collections::HashSet<Token> = pairs(RawDictionary::TSCharacters).map(|(_, to)| to).collect();
        let regional = [RawDictionary::JPVariants, RawDictionary::HKVariants, RawDictionary::TWVariants];
        for (usual, glyph) in regional.into_iter().flat_map(pairs) {
            if forms[place(glyph)] == glyph && !simple.contains(&glyph) {
                forms[place(glyph)] = forms[place(usual)];
            }
        }
        forms.iter().map(|&form| forms[place(form)]).collect()
    });
    FORMS.get(u32::from(c).wrapping_sub(COMMON_HAN.start) as usize).copied().unwrap_or(c.into())
}
