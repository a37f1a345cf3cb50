//! A fixture's `files`: under its first message, beside it, or for its workspace.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Allowance, Fixture, Folder, Offering, Reading, Size, is_case_folder, plain_files, stored_file, text_of};
use crate::exam::{ATTACHED, Content, Files, is_confined};
use crate::support::{FILE, Flaw, InputError, MIB, input};

const IN_WORKSPACE: &str = "\n\nIn your working folder: ";

/// The files that one suite's fixtures name.
#[derive(Debug, Default)]
pub struct Attachments {
    pub offering: Offering,
    /// Their real paths.
    pub named: HashSet<PathBuf>,
    /// Why each of those that cannot go with a prompt cannot, so that it is read once.
    unfit: HashMap<PathBuf, String>,
}

impl Attachments {
    pub fn new(offering: Offering) -> Self {
        Self { offering, ..Self::default() }
    }

    /// Adds the files' text to the fixture, or says in it why it cannot be asked. It may hold some of them already.
    pub fn attach(
        &mut self,
        fixture: &mut Fixture,
        folder: &Folder<'_>,
        written_in: &Path,
        reading: &mut Reading<'_>,
    ) -> Result<(), InputError> {
        let (question, line, allowance) = (fixture.turns[0].len(), fixture.line, &mut *reading.allowance);
        let inline = std::mem::take(&mut fixture.stored);
        for name in &fixture.files {
            let place = place_in_workspace(name);
            if let Some(file) = inline.get(name) {
                match (self.offering.workspace, file.text()) {
                    (None, Some(text)) => fixture.turns[0].extend([ATTACHED, name, "\n\n", text]),
                    (Some(_), _) if is_confined(&place) => {
                        fixture.turns[0].extend([IN_WORKSPACE, &place]);
                        fixture.stored.insert(place, file.clone());
                    }
                    _ => {
                        fixture.skipped = Some(format!("the file `{}` cannot be given to this candidate", shown(name)))
                    }
                }
                continue;
            }
            // Evals that are kept apart from their skill name files from the folder above their own.
            let beside = written_in.with_file_name("");
            let above = beside.parent().filter(|_| reading.holds_evals && is_case_folder(&beside));
            let places = [Some(folder.path.as_path()), Some(&beside), above].into_iter().flatten();
            let path = places.map(|base| base.join(name)).find(|path| path.exists()).unwrap_or(beside.join(name));
            if reading.holds_evals && folder.inside(&path).is_err() {
                let cause = if path.exists() { "lies outside the suite" } else { "does not exist" };
                fixture.skipped.get_or_insert_with(|| format!("the file `{}` {cause}", shown(name)));
                continue;
            }
            let unusable = |Flaw { problem, fix, .. }| {
                Flaw::new(format!("the file `{name}` {problem}"), fix).on_line(line).in_file(written_in)
            };
            let real = folder.inside(&path).map_err(|error| unusable(error.flaw))?;
            self.named.insert(real.clone());
            if self.offering.workspace.is_some() {
                let files = for_workspace(name, &real, allowance).map_err(|error| unusable(error.flaw))?;
                if files.values().any(|file| matches!(file.content, Content::TooLarge(_))) {
                    fixture.skipped = Some(format!("one of its files is larger than the limit of {} MiB", FILE / MIB));
                }
                for (path, file) in files {
                    if fixture.stored.get(&path).is_some_and(|earlier| *earlier != file) {
                        return Err(unusable(Flaw::new(
                            format!("would replace `{path}` in the workspace"),
                            "rename one",
                        )));
                    }
                    fixture.stored.insert(path, file);
                }
                fixture.turns[0].extend([IN_WORKSPACE, &place]);
                continue;
            }
            let content = match self.unfit.get(&real) {
                Some(cause) => Err(cause.clone()),
                None => text_of(&real).map_err(|error| unusable(error.flaw))?,
            };
            match content {
                Ok(decoded) => {
                    let text = input::with_lf(folder.noting_encoding(&path, decoded));
                    allowance.added(Size::of_text(&text), 1).map_err(unusable)?;
                    fixture.turns[0].extend([ATTACHED, name, "\n\n", &text]);
                }
                Err(_)
                    if self.offering.media
                        && real.is_file()
                        && let file = stored_file(&real, allowance)?
                        && file.media().is_some() =>
                {
                    fixture.stored.insert(place, file);
                }
                Err(cause) => {
                    fixture.skipped.get_or_insert_with(|| format!("the file `{}` {cause}", shown(name)));
                    self.unfit.insert(real, cause);
                }
            }
        }
        if fixture.skipped.is_some() {
            fixture.turns[0].truncate(question);
            fixture.stored.clear();
        }
        Ok(())
    }
}

/// A cause is stored, and an absolute path tells of one machine.
fn shown(name: &str) -> &str {
    if name.starts_with('/') { name.trim_end_matches('/').rsplit('/').next().unwrap_or(name) } else { name }
}

/// A path keeps its folders, unless it leads out of its own.
fn place_in_workspace(name: &str) -> String {
    let parts: Vec<&str> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    let is_plain = !name.starts_with('/') && !parts.contains(&"..");
    if is_plain { parts.join("/") } else { parts.last().copied().unwrap_or_default().to_owned() }
}

/// A file, or all that a folder holds.
fn for_workspace(name: &str, real: &Path, allowance: &mut Allowance) -> Result<Files, InputError> {
    let place = place_in_workspace(name);
    if !is_confined(&place) || !(real.is_dir() || real.is_file()) {
        return Err(Flaw::new("cannot go into a workspace", "name a file or a folder inside the suite").in_file(real));
    }
    let paths = if real.is_dir() { plain_files(real, &|_| true)? } else { vec![(String::new(), real.to_owned())] };
    let stored = |(inner, path): (String, PathBuf)| {
        Ok((if inner.is_empty() { place.clone() } else { format!("{place}/{inner}") }, stored_file(&path, allowance)?))
    };
    paths.into_iter().map(stored).collect()
}
