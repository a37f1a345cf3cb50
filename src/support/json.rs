//! Writing viva's own types as JSON, and reading JSON within bounds.

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::ser::Formatter;
use serde_json::value::RawValue;

use super::{fixed, limits, without_fence};

const INFALLIBLE: &str = "viva's types have string keys, so they always serialise";

/// Compact JSON, as stored and hashed.
pub fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(INFALLIBLE)
}

/// The same, to be put into other JSON as it is.
pub fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect(INFALLIBLE)
}

/// Indented JSON with a final newline.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect(INFALLIBLE) + "\n"
}

/// [`pretty`], to a stream.
pub fn write_pretty(out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    // Most writes are of a byte or two, which is too little for a call through `dyn Write`.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    io::Write::write_all(&mut out, b"\n")?;
    out.into_inner().map(drop).map_err(io::Error::from)
}

/// Appends compact JSON that is one line for every reader and inert on a terminal.
pub fn write_line_safe(out: &mut Vec<u8>, value: &impl Serialize) {
    let mut serializer = serde_json::Serializer::with_formatter(out, LineSafe);
    value.serialize(&mut serializer).expect(INFALLIBLE);
}

/// [`write_line_safe`] into a new string.
pub fn line_safe(value: &impl Serialize) -> String {
    let mut out = Vec::new();
    write_line_safe(&mut out, value);
    String::from_utf8(out).expect("serde_json writes UTF-8")
}

/// For `skip_serializing_if`: stored formats leave out what has its default value.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// JSON as people type it, with spaces for its comments and trailing commas. Lines and columns keep their numbers.
/// A text with a stray `/` or an unclosed comment stays as it is, for the parser to refuse.
pub fn without_comments(text: &str) -> Cow<'_, str> {
    // The library blanks the rest of the text after an unclosed `/*`, which shows in this mark.
    let mut bytes = [text.as_bytes(), b"\n0"].concat();
    if json_strip_comments::strip_slice(&mut bytes).is_err() || !bytes.ends_with(b"0") {
        return text.into();
    }
    bytes.truncate(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).for_each(|at| bytes[at] = b'\n');
    if bytes == text.as_bytes() { text.into() } else { String::from_utf8(bytes).map_or(text.into(), Cow::Owned) }
}

/// The same for a whole file, which may also have come with a chat's code fence.
pub fn as_pasted(text: &str) -> Cow<'_, str> {
    match without_fence(text) {
        Cow::Borrowed(text) => without_comments(text),
        Cow::Owned(inside) => without_comments(&inside).into_owned().into(),
    }
}

/// JSON with U+FFFD for each half of a surrogate pair that stands alone, as JavaScript leaves one when it cuts a string.
pub fn without_cut_pairs(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        fixed(r"\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:d[89a-f][0-9a-f]{2})")
    });
    ESCAPE.replace_all(json, |found: &regex::Captures<'_>| {
        if found[0].len() == r"\ud800".len() { "\u{fffd}".to_owned() } else { found[0].to_owned() }
    })
}

/// The bytes that are in no string. A string's first quote stands for it.
pub fn structure(json: &[u8]) -> impl Iterator<Item = u8> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let byte = *json.get(at)?;
        at += 1;
        if byte == b'"' {
            loop {
                at += memchr::memchr2(b'"', b'\\', json.get(at..)?)? + 1;
                if json[at - 1] == b'"' {
                    break;
                }
                at += 1;
            }
        }
        Some(byte)
    })
}

/// Whether parsing `json` would take far more memory than its size suggests.
pub fn has_too_many_values(json: &[u8]) -> bool {
    let mut values = structure(json).filter(|byte| matches!(byte, b',' | b'[' | b'{'));
    json.len() > limits::VALUES && values.nth(limits::VALUES).is_some()
}

