//! Its `skill-catalog.json`, which stands beside the folder of suites and marks the current layout.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use super::teaching::ROOT;
use crate::grade::null_as_default;
use crate::suite::{Folder, real_path};
use crate::support::{Flaw, InputError, input, limits};

pub const CATALOG: &str = "skill-catalog.json";

/// Releases up to this one had a catalog too, which their runner did not read.
const LAST_WITHOUT_CATALOG: [u64; 3] = [0, 12, 1];

#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
pub struct Catalog {
    /// The folder of suites that it stands beside.
    #[serde(skip)]
    pub root: PathBuf,
    pub skills: Vec<Listing>,
}

#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
pub struct Listing {
    pub name: String,
    #[serde(default, deserialize_with = "null_as_default")]
    install_dir: String,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Persona,
    /// It speaks for the personas, and reads their files.
    TeachingMode,
    Generator,
}

impl Catalog {
    /// The catalog that governs a skill. `None`: the skill is not in the current layout.
    pub fn of(folder: &Folder<'_>) -> Result<Option<Self>, InputError> {
        let real = real_path(&folder.path)?;
        // The path as it was given comes first, since the folder of suites may be a link.
        let given = std::path::absolute(&folder.path).ok();
        let given = given.filter(|path| path.components().all(|part| part != Component::ParentDir));
        let mut roots = given.iter().chain([&real]).filter_map(|path| path.parent());
        let found = roots.find_map(|root| Some((root, root.parent()?.join(CATALOG))).filter(|(_, path)| path.exists()));
        let Some((root, path)) = found.filter(|(_, path)| !is_of_an_early_release(path)) else { return Ok(None) };
        match Self::read(root, &path) {
            // Another project may have a file of this name.
            Err(error) if !root.ends_with(ROOT) => {
                folder.note(format!("{error}, so it is not taken for a catalog of these suites"));
                Ok(None)
            }
            Ok(catalog) if !root.ends_with(ROOT) && !catalog.lists_any_folder() => Ok(None),
            read => read.map(Some),
        }
    }

    fn read(root: &Path, path: &Path) -> Result<Self, InputError> {
        let fix = r#"it is one object, such as {"skills": [{"name": "master-x", "kind": "persona"}]}"#;
        let text = input::read_text(path, limits::FILE)?.text;
        match serde_json::from_str(&text) {
            Ok(catalog) => Ok(Self { root: root.to_owned(), ..catalog }),
            Err(error) => Err(Flaw::json(&error, fix).in_file(path)),
        }
    }

    /// Other folders than its own can stand beside a catalog.
    fn lists_any_folder(&self) -> bool {
        let mut names = self.skills.iter().flat_map(|listing| [&listing.name, &listing.install_dir]);
        names.any(|name| !name.is_empty() && self.root.join(name).is_dir())
    }

    pub fn listing(&self, folder: &str) -> Option<&Listing> {
        let installed = self.skills.iter().find(|listing| listing.install_dir == folder);
        installed.or_else(|| self.skills.iter().find(|listing| listing.name == folder))
    }

    /// The kind of a skill that is to be examined.
    pub fn kind_of(&self, folder: &Folder<'_>) -> Result<Kind, InputError> {
        let name = &folder.name;
        self.listing(name).map(|listing| listing.kind).ok_or_else(|| {
            let fix = format!(r#"add {{"name": "{name}", "install_dir": "{name}", "kind": "persona"}} to `skills`"#);
            Flaw::new(format!("does not list `{name}`, so its kind is not known"), fix)
                .in_file(self.root.with_file_name(CATALOG))
        })
    }
}

/// Whether the `package.json` beside a catalog says that the suites are those that the released command line had.
fn is_of_an_early_release(catalog: &Path) -> bool {
    #[derive(Deserialize)]
    struct Package {
        name: String,
        version: String,
    }
    let text = input::read_text(&catalog.with_file_name("package.json"), limits::FILE).ok();
    let package = text.and_then(|file| serde_json::from_str::<Package>(&file.text).ok());
    package.filter(|package| package.name == "master-skill").is_some_and(|package| {
        let numbers: Option<Vec<u64>> = package.version.split(['.', '-']).take(3).map(|n| n.parse().ok()).collect();
        numbers.is_some_and(|numbers| numbers[..] <= LAST_WITHOUT_CATALOG[..])
    })
}
