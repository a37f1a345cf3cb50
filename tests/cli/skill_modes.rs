//! `--skill-mode files` and `--skill-mode catalog`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Workdir, repo, results};
use crate::tool_loop::{calls, says, sit, tool_messages};

const HIDDEN: &str = "HIDDEN-WORDS";

/// A skill with one case, between a sibling and things that it must not reach.
fn skills() -> Workdir {
    let dir = Workdir::new();
    dir.suite("own", &[json!({"q": "Why?", "must_mention": HIDDEN})]);
    dir.write("own/SKILL.md", "---\nname: own\ndescription: >\n  Knows\n  stoves.\n---\nOWN-BODY");
    dir.write("own/references/deep/a.txt", b"\xef\xbb\xbfreadable\r\n");
    dir.write("own/assets/a.png", b"\x89PNG\r\n\x1a\n\0\0\0\0");
    dir.write("other/SKILL.md", "---\nname: other\ndescription: Use when: tents leak\n---\nOTHER-BODY");
    dir.write("other/references/b.md", "of the sibling");
    for path in [
        "own/.env",
        "own/.git/config",
        "own/Evals/notes.md",
        "own/old/run.json",
        "own/old/journal.jsonl",
        "own/old/key.json",
        "outside.txt",
        "other/tests/x.md",
    ] {
        dir.write(path, HIDDEN);
    }
    symlink("../outside.txt", dir.path("own/link.txt")).unwrap();
    symlink("tests", dir.path("own/alias")).unwrap();
    dir
}

/// What each of these calls gets back.
fn results_of(dir: &Workdir, flags: &str, wanted: &[(&str, &str)]) -> Vec<Value> {
    let all: Vec<Value> =
        wanted.iter().map(|(tool, path)| json!({"tool": tool, "params": {"path": path, "name": path}})).collect();
    let (questions, _) = sit(dir, &format!("run own {flags}"), |question| {
        if question["step"].is_null() { json!({"tool_calls": all}) } else { says("Done.") }
    });
    assert!(!json!(questions).to_string().contains(HIDDEN));
    tool_messages(&questions[1]).into_iter().cloned().collect()
}

#[test]
fn only_the_skills_own_material_can_be_read() {
    let dir = skills();
    let absolute = dir.path("own/SKILL.md").display().to_string();
    let refused = [
        "tests/fidelity.jsonl",
        "Evals/notes.md",
        ".env",
        ".git/config",
        "old/key.json",
        "../outside.txt",
        "link.txt",
        "alias/fidelity.jsonl",
        "references/../tests/fidelity.jsonl",
        "../own/SKILL.md",
        "../other/SKILL.md",
        "other/SKILL.md",
        &absolute,
        "/SKILL.md",
        "assets/a.png",
        "",
        "references",
    ];
    let listings = ["tests", "..", "/", "alias", "old"].map(|path| ("list_dir", path));
    let wanted: Vec<_> = refused.iter().map(|path| ("read_file", *path)).chain(listings).collect();
    for (result, call) in results_of(&dir, "--skill-mode files", &wanted).iter().zip(&wanted) {
        assert_eq!(result["is_error"], true, "{call:?}");
    }
    let wanted = [
        ("list_dir", "."),
        ("list_dir", "references/"),
        ("read_file", "./references/deep/a.txt"),
        ("read_file", ".env"),
    ];
    let given = results_of(&dir, "--skill-mode files --run-dir run", &wanted);
    assert_eq!(
        [0, 1, 2].map(|place| &given[place]["content"]),
        ["SKILL.md\nassets/\nreferences/", "deep/", "readable\n"]
    );
    assert_eq!(dir.column("run", "files_read"), json!([["./references/deep/a.txt"]]));
    dir.viva("report run").says("Files read: ./references/deep/a.txt (1 case)");
    assert!(!dir.read("run/paper.json").contains(HIDDEN));
}

#[test]
fn a_report_that_lies_in_the_skill_is_warned_of() {
    let dir = skills();
    dir.fed("run own --skill-mode files --run-dir run", "[BOTMARK_A] No.\n").exits(1).never_says("a report of viva's");
    for name in ["a.html", "a.json", "a.md", "a.txt", "a.xml"] {
        dir.viva(&format!("report run -o own/{name}"));
        dir.fed("run own --skill-mode files", "[BOTMARK_A] No.\n").says(&format!("move it away: own/{name}"));
        std::fs::remove_file(dir.path(&format!("own/{name}"))).unwrap();
    }
}

