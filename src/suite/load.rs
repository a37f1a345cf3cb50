//! Reading the suites that were found into one exam.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::cases::{CaseReader, Placed, no_cases};
use super::{
    Allowance, Card, CaseFiles, Fixture, Folder, Found, Librarian, Loaded, Notes, Origin, Persona, Prompt,
    PromptChoice, Refusal, Search, Selection, Sieve, Size, SkillCopier, Tally, catalog, find, left_out, text_of_named,
    warning_of_reports,
};
use crate::compat::layout::Layout;
use crate::compat::skills::{original_prompt, sources};
use crate::compat::teaching::prompt_line;
use crate::exam::{Case, SkillMode, SystemPrompt};
use crate::grade::{Fields, Rubric, Rules, Sources};
use crate::support::{Flaw, InputError, Packed, count, input, limits};

/// Reads and validates everything that `selection` names.
pub fn load(selection: &Selection) -> Result<Loaded, Refusal> {
    survey(selection)?.unless_refused()
}

pub fn has_fixtures(folder: &Path) -> Result<bool, InputError> {
    Ok(folder.is_dir() && !Folder::named(folder, &Notes::default())?.fixture_files()?.is_empty())
}

/// The text of the `SKILL.md` in a folder.
pub fn read_skill(folder: &Path) -> Result<String, InputError> {
    let text = Some(Folder::named(folder, &Notes::default())?.skill()?).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Flaw::new("has no SKILL.md that says anything", "name a skill's folder").in_file(folder))
}

/// Like [`load`], but goes on past a case, a file or a suite that is at fault.
pub fn survey(selection: &Selection) -> Result<Loaded, InputError> {
    let (notes, offering) = (Notes::default(), selection.offering);
    let given = Given::read(&selection.prompt, &notes)?;
    let Search { suites, passed_over, warnings } = find(selection, &notes)?;
    let fixture_files: HashSet<PathBuf> =
        suites.iter().flat_map(|found| found.cases.files()).flat_map(|file| file.canonicalize()).collect();
    let mut loader = Loader {
        selection,
        given,
        exam: Loaded { warnings, ..Loaded::default() },
        allowance: Allowance::default(),
        reader: CaseReader { selection, notes: &notes, has_company: suites.len() > 1, used: HashSet::new() },
        sieve: Sieve::new(&selection.narrowing),
        layout: Layout::new(selection, fixture_files.clone()),
        copier: SkillCopier { offering, fixture_files, copied: HashMap::new() },
        librarian: Librarian::default(),
        prompts: Tally::default(),
        test_types: HashMap::new(),
    };
    (loader.exam.paper.skill_mode, loader.exam.paper.workspace) = (offering.skill_mode, offering.workspace);
    for found in &suites {
        let sound = loader.exam.refused.len();
        match loader.add(found) {
            Err(error) if loader.allowance.is_spent() => return Err(error),
            added => loader.exam.refused.extend(added.err()),
        }
        if loader.exam.refused.len() > sound && suites.len() > 1 {
            loader.exam.refused_suites.push(found.name.clone());
        }
    }
    let Loader { mut exam, reader: CaseReader { used, .. }, sieve, librarian, prompts, .. } = loader;
    if exam.refused.is_empty()
        && let Some(path) = selection.paths.first()
    {
        exam.warnings.extend(sieve.warning().map_err(|flaw| flaw.in_file(path))?);
        if exam.paper.cases.is_empty() {
            return Err(no_cases(path));
        }
    }
    exam.key.library = librarian.library;
    exam.warnings.extend(librarian.warnings);
    exam.warnings.extend(warning_of_reports(&exam.paper));
    if !selection.fidelity_only {
        let whole = suites.iter().filter(|found| matches!(found.cases, CaseFiles::All(_)));
        let folders = whole.map(|found| &found.folder).chain(&passed_over);
        let unread: IndexSet<String> = folders.flat_map(|folder| left_out::left_out(folder, &used)).collect();
        exam.warnings.extend(left_out::warning(&Vec::from_iter(unread)));
    }
    exam.warnings.extend(prompts.warning().filter(|_| !matches!(selection.prompt, PromptChoice::Nothing)));
    exam.notes = notes.take().into_iter().chain(prompts.notes()).collect();
    Ok(exam)
}

