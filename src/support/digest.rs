//! Content identity.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::json;

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a value's compact JSON.
pub fn of_json(value: &impl Serialize) -> String {
    sha256(json::compact(value))
}
