//! Prices, estimates and the cap.

use serde_json::{Value, json};

use crate::support::server::{Response, Server, anthropic_message, rulings};
use crate::support::{Workdir, right_answer};

/// Each reply counts 100 tokens in and 10 out. At `PRICE` that is three cents, and it is held at five at most.
const PRICE: &str = "--price 100,2000 --max-output-tokens 10";

fn costs(report: &Value) -> [&Value; 3] {
    [&report[0]["results"][0]["cost_usd"], &report[0]["cost_usd"], &report[0]["run"]["cost_usd"]]
}

#[test]
fn the_table_prices_the_cache_and_price_overrides_it() {
    let server = Server::start(|request| Response::json(200, &anthropic_message(&right_answer(request.prompt()))));
    let dir = Workdir::with_cases(2).env("ANTHROPIC_API_KEY", "key");
    let run = format!("run s --provider anthropic --base-url {}", server.url);
    // 10 tokens in at $3, 1,000 from the cache at $0.30, and 5 out at $15.
    dir.viva(&format!("{run} --run-dir listed"))
        .exits(0)
        .says("$0.00081; the candidate at $3.00 and $15.00")
        .says("list price of 20");
    assert_eq!(costs(&dir.report("listed")), [0.000405, 0.00081, 0.00081]);
    dir.viva(&format!("{run} --run-dir given --model other --price 10,20")).exits(0).says("by --price");
    assert_eq!(dir.column("given", "cost_usd"), json!([0.0012, 0.0012]));
    assert_eq!(costs(&dir.viva("report given --json --price 0,0,1").json()), [0.001, 0.002, 0.002]);
    dir.viva("report listed --format html").says("cost: $0.000405");
    dir.viva(&format!("{run} --price 3")).exits(2).says("such as 3,15");
}

#[test]
fn what_is_not_known_is_never_shown_as_nothing() {
    let (dir, server) = (Workdir::with_cases(1), Server::start(Response::right));
    dir.viva(&format!("run s {} --run-dir unpriced", server.flags()))
        .exits(0)
        .says("unknown; viva has no price for m")
        .never_says("$0");
    let uncounted = Server::start(|_| {
        Response::json(200, &json!({"choices": [{"message": {"content": "a0."}, "finish_reason": "stop"}]}))
    });
    dir.viva(&format!("run s {} {PRICE} --run-dir uncounted", uncounted.flags())).exits(0).says("did not count");
    dir.replayed("bot", &["a0."]).exits(0).never_says("Cost");
    for run in ["unpriced", "uncounted", "bot"] {
        assert_eq!(costs(&dir.report(run)), [&Value::Null; 3], "{run}");
    }

    dir.viva(&format!("run s {} --max-cost 1", server.flags())).exits(2).says("price of `m` is unknown");
    dir.viva("run s --bot true --max-cost 1").exits(2).says("cannot see");
    dir.viva(&format!("run s {} {PRICE} --max-cost 1 --repeat 3", uncounted.flags())).exits(75).says("no token counts");
    assert_eq!((server.count(), uncounted.count()), (1, 2));
}

#[test]
fn a_dry_run_estimates_and_asks_nothing() {
    let dir = Workdir::with_cases(3);
    let run = "run s --dry-run --provider openai --repeat 2 --model";
    dir.viva(&format!("{run} m")).exits(0).says("6 requests").says("The cost is unknown");
    let estimate = &dir.viva(&format!("{run} m --price 1000,1000 --max-output-tokens 96 --json")).json()[0]["estimate"];
    let [least, most] = [0, 1].map(|end| (estimate["cost_usd"][end].as_f64().unwrap() * 1000.0).round());
    assert_eq!((&estimate["input_tokens"], least, most), (&json!(24), 24.0, 600.0));
}

#[test]
fn the_cap_is_never_passed_whatever_is_in_flight_and_counts_earlier_sessions() {
    let (dir, server) = (Workdir::with_cases(30), Server::start(Response::right));
    let price = "--price 100,2000";
    let spent = || dir.report("run")[0]["run"]["cost_usd"].as_f64().unwrap();
    dir.viva(&format!("run s {} {PRICE} --concurrency 16 --max-cost 0.2 --run-dir run", server.flags()))
        .exits(75)
        .says("$0.18 is spent");
    assert_eq!((server.count(), spent()), (6, 0.18));
    dir.viva(&format!("resume run {} --max-cost 0.2", server.flags())).exits(75);
    dir.viva(&format!("resume run {} {price} --max-cost 0.5", server.flags())).exits(75);
    assert_eq!((server.count(), spent()), (16, 0.48));
    dir.viva(&format!("resume run {}", server.flags())).exits(0);
    assert_eq!((server.count(), spent()), (30, 0.9));
}

