use serde_json::{Value, json};

use crate::rulings::ruling;
use crate::support::Workdir;
use crate::support::server::{Response, Server};
use crate::support::terminal::Terminal;

/// A judge has passed all of 40 answers, and every other one is bad.
fn leniently_judged() -> Workdir {
    let dir = Workdir::new();
    let case = |n: usize| {
        (json!({"q": format!("q{n}"), "must_convey": "It helps."}), ["So: good", "So: bad \u{202e}##[x]"][n % 2])
    };
    dir.graded(&Vec::from_iter((0..40).map(case)));
    dir.viva("review run --sample 5").exits(2).says("nothing to sample");
    rule(&dir, "--model-labelled --by lenient", (0..40).map(|n| ruling(n, "convey", "It helps.", "met", "So")));
    dir
}

fn rule(dir: &Workdir, flags: &str, rulings: impl IntoIterator<Item = Value>) {
    dir.write_lines("rulings.jsonl", &Vec::from_iter(rulings));
    dir.viva(&format!("rule run rulings.jsonl {flags}")).exits(0);
}

/// Draws a sample, and fills in its lines as a person would.
fn sample(dir: &Workdir, size: usize) -> Vec<Value> {
    let filled = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        line["ruling"] = if line["answer"] == "So: good" { "met" } else { "unmet" }.into();
        line["quote"] = "So".into();
        line
    };
    dir.viva(&format!("review run --sample {size}"))
        .exits(0)
        .never_says("\u{202e}")
        .never_says("##[")
        .stdout
        .lines()
        .map(filled)
        .collect()
}

fn trust(dir: &Workdir) -> Value {
    dir.report("run")[0]["run"]["judge"].clone()
}

#[test]
fn rulings_picked_by_hand_give_agreement_and_no_correction() {
    let dir = leniently_judged();
    dir.viva("report run").says("no person has checked the 40 findings").says("viva review --sample 30");
    rule(&dir, "", [ruling(0, "convey", "It helps.", "met", "So"), ruling(1, "convey", "It helps.", "unmet", "")]);
    dir.viva("report run").says("in 1 of 2 findings: false passes 1 (of 1 true failure)").says("no random sample");
    assert_eq!(trust(&dir)["agreement"]["false_passes"], json!(["s/1 convey \"It helps.\""]));
    assert_eq!(trust(&dir)["corrected"], Value::Null);
}

#[test]
fn a_whole_random_sample_corrects_the_pass_rate() {
    let dir = leniently_judged();
    let (few, lines) = (sample(&dir, 5), sample(&dir, 16));
    assert_eq!((&few[..], lines.len()), (&lines[..5], 16));
    rule(&dir, "", lines[1..].to_vec());
    dir.viva("report run").says("ruled on 15 of the sample's 16 cases");
    assert_eq!((trust(&dir)["corrected"].clone(), sample(&dir, 16)), (Value::Null, lines[..1].to_vec()));

    rule(&dir, "", lines[..1].to_vec());
    let (corrected, good) = (&trust(&dir)["corrected"], lines.iter().filter(|line| line["ruling"] == "met").count());
    assert_eq!(corrected["pass_rate"], good as f64 / 16.0);
    let [low, high] = [0, 1].map(|end| corrected["interval"][end].as_f64().unwrap());
    assert!(0.2 < low && low < 0.5 && 0.5 < high && high < 0.8, "{corrected}");
    for command in [
        "report run",
        "report run --format markdown",
        "report run --format html",
        "report run --format junit",
        "gate run --min-pass 1",
    ] {
        dir.viva(command).says(&format!("(95% interval {:.0}–{:.0}%)", low * 100.0, high * 100.0));
    }

    rule(&dir, "", sample(&dir, 1000));
    assert_eq!(trust(&dir)["corrected"], json!({"pass_rate": 0.5, "interval": [0.5, 0.5], "unsettled": 0}));
}