/// What stands in the place of every suite's own skill.
enum Given {
    Prompt(Prompt),
    Card(Box<Persona>),
}

impl Given {
    fn read(choice: &PromptChoice, notes: &Notes) -> Result<Option<Self>, InputError> {
        let path = match choice {
            PromptChoice::Skill => return Ok(None),
            PromptChoice::Nothing => return Ok(Some(Self::Prompt(Prompt::default()))),
            PromptChoice::File(path) => path,
        };
        // It is read once, since it may be a pipe.
        let bytes = input::read_bytes(path, limits::FILE)?;
        let Some(persona) = Card::of(path, &bytes)?.map(Persona::of) else {
            return Ok(Some(Self::Prompt(Prompt::of_file(text_of_named(path, bytes, notes)?))));
        };
        let keyed = Some(persona.keyed_entries()).filter(|&entries| entries > 0).map(|entries| {
            format!(
                "of its {} with keys, a suite is sent those that any of its questions calls for",
                count(entries, "lorebook entry")
            )
        });
        let lead = format!("{} is read as the character card of {}", path.display(), persona.name());
        notes
            .borrow_mut()
            .push(Vec::from_iter([lead].into_iter().chain(persona.differences()).chain(keyed)).join("; "));
        Ok(Some(Self::Card(Box::new(persona))))
    }

    fn prompt(&self, cases: &[Placed<'_>]) -> Prompt {
        let said = |Placed { fixture, .. }: &Placed<'_>| {
            let history = fixture.lead_in.iter().flat_map(|lead_in| &lead_in.history).map(|message| &message.content);
            Vec::from_iter(history.chain(&fixture.turns).map(String::as_str)).join("\n")
        };
        match self {
            Self::Prompt(prompt) => prompt.clone(),
            Self::Card(persona) => Prompt::of_file(persona.prompt(cases.iter().map(said))),
        }
    }
}

/// An exam that is being read.
struct Loader<'a> {
    selection: &'a Selection,
    given: Option<Given>,
    exam: Loaded,
    allowance: Allowance,
    reader: CaseReader<'a>,
    sieve: Sieve<'a>,
    layout: Layout,
    copier: SkillCopier,
    librarian: Librarian,
    prompts: Tally,
    test_types: HashMap<String, String>,
}

