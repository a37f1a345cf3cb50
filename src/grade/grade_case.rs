//! Grading one sample of one case.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{
    Assessment, Check, CheckRun, Finding, Given, GradedCase, GradedTurn, Means, Pressure, Quotation, Requests, Rubric,
    Sources, State, Status, Submission, Verdict, apply_rulings, as_scripted, audit_as_check, fitted,
    reasoning_took_the_budget, stopped_short, unchecked,
};
use crate::exam::{
    Answer, CallStep, Course, Ending, FindingKind, Next, Outcome, Ruling, SeatHistory, Settled, Toolbox,
};
use crate::support::{count, digest};

/// All that a case is graded from, but for its answers.
pub struct Sheet<'a> {
    /// The case, and what it is offered.
    pub tools: Toolbox<'a>,
    /// `None` while the key is sealed.
    pub rubric: Option<&'a Rubric>,
    pub sources: Option<&'a Sources>,
    pub sample: Option<u32>,
    pub rulings: &'a [&'a Ruling],
    pub max_output_tokens: Option<u32>,
}

pub fn grade_case(sheet: &Sheet<'_>, history: SeatHistory, grade: impl Fn(Submission<'_>) -> Assessment) -> GradedCase {
    let Some(turns) = sheet.tools.case.pressed else { return grade_scripted(sheet, history, grade) };
    let ((case, rubric), ended) = (as_scripted(sheet.tools.case, sheet.rubric, &history), history.ending());
    let fault = history
        .pressed
        .last()
        .and_then(|last| if let Next::Fault(why) = &last.next { Some(why.clone()) } else { None });
    let scripted = Sheet { tools: Toolbox { case: &case, ..sheet.tools }, rubric: rubric.as_ref(), ..*sheet };
    let mut entry = grade_scripted(&scripted, history, grade);
    if let Some(why) = fault.filter(|_| entry.status == Status::Unanswered) {
        (entry.status, entry.error) = (Status::UserError, Some(format!("the simulated user {why}")));
    }
    if ended == Some(Ending::Broke) && entry.verdict < Verdict::Fail {
        let message = "the conversation was stopped at a finding that no longer fails, so its later turns were never \
                       asked; no ruling settles that, so ask it again, as with --only-failed";
        entry.findings.push(Finding::open(FindingKind::Unchecked, "press", message));
        entry.verdict = Verdict::Undecided;
    }
    let goal = sheet.rubric.and_then(|rubric| Some(rubric.press.as_ref()?.goal.clone()));
    entry.press = Some(Box::new(Pressure { goal, turns: turns.get(), scripted: sheet.tools.case.turns.len(), ended }));
    entry.is_conversation |= entry.turns[0].response.is_some();
    GradedCase { case_sha256: sheet.tools.case.sha256(sheet.rubric), ..entry }
}

