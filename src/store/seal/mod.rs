//! Hiding an exam's key, and proving a report unchanged. `docs/sealing.md` has the threat model.

mod cipher;
mod exam;
mod signature;

pub use cipher::{Cipher, Derivation, SealError};
pub use exam::{Lockbox, is_sealed_exam, read, seal};
pub use signature::{Signature, Signed};

#[cfg(any(test, feature = "internals"))]
pub use exam::parse;
