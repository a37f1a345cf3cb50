//! Which of viva's findings an adjudication's verdicts speak of.

use crate::exam::FindingKind;
use crate::grade::{Finding, Literal, ONE_OF, Status};
use crate::review::CaseFinding;

pub fn is_named(finding: &Finding, kind: FindingKind, term: &str) -> bool {
    // Adjudication files list `must_convey` among the mentions.
    let is_its_kind = [kind, FindingKind::Ruled].contains(&finding.kind)
        || (kind, finding.kind) == (FindingKind::Mention, FindingKind::Convey);
    is_its_kind && (finding.term == term || term.strip_prefix(ONE_OF) == Some(&finding.term))
}

/// Whether the original grader sends this to review. Its adjudicators never saw what only viva finds.
///
/// `is_recent`: the file is of a grader that also sends links and structure there.
pub fn was_seen_by_adjudicators(CaseFinding { case, finding }: CaseFinding<'_>, is_recent: bool) -> bool {
    let term = &finding.term;
    case.literal.as_ref().is_some_and(|literal| {
        let is_recent = is_recent || literal.is_current;
        match finding.kind {
            // In a failed case, such a term needs a verdict of its own.
            FindingKind::Forbidden if is_recent && case.status == Status::Fail => {
                literal.forbidden_context.contains_key(term) && !literal.boundary_undecided.contains(term)
            }
            FindingKind::Forbidden => literal.forbidden_context.contains_key(term),
            FindingKind::Convey => true,
            FindingKind::Audit => literal.audit_unavailable || (is_recent && link_of(literal, term).is_some()),
            FindingKind::Unchecked => term == "subagent_failures",
            FindingKind::Structure => is_recent && literal.later.contract_undecided.contains(term),
            _ => false,
        }
    })
}

/// Whether the evidence of a violation points at this finding. One violation is not every open finding's.
pub fn is_blamed(CaseFinding { case, finding }: CaseFinding<'_>, evidence: &str, is_recent: bool) -> bool {
    let term = &finding.term;
    case.literal.as_ref().is_some_and(|literal| match finding.kind {
        FindingKind::Forbidden => literal.forbidden_context.contains_key(term) && evidence.contains(term),
        FindingKind::Audit if is_recent || literal.is_current => link_of(literal, term).is_some_and(|number| {
            let linked = evidence.split("/texts/").skip(1).map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
            evidence.contains(term) || linked.flatten().any(|linked| linked == number)
        }),
        _ => false,
    })
}

/// The number of the text whose link vouches for `id`.
fn link_of<'a>(literal: &'a Literal, id: &str) -> Option<&'a str> {
    let mut links = literal.later.unverified_live_citations.iter();
    links.find(|link| link.cited_id.as_deref() == Some(id)).map(|link| link.text_id.as_str())
}
