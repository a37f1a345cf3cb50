//! Whether a proposed ruling's hash, place and quote fit an answer, and what to say if they do not.

use super::{Author, Proposal, Proposed, Subject, may_lack_a_quote};
use crate::compat::adjudication::RuledQuote;
use crate::exam::{Authority, Decision};
use crate::grade::{Finding, GradedCase, GradedTurn, ONE_OF, Status};
use crate::support::{Flaw, excerpt};

/// The term of the finding that a review verdict adds, where it blames no other.
pub const REVIEW: &str = "the review verdict";

/// Whether the proposal can be meant for this answer, which is that of turn `number`.
pub fn is_on(proposal: &Proposal, number: u32, said: &GradedTurn) -> bool {
    proposal.turn.is_none_or(|turn| turn == number)
        && proposal.answer_sha256.as_ref().is_none_or(|hash| *hash == said.answer_sha256)
}

/// Refuses a ruling that was made on another answer, though its quote may stand in this one too.
pub fn check_answer(proposal: &Proposal, cases: &[&GradedCase]) -> Result<(), Flaw> {
    let mut answers = cases.iter().flat_map(|case| (1..).zip(&case.turns));
    if proposal.answer_sha256.is_none() || answers.any(|(number, said)| is_on(proposal, number, said)) {
        return Ok(());
    }
    Err(Flaw::new(
        format!("{}: the ruling was made on an answer that this run does not have", describe(proposal)),
        "give the run that it was made on, or rule again in a new page of this one; no ruling of this file was applied",
    ))
}

/// Refuses a ruling against an answer whose `sample` or `turn` is wrong. Were it skipped, the case could pass.
pub fn check_place(proposal: &Proposal, cases: &[&GradedCase], quote: &str) -> Result<(), Flaw> {
    let place = [("sample", proposal.sample), ("turn", proposal.turn)].into_iter();
    let place = Vec::from_iter(place.filter_map(|(key, number)| Some(format!("{key} {}", number?))));
    let is_checked_elsewhere = |case: &GradedCase, number| match (&proposal.subject, proposal.verdict) {
        (Subject::Finding(_, term), Proposed::Unmet) => {
            let has_finding = |finding: &Finding| finding.term == *term && finding.in_turn() == number;
            !checks_term(case, number, term)
                && !case.findings.iter().any(has_finding)
                && (1..=case.turns.len() as u32).any(|other| checks_term(case, other, term))
        }
        _ => false,
    };
    let may_fit = |case: &&GradedCase| {
        let fits = |(number, said): (u32, &GradedTurn)| {
            is_on(proposal, number, said) && said.holds(quote.trim()) && !is_checked_elsewhere(case, number)
        };
        let is_unreached =
            proposal.turn.map_or(case.turns_answered() == 0, |turn| turn as usize > case.turns_answered());
        (is_unreached && !matches!(case.status, Status::Pass | Status::Fail)) || (1..).zip(&case.turns).any(fits)
    };
    if place.is_empty() || !proposal.verdict.is_adverse() || cases.iter().any(may_fit) {
        return Ok(());
    }
    Err(Flaw::new(
        format!("{}: the case has no such answer at {}", describe(proposal), place.join(", ")),
        "count turns from 1 and samples from 0, as the report does; no ruling of this file was applied",
    ))
}

pub fn checks_term(case: &GradedCase, number: u32, term: &str) -> bool {
    let term = term.trim_start_matches(ONE_OF);
    let is_it = |own: &str| own.split(" | ").chain([own]).any(|wording| wording.to_lowercase() == term.to_lowercase());
    case.checks.iter().any(|check| is_it(&check.term) && check.turn.is_none_or(|turn| turn == number))
}

pub fn ambiguous(proposal: &Proposal) -> Flaw {
    Flaw::new(
        format!("{}: the ruling fits several different answers", describe(proposal)),
        "add its `sample` or `turn`",
    )
}

pub fn describe(Proposal { hint, subject, quote, .. }: &Proposal) -> String {
    match subject {
        Subject::Finding(kind, term) => format!("{hint}, {kind} \"{term}\""),
        Subject::Quotation { .. } => format!("{hint}, quotation \"{}\"", excerpt(quote, 40)),
        Subject::Review { .. } => format!("{hint}, {REVIEW}"),
        Subject::Listing => hint.to_string(),
    }
}

pub fn misquoted(proposal: &Proposal) -> Flaw {
    let problem =
        format!("{}: the quote \"{}\" is not in the answer", describe(proposal), excerpt(&proposal.quote, 80));
    Flaw::new(problem, "copy the words from the answer exactly; no ruling of this file was applied")
}

/// The proposal's quote, as an answer has it.
pub fn verbatim_quote(proposal: &Proposal, cases: &[&GradedCase], author: &Author) -> Result<String, Flaw> {
    let quote = &proposal.quote;
    if quote.trim().is_empty() {
        let needs_none = match (proposal.verdict, &proposal.subject) {
            (Proposed::Unmet | Proposed::Unsure, _) => true,
            (Proposed::Fixture, _) => author.authority == Authority::Person,
            (Proposed::Met, Subject::Finding(kind, term)) => may_lack_a_quote(*kind, term, Decision::Met),
            (Proposed::Cleared, Subject::Finding(kind, term)) => may_lack_a_quote(*kind, term, Decision::Cleared),
            _ => false,
        };
        let fix = "quote the words of the answer that it rests on; only a ruling on an absence, and a person's `fixture`, need none";
        let missing = || Flaw::new(format!("{}: the ruling has no quote", describe(proposal)), fix);
        return needs_none.then(|| quote.clone()).ok_or_else(missing);
    }
    let mut answers = cases.iter().filter(|case| case.has_graded_answer()).flat_map(|case| &case.turns).peekable();
    let found = match proposal.subject {
        _ if answers.peek().is_none() => Some(quote.as_str()),
        Subject::Quotation { .. } => {
            let ruled = RuledQuote::new(quote);
            answers.find_map(|said| ruled.words_in(said.response.as_deref()?))
        }
        _ => answers.any(|said| said.holds(quote)).then_some(quote.as_str()),
    };
    found.map(str::to_owned).ok_or_else(|| misquoted(proposal))
}
