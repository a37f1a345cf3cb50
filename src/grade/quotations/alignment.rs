//! Setting a quotation beside the passage that it comes closest to.

use std::ops::Range;

use super::Token;

/// Leaving a source's word out costs less than changing one, so that a passage is followed across a cut.
const DROPPED: u32 = 1;
const CHANGED: u32 = 3;

#[derive(Debug)]
pub struct Aligned {
    /// The positions that were looked at, and those of the passage.
    pub room: Range<usize>,
    pub passage: Range<usize>,
    /// The tokens that are the same: each one's number in the quotation, and its position.
    pub pairs: Vec<(usize, usize)>,
    pub cost: u32,
}

/// The least edit of some part of `row[room]` that gives all of `quoted`.
pub fn align(quoted: &[Token], row: &[Token], room: Range<usize>) -> Aligned {
    let (source, width) = (&row[room.clone()], room.len() + 1);
    let mut costs = vec![0; (quoted.len() + 1) * width];
    let pairing = |one: Token, other: Token| if one == other { 0 } else { CHANGED };
    for q in 1..=quoted.len() {
        let (above, own) = costs[(q - 1) * width..].split_at_mut(width);
        own[0] = above[0] + CHANGED;
        // Only the second pass waits for its own results, so the first can take several cells at once.
        for (cell, ((token, diagonal), straight)) in
            own[1..].iter_mut().zip(source.iter().zip(&*above).zip(&above[1..]))
        {
            *cell = (diagonal + pairing(quoted[q - 1], *token)).min(straight + CHANGED);
        }
        own[..width].iter_mut().fold(u32::MAX, |dropping, cell| {
            *cell = dropping.min(*cell);
            *cell + DROPPED
        });
    }
    let paired = |q: usize, s: usize| pairing(quoted[q - 1], source[s - 1]);
    let cost = |q: usize, s: usize| costs[q * width + s];
    // Of equal ends the later is taken, so that a changed last word shows what stood there.
    let end = (0..width).rev().min_by_key(|&s| cost(quoted.len(), s)).unwrap_or(0);
    let (mut q, mut s, mut pairs) = (quoted.len(), end, Vec::new());
    while q > 0 && s > 0 {
        if cost(q, s) == cost(q - 1, s - 1) + paired(q, s) {
            pairs.extend((paired(q, s) == 0).then_some((q - 1, room.start + s - 1)));
            (q, s) = (q - 1, s - 1);
        } else if cost(q, s) == cost(q, s - 1) + DROPPED {
            s -= 1;
        } else {
            q -= 1;
        }
    }
    pairs.reverse();
    Aligned { passage: room.start + s..room.start + end, pairs, cost: cost(quoted.len(), end), room }
}

/// A text, with the bytes of some of its tokens.
type Tokenised<'a> = (&'a str, &'a [Range<usize>]);

/// The source's wording, with `[-what the answer lacks-]` and `{+what it has instead+}`.
pub fn marked_difference(aligned: &Aligned, (source, own): Tokenised<'_>, (answer, quoted): Tokenised<'_>) -> String {
    let bytes = |spans: &[Range<usize>]| Some(spans.first()?.start..spans.last()?.end);
    let pairs = aligned.pairs.iter().map(|&(number, position)| (number, position - aligned.passage.start));
    let (mut marked, mut written) = (String::new(), own.first().map_or(0, |first| first.start));
    let (mut next_quoted, mut next_own) = (0, 0);
    for (q, s) in pairs.chain([(quoted.len(), own.len())]) {
        let lacking = bytes(&own[next_own..s]);
        if let Some(lacking) = &lacking {
            marked += &format!("{}[-{}-]", &source[written..lacking.start], &source[lacking.clone()]);
            written = lacking.end;
        }
        if let Some(added) = bytes(&quoted[next_quoted..q]) {
            let space = |is_there: bool| if is_there && lacking.is_none() { " " } else { "" };
            let before = space(next_quoted > 0 && answer[..added.start].ends_with(' '));
            let after = space(next_quoted == 0 && answer[added.end..].starts_with(' '));
            marked += &format!("{before}{{+{}+}}{after}", &answer[added]);
        }
        if let Some(same) = own.get(s) {
            marked += &source[std::mem::replace(&mut written, same.end)..same.end];
        }
        (next_quoted, next_own) = (q + 1, s + 1);
    }
    marked
}
