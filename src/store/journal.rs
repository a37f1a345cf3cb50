//! Reading the journal, and appending to it.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FORMAT, Lock, REPORT, StoreError, damaged, frame};
use crate::exam::{Entry, Misfit, Record};
use crate::support::{clock, json, limits, os};

/// The first line. It binds the journal to its folder.
#[derive(Debug, Serialize, Deserialize)]
struct Header {
    version: u32,
    run: String,
}

/// Where the whole records end, and what follows them.
#[derive(Debug, Default)]
pub(super) struct End {
    length: u64,
    crc: u32,
    lacks_newline: bool,
    /// The part of a line that a killed process left. It was never acknowledged.
    torn: Vec<u8>,
}

impl End {
    pub fn after(length: u64, crc: u32) -> Self {
        Self { length, crc, ..Self::default() }
    }
}

/// Where a record is.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub start: u64,
    pub length: u32,
    /// The checksum of the line before it.
    pub follows: u32,
}

/// Reads a record again.
pub(super) fn entry_at(file: &File, path: &Path, line: Line) -> Result<Entry, StoreError> {
    let length = limits::RECORD.min(line.length as usize);
    let bytes = os::read_at(file, line.start, length).map_err(StoreError::reading(path))?;
    let entry = frame::verify(&bytes, line.follows).and_then(|_| json::parse_stored(&bytes).ok());
    entry.ok_or_else(|| damaged(path, "it was changed while it was read"))
}

pub(super) fn first_line(run: &str) -> Vec<u8> {
    let mut line = Vec::new();
    frame::write(&mut line, &Header { version: FORMAT, run: run.to_owned() }, 0);
    line
}

/// Adds `entries` to the journal in `out`, whose last checksum is `crc`, and returns the new one.
/// `None` if one of them could not be read back.
pub(super) fn write_lines(out: &mut Vec<u8>, entries: impl IntoIterator<Item = Entry>, crc: u32) -> Option<u32> {
    entries.into_iter().try_fold(crc, |crc, entry| {
        let start = out.len();
        let crc = frame::write(out, &entry, crc);
        (out.len() - start <= limits::RECORD && !json::is_deeper_than(&out[start..], limits::STORED_DEPTH))
            .then_some(crc)
    })
}

/// Gives every whole record to `visit`, one at a time. `source` begins at `end`, and lines are counted from there.
pub(super) fn read(
    source: impl Read,
    (path, run): (&Path, &str),
    mut end: End,
    mut visit: impl FnMut(Entry, Line) -> Result<(), Misfit>,
) -> Result<End, StoreError> {
    let (mut reader, mut bytes) = (BufReader::with_capacity(1 << 16, source), Vec::new());
    for line in 1.. {
        let damaged = |problem: String| StoreError::DamagedLine { path: path.to_owned(), line, problem };
        bytes.clear();
        let mut bounded = (&mut reader).take(limits::RECORD as u64);
        if bounded.read_until(b'\n', &mut bytes).map_err(StoreError::reading(path))? == 0 {
            break;
        }
        let terminated = bytes.ends_with(b"\n");
        let header = (end.length == 0).then(|| serde_json::from_slice::<Header>(&bytes).ok()).flatten();
        if let Some(Header { version, .. }) = header.as_ref().filter(|header| header.version > FORMAT) {
            return Err(StoreError::Newer { path: path.to_owned(), version: *version });
        }
        let Some(crc) = frame::verify(&bytes, end.crc) else {
            if terminated || bounded.limit() == 0 || frame::overruns(&bytes, end.crc) {
                return Err(damaged("the line was changed, or one above it was removed".to_owned()));
            }
            end.torn = bytes;
            break;
        };
        if end.length > 0 {
            let entry = json::parse_stored(&bytes).map_err(|error| match json::unknown_name(&error) {
                Some(name) => StoreError::Unknown { path: path.to_owned(), name, made_by: "a later viva".to_owned() },
                None => damaged(json::complaint(&error)),
            })?;
            let place = Line { start: end.length, length: bytes.len() as u32, follows: end.crc };
            visit(entry, place).map_err(|misfit| damaged(misfit.to_string()))?;
        } else if header.is_none_or(|header| header.run != run) {
            return Err(damaged("this is another run's journal".to_owned()));
        }
        end = End { length: end.length + bytes.len() as u64, crc, lacks_newline: !terminated, torn: Vec::new() };
        if !terminated {
            break;
        }
    }
    Ok(end)
}

