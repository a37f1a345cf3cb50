//! `must_cite` and `must_mention`: terms that must appear.

use std::cell::LazyCell;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Binds, Check, Field, Fields, Shape, Turn, as_list, check_escapes, field};
use crate::compat::script;
use crate::exam::{Decision, FindingKind};
use crate::grade::{
    Assessment, CheckRun, Finding, Literal, MARKED, Mark, Matching, PreparedAnswer, Searchable, Settlement, State,
    Term, cuts_a_number, passage,
};
use crate::support::Flaw;

const FOLDED: &str = "the same term in another script, letter case or typography";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustCite(pub Vec<Term>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustMention(pub Vec<Term>);

impl Check for MustCite {
    fn fields() -> Vec<Field> {
        vec![
            field("must_cite", Shape::Terms, Binds::Last, "Ids or titles that must appear."),
            field("must_cite_any_of", Shape::Texts, Binds::Last, "Ids or titles of which one must appear.")
                .merging(one_of_each),
        ]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let mut terms = turn.keys.terms("must_cite")?;
        terms.extend(Some(Term(turn.keys.texts("must_cite_any_of")?)).filter(|term| !term.0.is_empty()));
        check_escapes("must_cite", terms.iter().flat_map(|term| &term.0)).map(|()| Self(terms))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_cite", self.0.iter().map(Term::label))
    }

    fn read_literally(&self, answer: &PreparedAnswer<'_>, literal: &mut Literal) {
        literal.missing_cites = absent(&self.0, answer).map(Term::label).collect();
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for term in &self.0 {
            let cited = |name: &String| assessment.works_cited.get(&answer.auditor.work_named(name)?).cloned();
            let renamed = || term.0.iter().find_map(cited);
            let finding = seek(FindingKind::Cite, term, answer, renamed, &mut assessment.marks);
            assessment.findings.extend(finding);
        }
    }
}

impl Check for MustMention {
    fn fields() -> Vec<Field> {
        vec![field("must_mention", Shape::Terms, Binds::Last, "Terms that must appear.")]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let terms = turn.keys.terms("must_mention")?;
        check_escapes("must_mention", terms.iter().flat_map(|term| &term.0)).map(|()| Self(terms))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_mention", self.0.iter().map(Term::label))
    }

    fn read_literally(&self, answer: &PreparedAnswer<'_>, literal: &mut Literal) {
        literal.mention_requirements = self.0.len();
        let is_current = literal.is_current;
        let may_be_traditional = LazyCell::new(|| is_current || script::is_traditional(answer.text));
        let plain = LazyCell::new(|| script::for_mentions(answer.text));
        let plain = LazyCell::new(|| Searchable::new(&plain, answer.matching));
        let is_there_folded = |wording: &String| is_current && plain.contains(&script::for_mentions(wording));
        for term in absent(&self.0, answer).filter(|term| !term.0.iter().any(is_there_folded)) {
            let mut forms = term.0.iter().filter_map(|wording| script::traditional_form(wording, is_current));
            if forms.any(|form| answer.searched.contains(&form) || is_there_folded(&form)) && *may_be_traditional {
                literal.script_mismatch = true;
            } else {
                literal.missing_mentions.push(term.label());
            }
        }
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for term in &self.0 {
            let Some(mut finding) = seek(FindingKind::Mention, term, answer, || None, &mut assessment.marks) else {
                continue;
            };
            // The literal reading's own table found it, so the second look must not fail it.
            let is_found = finding.evidence.iter().any(|evidence| evidence.hit.is_some());
            if !is_found && !assessment.literal.missing_mentions.contains(&finding.term) {
                finding.evidence.clear();
                finding.settle(Settlement::by_second_look(Decision::Met, "", FOLDED));
            }
            assessment.findings.push(finding);
        }
    }
}

fn absent<'a>(terms: &'a [Term], answer: &PreparedAnswer<'_>) -> impl Iterator<Item = &'a Term> {
    terms.iter().filter(|term| !term.0.iter().any(|wording| answer.searched.contains(wording)))
}

/// Marks where `term` stands. If it does not as it is written, gives a finding, which the second look may have cleared.
fn seek(
    kind: FindingKind,
    term: &Term,
    answer: &PreparedAnswer<'_>,
    renamed: impl FnOnce() -> Option<Range<usize>>,
    marks: &mut Vec<(Range<usize>, Mark)>,
) -> Option<Finding> {
    let (text, marked) = (answer.text, marks.len());
    let hits = || term.0.iter().flat_map(|wording| answer.searched.occurrences(wording));
    marks.extend(hits().filter(|span| !cuts_a_number(text, span)).take(MARKED).map(|span| (span, Mark::Required)));
    if marks.len() > marked {
        return None;
    }

    let (label, noun) = (term.label(), if kind == FindingKind::Cite { "citation" } else { "term" });
    let mut finding = Finding::failed(kind, &label, format!("missing {noun} \"{label}\""));
    let respelled = term.0.iter().find_map(|wording| answer.find_folded(wording)).map(|span| (span, FOLDED));
    match respelled.or_else(|| Some((renamed()?, "the same declared work under another id or title"))) {
        Some((span, why)) => {
            finding.evidence = vec![passage(text, &span)];
            finding.settle(Settlement::by_second_look(Decision::Met, &text[span.clone()], why));
            marks.push((span, Mark::Required));
        }
        None if let Some(span) = hits().next() => {
            finding.message += ": it stands only inside another number";
            finding.evidence = vec![passage(text, &span)];
            // Section 1.2 may well be a part of chapter 1.
            if kind == FindingKind::Cite && hits().any(|span| text[span.end..].starts_with('.')) {
                finding.state = State::Open;
            }
        }
        None => finding.evidence = answer.nearest(&label),
    }
    Some(finding)
}

/// One longer list would let a citation from either meet both.
fn one_of_each(shared: Value, own: Value, turn: &mut Fields) -> Result<Value, Flaw> {
    if own == shared || own == json!([]) {
        return Ok([as_list(shared), as_list(own)].concat().into());
    }
    let choice = Fields(Map::from_iter([("must_cite_any_of".to_owned(), shared)])).texts("must_cite_any_of")?;
    let required = turn.list("must_cite").into_iter().chain((!choice.is_empty()).then(|| choice.into())).collect();
    turn.0.insert("must_cite".to_owned(), required);
    Ok(own)
}
