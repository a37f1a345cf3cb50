//! Holding proposed rulings against the answers that they speak of.

use std::collections::{HashMap, HashSet};

use super::place::{
    REVIEW, ambiguous, check_answer, check_place, checks_term, describe, is_on, misquoted, verbatim_quote,
};
use super::{Author, CaseFinding, Proposal, Proposals, Proposed, Subject, term_for};
use crate::compat::adjudication::{RuledQuote, distinct, is_blamed, is_named, was_seen_by_adjudicators};
use crate::exam::{Authority, CaseFinder, Decision, FindingKind, Paper, Ruling};
use crate::grade::{GradedCase, GradedRun, GradedTurn, ONE_OF, Settlement, State, WHOLE_ANSWER};
use crate::support::{Flaw, digest};

#[derive(Debug, Default)]
pub struct Bound {
    pub rulings: Vec<Ruling>,
    /// How many rulings were made. A verdict on the whole answer is not counted beside the findings that it settles.
    pub applied: usize,
    /// Why each proposal that changes nothing was left out.
    pub skipped: Vec<String>,
    pub notes: Vec<String>,
}

/// A finding that an earlier proposal has settled: its case, kind and term.
type Named<'a> = HashSet<(&'a str, FindingKind, &'a str)>;

/// One bad quote refuses them all: a file that misquotes was made for other answers.
pub fn bind(proposals: Proposals, graded: &GradedRun, paper: &Paper, default_author: &Author) -> Result<Bound, Flaw> {
    let finder = CaseFinder::new(paper);
    let mut by_id: HashMap<&str, Vec<&GradedCase>> = HashMap::new();
    graded.cases().for_each(|case| by_id.entry(&case.case_id).or_default().push(case));

    let mut bound = Bound { notes: proposals.notes, ..Bound::default() };
    let (mut named, mut skipped) = (Named::new(), Vec::new());
    for mut proposal in proposals.list {
        let line = proposal.line;
        let on_line = |flaw| Flaw { line, ..flaw };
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
        tell_apart(&mut proposal, &cases, &bound.rulings);
        let proposal = &proposal;
        check_answer(proposal, &cases).map_err(on_line)?;
        let quote = verbatim_quote(proposal, &cases, &author).map_err(on_line)?;
        if position.is_some_and(|position| by_id.contains_key(paper.cases[position].id.as_str())) {
            check_place(proposal, &cases, &quote).map_err(on_line)?;
        }
        let made = match &proposal.ruling_id {
            Some(id) if graded.info.ruling_ids.contains(id) => Err(APPLIED),
            _ => Binding { proposal, cases, author, quote, pending: &bound.rulings }
                .rulings(&mut named)
                .map_err(on_line)?,
        };
        match made {
            Ok(rulings) => {
                bound.applied += rulings.iter().filter(|ruling| !is_on_whole_answer(ruling)).count().max(1);
                let with_id = |ruling| Ruling { ruling_id: proposal.ruling_id.clone(), ..ruling };
                bound.rulings.extend(rulings.into_iter().map(with_id));
            }
            Err(why) => {
                // Only the first are shown. Adjudications accept many spans that viva never doubted.
                let is_harmless = matches!(proposal.subject, Subject::Quotation { .. }) && why == NOT_FLAGGED;
                let is_lost = proposal.verdict.is_adverse() && why != APPLIED;
                let line = proposal.line.map(|line| format!("line {line}: ")).unwrap_or_default();
                let loss = if is_lost { ", so this ruling against the answer fails no case" } else { "" };
                skipped.push(((!is_lost, is_harmless), format!("{line}{}: {why}{loss}", describe(proposal))));
            }
        }
    }
    skipped.sort_by_key(|(rank, _)| *rank);
    Ok(Bound { skipped: skipped.into_iter().map(|(_, why)| why).collect(), ..bound })
}

const APPLIED: &str = "that was applied before";
const NOT_FLAGGED: &str = "that was not flagged";

/// Gives a violation that is named by its first words the term that [`term_apart`] makes.
fn tell_apart(proposal: &mut Proposal, cases: &[&GradedCase], pending: &[Ruling]) {
    if let Proposal { subject: Subject::Finding(FindingKind::Ruled, term), verdict: Proposed::Violation, quote, .. } =
        proposal
        && *term == term_for(quote)
    {
        *term = term_apart(term_for(quote), quote, cases, pending);
    }
}

/// A violation that begins as another does must not replace it.
fn term_apart(term: String, quote: &str, cases: &[&GradedCase], pending: &[Ruling]) -> String {
    let findings = cases.iter().flat_map(|case| &case.findings).filter(|finding| finding.term == term);
    let pending = pending.iter().filter(|made| made.term == term && cases.iter().any(|case| case.seat() == made.seat));
    let standing = findings.filter_map(|finding| Some(&finding.settled_by.as_ref()?.quote));
    if term.ends_with('…') && standing.chain(pending.map(|made| &made.quote)).any(|other| other != quote) {
        return format!("{term} ({})", hex::encode(digest::short::<4>(quote)));
    }
    term
}

