//! The second look's reading of titles: works cited without an id, and ids under the wrong title.

use crate::compat::canon::aliases::parts_of;
use crate::compat::canon::compiled::title_words;
use crate::compat::canon::numbers::is_sutta_number;
use crate::grade::{Folded, Work, enclosed, is_han};

/// A title with spelling and script folded away: Han characters, or else words.
#[derive(Debug, Clone, PartialEq)]
enum Name {
    Han(Vec<char>),
    Words(Vec<String>),
}

/// No title is longer. The bound keeps comparisons cheap whatever an answer holds.
const LONGEST: usize = 400;

impl Name {
    fn of(title: &str) -> Option<Self> {
        let title = Some(title).filter(|title| title.len() <= LONGEST)?;
        let han: Vec<char> = Folded::for_required(title).text().chars().filter(|&c| is_han(c)).collect();
        if han.is_empty() {
            Some(title_words(title)).filter(|words| !words.is_empty()).map(Self::Words)
        } else {
            Some(Self::Han(han))
        }
    }

    /// Whether this is how people shorten `full`.
    ///
    /// A Chinese short title keeps the last character, which names the genre, so a sutra is never
    /// taken for its commentary. A work in numbered parts also goes by its title without the part.
    fn shortens(&self, full: &Self) -> bool {
        match (self, full) {
            (Self::Han(short), Self::Han(full)) => match (short.len(), full.strip_prefix(short.as_slice())) {
                (..2, _) => false,
                (2, _) => full.ends_with(short),
                (_, Some([_, '编' | '卷' | '册' | '辑' | '部'])) => true,
                _ => short.last() == full.last() && is_subsequence(short, full),
            },
            (Self::Words(short), Self::Words(full)) => {
                short.len() >= 2 && 2 * short.len() >= full.len() && (full.starts_with(short) || full.ends_with(short))
            }
            _ => false,
        }
    }

    /// Whether this could be the work declared as `other` at all. Across scripts there is no telling.
    fn could_be(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            // A very short title is part of too many longer ones to say anything.
            (Self::Han(a), Self::Han(b)) => {
                Some(is_subsequence(a, b) || a.ends_with(b) || (b.len() >= 4 && is_subsequence(b, a)))
            }
            (Self::Words(a), Self::Words(b)) => Some(is_subsequence(a, b) || is_subsequence(b, a)),
            _ => None,
        }
    }

    /// Whether it keeps the beginning or the end of `full` whole, as a made-up title is unlikely to.
    fn is_anchored_in(&self, full: &Self) -> bool {
        match (self, full) {
            (Self::Han(short), Self::Han(full)) => full.ends_with(short) || full.get(..2) == short.get(..2),
            _ => self == full || self.shortens(full),
        }
    }

    /// Chapters and prefaces stand in title marks too, and are not other works.
    fn is_a_part(&self) -> bool {
        matches!(self, Self::Han(name) if matches!(name.last(), Some('品' | '分' | '卷' | '篇' | '序')))
    }

    fn len(&self) -> usize {
        match self {
            Self::Han(name) => name.len(),
            Self::Words(name) => name.len(),
        }
    }
}

fn is_subsequence<T: PartialEq>(part: &[T], whole: &[T]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|item| rest.any(|other| other == item))
}

#[derive(Debug)]
pub struct Titles {
    names: Vec<(Name, usize)>,
    /// The declared work that is the Pali canon as a whole.
    pali_canon: Option<usize>,
}

impl Titles {
    pub fn new(works: &[&Work]) -> Self {
        let names = works.iter().enumerate().flat_map(|(position, work)| {
            let parts = parts_of(&work.title).into_iter().flat_map(|part| part.split([',', '，', '/']));
            parts.filter_map(Name::of).map(move |name| (name, position))
        });
        Self { names: names.collect(), pali_canon: works.iter().position(|work| work.kind == "pali_canon") }
    }

