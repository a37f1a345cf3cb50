//! `should_trigger`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binds, Check, Field, Shape, Turn, field};
use crate::exam::{FindingKind, LOAD_SKILL, Skill, ToolCall, text_argument};
use crate::grade::{Assessment, CheckRun, Evidence, Finding, Matching, Means, PreparedAnswer, Trigger};
use crate::support::Flaw;

const KEY: &str = "should_trigger";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShouldTrigger {
    expected: Option<bool>,
    /// Without its files. It is known once the check is fitted to a run.
    #[serde(skip)]
    skill: Skill,
}

impl Check for ShouldTrigger {
    fn fields() -> Vec<Field> {
        let field = field(KEY, Shape::Flag, Binds::First, "The skill is, or is not, loaded for this question.");
        vec![field.merging(|_, _, _| Err(Flaw::new("`should_trigger` is both true and false", "keep one")))]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let is_given = turn.keys.0.get(KEY).is_some_and(|value| !value.is_null());
        Ok(Self { expected: Some(turn.keys.flag(KEY)?).filter(|_| is_given), ..Self::default() })
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each(KEY, self.expected.map(|expected| expected.to_string()))
    }

    fn forbidding(&self) -> Self {
        if self.expected == Some(false) { self.clone() } else { Self::default() }
    }

    fn needs_means(&self) -> bool {
        self.expected.is_some()
    }

    fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> {
        if let Some(Skill { folder, name, .. }) = means.skill_to_load() {
            self.skill = Skill { folder: folder.clone(), name: name.clone(), ..Skill::default() };
            return Vec::new();
        }
        let why = "`should_trigger` needs a skill, --skill-mode catalog, and a candidate whose calls are seen";
        self.expected.take().map(|_| (KEY.to_owned(), why.to_owned())).into_iter().collect()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let Some(expected) = self.expected else { return };
        let loading = answer.calls.iter().find(|call| self.is_loaded_by(call));
        assessment.trigger = Some(Trigger { expected, loaded: loading.is_some() });
        let failed = |how| Finding::failed(FindingKind::Trigger, KEY, format!("the skill `{}` {how}", self.skill.name));
        assessment.failures.extend(match (expected, loading) {
            (true, None) => Some(failed("should have been loaded, and was not")),
            (false, Some(call)) => Some(
                failed("should not have been loaded, and was").showing([Evidence { text: call.shown(), hit: None }]),
            ),
            _ => None,
        });
    }
}

impl ShouldTrigger {
    /// An agent has a tool of its own for skills, or else reads the file.
    fn is_loaded_by(&self, call: &ToolCall) -> bool {
        if call.tool == LOAD_SKILL {
            return text_argument(call, "name").is_some_and(|name| self.skill.is_called(&name));
        }
        let arguments = call.arguments().unwrap_or_default();
        let names_it = arguments.values().filter_map(Value::as_str).any(|name| self.skill.is_called(name));
        (names_it && call.tool.to_lowercase().contains("skill"))
            || call.shown().contains(&format!("skills/{}/SKILL.md", self.skill.folder))
    }
}
