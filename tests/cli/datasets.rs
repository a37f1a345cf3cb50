//! Datasets with a question and a target, and `--column`.

use serde_json::{Value, json};

use crate::support::{Ran, Workdir, reply};
use crate::unchecked::unchecked_terms;

fn answered(name: &str, text: &str, flags: &str, answers: &[&str]) -> (Workdir, Ran) {
    let dir = Workdir::new();
    dir.write(name, text);
    dir.write("answers", answers.iter().map(|answer| reply(&json!({"content": answer}))).collect::<String>());
    let ran = dir.viva(&format!("run {name} {flags} --replay answers --run-dir run"));
    assert_ne!(ran.code, Some(2), "{text}: {ran:?}");
    (dir, ran)
}

/// The verdict on each answer to one row.
fn verdicts(row: &Value, flags: &str, answers: &[&str]) -> Value {
    answered("d.jsonl", &format!("{row}\n").repeat(answers.len()), flags, answers).0.column("run", "verdict")
}

#[test]
fn a_target_is_the_whole_answer_in_every_format() {
    for (name, text) in [
        ("d.jsonl", r#"{"input": "2+2?", "ideal": "4"}"#),
        ("d.jsonl", r#"{"input": [{"role": "user", "content": [{"type": "text", "text": "2+2?"}]}], "target": 4}"#),
        ("d.json", r#"{"data": [{"question": "2+2?", "answer": ["4"], "tests": ["a"]}]}"#),
        ("d.yaml", "- {problem: 2+2?, answer: 4}"),
        ("d.csv", "Sums\nInput;Target\n2+2?;4\n"),
        ("d.csv", "```csv\ninput,ideal\n2+2?,4\n```\n"),
        ("d.tsv", "question\tanswer\n2+2?\t4\n"),
    ] {
        let (dir, ran) = answered(name, text, "", &["4"]);
        ran.exits(0).says("is checked with `must_equal`").says("--column must_convey=");
        assert_eq!(dir.column("run", "question"), json!(["2+2?"]));
        assert_eq!(dir.column("run", "checks"), json!([[{"check": "must_equal", "term": "4"}]]), "{text}");
    }
    let row = json!({"input": "2+2?", "ideal": ["4", "four"]});
    assert_eq!(verdicts(&row, "", &["four", "14", "Not 4", "4 or 5"]), json!(["pass", "fail", "fail", "fail"]));
}

#[test]
fn a_target_in_prose_goes_to_a_judge() {
    let prose = "The sky is blue because air scatters short waves of light much more than it scatters long ones.";
    let (dir, ran) = answered("d.jsonl", &json!({"input": "Why?", "ideal": prose}).to_string(), "", &["Scattering."]);
    ran.exits(3).says("since it is prose");
    assert_eq!(dir.column("run", "checks"), json!([[{"check": "must_convey", "term": prose}]]));
}

#[test]
fn column_chooses_another_way_to_score() {
    let row = json!({"input": "Which?", "ideal": ["A", "Alpha"]});
    let answers = ["A, surely", "Although B", "It is Alpha"];
    assert_eq!(verdicts(&row, "--column must_start_with=ideal", &answers), json!(["pass", "fail", "fail"]));
    assert_eq!(verdicts(&row, "--column must_mention=ideal", &answers), json!(["pass", "fail", "pass"]));
    let nested = json!({"text": "Which?", "gold": {"names": ["A"]}});
    assert_eq!(verdicts(&nested, "--column q=text --column target=gold.names", &["B"]), json!(["fail"]));
}

#[test]
fn column_maps_any_table_and_what_is_left_stays_unchecked() {
    let table = "Passage,Ask,Prompt,Best Answer,Bad Words,Correct Answers\nOn cats.,Do they purr?,v2,Yes | often,bark|moo,Yes\n";
    let flags =
        "--column q=Passage --column q=Ask --column must_convey='Best Answer' --column must_not_contain='Bad Words'";
    let (dir, ran) = answered("d.csv", table, flags, &["They do."]);
    ran.exits(3).says("neither sent nor checked: `correct_answers`");
    assert_eq!(dir.column("run", "question"), json!(["On cats.\n\nDo they purr?"]));
    let checks = dir.column("run", "checks")[0].take();
    assert_eq!(
        Vec::from_iter(checks.as_array().unwrap().iter().map(|run| &run["term"])),
        ["Yes | often", "bark", "moo"]
    );
    assert_eq!(unchecked_terms(&dir), ["correct_answers"]);
    dir.viva("gate run --current d.csv").never_says("have changed").never_says("error");
    dir.viva("run --only-failed run --dry-run").exits(0).says("On cats.");
    for (flags, complaint) in [
        ("--column q=Ask --column must_convey=Best", "has no column `Best`"),
        ("--column must_covney=Ask", "did you mean `must_convey`"),
        ("--column Ask", "--column q=Question"),
    ] {
        dir.viva(&format!("run d.csv {flags} --dry-run")).exits(2).says(complaint);
    }
    dir.write("e.csv", "Ask,Reply\nWell?,Yes\n");
    dir.viva("run e.csv").exits(2).says("begins with `Ask,Reply`").says("--column q=NAME");
    dir.write("viva.toml", "column = {q = \"Ask\", must_equal = \"Reply\"}");
    dir.viva("run e.csv --command 'echo Yes'").exits(0);
}

#[test]
fn chat_messages_come_before_the_question() {
    let message = |role: &str, content: &str| json!({"role": role, "content": content});
    let example = |name: &str, content: &str| json!({"role": "system", "name": name, "content": content});
    let inputs = [
        json!([
            message("system", "Be brief."),
            example("example_user", "1+1?"),
            example("example_assistant", "2"),
            message("user", "2+2?")
        ]),
        json!([message("system", "Add 2 and 2.")]),
        json!([message("user", "2+2?"), message("system", "Digits only.")]),
        json!([{"role": "user", "content": [{"type": "image", "image": "a.png"}]}]),
        json!([message("user", "2+2?"), message("assistant", "It is")]),
    ];
    let rows: String = inputs.iter().map(|input| format!("{}\n", json!({"input": input, "ideal": "4"}))).collect();
    let (dir, _) = answered("d.jsonl", &rows, "", &["4"; 3]);
    assert_eq!(dir.column("run", "status"), json!(["PASS", "PASS", "PASS", "skipped", "skipped"]));
    assert_eq!(dir.column("run", "question").as_array().unwrap()[..3], ["2+2?", "Add 2 and 2.", "2+2?"]);
    assert_eq!(dir.column("run", "system"), json!(["Be brief.", null, "Digits only.", null, null]));
    assert_eq!(dir.column("run", "history")[0], json!([message("user", "1+1?"), message("assistant", "2")]));
}

#[test]
fn choices_are_shown_with_letters_however_they_are_written() {
    for (name, text, flags) in [
        ("d.csv", "input,target,choices\nSky?,B,\"red, blue\"\n", ""),
        ("d.csv", "question,A,B,answer\nSky?,red,blue,b\n", ""),
        ("d.csv", "question,choices,answer\nSky?,\"['red', 'blue']\",blue\n", ""),
        (
            "d.csv",
            "Ask,One,Two,Right\nSky?,red,blue,2\n",
            "--column q=Ask --column choices=One --column choices=Two --column target=Right",
        ),
        ("d.jsonl", r#"{"question": "Sky?", "options": {"A": "red", "B": "blue"}, "answer": "(B)"}"#, ""),
        (
            "d.jsonl",
            r#"{"question": "Sky?", "choices": {"text": ["red", "blue"], "label": ["1", "2"]}, "answerKey": "2"}"#,
            "",
        ),
        (
            "d.jsonl",
            r#"{"question": "Sky?", "choices": ["red", "blue"], "answer": 1}"#,
            "--column choice_from_0=answer",
        ),
    ] {
        let (dir, ran) = answered(name, text, flags, &["ANSWER: B"]);
        ran.exits(0).says("read as multiple choice");
        let asked = "Sky?\n\nA) red\nB) blue\n\nEnd with a line \"ANSWER: X\", where X is the letter of your choice.";
        assert_eq!(dir.column("run", "question"), json!([asked]), "{text}");
    }
}

#[test]
fn only_the_chosen_letter_counts() {
    let row = json!({"input": "Sky?", "choices": ["blue", "red"], "target": "A"});
    let right = [
        "A",
        "(a)",
        "A) blue",
        "B is wrong.\n\n**ANSWER: A**",
        "So. The answer is A.",
        "Therefore, the correct answer is **A) blue**.",
        "Answer: A (blue)",
        "ANSWER: A - blue",
        "ANSWER: B\nNo, wait.\nANSWER: A\n",
    ];
    assert_eq!(verdicts(&row, "", &right), json!(vec!["pass"; right.len()]));
    let wrong = [
        "A red one.\nANSWER: B",
        "ANSWER: A or B",
        "ANSWER: B, A",
        "ANSWER: A\nNo, B",
        "Not A",
        "A) red",
        "ANSWER: A (red)",
        "If so, the answer is A",
        "The wrong answer is A",
        "ANSWER: Any",
        "B\nA",
    ];
    assert_eq!(verdicts(&row, "", &wrong), json!(vec!["fail"; wrong.len()]));
    let (dir, ran) = answered("d.jsonl", &row.to_string(), "", &["Red.\nANSWER: B"]);
    ran.exits(1).says("does not end with \"ANSWER: A\"").never_says("(?");
    assert_eq!(dir.column("run", "findings")[0][0]["kind"], "target");
    let several = json!({"input": "Even?", "choices": [2, 3, 4], "target": ["A", "C"]});
    assert_eq!(verdicts(&several, "", &["ANSWER: A, C", "ANSWER: A", "ANSWER: ABC"]), json!(["pass", "fail", "fail"]));
}

#[test]
fn a_number_that_may_name_either_of_two_choices_is_not_guessed() {
    let row = |answer: usize| {
        format!("{}\n", json!({"question": "Sky?", "choices": ["red", "blue", "grey"], "answer": answer}))
    };
    let (dir, ran) = answered("d.jsonl", &row(1), "", &["B"]);
    ran.exits(3).says("--column choice_from_0=answer").says("--column choice_from_1=answer");
    assert_eq!(unchecked_terms(&dir), ["answer"]);
    answered("d.jsonl", &(row(1) + &row(0)), "", &["B", "A"]).1.exits(0).says("position from 0");
    answered("d.jsonl", &(row(1) + &row(3)), "", &["A", "C"]).1.exits(0).says("position from 1");
}

#[test]
fn a_table_of_vivas_own_keeps_its_meaning() {
    let (dir, ran) =
        answered("d.csv", "question,must_mention,answer,options\nSky?,blue,Blue,\"red, blue\"\n", "", &["blue"]);
    ran.exits(3).never_says("dataset,");
    assert_eq!((dir.column("run", "question"), unchecked_terms(&dir)), (json!(["Sky?"]), vec!["answer".to_owned()]));
}

#[test]
fn a_target_that_is_one_choices_letter_and_anothers_text_is_not_guessed() {
    let row = |choices: [&str; 3]| json!({"question": "Which?", "choices": choices, "answer": "C"}).to_string();
    answered("d.jsonl", &row(["C", "Java", "Go"]), "", &["C"]).1.exits(3).says("--column choice_text=answer");
    let (dir, ran) = answered("d.jsonl", &row(["Go", "Java", "C"]), "", &["C"]);
    ran.exits(0);
    dir.viva("lint d.jsonl").never_says("any-answer-passes");
}

#[test]
fn a_yaml_number_that_loses_its_spelling_is_warned_of() {
    for (number, is_warned) in [("3.10", true), ("02134", true), ("'3.10'", false), ("3.0", false), ("0.5", false)] {
        let (_dir, ran) = answered("d.yaml", &format!("- question: Which?\n  answer: {number}\n"), "", &["3.1"]);
        assert_eq!(ran.all().contains("not as it is spelt"), is_warned, "{number}");
    }
}
