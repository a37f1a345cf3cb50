//! The original's record of a case's calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::teaching::TASK;
use crate::exam::skill_tools::{LIST_DIR, READ_FILE};
use crate::exam::{MadeCall, Round};
use crate::grade::{GradedCase, forward};
use crate::support::is_default;

/// How much of a subagent's reply is logged.
const REPLY: usize = 8000;

/// A paragraph that is shorter says too little to be looked for.
const PARAGRAPH: usize = 20;

#[derive(Debug, Default)]
pub struct ToolLog {
    pub calls: Vec<LoggedCall>,
    pub counts: RoundCounts,
}

/// How long a case's loop was.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RoundCounts {
    /// The replies whose calls were run, those of subagents included.
    pub tool_rounds: usize,
    /// The most of them in one conversation.
    pub tool_rounds_max: usize,
    /// The subagents that failed. The case then awaits a ruling.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subagent_failures: usize,
}

/// One call that was run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoggedCall {
    tool: String,
    /// A file tool's, as it was written.
    #[serde(default, skip_serializing_if = "is_default")]
    path: Option<String>,
    /// A task's.
    #[serde(default, skip_serializing_if = "is_default")]
    description: Option<String>,
    ok: bool,
    /// What a lookup was given.
    #[serde(default, skip_serializing_if = "is_default")]
    sentences: Option<Value>,
    /// `subagent-N`, if one made the call.
    #[serde(default, skip_serializing_if = "is_default")]
    agent: Option<String>,
    #[serde(flatten)]
    reply: Option<SubagentReply>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
struct SubagentReply {
    reply_chars: usize,
    /// Its first 8,000 characters.
    reply: String,
    /// The share of its paragraphs that stand in the answer; null if it has none. It is not graded.
    in_answer: Option<f64>,
}

impl ToolLog {
    pub fn of(case: &GradedCase) -> Self {
        let (mut log, mut subagents) = (Self::default(), 0);
        log.count(case.turns.iter().map(|turn| turn.rounds.len()).sum());
        for turn in &case.turns {
            for made in calls(&turn.rounds) {
                let mut logged = LoggedCall::of(made);
                if let Some(rounds) = &made.subagent {
                    subagents += 1;
                    let agent = Some(format!("subagent-{subagents}"));
                    log.calls
                        .extend(calls(rounds).map(|own| LoggedCall { agent: agent.clone(), ..LoggedCall::of(own) }));
                    log.count(rounds.len());
                    log.counts.subagent_failures += usize::from(made.is_error);
                    logged.reply = made.result.as_deref().filter(|_| logged.ok).map(|reply| SubagentReply {
                        reply_chars: reply.chars().count(),
                        reply: reply[..forward(reply, 0, REPLY)].to_owned(),
                        in_answer: share_in(reply, turn.response.as_deref().unwrap_or_default()),
                    });
                }
                log.calls.push(logged);
            }
        }
        log
    }

    fn count(&mut self, rounds: usize) {
        self.counts.tool_rounds += rounds;
        self.counts.tool_rounds_max = self.counts.tool_rounds_max.max(rounds);
    }
}

/// Those that were run, or begun.
fn calls(rounds: &[Round]) -> impl Iterator<Item = &MadeCall> {
    rounds.iter().flat_map(|round| &round.calls).filter(|made| made.result.is_some() || made.subagent.is_some())
}

impl LoggedCall {
    fn of(MadeCall { call, result, is_error, .. }: &MadeCall) -> Self {
        let arguments = call.arguments().unwrap_or_default();
        let text = |key, tools: &[&str]| {
            let written = arguments.get(key).and_then(Value::as_str).unwrap_or_default();
            tools.contains(&call.tool.as_str()).then(|| written.to_owned())
        };
        Self {
            tool: call.tool.clone(),
            path: text("path", &[READ_FILE, LIST_DIR]),
            description: text("description", &[TASK]),
            ok: result.is_some() && !is_error,
            sentences: arguments.get("sentences").cloned(),
            ..Self::default()
        }
    }
}

/// The share of a reply's paragraphs that stand in the answer, whitespace aside, to two decimals.
fn share_in(reply: &str, answer: &str) -> Option<f64> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let lines: Vec<String> = reply.lines().map(squeezed).collect();
    let mut paragraphs: Vec<String> = lines.split(String::is_empty).map(<[String]>::concat).collect();
    paragraphs.retain(|paragraph| paragraph.chars().count() >= PARAGRAPH);
    let answer = squeezed(answer);
    let found = paragraphs.iter().filter(|paragraph| answer.contains(*paragraph)).count();
    (!paragraphs.is_empty()).then(|| (found as f64 / paragraphs.len() as f64 * 100.0).round_ties_even() / 100.0)
}

#[cfg(test)]
mod tests {
    use super::share_in;

    #[test]
    fn the_share_is_of_long_paragraphs_whatever_their_spacing() {
        let reply = "A short one.\n\nThe river is never\nthe same river twice.\n \nWhat is, is, and cannot not be.\n\n\
                     All things are full of gods, he said.";
        assert_eq!(share_in(reply, "So: The river is never the same river  twice. A short one."), Some(0.33));
        assert_eq!(share_in("A short one.", "A short one."), None);
    }
}
