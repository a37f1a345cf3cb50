//! Going through a text for a few characters, many bytes at a time.

use wide::u8x16;

const LANES: usize = 16;

/// The first three bytes from each of some places on.
pub type Places = [u8x16; 3];

/// The characters from byte `at` on that a pattern matches, with their places: `among!(text, at, '*' | 'A'..='Z')`.
macro_rules! among {
    ($text:expr, $at:expr, $($first:literal $(..= $last:literal)?)|+) => {
        $crate::grade::scan::chars_where($text, $at, |places| {
            $(const { $crate::grade::scan::ByteRanges::of(&[$first $(, $last)?]) }.begin_at(places))|+
        })
    };
}
pub(crate) use among;

/// Characters that differ only in their last byte, by the least and the greatest value of each byte.
pub struct ByteRanges([[u8; 2]; 3]);

impl ByteRanges {
    pub const fn of(ends: &[char]) -> Self {
        let (first, last) = (ends[0], ends[ends.len() - 1]);
        let (mut bytes, mut ranges, mut at) = ([0; 3], [[0, u8::MAX]; 3], 0);
        assert!(first <= last && (last.is_ascii() || first as u32 >> 6 == last as u32 >> 6), "split the range");
        let length = first.encode_utf8(&mut bytes).len();
        while at < length {
            (ranges[at], at) = ([bytes[at]; 2], at + 1);
        }
        ranges[length - 1][1] += (last as u32 - first as u32) as u8;
        Self(ranges)
    }

    #[inline(always)]
    pub fn begin_at(&self, [first, second, third]: Places) -> u8x16 {
        within(first, self.0[0]) & within(second, self.0[1]) & within(third, self.0[2])
    }
}

#[inline(always)]
fn within(bytes: u8x16, [least, most]: [u8; 2]) -> u8x16 {
    (bytes - u8x16::splat(least)).simd_le(u8x16::splat(most - least))
}

/// `test` may hold only where a character begins. It is given zeros for what is past the end.
pub fn chars_where(text: &str, mut next: usize, test: impl Fn(Places) -> u8x16) -> impl Iterator<Item = (usize, char)> {
    let mut hits = 0_u32;
    std::iter::from_fn(move || {
        while hits == 0 {
            let rest = text.as_bytes().get(next..).filter(|rest| !rest.is_empty())?;
            let mut padded = [0; LANES + 2];
            let chunk = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let ([first @ .., _, _], [_, second @ .., _], [_, _, third @ ..]) = (*chunk, *chunk, *chunk);
            let places = [u8x16::from_array(first), u8x16::from_array(second), u8x16::from_array(third)];
            (hits, next) = (test(places).to_bitmask(), next + LANES);
        }
        let at = next - LANES + hits.trailing_zeros() as usize;
        hits &= hits - 1;
        Some((at, text.get(at..)?.chars().next()?))
    })
}

/// The characters from byte `at` on, with their places, but for the common Han ones (U+4000 to U+9FFF), and for ASCII
/// that is not `wanted`.
pub fn uncommon<const N: usize>(text: &str, at: usize, wanted: [u8; N]) -> impl Iterator<Item = (usize, char)> {
    chars_where(text, at, move |[first, ..]| {
        let outside_ascii = within(first, [0xC0, 0xE3]) | within(first, [0xEA, 0xFF]);
        wanted.iter().fold(outside_ascii, |any, &byte| any | within(first, [byte; 2]))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn the_quick_ways_through_a_text_agree_with_the_plain_ones(
            before in "[a é，经]{0,20}",
            after in "[\\x00a-d é«，。、〃经\u{3fff}\u{4000}\u{9fff}\u{a000}𠀀]{0,150}",
        ) {
            let (text, from) = (before.clone() + &after, before.len());
            let plainly = |fits: fn(char) -> bool| text.char_indices().filter(move |&(at, c)| at >= from && fits(c));
            let sought = among!(&text, from, '\0' | 'b'..='c' | 'é' | '、'..='。');
            prop_assert!(sought.eq(plainly(|c| matches!(c, '\0' | 'b'..='c' | 'é' | '、'..='。'))));
            let is_uncommon = |c| c == 'a' || !matches!(c, '\0'..='\u{7f}' | '\u{4000}'..='\u{9fff}');
            prop_assert!(uncommon(&text, from, [b'a']).eq(plainly(is_uncommon)));
        }
    }
}
