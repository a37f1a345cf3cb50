//! Reading a file of rulings.

use serde::Deserialize;

use super::{Proposal, Proposals, Proposed, Seen, Subject, term_for};
use crate::compat::adjudication;
use crate::exam::{Authority, CaseHint, Decision, FindingKind};
use crate::support::{Flaw, json, numbered_lines};

#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
struct Line {
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    viva_rulings: Option<u32>,
    case_id: String,
    kind: Option<FindingKind>,
    term: Option<String>,
    ruling: Proposed,
    quote: Option<String>,
    by: Option<String>,
    authority: Option<Authority>,
    note: Option<String>,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    sample: Option<u32>,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    turn: Option<u32>,
    answer_sha256: Option<String>,
    ruling_id: Option<String>,
    overrules: Option<bool>,
    overruled: Option<Vec<String>>,
}

/// The `viva_rulings` of the lines that the page writes.
const VERSION: u32 = 1;

const FORM: &str =
    r#"write one ruling to a line: {"case_id": "…", "kind": "mention", "term": "…", "ruling": "met", "quote": "…"}"#;

/// Reads ruling lines, a JSON list of them, or an adjudication file.
pub fn parse(text: &str) -> Result<Proposals, Flaw> {
    let text = &*json::as_pasted(text);
    let first_line = numbered_lines(text).next().map_or("", |(_, line)| line);
    // A later version may have other keys, which would be the wrong thing to complain of.
    let first: serde_json::Value = serde_json::from_str(first_line).unwrap_or_default();
    check_version(first["viva_rulings"].as_u64())?;
    let whole: Result<serde_json::Value, _> = serde_json::from_str(text);
    let mut notes = Vec::new();
    let list = match whole {
        Ok(document) if document.get("cases").is_some() => {
            let adjudicated = adjudication::parse(text)?;
            notes = adjudicated.notes;
            adjudicated.list
        }
        Err(error) if first_line == "{" => return Err(Flaw::json(&error, "mend the JSON")),
        _ if first_line == "{" => {
            vec![proposal(serde_json::from_str(text).map_err(|error| Flaw::json(&error, FORM))?, None)?]
        }
        _ if first_line.starts_with('[') => {
            let lines: Vec<Line> = serde_json::from_str(text).map_err(|error| Flaw::json(&error, FORM))?;
            lines.into_iter().map(|line| proposal(line, None)).collect::<Result<_, _>>()?
        }
        _ => {
            let read = |(number, json)| {
                let line = serde_json::from_str(json).map_err(|error| Flaw::json(&error, FORM));
                line.and_then(|line| proposal(line, Some(number))).map_err(|flaw| flaw.on_line(number))
            };
            numbered_lines(text).map(read).collect::<Result<_, _>>()?
        }
    };
    if list.is_empty() { Err(Flaw::new("holds no rulings", FORM)) } else { Ok(Proposals { list, notes }) }
}

fn check_version(version: Option<u64>) -> Result<(), Flaw> {
    match version {
        Some(other) if other != u64::from(VERSION) => Err(Flaw::new(
            format!("the rulings are of version {other}, and this viva reads version {VERSION}"),
            "apply them with the viva that made the page",
        )),
        _ => Ok(()),
    }
}

fn proposal(line: Line, number: Option<usize>) -> Result<Proposal, Flaw> {
    let Line { viva_rulings, case_id, kind, term, ruling, quote, by, authority, answer_sha256, .. } = line;
    check_version(viva_rulings.map(u64::from))?;
    if viva_rulings.is_some() && answer_sha256.is_none() {
        return Err(Flaw::new("the page's ruling has lost its `answer_sha256`", "download the rulings again"));
    }
    let (kind, term) = match (kind, term.filter(|term| !term.trim().is_empty())) {
        (Some(kind), Some(term)) => (kind, term),
        // What no check flagged has no name of its own.
        (_, term) if ruling == Proposed::Violation => {
            (FindingKind::Ruled, term.unwrap_or_else(|| term_for(quote.as_deref().unwrap_or_default())))
        }
        _ => return Err(Flaw::new("the ruling does not give its finding's `kind` and `term`", FORM)),
    };
    // "Met" could mean that the term is there, or that the rule was kept.
    if !kind.is_requirement() && matches!(ruling, Proposed::Met | Proposed::Unmet) {
        let problem =
            format!("`{}` and `{}` do not say enough of a finding of kind `{kind}`", Decision::Met, Decision::Unmet);
        return Err(Flaw::new(problem, "rule it `cleared` or `violation`"));
    }
    let calls_itself_model = by.as_deref().is_some_and(names_a_model);
    Ok(Proposal {
        line: number,
        hint: CaseHint { case_id: Some(case_id), ..CaseHint::default() },
        sample: line.sample,
        turn: line.turn,
        answer_sha256,
        subject: Subject::Finding(kind, term),
        verdict: ruling,
        quote: quote.unwrap_or_default(),
        is_by_model: authority.map_or(calls_itself_model, |authority| authority != Authority::Person),
        by,
        note: line.note.unwrap_or_default(),
        ruling_id: line.ruling_id.filter(|id| !id.is_empty()),
        seen: match (viva_rulings, line.overrules, line.overruled) {
            (Some(_), Some(true), Some(quotes)) => Seen::Objections(quotes),
            (Some(_), None | Some(false), _) => Seen::Objections(Vec::new()),
            _ => Seen::Anything,
        },
    })
}

/// Such as `model: x` or `judge/x`.
pub fn names_a_model(by: &str) -> bool {
    let first = by.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ["model", "judge"].iter().any(|word| first.eq_ignore_ascii_case(word))
}
