//! `must_cite_declared`: the answer cites something, and any declared source will do.

use serde::{Deserialize, Serialize};

use super::{Binds, Check, Field, Shape, Turn, field};
use crate::exam::{Decision, FindingKind};
use crate::grade::{
    Assessment, Block, CheckRun, Finding, Literal, Mark, Matching, PreparedAnswer, Settlement, cuts_a_number, passage,
};
use crate::support::Flaw;

const KEY: &str = "must_cite_declared";

/// The name under which reports and rulings know it.
const TERM: &str = "(any declared source)";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustCiteDeclared(bool);

impl Check for MustCiteDeclared {
    fn fields() -> Vec<Field> {
        vec![field(KEY, Shape::Flag, Binds::Last, "One of the declared sources must be cited.")]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        turn.keys.flag(KEY).map(Self)
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each(KEY, self.0.then(|| TERM.to_owned()))
    }

    fn read_literally(&self, answer: &PreparedAnswer<'_>, literal: &mut Literal) {
        if !self.0 {
            return;
        }
        if !answer.auditor.declares_anything() {
            literal.audit_unavailable = true;
        } else if !answer.blocks.iter().any(counts) && answer.auditor.ids_as_written(answer.text).next().is_none() {
            literal.missing_cites.push(TERM.to_owned());
        }
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let PreparedAnswer { text, auditor, ref blocks, .. } = *answer;
        if !self.0 || (auditor.declares_anything() && blocks.iter().any(counts)) {
            return;
        }
        if !auditor.declares_anything() {
            let message = "must cite a declared source, but the suite declares none";
            return assessment.findings.push(Finding::open(FindingKind::Audit, "sources", message));
        }
        if let Some(id) = auditor.ids_as_written(text).find(|id| !cuts_a_number(text, id)) {
            return assessment.marks.push((id, Mark::Required));
        }
        let mut finding = Finding::failed(FindingKind::Cite, TERM, "cites no declared source");
        if let Some(span) = assessment.works_cited.values().min_by_key(|span| span.start) {
            finding.evidence = vec![passage(text, span)];
            let why = "a declared work under its title, or another form of its id";
            finding.settle(Settlement::by_second_look(Decision::Met, &text[span.clone()], why));
        } else if let Some(id) = auditor.ids_as_written(text).next() {
            finding.message += ": an id stands only inside another number";
            finding.evidence = vec![passage(text, &id)];
        } else {
            finding.evidence = vec![answer.opening()];
        }
        assessment.findings.push(finding);
    }
}

/// A link that vouches is enough here, since the audit leaves its own finding open.
fn counts(block: &Block) -> bool {
    block.ids.iter().any(|cited| cited.work.is_some()) || block.live_id().is_some()
}
