//! Room for more values than should be held in memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{json, os};

/// So much gathers before it is written.
const BLOCK: usize = 256 * 1024;

/// Keeps values in a file without a name. Where there is no such file, as by default, or no room in it, they stay in memory.
#[derive(Debug, Default)]
pub struct Spool(Mutex<Store>);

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
        Self(Mutex::new(Store { folders, ..Store::default() }))
    }

    pub fn put(&self, value: &impl Serialize) -> Spooled {
        let bytes = json::compact(value).into_bytes();
        let Store { folders, file, written, rest } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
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
        json::parse_own(&self.bytes(place))
    }

    fn bytes(&self, Spooled { start, length }: Spooled) -> Vec<u8> {
        let store = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match store.file.as_ref().filter(|_| start < store.written) {
            Some(file) => os::read_at(file, start, length).expect("the disk gives back what it has just been given"),
            None => store.rest[(start - store.written) as usize..][..length].to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_comes_back_from_the_file_and_from_memory_where_no_file_can_be_made() {
        let nowhere = Spool(Mutex::new(Store { folders: vec!["no/such/folder".into()], ..Store::default() }));
        for (spool, is_on_disk) in
            [(Spool::on_disk(Some(Path::new("no/such/folder"))), true), (nowhere, false), (Spool::default(), false)]
        {
            let parts = Vec::from_iter((0..40).map(|part: usize| part.to_string().repeat(part * part * 100)));
            let places = Vec::from_iter(parts.iter().map(|part| spool.put(part)));
            assert_eq!(Vec::from_iter(places.iter().map(|place| spool.get::<String>(*place))), parts);
            assert_eq!(spool.0.lock().unwrap().rest.len() < BLOCK, is_on_disk);
        }
    }
}
