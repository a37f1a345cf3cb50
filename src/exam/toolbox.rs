//! The tools that one case is offered, and what they return.

use std::num::NonZeroU32;

use super::{
    ApiPace, Case, Outcome, Paper, Skill, SkillMode, Teaching, ToolCall, ToolOffer, ToolResult, is_in_effect,
    skill_tools,
};
use crate::compat::teaching::{self, View};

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
        for offer in self.own_offers().into_iter().chain(self.served.iter().cloned()) {
            if offers.iter().all(|earlier| earlier.name != offer.name) {
                offers.push(offer);
            }
        }
        offers
    }

    fn own_offers(self) -> Vec<ToolOffer> {
        self.teaching()
            .map_or_else(|| skill_tools::offers(self.skill_mode()), |mode| teaching::offers(mode.has_subagents))
    }

    fn teaching(self) -> Option<&'a Teaching> {
        self.paper.suites[self.case.suite].teaching()
    }

    /// What a teaching mode and its subagents may read.
    pub fn view(self) -> Option<View<'a>> {
        self.teaching().map(|mode| View { files: &self.paper.roots[mode.root], folder: &mode.folder })
    }

    /// Where a path leads, if `tool` is one of viva's own that takes one.
    pub fn place_of(self, tool: &str, path: &str) -> Option<String> {
        let is_mocked = self.case.tools.iter().any(|own| own.offer.name == tool);
        match self.view() {
            _ if is_mocked || ![skill_tools::READ_FILE, skill_tools::LIST_DIR].contains(&tool) => None,
            Some(view) => view.locate(path).ok(),
            None if self.skill_mode() == SkillMode::Files => {
                skill_tools::place_of(&Vec::from_iter(self.skills()), path.trim())
            }
            None => None,
        }
    }

    pub fn has_subagents(self) -> bool {
        self.teaching().is_some_and(|mode| mode.has_subagents)
    }

    /// What a call tells a subagent to do; `None` if it starts none.
    pub fn task_of(self, call: &ToolCall) -> Option<String> {
        let is_mocked = || self.case.tools.iter().any(|tool| tool.offer.name == call.tool);
        (self.has_subagents() && !is_mocked()).then(|| teaching::task_of(call))?
    }

    /// Whether its loop has the original's bounds: a teaching mode's has, and under a catalog so has a server's.
    pub fn has_original_loop(self) -> bool {
        self.teaching().is_some() || (self.paper.suites[self.case.suite].listed.is_some() && !self.served.is_empty())
    }

    /// The time for a turn's requests, after which no other is sent.
    pub fn deadline_s(self, pace: ApiPace) -> Option<f64> {
        self.has_original_loop().then(|| teaching::deadline_s(pace, self.has_subagents()))
    }

    pub fn is_empty(self) -> bool {
        self.case.tools.is_empty() && !self.has_real_tools()
    }

    fn has_real_tools(self) -> bool {
        self.skill_mode() != SkillMode::Inline || !self.served.is_empty() || self.teaching().is_some()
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
        let looping = if self.has_original_loop() { teaching::STEPS } else { USUAL_STEPS };
        self.case.max_steps.map_or(if self.has_real_tools() { looping } else { 1 }, NonZeroU32::get)
    }

    /// What a turn's reply is, after `step` earlier ones.
    pub fn course(self, outcome: &Outcome, step: u32) -> Course {
        let Some(answer) = outcome.gradable(!self.is_empty()) else { return Course::Ungradable };
        // A replayed answer brings its earlier steps. A provider's own calls have no results, and took no reply.
        let replayed =
            answer.rounds.iter().filter(|round| round.calls.iter().any(|made| made.result.is_some())).count();
        match self.max_steps() {
            most if most == 1 || answer.tool_calls.is_empty() || self.is_empty() => Course::Answers,
            most if step as usize + replayed + 1 < most as usize => Course::Calls,
            _ => Course::OutOfSteps,
        }
    }

    /// `None`: a server must run it. A call that starts a subagent has its result from that.
    pub fn result(self, call: &ToolCall) -> Option<ToolResult> {
        let given =
            |result: &str, is_error| ToolResult { tool: call.tool.clone(), result: result.to_owned(), is_error };
        if let Some(tool) = self.case.tools.iter().find(|tool| tool.offer.name == call.tool) {
            let fitting = tool.results.iter().find(|result| call.has(&result.when, is_in_effect));
            return Some(
                fitting.map_or_else(|| given(&tool.result, tool.is_error), |own| given(&own.result, own.is_error)),
            );
        }
        if self.has_subagents() && call.tool == teaching::TASK {
            let why = "no subagent was started: it needs a `prompt`, and a turn of more than one step";
            return Some(teaching::result(&call.tool, Err(why.to_owned())));
        }
        let is_named = |offer: &ToolOffer| offer.name == call.tool;
        if let Some(view) = self.view() {
            let is_served = self.served.iter().any(is_named) && !self.own_offers().iter().any(is_named);
            return (!is_served).then(|| view.run(call));
        }
        match skill_tools::run(self.skill_mode(), &self.skills().collect::<Vec<_>>(), call) {
            Some(Ok(text)) => Some(given(&text, false)),
            Some(Err(refusal)) => Some(given(&refusal, true)),
            None if self.served.iter().any(is_named) => None,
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
