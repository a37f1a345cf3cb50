//! What is known of an exam's key.

use std::fmt;
use std::sync::Arc;

use crate::exam::Paper;
use crate::grade::Key;
use crate::store::{Cipher, Lockbox, StoredKey};
use crate::support::{Error, PASSPHRASE, Secret, secret};

pub enum Access {
    Open(Key),
    Unsealed(Key, Cipher),
    Sealed(Lockbox),
}

impl Access {
    pub fn to(key: StoredKey) -> Arc<Self> {
        Arc::new(match key {
            StoredKey::Open(key) => Self::Open(key),
            StoredKey::Sealed(lockbox) => Self::Sealed(lockbox),
        })
    }

    pub fn unseal(self: Arc<Self>, paper: &Paper, passphrase: &str) -> Result<Arc<Self>, Error> {
        let Self::Sealed(lockbox) = &*self else { return Ok(self) };
        let (key, cipher) = lockbox.open(paper, &Secret::required(passphrase)?)?;
        Ok(Arc::new(Self::Unsealed(key, cipher)))
    }

    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Open(key) | Self::Unsealed(key, _) => Some(key),
            Self::Sealed(_) => None,
        }
    }

    /// Refuses what only the key's holder can do.
    pub fn require_key(&self) -> Result<&Key, Error> {
        let fix = format!("set {PASSPHRASE}, or give --passphrase-file");
        self.key().ok_or_else(|| Error::usage("the exam is sealed, and this needs its passphrase", fix))
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(secret::REDACTED)
    }
}
