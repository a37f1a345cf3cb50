//! The scripture that a skill's `sources/` quote, by the work that it is from.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::spans::blockquotes;
use super::text::fold;
use crate::grade::{Auditor, Document, enclosed, is_space};
use crate::support::fixed;

/// Folded passages, by the position of their declared work.
#[derive(Debug, Default)]
pub struct Excerpts(HashMap<usize, Vec<String>>);

impl Excerpts {
    pub fn new(documents: &[&Document], auditor: &Auditor<'_>) -> Self {
        static HEADING: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^#{1,3}[ \t]"));
        let mut passages: HashMap<usize, Vec<String>> = HashMap::new();
        let sources = documents.iter().filter(|document| is_a_source(&document.name));
        for (passage, citation) in sources.flat_map(|document| HEADING.split(&document.text)).filter_map(excerpt) {
            for work in works_in(citation, auditor) {
                passages.entry(work).or_default().push(passage.clone());
            }
        }
        Self(passages)
    }

    /// Whether one of the works that `citation` names has every segment, in either of its readings.
    pub fn support(&self, segments: &[[String; 2]], citation: &str, auditor: &Auditor<'_>) -> bool {
        works_in(citation, auditor).filter_map(|work| self.0.get(&work)).any(|passages| {
            let is_there = |reading: &String| passages.iter().any(|passage| passage.contains(reading));
            segments.iter().all(|readings| readings.iter().any(is_there))
        })
    }
}

fn is_a_source(name: &str) -> bool {
    matches!(name.split('/').collect::<Vec<_>>()[..], [_, "sources", file] if file.ends_with(".md"))
}

/// A section's folded passage, and the citation after it.
fn excerpt(section: &str) -> Option<(String, &str)> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^原典.*\n"));
    let is_quotation = |rest: &&str| rest.trim_start_matches(is_space).starts_with('>');
    let rest = LABEL.find_iter(section).map(|label| &section[label.end()..]).find(is_quotation)?;
    let passage = blockquotes(rest).next()?;
    let after = &rest[passage.place.end..];
    let inside = enclosed(after, "【", "】").next()?;
    Some((fold(&passage.text), &after[inside.start - '【'.len_utf8()..inside.end + '】'.len_utf8()]))
}

/// The citation is audited without what follows it.
fn works_in(citation: &str, auditor: &Auditor<'_>) -> impl Iterator<Item = usize> {
    auditor.blocks(citation).into_iter().flat_map(|block| block.ids).filter_map(|cited| cited.work)
}