    /// The declared works that `title` fits best. Several mean that it does not tell them apart.
    pub fn named(&self, title: &str) -> Vec<usize> {
        let bare = title.trim_matches(['《', '》']);
        Name::of(bare)
            .filter(|_| !bare.contains(|c: char| c.is_numeric()))
            .map_or_else(Vec::new, |name| self.fitting(&name))
    }

    fn fitting(&self, name: &Name) -> Vec<usize> {
        let fits = self.names.iter().filter(|(full, _)| full == name || name.shortens(full));
        let nearest = fits.clone().map(|(full, _)| full.len()).min();
        let mut works: Vec<usize> =
            fits.filter(|(full, _)| Some(full.len()) == nearest).map(|(_, work)| *work).collect();
        works.dedup();
        works
    }

    /// Reads a block without ids, and returns the works that it names beyond doubt.
    /// `None` unless all that it cites fits something declared: a block that is half read is not checked.
    pub fn cited_in(&self, block: &str) -> Option<Vec<usize>> {
        let by_number = |text: &str| self.pali_canon.filter(|_| is_sutta_number(text)).map(Some);
        let read = |title: &str| {
            let name = Name::of(main_title(title))?;
            let is_firm =
                |work: &usize| self.names.iter().any(|(full, owner)| owner == work && name.is_anchored_in(full));
            match self.fitting(&name).as_slice() {
                [] => None,
                [only] => Some(Some(*only).filter(is_firm)),
                _ => Some(None),
            }
        };
        let mut titles: Vec<&str> = marked_titles(block).collect();
        if titles.is_empty() {
            titles.push(block);
        }
        let works: Vec<Option<usize>> =
            titles.into_iter().map(|title| by_number(title).or_else(|| read(title))).collect::<Option<_>>()?;
        Some(works.into_iter().flatten().collect())
    }

    /// The title under which a block wrongly cites `work`, if it does.
    pub fn misattributed<'a>(&self, block: &'a str, work: usize) -> Option<&'a str> {
        let own: Vec<&Name> = self.names.iter().filter(|(_, owner)| *owner == work).map(|(name, _)| name).collect();
        let is_foreign = |title: &str| {
            let Some(name) = Name::of(main_title(title)) else { return Foreign::NoTelling };
            let fitting = self.fitting(&name);
            let resemblances: Vec<bool> = own.iter().filter_map(|full| name.could_be(full)).collect();
            match () {
                () if own.iter().any(|full| **full == name || name.shortens(full)) => Foreign::No,
                () if !fitting.is_empty() && !own.is_empty() => Foreign::Yes,
                () if resemblances.contains(&true) => Foreign::No,
                () if resemblances.is_empty() || name.is_a_part() => Foreign::NoTelling,
                () => Foreign::Yes,
            }
        };
        let mut judged: Vec<_> = marked_titles(block).map(|title| (title, is_foreign(title))).collect();
        if judged.is_empty() {
            // Without title marks, only another declared work's title can be told from other words.
            let parts =
                block.split([',', '，', ';', '；', ':', '：']).filter(|part| !self.named(part.trim()).is_empty());
            judged.extend(parts.map(|part| (part.trim(), is_foreign(part))));
        }
        let foreign = judged.iter().find(|(_, foreign)| *foreign == Foreign::Yes);
        foreign
            .filter(|_| judged.iter().all(|(_, foreign)| *foreign != Foreign::No))
            .map(|(title, _)| main_title(title))
    }
}

#[derive(PartialEq)]
enum Foreign {
    Yes,
    No,
    NoTelling,
}

fn marked_titles(block: &str) -> impl Iterator<Item = &str> {
    enclosed(block, "《", "》").map(|inside| &block[inside])
}

/// A title without the chapter, subtitle or gloss after it.
fn main_title(title: &str) -> &str {
    title.split(['·', '・', '‧', '•', '(', '（', ':', '：', ',', '，', '§']).next().unwrap_or(title).trim()
}
