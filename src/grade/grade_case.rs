//! Grading one sample of one case.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{
    Assessment, GradedCase, GradedTurn, Rubric, Sources, Status, Submission, Usage, Verdict, apply_rulings,
    audit_as_check, unchecked,
};
use crate::exam::{Answer, Case, Cost, Outcome, Ruling, SeatHistory};

/// All that a case is graded from, but for its answers.
pub struct Sheet<'a> {
    pub case: &'a Case,
    /// `None` while the key is sealed.
    pub rubric: Option<&'a Rubric>,
    pub sources: Option<&'a Sources>,
    pub sample: Option<u32>,
    pub rulings: &'a [&'a Ruling],
    pub max_output_tokens: Option<u32>,
}

pub fn grade_case(
    sheet: &Sheet<'_>,
    mut history: SeatHistory,
    grade: impl Fn(Submission<'_>) -> Assessment,
) -> GradedCase {
    // Format 1 kept a bot's reasoning in its text.
    for settled in &mut history.turns {
        if let Outcome::Answered(answer) = &mut settled.outcome {
            answer.set_reasoning_apart();
        }
    }
    let ungradable = history.turns.iter().position(|settled| settled.outcome.gradable(sheet.case).is_none());
    let mut entry = blank(sheet, &history);
    let is_whole = history.turns.len() == sheet.case.turns.len();
    let stop = ungradable.map(|turn| &history.turns[turn]);
    entry.cut_off_by_reasoning =
        stop.is_some_and(|last| reasoning_took_the_budget(&last.outcome, history.costs.last()));
    let (status, error) = match stop {
        None if sheet.case.skipped.is_some() => (Status::Skipped, sheet.case.skipped.clone()),
        Some(last) if entry.cut_off_by_reasoning => {
            let (status, why) = unmeasured(&last.outcome, sheet.max_output_tokens);
            (status, why.map(|why| format!("reasoning used up the budget, and {why}")))
        }
        Some(last) => unmeasured(&last.outcome, sheet.max_output_tokens),
        None if !is_whole => (Status::Unanswered, None),
        None if sheet.rubric.is_none() => (Status::Sealed, None),
        None => (Status::Pass, None),
    };
    (entry.status, entry.error) = (status, error);

    if let Some(rubric) = sheet.rubric {
        let mut graded = entry.clone();
        // A fault in viva must not cost the other cases, nor count against the persona.
        match catch_unwind(AssertUnwindSafe(|| grade_turns(&mut graded, sheet, rubric, &history, grade))) {
            Ok(()) => entry = graded,
            Err(panic) => {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or_else(|| panic.downcast_ref::<&str>().copied());
                (entry.status, entry.error) =
                    (Status::GraderError, Some(format!("panic: {}", message.unwrap_or("no message"))));
            }
        }
    }
    for (turn, settled) in entry.turns.iter_mut().zip(history.turns) {
        turn.answer_sha256 = settled.sha256;
        match settled.outcome {
            Outcome::Answered(answer) => {
                (turn.response, turn.tool_calls, turn.reasoning) =
                    (Some(answer.text), answer.tool_calls, answer.reasoning)
            }
            Outcome::Filtered { text } => turn.response = Some(text),
            _ => {}
        }
    }
    entry
}

fn blank(Sheet { case, rubric, sample, .. }: &Sheet<'_>, history: &SeatHistory) -> GradedCase {
    let asked = |question: &String| GradedTurn { question: question.clone(), ..GradedTurn::default() };
    let described = |field: fn(&Rubric) -> &String| rubric.map_or("sealed", |rubric| field(rubric)).to_owned();
    GradedCase {
        index: case.index,
        turns: case.turns.iter().take(history.turns.len().max(1)).map(asked).collect(),
        is_conversation: case.turns.len() > 1 && !history.turns.is_empty(),
        difficulty: described(|rubric| &rubric.difficulty),
        test_type: described(|rubric| &rubric.test_type),
        status: Status::Unanswered,
        error: None,
        literal: None,
        case_id: case.id.clone(),
        sample: *sample,
        verdict: Verdict::Unmeasured,
        findings: Vec::new(),
        checks: Vec::new(),
        cut_off_by_reasoning: false,
        citations_read: Vec::new(),
        paired_by_order: history.turns.iter().any(|turn| turn.by_order),
        tags: rubric.map(|rubric| rubric.tags.clone()).unwrap_or_default(),
        usage: Usage::of(history.costs.iter()),
        case_sha256: case.sha256(*rubric),
    }
}

fn reasoning_took_the_budget(outcome: &Outcome, cost: Option<&Cost>) -> bool {
    let Outcome::Answered(Answer { cut_off: true, text, reasoning, .. }) = outcome else { return false };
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
        Outcome::BotError { message } => (Status::BotError, format!("the bot could not answer: {message}")),
        Outcome::BotDied { message } => (Status::BotError, message.clone()),
        Outcome::Malformed { message, .. } => (Status::BotError, format!("malformed reply: {message}")),
        Outcome::ApiError { message } => (Status::ApiError, message.clone()),
    };
    (status, Some(why))
}

