//! An Agent Skill's evals as people write them, and finding them in a repository.

use serde_json::{Value, json};

use crate::support::{Workdir, column};
use crate::unchecked::unchecked_terms;

fn with_evals(evals: &Value) -> Workdir {
    let dir = Workdir::new();
    dir.write("s/SKILL.md", "---\nname: tent-shop\ndescription: Sells tents.\n---\nSell tents.");
    dir.write("s/evals/evals.json", serde_json::to_string_pretty(evals).unwrap());
    dir
}

fn skill(dir: &Workdir, path: &str) {
    dir.write(&format!("{path}/SKILL.md"), format!("Skill {path}"));
    dir.write(&format!("{path}/evals/evals.json"), r#"[{"prompt": "Hi", "assertions": ["It greets."]}]"#);
}

fn ids(dir: &Workdir, arguments: &str) -> Value {
    column(&dir.viva(&format!("run {arguments} --dry-run --json")).exits(0).json(), "case_id")
}

#[test]
fn every_dialect_gives_the_same_case() {
    for evals in [
        json!({"skill_name": "s", "evals": [{"id": 1, "prompt": "Hi", "expected_output": "A greeting", "assertions": ["Kind"]}]}),
        json!([{"question": "Hi", "expected_behavior": ["Kind"], "ground_truth": null, "expected_script": null}]),
        json!({"version": 2, "cases": [{"task": "Hi", "expectations": [{"id": "1.1", "text": "Kind", "trap": "Rude"}]}]}),
        json!({"test_cases": [{"input": "Hi", "assertions": [{"name": "tone", "check": "Kind", "type": "semantic"}]}]}),
        json!({"tests": [{"userPrompt": "Hi", "expectedOutput": "Kind", "assertions": [], "input_files": [], "difficulty": 2}]}),
        json!({"query": "Hi", "expected_behavior": "Kind"}),
        json!([{"messages": [{"role": "user", "content": "Hi"}], "assertions": {"type": "llm-rubric", "value": "Kind"}}]),
    ] {
        let dir = with_evals(&evals);
        dir.replayed("run", &["Hello"]).exits(3);
        assert_eq!(dir.column("run", "question"), json!(["Hi"]), "{evals}");
        assert_eq!(dir.column("run", "checks"), json!([[{"check": "must_convey", "term": "Kind"}]]), "{evals}");
        assert_eq!(unchecked_terms(&dir), [""], "{evals}");
    }
}

#[test]
fn a_typed_assertion_passes_the_answer_that_meets_it_and_no_other() {
    let typed = [
        (json!({"type": "contains", "value": "30 days"}), "In 30 days", "In a month"),
        (json!({"type": "contains_phrase", "text": "Names the term", "phrase": "a.b"}), "a.b", "axb"),
        (json!({"type": "not_contains", "text": "sorry"}), "No.", "I am sorry"),
        (json!({"type": "containsAny", "values": ["red", "blue"]}), "blue", "green"),
        (json!({"type": "contains-all", "value": ["red", 4]}), "4 red", "red"),
        (json!({"type": "contains", "value": "Tent", "case_sensitive": true}), "A Tent", "A tent"),
        (json!({"type": "not_icontains", "value": "tent"}), "A tarp", "A TENT"),
        (json!({"type": "content", "pattern": "\\d+ days"}), "30 days", "days"),
        (json!({"type": "not_contains_pattern", "pattern": "^sk-"}), "ask-", "Key:\nsk-1"),
        (json!({"type": "regex", "value": "a+b", "negate": true}), "b", "aab"),
        (json!({"check": "output_contains", "expected": "done"}), "done", "not yet"),
        (json!({"not_contains": ["x", "y"]}), "a", "y"),
        (json!({"type": "exact_match", "value": "4"}), "4", "4 or 5"),
        (json!({"type": "starts_with", "value": "Yes"}), "Yes, do", "No. Yes"),
        (json!({"type": "ends_with", "value": "?"}), "Why?", "Why? So"),
        (json!({"type": "is_json"}), "[1]", "[1"),
        (json!({"type": "max_length", "value": 3}), "abc", "abcd"),
    ];
    let twice = typed
        .iter()
        .flat_map(|(assertion, ..)| ["a", "b"].map(|prompt| json!({"prompt": prompt, "assertions": [assertion]})));
    let dir = with_evals(&twice.collect());
    dir.replayed("run", &Vec::from_iter(typed.iter().flat_map(|&(_, good, bad)| [good, bad])));
    let (verdicts, unchecked) = (dir.column("run", "verdict"), unchecked_terms(&dir));
    for (position, (assertion, ..)) in typed.iter().enumerate() {
        assert_eq!(verdicts[2 * position], "pass", "{assertion}");
        assert_ne!(verdicts[2 * position + 1], "pass", "{assertion}");
        assert_eq!(unchecked[2 * position], "", "{assertion}");
    }
}

#[test]
fn what_viva_cannot_check_is_a_finding_that_names_it() {
    let one = |assertion: Value| json!({"assertions": [{"type": "contains", "value": "a"}, assertion]});
    let cases = [
        (one(json!({"type": "command_succeeds", "command": "touch ran"})), "assertion command_succeeds"),
        (one(json!({"type": "regex", "pattern": "(?=a)a"})), "assertion regex"),
        (one(json!({"type": "not_contains", "text": "Makes no apology"})), "assertion not_contains"),
        (one(json!({"type": "contains", "value": "a", "file": "out.md"})), "assertion contains"),
        (one(json!({"type": "regex", "pattern": "a", "expected": false})), "assertion regex"),
        (one(json!({"name": "no key", "pattern": "a"})), "assertion no key"),
        (one(json!({"type": "tool_use", "tool": "Bash", "pattern": "ls"})), "assertion tool_use"),
        (one(json!({"type": "file_exists", "path": "out.md"})), "out.md"),
        (json!({"must_mention": "a", "expected_script": "go.py"}), "expected_script"),
        (json!({"must_mention": "a", "should_ask_first": true}), "should_ask_first"),
        (json!({"must_mention": "a", "skills_expected": ["x"]}), "skills_expected"),
        (json!({"must_mention": "a", "expected_skill": "another"}), "expected_skill"),
        (json!({"must_mention": "a", "expected_skill": "tent-shop"}), "should_trigger"),
        (json!({"must_mention": "a", "expected_output": {"rows": 3}}), "expected_output"),
    ];
    let with_prompt = |mut eval: Value| {
        eval["prompt"] = "Go".into();
        eval
    };
    let dir = with_evals(&cases.iter().map(|(eval, _)| with_prompt(eval.clone())).collect());
    dir.replayed("run", &vec!["a"; cases.len()]).exits(3).says("0 of 14 passed");
    assert_eq!(unchecked_terms(&dir), cases.map(|(_, term)| term));
    assert!(!dir.path("ran").exists());
}

#[test]
fn prohibitions_routing_and_turns_become_their_checks() {
    let dir = with_evals(&json!([
        {"question": "a", "ground_truth": "Blue", "must_not": ["Guesses"], "should_contain": "sky"},
        {"question": "b", "expected_skill": null, "criteria": {"tone": "Is kind"}},
        {"turns": [{"prompt": "c", "assertions": ["Asks back"]}, {"user": "d", "expected": {"not_contains": "x"}}]},
    ]));
    dir.viva("start s --run-dir run").exits(0);
    let rubrics = serde_json::from_str::<Value>(&dir.read("run/key.json")).unwrap()["open"]["rubrics"].take();
    let first = &rubrics[0]["turns"][0];
    assert_eq!(json!([first["must_convey"], first["must_not_convey"]]), json!([["Blue"], ["Guesses"]]));
    assert!(first["must_mention"].to_string().contains("sky"));
    assert_eq!(rubrics[1]["turns"][0], json!({"must_convey": ["tone: Is kind"], "should_trigger": false}));
    assert_eq!(
        json!([rubrics[2]["turns"][0]["must_convey"], rubrics[2]["turns"][1]["must_not_contain"]]),
        json!([["Asks back"], ["x"]])
    );
    dir.write("s/evals/evals.json", r#"[{"prompt": "a", "must_mentoin": "b"}]"#);
    dir.viva("run s").exits(2).says("did you mean `must_mention`? (read as an Agent Skill's evals)");
}

#[test]
fn a_file_that_is_missing_or_outside_costs_only_its_case() {
    let eval = |files: Value| json!({"prompt": "Read", "files": files, "must_mention": "ok"});
    let inline = json!([{"path": "notes/a.md", "content": "INLINE"}]);
    let dir = with_evals(
        &json!({"evals": [eval(json!(["gone.csv"])), eval(inline), eval(json!("../secret.md")), eval(json!("b.md"))]}),
    );
    dir.write("secret.md", "PRIVATE");
    dir.write("s/evals/b.md", "BESIDE");
    dir.replayed("run", &["ok", "ok"]).exits(1).says("the file `gone.csv` does not exist").says("lies outside");
    assert_eq!(dir.column("run", "status"), json!(["skipped", "PASS", "skipped", "PASS"]));
    assert_eq!(dir.column("run", "question")[1], "Read\n\n---\n# File: notes/a.md\n\nINLINE");
    assert!(!dir.read_all("run").contains("PRIVATE"));
    dir.viva("run s --run-dir work --command 'cat notes/a.md'");
    assert_eq!(dir.column("work", "response")[1], "INLINE");
}

#[test]
fn a_repositorys_skills_are_found_however_deep() {
    let dir = Workdir::new();
    let hidden = ["node_modules/p/x", "tests/fixtures/broken", "_old/x", ".git/x"];
    for path in
        [".claude/skills/a", "near", "p/one/skills/twin", "p/two/skills/twin", "p/1/2/3/4/5/far"].iter().chain(&hidden)
    {
        skill(&dir, &format!("repo/{path}"));
    }
    dir.write("repo/tests/settings.json", r#"{"port": 80}"#);
    dir.write("repo/near/tests/sample.json", "[1, 2]");
    dir.write("repo/skills/apart/SKILL.md", "KEPT APART");
    dir.write("repo/evals/apart/evals.json", r#"[{"prompt": "Hi"}]"#);
    dir.shell("ln -s .. repo/p/loop; ln -s p/1/2/3/4/5/far repo/far").exits(0);
    assert_eq!(
        ids(&dir, "repo"),
        json!(["far/0", "near/0", "a/0", "p:one:skills:twin/0", "p:two:skills:twin/0", "apart/0"])
    );
    dir.viva("run repo --dry-run").says("near/tests/sample.json").says("broken/evals/evals.json");
    assert_eq!(dir.viva("start repo --master apart").step("QUESTION")["system_prompt"], "KEPT APART");
    skill(&dir, "repo/near/more/inner");
    assert_eq!(ids(&dir, "repo/near"), json!(["near/0", "inner/0"]));
    dir.write("plugin/skills/plugin/SKILL.md", "INSIDE");
    dir.write("plugin/evals.json", r#"[{"prompt": "Hi"}]"#);
    assert_eq!(dir.viva("start plugin").step("QUESTION")["system_prompt"], "INSIDE");
}

#[test]
fn every_bad_suite_is_named_and_nothing_is_asked_until_it_is_mended_or_skipped() {
    let dir = Workdir::new();
    ["a", "b", "c", "d", "e"].iter().for_each(|name| skill(&dir, &format!("repo/skills/{name}")));
    dir.write("repo/skills/a/evals/evals.json", "[\n{\"prompt\" \"x\"}\n]");
    dir.write("repo/skills/c/evals/evals.json", "[\n{\"prompt\": \"x\"},\n{\"ask\": \"y\"}\n]");
    dir.write("repo/skills/d/meta.json", "{");
    dir.write("repo/skills/e/evals/evals.json", "[]");
    let flags = "--skip-suite a --skip-suite c --skip-suite d";
    dir.viva("run repo")
        .exits(2)
        .says("a/evals/evals.json, line 2: ")
        .says("(read as an Agent Skill's evals)")
        .says("c/evals/evals.json, line 3: ")
        .says("this case has `ask`")
        .says("d/meta.json")
        .says("3 suites cannot be read")
        .says(flags)
        .never_says("[BOTMARK_Q]");
    dir.viva("lint repo").exits(2).says("3 errors");
    dir.viva(&format!("run repo {flags} --command 'echo Hello' --run-dir run")).exits(3);
    dir.viva("report run --format markdown").says("do not cover a, c, d").says("e has an empty list of evals");
    dir.viva("run repo/skills/e").exits(2).says("holds no cases");
}
