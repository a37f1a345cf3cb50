//! Findings about required and forbidden terms, with script and typography folded away.

use std::cell::LazyCell;
use std::ops::Range;

use crate::exam::{Authority, Decision, FindingKind};
use crate::grade::evidence::{nearest_sentences, passage};
use crate::grade::literal::SHOWN;
use crate::grade::seek::{contains, occurrences};
use crate::grade::{Finding, Folded, Literal, Mark, Review, Settlement, Submission};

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
    let folded = LazyCell::new(|| Folded::for_required(text));

    let required =
        [(FindingKind::Cite, "citation", &checks.must_cite), (FindingKind::Mention, "term", &checks.must_mention)];
    for (kind, noun, terms) in required {
        for term in terms {
            let marked = review.marks.len();
            let spans = term.0.iter().flat_map(|wording| occurrences(text, wording, checks.matching).take(MARKED));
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
    forbidden(submission, review);
}

fn met(quote: &str, why: &str) -> Settlement {
    let (authority, by) = (Authority::SecondLook, "second look".to_owned());
    Settlement { authority, by, ruling: Decision::Met, quote: quote.to_owned(), note: why.to_owned() }
}

fn forbidden(Submission { question, checks, answer, .. }: Submission<'_>, review: &mut Review) {
    let text = answer.text.as_str();
    let folded = LazyCell::new(|| Folded::for_forbidden(text));
    for term in checks.must_not_contain.iter().chain(&checks.must_not_contain_first_turn) {
        let mut spans: Vec<_> = occurrences(text, term, checks.matching).take(MARKED).collect();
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
