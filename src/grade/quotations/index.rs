//! Texts as one row of tokens, and where each two or three of them stand together.

use std::ops::Range;
use std::sync::Arc;

use super::{OMISSION, Token, tokens};

/// The place in the text is kept for one token in so many, and found again for the others.
const STRIDE: usize = 16;

/// The buckets of one pair of tokens lie side by side, and the third token picks among them.
const THIRDS: usize = 16;

#[derive(Debug)]
pub struct Index {
    /// An [`OMISSION`] follows each text.
    pub tokens: Vec<Token>,
    texts: Vec<Text>,
    /// Where each bucket ends in `positions`.
    ends: Vec<u32>,
    positions: Vec<u32>,
}

#[derive(Debug)]
struct Text {
    text: Arc<str>,
    tokens: Range<usize>,
    offsets: Vec<u32>,
}

impl Index {
    pub fn of(texts: impl Iterator<Item = Arc<str>>) -> Self {
        let mut row = Vec::new();
        let read = |text: Arc<str>| {
            let (first, mut offsets) = (row.len(), Vec::new());
            for (number, (token, span)) in tokens(&text, 0).enumerate() {
                offsets.extend((number % STRIDE == 0).then_some(span.start as u32));
                row.push(token);
            }
            row.push(OMISSION);
            Text { text, tokens: first..row.len() - 1, offsets }
        };
        let texts = texts.map(read).collect();

        // A counting sort, which leaves each bucket in the order of the texts.
        let buckets = (row.len() / 8).next_power_of_two().max(THIRDS);
        let mut ends = vec![0_u32; buckets];
        row.windows(3).for_each(|gram| ends[bucket(gram, buckets)] += 1);
        ends.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
        let mut positions = vec![0; row.len().saturating_sub(2)];
        for (gram, position) in row.windows(3).zip(0..) {
            let end = &mut ends[bucket(gram, buckets)];
            positions[*end as usize] = position;
            *end += 1;
        }
        Self { tokens: row, texts, ends, positions }
    }

    /// Every position at which these two or three tokens stand, among some at which they do not.
    pub fn candidates(&self, gram: &[Token]) -> &[u32] {
        let first = bucket(gram, self.ends.len());
        let last = if gram.len() == 2 { first + THIRDS - 1 } else { first };
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.positions[start as usize..self.ends[last] as usize]
    }

    pub fn has_at(&self, position: usize, tokens: &[Token]) -> bool {
        // Most candidates differ at once, and a call to compare them takes longer than that.
        self.tokens.get(position) == tokens.first() && self.tokens[position..].starts_with(tokens)
    }

    /// Which text a position lies in.
    pub fn text_at(&self, position: usize) -> usize {
        self.texts.partition_point(|text| text.tokens.end < position)
    }

    /// `wanted`, as far as it lies in the text that has `position`.
    pub fn within_text(&self, position: usize, wanted: Range<usize>) -> Range<usize> {
        let own = &self.texts[self.text_at(position)].tokens;
        wanted.start.max(own.start)..wanted.end.min(own.end)
    }

    /// The text of some tokens, and each one's bytes in it.
    pub fn spans(&self, positions: &Range<usize>) -> (&str, Vec<Range<usize>>) {
        let Text { text, tokens: own, offsets } = &self.texts[self.text_at(positions.start)];
        let number = positions.start - own.start;
        let from_checkpoint = tokens(text, offsets[number / STRIDE] as usize);
        (text, from_checkpoint.skip(number % STRIDE).take(positions.len()).map(|(_, span)| span).collect())
    }

    /// The bytes from the first of some tokens to the last.
    pub fn bytes(&self, positions: &Range<usize>) -> Range<usize> {
        let one = |position: usize| self.spans(&(position..position + 1)).1.pop().unwrap_or_default();
        one(positions.start).start..one(positions.end - 1).end
    }
}

fn bucket(gram: &[Token], buckets: usize) -> usize {
    let mixed = |bits: u64| (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
    let pair = mixed(u64::from(gram[0]).wrapping_mul(0x1_0000_01b3) ^ u64::from(gram[1]));
    (pair * THIRDS + gram.get(2).map_or(0, |&third| mixed(third.into()) % THIRDS)) & (buckets - 1)
}
