//! Checks on the files that a candidate leaves.

use serde_json::{Value, json};

use crate::support::{Workdir, results};

/// The result of a case whose candidate is this shell script.
fn left_by(dir: &Workdir, script: &str, must_write: Value) -> Value {
    dir.suite("s", &[json!({"q": "Write it.", "files": ["data"], "must_write": must_write})]);
    dir.write("s/data/in.txt", "Thursday");
    dir.write("script.sh", script);
    dir.viva(&format!("run s --run-dir run --command 'sh {}'", dir.path("script.sh").display()));
    results(&dir.report("run")).remove(0)
}

#[test]
fn a_files_checks_read_the_file_and_not_the_answer() {
    let wanted =
        json!({"path": "./out/a.md", "must_mention": "thursday", "ignore_case": true, "must_not_match": "secret"});
    for (script, verdict, term) in [
        ("mkdir out; cp data/in.txt out/a.md", "pass", Value::Null),
        ("mkdir out; cp data/in.txt out/a.md; echo secret", "pass", Value::Null),
        ("mkdir out; echo Friday > out/a.md; echo Thursday", "fail", json!("out/a.md: thursday")),
        ("mkdir out; echo Thursday secret > out/a.md", "fail", json!("out/a.md: secret")),
        ("cp data/in.txt a.md; echo I wrote out/a.md", "fail", json!("out/a.md")),
        ("mkdir out; printf 'Thursday\\0' > out/a.md", "undecided", json!("out/a.md")),
    ] {
        let result = left_by(&Workdir::new(), script, wanted.clone());
        assert_eq!((&result["verdict"], &result["findings"][0]["term"]), (&json!(verdict), &term), "{script}");
        assert_eq!(result["status"] == "FAIL", verdict == "fail", "{script}");
    }
}

#[test]
fn a_file_that_the_case_brought_was_not_written() {
    assert_eq!(left_by(&Workdir::new(), "echo Done.", json!("data/in.txt"))["verdict"], "fail");
    assert_eq!(left_by(&Workdir::new(), "echo more >> data/in.txt", json!("data/in.txt"))["verdict"], "pass");
}

#[test]
fn a_judge_sees_the_file_and_may_quote_it() {
    let dir = Workdir::new();
    let result =
        left_by(&dir, "echo It comes on Thursday. > a.md", json!({"path": "a.md", "must_convey": "It gives a day."}));
    assert_eq!(
        (&result["verdict"], &result["files_written"]["a.md"]["text"]),
        (&json!("undecided"), &json!("It comes on Thursday.\n"))
    );
    let mut judge = dir.spawn("judge run --pipe");
    let question = judge.question();
    assert!(question["prompt"].as_str().unwrap().contains("It comes on Thursday."));
    judge.answer(&question, &json!({"ruling": "met", "quote": "on Thursday", "note": "A day."}).to_string());
    judge.finish();
    assert_eq!(dir.column("run", "verdict"), json!(["pass"]));
}
