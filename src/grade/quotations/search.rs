//! Finding a quotation in an index: word for word, or nearly.

use std::collections::HashMap;
use std::ops::Range;

use super::{Aligned, Index, Token, Wording, align, is_bare_negation};

/// Whether a text of the index, by its number, is to be searched.
type Admits<'a> = &'a dyn Fn(usize) -> bool;

/// How many places of one quotation are looked at.
const PLACES: usize = 24;

/// Words that stand together more often than this do not help to find a passage.
const COMMON: usize = 1024;

/// A quotation with more stretches is not followed through a text, and a longer one is not aligned.
const STRETCHES: usize = 64;
const ALIGNED: usize = 1000;

/// The positions of each of a quotation's stretches.
pub type Hit = Vec<Range<usize>>;

/// What comes closest to a quotation that is not there.
#[derive(Debug)]
pub enum Near {
    /// One passage, with some words changed, added, dropped or moved.
    Reworded(Aligned),
    /// Passages that stand apart, or in another order.
    Joined(Hit),
}

/// The places that have all of its stretches, in order, and no further apart than it admits.
pub fn exactly<'a>(index: &'a Index, wording: &'a Wording, admits: Admits<'a>) -> impl Iterator<Item = Hit> {
    let rarest = wording.stretches.iter().enumerate().filter(|(_, stretch)| stretch.tokens.len() >= 2);
    let rarest = rarest.min_by_key(|(_, stretch)| rarest_gram(index, wording.of_stretch(stretch)).1.len());
    let anchors =
        rarest.filter(|_| wording.stretches.len() <= STRETCHES).into_iter().flat_map(move |(number, stretch)| {
            occurrences(index, wording.of_stretch(stretch), admits).map(move |position| (number, position))
        });
    anchors.take(COMMON).filter_map(|(number, position)| follow(index, wording, number, position)).take(PLACES)
}

/// Its offset in `tokens`, and where it may stand.
fn rarest_gram<'a>(index: &'a Index, tokens: &[Token]) -> (usize, &'a [u32]) {
    let grams = tokens.windows(tokens.len().clamp(2, 3)).map(|gram| index.candidates(gram)).enumerate();
    grams.min_by_key(|(_, candidates)| candidates.len()).unwrap_or_default()
}

fn occurrences<'a>(index: &'a Index, tokens: &'a [Token], admits: Admits<'a>) -> impl Iterator<Item = usize> {
    let (offset, candidates) = rarest_gram(index, tokens);
    let starts = candidates.iter().filter_map(move |&position| (position as usize).checked_sub(offset));
    starts.filter(move |&start| index.has_at(start, tokens) && admits(index.text_at(start)))
}

/// From one stretch's place, takes the nearest place of each other one, outwards.
fn follow(index: &Index, wording: &Wording, anchor: usize, position: usize) -> Option<Hit> {
    let stretches = &wording.stretches;
    let mut hit = vec![position..position + stretches[anchor].tokens.len(); stretches.len()];
    for number in (anchor + 1..stretches.len()).chain((0..anchor).rev()) {
        let sought = wording.of_stretch(&stretches[number]);
        let room = match number > anchor {
            true => hit[number - 1].end..hit[number - 1].end + stretches[number].gap + sought.len(),
            false => {
                hit[number + 1].start.saturating_sub(stretches[number + 1].gap + sought.len())..hit[number + 1].start
            }
        };
        let room = index.within_text(position, room);
        let mut places = index.tokens[room.clone()].windows(sought.len());
        let is_it = |tokens: &[Token]| tokens[0] == sought[0] && tokens == sought;
        let start = room.start + if number > anchor { places.position(is_it) } else { places.rposition(is_it) }?;
        hit[number] = start..start + sought.len();
    }
    // An ellipsis or a bracket may hide anything but a "not".
    let negations = hit.windows(2).filter(|pair| is_bare_negation(&index.tokens[pair[0].end..pair[1].start])).count();
    (negations == usize::from(wording.adds_negation)).then_some(hit)
}

