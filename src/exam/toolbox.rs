//! The tools that one case is offered, and what they return.

use std::num::NonZeroU32;

use super::{Case, Outcome, Paper, Skill, SkillMode, ToolCall, ToolOffer, ToolResult, is_in_effect, skill_tools};

/// The replies that a turn may take where viva's own tools or a server's are offered, unless the case says.
const USUAL_STEPS: u32 = 10;

/// A fixture's tool stands in for any other of its name.
#[derive(Debug, Clone, Copy)]
pub struct Toolbox<'a> {
    pub paper: &'a Paper,
    pub case: &'a Case,
    /// The tools of MCP servers.
    pub served: &'a [ToolOffer],
}

impl<'a> Toolbox<'a> {
    pub fn offers(self) -> Vec<ToolOffer> {
        let mut offers: Vec<_> = self.case.tools.iter().map(|tool| tool.offer.clone()).collect();
        for offer in skill_tools::offers(self.skill_mode()).into_iter().chain(self.served.iter().cloned()) {
            if offers.iter().all(|earlier| earlier.name != offer.name) {
                offers.push(offer);
            }
        }
        offers
    }

    pub fn is_empty(self) -> bool {
        self.case.tools.is_empty() && !self.has_real_tools()
    }

    fn has_real_tools(self) -> bool {
        self.skill_mode() != SkillMode::Inline || !self.served.is_empty()
    }

    /// A candidate with a workspace opens the skill with tools of its own.
    fn skill_mode(self) -> SkillMode {
        let offers_skill = self.paper.workspace.is_none() && self.skills().next().is_some();
        if offers_skill { self.paper.skill_mode } else { SkillMode::Inline }
    }

    pub fn skills(self) -> impl Iterator<Item = &'a Skill> {
        self.paper.skills_of(self.case.suite)
    }

    pub fn max_steps(self) -> u32 {
        self.case.max_steps.map_or(if self.has_real_tools() { USUAL_STEPS } else { 1 }, NonZeroU32::get)
    }

    /// What a turn's reply is, after `step` earlier ones.
    pub fn course(self, outcome: &Outcome, step: u32) -> Course {
        let Some(answer) = outcome.gradable(!self.is_empty()) else { return Course::Ungradable };
        match self.max_steps() {
            most if most == 1 || answer.tool_calls.is_empty() || self.is_empty() => Course::Answers,
            most if step as usize + answer.rounds.len() + 1 < most as usize => Course::Calls,
            _ => Course::OutOfSteps,
        }
    }

    /// `None`: a server must run it.
    pub fn result(self, call: &ToolCall) -> Option<ToolResult> {
        let given =
            |result: &str, is_error| ToolResult { tool: call.tool.clone(), result: result.to_owned(), is_error };
        if let Some(tool) = self.case.tools.iter().find(|tool| tool.offer.name == call.tool) {
            let fitting = tool.results.iter().find(|result| call.has(&result.when, is_in_effect));
            return Some(
                fitting.map_or_else(|| given(&tool.result, tool.is_error), |own| given(&own.result, own.is_error)),
            );
        }
        match skill_tools::run(self.skill_mode(), &self.skills().collect::<Vec<_>>(), call) {
            Some(Ok(text)) => Some(given(&text, false)),
            Some(Err(refusal)) => Some(given(&refusal, true)),
            None if self.served.iter().any(|offer| offer.name == call.tool) => None,
            // Without a loop, bots see what they always saw.
            None => Some(given("no such tool", self.max_steps() > 1)),
        }
    }
}

/// What a reply does to its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Course {
    /// It ends the turn, and is graded.
    Answers,
    /// The results of its calls go back to the candidate.
    Calls,
    OutOfSteps,
    Ungradable,
}
