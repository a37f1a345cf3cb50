//! Holding proposed rulings against the answers that they speak of.

use std::collections::{HashMap, HashSet};

use super::{Author, CaseFinding, Proposal, Proposed};
use crate::compat::adjudication::{is_named, was_seen_by_adjudicators};
use crate::exam::{Authority, CaseFinder, Decision, FindingKind, Paper, Ruling};
use crate::grade::{GradedCase, GradedRun};
use crate::support::{Flaw, excerpt};

#[derive(Debug, Default)]
pub struct Bound {
    pub rulings: Vec<Ruling>,
    /// Why each proposal that changes nothing was left out.
    pub skipped: Vec<String>,
}

/// One bad quote refuses them all: a file that misquotes was made for other answers.
pub fn bind(proposals: &[Proposal], graded: &GradedRun, paper: &Paper, default_author: &Author) -> Result<Bound, Flaw> {
    let finder = CaseFinder::new(paper);
    let mut by_id: HashMap<&str, Vec<&GradedCase>> = HashMap::new();
    graded.cases().for_each(|case| by_id.entry(&case.case_id).or_default().push(case));

    let mut bound = Bound::default();
    let mut named: HashSet<(&str, FindingKind, &str)> = HashSet::new();
    for proposal in proposals {
        let on_line = |flaw| Flaw { line: proposal.line, ..flaw };
        let author = Author {
            authority: if proposal.is_by_model { Authority::Model } else { default_author.authority },
            name: proposal.by.clone().unwrap_or_else(|| default_author.name.clone()),
        };
        let position = finder
            .find(&proposal.hint)
            .map_err(|ambiguous| on_line(Flaw::new(ambiguous.to_string(), "give the case's `index`")))?;
        let samples = position.and_then(|position| by_id.get(paper.cases[position].id.as_str())).into_iter().flatten();
        let cases: Vec<&GradedCase> =
            samples.copied().filter(|case| proposal.sample.is_none_or(|sample| sample == case.seat().sample)).collect();
        check_quote(proposal, &cases, &author).map_err(on_line)?;

        let is_meant = |target: &CaseFinding<'_>| {
            let finding = target.finding;
            let is_it = match &proposal.finding {
                Some((kind, term)) => is_named(finding, *kind, term),
                None => {
                    let is_anothers = finding
                        .settled_by
                        .as_ref()
                        .is_some_and(|settled| settled.authority == Authority::Person && settled.by != author.name);
                    // One violation is not every open finding's.
                    let is_quoted = finding.kind == FindingKind::Forbidden && proposal.quote.contains(&finding.term);
                    was_seen_by_adjudicators(*target)
                        && (proposal.verdict.is_favourable() || is_quoted)
                        && !is_anothers
                        && !named.contains(&(&target.case.case_id, finding.kind, &finding.term))
                }
            };
            is_it && proposal.turn.is_none_or(|turn| turn as usize == target.turn() + 1)
        };
        let flagged: Vec<CaseFinding<'_>> =
            cases.iter().flat_map(|case| CaseFinding::all_of(case)).filter(is_meant).collect();
        if !flagged.iter().any(|target| target.said().holds(proposal.quote.trim()))
            && author.authority == Authority::Person
        {
            let own = unflagged(proposal, &cases, &author).map_err(on_line)?;
            if !own.is_empty() {
                bound.rulings.extend(own);
                continue;
            }
        }
        let meant = one_answer(proposal, flagged).map_err(on_line)?;
        if let Some(why) = obstacle(&cases, &meant, &author) {
            let line = proposal.line.map(|line| format!("line {line}: ")).unwrap_or_default();
            bound.skipped.push(format!("{line}{}: {why}", describe(proposal)));
            continue;
        }
        for target in meant {
            named.insert((&target.case.case_id, target.finding.kind, &target.finding.term));
            let note = match (proposal.verdict, proposal.note.as_str()) {
                (Proposed::Fixture, "") => "the fixture is at fault",
                (_, note) => note,
            };
            bound.rulings.push(target.ruling(
                Some(target.decision(proposal.verdict.is_favourable())),
                &proposal.quote,
                note,
                &author,
            ));
        }
    }
    Ok(bound)
}

