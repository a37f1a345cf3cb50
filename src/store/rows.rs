//! A file of rows of numbers, which are read and replaced in place. Each has a checksum of itself and its place.

use std::fs::File;
use std::io;

use crate::support::os;

const WORD: usize = size_of::<u64>();

/// Rows of `N` numbers, from some byte of a file on.
#[derive(Debug, Clone, Copy)]
pub struct Table<const N: usize> {
    pub start: u64,
}

impl<const N: usize> Table<N> {
    const WIDTH: usize = (N + 1) * WORD;

    /// The table that follows so many rows of this one.
    pub fn then<const M: usize>(self, rows: u64) -> Table<M> {
        Table { start: self.place(rows) }
    }

    fn place(self, row: u64) -> u64 {
        self.start.saturating_add(row.saturating_mul(Self::WIDTH as u64))
    }

    pub fn encode(self, row: u64, numbers: [u64; N]) -> Vec<u8> {
        let mut bytes = numbers.map(u64::to_le_bytes).concat();
        // Never zero, which is what a write that was lost leaves.
        bytes.extend((self.place(row) << 33 | 1 << 32 | u64::from(crc32fast::hash(&bytes))).to_le_bytes());
        bytes
    }

    /// `None` if it is not there, or not as it was written.
    pub fn get(self, file: &File, row: u64) -> Option<[u64; N]> {
        let bytes = os::read_at(file, self.place(row), Self::WIDTH).ok()?;
        let numbers = std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        (self.encode(row, numbers) == bytes).then_some(numbers)
    }

    pub fn set(self, file: &File, row: u64, numbers: [u64; N]) -> io::Result<()> {
        os::write_at(file, self.place(row), &self.encode(row, numbers))
    }
}
