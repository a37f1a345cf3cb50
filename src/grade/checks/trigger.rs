//! `should_trigger`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binds, Check, Field, Shape, Turn, field};
use crate::exam::{FindingKind, LOAD_SKILL, Round, Skill, ToolCall, text_argument};
use crate::grade::{Assessment, CheckRun, Evidence, Finding, Matching, Means, PreparedAnswer, Trigger};
use crate::support::Flaw;

const KEY: &str = "should_trigger";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShouldTrigger {
    expected: Option<bool>,
    /// It is known once the check is fitted to a run.
    #[serde(skip)]
    sought: Sought,
}

/// How a load of the suite's skill is told.
#[derive(Debug, Clone, Default, PartialEq)]
struct Sought {
    /// Without its files.
    skill: Skill,
    /// A sibling has the name of its folder.
    is_folder_ambiguous: bool,
    is_agents: bool,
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
        let is_siblings =
            |name: &str| means.tools.skills().skip(1).any(|sibling| sibling.name.eq_ignore_ascii_case(name));
        let why = match means.skill_to_load() {
            None => "`should_trigger` needs a skill, --skill-mode catalog, and a candidate whose calls are seen",
            Some(skill) if skill.description.is_empty() => {
                "the skill has no `description` in its front matter, so there is nothing to be triggered by"
            }
            Some(skill) if is_siblings(&skill.name) => {
                "a skill beside it has the same `name`, so a load may be of either"
            }
            Some(Skill { folder, name, .. }) => {
                let skill = Skill { folder: folder.clone(), name: name.clone(), ..Skill::default() };
                self.sought = Sought { skill, is_folder_ambiguous: is_siblings(folder), is_agents: means.is_agents() };
                return Vec::new();
            }
        };
        self.expected.take().map(|_| (KEY.to_owned(), why.to_owned())).into_iter().collect()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let Some(expected) = self.expected else { return };
        let loading = answer.calls.iter().find(|call| self.sought.is_loaded_by(call));
        assessment.trigger = Some(Trigger { expected, loaded: loading.is_some() });
        let message = |how| format!("the skill `{}` {how}", self.sought.skill.name);
        let failed = |how| Finding::failed(FindingKind::Trigger, KEY, message(how));
        let shown = |call: &ToolCall| [Evidence { text: call.shown(), hit: None }];
        let made = answer.whole.rounds.iter().flat_map(Round::all_calls).filter(|made| !made.is_error);
        let mut sound = made.map(|made| &made.call).chain(&answer.whole.tool_calls);
        assessment.failures.extend(match (expected, loading) {
            (true, None) => Some(failed("should have been loaded, and was not")),
            (true, Some(call)) if !sound.any(|call| self.sought.is_loaded_by(call)) => {
                let message = message("was asked for, and the load failed or was refused");
                Some(Finding::open(FindingKind::Trigger, KEY, message).showing(shown(call)))
            }
            (false, Some(call)) => Some(failed("should not have been loaded, and was").showing(shown(call))),
            _ => None,
        });
    }
}

impl Sought {
    fn is_called(&self, name: &str) -> bool {
        self.skill.name.eq_ignore_ascii_case(name) || (self.skill.is_called(name) && !self.is_folder_ambiguous)
    }

    /// An agent has a tool of its own for skills, or else reads the file.
    fn is_loaded_by(&self, call: &ToolCall) -> bool {
        if call.tool == LOAD_SKILL || !self.is_agents {
            return call.tool == LOAD_SKILL && text_argument(call, "name").is_some_and(|name| self.is_called(&name));
        }
        let arguments = call.arguments().unwrap_or_default();
        let names_it = arguments.values().filter_map(Value::as_str).any(|name| self.is_called(name));
        (names_it && call.tool.to_lowercase().contains("skill"))
            || call.shown().contains(&format!("skills/{}/SKILL.md", self.skill.folder))
    }
}
