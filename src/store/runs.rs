//! The runs under `.viva/runs`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{RUNS, RunFolder, StoreError};

/// Every run's folder, oldest first.
pub fn all_runs() -> Vec<PathBuf> {
    runs_in(Path::new(RUNS))
}

/// The same inside any folder.
pub fn runs_in(folder: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = folders.filter_map(|folder| Some((RunFolder::created_at(&folder)?, folder))).collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    runs.into_iter().map(|(_, folder)| folder).collect()
}

pub fn latest_run() -> Result<PathBuf, StoreError> {
    all_runs().pop().ok_or_else(|| StoreError::NoRun(RUNS.into()))
}
