//! One citation, as any way of citing gives it.

use std::ops::Range;

use crate::grade::trim;

/// One citation. Brackets that cite nothing, such as headings, are not blocks.
#[derive(Debug, Clone)]
pub struct Block {
    /// With its delimiters.
    pub span: Range<usize>,
    pub inside: Range<usize>,
    /// None at all: the block is unparsed.
    pub ids: Vec<Cited>,
    /// A link that vouches stands with it.
    pub linked: bool,
}

#[derive(Debug, Clone)]
pub struct Cited {
    pub id: String,
    /// The declared work, by its position. `None` if the id resolves to nothing.
    pub work: Option<usize>,
    /// A catalogue number in the block or right after it, and so a claim about the block's title.
    pub numbers_the_title: bool,
}

impl Block {
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        trim(&text[self.inside.clone()])
    }

    /// An id that stands in a sentence or a list, with no brackets around it.
    pub fn is_bare(&self) -> bool {
        self.span == self.inside
    }

    fn unresolved(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().filter(|cited| cited.work.is_none()).map(|cited| cited.id.as_str())
    }

    /// The unresolved id that its link vouches for. A link vouches for one such id, but not for two.
    pub fn live_id(&self) -> Option<&str> {
        self.unresolved().next().filter(|first| self.linked && self.unresolved().all(|id| id == *first))
    }

    /// Each occurrence of an unresolved id that no link vouches for.
    pub fn fabricated(&self) -> impl Iterator<Item = &str> {
        let is_live = self.live_id().is_some();
        self.unresolved().filter(move |_| !is_live)
    }
}
