//! Reading the suites that were found into one exam.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{
    Allowance, Attachments, CaseFiles, Fixture, Folder, Found, Librarian, Notes, Prompt, PromptChoice, Reading,
    Selection, Size, SkillCopier, Tally, catalog, find, formats, left_out, read_named,
};
use crate::compat::inputs::Inputs;
use crate::compat::layout::Layout;
use crate::compat::skills::{original_prompt, sources};
use crate::compat::teaching::prompt_line;
use crate::exam::{Case, Paper, SkillMode, SystemPrompt};
use crate::grade::{Key, Rules, Sources};
use crate::support::{Flaw, InputError};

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
    /// For each suite that has an identity, the files that it covers.
    pub inputs: Vec<Option<Inputs>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub file: PathBuf,
    pub line: usize,
}

impl Loaded {
    pub fn remarks(&self) -> Vec<String> {
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        notes.chain(self.warnings.iter().map(|warning| format!("warning: {warning}"))).collect()
    }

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
        PromptChoice::File(path) => Some(Prompt { text: read_named(path, &notes)?, files: 1, ..Prompt::default() }),
        PromptChoice::Nothing => Some(Prompt::default()),
    };
    let (mut exam, mut allowance, mut prompts) = (Loaded::default(), Allowance::default(), Tally::default());
    let (suites, passed_over) = find(selection, &notes)?;
    let (mut used, offering) = (HashSet::new(), selection.offering);
    (exam.paper.skill_mode, exam.paper.workspace) = (offering.skill_mode, offering.workspace);
    let fixture_files: HashSet<PathBuf> =
        suites.iter().flat_map(|found| found.cases.files()).flat_map(|file| file.canonicalize()).collect();
    let mut layout = Layout::new(selection, fixture_files.clone());
    let mut copier = SkillCopier { offering, fixture_files, copied: HashMap::new() };
    let mut librarian = Librarian::default();
    for found in &suites {
        let skill = (!matches!(found.cases, CaseFiles::Bare(_))).then_some(&found.folder);
        let (listed, inputs) =
            skill.map_or(Ok(None), |folder| layout.read(folder, &mut exam.paper, &mut allowance))?.unzip();
        let fixtures = read_fixtures(found, listed.is_some(), selection, &notes, &mut exam, &mut allowance, &mut used)?;
        let mut fixtures: Vec<_> = fixtures.into_iter().enumerate().collect();
        if let Some(most) = selection.max_tests {
            fixtures.sort_by_key(|(_, (_, fixture))| difficulty_rank(&fixture.rubric.difficulty));
            fixtures.truncate(most.get());
        }
        if let Some(folder) = skill {
            give_rules(folder, fixtures.iter_mut().map(|(_, (_, fixture))| fixture), &mut allowance)?;
        }
        let given = skill.filter(|_| !matches!(selection.prompt, PromptChoice::Nothing));
        let skills = given.map_or(Ok(Vec::new()), |folder| copier.copy(folder, &mut exam.paper, &mut allowance))?;
        let mut prompt = match (&fixed_prompt, skill) {
            (Some(prompt), _) => prompt.clone(),
            (None, Some(folder)) if selection.fidelity_only => original_prompt(folder, &mut allowance)?,
            (None, Some(_)) if offering.skill_mode == SkillMode::Catalog => Prompt::default(),
            (None, Some(folder)) if offering.skill_mode == SkillMode::Files => {
                Prompt::skill_alone(folder, &mut allowance)?
            }
            (None, Some(folder)) => Prompt::whole(folder, &mut allowance)?,
            (None, None) => Prompt::default(),
        };
        if let Some(teaching) = listed.as_ref().and_then(|listed| listed.teaching.as_ref()) {
            prompt.text.insert_str(0, &prompt_line(&teaching.folder));
            prompt.not_given.clear();
        }
        let is_catalog = offering.skill_mode == SkillMode::Catalog && !skills.is_empty();
        if is_catalog && offering.workspace.is_none() {
            prompt.text.extend((prompt.files > 0).then_some("\n\n"));
            prompt.text += &catalog(skills.iter().map(|&skill| &exam.paper.skills[skill]));
        }
        let needs_none = prompt.text.is_empty() && fixtures.iter().all(|(_, (_, fixture))| fixture.needs_no_persona);
        if !is_catalog && !needs_none {
            prompts.add(&found.name, &prompt);
        }
        let mut checks = fixtures.iter().flat_map(|(_, (_, fixture))| &fixture.rubric.turns);
        let needs_catalogue = checks.any(|checks| checks.structure.needs_catalogue());
        let mut sources = skill.map_or_else(|| Ok(Sources::default()), |folder| sources(folder, needs_catalogue))?;
        sources.quotations |= selection.quotations;
        let given_prompt = fixed_prompt.as_ref().filter(|prompt| prompt.files > 0).map(|prompt| prompt.text.as_str());
        librarian.add_suite(skill, given_prompt, &mut sources)?;
        exam.key.suites.push(sources);

        let suite = exam.paper.add_suite(found.name.clone(), SystemPrompt::new(&prompt.text));
        (exam.paper.suites[suite].skills, exam.paper.suites[suite].listed) = (skills, listed);
        exam.inputs.push(inputs);
        for (index, (place, (file, fixture))) in fixtures.into_iter().enumerate() {
            let Fixture { line, lead_in, turns, tools, timeout_s, max_steps, stored, skipped, rubric, .. } = fixture;
            exam.paper.cases.push(Case {
                id: format!("{}/{place}", found.name),
                suite,
                index,
                turns,
                tools,
                timeout_s,
                skipped,
                max_steps: max_steps.or(offering.max_steps),
                files: stored,
                lead_in,
            });
            exam.key.rubrics.push(rubric);
            exam.origins.push(Origin { file: file.to_owned(), line });
        }
    }
    exam.key.library = librarian.library;
    exam.warnings.extend(librarian.warnings);
    unify_test_types(&mut exam.key);
    if !selection.fidelity_only {
        let whole = suites.iter().filter(|found| matches!(found.cases, CaseFiles::All(_)));
        let folders = whole.map(|found| &found.folder).chain(&passed_over);
        let unread: Vec<String> = folders.flat_map(|folder| left_out::left_out(folder, &used)).collect();
        exam.warnings.extend(left_out::warning(&unread));
    }
    exam.warnings.extend(prompts.warning().filter(|_| !matches!(selection.prompt, PromptChoice::Nothing)));
    exam.notes = notes.take().into_iter().chain(prompts.notes()).collect();
    Ok(exam)
}

