//! Holding proposed rulings against the answers that they speak of.

use std::collections::{HashMap, HashSet};

use super::{Author, CaseFinding, Proposal, Proposals, Proposed, Subject, may_lack_a_quote, term_for};
use crate::compat::adjudication::{RuledQuote, distinct, is_blamed, is_named, was_seen_by_adjudicators};
use crate::exam::{Authority, CaseFinder, Decision, FindingKind, Paper, Ruling};
use crate::grade::{Finding, GradedCase, GradedRun, GradedTurn, ONE_OF, State, Status, WHOLE_ANSWER};
use crate::support::{Flaw, digest, excerpt};

/// The term of the finding that a review verdict adds, where it blames no other.
const REVIEW: &str = "the review verdict";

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
            _ if proposal.saw_no_objection && proposal.verdict.is_favourable() && meant.iter().any(has_objection) => {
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

fn has_objection(target: &CaseFinding<'_>) -> bool {
    let settled = target.finding.settled_by.as_ref();
    settled.is_some_and(|made| made.authority == Authority::Person && made.ruling == target.decision(false))
}

/// Whether the proposal can be meant for this answer, which is that of turn `number`.
fn is_on(proposal: &Proposal, number: u32, said: &GradedTurn) -> bool {
    proposal.turn.is_none_or(|turn| turn == number)
        && proposal.answer_sha256.as_ref().is_none_or(|hash| *hash == said.answer_sha256)
}

/// Refuses a ruling that was made on another answer, though its quote may stand in this one too.
fn check_answer(proposal: &Proposal, cases: &[&GradedCase]) -> Result<(), Flaw> {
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
fn check_place(proposal: &Proposal, cases: &[&GradedCase], quote: &str) -> Result<(), Flaw> {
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

fn checks_term(case: &GradedCase, number: u32, term: &str) -> bool {
    let term = term.trim_start_matches(ONE_OF);
    let is_it = |own: &str| own.split(" | ").chain([own]).any(|wording| wording.to_lowercase() == term.to_lowercase());
    case.checks.iter().any(|check| is_it(&check.term) && check.turn.is_none_or(|turn| turn == number))
}

fn terms_of<'a>(targets: &[CaseFinding<'a>]) -> Vec<&'a str> {
    targets.iter().map(|target| target.finding.term.as_str()).collect()
}

fn ambiguous(proposal: &Proposal) -> Flaw {
    Flaw::new(
        format!("{}: the ruling fits several different answers", describe(proposal)),
        "add its `sample` or `turn`",
    )
}

fn describe(Proposal { hint, subject, quote, .. }: &Proposal) -> String {
    match subject {
        Subject::Finding(kind, term) => format!("{hint}, {kind} \"{term}\""),
        Subject::Quotation { .. } => format!("{hint}, quotation \"{}\"", excerpt(quote, 40)),
        Subject::Review { .. } => format!("{hint}, {REVIEW}"),
        Subject::Listing => hint.to_string(),
    }
}

fn misquoted(proposal: &Proposal) -> Flaw {
    let problem =
        format!("{}: the quote \"{}\" is not in the answer", describe(proposal), excerpt(&proposal.quote, 80));
    Flaw::new(problem, "copy the words from the answer exactly; no ruling of this file was applied")
}

/// The proposal's quote, as an answer has it.
fn verbatim_quote(proposal: &Proposal, cases: &[&GradedCase], author: &Author) -> Result<String, Flaw> {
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
