//! Files as people save them in; text, or an error that names the place and the fix, out.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use sha2::{Digest, Sha256};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{MIB, json};

/// What is wrong with some input, before it is known which file it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    /// The line, counted from 1, where one is to blame.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub fix: String,
}

impl Flaw {
    pub(crate) fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { line: None, problem: problem.into(), fix: fix.into() }
    }

    /// A JSON error, on the line that the parser names.
    pub(crate) fn json(error: &serde_json::Error, fix: &str) -> Self {
        let problem = format!("{} at column {}", json::complaint(error), error.column());
        Self::new(problem, fix).on_line(error.line().max(1))
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Says what the file was taken for.
    pub(crate) fn read_as(self, kind: &str) -> Self {
        Self { problem: format!("{} (read as {kind})", self.problem), ..self }
    }

    pub(crate) fn in_file(self, path: impl Into<PathBuf>) -> InputError {
        InputError { path: path.into(), flaw: self }
    }
}

/// A file that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct InputError {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub flaw: Flaw,
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.flaw.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.flaw.problem)
    }
}

impl InputError {
    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Flaw::new(format!("cannot be read: {error}"), "check the path and its permissions").in_file(path)
    }
}

/// Reads at most `limit` bytes; a longer source is refused without being read whole.
pub fn read_bounded(source: impl Read, name: &Path, limit: usize) -> Result<Vec<u8>, InputError> {
    let mut bytes = Vec::new();
    let read = source.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| InputError::unreadable(name, &error))?;
    if bytes.len() > limit { Err(too_large(name, limit)) } else { Ok(bytes) }
}

/// Reads a whole file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, InputError> {
    read_bounded(open(path, limit)?, path, limit)
}

fn open(path: &Path, limit: usize) -> Result<File, InputError> {
    let file = File::open(path).map_err(|error| InputError::unreadable(path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit as u64) {
        return Err(too_large(path, limit));
    }
    Ok(file)
}

/// A file of at most some length, a few mebibytes of whole lines at a time.
pub struct Pieces<'a> {
    source: io::Take<BufReader<File>>,
    path: &'a Path,
    limit: usize,
    lines: usize,
    hasher: Sha256,
}

impl<'a> Pieces<'a> {
    pub fn open(path: &'a Path, limit: usize) -> Result<Self, InputError> {
        let source = BufReader::new(open(path, limit)?).take(limit as u64 + 1);
        Ok(Self { source, path, limit, lines: 0, hasher: Sha256::new() })
    }

    /// With the number of the lines before it.
    pub fn next(&mut self) -> Result<Option<(usize, Vec<u8>)>, InputError> {
        let (lines_before, mut piece) = (self.lines, Vec::new());
        self.read(2 * MIB, &mut piece)?;
        Ok((!piece.is_empty()).then_some((lines_before, piece)))
    }

    pub fn add_rest(&mut self, piece: &mut Vec<u8>) -> Result<(), InputError> {
        self.read(self.limit, piece)
    }

    fn read(&mut self, least: usize, piece: &mut Vec<u8>) -> Result<(), InputError> {
        let (start, most) = (piece.len(), (&mut self.source).take(least as u64).read_to_end(piece));
        let read = most.and_then(|_| self.source.read_until(b'\n', piece));
        read.map_err(|error| InputError::unreadable(self.path, &error))?;
        self.hasher.update(&piece[start..]);
        self.lines += memchr::memchr_iter(b'\n', &piece[start..]).count();
        if self.source.limit() == 0 { Err(too_large(self.path, self.limit)) } else { Ok(()) }
    }

    /// Of all that was read.
    pub fn sha256(self) -> String {
        hex::encode(self.hasher.finalize())
    }
}

/// Reads a text file in whatever encoding it was saved. Every line ends in LF.
pub fn read_text(path: &Path, limit: usize) -> Result<Decoded, InputError> {
    let decoded = decode(read_bytes(path, limit)?).map_err(|flaw| flaw.in_file(path))?;
    Ok(Decoded { text: with_lf(decoded.text), ..decoded })
}

/// CRLF and CR become LF.
pub fn with_lf(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// In Unicode's composed form, so that an accent which was saved as a character of its own compares as equal.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

fn too_large(path: &Path, limit: usize) -> InputError {
    Flaw::new(format!("is larger than the limit of {} MiB", limit / MIB), "shorten it, or split it").in_file(path)
}

/// The lines that hold something, trimmed, with their numbers from 1.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Files that were joined with `cat` have byte-order marks in the middle.
    let trimmed = text.split('\n').map(|line| line.trim_start_matches('\u{feff}').trim());
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

/// The line, from 1, on which byte `offset` stands.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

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
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes, true);
        // Any bytes are Windows-1252, so damaged UTF-8 would become terms that no answer has.
        let western = bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()).then_some(WINDOWS_1252);
        Some(detector.guess(None, Utf8Detection::Deny))
            .filter(|found| [Some(GBK), Some(BIG5), western].contains(&Some(found)))
    };
    let (assumed, guessed) = match bytes[..] {
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            return Err(Flaw::new("is a workbook or an archive, not text", SAVE_AS_UTF8));
        }
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err(Flaw::new("is UTF-32", SAVE_AS_UTF8)),
        // As YAML and RFC 4627 say to tell UTF-16 that has no mark.
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, None),
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, None),
        _ if Encoding::for_bom(&bytes).is_some() || simdutf8::basic::from_utf8(&bytes).is_ok() => (UTF_8, None),
        _ => guess().map_or((UTF_8, None), |found| (found, Some(found.name()))),
    };
    match assumed.decode(&bytes) {
        (text, encoding, true) => {
            let line = line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0));
            Err(Flaw::new(format!("has bytes that are not valid {}", encoding.name()), SAVE_AS_UTF8).on_line(line))
        }
        (text, ..) => Ok(Decoded { text: text.into_owned(), guessed }),
    }
}
