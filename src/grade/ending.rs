//! Why a case is unmeasured.

use super::Status;
use crate::exam::{Answer, Course, Outcome, SeatHistory, Settled, Toolbox};

/// The status of a case that stopped short, and why; `None` if every turn has its answer.
pub fn stopped_short(
    tools: Toolbox<'_>,
    budget: Option<u32>,
    history: &SeatHistory,
) -> Option<(Status, Option<String>)> {
    let (case, course) = (tools.case, |last: &Settled| tools.course(&last.outcome, last.asking.step));
    Some(match history.turns.iter().find(|settled| course(settled) != Course::Answers) {
        None if case.skipped.is_some() => (Status::Skipped, case.skipped.clone()),
        None if history.turns.len() == case.turns.len() => return None,
        None => match &history.failed_call {
            Some(why) => (Status::ToolError, Some(format!("{why}; `viva resume --retry` sends the call again"))),
            None => (Status::Unanswered, None),
        },
        Some(last) if course(last) == Course::OutOfSteps => {
            let why = format!("still calling tools after {} replies; raise `max_steps`", tools.max_steps());
            let is_originals_limit = tools.has_original_loop() && case.max_steps.is_none();
            (if is_originals_limit { Status::ApiError } else { Status::StepLimit }, Some(why))
        }
        Some(last) if reasoning_took_the_budget(history) => {
            let (status, why) = unmeasured(&last.outcome, budget);
            (status, why.map(|why| format!("reasoning used up the budget, and {why}")))
        }
        Some(last) => unmeasured(&last.outcome, budget),
    })
}

pub fn reasoning_took_the_budget(history: &SeatHistory) -> bool {
    let (outcome, cost) = (history.turns.last().map(|settled| &settled.outcome), history.costs.last());
    let Some(Outcome::Answered(Answer { cut_off: true, text, reasoning, .. })) = outcome else { return false };
    let counted = cost.and_then(|cost| Some((cost.reasoning_tokens?, cost.tokens?.output)));
    reasoning.len() > text.len() || counted.is_some_and(|(thought, all)| thought > all / 2)
}

fn unmeasured(outcome: &Outcome, budget: Option<u32>) -> (Status, Option<String>) {
    let (status, why) = match outcome {
        Outcome::Answered(Answer { cut_off: true, .. }) => {
            let advice = budget.map(|tokens| format!("; start a run with --max-output-tokens above {tokens}"));
            (Status::Truncated, format!("the answer was cut off{}", advice.unwrap_or_default()))
        }
        Outcome::Answered(Answer { refusal: true, .. }) => (Status::Refused, "a refusal without any text".to_owned()),
        Outcome::Answered(Answer { tool_calls, .. }) if !tool_calls.is_empty() => {
            (Status::Empty, "a tool call without text, where no tool was offered".to_owned())
        }
        Outcome::Answered(Answer { reasoning, .. }) if !reasoning.is_empty() => {
            (Status::Empty, "the reply has only reasoning".to_owned())
        }
        Outcome::Answered(_) => (Status::Empty, "the answer has no text".to_owned()),
        Outcome::Filtered { .. } => (Status::Refused, "a content filter stopped the answer".to_owned()),
        // A replayed report does not say how long was waited.
        Outcome::Timeout { after_s: 0.0 } => (Status::Timeout, "no reply in time".to_owned()),
        Outcome::Timeout { after_s } => (Status::Timeout, format!("no reply within {after_s} s")),
        Outcome::Overdue { after_s } => {
            let fix = "raise --request-timeout, or go on from there with `viva resume --retry`";
            (Status::ApiError, format!("the tool loop passed its deadline of {after_s} s; {fix}"))
        }
        Outcome::BotError { message } => (Status::BotError, format!("the bot could not answer: {message}")),
        Outcome::BotDied { message } => (Status::BotError, message.clone()),
        Outcome::Malformed { message, .. } => (Status::BotError, format!("malformed reply: {message}")),
        Outcome::ApiError { message } => (Status::ApiError, message.clone()),
    };
    (status, Some(why))
}
