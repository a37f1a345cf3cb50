//! Reading the files that go to a candidate.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Allowance, Size, entries};
use crate::exam::{Content, StoredFile};
use crate::support::{Decoded, FILE, InputError, MIB, input, limits};

/// A file's text, or what it is instead.
pub fn text_of(real: &Path) -> Result<Result<Decoded, String>, InputError> {
    text_within(real, FILE)
}

/// The same, for a file of at most `limit` bytes.
pub fn text_within(real: &Path, limit: usize) -> Result<Result<Decoded, String>, InputError> {
    let metadata = real.metadata().map_err(|error| InputError::unreadable(real, &error))?;
    if !metadata.is_file() {
        return Ok(Err(if metadata.is_dir() { "is a folder" } else { "is not a regular file" }.to_owned()));
    }
    if metadata.len() > limit as u64 {
        return Ok(Err(format!("is larger than the limit of {} MiB", limit / MIB)));
    }
    Ok(match input::decode(input::read_bytes(real, limit)?) {
        Ok(decoded) if !is_binary(&decoded) => Ok(decoded),
        Ok(Decoded { text, guessed: None }) if let Some(at) = text.find('\0') => {
            Err(format!("is not text: it has a NUL byte on line {}", input::line_at(text.as_bytes(), at)))
        }
        Ok(_) => Err("is not text".to_owned()),
        Err(flaw) if flaw.line.is_some() => Err(format!("is not text: it {}", flaw.problem)),
        Err(flaw) => Err(flaw.problem),
    })
}

fn is_binary(Decoded { text, guessed }: &Decoded) -> bool {
    // Any bytes at all can be read as Windows-1252.
    let is_noise = guessed.is_some() && text.contains(|c| matches!(c, '\x01'..='\x06' | '\x0e'..='\x19'));
    is_noise || text.contains('\0') || text.starts_with("%PDF-")
}

/// The regular files below `top` that `wanted` lets through, by their paths from it. No link is followed.
pub fn plain_files(top: &Path, wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<(String, PathBuf)>, InputError> {
    let (mut files, mut pending) = (Vec::new(), entries(top)?);
    while let Some(path) = pending.pop() {
        let kind = path.symlink_metadata().map_err(|error| InputError::unreadable(&path, &error))?.file_type();
        if kind.is_dir() && wanted(&path) {
            pending.extend(entries(&path)?);
        } else if kind.is_file() && wanted(&path) {
            files.push((path.strip_prefix(top).unwrap_or(&path).to_string_lossy().into_owned(), path));
        }
    }
    Ok(files)
}

pub fn stored_file(path: &Path, allowance: &mut Allowance) -> Result<StoredFile, InputError> {
    let metadata = path.metadata().map_err(|error| InputError::unreadable(path, &error))?;
    let executable = metadata.permissions().mode() & 0o100 != 0;
    if metadata.len() > limits::FILE as u64 {
        return Ok(StoredFile { content: Content::TooLarge(metadata.len()), executable });
    }
    allowance.added(Size { text: metadata.len() as usize, ..Size::default() }, 1).map_err(|flaw| flaw.in_file(path))?;
    Ok(StoredFile::of(input::read_bytes(path, limits::FILE)?, executable))
}
