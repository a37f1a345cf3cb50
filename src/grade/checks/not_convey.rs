//! `must_not_convey`, and the `rules` of meta.json: what no answer may do, in whatever words.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binds, Check, Field, Shape, Turn, as_list, field};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer};
use crate::support::Flaw;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustNotConvey(pub Vec<String>);

fn raise(statement: &str, lead: &str, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
    let finding = Finding::open(FindingKind::NotConvey, statement, format!("{lead} \"{statement}\""));
    assessment.findings.push(finding.showing(answer.nearest(statement)));
    assessment.literal.needs_review = true;
}

impl Check for MustNotConvey {
    fn fields() -> Vec<Field> {
        let about = "What the answer must not do or say in any words, for a person or a judge to rule on.";
        vec![field("must_not_convey", Shape::Statements, Binds::Every, about)]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self(turn.keys.terms("must_not_convey")?.into_iter().flat_map(|term| term.0).collect()))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("must_not_convey", self.0.clone())
    }

    fn forbidding(&self) -> Self {
        self.clone()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        self.0.iter().for_each(|statement| raise(statement, "must not convey", answer, assessment));
    }
}

/// No fixture has them: the suite gives them to every turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    statements: Vec<String>,
    /// Some are not text. Other tools keep their own things under that key, so that is no error.
    has_unread: bool,
}

impl Rules {
    pub fn of(written: &Value) -> Self {
        let list = as_list(written.clone());
        let statements = list.iter().filter_map(Value::as_str).map(str::trim).filter(|rule| !rule.is_empty());
        Self { statements: statements.map(str::to_owned).collect(), has_unread: !list.iter().all(Value::is_string) }
    }
}

impl Check for Rules {
    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn read(_: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self::default())
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("rules", self.statements.clone())
    }

    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        let why = "`rules` in meta.json holds more than statements, and that is not checked; write each rule as a text";
        self.has_unread.then(|| ("rules".to_owned(), why.to_owned())).into_iter().collect()
    }

    fn forbidding(&self) -> Self {
        self.clone()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        self.statements.iter().for_each(|rule| raise(rule, "must respect the rule", answer, assessment));
    }
}
