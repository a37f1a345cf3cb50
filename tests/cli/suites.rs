use serde_json::json;

use crate::support::{Workdir, column};

#[test]
fn the_system_prompt_is_the_skill_then_references_then_sources() {
    let dir = Workdir::with_cases(1);
    dir.write("s/SKILL.md", "\u{feff}skill\r\n");
    for (name, text) in [
        ("references/b.md", "B"),
        ("references/a.md", "A"),
        ("references/x.txt", "X"),
        ("sources/INDEX.md", "I"),
        ("sources/c.md", "C"),
    ] {
        dir.write(&format!("s/{name}"), text);
    }
    dir.write("other.md", "other");
    let prompt = |flags: &str| dir.viva(&format!("start s {flags}")).step("QUESTION")["system_prompt"].clone();
    assert_eq!(prompt(""), "skill\n\n\n\n---\n# a\n\nA\n\n\n---\n# b\n\nB\n\n\n---\n# Source: c\n\nC");
    assert_eq!(prompt("--system other.md"), "other");
    assert_eq!(prompt("--no-skill"), "");
}

#[test]
fn max_tests_keeps_the_easiest_and_renumbers_the_index_but_not_the_id() {
    let dir = Workdir::new();
    let cases = ["advanced", "odd", "basic", "intermediate"]
        .map(|difficulty| json!({"q": difficulty, "difficulty": difficulty}));
    dir.suite("s", &cases);
    let listed = dir.viva("run s --max-tests 3 --dry-run --json").exits(0).json();
    assert_eq!(column(&listed, "case_id"), json!(["s/2", "s/1", "s/3"]));
    assert_eq!(column(&listed, "index"), json!([0, 1, 2]));
    assert!(!dir.path(".viva").exists());
}

#[test]
fn master_chooses_suites_by_either_name() {
    let dir = Workdir::new();
    ["all/master-a", "all/b", "all/c"].iter().for_each(|name| dir.numbered_suite(name, 1));
    let listed = dir.viva("run all --master a --master b/ --dry-run --json").json();
    assert_eq!(column(&listed, "case_id"), json!(["b/0", "master-a/0"]));
    dir.viva("run all --master z").exits(2).says("choose from: b, c, master-a");
    dir.viva("run all all/b").exits(2).says("a second suite `b`");
}

