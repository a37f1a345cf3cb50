//! Holding one text to a check, or to a list of them.

use std::collections::HashSet;

use super::{Assessment, Check, Literal, PreparedAnswer, Verdict, assess_citations, leaked_call};

/// The first pass alone.
pub fn read_literally(answer: &PreparedAnswer<'_>, checks: &impl Check) -> Literal {
    let mut literal = Literal { is_current: answer.auditor.is_current(), ..Literal::default() };
    checks.read_literally(answer, &mut literal);
    literal.audit(answer.text, &answer.blocks, answer.auditor.declares_anything());
    literal
}

pub fn assess(answer: &PreparedAnswer<'_>, checks: &impl Check) -> Assessment {
    let mut assessment = Assessment { literal: read_literally(answer, checks), ..Assessment::default() };
    assess_citations(answer, &mut assessment);
    checks.grade(answer, &mut assessment);

    let Assessment { literal, findings, failures, passes, .. } = &mut assessment;
    *passes = !literal.fails() && Verdict::of(failures) != Verdict::Fail;
    findings.extend(leaked_call(answer.text).into_iter().chain(failures.drain(..)));
    // A term that is listed twice is still one thing to rule on.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.kind, finding.term.clone())));
    assessment
}
