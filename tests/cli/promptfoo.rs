//! promptfoo configs, run as they are.

use serde_json::{Value, json};

use crate::rulings::ruling;
use crate::support::{Ran, Workdir, reply, repo, results};

fn with(files: &[(&str, &str)]) -> Workdir {
    let dir = Workdir::new();
    files.iter().for_each(|(name, text)| dir.write(&format!("s/{name}"), text));
    dir
}

fn config(text: &str) -> Workdir {
    with(&[("promptfooconfig.yaml", text)])
}

/// Runs `s` with a candidate that repeats each question.
fn echoed(dir: &Workdir) -> Ran {
    dir.viva("run s --command cat --run-dir run")
}

fn findings(dir: &Workdir, case: usize) -> Vec<String> {
    let shown = |finding: &Value| ["state", "kind", "term"].map(|key| finding[key].as_str().unwrap()).join(" ");
    dir.column("run", "findings")[case].as_array().unwrap().iter().map(shown).collect()
}

#[test]
fn assertions_mean_what_they_mean_in_promptfoo() {
    let (dir, config) = (Workdir::new(), repo("tests/promptfoo"));
    let cases = results(&dir.viva(&format!("run {config} --command cat --json")).json());
    let filled =
        r#"templates: 2 short [{"a":1,"length":"short"},2] [object Object],2 true 2  true full A=1LENGTH=short"#;
    assert_eq!(cases.last().unwrap()["question"], filled);
    for round in 0..5 {
        let nth = |case: &Value| round % case["tags"]["tag_answers"].as_array().unwrap().len();
        let answer = |case: &Value| reply(&json!({"content": case["tags"]["tag_answers"][nth(case)]}));
        dir.write("answers.txt", cases.iter().map(answer).collect::<String>());
        for case in results(&dir.viva(&format!("run {config} --replay answers.txt --json")).json()) {
            let passes = case["tags"]["verdicts"].as_str().unwrap()[nth(&case)..].starts_with('P');
            let expected = if passes { ["pass", "PASS"] } else { ["fail", "FAIL"] };
            assert_eq!([&case["verdict"], &case["status"]], expected, "{case:#}");
        }
    }
}

