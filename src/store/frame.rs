//! One journal line: a JSON object whose last key is a checksum.
//!
//! Each checksum continues from the one before, so a line that was changed, removed, repeated or
//! moved does not verify.

use serde::Serialize;

use crate::support::json;

const OPENER: &[u8] = br#","crc":""#;
const TRAILER: usize = OPENER.len() + r#"01234567"}"#.len();

fn checksum(previous: u32, body: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(previous);
    hasher.update(body);
    hasher.finalize()
}

/// Appends `object` as a line, and returns its checksum.
pub fn write(out: &mut Vec<u8>, object: &impl Serialize, previous: u32) -> u32 {
    let start = out.len();
    json::write_line_safe(out, object);
    out.pop();
    let crc = checksum(previous, &out[start..]);
    out.extend_from_slice(OPENER);
    out.extend_from_slice(format!("{crc:08x}\"}}\n").as_bytes());
    crc
}

/// The checksum of a line that is whole and in its place.
pub fn verify(line: &[u8], previous: u32) -> Option<u32> {
    let line = line.trim_ascii_end();
    let (body, trailer) = line.split_at(line.len().checked_sub(TRAILER)?);
    let written = trailer.strip_prefix(OPENER)?.strip_suffix(br#""}"#)?;
    let crc = checksum(previous, body);
    (written == hex::encode(crc.to_be_bytes()).as_bytes()).then_some(crc)
}

/// Whether `bytes` are a whole line and then more. A torn write cannot leave that.
pub fn overruns(bytes: &[u8], previous: u32) -> bool {
    let end = memchr::memmem::rfind_iter(bytes, OPENER).take(2).map(|at| at + TRAILER);
    end.filter(|&end| end < bytes.len()).any(|end| bytes[end] != 0 && verify(&bytes[..end], previous).is_some())
}
