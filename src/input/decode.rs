//! Bytes to text: UTF-8, UTF-16, and the legacy encodings that spreadsheets still write.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{Flaw, line_at};

const SAVE_AS_UTF8: &str = "save the file as UTF-8 (in a spreadsheet: \"CSV UTF-8\")";

/// A file's text.
#[derive(Debug)]
pub struct Decoded {
    pub text: String,
    /// The encoding's name, where it had to be guessed. Users are told.
    pub guessed: Option<&'static str>,
}

/// Decodes `bytes` without replacing any of them.
pub fn decode(bytes: Vec<u8>) -> Result<Decoded, Flaw> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        return Err(Flaw::new("is a workbook or an archive, not text", SAVE_AS_UTF8));
    }
    if bytes.starts_with(b"\xFF\xFE\0\0") || bytes.starts_with(b"\0\0\xFE\xFF") {
        return Err(Flaw::new("is UTF-32", SAVE_AS_UTF8));
    }
    if let Some((encoding, mark)) = Encoding::for_bom(&bytes).or_else(|| unmarked_utf16(&bytes).map(|e| (e, 0))) {
        return Ok(Decoded { text: strictly(encoding, &bytes[mark..])?, guessed: None });
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Decoded { text, guessed: None }),
        Err(error) => guess(error.as_bytes()),
    }
}

/// Text has no NULs, but UTF-16 has one beside every ASCII character.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(4096)];
    let nuls_from = |first: usize| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (nuls_from(0), nuls_from(1));
    (even.abs_diff(odd) > 1 + head.len() / 50).then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

fn guess(bytes: &[u8]) -> Result<Decoded, Flaw> {
    let encoding = match short_chinese(bytes).as_slice() {
        [] if is_damaged_utf8(bytes) => UTF_8,
        [] => likeliest(bytes),
        [only] => *only,
        both if both.contains(&likeliest(bytes)) => likeliest(bytes),
        _ => return Err(Flaw::new("is not UTF-8, and has too little Chinese to tell GBK from Big5", SAVE_AS_UTF8)),
    };
    Ok(Decoded { text: strictly(encoding, bytes)?, guessed: Some(encoding.name()) })
}

/// A few characters are too few for the detector. These are the encodings in which every one of
/// them is a common character, since those have ranges of their own.
fn short_chinese(bytes: &[u8]) -> Vec<&'static Encoding> {
    const FEW: usize = 20;
    let mut rest = bytes.iter().copied();
    let next_pair = || Some((rest.find(|byte| !byte.is_ascii())?, rest.next().unwrap_or(0)));
    let pairs: Vec<(u8, u8)> = std::iter::from_fn(next_pair).take(FEW + 1).collect();
    let is_gbk = pairs.iter().all(|pair| matches!(pair, (0xA1..=0xA3 | 0xB0..=0xD7, 0xA1..=0xFE)));
    // Western text has its high bytes one at a time, as in `°C`.
    let is_big5 = pairs.iter().all(|pair| matches!(pair, (0xA1..=0xC6, 0x40..=0x7E | 0xA1..=0xFE)))
        && pairs.iter().any(|(_, trail)| !trail.is_ascii());
    [(is_gbk, GBK), (is_big5, BIG5)]
        .into_iter()
        .filter(|(fits, _)| *fits && pairs.len() <= FEW)
        .map(|(_, encoding)| encoding)
        .collect()
}

/// One stray byte in UTF-8 must not turn the rest of the file into another encoding's letters.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        stray += usize::from(!chunk.invalid().is_empty());
    }
    sound >= stray
}

/// GBK, Big5 or Windows-1252; for anything else UTF-8, which then fails on the right line.
fn likeliest(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    if [GBK, BIG5, WINDOWS_1252].contains(&encoding) { encoding } else { UTF_8 }
}

fn strictly(encoding: &'static Encoding, bytes: &[u8]) -> Result<String, Flaw> {
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    if !damaged {
        return Ok(text.into_owned());
    }
    let line = line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0));
    Err(Flaw::new(format!("has bytes that are not valid {}", encoding.name()), SAVE_AS_UTF8).on_line(line))
}