#[test]
fn tests_come_from_files_lists_and_scenarios_and_run_under_each_prompt() {
    let dir = with(&[
        (
            "promptfooconfig.yaml",
            "prompts: file://prompts.txt
defaultTest: {vars: {who: file://who.txt}, assert: [{type: contains, value: Ann}]}
tests: [file://tests/*.yaml, more.jsonl, {vars: {x: [d, e]}}]
scenarios: [{config: [{vars: {x: f}}], tests: [{vars: {who: 'Bo{{x}}'}}]}]",
        ),
        ("prompts.txt", "{{who}} {{x}}\n---\n{{x}}!\n"),
        ("who.txt", "Ann\n"),
        ("tests/a.yaml", "- vars: {x: a}\n  assert: [{type: equals, value: file://want.txt}]"),
        ("want.txt", "Ann a"),
        ("more.jsonl", r#"{"vars": {"x": "b"}, "options": {"suffix": "?"}}"#),
    ]);
    echoed(&dir).exits(1).never_says("left out");
    assert_eq!(
        dir.column("run", "question"),
        json!(["Ann a", "Ann b?", "Ann d", "Ann e", "Bof f", "a!", "b!?", "d!", "e!", "f!"])
    );
    let verdicts = dir.column("run", "verdict");
    assert_eq!(verdicts.as_array().unwrap()[..6], ["pass", "pass", "pass", "pass", "fail", "fail"]);
    assert_eq!(dir.column("run", "test_type")[5], "prompt 2");
}

#[test]
fn a_table_gives_variables_expectations_and_tags_however_it_was_saved() {
    let table = "x,__expected1,__expected2,__metadata:topic\nred,icontains: RED,red,a\nb,\"not-contains-any: a,b\",,\nc,fn:true,grade: Is {{x}}.,\n";
    for saved in [table.to_owned(), format!("Tests;;;\n;;;\n{}", table.replace(',', ";").replace("a;b", "a,b"))] {
        let dir = with(&[("promptfooconfig.yaml", "prompts: ['{{x}}']\ntests: t.csv"), ("t.csv", &saved)]);
        echoed(&dir).exits(1);
        assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail", "undecided"]));
        assert_eq!(findings(&dir, 2), ["open convey Is c.", "open unchecked javascript"]);
        assert_eq!(dir.column("run", "tags")[0]["topic"], "a");
    }
}

#[test]
fn a_chat_prompt_is_a_system_text_a_history_and_a_question() {
    let chat = r#"[{"role": "system", "content": "Be {{x}}."}, {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Say {{x}}"}]"#;
    let dir = with(&[("eval.yml", "prompts: [chat.json]\ntests: [{vars: {x: '\"odd\"'}}]"), ("chat.json", chat)]);
    let asked = dir.viva("start s/eval.yml").step("QUESTION");
    assert_eq!(
        [&asked["system_prompt"], &asked["history"][1]["content"], &asked["prompt"]],
        ["Be \"odd\".", "Yes?", "Say \"odd\""]
    );
}

#[test]
fn a_conversation_is_asked_again_up_to_each_of_its_tests() {
    let chat = r#"[{% for c in _conversation %}{"role": "user", "content": {{c.input | dump}} },
        {"role": "assistant", "content": {{c.output | dump}} },{% endfor %}{"role": "user", "content": "{{x}}"}]"#;
    let tests = "prompts: [chat.json]\ntests: [{vars: {x: [a, b]}, assert: [{type: equals, value: b}]}]";
    let dir = with(&[("promptfooconfig.yaml", tests), ("chat.json", chat)]);
    echoed(&dir).exits(1);
    assert_eq!(dir.column("run", "verdict"), json!(["fail", "pass"]));
    let turns = &dir.column("run", "turns")[1];
    assert_eq!([&turns[0]["response"], &turns[1]["question"]], ["a", "b"]);
}

#[test]
fn what_viva_cannot_run_is_named_and_never_passes() {
    let dir = config(
        "prompts: [a]
tests:
  - assert: [{type: contains, value: a}, {type: python, value: 'True'}, {type: similar, value: a}, {type: containsAny}]
  - {options: {transform: output.trim()}, assert: [{type: contains, value: a}]}
  - {threshold: 0.1, assert: [{type: contains, value: a}, {type: javascript, value: 'true'}]}
  - {assert: [{type: not-contains, value: '{{typo}}'}, {type: equals, value: 'file://x.js'}, {value: a}]}
  - {assert: [{type: contains, value: a}], asserts: [{type: contains, value: b}]}
  - {assert: [{type: latency, threshold: 9000}]}
  - {description: nothing}",
    );
    dir.replayed("run", &["a"; 7]).exits(3).says("needs Python").says("`transform`");
    assert_eq!(dir.column("run", "verdict"), json!(["undecided"; 7].as_slice()));
    assert_eq!(findings(&dir, 0), ["python", "similar", "containsAny"].map(|term| format!("open unchecked {term}")));
    assert_eq!(findings(&dir, 3).len(), 3);
    assert_eq!(dir.viva("run s --command cat --json").json()[0]["results"][5]["verdict"], "pass");
}

#[test]
fn a_ruling_on_a_rubric_counts_towards_the_threshold() {
    let rubrics = "[{type: contains, value: z}, {type: llm-rubric, value: Is kind}]";
    for (decision, verdict) in [("met", "pass"), ("unmet", "fail")] {
        let dir = config(&format!("prompts: [a]\ntests: [{{threshold: 0.5, assert: {rubrics}}}]"));
        echoed(&dir).exits(3);
        dir.write_lines("rulings.jsonl", &[ruling(0, "convey", "Is kind", decision, "a")]);
        dir.viva("rule run rulings.jsonl");
        assert_eq!(dir.column("run", "verdict"), json!([verdict]));
    }
}

#[test]
fn a_config_runs_nothing_and_reaches_nothing_outside_its_folder() {
    let dir = config(
        "providers:
  - 'exec: touch ran'
  - {id: 'openai:chat:m1', config: {temperature: 0, apiBaseUrl: 'http://inner.invalid', apiKey: sk-own}}
prompts: ['{{x}}']
tests:
  - vars: {x: fine, unused: '{{env.TOKEN}}'}
  - vars: {x: '{{y}}', y: '{{env.TOKEN}}'}
  - vars: {x: 'file://../outside.txt'}
  - vars: {x: 'file://.env'}
  - vars: {x: 'file://link.txt'}
  - vars: {x: 'file://../*.txt'}
  - file://make.py:tests
  - https://inner.invalid/tests.csv
  - vars: {x: '{% include \"../outside.txt\" %}'}",
    )
    .env("TOKEN", "classified");
    ["outside.txt", "s/.env"].iter().for_each(|name| dir.write(name, "classified"));
    std::os::unix::fs::symlink(dir.path("outside.txt"), dir.path("s/link.txt")).unwrap();
    let ran = echoed(&dir).says("--provider openai --model m1 --base-url URL --temperature 0");
    ran.never_says("inner.invalid").never_says("sk-own").never_says("touch");
    let statuses = dir.column("run", "status");
    assert_eq!(statuses[0], "PASS");
    assert_eq!(statuses.as_array().unwrap()[1..8], ["skipped"; 7]);
    assert!(!dir.read_all("run").contains("classified") && !dir.path("ran").exists() && !dir.path("s/ran").exists());
}

#[test]
fn a_config_that_cannot_be_read_gets_its_place_and_a_fix() {
    let laughs: String = (1..30).map(|n| format!("a{n}: [{{$ref: '#/a{0}'}}, {{$ref: '#/a{0}'}}]\n", n + 1)).collect();
    for (text, complaint) in [
        ("prompts: [a]\ntests:\n  - vars: {}\n  - file://gone.csv", "line 4: the file `gone.csv` does not exist"),
        ("prompts: [a]\ntests: bad.jsonl", "bad.jsonl, line 2:"),
        ("prompts: [a]\ntests:\n  - vars: 3", "line 3: `vars` holds 3"),
        ("prompts: [a\ntests: b: c", "line 2:"),
        ("prompts: make.js\n", "line 1: has no test that can be asked: its prompt is made by code"),
        ("prompts: [a]\nredteam: {plugins: [pii]}", "line 2: has a `redteam`"),
        ("prompts: [a]\ntests: [{prompts: [b]}]", "none of that name"),
        (&format!("prompts: [a]\na30: x\n{laughs}"), "past"),
    ] {
        let dir = with(&[("promptfooconfig.yaml", text), ("bad.jsonl", "{}\n{")]);
        dir.viva("run s --dry-run").exits(2).says(complaint).says("a promptfoo config").says("fix:");
    }
}

#[test]
fn a_folder_with_fixtures_of_its_own_keeps_them_beside_a_config() {
    let config = "prompts: [hi]\ntests: [{assert: [{type: contains, value: hi}]}]";
    let dir = with(&[("promptfooconfig.yaml", config), ("tests/cases.yaml", "- {q: own, must_mention: own}")]);
    echoed(&dir).exits(0).says("not read, unless you name them");
    assert_eq!(dir.column("run", "question"), json!(["own"]));
}

#[test]
fn what_a_rubric_has_beside_its_words_is_named_in_the_report() {
    let dir =
        config("prompts: Hi\ntests: [{assert: [{type: llm-rubric, value: Kind., threshold: 0.9, rubricPrompt: X}]}]");
    echoed(&dir).exits(3);
    dir.viva("report run").says("a rubric's `threshold` is not used").says("a `rubricPrompt` is not used");
}

#[test]
fn configs_are_found_however_deep_unless_the_folder_has_other_cases() {
    let text = "prompts: Hi\ntests: [{assert: [{type: contains, value: Hi}]}]";
    let places = ["near", "apps/a/evals", "apps/b/evals", "tests/smoke", "node_modules/x/y"];
    let dir = Workdir::new();
    places.iter().for_each(|place| dir.write(&format!("s/{place}/promptfooconfig.yaml"), text));
    echoed(&dir).exits(0).never_says("left out");
    assert_eq!(dir.column("run", "case_id"), json!(["near/0", "apps:a:evals/0", "apps:b:evals/0", "smoke/0"]));

    dir.write("s/skills/x/SKILL.md", "Be kind.");
    dir.write("s/skills/x/evals/evals.json", r#"[{"prompt": "Hi", "assertions": ["It greets."]}]"#);
    let ran = dir.viva("run s --dry-run --json").exits(0).says("not read, unless you name them: s/apps/a/evals");
    assert_eq!(results(&ran.json()).len(), 2);
}
