//! A program and a bot that were written against viva 0.1.0. Every release must run them as they are.

use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};
use std::process::Command;

use serde_json::{Value, json};
use viva::{CaseReport, Error, Exam, Finding, FindingKind, Question, Report, Run, State, Status, Verdict, Verdicts};

const CASES: &str = r#"{"q": "Capital?", "must_mention": "Paris", "difficulty": "basic"}
{"turns": ["Hello", {"q": "Again?", "must_not_contain": "best"}], "test_type": "boundary"}
{"q": "Order?", "tools": [{"name": "find", "result": "sent"}], "must_call": "find"}
{"q": "Broken?", "must_mention": "no", "timeout_s": 100}
"#;

fn suite() -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(scratch.path().join("s/tests")).unwrap();
    std::fs::write(scratch.path().join("s/SKILL.md"), "Be brief.").unwrap();
    std::fs::write(scratch.path().join("s/tests/fidelity.jsonl"), CASES).unwrap();
    scratch
}

#[test]
fn the_types_keep_their_traits() {
    fn shared<T: std::fmt::Debug + Send + Sync + Unpin + 'static>() {}
    fn data<
        T: Clone + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + UnwindSafe + RefUnwindSafe,
    >() {
    }
    fn word<T: Copy + Eq + std::fmt::Display>() {}
    fn error<T: std::error::Error>() {}
    let _ = (shared::<Exam>, shared::<Run>, shared::<Question>, shared::<Error>, shared::<Report>, error::<Error>);
    let _ = (data::<Report>, data::<CaseReport>, data::<Finding>, data::<Verdicts>, data::<State>, data::<Status>);
    let _ = (word::<Status>, word::<Verdict>, word::<FindingKind>, viva::cli::main);
    let _ = |verdict, state| match (verdict, state) {
        (
            Verdict::Pass | Verdict::Undecided | Verdict::Fail | Verdict::Unmeasured,
            State::Failed | State::Open | State::Cleared,
        ) => (),
    };
}

/// It also runs inside a runtime, with a function that is neither `Send` nor `'static`.
#[tokio::test]
async fn a_program_examines_grades_and_reads_its_report_back() {
    let scratch = suite();
    let (folder, asked) = (scratch.path().join("run"), std::rc::Rc::new(std::cell::RefCell::new(Vec::new())));
    let run: Run = Exam::load(scratch.path().join("s")).unwrap().start(&folder).unwrap();
    let gives_up =
        |question: &Question| if question.prompt == "Hello" { panic!("mine") } else { Ok::<_, String>("Paris".into()) };
    assert!(catch_unwind(AssertUnwindSafe(|| run.examine(gives_up))).is_err());
    let answer = |Question { case_id, system_prompt, history, prompt, .. }: &Question| {
        asked.borrow_mut().push(json!([case_id, system_prompt, history, prompt]));
        if prompt == "Broken?" { Err(7) } else { Ok("The best.".to_owned()) }
    };
    Run::open(&folder).unwrap().examine(answer).unwrap();
    let again = json!(["s/1", "Be brief.", [["Hello", "The best."]], "Again?"]);
    assert_eq!((asked.borrow().len(), &asked.borrow()[1]), (3, &again));

    let report: Report = run.grade().unwrap();
    let Verdicts { pass, fail, undecided, unmeasured, .. } = report.verdicts();
    assert_eq!([pass, fail, undecided, unmeasured, report.verdicts().total()], [1, 0, 1, 2, 4]);
    let statuses: Vec<Status> = report.cases().map(|case| case.status).collect();
    assert_eq!(statuses, [Status::Pass, Status::Pass, Status::Unanswered, Status::BotError]);
    let CaseReport {
        index, question, difficulty, test_type, error, response, case_id, sample, verdict, findings, ..
    } = report.cases().nth(1).unwrap();
    assert_eq!(
        json!([index, question, difficulty, test_type, error, response, case_id, sample, verdict]),
        json!([1, "Hello", "unknown", "boundary", null, "The best.", "s/1", null, "undecided"])
    );
    let Finding { kind, term, turn, state, message, .. } = &findings[0];
    assert_eq!((*kind, term.as_str(), *turn, *state), (FindingKind::Forbidden, "best", Some(2), State::Open));

    let read: Report = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!((read.to_json(), read.to_text()), (report.to_json(), report.to_text()));
    assert!(read.to_text().contains(message));
    let refusal: Error = Run::open(scratch.path()).unwrap_err();
    assert!(refusal.to_string().contains("holds no run") && refusal.hint().contains("viva run"));
}

#[test]
fn a_bot_reads_the_keys_and_events_that_it_knows() {
    let scratch = suite();
    let bot = format!("sh '{}/tests/released/bot.sh'", env!("CARGO_MANIFEST_DIR"));
    let mut viva = Command::new(env!("CARGO_BIN_EXE_viva"));
    let ran = viva.current_dir(&scratch).args(["run", "s", "--json", "--bot", &bot]).output().unwrap();
    let report: Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!(
        (ran.status.code(), &report[0]["passed"], &report[0]["pass_range"]),
        (Some(1), &json!(3), &json!(["75%", "75%"]))
    );

    let heard = std::fs::read_to_string(scratch.path().join("heard")).unwrap();
    let payloads =
        |tag| -> Vec<Value> { heard.lines().filter_map(|line| line.strip_prefix(tag)?.parse().ok()).collect() };
    let known = json!({
        "case_id": "s/1", "prompt": "Again?", "system_prompt": "Be brief.", "dimension": "s", "tools": null,
        "question_number": 3, "total_questions": 5, "timeout_s": 600,
        "history": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Paris"}],
    });
    let question = &payloads("[BOTMARK_Q] ")[2];
    known.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(question[key], *value));
    let events = payloads("[PROGRESS] ");
    let names: Vec<&Value> = events.iter().map(|event| &event["event"]).collect();
    assert_eq!(names, ["loading", "progress", "progress", "progress", "progress", "complete"]);
    assert_eq!((&events[0]["protocol"], &events[5]["verdicts"]["unmeasured"]), (&json!(1), &json!(1)));
    assert!(payloads("[BOTMARK_OWNER] ").iter().all(|owner| owner["text"].is_string()));
}
