//! Which of an answer's set-off words it gives as a source's own.

use std::ops::Range;

use super::cues::{NAMED, RECITES, SAYS, SPEAKS};
use super::layout::{is_title, stated_source, suggested_source};
use super::{Extent, Names, Setting, Span, Wording, bare, is_word, size, spans};
use crate::grade::Block;

/// What is shorter, in Han characters or half words, is taken for a term.
const SENTENCE: usize = 8;

#[derive(Debug)]
pub struct Claim {
    pub words: Range<usize>,
    pub wording: Wording,
    /// The answer plainly attributes it. Otherwise it counts only if a source has it, or nearly.
    pub is_plain: bool,
    /// A passage that only comes close counts too. Short words with no citation in reach may be the writer's own.
    pub may_be_reworded: bool,
    /// It is said in so many words to be a source's, and not only followed by a citation.
    pub is_vouched_for: bool,
    /// Its source is only suggested, or it also sounds like example speech. So it cannot fail without a ruling.
    pub is_doubtful: bool,
    /// The works that it is said to be from: by what leads in, and by the citation beside it. Each must hold.
    pub attributed: Vec<Names>,
    /// The works that are named further off.
    pub nearby: Names,
}

pub fn claims<'a>(
    text: &'a str,
    citations: &'a [Block],
    named: &'a dyn Fn(&str) -> Names,
) -> impl Iterator<Item = Claim> + 'a {
    let mut earlier = 0;
    spans(text, citations).into_iter().filter_map(move |span| {
        let from = if earlier <= span.outer.start { earlier } else { 0 };
        earlier = span.outer.end;
        let wording = Some(Wording::of(text, &span.words)).filter(|wording| size(&wording.tokens) >= 4)?;
        claim(text, &span, wording, &Setting::of(text, &span, from, citations, named), named)
    })
}

fn claim(
    text: &str,
    span: &Span,
    wording: Wording,
    setting: &Setting<'_>,
    named: &dyn Fn(&str) -> Names,
) -> Option<Claim> {
    let (words, Setting { lead, rest, citation, citation_below, .. }) = (bare(&text[span.words.clone()]), setting);
    let is_sentence = words.ends_with(['.', '!', '?', '。', '！', '？']);
    let (size, is_spaced) = (size(&wording.tokens), wording.tokens.iter().all(|token| is_word(*token)));
    let is_long = size >= SENTENCE || (is_sentence && wording.tokens.len() >= 3);
    let recites = RECITES.is_match(lead) && !NAMED.is_match(lead);
    if (!is_long && (is_spaced || !recites)) || is_title(words) || setting.disowns(words) {
        return None;
    }
    let may_be_anyones = setting.may_be_anyones();
    if may_be_anyones && !setting.points_to_a_work(named) {
        return None;
    }
    let in_lead = named(lead);
    let is_statement =
        is_sentence || words.contains(['，', '；', '。', ',', ';']) || span.stands_alone || (is_spaced && size >= 12);
    let is_marked = text[span.words.end..].starts_with(['"', '”', '“', '」', '』', '»', '’', '\'']);
    let extent = match is_marked {
        true if is_sentence || (is_statement && rest.starts_with('.')) || (size >= 10 && rest.starts_with('。')) => {
            Extent::MarkedSentence
        }
        _ if is_statement => Extent::Statement,
        _ => Extent::Phrase,
    };
    let is_attributed = recites || setting.attributes(!in_lead.is_empty(), words, extent);
    let is_announced = span.stands_alone || lead.ends_with([':', '：']);
    let beside = citation.or(citation_below.filter(|_| is_announced || is_attributed));
    let is_plain = (is_attributed || beside.is_some() || (span.is_doubly_set_off && setting.names_a_speaker()))
        && !NAMED.is_match(lead);
    let is_loose = !is_plain && is_marked && is_statement;
    let stated = is_loose.then(|| stated_source(lead, rest, named)).flatten();
    let suggested = stated.or_else(|| is_loose.then(|| suggested_source(text, span, named)).flatten());
    let is_plain = is_plain || suggested.is_some();

    let is_near_a_source = || {
        setting.next_citation.is_some()
            || lead.ends_with([':', '：'])
            || !in_lead.is_empty()
            || SPEAKS.is_match(lead)
            || !named(rest).is_empty()
    };
    if !is_plain && beside.is_none() && !is_near_a_source() {
        return None;
    }
    let further = setting.next_citation.map(named).unwrap_or_default();
    let by_citation = beside.map(|own| if Some(own) == setting.next_citation { further.clone() } else { named(own) });
    let nearby = if further.is_empty() { further } else { further.union(&in_lead).cloned().collect() };
    let attributed =
        [is_attributed.then(|| setting.speaking_works(named)), by_citation, suggested.map(named)].into_iter().flatten();
    let attributed: Vec<Names> = attributed.filter(|names| !names.is_empty()).collect();
    let is_vouched_for = stated.is_some()
        || (is_attributed && !may_be_anyones && (!attributed.is_empty() || recites || SAYS.is_match(lead)));
    Some(Claim {
        words: span.words.clone(),
        wording,
        is_plain,
        is_vouched_for,
        is_doubtful: may_be_anyones || suggested.is_some(),
        may_be_reworded: is_plain || setting.next_citation.is_some() || size >= 12,
        attributed,
        nearby,
    })
}
