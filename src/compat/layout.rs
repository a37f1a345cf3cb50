//! What a suite gains by standing under a catalog: an identity and, for a teaching mode, its siblings' files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::catalog::{Catalog, Kind};
use super::inputs::Inputs;
use super::teaching::{CHARACTERS, asks_for_subagents};
use crate::exam::{Content, Files, Listed, Paper, SkillMode, StoredFile, Teaching};
use crate::grade::forward;
use crate::suite::{Allowance, Folder, PromptChoice, Selection, Size, reachable_files, tells_of_cases, text_of};
use crate::support::{InputError, input};

/// Reads the suites of one exam. Each folder of suites is copied once.
pub struct Layout {
    /// A teaching mode gets its tools, unless the skill is given in another way or not at all.
    gives_tools: bool,
    /// The real paths of the files that hold cases.
    fixture_files: HashSet<PathBuf>,
    /// Positions in the paper's roots.
    copied: HashMap<PathBuf, usize>,
}

impl Layout {
    pub fn new(Selection { offering, prompt, .. }: &Selection, fixture_files: HashSet<PathBuf>) -> Self {
        let gives_tools = offering.skill_mode == SkillMode::Inline
            && offering.workspace.is_none()
            && !offering.takes_no_tools
            && !matches!(prompt, PromptChoice::Nothing);
        Self { gives_tools, fixture_files, copied: HashMap::new() }
    }

    /// What the paper keeps of a suite, and the files of its identity. `None`: it stands under no catalog.
    pub fn read(
        &mut self,
        folder: &Folder<'_>,
        paper: &mut Paper,
        allowance: &mut Allowance,
    ) -> Result<Option<(Listed, Inputs)>, InputError> {
        let Some(catalog) = Catalog::of(folder)? else { return Ok(None) };
        let teaches = catalog.kind_of(folder)? == Kind::TeachingMode;
        let inputs = Inputs { root: catalog.root, persona: (!teaches).then(|| folder.path.clone()) };
        let mut listed = Listed { skill_sha256: inputs.sha256()?, teaching: None };
        if teaches && self.gives_tools {
            if !self.copied.contains_key(&inputs.root) {
                paper.roots.push(self.copy(folder, &inputs.root, allowance)?);
                self.copied.insert(inputs.root.clone(), paper.roots.len() - 1);
            }
            let (root, has_subagents) = (self.copied[&inputs.root], asks_for_subagents(&folder.skill()?));
            listed.teaching = Some(Teaching { folder: folder.name.clone(), root, has_subagents });
        }
        Ok(Some((listed, inputs)))
    }

    /// Of each file, one character more is kept than can be read, to show that it goes on.
    fn copy(&self, folder: &Folder<'_>, root: &Path, allowance: &mut Allowance) -> Result<Files, InputError> {
        let skills = folder.siblings()?;
        let full_texts = skills.iter().map(Folder::full_texts).collect::<Result<Vec<_>, _>>()?;
        let is_material = |path: &Path| {
            !self.fixture_files.contains(path)
                && !tells_of_cases(path)
                && !full_texts.iter().any(|texts| texts.hold(path))
        };
        let mut files = Files::new();
        for (name, real) in reachable_files(root, root, &is_material)? {
            let content = match text_of(&real)? {
                Ok(decoded) => {
                    let text = input::with_lf(decoded.text);
                    let head = &text[..forward(&text, 0, CHARACTERS + 1)];
                    allowance.added(Size::of_text(head), 1).map_err(|flaw| flaw.in_file(&real))?;
                    Content::Text(head.to_owned())
                }
                Err(_) => Content::TooLarge(real.metadata().map_or(0, |file| file.len())),
            };
            files.insert(name, StoredFile { content, executable: false });
        }
        Ok(files)
    }
}
