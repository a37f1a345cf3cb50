//! From the paths that a user named to the suites that they mean.

use std::path::{Path, PathBuf};

use super::folder::{Folder, Notes};
use super::{Selection, goes_by};
use crate::input::{Flaw, InputError};

/// A suite that has been found, and not yet read.
#[derive(Debug)]
pub struct Found<'a> {
    pub name: String,
    pub folder: Folder<'a>,
    pub cases: CaseFiles,
}

#[derive(Debug)]
pub enum CaseFiles {
    /// All the fixture files of a skill folder.
    All(Vec<PathBuf>),
    /// One file that the user named, in a skill's `tests` or `evals`.
    OneOfSkill(PathBuf),
    /// One file that belongs to no skill.
    Bare(PathBuf),
}

pub fn find<'a>(selection: &Selection, notes: &'a Notes) -> Result<Vec<Found<'a>>, InputError> {
    let mut found = Vec::new();
    for path in &selection.paths {
        if path.is_dir() {
            found.extend(in_folder(Folder::named(path, notes)?)?);
        } else {
            found.push(of_file(path, notes)?);
        }
    }
    if !selection.masters.is_empty() {
        found = choose(found, selection)?;
    }
    for (position, suite) in found.iter().enumerate() {
        if let Some(earlier) = found[..position].iter().find(|earlier| earlier.name == suite.name) {
            let problem = format!("gives a second suite `{}`, after {}", suite.name, earlier.folder.path.display());
            let fix = "name each suite once; rename one of two that differ, since case ids begin with the name";
            return Err(Flaw::new(problem, fix).in_file(&suite.folder.path));
        }
    }
    Ok(found)
}

fn as_suite(folder: Folder<'_>) -> Result<Option<Found<'_>>, InputError> {
    let files = folder.fixture_files()?;
    Ok((!files.is_empty()).then(|| Found { name: folder.name.clone(), folder, cases: CaseFiles::All(files) }))
}

fn in_folder(folder: Folder<'_>) -> Result<Vec<Found<'_>>, InputError> {
    if let Some(suite) = as_suite(folder.clone())? {
        return Ok(vec![suite]);
    }
    let suites = folder.children()?.into_iter().filter_map(|child| as_suite(child).transpose());
    let suites = suites.collect::<Result<Vec<_>, _>>()?;
    if suites.is_empty() {
        let problem = "holds no suite: neither it nor a folder in it has tests/fidelity.jsonl, \
                       other fixtures in tests/, or evals/evals.json";
        return Err(Flaw::new(problem, "name a suite's folder, or write one with `viva init`").in_file(folder.path));
    }
    Ok(suites)
}

fn of_file<'a>(path: &Path, notes: &'a Notes) -> Result<Found<'a>, InputError> {
    path.metadata().map_err(|error| InputError::unreadable(path, &error))?;
    let beside = Folder::named(path.parent().unwrap_or(path), notes)?;
    if ["tests", "evals"].contains(&beside.name.as_str()) {
        let skill = Folder::named(&beside.path.join(".."), notes)?;
        if skill.is_skill() {
            return Ok(Found { name: skill.name.clone(), folder: skill, cases: CaseFiles::OneOfSkill(path.into()) });
        }
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Found { name, folder: beside, cases: CaseFiles::Bare(path.into()) })
}

/// Keeps the suites that `--master` names, in the order in which they were found.
fn choose<'a>(mut found: Vec<Found<'a>>, selection: &Selection) -> Result<Vec<Found<'a>>, InputError> {
    let names: Vec<&str> = found.iter().map(|suite| suite.name.as_str()).collect();
    let mut chosen = Vec::new();
    for wanted in &selection.masters {
        // The exact name wins over `master-NAME`.
        let name = names.iter().filter(|name| goes_by(name, wanted)).min_by_key(|name| name.len());
        chosen.push(name.map(ToString::to_string).ok_or_else(|| {
            Flaw::new(format!("has no suite `{wanted}`"), format!("choose from: {}", names.join(", ")))
                .in_file(selection.paths.first().cloned().unwrap_or_default())
        })?);
    }
    found.retain(|suite| chosen.contains(&suite.name));
    Ok(found)
}
