//! A quotation's own words, in the stretches that its ellipses and brackets leave.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{OMISSION, Token, is_negation, tokens};
use crate::support::fixed;

/// How many tokens an ellipsis may stand for.
const OMITTED: usize = 2000;

/// How many more tokens than it has an insertion may stand for, as `[anger]` does for "the former".
const REPLACED: usize = 2;

#[derive(Debug, Default)]
pub struct Wording {
    pub tokens: Vec<Token>,
    /// Each token's bytes in the answer.
    pub spans: Vec<Range<usize>>,
    pub stretches: Vec<Stretch>,
    /// It has an insertion such as `[not]`.
    pub adds_negation: bool,
}

/// Tokens that the source must have in a row.
#[derive(Debug)]
pub struct Stretch {
    pub tokens: Range<usize>,
    /// How many of the source's tokens may lie between the stretch before and this one.
    pub gap: usize,
}

/// Whether these few words, put in or left out, turn a statement round.
pub fn is_bare_negation(tokens: &[Token]) -> bool {
    tokens.len() <= 2 && tokens.iter().any(|token| is_negation(*token))
}

impl Wording {
    pub fn of(text: &str, quoted: &Range<usize>) -> Self {
        // A bracket takes with it the word that it is part of, as in `[T]he`.
        static INSERTION: LazyLock<Regex> = LazyLock::new(|| {
            fixed(
                r"[A-Za-z]*\[[^\[\]]*\](?:\(\S*\))?[A-Za-z]*|\([^()]*\)|（[^（）]*）|〔[^〔〕]*〕|【[^【】]*】|［[^［］]*］|https?://[!-~]+",
            )
        });
        static OMITS: LazyLock<Regex> = LazyLock::new(|| fixed(r"…|⋯|\. ?\. ?\.|^.[上中下]?略.$"));
        let likely = quoted.len().min(1024) / 3;
        let mut wording =
            Self { tokens: Vec::with_capacity(likely), spans: Vec::with_capacity(likely), ..Self::default() };
        let (mut gap, mut from) = (0, quoted.start);
        let insertions = INSERTION.find_iter(&text[quoted.clone()]);
        let insertions = insertions.map(|found| quoted.start + found.start()..quoted.start + found.end());
        for inserted in insertions.chain(std::iter::once(quoted.end..quoted.end)) {
            for (token, span) in tokens(&text[..inserted.start], from) {
                match token {
                    OMISSION => gap = OMITTED,
                    _ => wording.push(token, span, std::mem::take(&mut gap)),
                }
            }
            let own = &text[inserted.clone()];
            if own.is_empty() {
                break;
            }
            // Parentheses are the source's own, or a gloss. Neither stands for other words.
            let room = tokens(own, 0).count() + if own.starts_with(['(', '（']) { 0 } else { REPLACED };
            gap = if OMITS.is_match(own) { OMITTED } else { (gap + room).min(OMITTED) };
            let added: Vec<Token> = tokens(own, 0).map(|(token, _)| token).collect();
            wording.adds_negation |= own.starts_with('[') && is_bare_negation(&added);
            from = inserted.end;
        }
        wording
    }

    fn push(&mut self, token: Token, span: Range<usize>, gap: usize) {
        match self.stretches.last_mut().filter(|_| gap == 0) {
            Some(stretch) => stretch.tokens.end += 1,
            None => self.stretches.push(Stretch { tokens: self.tokens.len()..self.tokens.len() + 1, gap }),
        }
        self.tokens.push(token);
        self.spans.push(span);
    }

    pub fn of_stretch(&self, stretch: &Stretch) -> &[Token] {
        &self.tokens[stretch.tokens.clone()]
    }
}
