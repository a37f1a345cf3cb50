//! Which works a piece of text names, by an id or by a title.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::compat::canon::aliases::parts_of;
use crate::compat::canon::shapes;
use crate::grade::{Auditor, Document, Sources, enclosed, is_han, is_whole_word};

/// Works by their ids, as declared where they are.
pub type Names = BTreeSet<String>;

/// How many bytes around a passage of the material can say which work it is from.
const REACH: usize = 2000;

#[derive(Debug)]
pub struct Naming<'a> {
    /// What prose calls each declared work, with its id. Han titles are known by their marks instead.
    names: Vec<(&'a str, &'a str)>,
}

impl<'a> Naming<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let names = sources.shelves.iter().flat_map(|shelf| &shelf.works).flat_map(|work| {
            let titles = parts_of(&work.title).into_iter().map(|title| title.strip_prefix("The ").unwrap_or(title));
            let names = titles.filter(|title| !title.contains(is_han) && title.len() > 3).chain([work.id.as_str()]);
            names.map(|name| (name, work.id.as_str()))
        });
        Self { names: names.collect() }
    }

    pub fn in_text(&self, text: &str, auditor: &Auditor<'_>) -> Names {
        if text.is_empty() {
            return Names::new();
        }
        let id_of = |work: usize| auditor.work(work).id.clone();
        let cited = auditor.blocks(text).into_iter().flat_map(|block| block.ids);
        let cited = cited.map(|cited| auditor.work_of(&cited).map_or(cited.id, id_of));
        let numbered = shapes::ids(text).into_iter().map(|(_, id)| auditor.work_named(&id).map_or(id, id_of));
        let ids: Names = cited.chain(numbered).collect();
        if !ids.is_empty() {
            return ids;
        }
        let titles = enclosed(text, "《", "》").filter_map(|title| text[title].split(['·', '・', '•', '（']).next());
        let titled = titles.flat_map(|title| auditor.titles().named(title)).map(id_of);
        let mut said: Vec<(Range<usize>, &str)> = Vec::new();
        let mut has_byte = [false; 256];
        text.bytes().for_each(|byte| has_byte[usize::from(byte)] = true);
        for (name, id) in self.names.iter().filter(|(name, _)| name.bytes().all(|byte| has_byte[usize::from(byte)])) {
            let places = text.match_indices(name).map(|(at, _)| at..at + name.len());
            said.extend(places.filter(|place| is_whole_word(text, place)).take(4).map(|place| (place, *id)));
        }
        // "Letters to Lucilius" does not name the "Letters".
        let is_inside = |own: &Range<usize>| {
            said.iter().any(|(other, _)| other != own && other.start <= own.start && own.end <= other.end)
        };
        titled.chain(said.iter().filter(|(place, _)| !is_inside(place)).map(|(_, id)| (*id).to_owned())).collect()
    }

    /// The works that a document says its passage is from. None, if it does not say.
    pub fn of_passage(&self, document: &Document, passage: &Range<usize>, auditor: &Auditor<'_>) -> Names {
        if let Some(work) = &document.work {
            return Names::from([work.clone()]);
        }
        let text = &*document.text;
        let is_break = |line: &&str| line.starts_with('#') || line.starts_with("---");
        let first_named = |lines: &mut dyn Iterator<Item = &str>| {
            lines.map(|line| self.in_text(line, auditor)).find(|names| !names.is_empty()).unwrap_or_default()
        };
        let before = &text[text.floor_char_boundary(passage.start.saturating_sub(REACH))..passage.start];
        let after = &text[passage.end..text.floor_char_boundary(passage.end + REACH)];
        let above = || before.rsplit('\n').take_while(|line| !is_break(line)).filter(|line| line.len() > 2);

        let mut names = first_named(&mut after.split('\n').take_while(|line| !is_break(line)));
        let lead = above().take(2).filter(|line| line.trim_end().ends_with([':', '：']));
        let heading = before.rsplit('\n').find(is_break);
        for line in before.rsplit('\n').take(1).chain(lead).chain(heading) {
            names.extend(self.in_text(line, auditor));
        }
        if names.is_empty() {
            names = first_named(&mut above());
        }
        // A file of excerpts is named after its work, at its head or in its name.
        if names.is_empty() && document.name.contains("/sources/") {
            let stem = document.name.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
            let stem = stem.replace(['-', '_'], " ");
            let by_stem = self.names.iter().filter(|(name, _)| name.eq_ignore_ascii_case(&stem));
            let mut own = first_named(&mut text[..text.floor_char_boundary(REACH)].lines().take(1));
            own.extend(by_stem.map(|(_, id)| (*id).to_owned()));
            names.extend(own.pop_first().filter(|_| own.is_empty()));
        }
        names
    }
}
