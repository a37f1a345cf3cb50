//! Who may write to a run. The system releases these locks when their holder dies.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;

use super::{StoreError, refuse_link};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// For a whole session. Everyone else is refused at once.
    Engine,
    /// For one step. Everyone else waits.
    Step,
}

#[derive(Debug)]
pub struct Lock {
    _held: File,
}

impl Lock {
    /// The engine's lock is only ever tried in one's turn, so finding it taken always means an
    /// engine, and never another step that is just looking.
    pub fn take(folder: &Path, hold: Hold) -> Result<Self, StoreError> {
        let turn = Self::turn(folder)?;
        let path = folder.join("engine.lock");
        let engine = open(&path)?;
        match engine.try_lock() {
            Ok(()) if hold == Hold::Engine => Ok(Self { _held: engine }),
            Ok(()) => Ok(turn),
            Err(TryLockError::WouldBlock) => Err(StoreError::Locked(folder.to_owned())),
            Err(TryLockError::Error(source)) => Err(StoreError::Write { path, source }),
        }
    }

    pub fn turn(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join("turn.lock");
        let file = open(&path)?;
        file.lock().map_err(StoreError::writing(&path))?;
        Ok(Self { _held: file })
    }
}

fn open(path: &Path) -> Result<File, StoreError> {
    refuse_link(path)?;
    OpenOptions::new().create(true).append(true).open(path).map_err(StoreError::writing(path))
}