fn is_on_whole_answer(ruling: &Ruling) -> bool {
    ruling.kind == FindingKind::Ruled && ruling.term == WHOLE_ANSWER
}

/// One proposal, with the samples of its case.
struct Binding<'a, 'p> {
    proposal: &'p Proposal,
    cases: Vec<&'a GradedCase>,
    author: Author,
    /// As the answer has it.
    quote: String,
    /// What the proposals before it have made.
    pending: &'p [Ruling],
}

impl<'a> Binding<'a, '_> {
    /// The rulings that it makes, or why it makes none.
    fn rulings(&self, named: &mut Named<'a>) -> Result<Result<Vec<Ruling>, &'static str>, Flaw> {
        let (proposal, flagged) = (self.proposal, self.flagged(named));
        if self.author.authority == Authority::Person && !flagged.iter().any(|target| self.is_quoting(target.said())) {
            let own = self.on_unflagged()?;
            if !own.is_empty() {
                return Ok(Ok(own));
            }
        }
        let meant = self.in_one_answer(flagged)?;
        if let Some(why) = self.obstacle(&meant) {
            return Ok(Err(why));
        }
        let note = match (proposal.verdict, proposal.note.as_str()) {
            (Proposed::Fixture, "") => "the fixture is at fault",
            (_, note) => note,
        };
        let mut rulings = Vec::new();
        for target in &meant {
            named.insert((&target.case.case_id, target.finding.kind, &target.finding.term));
            let decision = match proposal.verdict {
                Proposed::Unsure => Decision::Unsure,
                verdict => target.decision(verdict.is_favourable()),
            };
            rulings.push(target.ruling(Some(decision), &self.quote, note, &self.author));
        }
        if matches!(proposal.subject, Subject::Review { .. }) && self.author.authority == Authority::Person {
            let answer = meant.first().map(|target| target.answer_sha256());
            rulings.extend(self.own(WHOLE_ANSWER, |_, _, said| answer == Some(&said.answer_sha256))?);
        }
        Ok(Ok(rulings))
    }

    fn is_quoting(&self, said: &GradedTurn) -> bool {
        said.holds(self.quote.trim())
    }

    /// The findings that the proposal speaks of, in any sample.
    fn flagged(&self, named: &Named<'a>) -> Vec<CaseFinding<'a>> {
        let Self { proposal, author, .. } = self;
        let in_turn = |target: &CaseFinding<'_>| is_on(proposal, target.turn() as u32 + 1, target.said());
        let mut all: Vec<_> = self.cases.iter().flat_map(|case| CaseFinding::all_of(case)).filter(in_turn).collect();
        match proposal.subject {
            // A line with a hash was made on the finding itself, and must not settle a namesake of another kind.
            Subject::Finding(kind, ref term) if proposal.answer_sha256.is_some() => {
                all.retain(|target| (target.finding.kind, &target.finding.term) == (kind, term))
            }
            Subject::Finding(kind, ref term) => {
                all.retain(|target| is_named(target.finding, kind, term));
                // To clear a check's finding is not to clear someone's violation of the same words.
                if proposal.verdict.is_favourable() && all.iter().any(|target| target.finding.kind == kind) {
                    all.retain(|target| target.finding.kind != FindingKind::Ruled || kind == FindingKind::Ruled);
                }
            }
            Subject::Quotation { .. } => {
                all.retain(|target| [FindingKind::Quotation, FindingKind::Ruled].contains(&target.finding.kind));
                let terms = RuledQuote::new(&proposal.quote).among(&terms_of(&all));
                all.retain(|target| terms.contains(&target.finding.term.as_str()));
            }
            Subject::Review { is_recent, .. } => all.retain(|&target @ CaseFinding { case, finding }| {
                let is_anothers = (finding.settled_by.as_ref())
                    .is_some_and(|settled| settled.authority == Authority::Person && settled.by != author.name);
                let is_its = match proposal.verdict.is_favourable() {
                    true => {
                        was_seen_by_adjudicators(target, is_recent) || is_named(finding, FindingKind::Ruled, REVIEW)
                    }
                    false => is_blamed(target, &self.quote, is_recent),
                };
                is_its && !is_anothers && !named.contains(&(&case.case_id, finding.kind, &finding.term))
            }),
            Subject::Listing => all.retain(|CaseFinding { finding, .. }| {
                finding.state == State::Failed
                    && [FindingKind::Fabricated, FindingKind::Structure].contains(&finding.kind)
            }),
        }
        all
    }

    /// A person's ruling where no check flagged anything for it: a violation, a requirement that is met only by its
    /// letter, or a verdict on the whole answer.
    fn on_unflagged(&self) -> Result<Vec<Ruling>, Flaw> {
        let Proposal { subject, verdict, .. } = self.proposal;
        let anywhere = |term: &str| self.own(term, |_, _, _| true);
        match (subject, verdict) {
            (Subject::Finding(FindingKind::Ruled, term), Proposed::Cleared) if term == WHOLE_ANSWER => anywhere(term),
            (Subject::Finding(_, term), Proposed::Violation) => anywhere(term.trim_start_matches(ONE_OF)),
            (Subject::Finding(_, term), Proposed::Unmet) => {
                self.own(term.trim_start_matches(ONE_OF), |case, number, _| checks_term(case, number, term))
            }
            (Subject::Quotation { .. }, Proposed::Violation) => {
                let term = term_for(&self.quote.replace(['*', '>'], ""));
                anywhere(&term_apart(term, &self.quote, &self.cases, self.pending))
            }
            (Subject::Review { is_explained: false, .. }, Proposed::Violation) => {
                Ok([anywhere(REVIEW)?, anywhere(WHOLE_ANSWER)?].concat())
            }
            (Subject::Review { .. }, _) => anywhere(WHOLE_ANSWER),
            _ => Ok(Vec::new()),
        }
    }

    /// Rulings of kind `ruled` on the one answer that holds the quote and fits, given its case and its turn from 1.
    fn own(&self, term: &str, fits: impl Fn(&GradedCase, u32, &GradedTurn) -> bool) -> Result<Vec<Ruling>, Flaw> {
        let Self { proposal, author, .. } = self;
        let decision = if proposal.verdict.is_favourable() { Decision::Cleared } else { Decision::Violation };
        let mut rulings = Vec::new();
        for case in &self.cases {
            for (number, said) in (1..).zip(case.turns.iter().take_while(|turn| turn.marks.is_some())) {
                if is_on(proposal, number, said) && self.is_quoting(said) && fits(case, number, said) {
                    rulings.push(Ruling {
                        seat: case.seat(),
                        turn: number - 1,
                        answer_sha256: said.answer_sha256.clone(),
                        kind: FindingKind::Ruled,
                        term: term.to_owned(),
                        decision: Some(decision),
                        quote: self.quote.clone(),
                        authority: author.authority,
                        by: author.name.clone(),
                        note: proposal.note.clone(),
                        ruling_id: None,
                    });
                }
            }
        }
        let is_one_answer = rulings.iter().all(|ruling| ruling.answer_sha256 == rulings[0].answer_sha256);
        if is_one_answer { Ok(rulings) } else { Err(ambiguous(proposal)) }
    }

    /// Among samples and turns, the quote must point to one answer. Copies of that answer share the ruling.
    fn in_one_answer(&self, mut targets: Vec<CaseFinding<'a>>) -> Result<Vec<CaseFinding<'a>>, Flaw> {
        if !targets.is_empty() && !self.quote.trim().is_empty() {
            targets.retain(|target| target.said().holds(&self.quote));
            if targets.is_empty() {
                return Err(misquoted(self.proposal));
            }
        }
        if targets.iter().any(|target| target.answer_sha256() != targets[0].answer_sha256()) {
            return Err(ambiguous(self.proposal));
        }
        Ok(targets)
    }

    fn obstacle(&self, meant: &[CaseFinding<'_>]) -> Option<&'static str> {
        let Self { proposal, cases, author, .. } = self;
        let is_by_model = author.authority == Authority::Model;
        Some(match (meant.first().map(|target| target.finding.kind), &proposal.subject) {
            _ if cases.is_empty() => "this run has no such case",
            (None, _) if !cases.iter().any(|case| case.has_graded_answer()) => "the case is unmeasured",
            (None, Subject::Listing) => "it has no verdict",
            (None, _) if is_by_model && proposal.verdict.is_adverse() => {
                "that was not flagged, and the ruling counts as a model's, by its `by` or `authority` or by --model-labelled"
            }
            (None, _) => NOT_FLAGGED,
            (Some(FindingKind::Fabricated), _) if is_by_model => "a model cannot rule on a fabricated citation",
            (Some(kind), _) if kind.needs_a_person() && is_by_model => "only a person can rule on that",
            _ if proposal.verdict.is_favourable()
                && meant.iter().filter_map(objection).any(|made| !proposal.seen.includes(made)) =>
            {
                "a person has ruled against the answer since this page was made, and only a newer page can overrule that"
            }
            (_, Subject::Quotation { times })
                if proposal.verdict.is_favourable() && distinct(&terms_of(meant)) > *times =>
            {
                "more quotations begin so than were ruled on"
            }
            _ => return None,
        })
    }
}

fn objection<'a>(target: &CaseFinding<'a>) -> Option<&'a Settlement> {
    let settled = target.finding.settled_by.as_ref();
    settled.filter(|made| made.authority == Authority::Person && made.ruling == target.decision(false))
}

fn terms_of<'a>(targets: &[CaseFinding<'a>]) -> Vec<&'a str> {
    targets.iter().map(|target| target.finding.term.as_str()).collect()
}
