//! Single files of a run folder, and others that viva writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::StoreError;
use crate::support::{Error, json};

pub const REPORT: &str = "report.json";

/// A run folder may come from someone else, and must not lead a write out of itself.
pub fn refuse_link(path: &Path) -> Result<(), StoreError> {
    match path.symlink_metadata() {
        Ok(metadata) if !metadata.is_file() => Err(damaged(path, "it is not a regular file")),
        _ => Ok(()),
    }
}

pub fn damaged(path: &Path, problem: impl Into<String>) -> StoreError {
    StoreError::DamagedFile { path: path.to_owned(), problem: problem.into() }
}

/// Replaces a file so that a reader sees the old or the new, and never half of one.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), StoreError> {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{}.new", std::process::id()));
    let _ = fs::remove_file(&name);
    let written = File::create_new(&name).and_then(|file| {
        let (draft, mut out) = (tempfile::TempPath::try_from_path(name)?, io::BufWriter::with_capacity(1 << 16, file));
        write(&mut out).and_then(|()| out.flush()).and_then(|()| Ok(draft.persist(path)?))
    });
    written.map_err(StoreError::writing(path))
}

/// Writes a file that the user named.
pub fn write_named(path: &Path, text: &str) -> Result<(), Error> {
    stream_named(path, |out| out.write_all(text.as_bytes()))
}

/// The same, as it is made.
pub fn stream_named(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    // A link, a device or a named pipe is written through, and not replaced.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let through = |mut out: io::BufWriter<File>| write(&mut out).and_then(|()| out.flush());
        return Ok(File::create(path).map(io::BufWriter::new).and_then(through).map_err(StoreError::writing(path))?);
    }
    // A failure shows in the write.
    let _ = path.parent().map(fs::create_dir_all);
    Ok(write_atomically(path, write)?)
}

/// Writes cases into a file that is not there yet. Without `cases`, it only says whether it could.
pub fn write_cases(path: &Path, cases: Option<&[Value]>) -> Result<(), Error> {
    if path.symlink_metadata().is_ok() {
        return Err(Error::usage(
            format!("{} exists, and viva changes no file of cases", path.display()),
            "choose another -o",
        ));
    }
    let text = match path.extension().and_then(|extension| extension.to_str()) {
        Some("jsonl") => cases.map(|cases| cases.iter().map(|case| json::line_safe(case) + "\n").collect()),
        // JSON is YAML too.
        Some("json" | "yaml" | "yml") => cases.map(|cases| json::pretty(&cases)),
        _ => {
            return Err(Error::usage(
                format!("viva cannot write cases as {}", path.display()),
                "name a .jsonl, .json or .yaml file",
            ));
        }
    };
    text.map_or(Ok(()), |text| write_named(path, &text))
}
