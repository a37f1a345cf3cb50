//! Reading inside a skill folder, and never outside it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Allowance, Format, Meta, Size};
use crate::support::{Decoded, Flaw, InputError, input, json, limits};

pub const SKILL: &str = "SKILL.md";

/// What a user should know about how their files were read.
pub type Notes = RefCell<Vec<String>>;

/// A skill folder.
#[derive(Debug, Clone)]
pub struct Folder<'a> {
    pub name: String,
    pub path: PathBuf,
    /// Where its files must really lie: the folder that the user named.
    root: PathBuf,
    notes: &'a Notes,
    meta: OnceCell<Meta>,
}

/// Reads a file that the user named themselves, wherever it is.
pub fn read_named(path: &Path, notes: &Notes) -> Result<String, InputError> {
    text_of_named(path, input::read_bytes(path, limits::FILE)?, notes)
}

/// The same, once its bytes have been read.
pub fn text_of_named(path: &Path, bytes: Vec<u8>, notes: &Notes) -> Result<String, InputError> {
    let decoded = input::decode(bytes).map_err(|flaw| flaw.in_file(path))?;
    Ok(input::with_lf(noting_encoding(path, decoded, notes)))
}

fn noting_encoding(path: &Path, decoded: Decoded, notes: &Notes) -> String {
    if let Some(encoding) = decoded.guessed {
        note_once(notes, format!("{} is not UTF-8, and was read as {encoding}", path.display()));
    }
    decoded.text
}

fn note_once(notes: &Notes, note: String) {
    if !notes.borrow().contains(&note) {
        notes.borrow_mut().push(note);
    }
}

pub fn real_path(path: &Path) -> Result<PathBuf, InputError> {
    path.canonicalize().map_err(|error| InputError::unreadable(path, &error))
}

fn name_of(path: &Path) -> Option<String> {
    path.file_name().map(|name| name.to_string_lossy().into_owned())
}

/// A folder's entries in order, without hidden ones. A missing folder has none.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| InputError::unreadable(folder, &error))?;
    paths.retain(|path| name_of(path).is_some_and(|name| !name.starts_with('.')));
    paths.sort();
    Ok(paths)
}

/// A folder's entry of this name, in this letter case or else in any.
pub fn entry_called(folder: &Path, name: &str) -> Option<PathBuf> {
    let has_name = |path: &PathBuf| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    Some(folder.join(name)).filter(|path| is_present(path)).or_else(|| entries(folder).ok()?.into_iter().find(has_name))
}

/// `~$` marks the lock file of an open spreadsheet.
pub fn is_set_aside(path: &Path) -> bool {
    name_of(path).is_some_and(|name| name.starts_with('_') || name.starts_with("~$"))
}

