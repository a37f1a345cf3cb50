//! From the paths that a user named to the suites that they mean.

use std::path::{Path, PathBuf};

use super::formats::promptfoo;
use super::search::{self, Below, Tree};
use super::{
    Card, Folder, Notes, Selection, is_card, is_case_file, is_case_folder, is_set_aside, is_trigger_set, real_path,
};
use crate::compat::names::goes_by;
use crate::exam::SkillMode;
use crate::support::{Flaw, InputError, listed, shell_path};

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

#[derive(Debug, Default)]
pub struct Search<'a> {
    pub suites: Vec<Found<'a>>,
    /// The folders beside them that are none.
    pub passed_over: Vec<Folder<'a>>,
    /// What limits the cover of the exam's figures.
    pub warnings: Vec<String>,
}

pub fn find<'a>(selection: &Selection, notes: &'a Notes) -> Result<Search<'a>, InputError> {
    let mut search = Search::default();
    for path in &selection.paths {
        if path.is_dir() {
            in_folder(Folder::named(path, notes)?, selection, &mut search)?;
        } else {
            search.suites.push(of_file(path, notes)?);
        }
    }
    let skipped = named(&search.suites, &selection.skipped, selection)?;
    if !selection.masters.is_empty() {
        let chosen = named(&search.suites, &selection.masters, selection)?;
        search.suites.retain(|suite| chosen.contains(&suite.name));
        search.passed_over.clear();
    }
    if !skipped.is_empty() {
        search.suites.retain(|suite| !skipped.contains(&suite.name));
        search.warnings.push(format!("these figures do not cover {}, as --skip-suite asks", skipped.join(", ")));
    }
    let found = &search.suites;
    if found.is_empty()
        && let Some(path) = selection.paths.first()
    {
        return Err(Flaw::new("has no suite that is not skipped", "give fewer --skip-suite").in_file(path));
    }
    for (position, suite) in found.iter().enumerate() {
        if let Some(earlier) = found[..position].iter().find(|earlier| earlier.name == suite.name) {
            let problem = format!("gives a second suite `{}`, after {}", suite.name, earlier.folder.path.display());
            let fix = "name each suite once; rename one of two that differ, since case ids begin with the name";
            return Err(Flaw::new(problem, fix).in_file(&suite.folder.path));
        }
    }
    Ok(search)
}

/// `is_a_guess`: nothing says that its `tests/` is meant for viva.
fn as_suite<'a>(folder: Folder<'a>, selection: &Selection, is_a_guess: bool) -> Result<Option<Found<'a>>, InputError> {
    let (mut files, has_evals) = (folder.fixture_files()?, folder.evals_file().is_some());
    let is_named_for_cases = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !has_evals && ["case", "eval", "question"].iter().any(|word| name.contains(word))
    };
    if (is_a_guess || has_evals) && selection.columns.is_empty() && !selection.fidelity_only {
        files.retain(|file| is_case_file(file) || is_named_for_cases(file) || !search::is_other_data(file));
    }
    // Beside a config and no skill, `tests/` holds the config's own files.
    let has_own = |file: &PathBuf| folder.is_skill() || is_case_file(file) || search::has_own_checks(file);
    let mut configs = promptfoo::configs_in(&folder.path)?.into_iter();
    let config = if configs.len() == 0 || files.iter().any(has_own) { None } else { configs.next() };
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

