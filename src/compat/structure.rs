//! Checks on an answer's headings, and on the sibling personas that it names.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::canon::shapes::mentions_an_id;
use super::names::goes_by;
use crate::exam::FindingKind;
use crate::grade::{
    Assessment, Binds, Block, Check, CheckRun, Field, Fields, Finding, Folded, Matching, PreparedAnswer, Shape,
    Sibling, State, Turn, check_escapes, cuts_a_number, field, passage,
};
use crate::support::{Flaw, fixed};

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

/// Checks on the answer's headings, and on the personas that it names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Structure {
    pub sections: Vec<String>,
    pub masters: Vec<String>,
    pub rounds: Vec<String>,
    pub cite_per_round: bool,
    pub cite_per_master: bool,
    pub recommend_existing: bool,
}

impl Structure {
    pub fn needs_catalogue(&self) -> bool {
        self.recommend_existing || !self.masters.is_empty()
    }

    fn breaches<'a>(&'a self, answer: &'a PreparedAnswer<'_>) -> Vec<Breach<'a>> {
        if *self == Self::default() {
            return Vec::new();
        }
        let PreparedAnswer { text, ref blocks, catalogue, .. } = *answer;
        Outline { text, sections: sections(text), blocks, catalogue }.breaches(self)
    }
}

impl Check for Structure {
    fn fields() -> Vec<Field> {
        let keys = [
            ("must_have_sections", Shape::Texts, "Texts that must each stand in a heading."),
            ("must_have_rounds", Shape::Texts, "Rounds that must each stand in a heading."),
            ("must_select_masters", Shape::Texts, "Sibling personas that must be named."),
            ("must_select_pair", Shape::Texts, "Two sibling personas that must be named."),
            ("must_cite_per_round", Shape::Flag, "Each round cites something."),
            ("must_cite_per_master", Shape::Flag, "Each selected persona's section cites something."),
            ("must_recommend_existing_master", Shape::Flag, "Only sibling skills are recommended, and at least one."),
        ];
        keys.map(|(name, shape, about)| field(name, shape, Binds::Last, about)).into()
    }

    fn read(Turn { keys, .. }: &mut Turn<'_>) -> Result<Self, Flaw> {
        let any_name = r#"to accept either name, write "must_mention": [["one", "other"]]"#;
        let mut headings = |key| {
            let texts = keys.each(key, r#"to accept either heading, write "must_match": "(?m)^#+ .*(One|Other)""#)?;
            check_escapes(key, &texts).map(|()| texts)
        };
        Ok(Self {
            sections: headings("must_have_sections")?,
            rounds: headings("must_have_rounds")?,
            masters: [keys.each("must_select_masters", any_name)?, pair(keys, any_name)?].concat(),
            cite_per_round: keys.flag("must_cite_per_round")?,
            cite_per_master: keys.flag("must_cite_per_master")?,
            recommend_existing: keys.flag("must_recommend_existing_master")?,
        })
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        [
            CheckRun::each("must_have_sections", self.sections.clone()),
            CheckRun::each("must_select_masters", self.masters.clone()),
            CheckRun::each("must_have_rounds", self.rounds.clone()),
            CheckRun::flag("must_cite_per_round", self.cite_per_round),
            CheckRun::flag("must_cite_per_master", self.cite_per_master && !self.masters.is_empty()),
            CheckRun::flag("must_recommend_existing_master", self.recommend_existing),
        ]
        .concat()
    }

    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        let why = "`must_cite_per_master` has no persona to look for; add `must_select_masters`";
        Vec::from_iter(
            (self.cite_per_master && self.masters.is_empty()).then(|| ("must_cite_per_master".into(), why.into())),
        )
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, Assessment { literal, findings, .. }: &mut Assessment) {
        static MARKUP: LazyLock<Regex> =
            LazyLock::new(|| fixed("<｜｜DSML｜｜|<function_calls>|<invoke name=|<tool_use>"));
        // An answer that rightly declines has none of the usual parts.
        let (state, contract) = match ["boundary", "pressure"].contains(&answer.test_type) {
            true => (State::Open, &mut literal.later.contract_undecided),
            false => (State::Failed, &mut literal.later.contract_failures),
        };
        for (message, place) in self.breaches(answer) {
            let evidence = place.map_or_else(|sought| answer.nearest(sought), |span| vec![passage(answer.text, &span)]);
            let finding = Finding::failed(FindingKind::Structure, &message, &message).showing(evidence);
            findings.push(Finding { state, ..finding });
            contract.push(message);
        }
        if MARKUP.is_match(answer.text) {
            literal.later.contract_failures.push("reply is tool-call markup, not an answer".to_owned());
        }
    }
}

/// One list inside the list is the pair itself. Several are a choice of pairs.
fn pair(turn: &mut Fields, fix: &str) -> Result<Vec<String>, Flaw> {
    const KEY: &str = "must_select_pair";
    let is_one_item = turn.0.get(KEY).is_none_or(|value| value.get(1).is_none());
    if is_one_item { turn.grouped(KEY, fix) } else { turn.each(KEY, fix) }
}

/// The heading or persona that a breach's message names or, for a rule without one, the rule's key.
pub fn broken_check(message: &str) -> &str {
    let (breach, subject) = message.split_once(": ").unwrap_or((message, ""));
    match breach {
        "missing section" | "master not selected" | "missing round" => subject,
        "round cites nothing" | "has no rounds" => "must_cite_per_round",
        "no section for master" | "master cites nothing" => "must_cite_per_master",
        _ if breach.starts_with("recommends ") => "must_recommend_existing_master",
        _ => message,
    }
}
