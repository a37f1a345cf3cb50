//! `--tag`, `--type` and `--grep`.

use serde_json::json;

use crate::support::{Workdir, column};

fn shop() -> Workdir {
    let dir = Workdir::new();
    let cases = [
        json!({"q": "A tent?", "topic": "gear", "difficulty": "advanced"}),
        json!({"q": "A refund?", "topic": ["money", "gear"], "test_type": "boundary", "difficulty": "basic"}),
        json!({"turns": ["Hello", "My TENT leaks"], "tag_topic": "Repairs", "test_type": "pressure"}),
        json!({"q": "When?", "metadata": {"year": 2020}, "description": "Opening hours"}),
    ];
    let checked = cases.map(|mut case| {
        case["must_mention"] = "yes".into();
        case
    });
    dir.suite("all/s", &checked);
    dir.suite("all/t", &[json!({"q": "A stove?", "must_mention": "yes"})]);
    dir
}

#[test]
fn flags_narrow_each_other_and_cases_keep_their_ids() {
    let dir = shop();
    for (flags, ids) in [
        ("--tag topic=gear", vec!["s/0", "s/1"]),
        ("--tag topic=money --tag topic=repairs", vec!["s/1", "s/2"]),
        ("--tag topic=gear --tag difficulty=basic", vec!["s/1"]),
        ("--tag year=2020", vec!["s/3"]),
        ("--tag metadata.year=2020", vec!["s/3"]),
        ("--type Boundary --type pressure", vec!["s/1", "s/2"]),
        ("--grep tent", vec!["s/0", "s/2"]),
        ("--grep hours --grep stove", vec!["s/3", "t/0"]),
        ("--grep tent --type fidelity", vec!["s/0"]),
        ("--grep tent --max-tests 1", vec!["s/2"]),
    ] {
        let listed = dir.viva(&format!("run all {flags} --dry-run --json")).exits(0).json();
        assert_eq!(column(&listed, "case_id"), json!(ids), "{flags}");
    }
}

#[test]
fn a_selection_of_nothing_is_an_error_that_shows_what_there_is() {
    let dir = shop();
    dir.viva("run all --tag topic=tarps").exits(2).says("of 5 cases, none fits").says("topic=money");
    dir.viva("run all --type boundry").exits(2).says("--type boundary");
    dir.viva("run all --tag topic").exits(2).says("--tag topic=refunds");
}

#[test]
fn a_narrowed_run_says_so_and_is_not_current() {
    let dir = shop();
    dir.viva("run all --type boundary --command 'echo yes' --run-dir one").exits(0);
    for format in ["text", "json", "markdown", "html", "junit"] {
        dir.viva(&format!("report one --format {format}")).says("only the 1 of 5 cases that fit --type boundary");
    }
    dir.viva("gate one --current all").exits(1).says("not examined: s/0, s/2, s/3, t/0");
    dir.write("viva.toml", "type = [\"fidelity\", \"pressure\"]");
    dir.viva("run all --command 'echo yes' --run-dir rest").exits(0).says("4 of 5");
    dir.viva("gate rest --current all").exits(1);
    dir.viva("gate one rest --current all").exits(0);
}
