//! Telling a number from a part of another: 30 is not in 300, nor 5 in 3.5.

use std::ops::Range;

use super::{back, forward};

/// How many characters on either side decide it.
const REACH: usize = 24;

const UNITS: [&str; 9] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const HAN_DIGITS: [char; 10] = ['一', '二', '两', '三', '四', '五', '六', '七', '八', '九'];
const HAN_POWERS: [char; 3] = ['十', '百', '千'];

/// Whether a number at either end of `span` goes on outside it, and so is another number.
pub fn cuts_a_number(text: &str, span: &Range<usize>) -> bool {
    let is_inside = |at: usize| text[..at].ends_with(may_be_in_a_number) && text[at..].starts_with(may_be_in_a_number);
    if !is_inside(span.start) && !is_inside(span.end) {
        return false;
    }
    let start = back(text, span.start, REACH);
    let [before, found, after] =
        [start..span.start, span.clone(), span.end..forward(text, span.end, REACH)].map(|part| plain(&text[part]));
    let (up_to_end, from_start) = (format!("{before}{found}"), format!("{found}{after}"));
    (found.starts_with(is_digit) && digits_lead_in(&before, &from_start))
        || (found.ends_with(is_digit) && digits_go_on(&up_to_end, &after))
        || [(&before, &from_start), (&up_to_end, &after)].iter().any(|(left, right)| parts_a_numeral(left, right))
}

fn may_be_in_a_number(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, ' ' | '-' | '−' | '.' | '．' | ',' | '０'..='９')
        || HAN_DIGITS.contains(&c)
        || HAN_POWERS.contains(&c)
}

fn plain(text: &str) -> String {
    let narrow = |c: char| match c {
        '０'..='９' | '．' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
        '−' => '-',
        _ => c.to_ascii_lowercase(),
    };
    text.chars().map(narrow).collect()
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn digits_lead_in(before: &str, number: &str) -> bool {
    let unpadded = before.trim_end_matches('0');
    let is_padded = unpadded.len() < before.len();
    let stands_free =
        |text: &str| text.is_empty() || text.ends_with([' ', '\n', '(', '=', '$', '*', '`', ':', '[', '"']);
    match unpadded.chars().next_back().map(|mark| (mark, &unpadded[..unpadded.len() - mark.len_utf8()])) {
        Some(('1'..='9', _)) => true,
        Some(('.', whole)) => whole.ends_with(is_digit) || stands_free(whole),
        Some((',', left)) => left.ends_with(is_digit) && (is_padded || is_in_a_number(left, number)),
        Some(('-', left)) => stands_free(left),
        _ => false,
    }
}

fn digits_go_on(number: &str, after: &str) -> bool {
    let is_more = |rest: &str| rest.strip_prefix(['.', ',']).unwrap_or(rest).starts_with(is_digit);
    // 3.50 is 3.5, and 30.00 is 30; but 30.000 may be thirty thousand.
    let adds_value = |digits: &str| is_more(digits.trim_start_matches('0')) || digits.starts_with("000");
    match after.split_at_checked(1) {
        Some((".", fraction)) => fraction.starts_with(is_digit) && adds_value(fraction),
        Some((",", right)) => right.starts_with(is_digit) && is_in_a_number(number, right),
        _ if after.starts_with(is_digit) => !number.trim_end_matches(is_digit).ends_with('.') || adds_value(after),
        _ => false,
    }
}

/// Whether a comma between digits marks thousands or a fraction, and not the items of `1,2,3`.
fn is_in_a_number(left: &str, right: &str) -> bool {
    let beyond = right.trim_start_matches(is_digit);
    let is_listed = left.trim_end_matches(is_digit).ends_with([',', '['])
        || beyond.strip_prefix(',').is_some_and(|next| next.starts_with(is_digit));
    right.len() - beyond.len() == 3 || !is_listed
}

/// Whether one numeral in English or Chinese words runs from `left` into `right`.
fn parts_a_numeral(left: &str, right: &str) -> bool {
    let ends_in = |text: &str, words: &[&str]| words.iter().any(|word| text.ends_with(word));
    let begins_with = |text: &str, words: &[&str]| {
        words.iter().any(|word| text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphabetic)))
    };
    let (word, next) = (left.trim_end_matches(['-', ' ']), right.trim_start_matches(['-', ' ']));
    let in_english = match left.len() - word.len() + right.len() - next.len() {
        0 => ends_in(word, &UNITS) && begins_with(next, &["teen", "een", "ty", "y"]),
        1 if ends_in(word, &UNITS) => begins_with(next, &["hundred", "thousand", "million"]),
        1 if ends_in(word, &TENS) => begins_with(next, &UNITS) || begins_with(next, &["thousand", "million"]),
        _ => false,
    };
    in_english
        || (left.ends_with(HAN_POWERS) && right.starts_with(HAN_DIGITS))
        || (left.ends_with(HAN_DIGITS) && right.starts_with(HAN_POWERS))
}
