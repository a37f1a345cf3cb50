//! Ways of citing that a suite describes itself.

use std::collections::HashMap;
use std::ops::Range;

use super::{Block, Bracket, Cited, Declared, Found, Pattern, Preset, Scheme, brackets, presets, region, url_key};
use crate::compat::canon::links::vouching_link;
use crate::grade::{Code, Work};

#[derive(Debug)]
pub struct SchemeRules {
    scheme: Scheme,
    /// The suite named no preset, so brackets without an id are not taken for citations.
    is_implied: bool,
    /// Declared works by the keys of their ids and addresses.
    known: HashMap<String, usize>,
    /// Declared addresses that end in `*`, and so cover all below them.
    sites: Vec<(String, usize)>,
}

impl SchemeRules {
    /// The suite's own scheme or, if that names no kind of id, the presets of the ids that it declares.
    pub fn of(scheme: Option<&Scheme>, declared: &Declared<'_>) -> Option<Self> {
        if let Some(own) = scheme.filter(|scheme| scheme.has_own_ids()) {
            return Some(Self::new(own, false, declared));
        }
        // An address beside an id says where the work is, and not that every link is a citation.
        let in_url = |work: &Work| presets::of_declared(&work.url).filter(|preset| *preset != Preset::Url);
        let mut presets: Vec<Preset> =
            declared.works.iter().flat_map(|work| [presets::of_declared(&work.id), in_url(work)]).flatten().collect();
        presets.sort_unstable_by_key(|preset| *preset as u8);
        presets.dedup();
        let links = scheme.map(|scheme| scheme.links.clone()).unwrap_or_default();
        let implied = Scheme { presets: [presets, vec![Preset::Default]].concat(), links, ..Scheme::default() };
        implied.has_own_ids().then(|| Self::new(&implied, true, declared))
    }

    fn new(scheme: &Scheme, is_implied: bool, declared: &Declared<'_>) -> Self {
        let blank = || Self { scheme: scheme.clone(), is_implied, known: HashMap::new(), sites: Vec::new() };
        let (mut rules, reader) = (blank(), blank());
        for (position, work) in declared.works.iter().enumerate() {
            for name in [&work.id, &work.url] {
                if let Some(site) = name.strip_suffix('*') {
                    rules.sites.push((url_key(site), position));
                    continue;
                }
                // An arXiv number is often declared bare.
                let found = Some(reader.find(name)).filter(|found| !found.is_empty());
                for id in found.unwrap_or_else(|| reader.find(&format!("arXiv:{name}"))) {
                    rules.known.entry(id.key).or_insert(position);
                }
            }
        }
        rules
    }

    pub fn blocks(&self, text: &str, declared: &Declared<'_>) -> Vec<Block> {
        let delimiters: Vec<_> = self.scheme.delimiters().collect();
        let masked = self.without_brackets_of_ids(text);
        let found =
            if delimiters.is_empty() { brackets::markdown(&masked) } else { brackets::delimited(&masked, &delimiters) };
        let (mut brackets, code) = (found.into_iter().peekable(), Code::of(text));
        let (mut blocks, mut reached) = (Vec::new(), 0);
        while let Some(Bracket { span, inside }) = brackets.next() {
            blocks.extend(self.bare_ids(text, reached..span.start, &code, declared));
            let next_block = brackets.peek().map_or(text.len(), |next| next.span.start);
            reached = span.end + region(&text[span.end..next_block], self.scheme.region.unwrap_or(0)).len();
            let parts = [&text[inside.clone()], &text[inside.end..reached]];
            let mut ids: Vec<Cited> = parts.iter().flat_map(|part| self.ids(part, declared)).collect();
            // A link usually gives its id twice: as its text, and in its address.
            ids.dedup_by(|a, b| a.id.eq_ignore_ascii_case(&b.id) || (a.work.is_some() && a.work == b.work));
            if ids.is_empty() {
                let literal = |work: usize| Cited {
                    id: declared.works[work].id.clone(),
                    work: Some(work),
                    numbers_the_title: false,
                };
                ids.extend(parts.iter().flat_map(|part| declared.literals(part)).map(literal));
            }
            // `[1]`, `[x]` and `table[key]` cite nothing.
            let is_subscript = text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
            let has_words = parts[0].chars().filter(|c| c.is_alphabetic()).count() >= 2;
            if !ids.is_empty() || (has_words && !is_subscript && !self.is_implied) {
                blocks.push(Block { linked: self.vouches(&text[inside.start..reached]), span, inside, ids });
            }
        }
        blocks.extend(self.bare_ids(text, reached..text.len(), &code, declared));
        blocks
    }

