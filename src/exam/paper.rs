//! The open half of an exam: all that a candidate may see.

use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Files, GivenMessage, LeadIn, Skill, SkillMode, Workspace, is_confined};
use crate::support::{is_default, json, limits};

/// What stands before the name of each file whose text goes with a question.
pub const ATTACHED: &str = "\n\n---\n# File: ";

/// The questions of an exam, in the order in which they are reported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Paper {
    /// Each distinct system prompt, once.
    pub prompts: Vec<SystemPrompt>,
    pub suites: Vec<Suite>,
    pub cases: Vec<Case>,
    /// Empty unless a candidate can open them: through viva's tools, or in its workspace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skills: Vec<Skill>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skill_mode: SkillMode,
    /// The questions only name their files, so no other kind of candidate can take them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<Workspace>,
    /// What teaching modes may read of each folder of suites.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roots: Vec<Files>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    /// A position in [`Paper::prompts`].
    pub prompt: usize,
    /// Positions in [`Paper::skills`]: its own, and then the siblings that it may use.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skills: Vec<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed: Option<Listed>,
}

/// What is known of a suite that a catalog of skills lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// A hash of the files that make the skill.
    pub skill_sha256: String,
    pub teaching: Option<Teaching>,
}

/// A skill that has tools to read the folder of suites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Teaching {
    /// The name of its own folder there.
    pub folder: String,
    /// A position in [`Paper::roots`].
    pub root: usize,
    pub has_subagents: bool,
}

impl Suite {
    pub fn teaching(&self) -> Option<&Teaching> {
        self.listed.as_ref()?.teaching.as_ref()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// `suite/place`, by the fixture's place in its file.
    pub id: String,
    /// A position in [`Paper::suites`].
    pub suite: usize,
    /// The report's `index`, which `--max-tests` renumbers.
    pub index: usize,
    /// The user's messages: one, or several for a conversation.
    pub turns: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tools: Vec<Tool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout_s: Option<f64>,
    /// Why the case cannot be asked. It is unmeasured from the start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: Option<String>,
    /// How many replies a turn may take while the candidate calls tools.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_steps: Option<NonZeroU32>,
    /// What goes into its workspace, or the images and PDFs that go with its first message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Files,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lead_in: Option<Box<LeadIn>>,
    /// A simulated user goes on from `turns`, up to so many in all. Its goal is in the key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pressed: Option<NonZeroU32>,
}

impl Case {
    /// Its own system text, which follows its suite's.
    pub fn system(&self) -> &str {
        self.lead_in.as_ref().map_or("", |lead_in| &lead_in.system)
    }

    /// The messages that are given before its first question.
    pub fn history(&self) -> &[GivenMessage] {
        self.lead_in.as_ref().map_or(&[], |lead_in| &lead_in.history)
    }
    /// The opening message, by which reports and transcripts know the case.
    pub fn question(&self) -> &str {
        self.turns.first().map_or("", String::as_str)
    }
}

/// A tool that the candidate may call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    #[serde(flatten)]
    pub offer: ToolOffer,
    /// What a call returns, unless one of `results` fits it.
    pub result: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub results: Vec<ResultFor>,
}

/// What a tool returns for certain arguments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResultFor {
    pub when: serde_json::Map<String, Value>,
    pub result: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

/// A tool as the candidate is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ToolOffer {
    /// The name to give as `tool` in a call.
    pub name: String,
    /// What the tool does.
    pub description: String,
    /// A JSON Schema for the call's `params`.
    pub parameters: Value,
    /// The fixture asks that the arguments be held to that schema.
    #[serde(default, skip_serializing_if = "is_default")]
    pub strict: Option<bool>,
}

impl Paper {
    /// Adds a suite, and returns its position.
    pub fn add_suite(&mut self, name: String, prompt: SystemPrompt) -> usize {
        let known = self.prompts.iter().position(|other| other.0.get() == prompt.0.get());
        let prompt = known.unwrap_or_else(|| {
            self.prompts.push(prompt);
            self.prompts.len() - 1
        });
        self.suites.push(Suite { name, prompt, skills: Vec::new(), listed: None });
        self.suites.len() - 1
    }

    pub fn prompt_of(&self, suite: usize) -> &SystemPrompt {
        &self.prompts[self.suites[suite].prompt]
    }

    /// The whole system prompt that a case is asked under.
    pub fn prompt_for(&self, case: &Case) -> SystemPrompt {
        match (self.prompt_of(case.suite), case.system()) {
            (shared, "") => shared.clone(),
            (shared, own) if shared.is_empty() => SystemPrompt::new(own),
            (shared, own) => SystemPrompt::new(&format!("{}\n\n{own}", shared.text().trim_end())),
        }
    }

    /// A suite's own skill, and then the siblings that it may use.
    pub fn skills_of(&self, suite: usize) -> impl Iterator<Item = &Skill> {
        self.suites[suite].skills.iter().map(|&position| &self.skills[position])
    }

    /// Whether every position points at something. Stored papers are checked before use.
    pub fn is_sound(&self) -> bool {
        let usable = |seconds: f64| seconds > 0.0 && seconds <= limits::SECONDS;
        let mut ids = std::collections::HashSet::with_capacity(self.cases.len());
        self.suites.iter().all(|suite| suite.prompt < self.prompts.len())
            && self.suites.iter().flat_map(|suite| &suite.skills).all(|&skill| skill < self.skills.len())
            && self.suites.iter().filter_map(Suite::teaching).all(|teaching| teaching.root < self.roots.len())
            && self
                .skills
                .iter()
                .all(|skill| is_confined(&skill.folder) && skill.files.keys().all(|path| is_confined(path)))
            && self.cases.iter().flat_map(|case| case.files.keys()).all(|path| is_confined(path))
            && self.cases.iter().all(|case| ids.insert(&case.id))
            && self.cases.iter().all(|case| {
                case.suite < self.suites.len()
                    && !case.turns.is_empty()
                    && case
                        .pressed
                        .is_none_or(|most| (case.turns.len() + 1..=limits::PRESSED).contains(&(most.get() as usize)))
                    && case.timeout_s.is_none_or(usable)
            })
    }
}

/// A system prompt, kept as encoded JSON because it is sent with every question.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SystemPrompt(Arc<RawValue>);

impl SystemPrompt {
    pub fn new(text: &str) -> Self {
        let encoded = RawValue::from_string(json::line_safe(&text)).expect("an encoded string is JSON");
        Self(encoded.into())
    }

    pub fn text(&self) -> String {
        serde_json::from_str(self.0.get()).unwrap_or_default()
    }

    pub fn encoded_len(&self) -> usize {
        self.0.get().len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.get() == "\"\""
    }
}
