//! When what was written must be synced.

use std::time::{Duration, Instant};

/// Answers that come faster than this share a sync, which costs more than all else that an answer needs.
pub const SPACING: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub struct Syncs {
    is_owed: bool,
    last: Option<Instant>,
}

impl Syncs {
    pub fn owe(&mut self) {
        self.is_owed = true;
    }

    pub fn make(&mut self, now: Instant) {
        *self = Self { is_owed: false, last: Some(now) };
    }

    pub fn is_owed(&self) -> bool {
        self.is_owed
    }

    /// The latest time for the one that is owed.
    pub fn deadline(&self) -> Option<Instant> {
        self.last.filter(|_| self.is_owed).map(|last| last + SPACING)
    }
}
