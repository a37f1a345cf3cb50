//! Telling a config from other files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::suite::{Format, entries};
use crate::support::InputError;

const NAME: &str = "promptfooconfig";

/// Whether a file's name says that it is a config.
pub fn is_named(path: &Path) -> bool {
    let is_named_so = path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(NAME));
    is_named_so && is_document(path)
}

fn is_document(path: &Path) -> bool {
    matches!(Format::of(path), Some(Format::Yaml | Format::Json))
}

/// Whether a file's name says nothing more, so that its suite is better named after its folder.
pub fn has_usual_name(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(NAME))
}

/// A folder's configs. The one that promptfoo itself would take leads.
pub fn configs_in(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut configs = entries(folder)?;
    configs.retain(|path| is_named(path));
    configs.sort_by_key(|path| (!has_usual_name(path), matches!(Format::of(path), Some(Format::Json))));
    Ok(configs)
}

/// Whether it is worth parsing a file of another name to see its shape.
pub fn may_have_the_shape(path: &Path, text: &str) -> bool {
    let has = |key: &&str| {
        text.match_indices(key)
            .any(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':'))
    };
    is_document(path) && ["prompts", "providers", "targets"].iter().any(has)
}

pub fn has_the_shape(document: &Value) -> bool {
    let has = |keys: &[&str]| keys.iter().any(|key| document.get(key).is_some());
    let has_own_question =
        |test: &Value| ["q", "turns", "prompt", "question", "input"].iter().any(|key| test.get(key).is_some());
    let parts =
        [has(&["prompts"]), has(&["providers", "targets"]), has(&["tests", "scenarios", "defaultTest", "redteam"])];
    parts.into_iter().filter(|part| *part).count() > 1
        && !has(&["q", "turns", "evals", "cases", "fixtures"])
        && !document["tests"].as_array().is_some_and(|tests| tests.iter().any(has_own_question))
}
