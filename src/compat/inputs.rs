//! The files that a suite's identity covers.

use std::path::{Path, PathBuf};

use super::catalog::CATALOG;
use crate::suite::{MATERIAL, SKILL, reachable_files, tells_of_cases};
use crate::support::{InputError, digest};

/// Those that stand beside the folder of suites, and bear on every skill.
const SHARED: [&str; 3] = ["routing.json", CATALOG, "ETHICS.md"];

#[derive(Debug, Clone)]
pub struct Inputs {
    /// The folder of suites.
    pub root: PathBuf,
    /// A persona's own folder. A teaching mode has none, since it may read all of the root.
    pub persona: Option<PathBuf>,
}

impl Inputs {
    /// A hash of their names and bytes, as they now are.
    pub fn sha256(&self) -> Result<String, InputError> {
        let mut files = reachable_files(self.persona.as_ref().unwrap_or(&self.root), &self.root, &|path: &Path| {
            !tells_of_cases(path)
        })?;
        files.retain(|(name, _)| {
            let first = name.split('/').next().unwrap_or_default();
            let mut given = [SKILL, "meta.json"].into_iter().chain(MATERIAL.map(|(folder, _)| folder));
            self.persona.is_none() || given.any(|known| known.eq_ignore_ascii_case(first))
        });
        let shared = SHARED.map(|name| (format!("../{name}"), self.root.with_file_name(name)));
        let mut hashes = Vec::new();
        for (name, path) in files.into_iter().chain(shared.into_iter().filter(|(_, path)| path.is_file())) {
            hashes.push((name, digest::of_file(&path).map_err(|error| InputError::unreadable(&path, &error))?));
        }
        Ok(digest::of_json(&hashes))
    }
}
