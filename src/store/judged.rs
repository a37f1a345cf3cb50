//! What each judge has ruled, under `.viva/judged`. It is a cache: without it, those rulings are paid for again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{StoreError, refuse_link};
use crate::support::json;

const FOLDER: &str = ".viva/judged";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Line<K, V> {
    version: u32,
    finding_sha256: K,
    vote: V,
}

/// One judge's file.
pub struct Judged(PathBuf);

impl Judged {
    pub fn of(judge_sha256: &str) -> Self {
        Self(Path::new(FOLDER).join(format!("{judge_sha256:.16}.jsonl")))
    }

    /// Oldest first. A line that is torn, or of another version, is passed over.
    pub fn read<V: DeserializeOwned>(&self) -> impl Iterator<Item = (String, V)> {
        let file = refuse_link(&self.0).ok().and_then(|()| File::open(&self.0).ok());
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        let read = lines.filter_map(|line| serde_json::from_slice::<Line<String, V>>(&line).ok());
        read.filter(|line| line.version == VERSION).map(|line| (line.finding_sha256, line.vote))
    }

    pub fn add<V: Serialize>(&self, votes: &[(String, V)]) -> Result<(), StoreError> {
        if votes.is_empty() {
            return Ok(());
        }
        // The line break comes first, to end a line that was torn.
        let line = |(finding_sha256, vote): &(String, V)| {
            format!("\n{}", json::compact(&Line { version: VERSION, finding_sha256, vote }))
        };
        let text = votes.iter().map(line).collect::<String>() + "\n";
        refuse_link(&self.0)?;
        let file = fs::create_dir_all(FOLDER).and_then(|()| File::options().append(true).create(true).open(&self.0));
        file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(StoreError::writing(&self.0))
    }
}