pub fn is_deeper_than(json: &[u8], most: usize) -> bool {
    let mut depth = 0_usize;
    let is_too_deep = |byte: u8| {
        depth =
            (depth + usize::from(matches!(byte, b'[' | b'{'))).saturating_sub(usize::from(matches!(byte, b']' | b'}')));
        depth > most
    };
    memchr::memchr2_iter(b'[', b'{', json).nth(most).is_some() && structure(json).any(is_too_deep)
}

/// [`serde_json::from_slice`], whose own check of each string is many times slower outside ASCII.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    simdutf8::basic::from_utf8(json).map_or_else(|_| serde_json::from_slice(json), serde_json::from_str)
}

/// Reads what viva wrote, where JSON from outside stands some levels deeper than it came.
pub fn parse_stored<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let Ok(text) = simdutf8::basic::from_utf8(json) else { return serde_json::from_slice(json) };
    let mut from = serde_json::Deserializer::from_str(text);
    if !is_deeper_than(json, limits::STORED_DEPTH) {
        from.disable_recursion_limit();
    }
    let value = T::deserialize(&mut from)?;
    from.end().map(|()| value)
}

/// Reads what this process wrote from a `T`, or has read as one before.
pub fn parse_own<T: DeserializeOwned>(json: &[u8]) -> T {
    const OWN: &str = "viva's types read their own JSON";
    let mut from = serde_json::Deserializer::from_str(simdutf8::basic::from_utf8(json).expect(OWN));
    from.disable_recursion_limit();
    T::deserialize(&mut from).expect(OWN)
}

/// For `deserialize_with`: tells a key that is null from one that is not there.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(from).map(Some)
}

/// What a stored file holds that this release has no field or variant for.
pub fn unknown_name(error: &serde_json::Error) -> Option<String> {
    let complaint = error.to_string();
    let named = complaint.strip_prefix("unknown field `").or_else(|| complaint.strip_prefix("unknown variant `"))?;
    Some(named.split('`').next()?.to_owned())
}

/// For `deserialize_with`: a count as data frames and spreadsheets also write it, such as `0.0` or `"0"`.
pub fn whole_number<'de, D: Deserializer<'de>, T: TryFrom<u64>>(from: D) -> Result<Option<T>, D::Error> {
    let written = Value::deserialize(from)?;
    let number = written.as_f64().or_else(|| written.as_str()?.trim().parse().ok());
    match number
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .and_then(|number| T::try_from(number as u64).ok())
    {
        None if !written.is_null() => Err(D::Error::custom(format!("expected a whole number, and not {written}"))),
        whole => Ok(whole),
    }
}

/// A parser's complaint without its position, for callers that name the line themselves.
pub fn complaint(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(complaint, _)| complaint).to_owned()
}

/// Also escapes the C1 controls and U+2028/9, at which Python and Node split lines.
struct LineSafe;

impl Formatter for LineSafe {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for at in memchr::memchr2_iter(0xC2, 0xE2, text.as_bytes()) {
            if let Some(c @ ('\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}')) = text[at..].chars().next() {
                write!(out, "{}\\u{:04x}", &text[written..at], u32::from(c))?;
                written = at + c.len_utf8();
            }
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

#[cfg(test)]
mod tests {
    use super::{structure, without_cut_pairs};

    #[test]
    fn only_half_a_pair_is_replaced() {
        let json = r#""\ud83d \uD83D\uDE00 \\ud83d \ude00\ud83d\ud83d\ude00 \u00e9""#;
        assert_eq!(serde_json::from_str::<String>(&without_cut_pairs(json)).unwrap(), "� 😀 \\ud83d ��😀 é");
    }

    #[test]
    fn no_bracket_in_a_string_is_structure_however_the_string_ends() {
        for (json, outside) in [
            (r#"{"a[":["\"[",1]}"#, r#"{":[",1]}"#),
            (r#"["\\",[]]"#, r#"[",[]]"#),
            (r#"[["open [ "#, "[["),
            (r#"[\["cut\"#, r"[\["),
        ] {
            assert_eq!(String::from_iter(structure(json.as_bytes()).map(char::from)), outside);
        }
    }
}
