//! `must_convey`: statements, which no literal check can decide.

use serde::{Deserialize, Serialize};

use super::{Binds, Check, Field, Shape, Turn, field};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Literal, Matching, PreparedAnswer, Term};
use crate::support::Flaw;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustConvey(pub Vec<String>);

impl Check for MustConvey {
    fn fields() -> Vec<Field> {
        vec![field("must_convey", Shape::Statements, Binds::Last, "Statements for a person or a judge to rule on.")]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let statement = |Term(wordings)| {
            let lead = if wordings.len() > 1 { "At least one of these holds: " } else { "" };
            format!("{lead}{}", wordings.join(" OR "))
        };
        Ok(Self(turn.keys.terms("must_convey")?.into_iter().map(statement).collect()))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_convey", self.0.clone())
    }

    fn read_literally(&self, _: &PreparedAnswer<'_>, literal: &mut Literal) {
        literal.unverified_mentions.clone_from(&self.0);
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for statement in &self.0 {
            let finding = Finding::open(FindingKind::Convey, statement, format!("must convey \"{statement}\""));
            assessment.findings.push(finding.showing(answer.nearest(statement)));
        }
    }
}
