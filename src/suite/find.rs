//! From the paths that a user named to the suites that they mean.

use std::path::{Path, PathBuf};

use super::formats::promptfoo;
use super::{Folder, Notes, Selection, is_case_file, is_case_folder, is_set_aside, is_trigger_set, real_path};
use crate::compat::names::goes_by;
use crate::exam::SkillMode;
use crate::support::{Flaw, InputError, listed};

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
    /// One file that the user named, which belongs to a skill.
    OneOfSkill(PathBuf),
    /// One file that belongs to no skill, or a promptfoo config, which brings its own prompts.
    Bare(PathBuf),
}

impl CaseFiles {
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::All(files) => files,
            Self::OneOfSkill(file) | Self::Bare(file) => std::slice::from_ref(file),
        }
    }
}

/// The suites, and the folders beside them that are none.
pub fn find<'a>(selection: &Selection, notes: &'a Notes) -> Result<(Vec<Found<'a>>, Vec<Folder<'a>>), InputError> {
    let (mut found, mut passed_over) = (Vec::new(), Vec::new());
    for path in &selection.paths {
        if path.is_dir() {
            found.extend(in_folder(Folder::named(path, notes)?, selection, &mut passed_over)?);
        } else {
            found.push(of_file(path, notes)?);
        }
    }
    if !selection.masters.is_empty() {
        found = choose(found, selection)?;
        passed_over.clear();
    }
    for (position, suite) in found.iter().enumerate() {
        if let Some(earlier) = found[..position].iter().find(|earlier| earlier.name == suite.name) {
            let problem = format!("gives a second suite `{}`, after {}", suite.name, earlier.folder.path.display());
            let fix = "name each suite once; rename one of two that differ, since case ids begin with the name";
            return Err(Flaw::new(problem, fix).in_file(&suite.folder.path));
        }
    }
    Ok((found, passed_over))
}

fn as_suite<'a>(folder: Folder<'a>, selection: &Selection) -> Result<Option<Found<'a>>, InputError> {
    let mut files = folder.fixture_files()?;
    // Beside a config and no skill, `tests/` holds the config's own files.
    let has_own = |file: &PathBuf| folder.is_skill() || is_case_file(file);
    let mut configs = promptfoo::configs_in(&folder.path)?.into_iter();
    let config = if files.iter().any(has_own) { None } else { configs.next() };
    if configs.len() > 0 {
        let others = listed(configs.map(|path| path.display().to_string()));
        folder.note(format!("not read, unless you name them: {others}"));
    }
    if let Some(config) = config {
        folder.inside(&config)?;
        return Ok(Some(Found { name: folder.name.clone(), folder, cases: CaseFiles::Bare(config) }));
    }
    if selection.offering.skill_mode == SkillMode::Catalog {
        files.extend(folder.trigger_sets()?);
    }
    Ok((!files.is_empty()).then(|| Found { name: folder.name.clone(), folder, cases: CaseFiles::All(files) }))
}

fn in_folder<'a>(
    folder: Folder<'a>,
    selection: &Selection,
    passed_over: &mut Vec<Folder<'a>>,
) -> Result<Vec<Found<'a>>, InputError> {
    if let Some(suite) = as_suite(folder.clone(), selection)? {
        return Ok(vec![suite]);
    }
    let mut suites = Vec::new();
    for child in folder.children()? {
        match as_suite(child.clone(), selection)? {
            Some(suite) => suites.push(suite),
            None => passed_over.extend((!is_set_aside(&child.path)).then_some(child)),
        }
    }
    if suites.is_empty() {
        let problem = "holds no suite: neither it nor a folder in it has tests/fidelity.jsonl, \
                       other fixtures in tests/, or evals/evals.json";
        let fix = match folder.trigger_sets()?.first() {
            Some(_) => "its trigger sets are read with --skill-mode catalog",
            None => "name a suite's folder, or write one with `viva init`",
        };
        return Err(Flaw::new(problem, fix).in_file(folder.path));
    }
    Ok(suites)
}

fn of_file<'a>(path: &Path, notes: &'a Notes) -> Result<Found<'a>, InputError> {
    path.metadata().map_err(|error| InputError::unreadable(path, &error))?;
    let beside = Folder::named(path.parent().unwrap_or(path), notes)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    // The path as it was given comes first, since `tests` may be a link to somewhere else.
    let real = real_path(&beside.path)?;
    let is_config = promptfoo::is_named(path);
    let stem = if is_config && promptfoo::has_usual_name(path) { Folder::named(&real, notes)?.name } else { stem };
    let holders = [&beside.path, &real]
        .into_iter()
        .flat_map(|folder| folder.ancestors().take_while(|above| above.file_name().is_some()).enumerate());
    let owners =
        holders.filter(|(_, above)| is_case_folder(above)).filter_map(|(depth, above)| Some((depth, above.parent()?)));
    for (depth, owner) in
        owners.chain((is_case_file(path) || is_trigger_set(path)).then_some((0, beside.path.as_path())))
    {
        let mut skill = Folder::named(owner, notes)?;
        if skill.is_skill() && is_config {
            return Ok(Found { name: stem, folder: skill, cases: CaseFiles::Bare(path.into()) });
        }
        if skill.is_skill() {
            skill.name = Folder::named(&real_path(&skill.path)?, notes)?.name;
            // A file in a subfolder is no part of the skill's own suite, so its ids must not be that suite's.
            let name = if depth == 0 { skill.name.clone() } else { stem };
            return Ok(Found { name, folder: skill, cases: CaseFiles::OneOfSkill(path.into()) });
        }
    }
    Ok(Found { name: stem, folder: beside, cases: CaseFiles::Bare(path.into()) })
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
