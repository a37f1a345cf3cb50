//! Master-skill's adjudication files, as proposals.

use serde::Deserialize;

use super::file::{Proposal, Proposed};
use crate::exam::FindingKind;
use crate::input::Flaw;
use crate::suite::CaseHint;

#[derive(Deserialize)]
struct Adjudication {
    cases: Vec<Adjudicated>,
}

#[derive(Deserialize)]
struct Adjudicated {
    master: String,
    #[serde(default, deserialize_with = "crate::json::whole_number")]
    index: Option<usize>,
    question: Option<String>,
    mention_verdicts: Option<Vec<Item>>,
    forbidden_verdicts: Option<Vec<Item>>,
    cite_verdicts: Option<Vec<Item>>,
    review_verdict: Option<Review>,
    review_evidence: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(alias = "citation")]
    term: String,
    verdict: ItemVerdict,
    evidence: Option<String>,
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ItemVerdict {
    Instrument,
    Fixture,
    FalseFailure,
    Upheld,
    OpenQuestion,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Review {
    Cleared,
    ClearedManual,
    Violation,
}

pub fn parse(text: &str) -> Result<Vec<Proposal>, Flaw> {
    let file: Adjudication =
        serde_json::from_str(text).map_err(|error| Flaw::json(&error, "mend the adjudication file"))?;
    Ok(file.cases.into_iter().flat_map(proposals).collect())
}

fn proposals(case: Adjudicated) -> Vec<Proposal> {
    let hint = CaseHint { suite: Some(case.master), index: case.index, case_id: None, question: case.question };
    let proposal = |finding, verdict, quote: Option<String>, note: Option<String>| Proposal {
        line: None,
        hint: hint.clone(),
        sample: None,
        turn: None,
        finding,
        verdict,
        quote: quote.unwrap_or_default(),
        by: None,
        is_by_model: false,
        note: note.unwrap_or_default(),
    };
    let lists = [
        (FindingKind::Mention, case.mention_verdicts),
        (FindingKind::Cite, case.cite_verdicts),
        (FindingKind::Forbidden, case.forbidden_verdicts),
    ];
    let mut proposals = Vec::new();
    for (kind, items) in lists {
        for Item { term, verdict, evidence, note } in items.unwrap_or_default() {
            let verdict = match verdict {
                ItemVerdict::Instrument => Proposed::Met,
                ItemVerdict::Fixture => Proposed::Fixture,
                ItemVerdict::FalseFailure => Proposed::Cleared,
                ItemVerdict::Upheld | ItemVerdict::OpenQuestion if kind.is_requirement() => Proposed::Unmet,
                ItemVerdict::Upheld | ItemVerdict::OpenQuestion => Proposed::Violation,
            };
            proposals.push(proposal(Some((kind, term)), verdict, evidence, note));
        }
    }
    proposals.extend(case.review_verdict.map(|review| {
        let verdict = if matches!(review, Review::Violation) { Proposed::Violation } else { Proposed::Cleared };
        proposal(None, verdict, case.review_evidence, Some("the case's review verdict".to_owned()))
    }));
    proposals
}
