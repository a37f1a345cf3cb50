//! What can go wrong with a run folder.

use std::io;
use std::path::{Path, PathBuf};

use crate::support::{Error, os, shell_path};

/// The version of the run folder and its journal. Format 2 only adds to format 1, which is read as it is.
pub const FORMAT: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} is damaged at line {line}: {problem}", path.display())]
    DamagedLine { path: PathBuf, line: usize, problem: String },
    #[error("{} is damaged: {problem}", path.display())]
    DamagedFile { path: PathBuf, problem: String },
    #[error("{} has format version {version}, and this viva reads versions up to {}", path.display(), FORMAT)]
    Newer { path: PathBuf, version: u32 },
    #[error("{} holds `{name}`, which viva {} does not know, so it would go unchecked; the run was made by {made_by}", path.display(), env!("CARGO_PKG_VERSION"))]
    Unknown { path: PathBuf, name: String, made_by: String },
    #[error("{} is missing, and with it the run's answers", .0.display())]
    NoJournal(PathBuf),
    #[error("cannot write {}: a part of it is too long or too deeply nested to be read back", .0.display())]
    Unstorable(PathBuf),
    #[error("{} holds no run", .0.display())]
    NoRun(PathBuf),
    #[error("{} already holds a run", .0.display())]
    HoldsRun(PathBuf),
    #[error("{} is in the way of a new run", .0.display())]
    InTheWay(PathBuf),
    #[error("{} is locked: another viva is running it", .0.display())]
    Locked(PathBuf),
}

impl StoreError {
    pub fn hint(&self) -> String {
        match self {
            Self::Write { source, .. } if os::is_out_of_room(source) => {
                "make room on the disk; then try again".to_owned()
            }
            Self::Write { .. } => "check the path, and make its folder writable; then try again".to_owned(),
            Self::Unknown { made_by, .. } => {
                format!("upgrade viva: it needs the version that made it, {made_by}, or a later one")
            }
            Self::NoJournal(_) => "restore it from a copy, or start a new run in another folder".to_owned(),
            Self::Unstorable(_) => "split the suites or the rulings into smaller parts".to_owned(),
            Self::Read { .. } => "check the folder and its permissions".to_owned(),
            Self::DamagedLine { line, .. } => format!(
                "the file was left as it is; restore it from a copy or, in a copy of the folder, \
                 keep only the lines above line {line} and resume that"
            ),
            Self::DamagedFile { .. } => "the file was left as it is; restore it from a copy".to_owned(),
            Self::Newer { .. } => "upgrade viva".to_owned(),
            Self::NoRun(_) => "name a run folder (`viva runs` lists them), or start one with `viva run`".to_owned(),
            Self::HoldsRun(path) => {
                format!("go on with `viva resume {}`, or choose another --run-dir", shell_path(path))
            }
            Self::InTheWay(_) => "choose an empty or new folder for --run-dir".to_owned(),
            Self::Locked(_) => "wait for it or stop it; `viva status` and `viva report` work meanwhile".to_owned(),
        }
    }

    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }

    pub(super) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }
}

#[doc(hidden)]
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::new(error.hint(), error)
    }
}
