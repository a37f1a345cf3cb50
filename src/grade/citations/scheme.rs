//! Ways of citing that a suite describes itself, and the presets for DOI, arXiv, RFC and URLs.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::canon::region;
use super::declared::Declared;
use super::{Block, Cited};
use crate::grade::characters::enclosed;
use crate::pattern::fixed;
use crate::suite::{Preset, Scheme};

#[derive(Debug)]
pub struct SchemeRules<'a> {
    scheme: &'a Scheme,
    /// Declared works by the keys of their ids and addresses.
    known: HashMap<String, usize>,
    /// Declared addresses that end in `*`, and so cover all below them.
    sites: Vec<(String, usize)>,
}

/// An id as it is shown, and as it is compared.
struct Found {
    span: Range<usize>,
    shown: String,
    key: String,
}

impl<'a> SchemeRules<'a> {
    /// `None` if the scheme asks for the default rules alone.
    pub fn new(scheme: &'a Scheme, declared: &Declared<'_>) -> Option<Self> {
        if scheme.presets == [Preset::Default] && scheme.blocks.is_empty() && scheme.ids.is_empty() {
            return None;
        }
        let mut rules = Self { scheme, known: HashMap::new(), sites: Vec::new() };
        for (position, work) in declared.works.iter().enumerate() {
            for name in [&work.id, &work.url] {
                if let Some(site) = name.strip_suffix('*') {
                    rules.sites.push((url_key(site), position));
                    continue;
                }
                // An arXiv number is often declared bare.
                let found = Some(rules.find(name)).filter(|found| !found.is_empty());
                for id in found.unwrap_or_else(|| rules.find(&format!("arXiv:{name}"))) {
                    rules.known.entry(id.key).or_insert(position);
                }
            }
        }
        Some(rules)
    }

    pub fn blocks(&self, text: &str, declared: &Declared<'_>) -> Vec<Block> {
        let brackets = self.brackets(text);
        let (mut blocks, mut reached) = (Vec::new(), 0);
        for (number, (span, inside)) in brackets.iter().cloned().enumerate() {
            blocks.extend(self.bare_ids(text, reached..span.start, declared));
            let next_block = brackets.get(number + 1).map_or(text.len(), |(next, _)| next.start);
            reached = span.end + region(&text[span.end..next_block], self.scheme.region).len();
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
            if !ids.is_empty() || (!is_subscript && parts[0].chars().filter(|c| c.is_alphabetic()).count() >= 2) {
                let linked = self.scheme.links.iter().any(|link| link.0.is_match(&text[inside.start..reached]));
                blocks.push(Block { span, inside, ids, linked });
            }
        }
        blocks.extend(self.bare_ids(text, reached..text.len(), declared));
        blocks
    }

