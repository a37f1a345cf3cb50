//! Holding each claimed span to the excerpts of the work that is cited for it.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Excerpts;
use super::claims::Setting;
use super::spans::{Span, spans};
use super::text::{core, fold, segments};
use crate::grade::{Auditor, UnverifiedQuote, enclosed, forward};
use crate::support::fixed;

/// How many characters may part a span from a citation that introduces it, and from any other.
const INTRODUCING: usize = 32;
const NEAR: usize = 400;

/// `excerpts` is called only if there is something to look for.
pub fn unverified_quotes<'a>(
    answer: &str,
    auditor: &Auditor<'_>,
    excerpts: impl Fn() -> &'a Excerpts,
) -> Vec<UnverifiedQuote> {
    let with_brackets = |inside: Range<usize>| inside.start - '【'.len_utf8()..inside.end + '】'.len_utf8();
    let setting = Setting::new(answer, enclosed(answer, "【", "】").map(with_brackets).collect());
    if setting.citations.is_empty() {
        return Vec::new();
    }
    let mut unverified = Vec::new();
    // Where the last claimed blockquote ends, and its folded core.
    let mut blockquote: Option<(usize, LazyCell<String, _>)> = None;
    for span in spans(answer) {
        let citation = citation_of(&span, &setting).map(|place| &answer[place.clone()]);
        if citation.is_none() && !span.is_blockquote {
            continue;
        }
        let (core, around) = (core(&span.text), blockquote.as_ref().filter(|(end, _)| span.place.end <= *end));
        if !setting.claims(&span, &core, around.is_some()) || around.is_some_and(|(_, whole)| **whole == fold(&core)) {
            continue;
        }
        if span.is_blockquote {
            let whole = core.clone();
            blockquote = Some((span.place.end, LazyCell::new(move || fold(&whole))));
        }
        let Some(citation) = citation else { continue };
        let segments = segments(&core);
        if !segments.is_empty() && !excerpts().support(&segments, citation, auditor) {
            unverified.push(UnverifiedQuote { quote: span.text, citation: citation.to_owned() });
        }
    }
    unverified
}

fn citation_of<'a>(span: &Span, setting: &'a Setting<'_>) -> Option<&'a Range<usize>> {
    static GAP: LazyLock<Regex> = LazyLock::new(|| fixed(r"^\s*(?:经?[云曰说言]|原文|经文|写道|记载)?\s*[:：]?\s*$"));
    let (Setting { text, citations, .. }, Range { start, end }) = (setting, span.place.clone());
    let previous = citations[..citations.partition_point(|citation| citation.end <= start)].last();
    let is_within = |span: Range<usize>, most: usize| forward(&text[..span.end], span.start, most) == span.end;
    let introduces = |citation: &&Range<usize>| {
        is_within(citation.end..start, INTRODUCING) && GAP.is_match(&text[citation.end..start])
    };
    setting
        .citation_inside(span)
        .or_else(|| previous.filter(introduces))
        .or_else(|| setting.next_citation(end).filter(|citation| is_within(end..citation.end, NEAR)))
        .or_else(|| previous.filter(|citation| is_within(citation.start..start, NEAR)))
}