fn grade_turns(
    entry: &mut GradedCase,
    sheet: &Sheet<'_>,
    rubric: &Rubric,
    history: &SeatHistory,
    grade: impl Fn(Submission<'_>) -> Assessment,
) {
    let is_measured = entry.status == Status::Pass;
    for (turn, settled) in history.turns.iter().enumerate() {
        let Some(answer) = settled.outcome.gradable(sheet.case) else { break };
        let (question, checks) = (&sheet.case.turns[turn], &rubric.turns[turn]);
        let Assessment { literal, passes, mut findings, mut checks, citations_read, marks, .. } =
            grade(Submission { question, checks, test_type: &rubric.test_type, answer });
        let is_last = turn + 1 == sheet.case.turns.len();
        findings.extend(sheet.sources.filter(|_| is_last).into_iter().flat_map(|sources| unchecked(rubric, sources)));

        checks.extend(sheet.sources.into_iter().flat_map(|sources| audit_as_check(rubric, sources)));
        let binds = |ruling: &&Ruling| ruling.turn as usize == turn && ruling.answer_sha256 == settled.sha256;
        apply_rulings(&mut findings, &sheet.rulings.iter().copied().filter(binds).collect::<Vec<_>>());
        let number = (sheet.case.turns.len() > 1).then_some(turn as u32 + 1);
        findings.iter_mut().for_each(|finding| finding.turn = number);
        checks.iter_mut().for_each(|check| check.turn = number);
        entry.checks.reserve_exact(checks.len());
        entry.checks.extend(checks);
        // A report holds every entry at once, so spare capacity adds up.
        entry.findings.reserve_exact(findings.len());
        entry.findings.extend(findings);
        entry.turns[turn].marks = Some(marks.as_slice().to_vec());
        if is_measured {
            entry.status = if passes { entry.status } else { Status::Fail };
            entry.citations_read.extend(citations_read);
            match &mut entry.literal {
                Some(earlier) => earlier.absorb(literal),
                None => entry.literal = Some(literal),
            }
        }
    }
    // A conversation that broke off can already have failed, and cannot yet have passed.
    entry.verdict = Some(Verdict::of(&entry.findings))
        .filter(|&verdict| is_measured || verdict == Verdict::Fail)
        .unwrap_or(Verdict::Unmeasured);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exam::{Asking, Reply, Seat, Settled};
    use crate::grade::checks::Checks;

    #[test]
    fn a_panic_while_grading_is_that_cases_grader_error_and_keeps_the_answer() {
        let case = Case { id: "s/0".into(), turns: vec!["Why?".into()], ..Case::default() };
        let rubric = Rubric { turns: vec![Checks::default()], ..Rubric::default() };
        let asking = Asking { seat: Seat { case_id: case.id.clone(), sample: 0 }, turn: 0, attempt: 0, step: 0 };
        let history = SeatHistory {
            turns: vec![Settled::new(asking, Reply::anonymous(Outcome::text("Because.")))],
            costs: vec![],
        };
        let sheet = Sheet {
            case: &case,
            rubric: Some(&rubric),
            sources: None,
            sample: None,
            rulings: &[],
            max_output_tokens: None,
        };

        let entry = grade_case(&sheet, history, |_| panic!("rule {} broke", 7));

        assert_eq!((entry.status, entry.verdict), (Status::GraderError, Verdict::Unmeasured));
        assert_eq!(entry.error.as_deref(), Some("panic: rule 7 broke"));
        assert_eq!(entry.turns[0].response.as_deref(), Some("Because."));
    }
}
