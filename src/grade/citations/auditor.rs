//! One suite's ways of citing, together.

use std::ops::Range;

use super::{Block, Cited, Declared, SchemeRules, Titles};
use crate::compat::canon::rules::CanonRules;
use crate::compat::canon::shapes;
use crate::grade::{Edition, Sources, Work};

/// One suite's declared works, and its ways of citing them.
#[derive(Debug)]
pub struct Auditor<'a> {
    declared: Declared<'a>,
    canon: Option<CanonRules<'a>>,
    scheme: Option<SchemeRules>,
    titles: std::sync::OnceLock<Titles>,
}

impl<'a> Auditor<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let declared = Declared::new(&sources.shelves, sources.edition == Edition::Current);
        let uses_canon = sources.scheme.as_ref().is_none_or(|scheme| scheme.keeps_default());
        Self {
            canon: uses_canon.then(|| CanonRules::new(sources, &declared)),
            scheme: SchemeRules::of(sources.scheme.as_ref(), &declared),
            declared,
            titles: std::sync::OnceLock::new(),
        }
    }

    pub fn declares_anything(&self) -> bool {
        !self.declared.works.is_empty()
    }

    /// Whether the literal reading follows the original grader's current rules.
    pub fn is_current(&self) -> bool {
        self.declared.is_current
    }

    /// Where declared ids stand in `text`, in a citation or not.
    pub fn ids_as_written(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.declared.occurrences(text)
    }

    /// The answer's citations, in order.
    pub fn blocks(&self, text: &str) -> Vec<Block> {
        let mut blocks = self.canon.as_ref().map_or_else(Vec::new, |rules| rules.blocks(text, &self.declared));
        if let Some(rules) = &self.scheme {
            let own = rules.blocks(text, &self.declared);
            // An id inside 【…】 is read by the scheme, so the block is not unparsed.
            let holds_one = |block: &Block| {
                let next = own.get(own.partition_point(|other| other.span.start < block.span.start));
                next.is_some_and(|other| other.span.start < block.span.end && !other.ids.is_empty())
            };
            blocks.retain(|block| !block.ids.is_empty() || !holds_one(block));
            blocks.extend(own);
            blocks.sort_by_key(|block| block.span.start);
        }
        blocks
    }

    pub fn work(&self, position: usize) -> &Work {
        self.declared.works[position]
    }

    /// The work that an id names, as the second look reads it.
    pub fn work_of(&self, cited: &Cited) -> Option<usize> {
        cited.work.or_else(|| self.declared.resolve_in_any_canon(&shapes::whole_id(&cited.id)?))
    }

    pub fn titles(&self) -> &Titles {
        self.titles.get_or_init(|| Titles::new(&self.declared.works))
    }

    /// The ids that a `must_cite` term holds, read as a citation would be.
    fn ids_in(&self, term: &str) -> Vec<Option<usize>> {
        if let Some(work) = self.declared.exactly(term) {
            return vec![Some(work)];
        }
        let by_canon = self.canon.iter().flat_map(|_| shapes::ids(term)).map(|(_, id)| self.declared.resolve(&id));
        by_canon
            .chain(self.scheme.iter().flat_map(|rules| rules.ids(term, &self.declared)).map(|cited| cited.work))
            .collect()
    }

    pub fn declares(&self, term: &str) -> Option<bool> {
        let ids = self.ids_in(term);
        (!ids.is_empty()).then(|| ids.iter().all(Option::is_some))
    }

    /// The one declared work that a `must_cite` term names, by an id or a title and nothing more.
    /// A term with a chapter or a section asks for more than the work.
    pub fn work_named(&self, term: &str) -> Option<usize> {
        let by_shape = || {
            shapes::whole_id(term)
                .filter(|_| self.canon.is_some())
                .and_then(|id| self.declared.resolve_in_any_canon(&id))
        };
        let by_scheme = || self.scheme.as_ref()?.whole_id(term);
        let by_title = || match self.titles().named(term).as_slice() {
            [only] => Some(*only),
            _ => None,
        };
        self.declared.exactly(term).or_else(by_shape).or_else(by_scheme).or_else(by_title)
    }
}