/// `share` of its tokens must be in one passage, or nearly all in a few.
pub fn nearly(index: &Index, wording: &Wording, admits: Admits<'_>, share: f64) -> Option<Near> {
    let tokens = &wording.tokens[..wording.tokens.len().min(ALIGNED)];
    let aligned = likely_starts(index, tokens, admits).into_iter().map(|(seed, start)| {
        let slack = tokens.len() / 2 + 12;
        let room = index.within_text(seed, start.saturating_sub(slack)..start + tokens.len() + slack);
        align(tokens, &index.tokens, room)
    });
    let best = aligned.min_by_key(|aligned| aligned.cost);
    let has = |kept: usize, share: f64| kept as f64 >= share * tokens.len() as f64;
    let is_close = |aligned: &Aligned| {
        let around = &index.tokens[aligned.room.clone()];
        // Words that were only moved are all there, though few are in their order.
        let is_shuffled = || tokens.len() >= 6 && tokens.iter().all(|token| around.contains(token));
        has(aligned.pairs.len(), share) || (has(aligned.pairs.len(), 0.5) && is_shuffled())
    };
    match best.filter(is_close) {
        Some(aligned) if has(aligned.pairs.len(), 0.8) => Some(Near::Reworded(aligned)),
        best => joined(index, wording, admits).map(Near::Joined).or(best.map(Near::Reworded)),
    }
}

/// The few places where most of its words stand together: a position there, and where it would begin.
fn likely_starts(index: &Index, tokens: &[Token], admits: Admits<'_>) -> Vec<(usize, usize)> {
    const TRIED: usize = 4;
    const SEEDS: usize = 24;
    // One changed word can spoil every three of a short quotation.
    let grams = tokens.windows(if tokens.len() > 6 { 3 } else { 2 }).enumerate();
    let mut grams: Vec<_> = grams.map(|(offset, gram)| (offset, gram, index.candidates(gram))).collect();
    grams.sort_by_key(|(.., candidates)| candidates.len());
    let mut votes: HashMap<usize, (usize, usize, usize)> = HashMap::new();
    let mut seeds = 0;
    for (offset, gram, candidates) in grams {
        if seeds == SEEDS || (candidates.len() > COMMON && seeds > 1) {
            break;
        }
        let places = candidates.iter().take(16 * COMMON).map(|&position| position as usize);
        let places = places.filter(|&at| index.has_at(at, gram) && admits(index.text_at(at)));
        let mut is_there = false;
        for seed in places {
            let start = seed.saturating_sub(offset);
            votes.entry(start / 8).or_insert((0, seed, start)).0 += 1;
            is_there = true;
        }
        seeds += usize::from(is_there);
    }
    let mut starts: Vec<_> = votes.into_values().collect();
    starts.sort_unstable_by_key(|&(votes, seed, _)| (std::cmp::Reverse(votes), seed));
    starts
        .into_iter()
        .take(if tokens.len() > 6 { TRIED } else { 64 * TRIED })
        .map(|(_, seed, start)| (seed, start))
        .collect()
}

/// A few long pieces that make up nearly all of it.
fn joined(index: &Index, wording: &Wording, admits: Admits<'_>) -> Option<Hit> {
    const PIECE: usize = 4;
    let all = wording.tokens.len();
    let (most_pieces, most_missing) = (1 + wording.stretches.len() + all / 16, all / 6);
    let (mut pieces, mut missing, mut at) = (Hit::new(), 0, 0);
    while at < all.min(ALIGNED) && pieces.len() <= most_pieces && missing <= most_missing {
        let rest = &wording.tokens[at..];
        let run =
            |start: usize| start..start + index.tokens[start..].iter().zip(rest).take_while(|(a, b)| a == b).count();
        let places = rest.get(..PIECE).into_iter().flat_map(|opening| occurrences(index, opening, admits));
        match places.take(COMMON).map(run).min_by_key(|piece| std::cmp::Reverse(piece.len())) {
            Some(piece) => {
                at += piece.len();
                pieces.push(piece);
            }
            None => (at, missing) = (at + 1, missing + 1),
        }
    }
    ((1..=most_pieces).contains(&pieces.len()) && missing <= most_missing).then_some(pieces)
}
