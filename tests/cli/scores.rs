use serde_json::{Value, json};

use crate::rulings::ruling;
use crate::support::Workdir;

const STATEMENTS: [&str; 4] = ["one", "two", "three", "<b>four"];

/// Rules on each statement of the first `cases` cases, of which the first `met` hold.
fn rule(dir: &Workdir, run: &str, cases: usize, met: usize) {
    let on = |case| {
        let statement = move |(n, term)| ruling(case, "convey", term, if n < met { "met" } else { "unmet" }, "Yes");
        STATEMENTS.into_iter().enumerate().map(statement)
    };
    dir.write_lines("rulings.jsonl", &Vec::from_iter((0..cases).flat_map(on)));
    dir.viva(&format!("rule {run} rulings.jsonl")).exits(0);
}

fn with_statements(cases: usize) -> Workdir {
    let dir = Workdir::new();
    dir.suite("s", &Vec::from_iter((0..cases).map(|n| json!({"q": format!("q{n}"), "must_convey": STATEMENTS}))));
    dir
}

#[test]
fn a_score_is_the_share_of_the_checks_that_hold() {
    let cases: [(Value, &str, [f64; 2]); 12] = [
        (json!({"must_mention": ["a", "b", "b"]}), "a", [0.5, 1.0]),
        (json!({"must_mention": "Colour", "must_convey": "Colour"}), "colour", [0.5, 1.0]),
        (json!({"must_not_contain": ["a", "z"], "must_match": "x", "max_length": 1}), "a a", [0.25, 0.5]),
        (json!({"must_be_json": true, "min_length": 2}), "no", [0.5, 0.5]),
        (json!({"must_have_sections": ["A", "B"]}), "# A\ntext", [0.5, 0.5]),
        (json!({"must_have_rounds": ["R1"], "must_cite_per_round": true}), "# R1\ntext", [0.5, 0.5]),
        // A sound citation that nobody asked for earns nothing, and unsound ones are one fault.
        (json!({"must_match": "x"}), "【T01n0001】", [0.0, 0.0]),
        (json!({"must_match": "T"}), "【T09n0009】【T08n0008】", [0.5, 0.5]),
        (json!({"must_cite_only_existing_sources": true}), "【T09n0009】", [0.0, 0.0]),
        (json!({}), "a", [0.0, 1.0]),
        (json!({"must_mention": "a", "expected": "b"}), "a", [0.5, 1.0]),
        (json!({"must_mention": "a"}), "a", [1.0, 1.0]),
    ];
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    let asked = cases.iter().enumerate().map(|(n, (checks, answer, _))| {
        let mut fixture = checks.clone();
        fixture["q"] = format!("q{n}").into();
        (fixture, *answer)
    });
    dir.graded(&Vec::from_iter(asked)).exits(1);
    assert_eq!(dir.column("run", "score_bounds"), json!(cases.each_ref().map(|(.., bounds)| bounds)));
    assert_eq!(dir.column("run", "score"), json!(cases.map(|(.., [low, _])| low)));
}

#[test]
fn a_file_that_was_not_written_meets_none_of_its_checks() {
    let dir = Workdir::new();
    let file = |path| json!({"path": path, "must_mention": ["yes", "no"], "max_length": 99});
    dir.suite("s", &[json!({"q": "?", "must_write": [file("a.md"), file("b.md")]})]);
    dir.shell(r#"viva run s --run-dir run --command "sh -c 'echo yes | tee a.md'""#).exits(1);
    assert_eq!(dir.column("run", "score_bounds"), json!([[0.375, 0.5]]));
}

#[test]
fn nothing_open_or_unmeasured_helps_the_gate() {
    let dir = with_statements(4);
    dir.replayed("run", &["Yes", "Yes", "Yes", ""]);
    rule(&dir, "run", 2, 3);
    assert_eq!(dir.column("run", "score"), json!([0.75, 0.75, 0.0, null]));
    let suite = &dir.report("run")[0];
    for mean in [suite, &suite["run"]] {
        assert_eq!([&mean["score"], &mean["score_bounds"]], [&json!(0.5), &json!([0.375, 0.875])]);
    }
    for format in ["text", "markdown", "html", "junit"] {
        dir.viva(&format!("report run --format {format}")).says("38–88%");
    }
    dir.viva("gate run --min-score 37.5").exits(0);
    dir.viva("gate run --min-score 38").exits(1).says("the mean score is 37.5%, and 87.5% if");
    dir.viva("gate run --min-score 0.3").exits(2).says("not a fraction");
    dir.write("viva.toml", "min_score = 30");
    dir.viva("gate run").exits(0).says("Gate held: --min-score 30%");
}

#[test]
fn compare_sees_progress_that_changes_no_verdict_and_names_what_needs_no_skill() {
    let dir = with_statements(20);
    dir.write("s/SKILL.md", "Be brief.");
    dir.replayed("with", &["Yes"; 20]);
    dir.viva("run s --replay answers.txt --no-skill --run-dir without");
    dir.viva("compare without with").says("20 unchanged").says("for as long as 20 of them are undecided");
    rule(&dir, "without", 20, 1);
    rule(&dir, "with", 20, 3);

    let comparison = dir.viva("compare without/report.json with --format json").json();
    let (row, terms) = (&comparison["cases"][0], |checks: &Value| {
        Vec::from_iter(checks.as_array().unwrap().iter().map(|check| check["term"].clone()))
    });
    assert_eq!([&row["change"], &row["scores"]], [&json!("shifted"), &json!([0.25, 0.75])]);
    assert_eq!(terms(&row["changed_checks"]), ["two", "three"]);
    assert_eq!(terms(&row["met_without_skill"]), ["one"]);
    assert_eq!([&comparison["difference"]["mean"], &comparison["score_difference"]["mean"]], [0.0, 0.5]);
    for format in ["text", "markdown", "html"] {
        let told = dir.viva(&format!("compare without with --format {format} --fail-on-regression")).exits(0);
        told.says("score 25% → 75%")
            .says("fail → pass: must")
            .says("improvement beyond noise")
            .says("without the skill (20 checks)");
    }
    dir.viva("compare with with").says("20 unchanged").never_says("without the skill");
    rule(&dir, "with", 20, 4);
    dir.viva("compare without with --format html").says("four").never_says("<b>four");
}
