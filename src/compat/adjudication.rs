//! Master-skill's adjudication files, as proposals.

use serde::Deserialize;

use crate::exam::{CaseHint, FindingKind};
use crate::grade::Finding;
use crate::review::{CaseFinding, Proposal, Proposed};
use crate::support::Flaw;

#[derive(Deserialize)]
struct Adjudication {
    cases: Vec<Adjudicated>,
}

#[derive(Deserialize)]
struct Adjudicated {
    master: String,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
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

pub fn is_named(finding: &Finding, kind: FindingKind, term: &str) -> bool {
    // Adjudication files list `must_convey` among the mentions, and say `one of:` before alternatives.
    let is_its_kind = [kind, FindingKind::Ruled].contains(&finding.kind)
        || (kind, finding.kind) == (FindingKind::Mention, FindingKind::Convey);
    is_its_kind && (finding.term == term || term.strip_prefix("one of: ") == Some(&finding.term))
}

/// Whether the original grader sends this to review. Its adjudicators never saw what only viva finds.
pub fn was_seen_by_adjudicators(CaseFinding { case, finding }: CaseFinding<'_>) -> bool {
    case.literal.as_ref().is_some_and(|literal| match finding.kind {
        FindingKind::Forbidden => literal.forbidden_context.contains_key(&finding.term),
        FindingKind::Convey => true,
        FindingKind::Audit => literal.audit_unavailable,
        _ => false,
    })
}
