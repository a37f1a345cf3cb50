//! The runs under `.viva/runs`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{JournalError, RunFolder};

/// Where runs go unless `--run-dir` says otherwise.
pub const RUNS: &str = ".viva/runs";

/// Makes a new folder whose name sorts after those of all earlier runs.
pub(super) fn new_folder() -> Result<PathBuf, JournalError> {
    let runs = Path::new(RUNS);
    fs::create_dir_all(runs).map_err(JournalError::writing(runs))?;
    loop {
        let folder = runs.join(crate::clock::format(crate::clock::now(), "%Y%m%d-%H%M%S-%3f"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder.clone()).map_err(JournalError::writing(&folder)),
        }
    }
}

/// Every run's folder, oldest first.
pub fn all_runs() -> Vec<PathBuf> {
    let folders = fs::read_dir(RUNS).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = folders.filter_map(|folder| Some((RunFolder::created_at(&folder)?, folder))).collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    runs.into_iter().map(|(_, folder)| folder).collect()
}

pub fn latest_run() -> Result<PathBuf, JournalError> {
    all_runs().pop().ok_or_else(|| JournalError::NoRun(RUNS.into()))
}
