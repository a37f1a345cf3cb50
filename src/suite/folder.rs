//! Reading inside a skill folder, and never outside it.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::fixtures::Format;
use super::meta::Meta;
use crate::input::{self, Flaw, InputError};
use crate::limits;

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
}

/// Reads a file that the user named themselves, wherever it is.
pub fn read_named(path: &Path, notes: &Notes) -> Result<String, InputError> {
    let decoded = input::read_text(path, limits::FILE)?;
    if let Some(encoding) = decoded.guessed {
        let note = format!("{} is not UTF-8, and was read as {encoding}", path.display());
        if !notes.borrow().contains(&note) {
            notes.borrow_mut().push(note);
        }
    }
    Ok(decoded.text)
}

fn real_path(path: &Path) -> Result<PathBuf, InputError> {
    path.canonicalize().map_err(|error| InputError::unreadable(path, &error))
}

fn name_of(path: &Path) -> Option<String> {
    path.file_name().map(|name| name.to_string_lossy().into_owned())
}

/// A folder's entries in order, without hidden ones. A missing folder has none.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| InputError::unreadable(folder, &error))?;
    paths.retain(|path| name_of(path).is_some_and(|name| !name.starts_with('.')));
    paths.sort();
    Ok(paths)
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
        Ok(Self { name, path: path.to_owned(), root, notes })
    }

    /// The folders inside this one.
    pub fn children(&self) -> Result<Vec<Self>, InputError> {
        let folders = entries(&self.path)?.into_iter().filter(|path| path.is_dir());
        Ok(folders.map(|path| Self { name: name_of(&path).unwrap_or_default(), path, ..self.clone() }).collect())
    }

    /// The skills beside this one, itself included.
    pub fn siblings(&self) -> Result<Vec<Self>, InputError> {
        let own = real_path(&self.path)?;
        let mut siblings = Self::named(own.parent().unwrap_or(&own), self.notes)?.children()?;
        siblings.retain(Self::is_skill);
        Ok(siblings)
    }

    pub fn is_skill(&self) -> bool {
        self.has("SKILL.md") || self.has("meta.json")
    }

    pub fn has(&self, name: &str) -> bool {
        is_present(&self.path.join(name))
    }

    /// The files that hold this suite's cases. `fidelity.jsonl` leads, so that its ids never move.
    pub fn fixture_files(&self) -> Result<Vec<PathBuf>, InputError> {
        let mut files = entries(&self.path.join("tests"))?;
        // `~$` marks the lock file of an open spreadsheet.
        let set_aside = |name: String| name.starts_with('_') || name.starts_with("~$");
        files.retain(|path| Format::of(path).is_some() && !name_of(path).is_some_and(set_aside));
        files.sort_by_key(|path| !path.ends_with("fidelity.jsonl"));
        files.extend(Some(self.path.join("evals").join("evals.json")).filter(|path| is_present(path)));
        Ok(files)
    }

    pub fn read(&self, path: &Path) -> Result<String, InputError> {
        let real = real_path(path)?;
        if !real.starts_with(&self.root) && !self.is_in_sibling_skill(&real) {
            let problem = format!("leads outside {}", self.root.display());
            return Err(Flaw::new(problem, "copy the file into the suite, or name its own folder").in_file(path));
        }
        if !real.is_file() {
            return Err(Flaw::new("is not a regular file", "replace it with a text file").in_file(path));
        }
        read_named(path, self.notes)
    }

    /// Skills that stand side by side may share files, also when only one of them was named.
    fn is_in_sibling_skill(&self, real: &Path) -> bool {
        let beside = |folder: &Path| folder.parent() == self.root.parent() && folder.join("SKILL.md").is_file();
        self.root.join("SKILL.md").is_file() && real.ancestors().any(beside)
    }

    fn read_if_present(&self, name: &str) -> Result<Option<String>, InputError> {
        self.has(name).then(|| self.read(&self.path.join(name))).transpose()
    }

    /// `SKILL.md`, or nothing.
    pub fn skill(&self) -> Result<String, InputError> {
        Ok(self.read_if_present("SKILL.md")?.unwrap_or_default())
    }

    pub fn meta(&self) -> Result<Meta, InputError> {
        let parse = |text: String| Meta::parse(&text).map_err(|flaw| flaw.in_file(self.path.join("meta.json")));
        self.read_if_present("meta.json")?.map_or_else(|| Ok(Meta::default()), parse)
    }

    /// `SKILL.md`, then the references, then the sources.
    pub fn system_prompt(&self) -> Result<String, InputError> {
        let mut parts = Vec::from_iter(self.read_if_present("SKILL.md")?);
        for (folder, label) in [("references", ""), ("sources", "Source: ")] {
            for path in entries(&self.path.join(folder))? {
                let Some(stem) = name_of(&path).and_then(|name| name.strip_suffix(".md").map(str::to_owned)) else {
                    continue;
                };
                if folder != "sources" || stem != "INDEX" {
                    parts.push(format!("\n\n---\n# {label}{stem}\n\n{}", self.read(&path)?));
                }
            }
        }
        Ok(parts.join("\n"))
    }
}
