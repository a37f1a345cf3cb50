//! Deflate, then XChaCha20-Poly1305 under a key from PBKDF2-HMAC-SHA256, then base64.

use std::io::Read;
use std::num::NonZeroU32;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use ring::pbkdf2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::support::{Error, Secret, json, limits};

pub const ROUNDS: u32 = 600_000;
pub const MOST_ROUNDS: u32 = 10_000_000;
pub const MOST_UNPACKED: usize = 128 * limits::MIB;

const NONCE: usize = 24;

/// How a passphrase becomes a key.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Derivation {
    algorithm: Algorithm,
    rounds: u32,
    salt: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Algorithm {
    #[serde(rename = "pbkdf2-hmac-sha256")]
    Pbkdf2,
}

fn random<const N: usize>() -> Result<[u8; N], SealError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(SealError::NoRandomness)
}

fn malformed(error: impl ToString) -> SealError {
    SealError::Malformed(error.to_string())
}

impl Derivation {
    pub fn fresh() -> Result<Self, SealError> {
        Ok(Self { algorithm: Algorithm::Pbkdf2, rounds: ROUNDS, salt: BASE64.encode(random::<16>()?) })
    }

    pub fn check(&self) -> Result<(), SealError> {
        if (ROUNDS..=MOST_ROUNDS).contains(&self.rounds) { Ok(()) } else { Err(SealError::Rounds(self.rounds)) }
    }

    pub fn key(&self, passphrase: &Secret) -> Result<[u8; 32], SealError> {
        self.check()?;
        // The same words give the same key, however a keyboard composes their accents.
        let passphrase: String = passphrase.expose().nfc().collect();
        let salt = BASE64.decode(&self.salt).map_err(malformed)?;
        let (rounds, mut key) = (NonZeroU32::new(self.rounds).ok_or(SealError::Rounds(self.rounds))?, [0; 32]);
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, &salt, passphrase.as_bytes(), &mut key);
        Ok(key)
    }
}

pub struct Cipher(XChaCha20Poly1305);

impl Cipher {
    pub(super) fn new(derivation: &Derivation, passphrase: &Secret) -> Result<Self, SealError> {
        Ok(Self(XChaCha20Poly1305::new(&derivation.key(passphrase)?.into())))
    }

    /// The result opens only together with the same `context`.
    pub fn hide(&self, value: &impl Serialize, context: &str) -> Result<String, SealError> {
        let (json, mut packed) = (json::compact(value), Vec::new());
        if json.len() > MOST_UNPACKED {
            return Err(SealError::Oversized);
        }
        ZlibEncoder::new(json.as_bytes(), Compression::default()).read_to_end(&mut packed).map_err(malformed)?;
        self.encrypt(&packed, context)
    }

    fn encrypt(&self, packed: &[u8], context: &str) -> Result<String, SealError> {
        let nonce = random::<NONCE>()?;
        let sealed = self
            .0
            .encrypt(&XNonce::from(nonce), Payload { msg: packed, aad: context.as_bytes() })
            .map_err(malformed)?;
        Ok(BASE64.encode([nonce.as_slice(), &sealed].concat()))
    }

    pub fn reveal<T: DeserializeOwned>(&self, hidden: &str, context: &str) -> Result<T, SealError> {
        let bytes = BASE64.decode(hidden).map_err(|_| SealError::Rejected)?;
        let (nonce, sealed) = bytes.split_first_chunk::<NONCE>().ok_or(SealError::Rejected)?;
        let payload = Payload { msg: sealed, aad: context.as_bytes() };
        let packed = self.0.decrypt(&XNonce::from(*nonce), payload).map_err(|_| SealError::Rejected)?;
        // The size is measured first, so that a bomb is refused without being held.
        let unpacked = || ZlibDecoder::new(packed.as_slice()).take(MOST_UNPACKED as u64 + 1);
        if std::io::copy(&mut unpacked(), &mut std::io::sink()).map_err(malformed)? > MOST_UNPACKED as u64 {
            return Err(SealError::Oversized);
        }
        let mut json = Vec::new();
        unpacked().read_to_end(&mut json).map_err(malformed)?;
        json::parse_stored(&json)
            .map_err(|error| json::unknown_name(&error).map_or_else(|| malformed(error), SealError::Unknown))
    }
}

#[doc(hidden)]
impl From<SealError> for Error {
    fn from(error: SealError) -> Self {
        let fix = match error {
            SealError::Rejected => "check the passphrase, and use the file as `viva seal` wrote it",
            SealError::NoRandomness(_) => "try again",
            SealError::Unknown(_) => "upgrade viva",
            _ => "seal the suites again with `viva seal`",
        };
        Self::new(fix, error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cipher() -> Cipher {
        Cipher(XChaCha20Poly1305::new(&[7; 32].into()))
    }

    #[test]
    fn hidden_data_opens_only_in_its_own_context() {
        let hidden = cipher().hide(&"the key", "paper one").unwrap();
        assert_eq!(cipher().reveal::<String>(&hidden, "paper one").unwrap(), "the key");
        assert!(matches!(cipher().reveal::<String>(&hidden, "paper two"), Err(SealError::Rejected)));
        assert_ne!(hidden, cipher().hide(&"the key", "paper one").unwrap(), "each use needs its own nonce");
    }

    #[test]
    fn data_that_unpacks_past_the_limit_is_refused() {
        let (spaces, mut packed) = (std::io::repeat(b' ').take(MOST_UNPACKED as u64 + 1), Vec::new());
        ZlibEncoder::new(spaces, Compression::fast()).read_to_end(&mut packed).unwrap();
        let bomb = cipher().encrypt(&packed, "").unwrap();
        assert!(matches!(cipher().reveal::<String>(&bomb, ""), Err(SealError::Oversized)));
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SealError {
    #[error("the passphrase is wrong, or the sealed exam was changed")]
    Rejected,
    #[error("the seal asks for {0} rounds of key derivation, outside the limits of {min} to {max}", min = ROUNDS, max = MOST_ROUNDS)]
    Rounds(u32),
    #[error("the sealed data unpacks to more than the limit of {} MiB", MOST_UNPACKED / limits::MIB)]
    Oversized,
    #[error("the sealed data cannot be read: {0}")]
    Malformed(String),
    #[error("the sealed key holds `{0}`, which needs a later version than viva {version}", version = env!("CARGO_PKG_VERSION"))]
    Unknown(String),
    #[error("the system gave no random bytes: {0}")]
    NoRandomness(getrandom::Error),
}
