//! Reading the files of one suite into its cases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{
    Allowance, Attachments, CaseFiles, Fixture, Found, Loaded, Notes, Reading, Selection, formats, names_of, read_named,
};
use crate::support::{Flaw, InputError, without_fence};

/// A case, with the file that it is written in and its place in its suite.
pub struct Placed<'a> {
    pub place: usize,
    pub file: &'a Path,
    pub fixture: Fixture,
}

pub struct CaseReader<'a> {
    pub selection: &'a Selection,
    pub notes: &'a Notes,
    /// The suite is one of several.
    pub has_company: bool,
    /// The real paths of what it has read.
    pub used: HashSet<PathBuf>,
}

impl CaseReader<'_> {
    /// The cases that can be used. What is wrong with the others goes to `exam`.
    pub fn read<'f>(
        &mut self,
        found: &'f Found<'_>,
        hashes_fixtures: bool,
        exam: &mut Loaded,
        allowance: &mut Allowance,
    ) -> Result<Vec<Placed<'f>>, InputError> {
        let Selection { fidelity_only, offering, ref columns, .. } = *self.selection;
        let files = &found.cases.files()[..if fidelity_only { 1 } else { found.cases.files().len() }];
        let (mut all, mut attachments, sound) = (Vec::new(), Attachments::new(offering), exam.refused.len());
        let is_named = !matches!(found.cases, CaseFiles::All(_));
        let mut is_placeholder = self.has_company && !is_named;
        for file in files {
            let mut reading = Reading {
                undeclared_tools: offering.undeclared_tools,
                hashes_fixtures,
                columns: columns.clone(),
                is_named,
                ..Reading::new(allowance)
            };
            let text = if is_named { read_named(file, self.notes) } else { found.folder.read(file) };
            let fixtures = text.and_then(|text| {
                if text.contains("expected_skill") {
                    reading.skill_names = names_of(&found.folder);
                }
                is_placeholder &= file.ends_with("evals.json") && !text.trim().is_empty();
                formats::read_in(&found.folder, file, &without_fence(&text), &mut reading)
            });
            let (is_read, fixtures) = match fixtures {
                Ok(fixtures) => {
                    (true, Vec::from_iter(fixtures.into_iter().map(|one| one.map_err(|flaw| flaw.in_file(file)))))
                }
                Err(error) => (false, vec![Err(error)]),
            };
            for fixture in fixtures {
                match fixture
                    .and_then(|mut one| attachments.attach(&mut one, &found.folder, file, &mut reading).map(|()| one))
                {
                    Ok(fixture) => {
                        if let Some(cause) = &fixture.skipped {
                            reading
                                .notes
                                .add(fixture.line, format!("{cause}, so this case is not asked, and is unmeasured"));
                        }
                        all.push(Placed { place: all.len(), file, fixture });
                    }
                    Err(error) if reading.allowance.is_spent() => return Err(error),
                    Err(error) => {
                        exam.refused.push(error);
                        exam.refused_cases += usize::from(is_read);
                    }
                }
            }
            self.used.extend(reading.named);
            self.notes.borrow_mut().extend(reading.notes.about(&file.display().to_string()));
            exam.warnings.extend(reading.warnings.about(&match found.cases {
                CaseFiles::Bare(_) => file.file_name().unwrap_or_default().display().to_string(),
                _ => found.folder.label(file),
            }));
        }
        self.used.extend(files.iter().filter_map(|file| file.canonicalize().ok()).chain(attachments.named));
        if all.is_empty() && exam.refused.len() == sound {
            if !is_placeholder {
                return Err(no_cases(&files[0]));
            }
            exam.warnings.push(format!("{} has an empty list of evals, so that skill is not examined", found.name));
        }
        Ok(all)
    }
}

pub fn no_cases(path: &Path) -> InputError {
    Flaw::new(formats::NO_CASES, r#"add one, such as {"q": "Who are you?"}"#).in_file(path)
}