/// Has every answer of a suite checked against the `rules` of its meta.json.
fn give_rules<'a>(
    folder: &Folder<'_>,
    fixtures: impl Iterator<Item = &'a mut Fixture>,
    allowance: &mut Allowance,
) -> Result<(), InputError> {
    let written = folder.meta()?.rules;
    let (rules, size) = (Rules::of(&written), Size::of(&written));
    for checks in fixtures.flat_map(|fixture| &mut fixture.rubric.turns).filter(|_| !written.is_null()) {
        allowance.added(size, 1).map_err(|flaw| flaw.in_file(folder.path.join("meta.json")))?;
        checks.rules = rules.clone();
    }
    Ok(())
}

/// Names that differ only in letter case are one group, spelled as it was first.
fn unify_test_types(key: &mut Key) {
    let mut spellings = HashMap::new();
    for rubric in &mut key.rubrics {
        let first = spellings.entry(rubric.test_type.to_lowercase()).or_insert_with(|| rubric.test_type.clone());
        rubric.test_type.clone_from(first);
    }
}

fn difficulty_rank(difficulty: &str) -> u8 {
    match difficulty {
        "basic" => 0,
        "advanced" => 2,
        _ => 1,
    }
}

/// Adds the real paths of what it reads to `used`.
fn read_fixtures<'a>(
    found: &'a Found<'_>,
    hashes_fixtures: bool,
    selection: &Selection,
    notes: &Notes,
    exam: &mut Loaded,
    allowance: &mut Allowance,
    used: &mut HashSet<PathBuf>,
) -> Result<Vec<(&'a Path, Fixture)>, InputError> {
    let files = &found.cases.files()[..if selection.fidelity_only { 1 } else { found.cases.files().len() }];
    let (mut all, mut attachments) = (Vec::new(), Attachments::new(selection.offering));
    for file in files {
        let text = match found.cases {
            CaseFiles::All(_) => found.folder.read(file)?,
            _ => read_named(file, notes)?,
        };
        let mut reading = Reading {
            undeclared_tools: selection.offering.undeclared_tools,
            hashes_fixtures,
            ..Reading::new(allowance)
        };
        for fixture in formats::read_in(&found.folder, file, &text, &mut reading)? {
            let attached = fixture.map_err(|flaw| flaw.in_file(file)).and_then(|mut fixture| {
                attachments.attach(&mut fixture, &found.folder, file, reading.allowance).map(|()| fixture)
            });
            match attached {
                Ok(fixture) => {
                    if let Some(cause) = &fixture.skipped {
                        reading
                            .notes
                            .add(fixture.line, format!("{cause}, so this case is not asked, and is unmeasured"));
                    }
                    all.push((file.as_path(), fixture));
                }
                Err(error) if reading.allowance.is_spent() => return Err(error),
                Err(error) => exam.refused.push(error),
            }
        }
        used.extend(reading.named);
        notes.borrow_mut().extend(reading.notes.about(&file.display().to_string()));
        exam.warnings.extend(reading.warnings.about(&match found.cases {
            CaseFiles::Bare(_) => file.file_name().unwrap_or_default().display().to_string(),
            _ => found.folder.label(file),
        }));
    }
    used.extend(files.iter().filter_map(|file| file.canonicalize().ok()).chain(attachments.named));
    if all.is_empty() && exam.refused.is_empty() {
        return Err(Flaw::new(formats::NO_CASES, r#"add one, such as {"q": "Who are you?"}"#).in_file(&files[0]));
    }
    Ok(all)
}