/// A person's ruling against an answer that no check flagged for it: a violation, or a requirement
/// that is met only by its letter.
fn unflagged(proposal: &Proposal, cases: &[&GradedCase], author: &Author) -> Result<Vec<Ruling>, Flaw> {
    let term = proposal.finding.as_ref().map_or("the review verdict", |(_, term)| term.trim_start_matches("one of: "));
    let mut rulings = Vec::new();
    for case in cases {
        for (turn, said) in case.turns.iter().take_while(|turn| turn.marks.is_some()).enumerate() {
            let is_here = |number: Option<u32>| number.is_none_or(|number| number as usize == turn + 1);
            let is_required = || case.checks.iter().any(|check| check.term == term && is_here(check.turn));
            let is_against =
                proposal.verdict == Proposed::Violation || (proposal.verdict == Proposed::Unmet && is_required());
            if is_against && is_here(proposal.turn) && said.holds(proposal.quote.trim()) {
                rulings.push(Ruling {
                    seat: case.seat(),
                    turn: turn as u32,
                    answer_sha256: said.answer_sha256.clone(),
                    kind: FindingKind::Ruled,
                    term: term.to_owned(),
                    decision: Some(Decision::Violation),
                    quote: proposal.quote.clone(),
                    authority: author.authority,
                    by: author.name.clone(),
                    note: proposal.note.clone(),
                });
            }
        }
    }
    if rulings.iter().all(|ruling| ruling.answer_sha256 == rulings[0].answer_sha256) {
        Ok(rulings)
    } else {
        Err(ambiguous(proposal))
    }
}

fn ambiguous(proposal: &Proposal) -> Flaw {
    Flaw::new(
        format!("{}: the ruling fits several different answers", describe(proposal)),
        "add its `sample` or `turn`",
    )
}

fn describe(proposal: &Proposal) -> String {
    let finding = proposal
        .finding
        .as_ref()
        .map_or_else(|| "the review verdict".to_owned(), |(kind, term)| format!("{kind} \"{term}\""));
    format!("{}, {finding}", proposal.hint)
}

fn misquoted(proposal: &Proposal) -> Flaw {
    let problem =
        format!("{}: the quote \"{}\" is not in the answer", describe(proposal), excerpt(&proposal.quote, 80));
    Flaw::new(problem, "copy the words from the answer exactly; no ruling of this file was applied")
}

fn check_quote(proposal: &Proposal, cases: &[&GradedCase], author: &Author) -> Result<(), Flaw> {
    if proposal.quote.trim().is_empty() {
        let needs_none = proposal.verdict == Proposed::Unmet
            || (proposal.verdict == Proposed::Fixture && author.authority == Authority::Person);
        let fix = "quote the words of the answer that it rests on; only `unmet`, and a person's `fixture`, need none";
        return if needs_none {
            Ok(())
        } else {
            Err(Flaw::new(format!("{}: the ruling has no quote", describe(proposal)), fix))
        };
    }
    let mut answers = cases.iter().filter(|case| case.has_graded_answer()).flat_map(|case| &case.turns).peekable();
    if answers.peek().is_none() || answers.any(|said| said.holds(&proposal.quote)) {
        Ok(())
    } else {
        Err(misquoted(proposal))
    }
}

/// Among samples and turns, the quote must point to one answer. Copies of that answer share the ruling.
fn one_answer<'a>(proposal: &Proposal, mut targets: Vec<CaseFinding<'a>>) -> Result<Vec<CaseFinding<'a>>, Flaw> {
    if !targets.is_empty() && !proposal.quote.trim().is_empty() {
        targets.retain(|target| target.said().holds(&proposal.quote));
        if targets.is_empty() {
            return Err(misquoted(proposal));
        }
    }
    if targets.iter().any(|target| target.answer_sha256() != targets[0].answer_sha256()) {
        return Err(ambiguous(proposal));
    }
    Ok(targets)
}

fn obstacle(cases: &[&GradedCase], meant: &[CaseFinding<'_>], author: &Author) -> Option<&'static str> {
    match meant.first() {
        _ if cases.is_empty() => Some("this run has no such case"),
        None if !cases.iter().any(|case| case.has_graded_answer()) => Some("the case is unmeasured"),
        None => Some("that was not flagged"),
        Some(target) if target.finding.kind == FindingKind::Fabricated && author.authority == Authority::Model => {
            Some("a model cannot rule on a fabricated citation")
        }
        Some(target) if target.finding.kind.needs_a_person() && author.authority == Authority::Model => {
            Some("only a person can rule on that")
        }
        Some(_) => None,
    }
}
