//! Deciding what one quotation is: found, nearly found, another source's, or not found.

use std::ops::Range;

use super::{
    Claim, Hit, Names, Naming, Near, Place, Quotation, QuotationOutcome, Shelf, exactly, is_word, marked_difference,
    nearly, tokens,
};
use crate::grade::{Auditor, Document};
use crate::support::excerpt;

/// The share of a quotation that one passage must have to be nearly it: if it is plainly attributed, and if not.
const NEARLY: [f64; 2] = [0.6, 0.8];

/// How many characters of a quotation name it, and of a passage are shown.
const TERM: usize = 200;
const SHOWN_WORDING: usize = 600;

/// A place, and the document that it is in.
struct Found<'a> {
    shelf: &'a Shelf<'a>,
    hit: Hit,
    works: Names,
}

/// All that one answer's quotations are held against.
pub struct Lookup<'a> {
    pub library: &'a Shelf<'a>,
    /// The suite's documents in it, by their positions in order.
    pub own: &'a [usize],
    /// The case's files, and then its tools' results.
    pub given: &'a Shelf<'a>,
    pub files: usize,
    pub naming: &'a Naming<'a>,
    pub auditor: &'a Auditor<'a>,
    pub text: &'a str,
}

impl<'a> Lookup<'a> {
    /// `None` if it was no quotation after all.
    pub fn quotation(&self, claim: &Claim, was_sent_to_a_tool: bool) -> Option<Quotation> {
        let (library, own) = (self.library, self.own);
        let cited: Names = claim.attributed.iter().flatten().cloned().collect();
        let is_own = |document: usize| own.binary_search(&document).is_ok();
        let is_cited = |document: usize| {
            is_own(document) && library.documents[document].work.as_ref().is_some_and(|id| cited.contains(id))
        };
        let is_given = |document: usize| !was_sent_to_a_tool || document < self.files;
        // The cited work's own text comes first, and then what the candidate was given for this very case.
        let shelves: [(&Shelf<'_>, &dyn Fn(usize) -> bool); 3] =
            [(library, &is_cited), (self.given, &is_given), (library, &is_own)];
        let texts: Vec<&Document> = own
            .iter()
            .copied()
            .filter(|&document| is_cited(document))
            .map(|document| library.documents[document])
            .collect();
        let shelves = &shelves[usize::from(texts.is_empty())..];
        let is_whole = |id: &String| texts.iter().any(|text| text.is_whole && text.work.as_ref() == Some(id));
        let has_whole_text = !cited.is_empty() && cited.iter().all(is_whole);

        let places = shelves.iter().flat_map(|&(shelf, admits)| {
            exactly(shelf.index(), &claim.wording, admits).map(move |hit| self.found(shelf, hit))
        });
        let (outcome, source) = match self.best_place(claim, places, has_whole_text) {
            Some((outcome, found)) => (outcome, Some(self.place(&found, None))),
            None if !claim.may_be_reworded => return None,
            None => {
                let share = NEARLY[usize::from(!claim.is_plain)];
                match shelves
                    .iter()
                    .find_map(|&(shelf, admits)| Some((shelf, nearly(shelf.index(), &claim.wording, admits, share)?)))
                {
                    Some((shelf, near)) => (QuotationOutcome::NearlyFound, Some(self.near_place(shelf, near, claim))),
                    None if !claim.is_plain => return None,
                    None if has_whole_text && !is_translated(self.text, claim, &texts) => {
                        (QuotationOutcome::NotInSource, None)
                    }
                    None => (QuotationOutcome::NotFound, None),
                }
            }
        };
        let cited =
            if cited.is_empty() && outcome != QuotationOutcome::NotFound { claim.nearby.clone() } else { cited };
        Some(Quotation {
            quote: on_one_line(&self.text[claim.words.clone()], TERM),
            turn: None,
            outcome,
            cited: cited.into_iter().collect(),
            source,
        })
    }

    /// The place that bears the attribution out, or else one that belies it, or else one that does not say.
    fn best_place(
        &self,
        claim: &Claim,
        places: impl Iterator<Item = Found<'a>>,
        has_whole_text: bool,
    ) -> Option<(QuotationOutcome, Found<'a>)> {
        let mut unproven: Vec<&Names> = claim.attributed.iter().collect();
        unproven.extend(Some(&claim.nearby).filter(|nearby| unproven.is_empty() && !nearby.is_empty()));
        let mut best: Option<Found<'a>> = None;
        for found in places {
            // Beside a work's whole text, the suite's notes on it prove nothing.
            if !has_whole_text || self.document(&found).work.is_some() {
                unproven.retain(|names| names.is_disjoint(&found.works));
            }
            if unproven.is_empty() {
                return Some((QuotationOutcome::Found, found));
            }
            if best.as_ref().is_none_or(|best| best.works.is_empty() && !found.works.is_empty()) {
                best = Some(found);
            }
        }
        let outcome = |found: &Found<'_>| {
            if found.works.is_empty() && !has_whole_text {
                QuotationOutcome::Found
            } else {
                QuotationOutcome::OtherSource
            }
        };
        best.map(|found| (outcome(&found), found))
    }

    fn document(&self, found: &Found<'a>) -> &'a Document {
        found.shelf.documents[found.shelf.index().text_at(found.hit[0].start)]
    }

    /// It belongs to the works that every one of its stretches belongs to.
    fn found(&self, shelf: &'a Shelf<'a>, hit: Hit) -> Found<'a> {
        let index = shelf.index();
        let works = |stretch: &Range<usize>| {
            self.naming.of_passage(shelf.documents[index.text_at(stretch.start)], &index.bytes(stretch), self.auditor)
        };
        let longest = hit.iter().max_by_key(|stretch| stretch.len());
        Found { works: longest.map(works).unwrap_or_default(), shelf, hit }
    }

    fn place(&self, found: &Found<'a>, difference: Option<String>) -> Place {
        let (index, breaks) = found.shelf.indexed();
        let words =
            |stretch: &Range<usize>| &found.shelf.documents[index.text_at(stretch.start)].text[index.bytes(stretch)];
        let (first, document) = (index.bytes(&found.hit[0]).start, index.text_at(found.hit[0].start));
        Place {
            file: self.document(found).name.clone(),
            line: 1 + breaks[document].partition_point(|&at| (at as usize) < first),
            works: found.works.iter().cloned().collect(),
            wording: on_one_line(&found.hit.iter().map(words).collect::<Vec<_>>().join(" … "), SHOWN_WORDING),
            difference: difference.map(|marked| on_one_line(&marked, 2 * SHOWN_WORDING)),
        }
    }

    fn near_place(&self, shelf: &'a Shelf<'a>, near: Near, claim: &Claim) -> Place {
        let index = shelf.index();
        let (hit, difference) = match near {
            Near::Reworded(aligned) => {
                let (source, spans) = index.spans(&aligned.passage);
                (
                    vec![aligned.passage.clone()],
                    marked_difference(&aligned, (source, &spans), (self.text, &claim.wording.spans)),
                )
            }
            Near::Joined(pieces) => {
                let words =
                    |piece: &Range<usize>| &shelf.documents[index.text_at(piece.start)].text[index.bytes(piece)];
                let marked = pieces.iter().map(words).collect::<Vec<_>>().join(" [-…-] ");
                (pieces, marked)
            }
        };
        self.place(&self.found(shelf, hit), Some(difference))
    }
}

/// Whether the quotation is in another script than the work's text, so that it may be a true translation.
fn is_translated(text: &str, claim: &Claim, texts: &[&Document]) -> bool {
    const SAMPLE: usize = 400;
    let script = |text: &str, from: usize| {
        let mut counts = std::collections::BTreeMap::<u32, usize>::new();
        for (token, span) in tokens(text, text.floor_char_boundary(from)).take(SAMPLE) {
            let first = text[span].chars().next().filter(|c| c.is_alphabetic()).map(u32::from);
            first.into_iter().for_each(|first| {
                *counts.entry(if is_word(token) { (first.max(0x200) >> 8).min(0xac) } else { 0 }).or_default() += 1
            });
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(script, _)| script)
    };
    let quoted = script(&text[claim.words.clone()], 0);
    texts.iter().take(8).all(|work| [0, work.text.len() / 2].into_iter().all(|from| script(&work.text, from) != quoted))
}

/// Without block marks and emphasis.
fn on_one_line(text: &str, most: usize) -> String {
    let lines = text.lines().map(|line| line.trim_start_matches(['>', ' ']));
    excerpt(&lines.collect::<Vec<_>>().join(" ").replace('*', ""), most)
}
