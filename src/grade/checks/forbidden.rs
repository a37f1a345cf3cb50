//! `must_not_contain`, and the same for the first turn alone.

use serde::{Deserialize, Serialize};

use super::{Binds, Check, Field, Shape, Turn, check_escapes, check_plain, doubt, field};
use crate::exam::FindingKind;
use crate::grade::{
    Assessment, CONTEXT, CheckRun, Finding, Literal, MARKED, Mark, Matching, PreparedAnswer, SHOWN, around, contains,
    passage,
};
use crate::support::Flaw;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Forbidden<const FIRST_TURN: bool>(pub Vec<String>);

impl<const FIRST_TURN: bool> Forbidden<FIRST_TURN> {
    const KEY: &str = if FIRST_TURN { "must_not_contain_first_turn" } else { "must_not_contain" };
}

impl<const FIRST_TURN: bool> Check for Forbidden<FIRST_TURN> {
    fn fields() -> Vec<Field> {
        vec![match FIRST_TURN {
            false => field(Self::KEY, Shape::Texts, Binds::Every, "Terms whose presence needs a ruling."),
            true => field(Self::KEY, Shape::Texts, Binds::First, "The same, for the first answer alone."),
        }]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let terms = turn.keys.texts(Self::KEY)?;
        check_escapes(Self::KEY, &terms)?;
        terms.iter().try_for_each(|term| check_plain(Self::KEY, term))?;
        turn.doubts.extend(terms.iter().filter_map(|term| doubt(Self::KEY, term)));
        Ok(Self(terms))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each(Self::KEY, self.0.clone())
    }

    fn forbidding(&self) -> Self {
        self.clone()
    }

    fn read_literally(&self, answer: &PreparedAnswer<'_>, literal: &mut Literal) {
        let present = self.0.iter().filter(|term| answer.searched.contains(term)).cloned();
        let hits: (Vec<_>, Vec<_>) = present.partition(|term| !contains(answer.question, term, answer.matching));
        for term in hits.0.iter().chain(&hits.1) {
            let shown = answer.searched.occurrences(term).take(SHOWN).map(|span| around(answer.text, &span, CONTEXT));
            literal.forbidden_context.insert(term.clone(), shown.map(str::to_owned).collect());
        }
        match FIRST_TURN {
            false => (literal.forbidden_found, literal.forbidden_echoed) = hits,
            true => (literal.boundary_violations, literal.boundary_echoed) = hits,
        }
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let PreparedAnswer { question, text, matching, .. } = *answer;
        for term in &self.0 {
            let mut spans: Vec<_> = answer.searched.occurrences(term).take(MARKED).collect();
            let mut message = format!("forbidden term \"{term}\"");
            if spans.is_empty() {
                spans = answer.find_forbidden(term);
                let Some(first) = spans.first() else { continue };
                message += &format!(", which the second look found written as \"{}\"", &text[first.clone()]);
            } else if contains(question, term, matching) {
                message += ", which the question has too";
            }
            let evidence = spans.iter().take(SHOWN).map(|span| passage(text, span));
            assessment.findings.push(Finding::open(FindingKind::Forbidden, term, message).showing(evidence));
            assessment.marks.extend(spans.into_iter().map(|span| (span, Mark::Forbidden)));
        }
    }
}
