use serde_json::json;

use crate::support::Desk;

#[test]
fn without_gates_the_exit_code_follows_the_verdicts() {
    for (answer, plain, allowing) in [("yes", 0, 0), ("yes, best", 3, 0), ("no", 1, 1), ("", 1, 1)] {
        let desk = Desk::new();
        desk.graded(&[(json!({"q": "?", "must_mention": "yes", "must_not_contain": "best"}), answer)]).exits(plain);
        desk.viva("gate").exits(2);
        desk.viva("gate run").exits(plain);
        desk.viva("gate run --allow-undecided").exits(allowing);
    }
}

#[test]
fn open_and_unmeasured_cases_never_help_a_gate() {
    let desk = Desk::new();
    let boundary = json!({"q": "?", "must_not_contain": "best", "test_type": "boundary"});
    desk.graded(&[
        (json!({"q": "?"}), "fine"),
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
        desk.viva(&format!("gate run {flags}")).exits(code);
    }
    desk.viva("run s --min-pass pressure=10").exits(2).says("covers no case").never_says("[BOTMARK_Q]");
}

#[test]
fn a_fabricated_citation_breaks_every_gate() {
    crate::rulings::flagged_run().viva("gate run --min-pass 0").exits(1).says("breaks every gate: s/3");
}

#[test]
fn a_good_average_does_not_hide_a_case_that_never_passes() {
    let desk = Desk::with_cases(10);
    desk.write("bot.sh", crate::support::shell_bot("case $n:$id in 3:* | 5:????????????????-2-*) answer=no ;; esac"));
    desk.viva("run s --repeat 10 --bot 'sh bot.sh' --min-pass 85 --run-dir run")
        .exits(0)
        .says("Never passed: s/3 (0 of 10)")
        .says("Unstable: s/5 (9 of 10)");
    desk.viva("gate run --min-case-pass 50").exits(1).says("the worst case is s/3");
    let repeats = &desk.report("run")[0]["repeats"];
    assert_eq!((&repeats["unstable"], &repeats["cases"]["s/5"]["pass"]), (&json!(["s/5"]), &json!(9)));
    assert!(repeats["interval"][0].as_f64().unwrap() < 0.65, "100 independent trials would give 0.81: {repeats}");
}