impl Loader<'_> {
    fn add(&mut self, found: &Found<'_>) -> Result<(), InputError> {
        let Self { selection, exam, allowance, .. } = self;
        let offering = selection.offering;
        let skill = (!matches!(found.cases, CaseFiles::Bare(_))).then_some(&found.folder);
        let (listed, inputs) =
            skill.map_or(Ok(None), |folder| self.layout.read(folder, &mut exam.paper, allowance))?.unzip();
        let mut cases = self.reader.read(found, listed.is_some(), exam, allowance)?;
        // It must be the same whichever of the cases are chosen.
        let fixed_prompt = self.given.as_ref().map(|given| given.prompt(&cases));
        let needs_catalogue = |case: &Placed<'_>| {
            case.fixture.rubric.open().turns.iter().any(|checks| checks.structure.needs_catalogue())
        };
        let any_needs_catalogue = selection.max_tests.is_none() && cases.iter().any(needs_catalogue);
        cases.retain(|case| self.sieve.keeps(&case.fixture));
        if cases.is_empty() {
            return Ok(());
        }
        if let Some(most) = selection.max_tests {
            cases.sort_by_cached_key(|case| difficulty_rank(&case.fixture.rubric.open().difficulty));
            cases.truncate(most.get());
        }
        if let Some(folder) = skill {
            give_rules(folder, cases.iter_mut().map(|case| &mut case.fixture), allowance)?;
        }
        let offered = skill.filter(|_| !matches!(selection.prompt, PromptChoice::Nothing));
        let skills = offered.map_or(Ok(Vec::new()), |folder| self.copier.copy(folder, &mut exam.paper, allowance))?;
        let mut prompt = match (&fixed_prompt, skill) {
            (Some(prompt), _) => prompt.clone(),
            (None, Some(folder)) if selection.fidelity_only => original_prompt(folder, allowance)?,
            (None, Some(_)) if offering.skill_mode == SkillMode::Catalog => Prompt::default(),
            (None, Some(folder)) if offering.skill_mode == SkillMode::Files => Prompt::skill_alone(folder, allowance)?,
            (None, Some(folder)) => Prompt::whole(folder, allowance)?,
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
        let needs_none = prompt.text.is_empty() && cases.iter().all(|case| case.fixture.needs_no_persona);
        if !is_catalog && !needs_none {
            self.prompts.add(&found.name, &prompt);
        }
        let needs_catalogue =
            any_needs_catalogue || (selection.max_tests.is_some() && cases.iter().any(needs_catalogue));
        let mut sources = skill.map_or_else(|| Ok(Sources::default()), |folder| sources(folder, needs_catalogue))?;
        sources.quotations |= selection.quotations;
        let given_prompt = fixed_prompt.as_ref().filter(|prompt| prompt.files > 0).map(|prompt| prompt.text.as_str());
        self.librarian.add_suite(skill, given_prompt, &mut sources)?;
        exam.key.suites.push(sources);

        let suite = exam.paper.add_suite(found.name.clone(), SystemPrompt::new(&prompt.text));
        (exam.paper.suites[suite].skills, exam.paper.suites[suite].listed) = (skills, listed);
        exam.inputs.push(inputs);
        for (position, Placed { place, file, fixture }) in cases.into_iter().enumerate() {
            let Fixture { line, lead_in, turns, tools, timeout_s, max_steps, stored, skipped, mut rubric, .. } =
                fixture;
            let Rubric { test_type, press, .. } = rubric.open();
            // Names that differ only in letter case are one group, spelled as it was first.
            let first = self.test_types.entry(test_type.to_lowercase()).or_insert_with(|| test_type.clone());
            if *first != test_type {
                rubric.change(|rubric| rubric.test_type.clone_from(first));
            }
            exam.paper.cases.push(Case {
                id: format!("{}/{place}", found.name),
                suite,
                index: if selection.max_tests.is_some() { position } else { place },
                turns,
                tools,
                timeout_s,
                skipped,
                max_steps: max_steps.or(offering.max_steps),
                files: stored,
                lead_in,
                pressed: press.map(|press| press.turns),
            });
            exam.key.rubrics.push(rubric);
            let last = exam.origins.last().map(|last| &last.file).filter(|last| last.as_os_str() == file.as_os_str());
            exam.origins.push(Origin { file: last.cloned().unwrap_or_else(|| file.into()), line });
        }
        Ok(())
    }
}

/// Gives a suite's cases the `rules` and the `tactics` of its meta.json.
fn give_rules<'a>(
    folder: &Folder<'_>,
    fixtures: impl Iterator<Item = &'a mut Fixture>,
    allowance: &mut Allowance,
) -> Result<(), InputError> {
    let (meta, in_meta) = (folder.meta()?, |flaw: Flaw| flaw.in_file(folder.path.join("meta.json")));
    let (rules, size) = (Rules::of(&meta.rules), Size::of(&meta.rules));
    for fixture in fixtures.filter(|_| !meta.rules.is_null() || !meta.tactics.is_null()) {
        let mut rubric = fixture.rubric.open();
        for checks in rubric.turns.iter_mut().filter(|_| !meta.rules.is_null()) {
            allowance.added(size, 1).map_err(in_meta)?;
            checks.rules = rules.clone();
        }
        if let Some(press) = rubric.press.as_mut().filter(|press| press.tactics.is_empty() && !meta.tactics.is_null()) {
            allowance.added(Size::of(&meta.tactics), 1).map_err(in_meta)?;
            press.tactics = Fields([("tactics".to_owned(), meta.tactics.clone())].into_iter().collect())
                .texts("tactics")
                .map_err(in_meta)?;
        }
        fixture.rubric = Packed::new(&rubric);
    }
    Ok(())
}

fn difficulty_rank(difficulty: &str) -> u8 {
    match difficulty {
        "basic" => 0,
        "advanced" => 2,
        _ => 1,
    }
}
