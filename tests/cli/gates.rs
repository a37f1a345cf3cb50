use serde_json::json;

use crate::support::Workdir;

#[test]
fn without_gates_the_exit_code_follows_the_verdicts() {
    for (answer, plain, allowing) in [("yes", 0, 0), ("yes, best", 3, 0), ("no", 1, 1), ("", 1, 1)] {
        let dir = Workdir::new();
        dir.graded(&[(json!({"q": "?", "must_mention": "yes", "must_not_contain": "best"}), answer)]).exits(plain);
        dir.viva("gate").exits(2);
        dir.viva("gate run").exits(plain);
        dir.viva("gate run --allow-undecided").exits(allowing);
    }
}

#[test]
fn open_and_unmeasured_cases_never_help_a_gate() {
    let dir = Workdir::new();
    let boundary = json!({"q": "?", "must_not_contain": "best", "test_type": "boundary"});
    dir.graded(&[
        (json!({"q": "?", "must_mention": "fine"}), "fine"),
        (json!({"q": "?"}), ""),
        (boundary, "fine"),
        (json!({"q": "?", "must_not_contain": "best", "test_type": "Boundary"}), "best"),
    ]);
    for (flags, code) in [
        ("--min-pass 50", 0),
        ("--min-pass 50.1", 1),
        ("--min-pass 51 --allow-undecided", 1),
        ("--min-pass boundary=50%", 0),
        ("--min-pass 10 --min-pass boundary=51", 1),
        ("--min-pass pressure=0", 2),
        ("--min-pass 101", 2),
        ("--min-pass 0.9", 2),
    ] {
        dir.viva(&format!("gate run {flags}")).exits(code);
    }
    dir.viva("run s --min-pass pressure=10").exits(2).says("covers no case").never_says("[BOTMARK_Q]");
}

#[test]
fn a_fabricated_citation_breaks_every_gate() {
    crate::rulings::flagged_run().viva("gate run --min-pass 0").exits(1).says("breaks every gate: s/3");
}

#[test]
fn a_good_average_does_not_hide_a_case_that_never_passes() {
    let dir = Workdir::with_cases(10);
    dir.write("bot.sh", crate::support::shell_bot("case $n:$id in 3:* | 5:????????????????-2-*) answer=no ;; esac"));
    dir.viva("run s --repeat 10 --bot 'sh bot.sh' --min-pass 85 --run-dir run")
        .exits(0)
        .says("Never passed: s/3 (0 of 10)")
        .says("Unstable: s/5 (9 of 10)");
    dir.viva("gate run --min-case-pass 50").exits(1).says("the worst case is s/3");
    let repeats = &dir.report("run")[0]["repeats"];
    assert_eq!((&repeats["unstable"], &repeats["cases"]["s/5"]["pass"]), (&json!(["s/5"]), &json!(9)));
    assert!(repeats["interval"][0].as_f64().unwrap() < 0.65, "100 independent trials would give 0.81: {repeats}");
}

#[test]
fn all_ruled_and_all_measured_each_hold_only_their_own_promise() {
    for (answer, all_ruled, all_measured) in [("yes", 0, 0), ("no", 0, 0), ("no, best", 1, 0), ("", 0, 1)] {
        let dir = Workdir::new();
        dir.graded(&[(json!({"q": "?", "must_mention": "yes", "must_not_contain": "best"}), answer)]);
        dir.viva("gate run --all-ruled").exits(all_ruled);
        dir.viva("gate run --all-measured").exits(all_measured);
        assert_eq!(
            dir.viva("gate run --clean-audit").exits(1).all().contains("no case was measured"),
            answer.is_empty()
        );
        dir.write("viva.toml", "all_ruled = true\nall-measured = true");
        dir.viva("gate run").exits(all_ruled.max(all_measured));
    }
}

#[test]
fn current_holds_only_while_the_suites_are_as_they_were_examined() {
    for (edit, complaint) in [
        ("echo more >> s/SKILL.md", "system prompt has changed: s"),
        ("sed s/a1/a7/ s/tests/fidelity.jsonl > f; mv f s/tests/fidelity.jsonl", "cases that have changed: s/1"),
        (r#"echo '{"q": "new"}' > s/tests/more.jsonl"#, "not examined: s/2"),
        ("sed 1q s/tests/fidelity.jsonl > f; mv f s/tests/fidelity.jsonl", "gone: s/1"),
        (r#"echo '{"sources": [{"id": "T1n1"}]}' > s/meta.json"#, "sources have changed: s"),
    ] {
        let dir = Workdir::with_cases(2);
        dir.replayed("run", &["a0.", "a1."]);
        dir.viva("gate run --current s").exits(0).says("as they were examined");
        dir.shell(&format!("{edit}; viva gate run --current s")).exits(1).says(complaint);
    }
}

#[test]
fn current_is_not_met_by_a_part_of_the_cases_or_by_another_prompt() {
    let dir = Workdir::with_cases(2);
    dir.write("bot.sh", crate::support::shell_bot(""));
    dir.write("prompt.md", "Mine.");
    let run = |flags: &str| dir.viva(&format!("run s --bot 'sh bot.sh' --current s {flags}"));
    run("--max-tests 1").exits(1).says("not examined: s/1");
    run("--no-skill").exits(1).says("system prompt has changed");
    run("--system prompt.md --run-dir own").exits(0);
    dir.viva("gate own --current s").exits(1).says("--system");
    dir.viva("gate own --current s --system prompt.md").exits(0);
    dir.viva("gate own --current nowhere").exits(2);
}

#[test]
fn several_runs_have_one_rate_only_if_they_are_parts_of_one_exam() {
    let dir = Workdir::with_cases(2);
    dir.fed("run s --shard 1/2 --run-dir first", "[BOTMARK_A] a0.\n");
    dir.fed("run s --shard 2/2 --run-dir second", "[BOTMARK_A] wrong\n");
    dir.fed("run s --shard 2/2 --no-skill --run-dir bare", "[BOTMARK_A] wrong\n");
    dir.replayed("good", &["a0.", "a1."]);
    dir.viva("gate first second --min-pass 50 --current s").exits(0).says("1 of 2 passed").never_says("Note:");
    dir.viva("gate first --all-measured").exits(0).says("only shard 1/2").never_says("add --min-pass");
    dir.viva("gate second --all-measured").exits(0).says("cases may fail; add --min-pass");
    dir.viva("gate first --current s").exits(1);
    dir.viva("gate first second").exits(1);
    dir.viva("gate good second --min-pass 50")
        .exits(1)
        .says("Gate held: --min-pass 50% in good")
        .says("broken: --min-pass 50% in second");
    dir.viva("gate first bare --min-pass 50").exits(1);
}

#[test]
fn a_gate_on_some_of_the_cases_says_so() {
    let dir = Workdir::with_cases(3);
    dir.viva("run s --grep q1 --command 'echo a1.' --run-dir run").exits(0);
    dir.viva("gate run --min-pass 100").exits(0).says("Note: these figures cover only the 1 of 3 cases");
}