    /// Each block's span and inside. A Markdown link's address is part of its span.
    fn brackets(&self, text: &str) -> Vec<(Range<usize>, Range<usize>)> {
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| fixed(r#"^\((?:[^()\s\[]|\([^()\s\[]*\))*(?: "[^"\n\[]*")?\)"#));
        let own = self.scheme.blocks.iter().map(|(opener, closer)| (opener.0.as_str(), closer.0.as_str()));
        let mut found = Vec::new();
        for (opener, closer) in own.chain(self.scheme.blocks.is_empty().then_some(("[", "]"))) {
            found.extend(enclosed(text, opener, closer).map(|inside| {
                let end = inside.end + closer.len();
                let address = ADDRESS.find(&text[end..]).filter(|_| closer == "]").map_or(0, |address| address.end());
                (inside.start - opener.len()..end + address, inside)
            }));
        }
        found.sort_by_key(|(span, _)| span.start);
        found.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        found
    }

    fn bare_ids(&self, text: &str, between: Range<usize>, declared: &Declared<'_>) -> Vec<Block> {
        let found = if self.scheme.anywhere { self.find(&text[between.clone()]) } else { Vec::new() };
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

    fn cited(&self, Found { shown, key, .. }: Found, declared: &Declared<'_>) -> Cited {
        let is_below =
            |site: &str| key.strip_prefix(site).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
        let on_site = || self.sites.iter().find(|(site, _)| is_below(site)).map(|(_, work)| *work);
        let work = declared.exactly(&shown).or_else(|| self.known.get(&key).copied()).or_else(on_site);
        Cited { id: shown, work, numbers_the_title: true }
    }

    /// The ids in `text`, in order. An address that holds an id, or that vouches, is no id itself.
    fn find(&self, text: &str) -> Vec<Found> {
        let presets = self.scheme.presets.iter().filter(|preset| **preset != Preset::Url);
        let mut found: Vec<Found> = presets.flat_map(|preset| by_preset(*preset, text)).collect();
        for captures in self.scheme.ids.iter().flat_map(|pattern| pattern.0.captures_iter(text)) {
            let id = captures.get(1).unwrap_or_else(|| captures.get_match());
            found.push(Found { span: id.range(), shown: id.as_str().to_owned(), key: id.as_str().to_owned() });
        }
        found.sort_by_key(|id| id.span.start);
        found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        if self.scheme.presets.contains(&Preset::Url) {
            let mut urls = by_preset(Preset::Url, text);
            urls.retain(|url| {
                let next_id = found.get(found.partition_point(|id| id.span.end <= url.span.start));
                next_id.is_none_or(|id| id.span.start >= url.span.end)
                    && !self.scheme.links.iter().any(|link| link.0.is_match(&url.shown))
            });
            found.extend(urls);
            found.sort_by_key(|id| id.span.start);
        }
        found
    }
}

fn by_preset(preset: Preset, text: &str) -> Vec<Found> {
    static DOI: LazyLock<Regex> =
        LazyLock::new(|| fixed(r#"(?i)(?:doi:\s?|(?-u:\b))(10\.[0-9]{4,9}/[[!-~]&&[^"<>\[\]?#]]+)"#));
    static ARXIV: LazyLock<Regex> = LazyLock::new(|| {
        fixed(
            r"(?i)arxiv(?:\.org/(?:abs|pdf|html)/|[:\s]\s?)([0-9]{4}\.[0-9]{4,5}|[a-z.-]+/[0-9]{7})(?:v[0-9]+)?(?-u:\b)",
        )
    });
    static RFC: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?i)(?-u:\b)RFC[\s-]?0*([0-9]+)(?-u:\b)"));
    static URL: LazyLock<Regex> = LazyLock::new(|| fixed(r#"(?i)(https?://[^\s"<>\[\]，。；）】]+)"#));
    let (pattern, prefix) = match preset {
        Preset::Default => return Vec::new(),
        Preset::Doi => (&DOI, "doi:"),
        Preset::Arxiv => (&ARXIV, "arXiv:"),
        Preset::Rfc => (&RFC, "RFC "),
        Preset::Url => (&URL, ""),
    };
    let found = |captures: regex::Captures<'_>| {
        let id = without_closing_punctuation(&captures[1]);
        let span = captures.get_match().start()..captures.get_match().end() - (captures[1].len() - id.len());
        let key = if preset == Preset::Url { url_key(id) } else { format!("{preset:?}:{}", id.to_lowercase()) };
        Found { span, shown: format!("{prefix}{id}"), key }
    };
    pattern.captures_iter(text).map(found).collect()
}

/// Drops what belongs to the sentence around an id. A parenthesis that the id opened stays.
fn without_closing_punctuation(mut id: &str) -> &str {
    let mut unopened = id.matches(')').count().saturating_sub(id.matches('(').count());
    loop {
        id = id.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '`']);
        match id.strip_suffix(')') {
            Some(shorter) if unopened > 0 => (id, unopened) = (shorter, unopened - 1),
            _ => return id,
        }
    }
}

/// The scheme, `www.`, a fragment and a final slash do not make another page.
fn url_key(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let address = address.split('#').next().unwrap_or_default().trim_end_matches('/');
    let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    format!("Url:{}{path}", host.to_lowercase().trim_start_matches("www."))
}