    /// `text` at the same length, where no bracket that is part of a DOI can pass for a citation's.
    fn without_brackets_of_ids(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for id in self
            .scheme
            .presets
            .iter()
            .filter(|preset| **preset == Preset::Doi)
            .flat_map(|doi| presets::find(*doi, text))
        {
            masked.replace_range(id.span.clone(), &text[id.span].replace(['[', ']', '<', '>'], "_"));
        }
        masked
    }

    fn vouches(&self, text: &str) -> bool {
        self.scheme.has_link(text) || (self.scheme.keeps_default() && vouching_link(text).is_some())
    }

    /// A preset's id is a citation wherever it stands outside code. A suite's own patterns may fit
    /// much else, and count here only if it says so.
    fn bare_ids(&self, text: &str, between: Range<usize>, code: &Code, declared: &Declared<'_>) -> Vec<Block> {
        let part = &text[between.clone()];
        let mut found = self.find_with(part, if self.scheme.anywhere { &self.scheme.ids } else { &[] });
        // Links were taken as brackets, so an address after `](` is an image's.
        found.retain(|id| !code.holds(between.start + id.span.start) && !part[..id.span.start].ends_with("]("));
        let block = |id: Found| {
            let span = between.start + id.span.start..between.start + id.span.end;
            Block { inside: span.clone(), span, ids: vec![self.cited(id, declared)], linked: false }
        };
        found.into_iter().map(block).collect()
    }

    pub fn ids(&self, text: &str, declared: &Declared<'_>) -> Vec<Cited> {
        self.find(text).into_iter().map(|id| self.cited(id, declared)).collect()
    }

    /// The declared work, if all of `text` is one preset's id.
    pub fn whole_id(&self, text: &str) -> Option<usize> {
        let found = self.find(text).pop().filter(|id| id.span == (0..text.len()) && id.key != id.shown)?;
        self.known.get(&found.key).copied()
    }

    fn cited(&self, id: Found, declared: &Declared<'_>) -> Cited {
        Cited { work: declared.exactly(&id.shown).or_else(|| self.work_of(&id)), id: id.shown, numbers_the_title: true }
    }

    fn work_of(&self, id: &Found) -> Option<usize> {
        let is_below =
            |site: &str| id.key.strip_prefix(site).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
        let on_site = || self.sites.iter().find(|(site, _)| is_below(site)).map(|(_, work)| *work);
        id.keys().find_map(|key| self.known.get(key).copied()).or_else(on_site)
    }

    /// The ids in `text`, in order.
    ///
    /// An address stands for an id that it holds only at a resolver, or where addresses are not audited.
    /// Elsewhere it must be declared itself, or anyone's page could borrow a real number.
    fn find(&self, text: &str) -> Vec<Found> {
        self.find_with(text, &self.scheme.ids)
    }

    fn find_with(&self, text: &str, patterns: &[Pattern]) -> Vec<Found> {
        let presets = self.scheme.presets.iter().filter(|preset| **preset != Preset::Url);
        let mut found: Vec<Found> = presets.flat_map(|preset| presets::find(*preset, text)).collect();
        for captures in patterns.iter().flat_map(|pattern| pattern.regex().captures_iter(text)) {
            let id =
                |span: Range<usize>| Found { shown: text[span.clone()].into(), key: text[span.clone()].into(), span };
            found.extend(captures.get_group(1).or(captures.get_group(0)).map(|span| id(span.range())));
        }
        found.sort_by_key(|id| id.span.start);
        if self.scheme.presets.contains(&Preset::Url) {
            let holds_id = |url: &Found| {
                found
                    .get(found.partition_point(|id| id.span.start < url.span.start))
                    .is_some_and(|id| id.span.start < url.span.end)
            };
            let mut urls = presets::find(Preset::Url, text);
            urls.retain(|url| !(self.vouches(&url.shown) || (url.is_at_resolver() && holds_id(url))));
            found.extend(urls);
            found.sort_by_key(|id| id.span.start);
        }
        found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        found
    }
}