#[test]
fn what_the_judge_left_open_widens_the_interval_and_a_draw_lapses_with_its_answers() {
    let dir = Workdir::new();
    let case = |n, statements: &[&str]| json!({"q": format!("q{n}"), "must_convey": statements});
    dir.graded(&[
        (case(0, &["a"]), "So: good"),
        (case(1, &["a", "b"]), "So: good"),
        (case(2, &["a"]), "So: bad"),
        (case(3, &["a"]), ""),
    ]);
    rule(&dir, "--model-labelled", (0..3).map(|n| ruling(n, "convey", "a", "met", "So")));
    rule(&dir, "", sample(&dir, 3));
    assert_eq!(trust(&dir)["corrected"], json!({"pass_rate": 0.25, "interval": [0.25, 0.75], "unsettled": 2}));
    dir.fed("resume run --retry", "[BOTMARK_A] So: late\n");
    assert_eq!([&trust(&dir)["sample"], &trust(&dir)["corrected"]], [&Value::Null; 2]);
}

#[test]
fn a_person_sees_the_whole_answer_and_not_what_the_judge_said() {
    let dir = leniently_judged();
    let mut terminal = Terminal::run(dir.command("review run --sample 2"));
    terminal.expect("1 of 2").expect("Answer:").expect("quit").press("y").expect("2 of 2").expect("quit").press("n");
    terminal.expect("the last one").press("q").expect("on a random 2 of 40 judged cases");
    assert_eq!(terminal.exit_code(), Some(0));
    assert!(!terminal.screen().contains("lenient"));
}

#[test]
fn a_case_stays_in_the_sample_however_a_person_fails_it_and_unsure_is_no_ruling() {
    let dir = leniently_judged();
    let (lines, with) = (sample(&dir, 40), |line: &Value, members: Value| {
        Value::from_iter(line.as_object().unwrap().clone().into_iter().chain(members.as_object().unwrap().clone()))
    });
    rule(&dir, "", lines.iter().map(|line| with(line, json!({"ruling": "unsure"}))));
    assert_eq!([&trust(&dir)["agreement"], &trust(&dir)["corrected"]], [&Value::Null; 2]);
    assert_eq!(sample(&dir, 40), lines);

    let dir = leniently_judged();
    let (good, bad): (Vec<_>, Vec<_>) = sample(&dir, 16).into_iter().partition(|line| line["ruling"] == "met");
    let on_the_whole = json!({"kind": "ruled", "term": "the whole answer", "ruling": "violation"});
    rule(&dir, "", bad.iter().map(|line| with(line, on_the_whole.clone())).chain(good.clone()));
    assert_eq!(trust(&dir)["corrected"]["pass_rate"], good.len() as f64 / 16.0);
}

#[test]
fn a_samples_line_fits_only_the_answer_that_it_showed() {
    let (dir, other) = (leniently_judged(), Workdir::new());
    other.graded(&Vec::from_iter(
        (0..40).map(|n| (json!({"q": format!("q{n}"), "must_convey": "It helps."}), "So: no")),
    ));
    other.write_lines("rulings.jsonl", &sample(&dir, 1));
    other.viva("rule run rulings.jsonl").exits(2).says("an answer that this run does not have");
}

#[test]
fn a_new_judge_is_measured_by_the_sample_and_the_old_one_no_longer() {
    let dir = leniently_judged();
    rule(&dir, "", sample(&dir, 40));
    assert_eq!(trust(&dir)["agreement"]["false_passes"].as_array().unwrap().len(), 20);
    let server = Server::start(|_| Response::chat(r#"{"ruling": "unmet", "quote": "", "reason": "No."}"#, "stop"));
    dir.viva(&format!("judge run --again --provider openai --model m --base-url {}", server.url));
    let agreement = &trust(&dir)["agreement"];
    assert_eq!((&agreement["false_passes"], &agreement["agreed"]), (&json!([]), &json!(20)));
    assert_eq!(trust(&dir)["corrected"]["pass_rate"], 0.5);
}

#[test]
fn too_few_votes_against_an_earlier_pass_reopen_it() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "?", "must_convey": "It helps."}), "So")]);
    rule(&dir, "--model-labelled", [ruling(0, "convey", "It helps.", "met", "So")]);
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let server = Server::start(move |_| match asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
        0 => Response::chat(r#"{"ruling": "unmet", "quote": "", "reason": "No."}"#, "stop"),
        _ => Response::chat("Hm.", "stop"),
    });
    dir.viva(&format!("judge run --again --votes 2 {}", server.flags())).says("1 split");
    dir.viva(&format!("judge run --votes 2 {}", server.flags())).says("Nothing is open to a judge");
    assert_eq!(dir.column("run", "verdict"), json!(["undecided"]));
}
