//! Reading the suites that were found into one exam.

use std::path::{Path, PathBuf};

use super::find::{CaseFiles, Found, find};
use super::fixtures::{self, Fixture};
use super::folder::{Folder, Notes, read_named};
use super::{Case, Key, Paper, PromptChoice, Selection, Sibling, Sources, SystemPrompt};
use crate::input::{Flaw, InputError};

/// An exam as it was read from its suites.
#[derive(Debug, Default)]
pub struct Loaded {
    pub paper: Paper,
    pub key: Key,
    /// Where each case was written.
    pub origins: Vec<Origin>,
    /// What the user should know about how the files were read.
    pub notes: Vec<String>,
    /// What every report of the exam must say too, since it limits what the figures cover.
    pub warnings: Vec<String>,
    /// The cases that [`survey`] could not use.
    pub refused: Vec<InputError>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub file: PathBuf,
    pub line: usize,
}

impl Loaded {
    /// Keeps the cases at the positions that `keep` picks. They keep their ids.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        fn sift<T>(items: &mut Vec<T>, keep: impl Fn(usize) -> bool) {
            let mut positions = 0..;
            items.retain(|_| positions.next().is_some_and(&keep));
        }
        sift(&mut self.paper.cases, &keep);
        sift(&mut self.key.rubrics, &keep);
        sift(&mut self.origins, &keep);
    }
}

/// Reads and validates everything that `selection` names.
pub fn load(selection: &Selection) -> Result<Loaded, InputError> {
    let exam = survey(selection)?;
    exam.refused.first().cloned().map_or(Ok(exam), Err)
}

pub fn has_fixtures(folder: &Path) -> Result<bool, InputError> {
    Ok(folder.is_dir() && !Folder::named(folder, &Notes::default())?.fixture_files()?.is_empty())
}

/// Like [`load`], but goes on past a case that is at fault.
pub fn survey(selection: &Selection) -> Result<Loaded, InputError> {
    let notes = Notes::default();
    let fixed_prompt = match &selection.prompt {
        PromptChoice::Skill => None,
        PromptChoice::File(path) => Some(read_named(path, &notes)?),
        PromptChoice::Nothing => Some(String::new()),
    };
    let mut exam = Loaded::default();
    for found in find(selection, &notes)? {
        let mut fixtures: Vec<_> =
            read_fixtures(&found, selection, &notes, &mut exam.refused)?.into_iter().enumerate().collect();
        if let Some(most) = selection.max_tests {
            fixtures.sort_by_key(|(_, (_, fixture))| difficulty_rank(&fixture.rubric.difficulty));
            fixtures.truncate(most.get());
        }
        let skill = (!matches!(found.cases, CaseFiles::Bare(_))).then_some(&found.folder);
        let prompt = match (&fixed_prompt, skill) {
            (Some(text), _) => text.clone(),
            (None, Some(folder)) => folder.system_prompt()?,
            (None, None) => String::new(),
        };
        let mut checks = fixtures.iter().flat_map(|(_, (_, fixture))| &fixture.rubric.turns);
        let needs_catalogue = checks.any(|checks| checks.structure.needs_catalogue());
        exam.key.suites.push(skill.map_or_else(|| Ok(Sources::default()), |folder| sources(folder, needs_catalogue))?);

        let suite = exam.paper.add_suite(found.name.clone(), SystemPrompt::new(&prompt));
        for (index, (place, (file, fixture))) in fixtures.into_iter().enumerate() {
            let Fixture { line, turns, tools, timeout_s, rubric, .. } = fixture;
            exam.paper.cases.push(Case {
                id: format!("{}/{place}", found.name),
                suite,
                index,
                turns,
                tools,
                timeout_s,
                skipped: None,
            });
            exam.key.rubrics.push(rubric);
            exam.origins.push(Origin { file: file.to_owned(), line });
        }
    }
    exam.notes = notes.take();
    Ok(exam)
}

fn difficulty_rank(difficulty: &str) -> u8 {
    match difficulty {
        "basic" => 0,
        "advanced" => 2,
        _ => 1,
    }
}

fn read_fixtures<'a>(
    found: &'a Found<'_>,
    selection: &Selection,
    notes: &Notes,
    refused: &mut Vec<InputError>,
) -> Result<Vec<(&'a Path, Fixture)>, InputError> {
    let files = match &found.cases {
        CaseFiles::All(files) if selection.fidelity_only => &files[..1],
        CaseFiles::All(files) => files,
        CaseFiles::OneOfSkill(file) | CaseFiles::Bare(file) => std::slice::from_ref(file),
    };
    let mut all = Vec::new();
    for file in files {
        let text = match found.cases {
            CaseFiles::All(_) => found.folder.read(file)?,
            _ => read_named(file, notes)?,
        };
        let parsed = fixtures::parse(file, &text).map_err(|flaw| flaw.in_file(file))?;
        notes.borrow_mut().extend(fixtures::doubts(file, &text, parsed.iter().flatten()));
        for fixture in parsed {
            match fixture
                .map_err(|flaw| flaw.in_file(file))
                .and_then(|fixture| with_files(fixture, &found.folder, file))
            {
                Ok(fixture) => all.push((file.as_path(), fixture)),
                Err(error) => refused.push(error),
            }
        }
    }
    if all.is_empty() && refused.is_empty() {
        return Err(Flaw::new(fixtures::NO_CASES, r#"add one, such as {"q": "Who are you?"}"#).in_file(&files[0]));
    }
    Ok(all)
}

/// Puts the text of a fixture's `files` under its first message.
fn with_files(mut fixture: Fixture, folder: &Folder<'_>, written_in: &Path) -> Result<Fixture, InputError> {
    for name in &fixture.files {
        let in_skill = folder.path.join(name);
        let path = if in_skill.exists() { in_skill } else { written_in.with_file_name("").join(name) };
        let unusable = |problem: &str, fix: &str| {
            Flaw::new(format!("the file `{name}` {problem}"), fix).on_line(fixture.line).in_file(written_in)
        };
        let text = folder.read(&path).map_err(|error| unusable(&error.flaw.problem, &error.flaw.fix))?;
        if text.contains('\0') || text.starts_with("%PDF-") {
            return Err(unusable("is not text", "only text can go with a prompt: give a text version of it"));
        }
        let first = &mut fixture.turns[0];
        *first = format!("{first}\n\n---\n# File: {name}\n\n{text}");
    }
    Ok(fixture)
}

fn sources(folder: &Folder<'_>, needs_catalogue: bool) -> Result<Sources, InputError> {
    let meta = folder.meta()?;
    let borrows = meta.is_meta_skill(&folder.skill()?);
    let mut sources = Sources { scheme: meta.citations.clone(), ..Sources::default() };
    if !borrows {
        sources.shelves.push(meta.shelf());
    }
    if !borrows && !needs_catalogue {
        return Ok(sources);
    }
    for sibling in folder.siblings()? {
        let (meta, skill) = (sibling.meta()?, sibling.skill()?);
        let is_persona = !meta.is_meta_skill(&skill);
        if borrows && is_persona {
            sources.shelves.push(meta.shelf());
        }
        if needs_catalogue {
            let names = if is_persona { meta.names(&skill) } else { Vec::new() };
            sources.catalogue.push(Sibling { folder: sibling.name, names });
        }
    }
    Ok(sources)
}