pub fn is_among(name: Option<&std::ffi::OsStr>, names: &[&str]) -> bool {
    name.is_some_and(|name| names.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// Where people keep cases, in any letter case.
pub fn is_case_folder(path: &Path) -> bool {
    is_among(path.file_name(), &["tests", "evals", "test", "eval"])
}

pub fn is_trigger_set(path: &Path) -> bool {
    let is_named_so = name_of(path).map(|name| name.to_lowercase()).is_some_and(|name| {
        let is_of_cases = ["eval", "test", "quer"].iter().any(|word| name.contains(word))
            || path.parent().is_some_and(is_case_folder);
        (name.contains("trigger") && is_of_cases)
            || ["eval_set.", "eval_queries."].iter().any(|known| name.replace('-', "_").starts_with(known))
    });
    is_named_so && Format::of(path).is_some() && !is_set_aside(path)
}

/// Whether a link is there at all, so that a broken one is an error and not an absent file.
fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

impl<'a> Folder<'a> {
    /// Opens a folder that the user named.
    pub fn named(path: &Path, notes: &'a Notes) -> Result<Self, InputError> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let root = real_path(path)?;
        let name = name_of(path).or_else(|| name_of(&root)).unwrap_or_else(|| "suite".to_owned());
        Ok(Self { name, path: path.to_owned(), root, notes, meta: OnceCell::new() })
    }

    /// The folders inside this one.
    pub fn children(&self) -> Result<Vec<Self>, InputError> {
        let folders = entries(&self.path)?.into_iter().filter(|path| path.is_dir());
        Ok(folders.map(|path| self.below(path)).collect())
    }

    /// A folder at any depth inside this one.
    pub fn below(&self, path: PathBuf) -> Self {
        let name = name_of(&path).unwrap_or_default();
        Self { name, path, root: self.root.clone(), notes: self.notes, meta: OnceCell::new() }
    }

    /// The skills beside this one, itself included.
    pub fn siblings(&self) -> Result<Vec<Self>, InputError> {
        let own = real_path(&self.path)?;
        let mut siblings = Self::named(own.parent().unwrap_or(&own), self.notes)?.children()?;
        siblings.retain(Self::is_skill);
        Ok(siblings)
    }

    /// The same folder, as if the user had named it.
    pub fn on_its_own(&self) -> Result<Self, InputError> {
        Self::named(&self.path, self.notes)
    }

    pub fn is_skill(&self) -> bool {
        entry_called(&self.path, SKILL).is_some() || self.has("meta.json")
    }

    pub fn has(&self, name: &str) -> bool {
        is_present(&self.path.join(name))
    }

    /// The files that hold this suite's cases. `fidelity.jsonl` leads, so that its ids never move.
    pub fn fixture_files(&self) -> Result<Vec<PathBuf>, InputError> {
        let mut files = entries(&self.path.join("tests"))?;
        files.retain(|path| Format::of(path).is_some() && !is_set_aside(path));
        files.sort_by_key(|path| !path.ends_with("fidelity.jsonl"));
        files.extend(self.evals_file());
        Ok(files)
    }

    /// `evals/evals.json`, or else one that a skill keeps in another usual place.
    pub fn evals_file(&self) -> Option<PathBuf> {
        let places = ["evals/evals.json", "evals.json", "eval/evals.json"].map(|place| self.path.join(place));
        let mut present = places.into_iter().enumerate().filter(|(_, path)| is_present(path));
        present.find(|(rank, _)| *rank == 0 || self.is_skill()).map(|(_, path)| path)
    }

    /// The trigger sets in `evals/`.
    pub fn trigger_sets(&self) -> Result<Vec<PathBuf>, InputError> {
        Ok(entries(&self.path.join("evals"))?.into_iter().filter(|path| is_trigger_set(path)).collect())
    }

    /// The files in `top` and below it, in order. A folder that lies outside the suite is listed, and not entered.
    pub fn files_under(&self, top: &Path) -> Result<Vec<PathBuf>, InputError> {
        let (mut files, mut pending) = (Vec::new(), entries(top)?);
        let mut entered = HashSet::<PathBuf>::from_iter([top, &self.path].into_iter().flat_map(real_path));
        pending.reverse();
        while let Some(path) = pending.pop() {
            match path.is_dir().then(|| self.inside(&path)) {
                // Links can lead in a circle.
                Some(Ok(real)) if !entered.insert(real.clone()) => {}
                Some(Ok(_)) => pending.extend(entries(&path)?.into_iter().rev()),
                _ => files.push(path),
            }
        }
        Ok(files)
    }

    /// What stored messages call a path of this folder. It is the same on every machine.
    pub fn label(&self, path: &Path) -> String {
        let own = path.strip_prefix(&self.path).ok().or(path.file_name().map(Path::new)).unwrap_or(path);
        format!("{}/{}", self.name, own.display())
    }

    /// The real path, if the suite may use it.
    pub fn inside(&self, path: &Path) -> Result<PathBuf, InputError> {
        let real = real_path(path)?;
        if !real.starts_with(&self.root) && !self.is_in_sibling_skill(&real) {
            let problem = format!("leads outside {}", self.root.display());
            return Err(Flaw::new(problem, "copy the file into the suite, or name its own folder").in_file(path));
        }
        Ok(real)
    }

    pub fn note(&self, note: String) {
        note_once(self.notes, note);
    }

    pub fn noting_encoding(&self, path: &Path, decoded: Decoded) -> String {
        noting_encoding(path, decoded, self.notes)
    }

    pub fn read(&self, path: &Path) -> Result<String, InputError> {
        if !self.inside(path)?.is_file() {
            return Err(Flaw::new("is not a regular file", "replace it with a text file").in_file(path));
        }
        read_named(path, self.notes)
    }

    /// Skills that stand side by side may share files, also when only one of them was named.
    fn is_in_sibling_skill(&self, real: &Path) -> bool {
        let has_skill = |folder: &Path| entry_called(folder, SKILL).is_some_and(|skill| skill.is_file());
        let beside = |folder: &Path| folder.parent() == self.root.parent() && has_skill(folder);
        has_skill(&self.root) && real.ancestors().any(beside)
    }

    /// `SKILL.md`, or nothing.
    pub fn skill(&self) -> Result<String, InputError> {
        entry_called(&self.path, SKILL).map_or_else(|| Ok(String::new()), |path| self.read(&path))
    }

    pub fn meta(&self) -> Result<&Meta, InputError> {
        match self.meta.get() {
            Some(meta) => Ok(meta),
            None => self.read_meta().map(|meta| self.meta.get_or_init(|| meta)),
        }
    }

    fn read_meta(&self) -> Result<Meta, InputError> {
        if !self.has("meta.json") {
            return Ok(Meta::default());
        }
        let path = self.path.join("meta.json");
        let text = self.read(&path)?;
        let text = json::as_pasted(&text);
        let meta = Allowance::default().file(Size::of_json(&text)).and_then(|()| Meta::parse(&text));
        meta.map_err(|flaw| flaw.in_file(path))
    }

    pub fn full_texts(&self) -> Result<FullTexts, InputError> {
        let own = real_path(&self.path)?;
        let named = self.meta()?.texts.iter().flat_map(|(_, path)| own.join(path).canonicalize());
        Ok(FullTexts(named.filter(|path| !own.starts_with(path)).collect()))
    }
}

/// The files and folders that `meta.json` names as its sources' texts. No candidate is given them.
#[derive(Debug)]
pub struct FullTexts(Vec<PathBuf>);

impl FullTexts {
    pub fn hold(&self, path: &Path) -> bool {
        !self.0.is_empty() && path.canonicalize().is_ok_and(|real| self.0.iter().any(|text| real.starts_with(text)))
    }
}

pub fn has_skill(folder: &Path) -> bool {
    entry_called(folder, SKILL).is_some()
}
