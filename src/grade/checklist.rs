//! Where each of a case's checks stands, by the findings that it raised.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::{CheckRun, Finding, GradedCase, State, Status};
use crate::compat::structure::broken_check;
use crate::exam::FindingKind;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Holds,
    Open,
    /// A required term is missing as written, and a ruling may yet clear it.
    Wording,
    Fails,
}

impl Standing {
    pub fn of(finding: &Finding) -> Self {
        match finding.state {
            State::Cleared => Self::Holds,
            State::Open => Self::Open,
            State::Failed if finding.rests_on_wording() => Self::Wording,
            State::Failed => Self::Fails,
        }
    }
}

/// One check of a case. It is the same in every run of the case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Item<'a> {
    pub check: Cow<'a, str>,
    pub term: &'a str,
    pub turn: Option<u32>,
    /// The fixture asks for it. Any other is a fault, and is listed only while it stands, so it earns nothing.
    pub is_asked: bool,
}

pub type Checklist<'a> = IndexMap<Item<'a>, Standing>;

const CITATIONS: &str = "citations";
const QUOTATIONS: &str = "quotations";

/// The kind and the term of a finding. Without a kind, it stands for any that has the term.
type Name<'a> = (Option<FindingKind>, Cow<'a, str>);

/// `None` if the case is unmeasured, or comes from a report that does not list its checks.
pub fn checklist(case: &GradedCase) -> Option<Checklist<'_>> {
    if !matches!(case.status, Status::Pass | Status::Fail) {
        return None;
    }
    let mut list = Checklist::default();
    let mut raisers: HashMap<_, Vec<usize>> = HashMap::new();
    let mut file = None;
    // A pressed conversation has no fixed turns, and those before its break earn nothing.
    let fixed = |turn: Option<u32>| turn.filter(|_| case.press.is_none());
    for run in case.checks.iter().filter(|run| ![CITATIONS, QUOTATIONS].contains(&run.check.as_str())) {
        let item = Item { check: run.check.as_str().into(), term: &run.term, turn: fixed(run.turn), is_asked: true };
        let (position, _) = list.insert_full(item, Standing::Holds);
        if !case.findings.is_empty() {
            raised_by(run, &mut file)
                .into_iter()
                .for_each(|name| raisers.entry((run.turn, name)).or_default().push(position));
        }
    }
    for finding in &case.findings {
        let (standing, turn) = (Standing::of(finding), finding.turn);
        let raisers = names_of(finding).into_iter().find_map(|name| raisers.get(&(turn, name)));
        for &position in raisers.into_iter().flatten() {
            list[position] = standing.max(list[position]);
        }
        // What viva could not check was asked for all the same.
        let is_asked = finding.kind == FindingKind::Unchecked;
        if raisers.is_none() && (is_asked || standing != Standing::Holds) {
            let (check, term) = match finding.kind {
                kind if is_on_citations(kind) => (CITATIONS.into(), ""),
                FindingKind::Quotation => (QUOTATIONS.into(), ""),
                kind => (kind.to_string().into(), finding.term.as_str()),
            };
            let worst = list.entry(Item { check, term, turn: fixed(turn), is_asked }).or_insert(standing);
            *worst = standing.max(*worst);
        }
    }
    list.keys().any(|item| item.is_asked).then_some(list)
}

/// The score if every check that stands no worse than `cleared` were to hold.
pub fn share_holding(list: &Checklist<'_>, cleared: Standing) -> f64 {
    let counted = list.iter().filter(|(item, standing)| item.is_asked || **standing > cleared);
    counted.clone().filter(|(_, standing)| **standing <= cleared).count() as f64 / counted.count() as f64
}

fn is_on_citations(kind: FindingKind) -> bool {
    matches!(kind, FindingKind::Fabricated | FindingKind::Audit | FindingKind::Attribution)
}

/// The findings that count against a check. `file` is the last that `must_write` named, since its checks follow it.
fn raised_by<'a>(CheckRun { check, term, .. }: &'a CheckRun, file: &mut Option<&'a str>) -> Vec<Name<'a>> {
    let named = |kind, term: &'a str| (Some(kind), term.into());
    match check.as_str() {
        "must_cite_declared" => vec![named(FindingKind::Cite, term), named(FindingKind::Audit, "sources")],
        "must_write" => {
            match file.and_then(|path| Some((path, term.strip_prefix(path)?.strip_prefix(": ")?.split_once(' ')?))) {
                Some((path, (check, term))) => {
                    let (kind, term) = usual_name(check, term);
                    let in_file = (kind, format!("{path}: {term}").into());
                    vec![in_file, named(FindingKind::File, path), named(FindingKind::Unchecked, path)]
                }
                None => vec![named(FindingKind::File, file.insert(term))],
            }
        }
        _ => vec![usual_name(check, term)],
    }
}

/// A check that is not named here is known by its term, which its finding must have too.
fn usual_name<'a>(check: &'a str, term: &'a str) -> Name<'a> {
    let (kind, term) = match check {
        "must_mention" => (FindingKind::Mention, term),
        "must_cite" | "must_cite_declared" => (FindingKind::Cite, term),
        "must_convey" => (FindingKind::Convey, term),
        "must_not_contain" | "must_not_contain_first_turn" => (FindingKind::Forbidden, term),
        "must_match" | "must_not_match" => (FindingKind::Pattern, term),
        "must_call" | "must_not_call" => (FindingKind::Tool, term),
        "min_length" | "max_length" => (FindingKind::Length, check),
        "must_be_json" | "json_schema" => (FindingKind::Json, "json"),
        "should_trigger" => (FindingKind::Trigger, check),
        "must_cite_only_existing_sources" => (FindingKind::Fabricated, ""),
        _ => return (None, if term.is_empty() { check } else { term }.into()),
    };
    (Some(kind), term.into())
}

/// The names by which a finding's check may know it, the most exact first.
fn names_of(Finding { kind, term, .. }: &Finding) -> [Name<'_>; 2] {
    let loosely = match kind {
        _ if is_on_citations(*kind) => (Some(FindingKind::Fabricated), "".into()),
        FindingKind::Structure => (None, broken_check(term).into()),
        _ => (None, term.into()),
    };
    [(Some(*kind), term.into()), loosely]
}
