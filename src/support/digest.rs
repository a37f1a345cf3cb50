//! Content identity.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::json;

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The first bytes of that, to find things by.
pub fn short<const N: usize>(bytes: impl AsRef<[u8]>) -> [u8; N] {
    Sha256::digest(bytes).as_chunks().0[0]
}

pub fn as_number(bytes: impl AsRef<[u8]>) -> u64 {
    u64::from_le_bytes(short(bytes))
}

/// The SHA-256 of a file of any size.
pub fn of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    while let length @ 1.. = file.fill_buf()?.len() {
        hasher.update(file.buffer());
        file.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// The SHA-256 of a value's compact JSON.
pub fn of_json(value: &impl Serialize) -> String {
    sha256(json::compact(value))
}

/// [`of_json`] of a list that comes an item at a time.
#[derive(Debug, Default)]
pub struct OfList {
    hasher: Sha256,
    has_items: bool,
}

impl OfList {
    pub fn push(&mut self, item: &impl Serialize) {
        self.hasher.update(if std::mem::replace(&mut self.has_items, true) { "," } else { "[" });
        self.hasher.update(json::compact(item));
    }

    pub fn finish(self) -> String {
        hex::encode(self.hasher.chain_update(if self.has_items { "]" } else { "[]" }).finalize())
    }
}
