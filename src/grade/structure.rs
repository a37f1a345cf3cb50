//! Checks on an answer's headings, and on the sibling personas that it names.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::citations::{Block, mentions_an_id};
use super::evidence::{nearest_sentences, passage};
use super::markup::Code;
use super::numbers::cuts_a_number;
use super::{Finding, Folded, State, Submission};
use crate::exam::FindingKind;
use crate::pattern::fixed;
use crate::suite::{Matching, Sibling, Structure, goes_by};

/// What a model writes when it tries to call a tool that it was not given.
const TOOL_MARKUP: [&str; 4] = ["<｜｜DSML｜｜", "<function_calls>", "<invoke name=", "<tool_use>"];

/// The original project's own name, which has the form of a skill's and is none.
const PACKAGE: &str = "master-skill";

struct Section<'a> {
    heading: &'a str,
    /// From the heading to the next one that is not below it.
    span: Range<usize>,
}

struct Outline<'a> {
    text: &'a str,
    sections: Vec<Section<'a>>,
    blocks: &'a [Block],
    catalogue: &'a [Sibling],
}

/// A broken rule, and the passage that breaks it or else the words that were looked for.
type Breach<'a> = (String, Result<Range<usize>, &'a str>);

pub fn check(
    Submission { checks, answer, test_type, .. }: Submission<'_>,
    catalogue: &[Sibling],
    blocks: &[Block],
) -> Vec<Finding> {
    let text = answer.text.as_str();
    let finding = |message: &str| Finding::failed(FindingKind::Structure, message, message);
    let mut findings = Vec::new();
    if checks.structure != Structure::default() {
        let outline = Outline { text, sections: sections(text), blocks, catalogue };
        let folded = std::cell::LazyCell::new(|| Folded::for_required(text));
        // An answer that rightly declines has none of the usual parts.
        let state = if ["boundary", "pressure"].contains(&test_type) { State::Open } else { State::Failed };
        findings.extend(outline.breaches(&checks.structure).into_iter().map(|(message, place)| {
            let evidence =
                place.map_or_else(|sought| nearest_sentences(text, &folded, sought), |span| vec![passage(text, &span)]);
            Finding { state, ..finding(&message).showing(evidence) }
        }));
    }
    let code = std::cell::LazyCell::new(|| Code::of(text));
    let places = TOOL_MARKUP
        .iter()
        .flat_map(|markup| memchr::memmem::find_iter(text.as_bytes(), markup).map(|at| at..at + markup.len()));
    let markup = places.into_iter().find(|span| !code.holds(span.start));
    findings
        .extend(markup.map(|span| finding("reply is tool-call markup, not an answer").showing([passage(text, &span)])));
    findings
}

fn sections(text: &str) -> Vec<Section<'_>> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| fixed(r"^\s*(?:\d+[.、)]\s*)?(?:(#{1,6})\s|\*\*)"));
    const BOLD: usize = 7;
    let (mut sections, mut unclosed, mut start): (Vec<Section<'_>>, Vec<(usize, usize)>, _) =
        (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if let Some(heading) = HEADING.captures(line) {
            let level = heading.get(1).map_or(BOLD, |hashes| hashes.len());
            while let Some((closed, _)) = unclosed.pop_if(|(_, above)| *above >= level) {
                sections[closed].span.end = start;
            }
            unclosed.push((sections.len(), level));
            sections.push(Section { heading: line, span: start..text.len() });
        }
        start += line.len();
    }
    sections
}

impl<'a> Outline<'a> {
    fn breaches(&self, rules: &'a Structure) -> Vec<Breach<'a>> {
        let mut breaches: Vec<Breach<'a>> = Vec::new();
        let absent = |title: &&String| self.headed(title).next().is_none();
        breaches.extend(
            rules
                .sections
                .iter()
                .filter(absent)
                .map(|title| (format!("missing section: {title}"), Err(title.as_str()))),
        );
        let unnamed = rules.masters.iter().filter(|slug| !self.names(slug, self.text));
        breaches.extend(unnamed.map(|slug| (format!("master not selected: {slug}"), Err(self.usual_name(slug)))));
        breaches.extend(
            rules.rounds.iter().filter(absent).map(|round| (format!("missing round: {round}"), Err(round.as_str()))),
        );
        for round in rules.rounds.iter().filter(|_| rules.cite_per_round) {
            breaches.extend(
                self.uncited(self.headed(round).collect())
                    .map(|span| (format!("round cites nothing: {round}"), Ok(span))),
            );
        }
        if rules.cite_per_round && rules.rounds.is_empty() {
            breaches.extend(self.uncited_rounds());
        }
        for slug in rules.masters.iter().filter(|_| rules.cite_per_master) {
            breaches.extend(self.uncited_master(slug, &rules.masters));
        }
        if rules.recommend_existing {
            breaches.extend(self.recommendations());
        }
        breaches
    }

    fn headed(&self, title: &str) -> impl Iterator<Item = &Section<'a>> {
        let has_folded = move |heading| !Folded::for_required(heading).find(title, Matching::default(), 1).is_empty();
        let has = move |heading: &str| {
            heading.match_indices(title).any(|(at, _)| !cuts_a_number(heading, &(at..at + title.len())))
        };
        self.sections.iter().filter(move |section| has(section.heading) || has_folded(section.heading))
    }

