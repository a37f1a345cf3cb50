//! Several runs of one command, their ranking, and reusing answers.

use serde_json::{Value, json};

use crate::support::server::{Latch, Response, Server};
use crate::support::{Workdir, shell_bot};

/// The model `good-N` gets the first N questions right. None knows anything without a system prompt.
fn models() -> Server {
    Server::start(|request| {
        let known: usize = request.body["model"].as_str().unwrap().trim_start_matches("good-").parse().unwrap_or(99);
        let number: usize = request.prompt().as_str().unwrap()[1..].parse().unwrap();
        let has_prompt = request.body["messages"][0]["role"] == "system";
        if number < known && has_prompt { Response::right(request) } else { Response::chat("No idea.", "stop") }
    })
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn several_models_make_a_run_each_and_are_ranked_with_paired_intervals() {
    let (dir, server) = (Workdir::with_cases(20), models());
    let flags =
        format!("--provider openai --base-url {}/v1 --model good-2 --model good-20 --model good-19", server.url);
    dir.viva(&format!("run s {flags} --run-dir all -o page.html"))
        .exits(1)
        .says("[good-2] Starting")
        .says("On 20 paired cases, good-20 comes first, but is within noise of 1 other run.");
    assert!(server.count() == 60 && dir.read("page.html").contains("<td><bdi>good-19</bdi></td>"));
    let ranked = dir.viva("compare all --format json").exits(0).json();
    let ranking = &ranked["ranking"];
    assert_eq!(
        [each(ranking, "label"), each(ranking, "pass_rate")],
        [json!(["good-20", "good-19", "good-2"]), json!([1.0, 0.95, 0.1])]
    );
    let pair = dir.viva("compare all/good-20 all/good-2 --format json").json();
    assert_eq!((&ranking[2]["against_first"], &pair["labels"]), (&pair["difference"], &json!(["good-20", "good-2"])));
    assert_eq!(ranked["cases"].as_array().unwrap().len(), 18);
    dir.viva("compare all --format markdown").says("| 3 | good-2 | 10% | -90.0 (");
    dir.viva("compare all/good-2 all/good-19 all/good-20 --fail-on-regression").exits(0);
    dir.viva("compare all/good-19 all/good-20 all/good-2 --fail-on-regression").exits(1);
    dir.viva("compare all/good-2").exits(2).says("two runs or more");

    dir.viva("start s --run-dir unasked").exits(0);
    let ranking = &dir.viva("compare unasked all/good-20 all/good-20 --format json").json()["ranking"];
    assert_eq!(each(ranking, "rank"), json!([1, 1, null]));
}

#[test]
fn the_runs_are_asked_side_by_side() {
    let both_have_asked = Latch::default();
    let server = Server::start(move |request| {
        if request.number == 0 {
            both_have_asked.wait()
        } else {
            both_have_asked.open()
        }
        Response::right(request)
    });
    let dir = Workdir::with_cases(1);
    dir.write("a.md", "One.");
    dir.write("b.md", "Two.");
    let suites = dir.viva(&format!("run s {} --system a.md --system b.md --json", server.flags())).exits(0).json();
    assert_eq!(each(&each(&suites, "run"), "system"), json!(["a.md", "b.md"]));
}

#[test]
fn a_baseline_shows_what_the_skill_adds_and_fails_no_gate() {
    let (dir, server) = (Workdir::with_cases(8), models());
    dir.viva(&format!("run s {} --baseline --min-pass 100 --run-dir both", server.flags()))
        .exits(0)
        .says("A  without the skill: ")
        .says("an improvement beyond noise");
    assert_eq!(dir.report("both/without-the-skill")[0]["verdicts"]["fail"], 8);
    dir.viva("compare both").exits(0).says("8 fixed");
    dir.viva("compare both --fail-on-regression").exits(2).says("the earlier first");
    dir.viva("run s --reuse both").exits(2).says("cannot tell whether the pipe");
    dir.viva("run s --baseline").exits(2).says("cannot share the pipe");
}

#[test]
fn viva_toml_lists_candidates_of_any_kind_and_one_that_is_refused_stops_all() {
    let (dir, server) = (Workdir::with_cases(3), models());
    dir.write("bot.sh", shell_bot(""));
    let top = format!("paths = 's'\nprovider = 'openai'\nbase_url = '{}/v1'\n", server.url);
    let list = format!(
        "{top}[[candidates]]\nmodel = 'good-1'\n[[candidates]]\nmodel = 'good-1'\ntemperature = 1\n[[candidates]]\nname = 'ours'\nbot = 'sh bot.sh'\n"
    );
    dir.write("viva.toml", format!("{list}[[candidates]]\nprovider = 'anthropic'"));
    dir.viva("run").exits(2).says("candidate 4: ANTHROPIC_API_KEY");
    dir.write("viva.toml", list.replace("temperature", "temprature"));
    dir.viva("run").exits(2).says("line 8").says("temperature`?");
    assert!(server.count() == 0 && !dir.path(".viva").exists());

    dir.write("viva.toml", list);
    dir.viva("run --run-dir all").exits(1);
    let ranking = &dir.viva("compare all --format json").json()["ranking"];
    assert_eq!(each(ranking, "label"), json!(["ours", "good-1, 2048 tokens", "good-1, 2048 tokens, temperature 1.0"]));
    dir.viva("run --model good-9").exits(0).never_says("ours");
    dir.write("viva.toml", format!("{top}model = ['good-3', 'good-4']"));
    dir.viva("run").exits(0).says("good-3: 3 of 3").says("good-4: 3 of 3");
}

#[test]
fn reuse_asks_only_what_changed_and_marks_the_rest() {
    let server = Server::start(|request| match request.prompt().as_str().unwrap() {
        "q3" if request.number < 5 => Response::chat("a", "length"),
        _ => Response::right(request),
    });
    let (dir, case) = (Workdir::new(), |q: &str, term: &str| json!({"q": q, "must_mention": term}));
    let talk = json!({"turns": ["q7", "q8"], "must_mention": "a8"});
    dir.suite("s", &[case("q0", "a0"), case("q1", "one"), talk.clone(), case("q3", "a3")]);
    let run = |more: &str| {
        let before = server.count();
        let ran = dir.viva(&format!("run s {} --price 100,0 {more}", server.flags()));
        (server.count() - before, ran)
    };
    run("--run-dir first").1.exits(1);
    dir.write_lines(
        "r.jsonl",
        &[json!({"case_id": "s/1", "kind": "mention", "term": "one", "ruling": "met", "quote": "a1"})],
    );
    dir.viva("rule first r.jsonl").exits(0);

    dir.suite("s", &[case("q5", "a5"), case("q1", "one"), case("q3", "a3"), case("q0", "zero"), talk]);
    let (asked, ran) = run("--reuse first --run-dir second");
    ran.exits(1).says("Reusing the answers to 3 of 5 cases").says("3 cases not asked again");
    assert_eq!((asked, dir.column("second", "reused")), (2, json!([null, true, null, true, true])));
    assert_eq!(dir.column("second", "response"), json!(["a5.", "a1.", "a3.", "a0.", "a8."]));
    assert_eq!(dir.column("second", "verdict"), json!(["pass", "pass", "pass", "fail", "pass"]));
    assert_eq!(dir.column("second", "cost_usd"), json!([0.01, 0.0, 0.01, 0.0, 0.0]));
    assert_eq!(
        [run("--reuse second").0, run("--reuse second --repeat 2").0, run("--reuse second --seed 1").0],
        [0, 6, 6]
    );

    let other = Server::start(Response::right);
    dir.viva(&format!("run s {} --reuse second", other.flags())).says("Nothing is reused");
    dir.write("s/SKILL.md", "You are someone else.");
    assert_eq!((other.count(), run("--reuse second").0), (6, 6));
}

#[test]
fn each_run_of_a_matrix_reuses_its_own_earlier_one() {
    let (dir, server) = (Workdir::with_cases(3), models());
    let run = format!("run s {} --model good-1 --baseline", server.flags());
    dir.viva(&format!("{run} --run-dir first")).exits(1);
    dir.viva(&format!("{run} --reuse first --run-dir second")).exits(1);
    assert_eq!(server.count(), 12);
    assert_eq!(dir.column("second/good-1-with-the-skill", "verdict"), json!(["pass", "fail", "fail"]));
}

#[test]
fn no_violation_is_lost_when_a_sealed_exam_reuses_answers() {
    let dir = Workdir::with_cases(1).env("VIVA_PASSPHRASE", "a long enough passphrase");
    dir.viva("seal s -o s.viva").exits(0);
    dir.write_lines("r.jsonl", &[json!({"case_id": "s/0", "ruling": "violation", "quote": "fool"})]);
    let model = Server::start(|_| Response::chat("a0. fool", "stop"));
    let run = |exam: &str, flags: &str| dir.viva(&format!("run {exam} {} {flags}", model.flags()));
    for (exam, name) in [("s.viva", "sealed"), ("s", "open")] {
        run(exam, &format!("--run-dir {name}")).exits(0);
        dir.viva(&format!("rule {name} r.jsonl")).exits(0);
    }
    run("s.viva", "--reuse sealed --run-dir again").exits(1).says("Reusing the answers to 1 of 1");
    assert!(!dir.read("again/journal.jsonl").contains("violation"));
    run("s.viva", "--reuse open").exits(2).says("cannot take");
    run("s", "--reuse sealed").exits(1).says("Reusing the answers to 1 of 1");
    dir.shell(&format!("unset VIVA_PASSPHRASE; viva run s {} --reuse sealed", model.flags()))
        .exits(2)
        .says("cannot take");
}
