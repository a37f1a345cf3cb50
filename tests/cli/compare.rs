use serde_json::{Value, json};

use crate::support::Workdir;
use crate::support::server::{Response, Server};

fn case(question: &str, term: &str) -> Value {
    json!({"q": question, "must_mention": term, "must_not_contain": "best"})
}

#[test]
fn cases_pair_by_content_wherever_they_stand() {
    let dir = Workdir::new();
    dir.suite("s", &["fixed", "<i>broken", "same", "edited", "removed"].map(|question| case(question, "yes")));
    dir.replayed("a", &["no", "yes", "yes", "yes", "yes"]);
    dir.suite(
        "s",
        &[
            case("added", "yes"),
            case("edited", "ja"),
            case("same", "yes"),
            case("<i>broken", "yes"),
            case("fixed", "yes"),
        ],
    );
    dir.replayed("b", &["yes", "yes", "yes", "no", "yes"]);

    let comparison = dir.viva("compare a/report.json b --format json").exits(0).json();
    let changes: Vec<String> = comparison["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["change"], row["question"]).replace('"', ""))
        .collect();
    assert_eq!(
        changes,
        ["broken <i>broken", "fixed fixed", "edited edited", "added added", "removed removed", "unchanged same"]
    );
    assert_eq!((&comparison["difference"]["cases"], &comparison["difference"]["mean"]), (&json!(3), &json!(0.0)));
    dir.viva("compare a b --fail-on-regression").exits(1).says("within noise").says("s/3  pass → fail");
    for format in ["markdown", "html"] {
        dir.viva(&format!("compare a b --format {format}")).exits(0).says("Broken (1)").never_says("<i>broken");
    }
}

#[test]
fn runs_compare_as_their_saved_reports_do_and_only_the_page_has_the_answers() {
    let dir = Workdir::new();
    let talk = json!({"turns": [case("one", "yes"), case("two", "yes")]});
    dir.suite("s", &[case("a", "yes"), case("b", "yes"), talk]);
    let quoting = r#"yes. Seneca wrote: "The sea is wider than any river runs.""#;
    for (run, answers) in [("a", ["yes", "no, the best", "yes", "yes"]), ("b", [quoting, "YES", "yes", "far from it"])]
    {
        dir.fed(
            &format!("run s --quotations --run-dir {run}"),
            answers.map(|text| format!("[BOTMARK_A] {text}\n")).concat(),
        );
    }
    for format in ["text", "json", "markdown"] {
        let of_reports = dir.viva(&format!("compare a/report.json b/report.json --format {format}")).exits(0).stdout;
        assert_eq!(dir.viva(&format!("compare a b --format {format}")).stdout, of_reports.replace("/report.json", ""));
    }
    dir.viva("compare a b --format html").says("far from it").says("wider than any river");
}

#[test]
fn a_pass_that_is_no_longer_shown_is_a_regression_of_its_own_kind() {
    let dir = Workdir::new();
    dir.suite("s", &[case("q", "yes")]);
    for (run, answer) in [("pass", "yes"), ("open", "yes, best"), ("blank", ""), ("fail", "no")] {
        dir.replayed(run, &[answer]);
    }
    for (runs, code) in [
        ("pass pass", 0),
        ("fail pass", 0),
        ("pass open", 3),
        ("pass blank", 1),
        ("open fail", 1),
        ("blank fail", 1),
        ("blank pass", 2),
    ] {
        dir.viva(&format!("compare {runs} --fail-on-regression")).exits(code);
    }
    dir.suite("s", &[case("another", "yes")]);
    dir.replayed("unrelated", &["yes"]);
    dir.viva("compare pass unrelated --fail-on-regression").exits(2).says("share no case");
}

#[test]
fn a_large_change_is_beyond_noise_and_another_instrument_is_warned_of() {
    let server = Server::start(Response::right);
    let dir = Workdir::with_cases(12);
    dir.replayed("a", &["wrong"; 12]);
    dir.viva(&format!("run s {} --run-dir b", server.flags()));
    dir.viva("compare a b").says("+100.0 points").says("improvement beyond noise").says("the instruments differ");
}

#[test]
fn only_failed_asks_what_did_not_pass_as_the_suite_now_has_it() {
    let dir = Workdir::with_cases(4);
    dir.replayed("first", &["a0.", "wrong", "", "wrong"]);
    dir.suite("s", &[case("q1", "new"), case("q0", "a0."), case("q2", "a2."), case("q3, reworded", "a3.")]);
    let again = dir
        .fed("run --only-failed first --run-dir second", "[BOTMARK_A] new\n[BOTMARK_A] a2.\n[BOTMARK_A] wrong\n")
        .exits(1)
        .says("only the 3 of 4 cases");
    assert_eq!(
        again.tagged("[BOTMARK_Q]").iter().map(|question| question["case_id"].clone()).collect::<Vec<_>>(),
        ["s/0", "s/2", "s/3"]
    );
    assert_eq!(
        dir.fed("run s --only-failed second --run-dir third", "[BOTMARK_A] a3.\n").exits(0).tagged("[BOTMARK_Q]").len(),
        1
    );
    dir.viva("run --only-failed third").exits(0).says("nothing to ask again");
}

#[test]
fn runs_lists_past_runs_and_the_latest_is_the_default() {
    let dir = Workdir::with_cases(1);
    dir.viva("runs").exits(0).says("no runs");
    for answer in ["a0.", "a0.", "wrong"] {
        dir.fed("run s", format!("[BOTMARK_A] {answer}\n"));
    }
    dir.shell("set -- .viva/runs/*; echo junk >> $1/journal.jsonl").exits(0);
    let listed = dir.viva("runs --json").exits(0).says("damaged").json();
    assert_eq!([&listed[1]["verdicts"]["pass"], &listed[2]["verdicts"]["pass"]], [1, 0]);
    dir.viva("gate").exits(1);
}

#[test]
fn cases_that_only_await_a_ruling_show_no_decline() {
    let dir = Workdir::new();
    dir.suite("s", &(0..12).map(|n| case(&format!("q{n}"), "yes")).collect::<Vec<_>>());
    dir.replayed("a", &["yes"; 12]);
    dir.replayed("b", &["yes, not the best"; 12]);
    dir.viva("compare a b").says("within noise, for as long as 12 of them are undecided");
}

#[test]
fn samples_that_went_unmeasured_are_a_regression_and_a_lone_shard_is_warned_of() {
    let dir = Workdir::with_cases(2);
    for (run, condition) in [("a", "true"), ("b", "[ $VIVA_SAMPLE = 0 ]")] {
        dir.write("bot.sh", format!("{condition} && echo a0. a1."));
        dir.viva(&format!("run s --command 'sh bot.sh' --repeat 2 --run-dir {run}"));
    }
    dir.viva("compare a b --fail-on-regression").exits(1).says("Passed before, now unmeasured (2)");
    dir.viva("run s --command 'echo a0. a1.' --shard 1/2 --run-dir c").exits(0);
    dir.viva("compare a c").says("the whole exam and the other shard 1/2");
}

#[test]
fn with_nothing_to_ask_again_the_earlier_run_is_held_to_the_gates() {
    let dir = Workdir::with_cases(1);
    dir.replayed("first", &["a0."]).exits(0);
    dir.viva("run s --only-failed first --current s --min-pass 100").exits(0).says("Gate held");
    dir.write("other.md", "Be brief.");
    dir.viva("gate first --current s --system other.md").exits(1).says("not made with --system other.md");
    dir.suite("s", &[case("new", "yes"), json!({"q": "q0", "must_mention": "a0."})]);
    dir.viva("run s --only-failed first --current s").exits(1).says("not examined");
}

#[test]
fn a_case_that_failed_now_and_then_can_still_regress() {
    let dir = Workdir::with_cases(20);
    for (run, passes, otherwise) in [("most", 9, "no"), ("few", 3, "no"), ("none", 0, "no"), ("cut", 1, "")] {
        let answer = |seat: usize| match seat % 10 < passes {
            true => format!("a{}.", seat / 10),
            false => otherwise.to_owned(),
        };
        let line = |seat| json!({"case_id": format!("s/{}", seat / 10), "sample": seat % 10, "response": answer(seat)});
        dir.write_lines("t.jsonl", &Vec::from_iter((0..200).map(line)));
        dir.viva(&format!("run s --replay t.jsonl --repeat 10 --run-dir {run}")).exits(1);
    }
    dir.viva("compare most most --fail-on-regression").exits(0);
    dir.viva("compare most few --fail-on-regression").exits(1).says("0 broken").says("a decline beyond noise");
    dir.viva("compare most none --fail-on-regression").exits(1).says("20 broken");
    dir.viva("compare most cut --fail-on-regression").exits(1).says("0 fixed").says("moved by -80.0 points");
    dir.fed("run s --run-dir blank", "").exits(75);
    dir.viva("compare blank blank --format markdown").says("Neither run measured 20 of them");
    assert_eq!(dir.viva("compare cut few most --format json").json()["ranking"][0]["name"], "most");
}
