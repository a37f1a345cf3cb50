//! Taking a person's ruling back. The journal only grows, so that is one more ruling.

use std::collections::HashMap;

use super::CaseFinding;
use crate::exam::{Authority, FindingKind, Ruling};
use crate::grade::{GradedCase, Settlement, WHOLE_ANSWER};

/// What a person has ruled, in `case`, on the subject of `ruling`.
fn personal_word<'a>(ruling: &Ruling, case: &'a GradedCase) -> Option<&'a Settlement> {
    let said = case.turns.get(ruling.turn as usize).filter(|said| said.answer_sha256 == ruling.answer_sha256)?;
    if (ruling.kind, ruling.term.as_str()) == (FindingKind::Ruled, WHOLE_ANSWER) {
        return said.review.as_deref();
    }
    let is_its = |target: &CaseFinding<'_>| {
        (target.turn(), target.finding.kind, &target.finding.term) == (ruling.turn as usize, ruling.kind, &ruling.term)
    };
    let settled = CaseFinding::all_of(case).find(is_its)?.finding.settled_by.as_ref();
    settled.filter(|settled| settled.authority == Authority::Person)
}

/// The ruling that undoes `made`, given its case as it stood before: the one that it replaced, or else a withdrawal.
pub fn undoing(made: &Ruling, before: &GradedCase) -> Ruling {
    match personal_word(made, before).cloned() {
        Some(Settlement { by, ruling, quote, note, .. }) => {
            Ruling { decision: Some(ruling), quote, by, note, ..made.clone() }
        }
        None => Ruling { decision: None, note: String::new(), ..made.clone() },
    }
}

/// Whether no other person's ruling has replaced `made`.
pub fn is_last_word(made: &Ruling, case: &GradedCase) -> bool {
    personal_word(made, case)
        .is_none_or(|word| (Some(word.ruling), &word.quote, &word.by) == (made.decision, &made.quote, &made.by))
}

/// Whether a person's word on the finding of `made` is another in `now` than it was in `shown`.
pub fn was_ruled_since(made: &Ruling, shown: &GradedCase, now: &GradedCase) -> bool {
    personal_word(made, shown) != personal_word(made, now)
}

/// Whether a ruling on a finding of this kind was made, and not taken back.
pub fn stands_on(kind: FindingKind, rulings: &[Ruling]) -> bool {
    let own = rulings.iter().filter(|ruling| ruling.kind == kind);
    let last: HashMap<_, _> =
        own.map(|made| ((&made.seat, made.turn, &made.term, made.authority as u8), made)).collect();
    last.values().any(|ruling| ruling.decision.is_some())
}
