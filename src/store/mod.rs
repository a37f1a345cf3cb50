//! The run folder: what is asked, written once, and the journal of all that happened since.
//! `docs/run-folder.md` specifies the format.

mod error;
mod files;
mod folder;
mod frame;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod index;
mod journal;
mod judged;
mod lock;
mod rows;
mod runs;
pub mod seal;
mod seats;
mod step;
#[cfg(test)]
mod tests;

pub use error::{FORMAT, StoreError};
pub use files::{REPORT, damaged, refuse_link, stream_named, write_atomically, write_cases, write_named};
pub use folder::{Draft, RUNS, RunFolder, StoredKey};
pub use journal::Journal;
pub use judged::Judged;
pub use lock::{Hold, Lock};
pub use runs::{all_runs, latest_run, runs_in};
pub use seal::{Cipher, Lockbox, Signature, Signed, is_sealed_exam};
pub use seats::Seats;

#[cfg(any(test, feature = "internals"))]
pub use fuzzing::{read_records, with_checksums};
