//! Each seat's history, read from the journal when it is asked for, so that no more than one need be in memory.

use std::fs::File;
use std::path::PathBuf;

use super::StoreError;
use super::journal::{self, Line};
use crate::exam::{Billing, SeatHistory, Seating};

#[derive(Debug)]
pub struct Seats {
    file: File,
    path: PathBuf,
    /// By the seat's position, and then oldest first.
    lines: Vec<(u32, Line)>,
    /// Each session's first byte, and what its requests cost.
    sessions: Vec<(u64, Billing)>,
}

impl Seats {
    pub(super) fn new(
        path: PathBuf,
        mut lines: Vec<(u32, Line)>,
        sessions: Vec<(u64, Billing)>,
    ) -> Result<Self, StoreError> {
        lines.sort_unstable_by_key(|(position, line)| (*position, line.start));
        Ok(Self { file: File::open(&path).map_err(StoreError::reading(&path))?, path, lines, sessions })
    }

    pub fn get(&self, seating: &Seating, position: usize) -> Result<SeatHistory, StoreError> {
        let from_there = &self.lines[self.lines.partition_point(|(own, _)| (*own as usize) < position)..];
        let (mut seat, unbilled) = (SeatHistory::default(), Billing::default());
        for &(_, line) in from_there.iter().take_while(|(own, _)| *own as usize == position) {
            let session = self.sessions[..self.sessions.partition_point(|(start, _)| *start < line.start)].last();
            let billing = session.map_or(&unbilled, |(_, billing)| billing);
            seat.add(journal::entry_at(&self.file, &self.path, line)?.event, seating.tools(position), billing);
        }
        Ok(seat)
    }
}
