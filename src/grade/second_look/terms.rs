//! Findings about required and forbidden terms, with script and typography folded away.

use std::cell::LazyCell;
use std::ops::Range;

use crate::exam::{Decision, FindingKind};
use crate::grade::evidence::{nearest_sentences, passage};
use crate::grade::literal::SHOWN;
use crate::grade::numbers::cuts_a_number;
use crate::grade::seek::{Searchable, contains};
use crate::grade::{Finding, Folded, Literal, Mark, Review, Settlement, State, Submission};

/// How many occurrences of one term are marked for display.
const MARKED: usize = 50;

const FOLDED: &str = "the same term in another script, letter case or typography";

/// `cited_as` says where the answer cites the declared work that a `must_cite` term names.
pub fn review(
    submission: Submission<'_>,
    literal: &Literal,
    cited_as: impl Fn(&str) -> Option<Range<usize>>,
    review: &mut Review,
) {
    let Submission { checks, answer, .. } = submission;
    let text = answer.text.as_str();
    let (searched, folded) = (Searchable::new(text, checks.matching), LazyCell::new(|| Folded::for_required(text)));

    let required =
        [(FindingKind::Cite, "citation", &checks.must_cite), (FindingKind::Mention, "term", &checks.must_mention)];
    for (kind, noun, terms) in required {
        for term in terms {
            let marked = review.marks.len();
            let hits = || term.0.iter().flat_map(|wording| searched.occurrences(wording));
            let spans = hits().filter(|span| !cuts_a_number(text, span)).take(MARKED);
            review.marks.extend(spans.map(|span| (span, Mark::Required)));
            if review.marks.len() > marked {
                continue;
            }
            let label = term.label();
            let mut finding = Finding::failed(kind, &label, format!("missing {noun} \"{label}\""));
            let respelled = term
                .0
                .iter()
                .find_map(|wording| folded.find(wording, checks.matching, 1).pop())
                .map(|span| (span, FOLDED));
            let renamed = || term.0.iter().filter(|_| kind == FindingKind::Cite).find_map(|wording| cited_as(wording));
            match respelled.or_else(|| Some((renamed()?, "the same declared work under another id or title"))) {
                Some((span, why)) => {
                    finding.evidence = vec![passage(text, &span)];
                    finding.settle(met(&text[span.clone()], why));
                    review.marks.push((span, Mark::Required));
                }
                None if let Some(span) = hits().next() => {
                    finding.message += ": it stands only inside another number";
                    finding.evidence = vec![passage(text, &span)];
                    // Section 1.2 may well be a part of chapter 1.
                    if kind == FindingKind::Cite && hits().any(|span| text[span.end..].starts_with('.')) {
                        finding.state = State::Open;
                    }
                }
                // The literal reading's own table found it, so the second look must not fail it.
                None if kind == FindingKind::Mention && !literal.missing_mentions.contains(&label) => {
                    finding.settle(met("", FOLDED))
                }
                None => finding.evidence = nearest_sentences(text, &folded, &label),
            }
            review.findings.push(finding);
        }
    }
    for statement in &checks.must_convey {
        let finding = Finding::open(FindingKind::Convey, statement, format!("must convey \"{statement}\""));
        review.findings.push(finding.showing(nearest_sentences(text, &folded, statement)));
    }
    forbidden(submission, &searched, review);
}

fn met(quote: &str, why: &str) -> Settlement {
    Settlement::by_second_look(Decision::Met, quote, why)
}

fn forbidden(
    Submission { question, checks, answer, .. }: Submission<'_>,
    searched: &Searchable<'_>,
    review: &mut Review,
) {
    let text = answer.text.as_str();
    let folded = LazyCell::new(|| Folded::for_forbidden(text));
    for term in checks.must_not_contain.iter().chain(&checks.must_not_contain_first_turn) {
        let mut spans: Vec<_> = searched.occurrences(term).take(MARKED).collect();
        let mut message = format!("forbidden term \"{term}\"");
        if spans.is_empty() {
            spans = folded.find(term, checks.matching, MARKED);
            let Some(first) = spans.first() else { continue };
            message += &format!(", which the second look found written as \"{}\"", &text[first.clone()]);
        } else if contains(question, term, checks.matching) {
            message += ", which the question has too";
        }
        let evidence = spans.iter().take(SHOWN).map(|span| passage(text, span));
        review.findings.push(Finding::open(FindingKind::Forbidden, term, message).showing(evidence));
        review.marks.extend(spans.into_iter().map(|span| (span, Mark::Forbidden)));
    }
}
