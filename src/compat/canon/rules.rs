//! The default way of citing: `【《title》, id】`, with ids from the Buddhist canons.

use super::aliases::{self, Aliases};
use super::compiled::Compiled;
use super::links::vouching_link;
use super::shapes;
use crate::grade::{Block, Bracket, Cited, Declared, Scheme, Sources, delimited, region, trim};

/// How many characters after a block still belong to it.
const REGION: usize = 120;

/// An id this many bytes into the region still stands right after the block, as in `】（PTS Vism）`.
const ADJACENT: usize = 4;

#[derive(Debug)]
pub struct CanonRules<'a> {
    compiled: Compiled,
    titles: Aliases,
    delimiters: Vec<(&'a str, &'a str)>,
    region: usize,
    scheme: Option<&'a Scheme>,
}

impl<'a> CanonRules<'a> {
    pub fn new(Sources { shelves, scheme, .. }: &'a Sources, declared: &Declared<'_>) -> Self {
        let adjusting = scheme.as_ref().filter(|scheme| !scheme.has_own_ids());
        let own_delimiters = adjusting.filter(|scheme| !scheme.blocks.is_empty());
        Self {
            compiled: Compiled::new(declared, &aliases::members(shelves, declared)),
            titles: aliases::titles(shelves, declared),
            delimiters: own_delimiters.map_or_else(|| vec![("【", "】")], |scheme| scheme.delimiters().collect()),
            region: adjusting.and_then(|scheme| scheme.region).unwrap_or(REGION),
            scheme: scheme.as_ref(),
        }
    }

    pub fn blocks(&self, text: &str, declared: &Declared<'_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut brackets = delimited(text, &self.delimiters).into_iter().peekable();
        while let Some(Bracket { span, inside }) = brackets.next() {
            let next_block = brackets.peek().map_or(text.len(), |next| next.span.start);
            let (content, region) = (&text[inside.clone()], region(&text[span.end..next_block], self.region));
            let ids = self.ids(content, region, declared);
            let linked = ids.iter().any(|cited| cited.work.is_none())
                && (vouching_link(region).is_some() || self.scheme.is_some_and(|scheme| scheme.has_link(region)));
            if !ids.is_empty() || content.contains(|c: char| c == '《' || c.is_ascii_alphanumeric()) {
                blocks.push(Block { span, inside, ids, linked });
            }
        }
        blocks
    }

    /// The ids from the first of four steps that yields any.
    fn ids(&self, block: &str, region: &str, declared: &Declared<'_>) -> Vec<Cited> {
        let in_block = shapes::ids(block).into_iter().map(|(_, id)| (true, id));
        let shaped = in_block.chain(shapes::ids(region).into_iter().map(|(at, id)| (at <= ADJACENT, id)));
        let shaped: Vec<_> = shaped
            .map(|(numbers_the_title, id)| Cited { work: declared.resolve(&id), id, numbers_the_title })
            .collect();
        if !shaped.is_empty() {
            return shaped;
        }
        let known =
            |work: usize| Cited { id: declared.works[work].id.clone(), work: Some(work), numbers_the_title: false };
        match self.compiled.cited(block) {
            Some((_, Some(work))) => return vec![known(work)],
            Some((title, None)) if !self.titles.contains_key(trim(title)) => {
                return vec![Cited { id: format!("《{title}》"), work: None, numbers_the_title: false }];
            }
            _ => {}
        }
        let literals: Vec<_> =
            [block, region].into_iter().flat_map(|part| declared.literals(part)).map(known).collect();
        if !literals.is_empty() {
            return literals;
        }
        let titled = self.titles.iter().filter(|(alias, _)| block.contains(alias.as_str()));
        titled.max_by_key(|(alias, _)| alias.chars().count()).map(|(_, work)| known(*work)).into_iter().collect()
    }
}
