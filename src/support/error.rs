//! The one error that leaves the library.

use std::{fmt, io};

use super::{InputError, os};

/// Something that stopped viva. It displays as what is wrong, and [`hint`](Self::hint) says what to do.
#[derive(Debug)]
pub struct Error {
    cause: Box<dyn std::error::Error + Send + Sync>,
    fix: String,
    others: Vec<Self>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot {0}: {1}")]
struct SystemError(&'static str, #[source] io::Error);

impl Error {
    /// What to do about it.
    pub fn hint(&self) -> String {
        self.fix.clone()
    }

    /// What else was found to be wrong at the same time, as in other suites.
    pub fn others(&self) -> &[Self] {
        &self.others
    }

    pub(crate) fn with_others(self, others: Vec<Self>) -> Self {
        Self { others, ..self }
    }

    pub(crate) fn new(fix: impl Into<String>, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { cause: Box::new(cause), fix: fix.into(), others: Vec::new() }
    }

    /// What was asked for cannot be done as it was asked.
    pub(crate) fn usage(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: problem.into().into(), fix: fix.into(), others: Vec::new() }
    }

    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        let fix = "check the disk's space and the limits on open files and processes";
        move |source| Self::new(fix, SystemError(action, source))
    }

    /// The disk is full, so the same command will work later.
    pub(crate) fn is_out_of_room(&self) -> bool {
        self.cause.source().and_then(|source| source.downcast_ref()).is_some_and(os::is_out_of_room)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}

#[doc(hidden)]
impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::new(error.flaw.fix.clone(), error)
    }
}
