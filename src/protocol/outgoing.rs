//! The lines that viva writes.

use schemars::JsonSchema;
use serde::Serialize;

use super::{OWNER_TAG, PROGRESS_TAG, QUESTION_TAG};
use crate::exam::{Ask, Reason, Step, SystemPrompt, ToolCall, ToolOffer, ToolResult, Verdicts};
use crate::support::{is_default, json};

#[derive(Debug, Clone)]
pub enum Line {
    Question(Box<Question>),
    Owner(Owner),
    Progress(Stamped),
    /// Words for a person, on a stream that carries no protocol.
    Prose(String),
}

impl Line {
    pub fn write_to(&self, out: &mut Vec<u8>) {
        fn tagged(out: &mut Vec<u8>, tag: &str, payload: &impl Serialize) {
            out.extend_from_slice(tag.as_bytes());
            out.push(b' ');
            json::write_line_safe(out, payload);
        }
        match self {
            Self::Question(question) => tagged(out, QUESTION_TAG, question),
            Self::Owner(owner) => tagged(out, OWNER_TAG, owner),
            Self::Progress(event) => tagged(out, PROGRESS_TAG, event),
            Self::Prose(text) => out.extend_from_slice(text.trim_end().as_bytes()),
        }
        out.push(b'\n');
    }
}

/// The payload of `[BOTMARK_Q]`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Question {
    /// Names this one asking. Copy it into the reply.
    pub ask_id: String,
    /// `suite/index`, by the fixture's place in its file.
    case_id: String,
    /// The user's message.
    prompt: String,
    /// The persona.
    #[schemars(with = "String")]
    system_prompt: SystemPrompt,
    /// The suite's name.
    dimension: String,
    /// The tools that may be called, or null.
    tools: Option<Vec<ToolOffer>>,
    /// Counts from 1.
    question_number: usize,
    total_questions: usize,
    /// A line to pass on to the bot's owner. Usually empty.
    owner_update: String,
    /// Seconds until the question is given up.
    #[serde(serialize_with = "whole_if_possible")]
    timeout_s: f64,
    /// From 2: which reply of its turn this asks for. `history` then ends with the results of your calls.
    #[serde(default, skip_serializing_if = "is_default")]
    step: Option<u32>,
    /// You are asked as a subagent that you started with `Task`. The prompts, tools, `step` and `history` are its own.
    #[serde(default, skip_serializing_if = "is_default")]
    subagent: bool,
    /// The earlier messages of a conversation, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    history: Vec<Message>,
}

/// One earlier message.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message {
    User {
        content: String,
    },
    Assistant {
        content: String,
        #[serde(default, skip_serializing_if = "is_default")]
        tool_calls: Vec<ToolCall>,
    },
    Tool {
        tool: String,
        content: String,
        /// The tool failed or refused.
        #[serde(default, skip_serializing_if = "is_default")]
        is_error: bool,
    },
}

fn whole_if_possible<S: serde::Serializer>(seconds: &f64, to: S) -> Result<S::Ok, S::Error> {
    if seconds.fract() == 0.0 { to.serialize_u64(*seconds as u64) } else { to.serialize_f64(*seconds) }
}

impl From<Ask> for Question {
    fn from(ask: Ask) -> Self {
        let message = |step| match step {
            Step::User(content) => Message::User { content },
            Step::Candidate(answer) => Message::Assistant { content: answer.text, tool_calls: answer.tool_calls },
            Step::Tool(ToolResult { tool, result, is_error }) => Message::Tool { tool, content: result, is_error },
        };
        let Ask { number, total, .. } = ask;
        let step = (ask.asking.own_step() > 0).then_some(ask.asking.own_step() + 1);
        let is_news =
            ask.asking.step == 0 && (number == 1 || number == total || milestone(number - 1, number, total).is_some());
        Self {
            ask_id: ask.id,
            case_id: ask.asking.seat.case_id,
            prompt: ask.prompt,
            system_prompt: ask.system_prompt,
            dimension: ask.suite,
            tools: (!ask.tools.is_empty()).then_some(ask.tools),
            question_number: number,
            total_questions: total,
            owner_update: if is_news { format!("Question {number} of {total}.") } else { String::new() },
            timeout_s: ask.timeout_s,
            step,
            subagent: ask.asking.subagent.is_some(),
            history: ask.history.into_iter().map(message).collect(),
        }
    }
}

/// The highest of 25, 50 and 75% that a step from `before` to `after` has reached.
pub fn milestone(before: usize, after: usize, total: usize) -> Option<usize> {
    [75, 50, 25].into_iter().find(|percent| before * 100 < percent * total && percent * total <= after * 100)
}

/// The payload of `[BOTMARK_OWNER]`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Owner {
    /// A line to pass on to the bot's owner.
    pub text: String,
}

/// The payload of `[PROGRESS]`, and the body of a webhook post.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Stamped {
    #[serde(flatten)]
    pub event: Event,
    /// Seconds since 1970.
    pub timestamp: f64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The first line of every session.
    Loading { protocol: u32, run_dir: String, cases_completed: usize, cases_total: usize },
    /// Another case is on disk.
    Progress { cases_completed: usize, cases_total: usize, pct: f64 },
    /// viva is alive.
    Heartbeat { cases_completed: usize, cases_total: usize },
    /// A question was given up.
    Timeout { ask_id: String, case_id: String },
    /// A reply will not be graded.
    ReplyIgnored { reason: Reason, ask_id: Option<String>, case_id: Option<String>, message: String, hint: String },
    /// The run stopped short, and is saved. This is the last line.
    Suspended {
        reason: String,
        message: String,
        run_dir: String,
        next_command: String,
        /// A model's run has none.
        sequential_command: Option<String>,
        cases_completed: usize,
        cases_total: usize,
    },
    /// The run is over. This is the last line. A sealed run has neither verdicts nor a report.
    Complete { verdicts: Option<Verdicts>, report: Option<String>, cases_completed: usize, cases_total: usize },
}
