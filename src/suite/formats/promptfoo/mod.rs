//! promptfoo configs. `docs/promptfoo.md` says what is read of them.

use std::path::{Path, PathBuf};

use super::Format;
use crate::suite::{Fixture, Folder, Reading, entries};
use crate::support::{Flaw, InputError};

const NAME: &str = "promptfooconfig";

/// Whether a file's name says that it is a config.
pub fn is_named(path: &Path) -> bool {
    let is_named_so = path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(NAME));
    is_named_so && matches!(Format::of(path), Some(Format::Yaml | Format::Json))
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

/// The cases of a config; `None` if the file is none, by its name and by its shape.
pub fn read(path: &Path, _: &str, _: &Folder<'_>, _: &mut Reading<'_>) -> Option<Result<Vec<Fixture>, InputError>> {
    let flaw = || Flaw::new("is a promptfoo config, which viva cannot read", "write its tests as fixtures");
    is_named(path).then(|| Err(flaw().in_file(path)))
}
