//! What can come of asking a question.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cost, Files, Round, ToolCall};
use crate::support::{digest, is_default, json, limits};

/// How one asking ended. Only an answer can be graded; the rest say whose fault it was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered(Answer),
    /// A provider's filter stopped the reply.
    Filtered {
        text: String,
    },
    Timeout {
        after_s: f64,
    },
    /// The case had used all its time for requests, so this one was not sent.
    Overdue {
        after_s: f64,
    },
    /// The bot said that it cannot answer.
    BotError {
        message: String,
    },
    BotDied {
        message: String,
    },
    /// The reply could not be read. `raw` keeps what came.
    Malformed {
        message: String,
        raw: String,
    },
    ApiError {
        message: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub text: String,
    /// What the model thought before it answered. It is never graded.
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ToolCall>,
    /// The candidate marked it as a refusal. It is graded all the same.
    #[serde(skip_serializing_if = "is_default")]
    pub refusal: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub cut_off: bool,
    /// The provider's own form of the turn, where it wants that back untouched in later turns.
    #[serde(skip_serializing_if = "is_default")]
    pub echo: Option<Value>,
    /// What an agent that runs its own tools did before it answered.
    #[serde(skip_serializing_if = "is_default")]
    pub rounds: Vec<Round>,
    /// What it has written or changed in its workspace so far. `None`: it has no workspace.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Option<Files>,
}

impl Answer {
    /// Every call, in order, with those made on the way.
    pub fn all_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.rounds.iter().flat_map(Round::all_calls).map(|made| &made.call).chain(&self.tool_calls)
    }

    /// Moves the reasoning that leads the text to where it is not graded.
    pub fn set_reasoning_apart(&mut self) {
        let parts = super::reasoning::split(&self.text);
        if !parts.reasoning.is_empty() {
            self.cut_off |= parts.is_unclosed;
            self.reasoning.push_str(parts.reasoning);
            self.text = parts.answer.to_owned();
        }
    }
}

impl Outcome {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Answered(Answer { text: text.into(), ..Answer::default() })
    }

    /// Plain text from outside, held to the limit.
    pub fn plain(text: String) -> Self {
        Self::within_limit(Answer { text, ..Answer::default() })
    }

    /// The way in for every answer. An oversized one costs its case, and is not kept whole.
    pub fn within_limit(mut answer: Answer) -> Self {
        answer.set_reasoning_apart();
        let calls = if answer.tool_calls.is_empty() { String::new() } else { json::compact(&answer.tool_calls) };
        // The list and each call are two levels.
        let message = if json::is_deeper_than(calls.as_bytes(), limits::DEPTH + 2) {
            format!("a call's arguments nest deeper than the limit of {} levels", limits::DEPTH)
        } else if answer.text.len() + calls.len() > limits::ANSWER {
            format!("the answer is longer than the limit of {} MiB", limits::ANSWER / limits::MIB)
        } else {
            return Self::Answered(answer);
        };
        Self::Malformed { message, raw: answer.text[..answer.text.floor_char_boundary(limits::HEAD)].to_owned() }
    }

    pub fn is_malformed(&self) -> bool {
        matches!(self, Self::Malformed { .. })
    }

    /// The answer, if it is whole and says something. A file counts, and so does a call where tools were offered.
    pub fn gradable(&self, offers_tools: bool) -> Option<&Answer> {
        let Self::Answered(answer) = self else { return None };
        let called = !answer.tool_calls.is_empty() && offers_tools;
        let wrote = answer.files.as_ref().is_some_and(|files| !files.is_empty());
        let blank = answer.text.chars().all(|c| c.is_whitespace() || c.is_control() || is_invisible(c));
        (!answer.cut_off && (called || wrote || !blank)).then_some(answer)
    }

    /// The hash by which repeats are told from changes, and to which rulings are bound.
    pub fn digest(&self) -> String {
        match self {
            Self::Answered(Answer { text, tool_calls, rounds, files, cut_off: false, .. })
                if tool_calls.is_empty() && rounds.is_empty() && files.as_ref().is_none_or(Files::is_empty) =>
            {
                digest::sha256(text)
            }
            other => digest::of_json(&("outcome", other)),
        }
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

/// What a candidate sent, before it is known which question it answers.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub ask_id: Option<String>,
    pub case_id: Option<String>,
    pub outcome: Outcome,
    pub cost: Option<Cost>,
    /// The reply as it came, where `outcome` may not hold all of it.
    pub received: Option<String>,
    /// The id was worked out from the reply's place in a transcript.
    pub by_order: bool,
}

impl Reply {
    pub fn anonymous(outcome: Outcome) -> Self {
        Self { ask_id: None, case_id: None, outcome, cost: None, received: None, by_order: false }
    }

    pub fn has_id(&self) -> bool {
        self.ask_id.is_some() || self.case_id.is_some()
    }

    pub fn to(ask_id: impl Into<String>, outcome: Outcome) -> Self {
        Self { ask_id: Some(ask_id.into()), ..Self::anonymous(outcome) }
    }
}
