//! Finding the quotation that a verdict speaks of. Its file has only the first characters, marks included.

use std::ops::Range;

use crate::compat::quotes::core;
use crate::grade::find;

/// A quote is cut to 40 characters, and an editor may have trimmed a last space.
const CUT: usize = 39;

/// What may part a blockquote's quoted words from a note on where they are from.
const ENDS: [char; 9] = ['」', '”', '』', '’', '"', '\n', '—', '（', '('];

#[derive(Debug)]
pub struct RuledQuote {
    /// Without citations, whole or cut.
    words: String,
    as_written: String,
    is_cut: bool,
}

impl RuledQuote {
    pub fn new(quote: &str) -> Self {
        let words = core(quote).split('【').next().unwrap_or_default().to_owned();
        Self { words, as_written: quote.to_owned(), is_cut: quote.chars().count() >= CUT || quote.ends_with('…') }
    }

    /// The words as `answer` has them.
    pub fn words_in<'a>(&self, answer: &'a str) -> Option<&'a str> {
        let (folded, places) = fold_traceably(answer);
        [&self.words, &self.as_written].into_iter().find_map(|quote| {
            let quote = Some(fold(quote)).filter(|quote| !quote.is_empty())?;
            let at = find(&folded, &quote)?;
            Some(&answer[places[at].start..places[at + quote.len() - 1].end])
        })
    }

    /// Those of the findings' `terms` that it names. A term that only begins like an uncut quote is another quotation.
    pub fn among<'a>(&self, terms: &[&'a str]) -> Vec<&'a str> {
        let whole = fold(&self.words);
        let heads: Vec<String> = self.words.match_indices(ENDS).map(|(at, _)| fold(&self.words[..at])).collect();
        let fitting = |fits: &dyn Fn(&String) -> bool| {
            let fits = |term: &&str| Some(fold(&core(term))).is_some_and(|term| !term.is_empty() && fits(&term));
            Some(terms.iter().copied().filter(fits).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        fitting(&|term| *term == whole)
            .or_else(|| fitting(&|term| self.is_cut && !whole.is_empty() && term.starts_with(&whole)))
            .or_else(|| fitting(&|term| heads.contains(term)))
            .unwrap_or_default()
    }

    /// Whether one of the two holds the other.
    pub fn overlaps(&self, passage: &str) -> bool {
        let (own, other) = (fold(&self.words), fold(&core(passage)));
        !own.is_empty() && !other.is_empty() && (own.contains(&other) || other.contains(&own))
    }
}

/// How many different quotations `terms` are.
pub fn distinct(terms: &[&str]) -> usize {
    terms.iter().map(|term| fold(term)).collect::<std::collections::HashSet<_>>().len()
}

/// Both sides come from the same answer, so only marks and spaces can differ.
fn fold(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// With, for each byte of the result, where its character stood.
fn fold_traceably(text: &str) -> (String, Vec<Range<usize>>) {
    let kept = text.char_indices().filter(|(_, c)| c.is_alphanumeric());
    (fold(text), kept.flat_map(|(at, c)| std::iter::repeat_n(at..at + c.len_utf8(), c.len_utf8())).collect())
}
