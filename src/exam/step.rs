//! A conversation, as a list of steps.

use serde::{Deserialize, Serialize};

use super::{Answer, GivenMessage, Speaker, ToolCall, ToolResult, Toolbox};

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

impl From<&GivenMessage> for Step {
    fn from(GivenMessage { role, content }: &GivenMessage) -> Self {
        match role {
            Speaker::User => Self::User(content.clone()),
            Speaker::Assistant => Self::Candidate(Answer { text: content.clone(), ..Answer::default() }),
        }
    }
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
    /// How many replies of the present turn have called tools, and are to have their results.
    pub step: u32,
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
            Some(_) if self.step > 0 => Actor::Candidate,
            Some(_) => Actor::User,
        }
    }

    pub fn open_call(&self) -> Option<&ToolCall> {
        let Some(Step::Candidate(answer)) = self.list.get(self.answered_at) else { return None };
        answer.tool_calls.get(self.results_so_far())
    }

    /// How many steps follow the candidate's last.
    pub fn results_so_far(&self) -> usize {
        self.list.len().saturating_sub(self.answered_at + 1)
    }

    /// The next step as the paper gives it, once `answers` turns are answered. A candidate and a server have no script.
    pub fn scripted(&self, tools: Toolbox<'_>, answers: u32) -> Option<Step> {
        match self.next_actor() {
            Actor::Candidate => None,
            Actor::User => tools.case.turns.get(answers as usize).cloned().map(Step::User),
            Actor::Tool => tools.result(self.open_call()?).map(Step::Tool),
        }
    }
}
