//! Files and folders that may hold cases, and are not read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Folder, entries, is_among, is_case_folder, is_set_aside, is_trigger_set};
use crate::support::listed;

/// Files that hold cases even at the top of a skill.
const CASE_FILES: [&str; 2] = ["evals.json", "fidelity.jsonl"];

/// Programs, pictures and sound. A file of any other kind may hold cases.
const NEVER_CASES: [&str; 23] = [
    "py", "pyc", "sh", "bash", "ps1", "js", "mjs", "cjs", "ts", "rs", "go", "rb", "java", "png", "jpg", "jpeg", "gif",
    "svg", "webp", "ico", "mp3", "mp4", "wav",
];

pub fn is_case_file(path: &Path) -> bool {
    is_among(path.file_name(), &CASE_FILES)
}

/// What may hold cases in `folder`, apart from `used`, which are real paths of files and folders.
pub fn left_out(folder: &Folder<'_>, used: &HashSet<PathBuf>) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in entries(&folder.path).unwrap_or_default() {
        if is_case_folder(&entry) && entry.is_dir() {
            let files = folder.files_under(&entry).unwrap_or_else(|error| vec![error.path]);
            paths.extend(files.into_iter().filter(|path| may_hold_cases(path.strip_prefix(&entry).unwrap_or(path))));
        } else if is_case_file(&entry) {
            paths.push(entry);
        }
    }
    paths.retain(|path| !path.canonicalize().is_ok_and(|real| real.ancestors().any(|above| used.contains(above))));
    paths.iter().map(|path| folder.label(path)).collect()
}

fn may_hold_cases(path: &Path) -> bool {
    !path.iter().any(|part| is_set_aside(Path::new(part)))
        && !is_among(path.extension(), &NEVER_CASES)
        && !is_among(path.file_stem(), &["readme", "license"])
}

pub fn warning(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| {
        format!(
            "left out, with any cases in them: {}; cases are read from the .jsonl, .json, .yaml, .csv and .tsv files \
             directly in tests/, and from evals/evals.json{}; begin a name with _ to set it aside",
            listed(paths.iter().cloned()),
            if paths.iter().any(|path| is_trigger_set(Path::new(path))) {
                "; trigger sets need --skill-mode catalog"
            } else {
                ""
            }
        )
    })
}
