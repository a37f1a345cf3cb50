//! A case's own folder: what is put into it, and what is kept of it.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Trouble;
use crate::exam::{Answer, Ask, Content, Files, Step, StoredFile, is_confined};
use crate::support::{MIB, os};

/// Where agents look for a project's skills.
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];

/// What tools make on the way. It can be vast, and is not the candidate's work.
const PASSED_OVER: [&str; 4] = [".git", ".venv", "__pycache__", "node_modules"];

/// The bytes that are kept of one written file, and of all.
const KEPT_FILE: u64 = 4 * MIB as u64;
const KEPT: u64 = 16 * MIB as u64;

/// The files and folders that a program may add.
const ENTRIES: usize = 10_000;

/// The key in an answer's `echo` for the given files that are gone, which a resume must not bring back.
const REMOVED: &str = "removed";

#[derive(Debug, Clone)]
pub struct Workspace {
    /// Holds the workspace, and beside it what viva tells a command.
    pub outer: PathBuf,
    pub path: PathBuf,
}

/// What a case starts with.
fn given(ask: &Ask) -> BTreeMap<String, &StoredFile> {
    let mut files = BTreeMap::new();
    for skill in ask.paper.skills_of(ask.case().suite) {
        for folder in SKILL_FOLDERS {
            files.extend(skill.files.iter().map(|(path, file)| (format!("{folder}/{}/{path}", skill.folder), file)));
        }
    }
    files.extend(ask.case().files.iter().map(|(path, file)| (path.clone(), file)));
    files
}

impl Workspace {
    pub fn at(outer: PathBuf) -> Self {
        Self { path: outer.join("workspace"), outer }
    }

    pub fn create(&self) -> Result<(), Trouble> {
        fs::create_dir_all(&self.path).map_err(Trouble::in_workspace("make", "the top folder"))
    }

    /// Makes it as the conversation's last answer left it. Returns the given files that were too large to be there.
    pub fn lay_out(&self, ask: &Ask) -> Result<Vec<String>, Trouble> {
        let mut files = given(ask);
        let lacking = files.extract_if(.., |_, file| matches!(file.content, Content::TooLarge(_)));
        let lacking = lacking.map(|(path, _)| path).collect();
        if let Some(Step::Candidate(last)) = ask.history.iter().rfind(|step| matches!(step, Step::Candidate(_))) {
            let removed = last.echo.as_ref().and_then(|echo| echo[REMOVED].as_array());
            removed.into_iter().flatten().filter_map(|path| path.as_str()).for_each(|path| _ = files.remove(path));
            files.extend(last.files.iter().flatten().map(|(path, file)| (path.clone(), file)));
        }
        self.create()?;
        for (path, file) in files {
            let Some(bytes) = file.bytes().filter(|_| is_confined(&path)) else {
                let why = format!("its workspace cannot be made again, since {path} was not kept");
                return Err(Trouble::Failed(format!("the conversation was broken off, and {why}; start a new run")));
            };
            let whole = self.path.join(&path);
            let folder = whole.parent().map_or(Ok(()), fs::create_dir_all);
            let written = folder.and_then(|()| os::write_new(&whole, &bytes, file.executable));
            written.map_err(Trouble::in_workspace("write", &path))?;
        }
        Ok(lacking)
    }

    /// Adds to `answer` what was written or changed since the case began.
    pub fn collect(&self, ask: &Ask, answer: &mut Answer) -> Result<(), Trouble> {
        let mut unseen = given(ask);
        let (mut written, mut room) = (Files::new(), KEPT);
        for (path, whole) in self.files(&unseen)? {
            let before = unseen.remove(&path);
            match read_if_changed(&whole, before, &mut room) {
                Ok(file) => written.extend(file.map(|file| (path, file))),
                // An agent lives on between turns, and may be tidying up.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(Trouble::in_workspace("read", &path)(error)),
            }
        }
        answer.files = Some(written);
        let removed: Vec<_> = unseen.keys().filter(|path| !self.path.join(path).is_file()).collect();
        answer.echo = (!removed.is_empty()).then(|| json!({REMOVED: removed}));
        Ok(())
    }

    /// Its plain files, the shallowest first. No link is followed.
    fn files(&self, given: &BTreeMap<String, &StoredFile>) -> Result<Vec<(String, PathBuf)>, Trouble> {
        let is_given =
            |folder: &String| given.range(folder.clone()..).next().is_some_and(|(path, _)| path.starts_with(folder));
        let is_there = self.path.symlink_metadata().is_ok_and(|top| top.is_dir());
        let mut folders = VecDeque::from_iter(is_there.then(|| (String::new(), self.path.clone())));
        let (mut files, mut added) = (Vec::new(), 0);
        while let Some((prefix, folder)) = folders.pop_front() {
            let entries = match fs::read_dir(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entries => entries.map_err(Trouble::in_workspace("list", &format!("./{prefix}")))?,
            };
            let first = (files.len(), folders.len());
            for entry in entries.flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let (path, inside) = (format!("{prefix}{name}"), format!("{prefix}{name}/"));
                added += usize::from(!given.contains_key(&path) && !is_given(&inside));
                if added > ENTRIES {
                    return Err(Trouble::Failed(format!(
                        "it left more than {ENTRIES} files and folders in its workspace"
                    )));
                }
                match entry.file_type() {
                    Ok(kind) if kind.is_file() => files.push((path, entry.path())),
                    Ok(kind) if kind.is_dir() && (!PASSED_OVER.contains(&&*name) || is_given(&inside)) => {
                        folders.push_back((inside, entry.path()));
                    }
                    _ => {}
                }
            }
            // Which files fit the limit must not depend on the file system's order.
            files[first.0..].sort();
            folders.make_contiguous()[first.1..].sort();
        }
        Ok(files)
    }

    /// What resists goes with the session's whole folder.
    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.outer);
    }
}

/// `None` if the file is as it was `before`. What is kept is taken from `room`.
fn read_if_changed(path: &Path, before: Option<&StoredFile>, room: &mut u64) -> io::Result<Option<StoredFile>> {
    let file = os::open_in_place(path)?;
    let (size, executable) = file.metadata().map(|file| (file.len(), os::is_executable(&file)))?;
    let before = before.filter(|before| before.executable == executable).and_then(StoredFile::bytes);
    let before = before.filter(|before| before.len() as u64 == size);
    let (fits, mut bytes) = (size <= KEPT_FILE.min(*room), Vec::new());
    if fits || before.is_some() {
        file.take(size).read_to_end(&mut bytes)?;
    }
    Ok(match before {
        Some(before) if *before == *bytes => None,
        _ if fits => {
            *room -= size;
            Some(StoredFile::of(bytes, executable))
        }
        _ => Some(StoredFile { content: Content::TooLarge(size), executable }),
    })
}