/// The right to append to a run.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
    length: u64,
    crc: u32,
    /// The same two, at the last sync.
    synced: (u64, u32),
    _lock: Lock,
}

impl Journal {
    /// Reads the journal through `visit`, and mends a torn end.
    pub(super) fn open(
        path: PathBuf,
        run: &str,
        lock: Lock,
        mut visit: impl FnMut(Entry) -> Result<(), Misfit>,
    ) -> Result<Self, StoreError> {
        let mut journal = Self::at(path, End::default(), lock)?;
        let End { length, crc, lacks_newline, torn } =
            read(&journal.file, (&journal.path, run), End::default(), |entry, _| visit(entry))?;
        (journal.length, journal.crc, journal.synced) = (length, crc, (length, crc));
        if !torn.is_empty() {
            journal.set_aside(&torn)?;
        }
        if length == 0 {
            let header = first_line(run);
            journal.write_bytes(&header, frame::verify(&header, 0).unwrap_or_default())?;
        } else if lacks_newline {
            journal.write_bytes(b"\n", crc)?;
        }
        // It matters even with nothing written: a killed writer may not have got to its own.
        journal.sync().map(|()| journal)
    }

    /// For a caller that knows where it ends.
    pub(super) fn at(path: PathBuf, End { length, crc, .. }: End, lock: Lock) -> Result<Self, StoreError> {
        let file = OpenOptions::new().read(true).append(true).open(&path).map_err(StoreError::writing(&path))?;
        Ok(Self { file, path, length, crc, synced: (length, crc), _lock: lock })
    }

    /// Gives the records after `end` to `visit`, and returns the journal's length and its last checksum.
    pub(super) fn read_on(
        &self,
        run: &str,
        end: End,
        visit: &mut dyn FnMut(&Record, Line),
    ) -> Result<(u64, u32), StoreError> {
        (&self.file).seek(SeekFrom::Start(end.length)).map_err(StoreError::reading(&self.path))?;
        let end = read(&self.file, (&self.path, run), end, |entry, line| {
            visit(&entry.event, line);
            Ok(())
        })?;
        let is_whole = end.torn.is_empty() && !end.lacks_newline;
        is_whole.then_some((end.length, end.crc)).ok_or_else(|| damaged(&self.path, "its last line is torn"))
    }

    fn set_aside(&mut self, torn: &[u8]) -> Result<(), StoreError> {
        // A courtesy, so a full disk must not stop the recovery.
        let scraps = OpenOptions::new()
            .create_new(true)
            .write(true)
            .open(self.path.with_file_name(format!("torn-{}.txt", self.length)));
        let _ = scraps.and_then(|mut scraps| scraps.write_all(torn));
        self.file.set_len(self.length).map_err(StoreError::writing(&self.path))
    }

    /// Returns once the records are on disk. One sync serves them all.
    pub fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        if records.is_empty() {
            return Ok(());
        }
        self.write(records).and_then(|()| self.sync())
    }

    /// From here on the records outlast a kill, though not yet a power cut.
    pub fn write(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        let (at, mut bytes) = (clock::now(), Vec::new());
        let crc = write_lines(&mut bytes, records.into_iter().map(|event| Entry { at, event }), self.crc);
        let crc = crc.ok_or_else(|| StoreError::Unstorable(self.path.clone()))?;
        if self.length == self.synced.0 {
            // A saved report is about to be out of date. Usually there is none, and only the lock's holder saves one.
            let _ = std::fs::remove_file(self.path.with_file_name(REPORT));
        }
        self.write_bytes(&bytes, crc)
    }

    fn write_bytes(&mut self, bytes: &[u8], crc: u32) -> Result<(), StoreError> {
        self.file.write_all(bytes).map_err(|error| self.fall_back_to((self.length, self.crc), error))?;
        (self.length, self.crc) = (self.length + bytes.len() as u64, crc);
        Ok(())
    }

    pub fn sync(&mut self) -> Result<(), StoreError> {
        self.file.sync_data().map_err(|error| self.fall_back_to(self.synced, error))?;
        self.synced = (self.length, self.crc);
        Ok(())
    }

    fn fall_back_to(&mut self, end: (u64, u32), source: io::Error) -> StoreError {
        (self.length, self.crc) = end;
        // If this fails too, the next reader sees a torn line.
        let _ = self.file.set_len(self.length);
        StoreError::Write { path: self.path.clone(), source }
    }
}
