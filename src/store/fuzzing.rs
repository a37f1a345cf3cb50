//! A journal in memory, for the fuzz target.

use std::path::Path;

use super::{StoreError, frame, journal};
use crate::exam::{Entry, Misfit};

const RUN: &str = "fuzz";

/// A journal of those lines that are JSON objects. A fuzzer cannot guess checksums.
pub fn with_checksums(lines: &[u8]) -> Vec<u8> {
    let mut journal = journal::first_line(RUN);
    let objects = lines
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<serde_json::Map<_, _>>(line).ok());
    objects
        .fold(frame::verify(&journal, 0).unwrap_or_default(), |crc, object| frame::write(&mut journal, &object, crc));
    journal
}

pub fn read_records(journal: &[u8], mut visit: impl FnMut(Entry) -> Result<(), Misfit>) -> Result<(), StoreError> {
    journal::read(journal, (Path::new(RUN), RUN), Default::default(), |entry, _| visit(entry)).map(drop)
}