#[test]
fn a_meta_skill_reads_its_siblings_and_not_their_tests() {
    let dir = skills();
    dir.write("own/meta.json", r#"{"kind": "meta-skill"}"#);
    let paths = ["../other/references/b.md", "other/references/b.md", "../other/tests/x.md", "../other/../outside.txt"];
    let given = results_of(&dir, "--skill-mode files", &paths.map(|path| ("read_file", path)));
    assert_eq!([0, 1].map(|place| &given[place]["content"]), ["of the sibling"; 2]);
    assert_eq!([2, 3].map(|place| &given[place]["is_error"]), [true; 2]);
}

#[test]
fn a_run_reads_the_skill_as_it_was_and_is_outdated_when_a_file_changes() {
    let dir = skills();
    let first = dir.viva("start own --skill-mode files --run-dir run").step("QUESTION");
    dir.write("own/references/deep/a.txt", "changed");
    let call = calls("read_file", json!({"path": "references/deep/a.txt"}));
    let second = dir.viva(&format!("answer run --id {} --reply '{call}'", first["ask_id"])).step("QUESTION");
    assert_eq!(tool_messages(&second)[0]["content"], "readable\n");
    dir.viva("gate run --current own").exits(1).says("has changed");
    dir.write("own/references/deep/a.txt", "readable\n");
    dir.viva("gate run --current own").exits(0);
}

#[test]
fn the_stove_example_passes_only_by_reading_its_references() {
    let (dir, line) = (Workdir::new(), format!("run '{}' --skill-mode files", repo("examples/tools/stove")));
    let (_, parrot) = sit(&dir, &line, |question| says(question["system_prompt"].as_str().unwrap()));
    parrot.exits(1).says("0 of 2 passed");
    let (_, reader) = sit(&dir, &line, |question| {
        let (file, row) = if question["case_id"] == "stove/0" { ("codes", "| 3") } else { ("parts", "| Seal") };
        match tool_messages(question).first() {
            None => calls("read_file", json!({"path": format!("references/{file}.md")})),
            Some(read) => says(read["content"].as_str().unwrap().lines().find(|line| line.starts_with(row)).unwrap()),
        }
    });
    reader.exits(0).says("2 of 2 passed");
}

#[test]
fn a_catalog_shows_names_and_descriptions_and_gives_precision_and_recall() {
    let queries =
        [("own a", true), ("own b", true), ("other c", true), ("none d", true), ("own e", false), ("other f", false)];
    let listed = queries.map(|(query, should)| json!({"query": query, "should_trigger": should}));
    let parted = |should| queries.iter().filter(|query| query.1 == should).map(|query| query.0).collect::<Vec<_>>();
    for set in [
        json!(listed),
        json!({"skill": "own", "queries": listed}),
        json!({"should_trigger": parted(true), "should_not_trigger": parted(false)}),
    ] {
        let dir = skills();
        std::fs::remove_dir_all(dir.path("own/tests")).unwrap();
        dir.write("own/evals/trigger-eval.json", serde_json::to_string_pretty(&set).unwrap());
        dir.viva("run own --dry-run").exits(2).says("--skill-mode catalog");
        let (questions, ran) = sit(&dir, "run own --skill-mode catalog --run-dir run", |question| {
            match question["prompt"].as_str().unwrap().split_once(' ').unwrap().0 {
                name if name != "none" && question["step"].is_null() => calls("load_skill", json!({"name": name})),
                _ => says("Here you are."),
            }
        });
        ran.exits(1).says("precision 67% (2 of 3), recall 50% (2 of 4)");
        let catalog = questions[0]["system_prompt"].as_str().unwrap();
        assert!(
            catalog.ends_with("- other: Use when: tents leak\n- own: Knows stoves.") && !catalog.contains("BODY"),
            "{catalog}"
        );
        assert!(tool_messages(&questions[1])[0]["content"].as_str().unwrap().ends_with("OWN-BODY"));
        assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "fail", "fail", "fail", "pass"]));
        let report = dir.report("run");
        assert_eq!(
            (&report[0]["triggers"]["precision"], &report[0]["triggers"]["recall"]),
            (&json!(0.6667), &json!(0.5))
        );
        assert_eq!(results(&report)[4]["trigger"], json!({"expected": false, "loaded": true}));
    }
}

