//! The sealed exam: one JSON file with an open paper and a locked key.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cipher, Derivation, SealError};
use crate::exam::{Paper, SystemPrompt};
use crate::grade::Key;
use crate::support::{Flaw, InputError, Secret, digest, input, json, limits};

/// Format 2 only adds to the paper and the key. Format 1's readers would pass over what it adds.
const VERSION: u32 = 2;

/// The file's first key, by which it is known whatever its name.
const MARK: &str = "viva_sealed_exam";

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SealedExam {
    viva_sealed_exam: u32,
    paper: Paper,
    lockbox: Lockbox,
    /// Shows accidental damage to someone who has no passphrase. It proves nothing more.
    checksum: String,
}

#[derive(Deserialize)]
struct Versioned {
    viva_sealed_exam: u32,
}

/// The encrypted key.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lockbox {
    derivation: Derivation,
    xchacha20poly1305: String,
}

/// The paper is the cipher's associated data, so the key opens only beside the very same paper.
fn context(paper: &Paper) -> String {
    format!("viva sealed exam 1 {}", digest::of_json(paper))
}

impl Lockbox {
    /// The key, and the cipher for whatever else must stay hidden with it.
    pub fn open(&self, paper: &Paper, passphrase: &Secret) -> Result<(Key, Cipher), SealError> {
        let cipher = Cipher::new(&self.derivation, passphrase)?;
        let key: Key = cipher.reveal(&self.xchacha20poly1305, &context(paper))?;
        if key.fits(paper) {
            Ok((key, cipher))
        } else {
            Err(SealError::Malformed("the key does not fit the paper".to_owned()))
        }
    }
}

/// The text of a sealed exam.
pub fn seal(paper: Paper, key: &Key, passphrase: &Secret) -> Result<String, SealError> {
    let derivation = Derivation::fresh()?;
    let xchacha20poly1305 = Cipher::new(&derivation, passphrase)?.hide(key, &context(&paper))?;
    let lockbox = Lockbox { derivation, xchacha20poly1305 };
    let checksum = digest::of_json(&(&paper, &lockbox));
    Ok(json::pretty(&SealedExam { viva_sealed_exam: VERSION, paper, lockbox, checksum }))
}

pub fn is_sealed_exam(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read =
        path.is_file() && std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok();
    // Without its NULs, UTF-16 has the mark too.
    head.retain(|&byte| byte != 0);
    is_read
        && (path.extension().is_some_and(|extension| extension == "viva")
            || memchr::memmem::find(&head, format!("\"{MARK}\"").as_bytes()).is_some())
}

pub fn read(path: &Path) -> Result<(Paper, Lockbox), InputError> {
    parse(&input::read_text(path, limits::FILE)?.text).map_err(|flaw| flaw.in_file(path))
}

pub fn parse(text: &str) -> Result<(Paper, Lockbox), Flaw> {
    const FIX: &str = "use the file as `viva seal` wrote it, or seal the suites again";
    let Versioned { viva_sealed_exam: version } =
        serde_json::from_str(text).map_err(|error| Flaw::json(&error, FIX))?;
    if !(1..=VERSION).contains(&version) {
        return Err(Flaw::new(
            format!("is a sealed exam of format {version}, and this viva reads formats up to {VERSION}"),
            "upgrade viva",
        ));
    }
    let SealedExam { mut paper, lockbox, checksum, .. } =
        json::parse_stored(text.as_bytes()).map_err(|error| Flaw::json(&error, FIX))?;
    lockbox.derivation.check().map_err(|error| Flaw::new(error.to_string(), FIX))?;
    // A tool that rewrites JSON may spell the same text with other escapes.
    paper.prompts = paper.prompts.iter().map(|prompt| SystemPrompt::new(&prompt.text())).collect();
    if checksum != digest::of_json(&(&paper, &lockbox)) || !paper.is_sound() {
        return Err(Flaw::new("was changed after it was sealed", FIX));
    }
    Ok((paper, lockbox))
}
