//! A conversation that the candidate starts with a call, and whose last reply is that call's result.

use super::{Actor, Answer, Outcome, Step, StepList, Substep, ToolResult, Toolbox};
use crate::compat::teaching::{self, CUT_OFF, TASK};

#[derive(Debug)]
pub struct Subagent {
    /// Which call of the candidate's reply started it.
    call: u32,
    /// Its one message from a user.
    pub task: String,
    pub steps: StepList,
    /// It has ended, and this is still to be handed over.
    result: Option<ToolResult>,
}

/// What a reply does to its subagent.
#[derive(Debug)]
pub enum SubagentCourse<'a> {
    /// The results of its calls go back to it.
    Calls(&'a Answer),
    /// With its text or its failure. The candidate goes on either way.
    Ends(Result<String, String>),
    /// The fault is the channel's or the clock's, so the case is unmeasured, and a retry goes on from here.
    BreaksOff,
}

impl<'a> SubagentCourse<'a> {
    /// Of a reply that follows `step` earlier ones.
    pub fn of(outcome: &'a Outcome, step: u32, tools: Toolbox<'_>) -> Self {
        let failure = match outcome {
            Outcome::Answered(Answer { cut_off: true, text, .. }) => return Self::Ends(Ok(format!("{text}{CUT_OFF}"))),
            Outcome::Answered(_) => match outcome.gradable(true) {
                None => "its reply has no text".to_owned(),
                Some(answer) if answer.tool_calls.is_empty() => return Self::Ends(Ok(answer.text.clone())),
                Some(answer) if step.saturating_add(1) < tools.max_steps() => return Self::Calls(answer),
                Some(_) => format!("it was still calling tools after {} replies", tools.max_steps()),
            },
            Outcome::Filtered { .. } => "a content filter stopped its reply".to_owned(),
            Outcome::ApiError { message } | Outcome::BotError { message } => message.clone(),
            Outcome::Timeout { .. } | Outcome::Overdue { .. } | Outcome::BotDied { .. } | Outcome::Malformed { .. } => {
                return Self::BreaksOff;
            }
        };
        Self::Ends(Err(format!("the subagent failed: {failure}")))
    }
}

impl Subagent {
    /// The subagent that the open call of `steps` starts, if it starts one.
    pub fn started_by(steps: &StepList, tools: Toolbox<'_>) -> Option<Self> {
        let task = tools.task_of(steps.open_call().filter(|_| steps.step > 0)?)?;
        Some(Self { call: steps.results_so_far() as u32, task, steps: StepList::default(), result: None })
    }

    /// The reply that it is waiting for.
    pub fn place(&self) -> Substep {
        Substep { call: self.call, step: self.steps.step }
    }

    pub fn has_ended(&self) -> bool {
        self.result.is_some()
    }

    pub fn next_actor(&self) -> Actor {
        if self.has_ended() { Actor::Tool } else { self.steps.next_actor() }
    }

    /// Takes the reply that is due, and says whether that took it further.
    pub fn settle(&mut self, outcome: &Outcome, tools: Toolbox<'_>) -> bool {
        match SubagentCourse::of(outcome, self.steps.step, tools) {
            SubagentCourse::Calls(answer) => self.steps.push(Step::Candidate(answer.clone())),
            SubagentCourse::Ends(given) => self.result = Some(teaching::result(TASK, given)),
            SubagentCourse::BreaksOff => return false,
        }
        self.steps.step += 1;
        true
    }

    /// The result of its own open call or, once it has ended, of the call that started it.
    pub fn scripted(&self, tools: Toolbox<'_>) -> Option<Step> {
        self.result.clone().or_else(|| Some(tools.view()?.run(self.steps.open_call()?))).map(Step::Tool)
    }
}
