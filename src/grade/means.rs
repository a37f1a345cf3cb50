//! What a run can show of a candidate, beyond its words.

use crate::exam::{Answer, Skill, SkillMode, Toolbox, Workspace};

#[derive(Debug, Clone, Copy)]
pub struct Means<'a> {
    pub tools: Toolbox<'a>,
    /// Servers will offer tools that are not known yet.
    pub awaits_tools: bool,
    /// `None` before anything is asked.
    pub answer: Option<&'a Answer>,
    /// How long that answer took, where it was timed.
    pub took_ms: Option<u64>,
}

impl Means<'_> {
    /// Whether a call of this tool could be made, and would be seen.
    pub fn shows_calls_of(&self, tool: &str) -> bool {
        let was_run = |answer: &Answer| {
            answer
                .rounds
                .iter()
                .flat_map(|round| &round.calls)
                .any(|made| made.call.tool == tool && made.result.is_some() && !made.is_error)
        };
        self.awaits_tools
            || self.tools.paper.workspace == Some(Workspace::Agent)
            || self.tools.offers().iter().any(|offer| offer.name == tool)
            || self.answer.is_some_and(was_run)
    }

    /// Whether the calls are of the candidate's own tools, also in a replay.
    pub fn is_agents(&self) -> bool {
        self.tools.paper.workspace.is_some() || self.answer.is_some_and(|answer| answer.files.is_some())
    }

    pub fn shows_files(&self) -> bool {
        self.answer.map_or(self.tools.paper.workspace.is_some(), |answer| answer.files.is_some())
    }

    /// The suite's skill, if it is the candidate's choice to load it, and that would be seen.
    pub fn skill_to_load(&self) -> Option<&Skill> {
        let paper = self.tools.paper;
        let is_seen = paper.skill_mode == SkillMode::Catalog && paper.workspace != Some(Workspace::Command);
        self.tools.skills().next().filter(|_| is_seen)
    }
}
