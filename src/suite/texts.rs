//! Reading a suite's material and its sources' full texts into the library.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Folder, MATERIAL, SKILL, entry_called, text_of, text_within};
use crate::compat::skills::opens_siblings;
use crate::grade::{Document, Library, SYSTEM_PROMPT, Sources};
use crate::support::{Flaw, InputError, MIB, digest, input, limits, listed, memory_allows};

/// Fills a library, a suite at a time.
#[derive(Debug, Default)]
pub struct Librarian {
    pub library: Library,
    pub warnings: Vec<String>,
    /// The positions of each skill's documents, by its real path.
    read: HashMap<PathBuf, Vec<usize>>,
    bytes: usize,
}

impl Librarian {
    /// Adds the next suite's documents, and notes in its `sources` which full texts it has.
    pub fn add_suite(
        &mut self,
        skill: Option<&Folder<'_>>,
        system_prompt: Option<&str>,
        sources: &mut Sources,
    ) -> Result<(), InputError> {
        let mut positions = Vec::new();
        if let Some(folder) = skill {
            let siblings = if opens_siblings(folder)? { folder.siblings()? } else { Vec::new() };
            for folder in std::iter::once(folder).chain(&siblings) {
                positions.extend(self.add_skill(folder, sources.quotations)?);
            }
        }
        positions.extend(system_prompt.map(|text| self.shelve(Document::material(SYSTEM_PROMPT, text))));
        positions.sort_unstable();
        positions.dedup();
        let full = positions.iter().map(|&position| &self.library.documents[position]);
        let hashes: Vec<_> = full.filter_map(|text| Some((text.work.as_ref()?, digest::sha256(&*text.text)))).collect();
        sources.texts_sha256 = (!hashes.is_empty()).then(|| digest::of_json(&hashes));
        self.library.suites.push(positions);
        Ok(())
    }

    fn add_skill(&mut self, folder: &Folder<'_>, is_needed: bool) -> Result<Vec<usize>, InputError> {
        let real = folder.path.canonicalize().unwrap_or_default();
        if let Some(positions) = self.read.get(&real) {
            return Ok(positions.clone());
        }
        let mut documents = material(folder)?;
        for (work, path) in &folder.meta()?.texts {
            match self.full_text(folder, work, path) {
                Ok(parts) => documents.extend(parts),
                Err(error) if is_needed => return Err(error),
                // Other tools may keep something else under that key.
                Err(error) => self.warnings.push(format!("{}: {}", folder.label(&error.path), error.flaw.problem)),
            }
        }
        let positions: Vec<usize> = documents.into_iter().map(|document| self.shelve(document)).collect();
        self.read.insert(real, positions.clone());
        Ok(positions)
    }

    fn shelve(&mut self, document: Document) -> usize {
        let documents = &mut self.library.documents;
        documents.last().filter(|last| **last == document).is_none().then(|| documents.push(document));
        documents.len() - 1
    }

    fn full_text(&mut self, folder: &Folder<'_>, work: &str, path: &str) -> Result<Vec<Document>, InputError> {
        let unusable = |problem: &str, fix: &str| {
            let path = crate::support::excerpt(path, 80);
            Flaw::new(format!("the `text` of {work}, `{path}`, {problem}"), fix).in_file(folder.path.join("meta.json"))
        };
        let outside = |error: InputError| match folder.path.join(path).exists() {
            true => unusable("leads outside the suite", &error.flaw.fix),
            false => unusable("is not there", "give a file or a folder, by its path from meta.json"),
        };
        let top = folder.path.join(path);
        if folder.path.canonicalize().ok().zip(top.canonicalize().ok()).is_some_and(|(own, top)| own.starts_with(top)) {
            return Err(unusable("holds the skill itself", "give the work a file or a folder of its own"));
        }
        let files = if folder.inside(&top).map_err(outside)?.is_dir() { folder.files_under(&top)? } else { vec![top] };
        let (mut parts, mut unread) = (Vec::new(), Vec::new());
        for file in files {
            let real = folder.inside(&file).map_err(outside)?;
            self.bytes = self.bytes.saturating_add(real.metadata().map_or(0, |file| file.len() as usize));
            if self.bytes > limits::TEXTS || !memory_allows(self.bytes) {
                let problem =
                    format!("brings the full texts past the limit of {} MiB, or past memory", limits::TEXTS / MIB);
                return Err(unusable(&problem, "examine fewer suites at once"));
            }
            match text_within(&real, limits::TEXTS)? {
                Ok(decoded) => {
                    parts.push((folder.label(&file), input::with_lf(folder.noting_encoding(&file, decoded))))
                }
                Err(cause) => unread.push(format!("{} {cause}", folder.label(&file))),
            }
        }
        let (is_whole, unread) = (unread.is_empty(), listed(unread.into_iter()));
        if parts.iter().all(|(_, text)| text.trim().is_empty()) {
            let problem = if is_whole { "holds no text".to_owned() } else { format!("holds no text: {unread}") };
            return Err(unusable(&problem, "save the work as plain text, Markdown or HTML"));
        }
        self.warnings.extend((!is_whole).then(|| format!("the `text` of {work} counts only as excerpts: {unread}")));
        let part =
            |(name, text): (String, String)| Document { name, text: text.into(), work: Some(work.into()), is_whole };
        Ok(parts.into_iter().map(part).collect())
    }
}

/// The skill, its references and its sources. What cannot be read is no evidence, and no fault here.
fn material(folder: &Folder<'_>) -> Result<Vec<Document>, InputError> {
    let is_prose = |path: &Path| {
        path.extension()
            .is_some_and(|own| ["md", "markdown", "txt"].iter().any(|known| own.eq_ignore_ascii_case(known)))
    };
    let tops = MATERIAL.iter().filter_map(|(name, _)| entry_called(&folder.path, name));
    let below = tops.flat_map(|top| folder.files_under(&top).unwrap_or_default());
    let full_texts = folder.full_texts()?;
    let read = |path: PathBuf| {
        let decoded = text_of(&folder.inside(&path).ok()?).ok()?.ok()?;
        Some(Document::material(folder.label(&path), input::with_lf(decoded.text)))
    };
    let files = below.chain(entry_called(&folder.path, SKILL));
    Ok(files.filter(|path| is_prose(path) && !full_texts.hold(path)).filter_map(read).collect())
}