#[test]
fn a_fault_in_the_last_suite_is_found_before_the_first_question() {
    let dir = Workdir::new();
    dir.numbered_suite("all/a", 1);
    for (line, complaint) in [
        ("{\"q\": \"x\"", "EOF while parsing"),
        ("[1]", "expected a JSON object"),
        (r#"{"q": " "}"#, "expected a non-empty string q"),
        (r#"{"q": "x", "must_mention": null}"#, "`must_mention` holds null"),
        (r#"{"q": "x", "must_cite": [3]}"#, "put the text in quotes"),
        (r#"{"q": "x", "must_not_contain": [""]}"#, "empty term"),
        (r#"{"q": "x", "must_mention": "a", "must_mention": "b"}"#, "given twice"),
        (r#"{"q": "x", "must_mentoin": "a"}"#, "did you mean `must_mention`"),
        (r#"{"q": "x", "MustNotContain": "a"}"#, "did you mean `must_not_contain`"),
        (r#"{"q": "x", "must_contain": "a"}"#, "did you mean `must_mention`"),
        (r#"{"q": "x", "timeout_s": -1}"#, "seconds above 0"),
        (r#"{"q": "x", "must_match": "(open"}"#, "not a usable regular expression"),
        (r#"{"q": "x", "json_schema": {"type": "nothing"}}"#, "not a usable JSON Schema"),
        (r#"{"q": "x", "json_schema": {"$ref": "other.json"}}"#, "not a usable JSON Schema"),
        (
            &format!(
                r#"{{"q": "x", "json_schema": {{"$ref": "file://{}"}}}}"#,
                crate::support::repo("schemas/owner.json")
            ),
            "not a usable JSON Schema",
        ),
        (r#"{"q": "x", "must_call": "t"}"#, "not offered"),
        (r#"{"q": "x", "turns": ["y"]}"#, "both `q` and `turns`"),
        (&format!(r#"{{"q": "x", "deep": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)), "recursion limit"),
    ] {
        dir.write("all/z/tests/fidelity.jsonl", format!("{{\"q\": \"fine\"}}\n\n{line}\n"));
        dir.viva("run all")
            .exits(2)
            .says("z/tests/fidelity.jsonl, line 3: ")
            .says(complaint)
            .says("fix: ")
            .never_says("[BOTMARK_Q]");
    }
    dir.numbered_suite("all/z", 1);
    dir.write("all/z/meta.json", "{\n  \"sources\": [T01]\n}");
    dir.viva("run all").exits(2).says("meta.json, line 2");
    dir.write("all/z/meta.json", r#"{"citation": {"presets": ["rfc"]}}"#);
    dir.viva("run all").exits(2).says("write `citations`");
}

#[test]
fn other_keys_are_kept_as_tags() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "x", "must_mention": "y", "topic": "tents", "mustard": true}), "y")]).exits(0);
    assert_eq!(dir.column("run", "tags")[0], json!({"topic": "tents", "mustard": true}));
}

#[test]
fn a_meta_skill_finds_its_siblings_sources_however_it_is_named() {
    let dir = Workdir::new();
    dir.suite("all/guide", &[json!({"q": "?", "must_recommend_existing_master": true})]);
    dir.write("all/guide/SKILL.md", "---\nkind: meta-skill\n---");
    dir.write("all/master-one/meta.json", r#"{"name": "甲大师", "sources": [{"id": "T01n0001"}]}"#);
    dir.write("replies", "[BOTMARK_A] 问甲。【T01n0001】【T02n0002】\n");
    for command in [
        "viva run all/guide/",
        "viva run all --master guide",
        "cd all/guide && viva run .",
        "viva run all/guide/tests/fidelity.jsonl",
    ] {
        let report =
            dir.shell(&format!("{command} --json --replay '{}'", dir.path("replies").display())).exits(1).json();
        assert_eq!(column(&report, "case_id"), json!(["guide/0"]), "{command}");
        assert_eq!(
            column(&report, "findings")[0]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| &finding["term"])
                .collect::<Vec<_>>(),
            ["T02n0002"]
        );
    }
}

#[test]
fn a_suite_cannot_pull_in_files_from_outside() {
    for script in [
        "mkdir all/s/references; ln -s ../../../secret.md all/s/references/a.md",
        "ln -s ../.. all/s/sources",
        "ln -sf ../../secret.md all/s/SKILL.md",
        r#"echo '{"q": "x", "files": "../../secret.md"}' > all/s/tests/more.jsonl"#,
        r#"echo "{\"q\": \"x\", \"files\": \"$PWD/secret.md\"}" > all/s/tests/more.jsonl"#,
    ] {
        let dir = Workdir::new();
        dir.numbered_suite("all/s", 1);
        dir.write("secret.md", "PRIVATE");
        dir.shell(script).exits(0);
        for path in ["all", "all/s"] {
            dir.viva(&format!("run {path}")).exits(2).says("leads outside").never_says("PRIVATE");
        }
    }
}

#[test]
fn skills_side_by_side_may_share_a_file() {
    let dir = Workdir::new();
    ["all/a", "all/b"].iter().for_each(|name| dir.numbered_suite(name, 1));
    dir.shell("mkdir all/a/references; ln -s ../../b/SKILL.md all/a/references/b.md").exits(0);
    dir.viva("start all/a").says("You are all/b.");
}

#[test]
fn a_file_past_the_limit_and_a_named_pipe_are_refused_unread() {
    let dir = Workdir::with_cases(1);
    std::fs::File::create(dir.path("s/SKILL.md")).unwrap().set_len(65 << 20).unwrap();
    dir.viva("run s").exits(2).says("limit of 64 MiB");
    dir.shell("rm s/SKILL.md; mkfifo s/SKILL.md; viva run s").exits(2).says("not a regular file");
}

#[test]
fn an_agent_skills_evals_become_statements_with_their_files() {
    let dir = Workdir::new();
    dir.write("skill/SKILL.md", "Sums columns.");
    dir.write("skill/evals/files/a.csv", "n\n1\n2\n");
    let evals = [
        json!({"id": 1, "prompt": "Sum it.", "expected_output": "3", "files": ["evals/files/a.csv"], "assertions": ["It says 3", {"text": "It is brief"}]}),
        json!({"id": 2, "prompt": "Hello", "expected_output": "A greeting", "files": [], "expectations": []}),
    ];
    dir.write("skill/evals/evals.json", json!({"skill_name": "skill", "evals": evals}).to_string());
    let ran = dir.fed("run skill --run-dir run", "[BOTMARK_A] 3\n[BOTMARK_A] Hi\n").exits(3);
    assert_eq!(ran.tagged("[BOTMARK_Q]")[0]["prompt"], "Sum it.\n\n---\n# File: evals/files/a.csv\n\nn\n1\n2\n");
    assert_eq!(dir.column("run", "unverified_mentions"), json!([["It says 3", "It is brief"], ["A greeting"]]));
    dir.shell("rm skill/evals/files/a.csv; viva run skill --dry-run")
        .exits(0)
        .says("`evals/files/a.csv` does not exist");
    dir.suite("s", &[json!({"q": "x", "files": "gone.csv"})]);
    dir.viva("run s").exits(2).says("gone.csv");
}