fn in_folder<'a>(folder: Folder<'a>, selection: &Selection, search: &mut Search<'a>) -> Result<(), InputError> {
    let Tree { folders: mut deeper, mut with_configs, unread } =
        if selection.fidelity_only { Default::default() } else { search::below(&folder) };
    search.warnings.extend(
        (!unread.is_empty())
            .then(|| format!("not searched, since they cannot be read: {}", listed(unread.into_iter()))),
    );
    let has_skills = deeper.iter().any(|one| !one.is_among_tests && one.folder.is_skill());
    let near = |folder: &Folder<'a>| as_suite(folder.clone(), selection, has_skills && !folder.is_skill());
    let mut suites = Vec::from_iter(near(&folder)?);
    if suites.is_empty() {
        for child in folder.children()? {
            match near(&child)? {
                Some(suite) => suites.push(suite),
                None => search.passed_over.extend((!is_set_aside(&child.path)).then_some(child)),
            }
        }
    }
    // A link may have led to one of them already.
    let known: Vec<PathBuf> = suites.iter().flat_map(|suite| suite.folder.path.canonicalize()).collect();
    deeper.retain(|one| !one.folder.path.canonicalize().is_ok_and(|real| known.contains(&real)));
    let mut far = among(deeper, selection, &mut search.passed_over)?;
    let taken: Vec<PathBuf> = suites.iter().chain(&far).flat_map(|suite| suite.folder.path.canonicalize()).collect();
    with_configs.retain(|one| !one.path.canonicalize().is_ok_and(|real| taken.contains(&real)));
    // A config is a whole exam with prompts of its own, so it joins no skill's, and no config above it.
    let is_config_below =
        |suite: &Found<'_>| matches!(suite.cases, CaseFiles::Bare(_)) && suite.folder.path != folder.path;
    if suites.iter().chain(&far).all(is_config_below) {
        for one in with_configs {
            far.extend(as_suite(one, selection, true)?);
        }
    } else if !with_configs.is_empty() {
        let others = listed(with_configs.iter().map(|one| one.path.display().to_string()));
        folder.note(format!("the promptfoo configs in these folders are not read, unless you name them: {others}"));
    }
    let names: Vec<String> = suites.iter().chain(&far).map(|suite| suite.name.clone()).collect();
    for suite in far.iter_mut().filter(|suite| names.iter().filter(|name| **name == suite.name).count() > 1) {
        let path = suite.folder.path.strip_prefix(&folder.path).unwrap_or(&suite.folder.path);
        let path = if path.iter().count() == 1 { Path::new(&folder.name).join(path) } else { path.to_owned() };
        suite.name = path.to_string_lossy().replace('/', ":");
    }
    suites.extend(far);
    if suites.is_empty() {
        let problem = "holds no suite: neither it nor a skill below it has tests/fidelity.jsonl, \
                       other fixtures in tests/, or evals/evals.json, and it holds no promptfoo config";
        let fix = match folder.trigger_sets()?.first() {
            _ if folder.has("evals.json") => "name the evals.json in it, or its skill's folder",
            Some(_) => "its trigger sets are read with --skill-mode catalog",
            None => "name a suite's folder, or write one with `viva init`",
        };
        return Err(Flaw::new(problem, fix).in_file(folder.path));
    }
    search.suites.extend(suites);
    Ok(())
}

/// The suites among folders that a search has found. Cases that are kept apart go with the one skill of their name.
fn among<'a>(
    deeper: Vec<Below<'a>>,
    selection: &Selection,
    passed_over: &mut Vec<Folder<'a>>,
) -> Result<Vec<Found<'a>>, InputError> {
    let (mut suites, mut idle) = (Vec::new(), Vec::new());
    let (skills, apart): (Vec<_>, Vec<_>) = deeper.into_iter().partition(|one| one.folder.is_skill());
    for one in skills {
        match if one.is_among_tests { None } else { as_suite(one.folder.clone(), selection, true)? } {
            Some(suite) => suites.push(suite),
            None => idle.push(one),
        }
    }
    for one in apart {
        let owners = idle.iter().filter(|skill| !skill.is_among_tests && skill.folder.name == one.folder.name);
        let suite = match (&Vec::from_iter(owners)[..], one.sure_cases()) {
            ([owner], Some(file)) if suites.iter().all(|suite| suite.folder.path != owner.folder.path) => Some(Found {
                name: owner.folder.name.clone(),
                folder: owner.folder.clone(),
                cases: CaseFiles::All(vec![file]),
            }),
            _ if one.is_among_tests => None,
            _ => as_suite(one.folder.clone(), selection, true)?,
        };
        passed_over.extend(suite.is_none().then_some(one.folder));
        suites.extend(suite);
    }
    passed_over.extend(idle.into_iter().map(|one| one.folder));
    Ok(suites)
}

fn of_file<'a>(path: &Path, notes: &'a Notes) -> Result<Found<'a>, InputError> {
    path.metadata().map_err(|error| InputError::unreadable(path, &error))?;
    if path.is_file() && is_card(path) {
        Card::read(path)?;
        let card = shell_path(path);
        let fix = format!(
            "ask it your cases with `viva run CASES --system {card}`, or make a suite of it with `viva init {card}`"
        );
        return Err(Flaw::new("is a character card, which is a persona and holds no cases", fix).in_file(path));
    }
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

/// The names of the suites that a flag's values mean.
fn named(found: &[Found<'_>], values: &[String], selection: &Selection) -> Result<Vec<String>, InputError> {
    let names: Vec<&str> = found.iter().map(|suite| suite.name.as_str()).collect();
    let mut chosen = Vec::new();
    for wanted in values {
        // The exact name wins over `master-NAME`.
        let name = names.iter().filter(|name| goes_by(name, wanted)).min_by_key(|name| name.len());
        chosen.push(name.map(ToString::to_string).ok_or_else(|| {
            Flaw::new(format!("has no suite `{wanted}`"), format!("choose from: {}", names.join(", ")))
                .in_file(selection.paths.first().cloned().unwrap_or_default())
        })?);
    }
    Ok(chosen)
}
