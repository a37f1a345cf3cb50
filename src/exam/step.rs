//! A conversation, as a list of steps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Case, ToolCall};
use crate::support::is_default;

/// Who makes a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    User,
    Candidate,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    User(String),
    /// The journal keeps it in a [`Settled`](super::Settled), with what it cost.
    #[serde(skip)]
    Candidate(Answer),
    /// The result of the candidate's earliest call that had none.
    Tool(ToolResult),
}

/// What a call gave back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub tool: String,
    pub result: String,
    /// The tool failed or refused. The candidate is told, and goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

/// A reply that called tools on the way to an answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Round {
    /// What the candidate said before it called.
    pub text: String,
    pub calls: Vec<MadeCall>,
}

/// A call, with what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MadeCall {
    #[serde(flatten)]
    pub call: ToolCall,
    /// Null if none came.
    pub result: Option<String>,
    /// The tool failed or refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

impl Step {
    pub fn actor(&self) -> Actor {
        match self {
            Self::User(_) => Actor::User,
            Self::Candidate(_) => Actor::Candidate,
            Self::Tool(_) => Actor::Tool,
        }
    }

    pub fn result(&self) -> Option<&ToolResult> {
        if let Self::Tool(result) = self { Some(result) } else { None }
    }
}

/// The steps after a case's opening question, for as long as the conversation goes on.
#[derive(Debug, Default)]
pub struct StepList {
    pub list: Vec<Step>,
    /// Where the candidate's last step stands in the list.
    answered_at: usize,
}

impl StepList {
    pub fn push(&mut self, step: Step) {
        if step.actor() == Actor::Candidate {
            self.answered_at = self.list.len();
        }
        self.list.push(step);
    }

    pub fn next_actor(&self) -> Actor {
        match self.list.last() {
            None | Some(Step::User(_)) => Actor::Candidate,
            Some(_) if self.open_call().is_some() => Actor::Tool,
            Some(_) => Actor::User,
        }
    }

    fn open_call(&self) -> Option<&ToolCall> {
        let Some(Step::Candidate(answer)) = self.list.get(self.answered_at) else { return None };
        answer.tool_calls.get(self.list.len() - self.answered_at - 1)
    }

    /// The next step as the fixture gives it, once `answers` turns are answered. The candidate has no script.
    pub fn scripted(&self, case: &Case, answers: usize) -> Option<Step> {
        match self.next_actor() {
            Actor::Candidate => None,
            Actor::User => case.turns.get(answers).cloned().map(Step::User),
            Actor::Tool => self.open_call().map(|call| {
                let offered = case.tools.iter().find(|tool| tool.offer.name == call.tool);
                let result = offered.map_or("no such tool", |tool| &tool.result);
                Step::Tool(ToolResult { tool: call.tool.clone(), result: result.to_owned(), is_error: false })
            }),
        }
    }
}
