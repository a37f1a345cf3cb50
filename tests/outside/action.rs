//! The GitHub Action's script, given what a runner gives it.

use crate::support::{Ran, Workdir, repo};

pub const TESTS: &[(&str, fn())] = &[
    ("it_exits_by_the_gates_and_writes_the_summary", gates),
    ("several_runs_are_summed_up_by_their_comparison", matrix),
    ("its_inputs_are_words_and_never_shell_text", words),
    ("a_refused_run_shows_no_earlier_report", refused),
    ("a_run_without_a_candidate_is_suspended", suspended),
];

fn project() -> Workdir {
    let dir = Workdir::new();
    dir.write("s/SKILL.md", "Be brief.");
    dir.write("s/tests/cases.yaml", "[{q: One, must_match: One}, {q: Two, must_match: Three}]");
    dir
}

/// Gives the step, and the summary that it wrote.
fn step(dir: &Workdir, args: &str, run_dir: &str) -> (Ran, String) {
    for (name, text) in [("args", args), ("run-dir", run_dir), ("summary", ""), ("outputs", "")] {
        dir.write(name, text);
    }
    let ran = dir.shell(&format!(
        r#"INPUT_ARGS=$(cat args) INPUT_RUN_DIR=$(cat run-dir) RUNNER_TEMP=$PWD GITHUB_STEP_SUMMARY=summary \
           GITHUB_OUTPUT=outputs python3 '{}'"#,
        repo("action/examine.py")
    ));
    (ran, dir.read("summary"))
}

fn output(dir: &Workdir, name: &str) -> Option<String> {
    let outputs = dir.read("outputs");
    let (end, rest) = outputs.split_once(&format!("{name}<<"))?.1.split_once('\n')?;
    Some(rest.split_once(&format!("\n{end}\n"))?.0.to_owned())
}

fn gates() {
    let dir = project();
    for (rate, code, said) in [("50", 0, "Gate held: --min-pass 50%"), ("90", 1, "Gate broken: --min-pass 90%")] {
        let (ran, summary) = step(&dir, &format!("s --command cat \\\n  --min-pass {rate}\n"), rate);
        ran.exits(code).says(said);
        assert!(summary.contains(said) && summary.contains("1 of 2 passed") && summary.contains("s/1"), "{summary}");
        assert_eq!(output(&dir, "exit-code"), Some(code.to_string()));
        assert!(dir.path(&output(&dir, "run-dir").unwrap()).join("journal.jsonl").exists());
        assert!(dir.read(&output(&dir, "report").unwrap()).contains("<html"));
    }
}

fn matrix() {
    let dir = project();
    let (ran, summary) = step(&dir, "s --command cat --baseline --min-pass 50", "runs");
    ran.exits(0);
    assert!(summary.contains("Gate held") && summary.contains("within noise"), "{summary}");
}

fn words() {
    let dir = project();
    let (ran, _) = step(&dir, "s --command cat --grep One --grep \"$(touch a)\" --grep `>b`;>c", "a run; $(touch d)");
    ran.exits(0);
    assert!(["a", "b", "c", "d"].iter().all(|name| !dir.path(name).exists()));
    assert!(output(&dir, "run-dir").unwrap().ends_with("/a run; $(touch d)"));
    step(&dir, "s --command 'cat", "run").0.exits(2).says("cannot be split into words");
}

fn refused() {
    let dir = project();
    step(&dir, "s --command cat --min-pass 50", "run").0.exits(0);
    let (ran, summary) = step(&dir, "s --command cat --min-pass 50", "run");
    ran.exits(2);
    assert!(summary.contains("refused") && !summary.contains("passed"), "{summary}");
    assert_eq!(output(&dir, "report"), None);
}

fn suspended() {
    let (ran, summary) = step(&project(), "s --min-pass 50", "run");
    ran.exits(75);
    assert!(summary.contains("Suspended") && summary.contains("2 unmeasured"), "{summary}");
}