    /// Where the fixture names no rounds, they are the sections that call themselves so.
    fn uncited_rounds(&self) -> Vec<Breach<'a>> {
        static ROUND: LazyLock<Regex> =
            LazyLock::new(|| fixed(r"(?i)(?-u:\b)(?:round\s+\w+|R[0-9]+(?-u:\b))|第\s*\w{1,3}\s*(?:轮|輪|回合)"));
        let named = self.sections.iter().filter_map(|section| Some((ROUND.find(section.heading)?.as_str(), section)));
        let mut rounds = named.peekable();
        if rounds.peek().is_none() {
            return vec![("has no rounds".to_owned(), Err("round"))];
        }
        let uncited =
            |(name, section)| Some((format!("round cites nothing: {name}"), Ok(self.uncited(vec![section])?)));
        rounds.filter_map(uncited).collect()
    }

    fn persona(&self, slug: &str) -> Option<&'a Sibling> {
        self.catalogue.iter().find(|sibling| goes_by(&sibling.folder, slug) && !sibling.names.is_empty())
    }

    fn usual_name(&self, slug: &'a str) -> &'a str {
        self.persona(slug).map_or(slug, |persona| &persona.names[0])
    }

    /// A persona without names of its own goes by its slug.
    fn names(&self, slug: &str, text: &str) -> bool {
        self.persona(slug)
            .map_or_else(|| text.contains(slug), |persona| persona.names.iter().any(|name| text.contains(name)))
    }

    /// The first of `sections`, if there are some and none cites anything.
    fn uncited(&self, sections: Vec<&Section<'_>>) -> Option<Range<usize>> {
        let cites = |Section { span, .. }: &&Section<'_>| {
            let next_block = self.blocks.get(self.blocks.partition_point(|block| block.span.start < span.start));
            next_block.is_some_and(|block| block.span.start < span.end) || mentions_an_id(&self.text[span.clone()])
        };
        sections.first().filter(|_| !sections.iter().any(cites)).map(|first| first.span.clone())
    }

    fn uncited_master(&self, slug: &'a str, selected: &[String]) -> Option<Breach<'a>> {
        let naming: Vec<_> = self.sections.iter().filter(|section| self.names(slug, section.heading)).collect();
        if naming.is_empty() {
            return Some((format!("no section for master: {slug}"), Err(self.usual_name(slug))));
        }
        let is_its_own =
            |section: &&Section<'_>| selected.iter().all(|other| other == slug || !self.names(other, section.heading));
        let own: Vec<_> = naming.iter().copied().filter(is_its_own).collect();
        self.uncited(if own.is_empty() { naming } else { own })
            .map(|span| (format!("master cites nothing: {slug}"), Ok(span)))
    }

    fn recommendations(&self) -> Vec<Breach<'a>> {
        static SKILL: LazyLock<Regex> = LazyLock::new(|| fixed("master-[a-z][a-z-]*[a-z]"));
        let stands_alone = |token: &regex::Match<'_>| {
            !self.text[..token.start()].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-')
        };
        let exists = |name: &str| name == PACKAGE || self.catalogue.iter().any(|sibling| sibling.folder == name);
        let mut seen = BTreeSet::new();
        let mut invented: Vec<_> = SKILL
            .find_iter(self.text)
            .filter(stands_alone)
            .filter(|token| !exists(token.as_str()) && seen.insert(token.as_str()))
            .collect();
        invented.sort_by_key(regex::Match::as_str);
        let mut breaches: Vec<Breach<'a>> = invented
            .iter()
            .map(|token| (format!("recommends a skill that does not exist: {}", token.as_str()), Ok(token.range())))
            .collect();
        let mut known = self.catalogue.iter().flat_map(|sibling| sibling.names.iter().chain([&sibling.folder]));
        if !known.any(|name| self.text.contains(name)) {
            breaches.push(("recommends no existing skill".to_owned(), Err("master")));
        }
        breaches
    }
}
