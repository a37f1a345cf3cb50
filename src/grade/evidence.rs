//! The passages that let someone rule on a finding without reading the whole answer.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Evidence, Folded, among, around, find, forward, is_han};

/// A longer sentence or passage is cut to this many characters.
const LONGEST: usize = 300;

/// The hit with some words around it.
pub fn passage(text: &str, hit: &Range<usize>) -> Evidence {
    let hit = hit.start..forward(&text[..hit.end], hit.start, LONGEST);
    Evidence { text: around(text, &hit, CONTEXT).to_owned(), hit: Some(text[hit].to_owned()) }
}

/// A text's sentences, each with its folded form.
pub struct Sentences(Vec<[Range<usize>; 2]>);

impl Sentences {
    pub fn of(text: &str, folded: &Folded<'_>) -> Self {
        Self(sentences(text).map(|own| [folded.place_of(own.start)..folded.place_of(own.end), own]).collect())
    }

    /// The three that share most with a term that is not there, nearest first.
    pub fn nearest(&self, text: &str, folded: &Folded<'_>, term: &str) -> Vec<Evidence> {
        let mut scored = Vec::from_iter(self.0.iter().map(|[_, own]| (Reverse(0), own.start, own.end)));
        let term = Folded::for_required(term);
        let fragments = fragments(term.text());
        // One search serves a fragment and the longer ones that begin with it, which are sorted right after it.
        let mut rest = fragments.as_slice();
        while let Some(first) = rest.first() {
            let alike;
            (alike, rest) = rest.split_at(rest.iter().take_while(|fragment| fragment.starts_with(first)).count());
            self.find_each(folded.text(), alike, |number, fragment| scored[number].0.0 += fragment.len());
        }
        if scored.len() > SHOWN {
            scored.select_nth_unstable(SHOWN);
            scored.truncate(SHOWN);
        }
        scored.sort_unstable();
        let shown =
            |start: usize, end: usize| text[start..end][..forward(&text[start..end], 0, LONGEST)].trim().to_owned();
        scored.iter().map(|&(_, start, end)| Evidence { text: shown(start, end), hit: None }).collect()
    }

    /// Tells once of each sentence, by its number, that has one of `fragments`. They all begin with the first.
    fn find_each(&self, folded: &str, fragments: &[&str], mut found: impl FnMut(usize, &str)) {
        let (mut from, mut number, mut last_in) = (0, 0, vec![None; fragments.len()]);
        while let Some(at) = find(&folded[from..], fragments[0]).map(|at| from + at) {
            number += self.0[number..].iter().take_while(|[place, _]| place.end <= at).count();
            let Some([place, _]) = self.0.get(number) else { break };
            for (fragment, last_in) in fragments.iter().zip(&mut last_in).filter(|_| place.start <= at) {
                if folded[at..place.end].starts_with(fragment) && last_in.replace(number) != Some(number) {
                    found(number, fragment);
                }
            }
            from = forward(folded, at, 1);
        }
    }
}

/// What a paraphrase may share with a term: Han characters and their pairs, words and their stems.
fn fragments(term: &str) -> Vec<&str> {
    const STEM: usize = 4;
    let mut fragments = Vec::new();
    for (at, _) in term.char_indices().filter(|&(_, c)| is_han(c)) {
        fragments.extend([1, 2].map(|length| &term[at..forward(term, at, length)]));
    }
    for word in term.split(|c: char| !c.is_alphanumeric() || is_han(c)).filter(|word| word.len() >= 3) {
        fragments.extend([word, &word[..forward(word, 0, STEM)]]);
    }
    fragments.sort_unstable();
    fragments.dedup();
    fragments
}

pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let end = |(at, c): (usize, char)| match c {
        '.' | '!' | '?' => text[at + 1..].starts_with(' ').then_some(at + 2),
        _ => Some(at + c.len_utf8()),
    };
    let ends = among!(text, 0, '\n' | '。' | '！' | '？' | '.' | '!' | '?').filter_map(end).chain([text.len()]);
    let spans = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    spans.filter(|sentence| text[sentence.clone()].contains(|c: char| is_han(c) || c.is_alphabetic()))
}

/// Characters on either side of a forbidden term.
pub const CONTEXT: usize = 30;

/// How many of a term's occurrences are shown.
pub const SHOWN: usize = 3;
