//! The other names that `meta.json` gives its works.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::is_compact_id;
use crate::grade::{Bibliography, Declared, Work, enclosed, is_han, trim};
use crate::support::pattern;

/// An alias, with the position of its work.
pub type Aliases = BTreeMap<String, usize>;

pub static PARENTHESISED: LazyLock<Regex> = LazyLock::new(|| pattern::fixed("[(（]([^)）]*)[)）]"));

/// The texts that a collection's `note` lists between slashes.
pub fn members(shelves: &[Bibliography], declared: &Declared<'_>) -> Aliases {
    let collections = |bibliography: &'_ Bibliography| {
        let listed =
            bibliography.works.iter().filter(|work| work.kind == "compiled_teaching" && work.note.contains('/'));
        // Within a folder the last source wins, and among folders the first.
        listed.rev().cloned().collect::<Vec<_>>()
    };
    first_wins(shelves.iter().flat_map(collections), declared, |work| work.note.split('/').filter_map(member).collect())
}

fn member(segment: &str) -> Option<&str> {
    let is_chinese = |c| is_han(c) || matches!(c, '\u{3000}'..='\u{303f}' | '\u{ff00}'..='\u{ffef}');
    let longest = segment.split(is_chinese).map(trim).min_by_key(|piece| std::cmp::Reverse(piece.chars().count()))?;
    let words = longest.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    (words.count() >= 2).then_some(longest)
}

/// The titles of works that have no CBETA number.
pub fn titles(shelves: &[Bibliography], declared: &Declared<'_>) -> Aliases {
    let unnumbered =
        shelves.iter().flat_map(|bibliography| &bibliography.works).filter(|work| !is_compact_id(&work.id));
    first_wins(unnumbered.cloned(), declared, |work| parts_of(&work.title))
}

/// A title's head, what it has in parentheses, and what those have in `《》`.
pub fn parts_of(title: &str) -> Vec<&str> {
    let head = title.split(['(', '（']).next();
    let outer = head.into_iter().chain(PARENTHESISED.captures_iter(title).map(|found| found.extract::<1>().1[0]));
    let parts =
        outer.flat_map(|part| std::iter::once(part).chain(enclosed(part, "《", "》").map(|inner| &part[inner])));
    parts.map(trim).filter(|part| part.chars().count() >= 2).collect()
}

fn first_wins(works: impl Iterator<Item = Work>, declared: &Declared<'_>, names: fn(&Work) -> Vec<&str>) -> Aliases {
    let mut aliases = Aliases::new();
    for work in works {
        let Some(position) = declared.exactly(&work.id) else { continue };
        for name in names(&work) {
            aliases.entry(name.to_owned()).or_insert(position);
        }
    }
    aliases
}
