//! One putting of one question, and the id that names it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Actor, Case, Paper, Step, SystemPrompt, ToolOffer, ToolResult};
use crate::support::{digest, is_default};

/// One sample of one case: the unit that gets a verdict.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seat {
    pub case_id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sample: u32,
}

/// One attempt at one turn of a seat. All the numbers count from 0.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asking {
    pub seat: Seat,
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempt: u32,
    /// How many replies the turn has had that called tools.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: u32,
    /// It is a subagent that is asked, one that the last of those replies started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subagent: Option<Substep>,
}

/// One reply of one subagent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Substep {
    /// Which call of its reply started the subagent.
    pub call: u32,
    /// How many replies the subagent has had.
    pub step: u32,
}

/// The part of an `ask_id` that names the case.
///
/// It follows from the case's id and wording, so a transcript fits every run of the same
/// questions, and no reply fits a question that was edited.
pub fn stem(case: &Case) -> String {
    let mut digest = match &case.lead_in {
        None => digest::of_json(&(&case.id, &case.turns)),
        Some(lead_in) => digest::of_json(&(&case.id, &case.turns, lead_in)),
    };
    digest.truncate(STEM);
    digest
}

const STEM: usize = 16;

impl Asking {
    pub(super) fn id(&self, case: &Case) -> String {
        let step = match self.subagent {
            Some(Substep { call, step }) => format!("-{}-{call}-{step}", self.step),
            None if self.step == 0 => String::new(),
            None => format!("-{}", self.step),
        };
        format!("{}-{}-{}-{}{step}", stem(case), self.seat.sample, self.turn, self.attempt)
    }

    /// How many replies come before it: in its turn, or in its subagent.
    pub fn own_step(&self) -> u32 {
        self.subagent.map_or(self.step, |subagent| subagent.step)
    }

    /// A question that fails for the third time is itself the trouble, and must not hold up the others for good.
    pub fn may_suspend_the_run(&self) -> bool {
        self.attempt < 2
    }

    /// The stem, sample, turn, attempt, step and subagent of an id that viva made.
    pub fn parse_id(ask_id: &str) -> Option<(&str, [u32; 4], Option<Substep>)> {
        let mut parts = ask_id.split('-');
        let stem = parts.next().filter(|stem| stem.len() == STEM)?;
        match parts.map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?[..] {
            [sample, turn, attempt] => Some((stem, [sample, turn, attempt, 0], None)),
            [sample, turn, attempt, step] => Some((stem, [sample, turn, attempt, step], None)),
            [sample, turn, attempt, outer, call, step] => {
                Some((stem, [sample, turn, attempt, outer], Some(Substep { call, step })))
            }
            _ => None,
        }
    }
}

/// All that a candidate needs in order to answer.
#[derive(Debug, Clone)]
pub struct Ask {
    pub id: String,
    pub asking: Asking,
    pub suite: String,
    pub system_prompt: SystemPrompt,
    /// The conversation before `prompt`. After a turn's first step it is all so far, and ends with results.
    pub history: Vec<Step>,
    pub prompt: String,
    pub tools: Vec<ToolOffer>,
    pub paper: Arc<Paper>,
    /// A position in the paper's cases.
    pub case: usize,
    /// The question's place in the run, from 1. A resume does not change it.
    pub number: usize,
    pub total: usize,
    pub timeout_s: f64,
    pub reply_form: Option<Arc<ReplyForm>>,
    /// Money is held for one request, so none follows one that may have been billed.
    pub is_capped: bool,
}

/// The JSON Schemas of a reply that is to be JSON, for a candidate that can be held to one.
#[derive(Debug)]
pub struct ReplyForm {
    /// The same for every question, since providers compile it and cache it with the prompt.
    pub general: Value,
    /// This question's own. It keeps a small model on track, and has keywords that only local servers take.
    pub exact: Value,
}

impl ReplyForm {
    /// The schema of an object with just these members, as strict servers want it.
    pub fn object(properties: Value) -> Value {
        let required: Vec<&String> = properties.as_object().into_iter().flat_map(|members| members.keys()).collect();
        serde_json::json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }
}

impl Ask {
    pub fn case(&self) -> &Case {
        &self.paper.cases[self.case]
    }

    /// The history, with each of the candidate's steps beside the results of its calls.
    pub fn history_with_results(&self) -> impl Iterator<Item = (&Step, Vec<&ToolResult>)> {
        let groups = self.history.chunk_by(|_, step| step.actor() == Actor::Tool);
        groups.map(|group| (&group[0], group.iter().filter_map(Step::result).collect()))
    }
}
