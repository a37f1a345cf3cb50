//! An adjudication's verdicts, as proposals.

use super::RuledQuote;
use super::file::{Adjudicated, Adjudication, Item, ItemVerdict, Quote, Review};
use crate::exam::FindingKind;
use crate::review::{Proposal, Proposals, Proposed, Seen, Subject};
use crate::support::{Flaw, excerpt};

pub fn parse(text: &str) -> Result<Proposals, Flaw> {
    let file = Adjudication::read(text)?;
    let mut proposals = Proposals { list: Vec::new(), notes: file.notes() };
    file.cases.into_iter().for_each(|case| add(case, &mut proposals));
    Ok(proposals)
}

fn add(case: Adjudicated, Proposals { list, notes }: &mut Proposals) {
    let (hint, earlier) = (case.hint(), list.len());
    let proposal = |subject, verdict, quote: Option<String>, note: Option<String>| Proposal {
        line: None,
        hint: hint.clone(),
        sample: None,
        turn: None,
        answer_sha256: None,
        subject,
        verdict,
        quote: quote.unwrap_or_default(),
        by: None,
        is_by_model: false,
        note: note.unwrap_or_default(),
        ruling_id: None,
        seen: Seen::Anything,
    };
    for (kind, items) in [
        (FindingKind::Mention, case.mention_verdicts),
        (FindingKind::Cite, case.cite_verdicts),
        (FindingKind::Forbidden, case.forbidden_verdicts),
    ] {
        for Item { term, verdict, evidence, note, .. } in items.unwrap_or_default() {
            list.push(proposal(Subject::Finding(kind, term), proposed(verdict, kind), evidence, note));
        }
    }

    let is_cleared = case.review_verdict.is_some_and(|review| review != Review::Violation);
    let mut quotes: Vec<&Quote> = case.quote_verdicts.iter().flatten().collect();
    // The same words may be ruled on twice, and the later ruling prevails.
    quotes.sort_by_key(|quote| quote.verdict.is_violation());
    for Quote { quote, verdict, note, .. } in &quotes {
        if is_cleared && verdict.is_violation() {
            let quote = excerpt(quote, 40);
            notes.push(format!("{hint}: \"{quote}\" is ruled `{verdict}`, but the review verdict clears the answer"));
        }
        let times = quotes.iter().filter(|other| other.quote == *quote).count();
        let ruled = if verdict.is_violation() && !is_cleared { Proposed::Violation } else { Proposed::Cleared };
        let note = joined(&verdict.to_string(), note.as_deref());
        list.push(proposal(Subject::Quotation { times }, ruled, Some(quote.clone()), Some(note)));
    }

    if case.review_verdict.is_some() {
        let evidence = case.review_evidence.as_deref().unwrap_or_default();
        let explains =
            |quote: &&Quote| quote.verdict.is_violation() && RuledQuote::new(&quote.quote).overlaps(evidence);
        let subject =
            Subject::Review { is_recent: case.quote_verdicts.is_some(), is_explained: quotes.iter().any(explains) };
        let verdict = if is_cleared { Proposed::Cleared } else { Proposed::Violation };
        let note = joined("the case's review verdict", case.review_note.as_deref());
        list.push(proposal(subject, verdict, case.review_evidence, Some(note)));
    }
    if list.len() == earlier {
        list.push(proposal(Subject::Listing, Proposed::Unmet, None, case.note));
    }
}

fn proposed(verdict: ItemVerdict, kind: FindingKind) -> Proposed {
    match verdict {
        ItemVerdict::Instrument => Proposed::Met,
        ItemVerdict::Fixture => Proposed::Fixture,
        ItemVerdict::FalseFailure => Proposed::Cleared,
        ItemVerdict::Upheld | ItemVerdict::OpenQuestion if kind.is_requirement() => Proposed::Unmet,
        ItemVerdict::Upheld | ItemVerdict::OpenQuestion => Proposed::Violation,
    }
}

fn joined(what: &str, note: Option<&str>) -> String {
    note.filter(|note| !note.trim().is_empty()).map_or_else(|| what.to_owned(), |note| format!("{what}: {note}"))
}
