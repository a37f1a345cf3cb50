//! How its skill folders are made: their prompts, their `meta.json`, and their personas' names.

use std::sync::LazyLock;

use regex::Regex;

use super::catalog::{Catalog, Kind};
use crate::grade::{Bibliography, Edition, Sibling, Sources, Work, forward};
use crate::suite::{Allowance, Folder, MATERIAL, Meta, Prompt, SKILL, entries};
use crate::support::{InputError, pattern};

/// As the original script builds it: exact names, and no subfolders.
pub fn original_prompt(folder: &Folder<'_>, allowance: &mut Allowance) -> Result<Prompt, InputError> {
    let (mut prompt, full_texts) = (Prompt::default(), folder.full_texts()?);
    if folder.has(SKILL) {
        prompt.add(folder, &folder.path.join(SKILL), None, allowance)?;
    }
    for (name, label) in MATERIAL {
        for path in entries(&folder.path.join(name))?.into_iter().filter(|path| !full_texts.hold(path)) {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            if let Some(stem) = file.strip_suffix(".md").filter(|stem| name != "sources" || *stem != "INDEX") {
                prompt.add(folder, &path, Some(format!("{label}{stem}")), allowance)?;
            }
        }
    }
    Ok(prompt)
}

/// Whether the skill speaks for its siblings, and so may cite what they declare.
fn is_meta_skill(meta: &Meta, skill: &str) -> bool {
    static KIND: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r#"(?m)^kind:\s*["']?([A-Za-z-]+)"#));
    if !meta.kind.is_empty() {
        return meta.kind == "meta-skill";
    }
    let head = &skill[..forward(skill, 0, 2048)];
    head.contains("kind:") && KIND.captures(head).is_some_and(|kind| &kind[1] == "meta-skill")
}

/// Whether the skill may open its siblings' files: it is a meta-skill, or its catalog calls it a teaching mode.
pub fn opens_siblings(folder: &Folder<'_>) -> Result<bool, InputError> {
    let kind = Catalog::of(folder)?.map(|catalog| catalog.kind_of(folder)).transpose()?;
    Ok(kind == Some(Kind::TeachingMode) || is_meta_skill(folder.meta()?, &folder.skill()?))
}

/// The persona's name with and without its honorific, and the names in its description.
fn persona_names(Meta { name, .. }: &Meta, skill: &str) -> Vec<String> {
    const HONORIFICS: [&str; 5] = ["大师", "尊者", "法师", "菩萨", "老和尚"];
    static VOICE: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"teaching in (\S+) ([^']+)'s voice"));

    let mut names = vec![name.as_str()];
    names.extend(HONORIFICS.iter().find_map(|honorific| name.strip_suffix(honorific)));
    names.extend(VOICE.captures(skill).into_iter().flat_map(|found| found.extract::<2>().1));
    names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// The declared works, and then the ids that `search_scope` alone lists.
fn bibliography(meta: &Meta) -> Bibliography {
    let listed = meta.sources.iter().filter(|work| !work.id.is_empty()).cloned();
    let scoped = meta.search_scope.primary_cbeta_ids.iter();
    let unlisted = scoped.filter(|id| !id.is_empty() && meta.sources.iter().all(|work| work.id != **id));
    Bibliography { works: listed.chain(unlisted.map(|id| Work { id: id.clone(), ..Work::default() })).collect() }
}

/// What a skill may cite and recommend. The sources of a meta-skill or a teaching mode are its siblings'.
pub fn sources(folder: &Folder<'_>, needs_catalogue: bool) -> Result<Sources, InputError> {
    let (meta, catalog) = (folder.meta()?, Catalog::of(folder)?);
    let borrows = opens_siblings(folder)?;
    let edition = if catalog.is_some() { Edition::Current } else { Edition::Released };
    let mut sources =
        Sources { scheme: meta.citations.clone(), quotations: meta.quotations, edition, ..Sources::default() };
    if !borrows {
        sources.shelves.push(bibliography(meta));
    }
    if !borrows && !needs_catalogue {
        return Ok(sources);
    }
    for sibling in folder.siblings()? {
        let (meta, skill) = (sibling.meta()?, sibling.skill()?);
        let listing = catalog.as_ref().and_then(|catalog| catalog.listing(&sibling.name));
        let is_persona = listing.is_none_or(|listing| listing.kind == Kind::Persona) && !is_meta_skill(meta, &skill);
        if borrows && is_persona {
            sources.shelves.push(bibliography(meta));
        }
        // Under a catalog, only what it lists can be installed, and so recommended.
        if needs_catalogue && (catalog.is_none() || listing.is_some()) {
            let names = if is_persona { persona_names(meta, &skill) } else { Vec::new() };
            sources.catalogue.push(Sibling { folder: sibling.name, names });
        }
    }
    for listing in catalog.into_iter().flat_map(|catalog| catalog.skills).filter(|_| needs_catalogue) {
        if sources.catalogue.iter().all(|sibling| sibling.folder != listing.name) {
            sources.catalogue.push(Sibling { folder: listing.name, names: Vec::new() });
        }
    }
    Ok(sources)
}
