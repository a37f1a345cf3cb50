//! The one error that leaves the library.

use std::io;

use crate::candidate::provider::SetupError;
use crate::input::InputError;
use crate::journal::JournalError;
use crate::report::GateError;
use crate::seal::SealError;

/// Something that stopped viva. It displays as what is wrong, and [`hint`](Self::hint) says what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Kind>);

#[derive(Debug, thiserror::Error)]
enum Kind {
    #[error(transparent)]
    Input(InputError),
    #[error(transparent)]
    Journal(JournalError),
    #[error(transparent)]
    Seal(SealError),
    #[error(transparent)]
    Setup(SetupError),
    #[error(transparent)]
    Gate(GateError),
    #[error("{problem}")]
    Usage { problem: String, fix: String },
    #[error("cannot {action}: {source}")]
    System { action: &'static str, source: io::Error },
}

impl Error {
    /// What to do about it.
    pub fn hint(&self) -> String {
        match &*self.0 {
            Kind::Input(error) => error.flaw.fix.clone(),
            Kind::Journal(error) => error.hint(),
            Kind::Seal(error) => error.hint().to_owned(),
            Kind::Setup(error) => error.hint(),
            Kind::Gate(GateError::Sealed) => "give the passphrase, or leave the gate to the exam's owner".to_owned(),
            Kind::Gate(GateError::NoCases { .. }) => "name a test type that has cases, or drop the gate".to_owned(),
            Kind::Usage { fix, .. } => fix.clone(),
            Kind::System { .. } => "check the disk's space and the limits on open files and processes".to_owned(),
        }
    }

    /// The disk is full, so the same command will work later.
    pub(crate) fn is_out_of_room(&self) -> bool {
        matches!(&*self.0, Kind::Journal(JournalError::Write { source, .. }) | Kind::System { source, .. } if crate::os::is_out_of_room(source))
    }

    /// What was asked for cannot be done as it was asked.
    pub(crate) fn usage(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(Box::new(Kind::Usage { problem: problem.into(), fix: fix.into() }))
    }

    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self(Box::new(Kind::System { action, source }))
    }
}

macro_rules! wraps {
    ($($variant:ident: $source:ty),*) => {$(
        #[doc(hidden)]
        impl From<$source> for Error {
            fn from(source: $source) -> Self {
                Self(Box::new(Kind::$variant(source)))
            }
        }
    )*};
}

wraps!(Input: InputError, Journal: JournalError, Seal: SealError, Setup: SetupError, Gate: GateError);
