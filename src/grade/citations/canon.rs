//! The default way of citing: `【《title》, id】`, with ids from the Buddhist canons.

use super::aliases::{self, Aliases};
use super::compiled::Compiled;
use super::declared::Declared;
use super::{Block, Cited, shapes};
use crate::grade::characters::{enclosed, forward, trim};
use crate::suite::Shelf;

const OPENER: &str = "【";
const CLOSER: &str = "】";

/// How many characters after a block still belong to it.
const REGION: usize = 120;

/// An id this many bytes into the region still stands right after the block, as in `】（PTS Vism）`.
const ADJACENT: usize = 4;

#[derive(Debug)]
pub struct CanonRules {
    compiled: Compiled,
    titles: Aliases,
}

impl CanonRules {
    pub fn new(shelves: &[Shelf], declared: &Declared<'_>) -> Self {
        let compiled = Compiled::new(declared, &aliases::members(shelves, declared));
        Self { compiled, titles: aliases::titles(shelves, declared) }
    }

    pub fn blocks(&self, text: &str, declared: &Declared<'_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut insides = enclosed(text, OPENER, CLOSER).peekable();
        while let Some(inside) = insides.next() {
            let span = inside.start - OPENER.len()..inside.end + CLOSER.len();
            let next_block = insides.peek().map_or(text.len(), |next| next.start - OPENER.len());
            let (content, region) = (&text[inside.clone()], region(&text[span.end..next_block], REGION));
            let ids = self.ids(content, region, declared);
            let linked = ids.iter().any(|cited| cited.work.is_none()) && has_link(region);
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

/// The first `length` characters of what follows a block. An id or link at the edge is read whole.
pub fn region(following: &str, length: usize) -> &str {
    let in_run = |c: char| c.is_ascii_alphanumeric() || matches!(c, ':' | '/' | '.' | '_' | '-' | '０'..='９');
    let (region, rest) = following.split_at(forward(following, 0, length));
    let overhang = if region.ends_with(in_run) { rest.len() - rest.trim_start_matches(in_run).len() } else { 0 };
    &following[..region.len() + overhang]
}

fn has_link(region: &str) -> bool {
    const PATH: &str = "://fojin.app/texts/";
    region.match_indices(PATH).any(|(at, _)| {
        let before = region[..at].strip_suffix("https").or_else(|| region[..at].strip_suffix("http"));
        let digits = region[at + PATH.len()..].bytes().take_while(u8::is_ascii_digit).count();
        let is_glued = |before: &str| before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_./-".contains(c));
        before.is_some_and(|before| !is_glued(before)) && (1..=10).contains(&digits)
    })
}
