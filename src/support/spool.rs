//! Room for more values than should be held in memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use chacha20poly1305::ChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{json, os};

/// So much gathers before it is written.
const BLOCK: usize = 256 * 1024;

/// Keeps values in a file without a name. Where there is no such file, as by default, or no room in it, they stay in memory.
#[derive(Debug, Default)]
pub struct Spool {
    store: Mutex<Store>,
    secrecy: Option<Secrecy>,
}

/// A key that only this process ever has, and how many values it has hidden.
struct Secrecy(ChaCha20Poly1305, AtomicU64);

impl std::fmt::Debug for Secrecy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secrecy")
    }
}

impl Secrecy {
    const NONCE: usize = 12;

    fn hide(&self, bytes: &[u8]) -> Vec<u8> {
        let mut nonce = [0; Self::NONCE];
        nonce[..8].copy_from_slice(&self.1.fetch_add(1, Ordering::Relaxed).to_le_bytes());
        [&nonce[..], &self.0.encrypt(&nonce.into(), bytes).expect("a case is far below the cipher's limit")].concat()
    }

    fn reveal(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (nonce, hidden) = bytes.split_first_chunk::<{ Self::NONCE }>()?;
        self.0.decrypt(nonce.into(), hidden).ok()
    }
}

const GIVEN_BACK: &str = "the disk gives back what it has just been given";

#[derive(Debug, Default)]
struct Store {
    /// Where the file may be made, the best first.
    folders: Vec<PathBuf>,
    file: Option<File>,
    written: u64,
    rest: Vec<u8>,
}

/// Where a value is in its spool.
#[derive(Debug, Clone, Copy)]
pub struct Spooled {
    start: u64,
    length: usize,
}

impl Spool {
    /// One that is in `folder` if it can be, and else among the system's temporary files, which may be in memory too.
    pub fn on_disk(folder: Option<&Path>) -> Self {
        let folders = folder.map(Path::to_owned).into_iter().chain([std::env::temp_dir()]).collect();
        Self { store: Mutex::new(Store { folders, ..Store::default() }), secrecy: None }
    }

    /// The same, with all encrypted. Without a random key, all stays in memory.
    pub fn encrypted(folder: Option<&Path>) -> Self {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_or_else(
            |_| Self::default(),
            |()| Self {
                secrecy: Some(Secrecy(ChaCha20Poly1305::new(&key.into()), AtomicU64::new(0))),
                ..Self::on_disk(folder)
            },
        )
    }

    pub fn put(&self, value: &impl Serialize) -> Spooled {
        let bytes = json::compact(value).into_bytes();
        let bytes = self.secrecy.as_ref().map(|secrecy| secrecy.hide(&bytes)).unwrap_or(bytes);
        let Store { folders, file, written, rest } = &mut *self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let spooled = Spooled { start: *written + rest.len() as u64, length: bytes.len() };
        rest.extend_from_slice(&bytes);
        if rest.len() >= BLOCK && !folders.is_empty() {
            *file = file.take().or_else(|| folders.iter().find_map(|folder| tempfile::tempfile_in(folder).ok()));
            if file.as_ref().is_some_and(|file| os::write_at(file, *written, rest).is_ok()) {
                *written += rest.len() as u64;
                rest.clear();
            } else {
                folders.clear();
            }
        }
        spooled
    }

    /// `T` must be the type that was put there.
    pub fn get<T: DeserializeOwned>(&self, place: Spooled) -> T {
        let bytes = self.bytes(place);
        json::parse_own(
            &self.secrecy.as_ref().map(|secrecy| secrecy.reveal(&bytes).expect(GIVEN_BACK)).unwrap_or(bytes),
        )
    }

    fn bytes(&self, Spooled { start, length }: Spooled) -> Vec<u8> {
        let store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        match store.file.as_ref().filter(|_| start < store.written) {
            Some(file) => os::read_at(file, start, length).expect(GIVEN_BACK),
            None => store.rest[(start - store.written) as usize..][..length].to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_comes_back_from_the_file_and_from_memory_where_no_file_can_be_made() {
        let store = Mutex::new(Store { folders: vec!["no/such/folder".into()], ..Store::default() });
        for (spool, is_on_disk) in [
            (Spool::on_disk(Some(Path::new("no/such/folder"))), true),
            (Spool::encrypted(None), true),
            (Spool { store, secrecy: None }, false),
            (Spool::default(), false),
        ] {
            let parts = Vec::from_iter((0..40).map(|part: usize| part.to_string().repeat(part * part * 100)));
            let places = Vec::from_iter(parts.iter().map(|part| spool.put(part)));
            assert_eq!(Vec::from_iter(places.iter().map(|place| spool.get::<String>(*place))), parts);
            assert_eq!(spool.store.lock().unwrap().rest.len() < BLOCK, is_on_disk);
        }
    }

    #[test]
    fn an_encrypted_file_shows_no_value_nor_that_two_are_the_same() {
        let value = "the key ".repeat(BLOCK / 8);
        for (spool, is_plain) in [(Spool::on_disk(None), true), (Spool::encrypted(None), false)] {
            let [one, other] = [(); 2].map(|()| spool.bytes(spool.put(&value)));
            assert!(spool.store.lock().unwrap().rest.is_empty());
            assert_eq!(memchr::memmem::find(&one, b"the key").is_some(), is_plain);
            assert_eq!(one[100..200] == other[100..200], is_plain);
        }
    }
}
