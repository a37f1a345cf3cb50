//! A signature over a report, the exam's identity and its answers.

use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::{Derivation, SealError};
use crate::support::{Secret, json, secret};

const VERSION: u32 = 1;

/// What a signature vouches for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signed {
    /// The report file's bytes.
    pub report_sha256: String,
    pub exam_sha256: String,
    /// Every answer, with the case and turn that it is credited to.
    pub answers_sha256: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    viva_signature: u32,
    pub signed: Signed,
    /// The secret may be a passphrase, so guesses at it must be slow.
    derivation: Derivation,
    hmac_sha256: String,
}

fn mac(signed: &Signed, derivation: &Derivation, secret: &Secret) -> Result<Hmac<Sha256>, SealError> {
    let message = format!("viva signature {VERSION} {}", json::compact(signed));
    Ok(secret::mac(&derivation.key(secret)?, message.as_bytes()))
}

impl Signature {
    pub fn new(signed: Signed, secret: &Secret) -> Result<Self, SealError> {
        let derivation = Derivation::fresh()?;
        let hmac_sha256 = hex::encode(mac(&signed, &derivation, secret)?.finalize().into_bytes());
        Ok(Self { viva_signature: VERSION, signed, derivation, hmac_sha256 })
    }

    /// Whether a holder of `secret` made it as it stands. The tags are compared in constant time.
    pub fn is_genuine(&self, secret: &Secret) -> Result<bool, SealError> {
        if self.viva_signature != VERSION {
            return Err(SealError::Malformed(format!(
                "this viva reads signatures of format {VERSION}, not {}",
                self.viva_signature
            )));
        }
        let tag = hex::decode(&self.hmac_sha256).unwrap_or_default();
        Ok(mac(&self.signed, &self.derivation, secret)?.verify_slice(&tag).is_ok())
    }
}