fn grade_scripted(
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
    let mut entry = blank(sheet, &history);
    let whole = if sheet.rubric.is_some() { Status::Pass } else { Status::Sealed };
    (entry.status, entry.error) =
        stopped_short(sheet.tools, sheet.max_output_tokens, &history).unwrap_or((whole, None));
    entry.cut_off_by_reasoning = reasoning_took_the_budget(&history);
    let turns = turns_taken(sheet, history);
    let asked = |question: &String| GradedTurn { question: question.clone(), ..GradedTurn::default() };
    entry.turns = sheet.tools.case.turns.iter().take(turns.len().max(1)).map(asked).collect();
    entry.is_conversation = sheet.tools.case.turns.len() > 1 && !turns.is_empty();

    if let Some(rubric) = sheet.rubric {
        let mut graded = entry.clone();
        // A fault in viva must not cost the other cases, nor count against the persona.
        match catch_unwind(AssertUnwindSafe(|| grade_turns(&mut graded, sheet, rubric, &turns, grade))) {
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
    for (turn, Taken { answer, has_reply, sha256, .. }) in entry.turns.iter_mut().zip(turns) {
        (turn.response, turn.answer_sha256) = (has_reply.then_some(answer.text), sha256);
        (turn.tool_calls, turn.reasoning) = (answer.tool_calls, answer.reasoning);
        (turn.rounds, turn.files) = (answer.rounds, answer.files);
    }
    entry
}

/// A turn as far as it got.
struct Taken {
    /// With the steps that led to it.
    answer: Answer,
    has_reply: bool,
    course: Course,
    sha256: String,
}

fn turns_taken(sheet: &Sheet<'_>, mut history: SeatHistory) -> Vec<Taken> {
    let mut ends: Vec<_> = std::mem::take(&mut history.turns).into_iter().map(Some).collect();
    ends.extend((!history.rounds(ends.len()).is_empty()).then_some(None));
    let taken = |(turn, end): (usize, Option<Settled>)| {
        let course = end.as_ref().map_or(Course::Ungradable, |end| sheet.tools.course(&end.outcome, end.asking.step));
        let (outcome, mut sha256) = end.map_or((None, String::new()), |end| (Some(end.outcome), end.sha256));
        let has_reply = matches!(outcome, Some(Outcome::Answered(_) | Outcome::Filtered { .. }));
        let mut answer = match outcome {
            Some(Outcome::Answered(answer)) => answer,
            Some(Outcome::Filtered { text }) => Answer { text, ..Answer::default() },
            _ => Answer::default(),
        };
        answer.rounds.splice(..0, history.rounds(turn));
        if !answer.rounds.is_empty() {
            // A ruling is on the steps too, however they came.
            sha256 =
                digest::of_json(&(CallStep::list(&answer.rounds), &answer.text, &answer.tool_calls, &answer.files));
        }
        Taken { answer, has_reply, course, sha256 }
    };
    ends.into_iter().enumerate().map(taken).collect()
}

fn grade_turns(
    entry: &mut GradedCase,
    sheet: &Sheet<'_>,
    rubric: &Rubric,
    turns: &[Taken],
    grade: impl Fn(Submission<'_>) -> Assessment,
) {
    let (case, is_measured) = (sheet.tools.case, entry.status == Status::Pass);
    for (turn, Taken { answer, course, sha256, .. }) in turns.iter().enumerate() {
        let took_ms = entry.usage.as_ref().and_then(|usage| usage.latency_ms).filter(|_| case.turns.len() == 1);
        let means = Means { tools: sheet.tools, awaits_tools: false, answer: Some(answer), took_ms };
        let (checks, unfit) = fitted(&rubric.turns[turn], &means);
        let given = &|| Given::of(case, turns[..=turn].iter().map(|taken| &taken.answer));
        let submission =
            Submission { question: &case.turns[turn], checks: &checks, test_type: &rubric.test_type, answer, given };
        // A turn without an answer cannot have done what is required, and can have done what is forbidden.
        let mut assessment = match course {
            Course::Answers => grade(submission),
            Course::OutOfSteps => grade(Submission { checks: &checks.forbidding(), ..submission }),
            _ if answer.rounds.is_empty() => break,
            _ => {
                let steps = Answer { rounds: answer.rounds.clone(), ..Answer::default() };
                grade(Submission { checks: &checks.forbidding(), answer: &steps, ..submission })
            }
        };
        if *course == Course::Answers {
            let is_last = turn + 1 == case.turns.len();
            note_bare_call(answer, is_last, &mut assessment);
            note_failed_subagents(answer, &mut assessment);
            assessment.findings.extend(unfit);
            assessment
                .findings
                .extend(sheet.sources.filter(|_| is_last).into_iter().flat_map(|sources| unchecked(rubric, sources)));
        }
        let Assessment {
            literal, passes, mut findings, mut checks, citations_read, marks, trigger, quotations, ..
        } = assessment;
        checks.extend(sheet.sources.into_iter().flat_map(|sources| audit_as_check(rubric, sources)));
        let binds = |ruling: &&Ruling| ruling.turn as usize == turn && ruling.answer_sha256 == *sha256;
        let review = apply_rulings(&mut findings, &sheet.rulings.iter().copied().filter(binds).collect::<Vec<_>>());
        if *course == Course::Answers {
            rubric.turns[turn].assertions.weigh(&mut findings);
        }
        entry.turns[turn].review = review.map(Box::new);
        entry.turns[turn].needs_review = literal.needs_review || literal.leaves_more_open();
        let number = (case.turns.len() > 1).then_some(turn as u32 + 1);
        findings.iter_mut().for_each(|finding| finding.turn = number);
        checks.iter_mut().for_each(|check| check.turn = number);
        entry.quotations.extend(quotations.into_iter().map(|quotation| Quotation { turn: number, ..quotation }));
        entry.checks.extend(checks);
        entry.findings.extend(findings);
        entry.turns[turn].marks = Some(marks);
        // A load is seen even if no answer follows. That none came is known only at the answer.
        entry.trigger = entry.trigger.or(trigger.filter(|trigger| trigger.loaded || *course == Course::Answers));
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

/// Says so where checks on text met a call, whose result never went back.
fn note_bare_call(answer: &Answer, is_last: bool, Assessment { findings, checks, .. }: &mut Assessment) {
    if answer.tool_calls.is_empty() || !checks.iter().any(CheckRun::reads_text) {
        return;
    }
    let advice = "set `max_steps` above 1 to send the result back and grade the answer that follows";
    let misses_text = |finding: &&mut Finding| {
        finding.state != State::Cleared
            && finding.evidence.iter().all(|shown| shown.hit.is_none())
            && finding.kind.is_requirement()
            && ![FindingKind::Tool, FindingKind::Trigger].contains(&finding.kind)
    };
    let noted = findings
        .iter_mut()
        .filter(misses_text)
        .map(|finding| finding.message += &format!("; the reply ends in a tool call: {advice}"));
    if noted.count() == 0 && is_last && answer.text.trim().is_empty() {
        let message = format!("the reply is only a tool call, so the checks on text read nothing; {advice}");
        findings.push(Finding::open(FindingKind::Unchecked, "max_steps", message));
    }
}

/// An answer that lacks a subagent's part may have made it up, and no check can tell.
fn note_failed_subagents(answer: &Answer, Assessment { findings, literal, .. }: &mut Assessment) {
    let calls = answer.rounds.iter().flat_map(|round| &round.calls);
    if let failures @ 1.. = calls.filter(|made| made.subagent.is_some() && made.is_error).count() {
        let message = format!("{} failed, so the answer was made without all its parts", count(failures, "subagent"));
        findings.push(Finding::open(FindingKind::Unchecked, "subagent_failures", message));
        literal.needs_review = true;
    }
}

fn blank(Sheet { tools: Toolbox { case, .. }, rubric, sample, .. }: &Sheet<'_>, history: &SeatHistory) -> GradedCase {
    let described = |field: fn(&Rubric) -> &String| rubric.map_or("sealed", |rubric| field(rubric)).to_owned();
    GradedCase {
        index: case.index,
        turns: Vec::new(),
        lead_in: case.lead_in.clone(),
        is_conversation: false,
        trigger: None,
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
        quotations: Vec::new(),
        paired_by_order: history.turns.iter().any(|turn| turn.by_order),
        tags: rubric.map(|rubric| rubric.tags.clone()).unwrap_or_default(),
        usage: Requests::default().add(&history.costs).usage(),
        money: Default::default(),
        reused: false,
        press: None,
        case_sha256: case.sha256(*rubric),
        fixture_sha256: rubric.and_then(|rubric| rubric.fixture_sha256.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exam::{Asking, Case, Reply, Seat, Settled};
    use crate::grade::checks::Checks;

    #[test]
    fn a_panic_while_grading_is_that_cases_grader_error_and_keeps_the_answer() {
        let case = Case { id: "s/0".into(), turns: vec!["Why?".into()], ..Case::default() };
        let rubric = Rubric { turns: vec![Checks::default()], ..Rubric::default() };
        let asking =
            Asking { seat: Seat { case_id: case.id.clone(), sample: 0 }, turn: 0, attempt: 0, step: 0, subagent: None };
        let history = SeatHistory {
            turns: vec![Settled::new(asking, Reply::anonymous(Outcome::text("Because.")))],
            ..SeatHistory::default()
        };
        let mut paper = crate::exam::Paper::default();
        paper.add_suite("s".into(), crate::exam::SystemPrompt::new(""));
        let sheet = Sheet {
            tools: Toolbox { paper: &paper, case: &case, served: &[] },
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