#[test]
fn the_judge_has_its_own_line_and_shares_the_cap() {
    let dir = Workdir::new();
    dir.suite("s", &[0, 1, 2].map(|number| json!({"q": format!("q{number}"), "must_convey": "It answers."})));
    let judge = Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "pass"), "stop"));
    let model = Server::start(Response::right);
    let judging = format!("{} --judge-price 0,10000 --judge-max-output-tokens 10", judge.as_judge());
    dir.viva(&format!("run s {} {PRICE} {judging} --max-cost 0.3 --run-dir run", model.flags()))
        .exits(75)
        .says("while judging");
    assert_eq!(dir.report("run")[0]["run"]["cost_by_role"], json!({"candidate": 0.09, "judge": 0.2}));
    dir.viva(&format!("resume run {judging} --max-cost 0.38")).exits(75);
    dir.viva(&format!("resume run {} --max-cost 0.4", judge.as_judge()))
        .exits(0)
        .says("$0.39 (candidate $0.09, judge $0.30)");
    assert_eq!((judge.count(), dir.column("run", "cost_usd")), (3, json!([0.13, 0.13, 0.13])));
}

#[test]
fn under_a_cap_a_conversation_goes_on_and_nothing_that_was_billed_is_tried_again() {
    let server = Server::start(|request| match request.prompt().as_str().unwrap() {
        "q2" => Response::chat("a", "insufficient_system_resource"),
        _ => Response::right(request),
    });
    let dir = Workdir::new();
    dir.suite("s", &[json!({"turns": ["q0", "q1"], "must_mention": "a1"}), json!({"q": "q2", "must_mention": "a2"})]);
    dir.viva(&format!("run s {} {PRICE} --max-cost 9 --max-retries 3 --run-dir run", server.flags())).exits(1);
    assert_eq!((server.count(), dir.column("run", "cost_usd")), (3, json!([0.06, 0.03])));
    dir.viva(&format!(r#"run s {} {PRICE} --max-cost 9 --extra-body '{{"n": 5}}'"#, server.flags())).exits(2);
}

#[test]
fn each_shard_keeps_its_price() {
    let (dir, server) = (Workdir::with_cases(2), Server::start(Response::right));
    for shard in [1, 2] {
        dir.viva(&format!("run s {} --shard {shard}/2 --price {shard}00,0 --run-dir {shard}", server.flags())).exits(0);
    }
    dir.viva("merge 1 2 --run-dir whole").exits(0);
    assert_eq!(dir.column("whole", "cost_usd"), json!([0.01, 0.02]));
}

#[test]
fn the_runs_of_a_matrix_share_one_cap() {
    let (dir, server) = (Workdir::with_cases(10), Server::start(Response::right));
    dir.viva(&format!("run s {} --model n --model o {PRICE} --max-cost 0.32", server.flags()))
        .exits(75)
        .says("--max-cost 0\n");
    assert_eq!(server.count(), 10);
}

#[test]
fn what_a_judge_did_and_no_ruling_shows_still_counts() {
    let dir = Workdir::new();
    dir.graded(&[0, 1].map(|number| (json!({"q": format!("q{number}"), "must_convey": "It answers."}), "So.")));
    let judge = Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "pass"), "stop"));
    let judging = format!("judge run {} --price 0,10000 --max-output-tokens 10 --concurrency 1", judge.flags());
    dir.write_lines("known.jsonl", &[crate::rulings::ruling(0, "convey", "It answers.", "met", "So")]);
    dir.viva(&format!("{judging} --check known.jsonl --max-cost 0.15")).exits(0);
    dir.viva(&format!("{judging} --check known.jsonl --max-cost 0.15")).exits(75);
    assert_eq!(judge.count(), 1);

    dir.viva(&judging).exits(0);
    dir.viva("gate run --min-pass 100").exits(0).never_says("cut off");
    dir.viva(&format!("{judging} --again --max-cost 0.45")).exits(75);
    dir.viva("gate run --min-pass 100").says("a judge was cut off");
    dir.viva(&format!("{judging} --again --votes 2")).exits(0);
    dir.viva("gate run --min-pass 100").exits(0).never_says("cut off");
}

#[test]
fn a_price_that_is_given_later_holds_for_what_the_judge_did_before() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "?", "must_convey": "It answers."}), "So.")]);
    let judge = Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "pass"), "stop"));
    let judging = format!("judge run {} --max-output-tokens 10", judge.flags());
    dir.viva(&judging).exits(0);
    dir.viva(&format!("{judging} --again --price 0,10000 --max-cost 0.15")).exits(75);
    assert_eq!(judge.count(), 1);
}
