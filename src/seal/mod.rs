//! Hiding an exam's key, and proving a report unchanged. `docs/sealing.md` has the threat model.

mod cipher;
mod exam;
mod signature;

pub use cipher::Cipher;
#[cfg(any(test, feature = "internals"))]
pub use exam::parse;
pub use exam::{Lockbox, is_sealed_exam, read, seal};
pub use signature::{Signature, Signed};

#[derive(Debug, thiserror::Error)]
pub enum SealError {
    #[error("the passphrase is wrong, or the sealed exam was changed")]
    Rejected,
    #[error("the seal asks for {0} rounds of key derivation, outside the limits of {min} to {max}", min = cipher::ROUNDS, max = cipher::MOST_ROUNDS)]
    Rounds(u32),
    #[error("the sealed data unpacks to more than the limit of {} MiB", cipher::MOST_UNPACKED / crate::limits::MIB)]
    Oversized,
    #[error("the sealed data cannot be read: {0}")]
    Malformed(String),
    #[error("the sealed key holds `{0}`, which needs a later version than viva {version}", version = env!("CARGO_PKG_VERSION"))]
    Unknown(String),
    #[error("the system gave no random bytes: {0}")]
    NoRandomness(getrandom::Error),
}

impl SealError {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Rejected => "check the passphrase, and use the file as `viva seal` wrote it",
            Self::NoRandomness(_) => "try again",
            Self::Unknown(_) => "upgrade viva",
            _ => "seal the suites again with `viva seal`",
        }
    }
}
