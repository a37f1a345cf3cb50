//! What of a skill's folder is given to the model, and what is said of the rest.

use serde_json::{Value, json};

use crate::support::Workdir;
use crate::support::server::{Response, Server, anthropic_message};

const CASE: &str = r#"{"q": "x", "must_mention": "y"}"#;

#[test]
fn a_skill_is_found_and_whole_however_its_cases_are_named() {
    let dir = Workdir::new();
    for (name, text) in
        [("skill.md", "S"), ("references/a/b.md", "B"), ("references/c.MD", "C"), ("Sources/d/e.md", "E")]
    {
        dir.write(&format!("k/{name}"), text);
    }
    let evals = json!({"evals": [{"prompt": "x", "assertions": ["y"]}]}).to_string();
    ["k/evals/evals.json", "k/evals.json", "k/tests/more/b.json"].iter().for_each(|name| dir.write(name, &evals));
    dir.shell("ln -s .. k/references/a/loop").exits(0);
    for (folder, path, id) in [
        (".", "k", "k/0"),
        (".", "k/evals/evals.json", "k/0"),
        (".", "k/evals.json", "k/0"),
        ("k", "evals/evals.json", "k/0"),
        ("k/evals", "evals.json", "k/0"),
        ("k/references", "../evals/../evals/./evals.json", "k/0"),
        ("k/tests/more", "b.json", "b/0"),
    ] {
        let ran = dir.shell(&format!("cd {folder} && viva start {path}")).says("has 4 files and 52 characters");
        let step = ran.step("QUESTION");
        assert_eq!(
            step["system_prompt"], "S\n\n\n---\n# a/b\n\nB\n\n\n---\n# c\n\nC\n\n\n---\n# Source: d/e\n\nE",
            "{path}"
        );
        assert_eq!(step["case_id"], id);
    }
    dir.write("bare/skill.md", "S");
    dir.viva("init bare").exits(0).never_says("SKILL.md");
}

#[test]
fn the_originals_command_line_keeps_its_own_prompt() {
    let dir = Workdir::new();
    for (name, text) in [("skill.md", "S"), ("references/a/b.md", "B"), ("references/c.md", "C")] {
        dir.write(&format!("prebuilt/k/{name}"), text);
    }
    dir.write("prebuilt/k/tests/fidelity.jsonl", CASE);
    let server = Server::start(|_| Response::json(200, &anthropic_message("y")));
    dir.env("ANTHROPIC_API_KEY", "test-key").viva(&format!("--master k --base-url {}", server.url)).exits(0);
    let system = &server.requests()[0].body["system"];
    assert_eq!(system.get(0).map_or(system, |block| &block["text"]), "\n\n---\n# c\n\nC");
}

#[test]
fn a_prompt_that_is_empty_or_partial_is_pointed_out() {
    let dir = Workdir::new();
    dir.write("k/tests/a.jsonl", CASE);
    dir.viva("run k --dry-run").exits(0).says("warning: no system prompt is given for k");
    dir.viva("run k --dry-run --no-skill").exits(0).never_says("system prompt");
    dir.write("k/SKILL.md", "See [forms](forms.md), references/a.md and gone.md.");
    ["forms.md", "references/a.md", "references/prices.csv"]
        .iter()
        .for_each(|name| dir.write(&format!("k/{name}"), "x"));
    dir.viva("run k --dry-run").never_says("warning").says(": k/forms.md, k/references/prices.csv\n");
}

#[test]
fn files_that_may_hold_cases_are_named_as_left_out() {
    let dir = Workdir::new();
    dir.suite("all/s", &[json!({"q": "x", "must_mention": "y", "files": "tests/data/in.csv"})]);
    let left_out =
        ["s/evals/more.json", "s/tests/d.xlsx", "s/tests/e.txt", "s/tests/more/b.jsonl", "t/tests/only.xlsx"];
    let no_cases = ["data/in.csv", "_old/c.jsonl", ".c.txt", "~$d.xlsx", "README.md", "test_s.py"];
    left_out.iter().for_each(|name| dir.write(&format!("all/{name}"), CASE));
    no_cases.iter().for_each(|name| dir.write(&format!("all/s/tests/{name}"), CASE));
    dir.numbered_suite("all/u/deep", 1);
    let ran = dir.viva("run all --dry-run --json").exits(0);
    assert_eq!(crate::support::column(&ran.json(), "case_id"), json!(["s/0", "deep/0"]));
    ran.says(&format!("warning: left out, with any cases in them: {};", left_out.join(", ")));
    dir.viva("run all/s all/s/tests/more/b.jsonl --dry-run").exits(0).says("d.xlsx").never_says("more/b.jsonl");
}

#[test]
fn a_file_that_is_not_text_costs_its_own_case_alone() {
    let dir = Workdir::new();
    dir.write("s/a.txt", "text");
    dir.write("s/b.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0");
    dir.write("s/c.xlsx", b"PK\x03\x04");
    dir.write("s/d.txt", ["好好好".as_bytes(), b"\xff"].concat());
    let names =
        ["a.txt", "b.png", "c.xlsx", "d.txt", "tests", dir.path("s/b.png").to_str().unwrap()].map(str::to_owned);
    dir.suite("s", &names.map(|name| json!({"q": "x", "must_mention": "y", "files": name})));
    dir.viva("start s --run-dir run").exits(0).says("line 2: the file `b.png` is not text");
    let paper: Value = serde_json::from_str(&dir.read("run/paper.json")).unwrap();
    assert_eq!(paper["cases"][0]["skipped"], Value::Null);
    for (case, cause) in
        (1..).zip(["`b.png` is not text", "workbook", "not valid UTF-8", "is a folder", "file `b.png`"])
    {
        assert!(paper["cases"][case]["skipped"].as_str().unwrap().contains(cause), "{}", paper["cases"][case]);
    }
    dir.suite("s", &[json!({"q": "x", "files": ["b.png", ".."]})]);
    dir.viva("run s").exits(2).says("leads outside");
}