#[test]
fn a_question_without_an_answer_is_no_true_negative() {
    let dir = skills();
    dir.suite("own", &[json!({"query": "a", "should_trigger": false})]);
    dir.write("own/SKILL.md", "---\ndescription: Knows stoves.\n---\n");
    sit(&dir, "run own --skill-mode catalog --max-steps 2 --run-dir run", |_| {
        calls("load_skill", json!({"name": "other"}))
    });
    assert_eq!(
        (dir.column("run", "verdict"), &dir.report("run")[0]["triggers"]),
        (json!(["unmeasured"]), &Value::Null)
    );
}

/// The verdict on `should_trigger: true`, for a bot that makes this one call.
fn triggered_by(dir: &Workdir, call: Value) -> Value {
    dir.write_lines("own/tests/fidelity.jsonl", &[json!({"q": "Why?", "should_trigger": true})]);
    let _ = std::fs::remove_dir_all(dir.path("run"));
    sit(dir, "run own --skill-mode catalog --run-dir run", |question| {
        if question["step"].is_null() { call.clone() } else { says("So.") }
    });
    dir.column("run", "verdict")[0].clone()
}

#[test]
fn only_a_load_of_this_very_skill_triggers_it() {
    let (dir, load) = (skills(), || calls("load_skill", json!({"name": "own"})));
    assert_eq!(triggered_by(&dir, load()), "pass");
    assert_eq!(triggered_by(&dir, calls("read_file", json!({"path": "skills/own/SKILL.md"}))), "fail");
    assert_eq!(triggered_by(&dir, calls("use_skill", json!({"name": "own"}))), "fail");

    dir.write("other/SKILL.md", "---\nname: own\ndescription: Tents.\n---\n");
    assert_eq!(triggered_by(&dir, load()), "undecided");
    dir.write("own/SKILL.md", "---\nname: older\ndescription: Stoves.\n---\n");
    assert_eq!(triggered_by(&dir, load()), "fail");
    dir.write("own/SKILL.md", "No front matter.");
    assert_eq!(triggered_by(&dir, load()), "undecided");
}

#[test]
fn a_description_is_read_beside_a_key_that_is_no_yaml() {
    for description in [">-\n  Knows\n  stoves.", "\"Knows stoves.\"", "Knows\n  stoves."] {
        let dir = skills();
        dir.write(
            "own/SKILL.md",
            format!("---\nname: own\ndescription: {description}\nargument-hint: [file] [mode]\n---\n"),
        );
        let (questions, _) = sit(&dir, "run own --skill-mode catalog", |_| says("So."));
        assert!(questions[0]["system_prompt"].as_str().unwrap().ends_with("- own: Knows stoves."), "{description}");
    }
}

#[test]
fn a_check_on_a_path_knows_its_other_spellings() {
    for path in ["./references/deep/a.txt", "own/references//deep/a.txt"] {
        let (dir, read) = (skills(), json!({"tool": "read_file", "params": {"path": "references/deep/a.txt"}}));
        dir.write_lines(
            "own/tests/fidelity.jsonl",
            &[json!({"q": "A?", "must_call": read}), json!({"q": "B?", "must_not_call": read})],
        );
        sit(&dir, "run own --skill-mode files --run-dir run", |question| {
            if question["step"].is_null() { calls("read_file", json!({"path": path})) } else { says("So.") }
        });
        assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail"]), "{path}");
    }
}

#[test]
fn answers_are_not_replayed_into_a_mode_that_they_were_not_given_in() {
    let dir = skills();
    dir.write_lines("own/tests/fidelity.jsonl", &[json!({"q": "Why?", "should_trigger": false})]);
    sit(&dir, "run own --run-dir inline", |_| says("So."));
    dir.viva("run own --skill-mode catalog --command cat --run-dir command");
    for transcript in ["inline", "inline/report.json", "command"] {
        dir.viva(&format!("run own --skill-mode catalog --replay {transcript}")).exits(2).says("could not fail");
    }
    sit(&dir, "run own --skill-mode catalog --run-dir catalog", |_| says("So."));
    dir.viva("run own --skill-mode catalog --replay catalog/report.json").exits(0);
}
