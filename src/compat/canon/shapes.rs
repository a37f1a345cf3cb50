//! Ids that are known by their shape: CBETA, Tōhoku, BDRC and PTS numbers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::grade::{SPACE, among, is_space};
use crate::support::pattern;

/// Anchored, and followed by the boundary that must come after an id.
fn shape(pattern: &str) -> Regex {
    pattern::fixed(&format!("^({})(?:[^0-9A-Za-z]|$)", pattern.replace('_', SPACE)))
}

/// `T48n2008`, `T2008`.
static COMPACT: LazyLock<Regex> = LazyLock::new(|| shape(r"[A-Z]{1,2}\d+n[A-Z]?\d+[a-z]?|[TX]\d{3,}|JB\d{3,}"));
/// `T48 No.2008`.
static SPELLED: LazyLock<Regex> = LazyLock::new(|| shape(r"[TXJ][_]?[0-9]{1,3},?[_]*[Nn][Oo]\.[_]*B?[0-9]{1,5}"));
/// `Toh 4465`, `BDRC W22272`, `PTS Vism`, `W22272`.
static FAMILY: LazyLock<Regex> = LazyLock::new(|| {
    shape(r"Toh[:_][_]*\d+|BDRC[:_][_]*W[0-9A-Za-z-]+|PTS[:_][_]*[A-Z][0-9A-Za-z-]*|W\d[0-9A-Z-]{3,}")
});

/// The ids in `text`, shape by shape, each in its usual form, with its offset.
pub fn ids(text: &str) -> Vec<(usize, String)> {
    let (is_wide, mut starts) = (|c: char| ('０'..='９').contains(&c), Vec::new());
    for (at, c) in among!(text, 0, 'A'..='Z' | '０'..='９') {
        if c.is_ascii_uppercase() && !text.as_bytes()[..at].last().is_some_and(u8::is_ascii_alphanumeric) {
            starts.push(at);
        } else if is_wide(c) {
            let narrow = |c: char| if is_wide(c) { char::from(b'0' + (c as u32 - '０' as u32) as u8) } else { c };
            return ids(&String::from_iter(text.chars().map(narrow)));
        }
    }
    if starts.is_empty() {
        return Vec::new();
    }
    // Each spelled id has a full stop, and few regions do.
    let spelled = if text.contains('.') { scan(&SPELLED, text, &starts) } else { Vec::new() };
    let mut compact = scan(&COMPACT, text, &starts);
    compact.retain(|id| {
        spelled.get(spelled.partition_point(|other| other.end <= id.start)).is_none_or(|other| other.start >= id.end)
    });

    let read = |spans: Vec<Range<usize>>, usual_form: fn(&str) -> String| {
        spans.into_iter().map(move |span| (span.start, usual_form(&text[span])))
    };
    let family = scan(&FAMILY, text, &starts);
    read(compact, str::to_owned).chain(read(spelled, compacted)).chain(read(family, with_colon)).collect()
}

fn scan(shape: &Regex, text: &str, starts: &[usize]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for &start in starts {
        if spans.last().is_none_or(|last| last.end <= start) {
            spans.extend(length_at_start(shape, &text[start..]).map(|length| start..start + length));
        }
    }
    spans
}

fn length_at_start(shape: &Regex, text: &str) -> Option<usize> {
    let with_boundary = shape.find(text)?.as_str();
    match with_boundary.chars().next_back()? {
        last if last.is_ascii_alphanumeric() => Some(with_boundary.len()),
        // These may be the id's end or its boundary. Captures tell, but are slow.
        last if last == '-' || last.is_numeric() => Some(shape.captures(text)?.get(1)?.end()),
        boundary => Some(with_boundary.len() - boundary.len_utf8()),
    }
}

/// `T 8, no. 235` as `T08n0235`.
fn compacted(spelled: &str) -> String {
    let (volume, work) = spelled[1..].split_once('.').unwrap_or_default();
    let value = |part: &str| part.matches(|c: char| c.is_ascii_digit()).collect::<String>().parse::<u32>().unwrap_or(0);
    let work = work.trim_start_matches(is_space);
    let work = if work.starts_with('B') { work.to_owned() } else { format!("{:04}", value(work)) };
    format!("{}{:02}n{work}", &spelled[..1], value(volume))
}

/// `Toh 4465` as `Toh:4465`.
fn with_colon(written: &str) -> String {
    let (family, work) = written.split_once(|c| c == ':' || is_space(c)).unwrap_or(("BDRC", written));
    format!("{family}:{}", work.trim_start_matches(is_space))
}

pub fn is_compact_id(text: &str) -> bool {
    length_at_start(&COMPACT, text) == Some(text.len())
}

/// The usual form of `text`, if all of it is one id.
pub fn whole_id(text: &str) -> Option<String> {
    let is_whole = [&COMPACT, &SPELLED, &FAMILY].iter().any(|shape| length_at_start(shape, text) == Some(text.len()));
    is_whole.then(|| ids(text))?.pop().map(|(_, id)| id)
}

/// The abbreviations of the Pali collections.
pub const NIKAYAS: &str = "MN|SN|AN|DN|KN|Dhp|Ud|Iti|Snp|Thag|Thig|Vin";

/// Whether a catalogue number or a sutta number stands anywhere in `text`.
pub fn mentions_an_id(text: &str) -> bool {
    static SUTTA: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(&format!(r"(?:^|[^A-Za-z])(?:{NIKAYAS})\s*\d")));
    !ids(text).is_empty() || SUTTA.is_match(text)
}
