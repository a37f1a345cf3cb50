//! The run folder: what is asked, written once, and the journal of all that happened since.
//! `docs/run-folder.md` specifies the format.

mod error;
mod folder;
mod frame;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod lock;
mod log;
mod runs;
#[cfg(test)]
mod tests;

pub use error::JournalError;
pub use folder::{Draft, RunFolder, StoredKey, write_atomically};
#[cfg(any(test, feature = "internals"))]
pub use fuzzing::{read_records, with_checksums};
pub use lock::Hold;
pub use log::Journal;
pub use runs::{RUNS, all_runs, latest_run};

/// The version of the run folder and its journal. Format 2 only adds to format 1, which is read as it is.
const FORMAT: u32 = 2;

const REPORT: &str = "report.json";
