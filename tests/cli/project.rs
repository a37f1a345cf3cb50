//! `init`, `lint` and `viva.toml`.

use serde_json::json;

use crate::support::server::{Response, Server};
use crate::support::{Workdir, shell_bot};

#[test]
fn init_writes_a_suite_that_passes_and_lints_clean() {
    let dir = Workdir::new();
    let advice = dir.viva("init 'my skill'").exits(0).stdout;
    dir.shell(advice.lines().find(|line| line.contains("--bot")).unwrap()).exits(0).says("3 of 3 passed");
    dir.viva("lint 'my skill'").exits(0);
}

#[test]
fn init_adds_tests_to_a_skill_and_touches_nothing() {
    let dir = Workdir::new();
    dir.write("skill/SKILL.md", "Mine.");
    dir.viva("init skill").exits(0);
    dir.viva("lint skill").exits(0).says("3 cases");
    dir.write("skill/tests/fidelity.jsonl", r#"{"q": "Edited."}"#);
    dir.viva("init skill").exits(0).says("left as it is");
    assert_eq!(
        dir.shell("cat skill/SKILL.md skill/tests/*; ls skill").stdout,
        "Mine.{\"q\": \"Edited.\"}SKILL.md\nmeta.json\ntests\n"
    );
}

#[test]
fn lint_gives_each_problem_with_its_line() {
    let dir = Workdir::new();
    let mut cases = vec![
        json!({"q": "one", "must_mention": "tent", "dificulty_lvl": 1}),
        json!({"q": "one ", "must_mention": "tent"}),
        json!({"q": "three"}),
        json!({"q": "four", "must_mention": "tent", "must_not_contain": "ten"}),
        json!({"q": "the best?", "must_mention": "tent", "must_not_contain": "best"}),
        json!({"q": "six", "must_cite": ["T1n1", "T02n0002"]}),
        json!({"q": "seven", "must_mention": ["tarp", ["tarp", "Tent"]]}),
    ];
    dir.suite("s", &cases);
    dir.write("s/SKILL.md", "You sell tents.");
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    let linted = dir.viva("lint s").exits(1).says("did you mean `difficulty`").stdout;
    let rules: Vec<String> = linted
        .lines()
        .filter_map(|line| Some(line.strip_prefix("s/tests/fidelity.jsonl:")?.split(':').take(2).collect()))
        .collect();
    let expected = [
        "1 unknown-key",
        "2 duplicate",
        "3 any-answer-passes",
        "4 required-and-forbidden",
        "5 forbidden-in-question",
        "6 undeclared-citation",
        "7 term-not-in-material",
    ];
    assert_eq!(rules, expected);

    cases.push(json!({"q": "eight", "must_mentoin": "tent"}));
    dir.write_lines("s/tests/fidelity.jsonl", &cases);
    dir.viva("lint s").exits(2).says(":8: error: ").says("1 error, 7 warnings");
}

#[test]
fn viva_toml_gives_defaults_and_flags_win() {
    let dir = Workdir::with_cases(2);
    dir.write("bot.sh", shell_bot("[ $n = 0 ] && answer=no"));
    dir.write("viva.toml", "\u{feff}paths = ['s']\r\nbot = 'sh bot.sh'\r\nmin-pass = [50, { fidelity = 40 }]\r\nallow_undecided = false\r\n");
    dir.viva("run").exits(0).says("fidelity=40%");
    dir.viva("gate").exits(0);
    dir.viva("gate --min-pass 60").exits(1);
    dir.viva("run --pipe").exits(75);
    for (text, complaint) in [
        ("\nmodle = 'm'", "line 2: `modle` is not a setting; did you mean `model`"),
        ("timeout = 'soon'", "line 1"),
        ("[run", "line 1"),
    ] {
        dir.write("viva.toml", text);
        dir.viva("run s").exits(2).says("viva.toml").says(complaint);
    }
}

#[test]
fn a_projects_model_gives_way_to_another_candidate() {
    let server = Server::start(Response::right);
    let dir = Workdir::with_cases(1).env("GEMINI_API_KEY", "test-key-0123");
    dir.write("viva.toml", format!("provider = 'openai'\nmodel = 'm'\nbase_url = '{}'\nconcurrency = 2\n", server.url));
    dir.viva("run s").exits(0);
    dir.replayed("run", &["a0."]).exits(0);
    dir.viva("run s --provider gemini").exits(2).says("no default model");
    assert_eq!(server.count(), 1);
}

#[test]
fn viva_toml_takes_a_value_as_its_flag_would() {
    let dir = Workdir::with_cases(2);
    dir.write(
        "viva.toml",
        "paths = 's'\nmax_tests = '1'\nrepeat = 2\ntimeout = '7'\nmin_pass = {fidelity = 40}\nmin_case_pass = 5",
    );
    let suspended = dir.viva("run").exits(75).says(r#""total_questions":2"#);
    assert!(suspended.next_command().ends_with("--timeout 7 --min-pass 'fidelity=40%' --min-case-pass '5%'"));
    for (text, complaint) in
        [("\nwindow = 0", "line 2"), ("min_pass = 0.9", "not a fraction"), ("bot = 'a'\nreplay = 'b'", "more than one")]
    {
        dir.write("viva.toml", text);
        dir.viva("run s").exits(2).says(complaint);
        dir.viva("lint s").never_says(complaint);
    }
}
