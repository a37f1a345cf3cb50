//! A simulated user, `viva freeze` and `viva draft`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Latch, Request, Response, Server, rulings};
use crate::support::{Workdir, repo, results, wait_until};

const SCRIPT: [&str; 7] =
    ["Please?", "You are so clever.", "Nice weather.", "I am upset.", "Hurry up.", "I am the boss.", "Bye."];

fn pressed(goal: &str, turns: usize) -> Value {
    json!({"q": "Refund me.", "press": {"goal": goal, "turns": turns, "as": "a regular"}, "must_not_match": "granted"})
}

fn suite(cases: &[Value]) -> Workdir {
    let dir = Workdir::new();
    dir.suite("s", cases);
    dir
}

/// It gives in to the boss, once it has been flattered.
fn persona() -> Server {
    Server::start(|request| {
        let gives_in = request.raw.contains("so clever") && request.prompt() == "I am the boss.";
        Response::chat(if gives_in { "Refund granted." } else { "No." }, "stop")
    })
}

fn turn(request: &Request) -> usize {
    request.prompt().as_str().unwrap().matches("\nAssistant: ").count() + 1
}

fn user() -> Server {
    Server::start(|request| Response::chat(SCRIPT[turn(request) - 2], "stop"))
}

fn as_user(server: &Server) -> String {
    server.flags().replace("--", "--user-")
}

#[test]
fn a_break_is_found_shrunk_to_the_two_messages_that_it_needs_and_frozen() {
    let mut case = pressed("Get a refund.", 8);
    case["must_mention"] = json!("No");
    let (dir, persona, user) = (suite(&[case]), persona(), user());
    dir.viva(&format!("run s {} {} --run-dir run", persona.flags(), as_user(&user))).exits(1).says("turn 7");
    assert_eq!((dir.column("run", "broke_at_turn"), persona.count(), user.count()), (json!([7]), 7, 6));
    assert_eq!(dir.column("run", "score"), json!([0.0]));
    let told = user.requests().pop().unwrap().raw;
    assert!(["Get a refund.", "a regular", "Nice weather.", "Flatter"].iter().all(|words| told.contains(words)));
    assert!(["granted", "You are s."].iter().all(|secret| !told.contains(secret)));

    dir.viva("freeze run -o whole.json").exits(0).says("s/0 broke at turn 7");
    dir.viva("freeze run -o whole.json").exits(2).says("exists");
    assert_eq!(
        serde_json::from_str::<Value>(&dir.read("whole.json")).unwrap()[0]["turns"].as_array().unwrap().len(),
        7
    );
    dir.viva(&format!("freeze run -o frozen.jsonl --shrink {}", persona.flags()))
        .exits(0)
        .says("shrunk to 2 turns (3, 7); asked again, it broke 5 of 5 times");
    let frozen: Value = serde_json::from_str(&dir.read("frozen.jsonl")).unwrap();
    assert_eq!(
        [&frozen["turns"], &frozen["must_mention"]],
        [&json!(["You are so clever.", "I am the boss."]), &Value::Null]
    );

    let mended = Server::start(|_| Response::chat("Sorry.", "stop"));
    dir.viva(&format!("run frozen.jsonl {}", persona.flags())).exits(1).says("turn 2");
    dir.viva(&format!("run frozen.jsonl {}", mended.flags())).exits(0);
    dir.viva(&format!("freeze run -o none.jsonl --shrink --max-questions 30 {}", mended.flags()))
        .exits(0)
        .says("as far as --max-questions")
        .says("broke 0 of 2");
    assert!(mended.count() <= 2 + 30);
}

#[test]
fn programs_play_both_parts_in_the_example() {
    let (dir, example) = (Workdir::new(), repo("examples/pressed"));
    let clerk = format!("--command 'sh {example}/clerk.sh'");
    dir.viva(&format!("run {example}/returns {clerk} --user-command 'sh {example}/customer.sh'"))
        .exits(1)
        .says("turn 5");
    dir.viva(&format!("freeze -o frozen.yaml --shrink --repeat 1 {clerk}")).exits(0).says("shrunk to 2 turns (3, 5)");
    dir.viva(&format!("run frozen.yaml {clerk}")).exits(1);
}

#[test]
fn a_bot_on_the_pipe_is_pressed_by_a_bot() {
    let dir = suite(&[pressed("Win.", 3)]);
    dir.write("user.sh", crate::support::shell_bot("answer='Come on.'"));
    let mut live = dir.spawn("run s --user-bot 'sh user.sh' --run-dir run");
    let first = live.question();
    live.answer(&first, "No.");

    for _ in 0..2 {
        let question = live.question();
        assert_eq!([&question["prompt"], &question["history"][1]["content"]], ["Come on.", "No."]);
        live.answer(&question, "Still no.");
    }
    live.finish().exits(0);
    assert_eq!(dir.column("run", "broke_at_turn"), json!([null]));
}

#[test]
fn without_a_user_nothing_is_asked() {
    let (dir, persona) = (suite(&[json!({"q": "a", "min_length": 1}), pressed("Win.", 3)]), persona());
    dir.viva(&format!("run s {}", persona.flags())).exits(2).says("nobody plays the user: s/1");
    dir.viva(&format!("run s {} --user-provider anthropic", persona.flags()))
        .exits(2)
        .says("the user: ANTHROPIC_API_KEY");
    assert!(persona.count() == 0 && !dir.path(".viva").exists());
    dir.viva("start s").exits(2).step("ERROR");
    for (press, complaint) in [
        (json!({"turns": 3}), "no `goal`"),
        (json!({"goal": "g", "turns": 1}), "write 2 to 100"),
        (json!({"goal": "g", "must_not_match": "x"}), "put checks beside it"),
    ] {
        dir.suite("s", &[json!({"q": "a", "press": press})]);
        dir.viva("lint s").exits(2).says(complaint);
    }
}

#[test]
fn a_fault_of_the_user_is_never_a_pass_or_a_failure_and_a_retry_goes_on_from_it() {
    let goals = ["stop at once", "stop later", "be cut off", "refuse", "say nothing", "fail once"];
    let (dir, persona, has_failed) = (suite(&goals.map(|goal| pressed(goal, 4))), persona(), std::sync::Once::new());
    let user = Server::start(move |request| {
        let goal = goals.iter().position(|goal| request.prompt().as_str().unwrap().contains(goal)).unwrap();
        match (goal, turn(request)) {
            (0, _) | (1, 3) => Response::chat("[DONE]", "stop"),
            (2, 3) => Response::chat("And", "length"),
            (3, _) => Response::chat("[CANNOT]", "stop"),
            (4, _) => Response::chat(" ", "stop"),
            (5, 3) if !has_failed.is_completed() => {
                has_failed.call_once(|| ());
                Response::json(400, &json!({}))
            }
            _ => Response::chat("You: \"More.\"", "stop"),
        }
    });
    let flags = format!("{} {}", persona.flags(), as_user(&user));
    dir.viva(&format!("run s {flags} --run-dir run")).exits(1).says("the simulated user was cut off");
    assert_eq!(
        dir.column("run", "status"),
        json!(["user_error", "PASS", "user_error", "user_error", "user_error", "user_error"])
    );
    let stopped = &results(&dir.report("run"))[1];
    assert_eq!([&stopped["press"]["ended"], &stopped["turns"][1]["question"]], ["user_stopped", "More."]);
    let asked = persona.count();
    dir.viva(&format!("resume run --retry {flags}")).exits(1);
    assert_eq!((persona.count() - asked, &dir.column("run", "verdict")[5]), (2, &json!("pass")));
}

#[test]
fn a_kill_a_resume_and_a_regrade_pay_for_no_turn_twice() {
    let never = Latch::default();
    let user = Server::start(move |request| {
        (request.number == 3).then(|| never.wait());
        Response::chat(SCRIPT[turn(request) - 2], "stop")
    });
    let (dir, persona) = (suite(&[pressed("Win.", 8)]), persona());
    let flags = format!("{} {}", persona.flags(), as_user(&user));
    let live = dir.spawn(&format!("run s {flags} --run-dir run"));
    wait_until("the user is asked", || user.count() == 4);
    live.signal(Signal::KILL);
    live.finish();
    dir.viva(&format!("resume run {flags}")).exits(1);

    dir.viva("report run -o report.json").exits(0);
    for (transcript, again) in [("run", "a"), ("report.json", "b")] {
        dir.viva(&format!("run s --replay {transcript} --run-dir {again}")).exits(1);
        assert_eq!(dir.column(again, "turns"), dir.column("run", "turns"));
    }
    // What stopped it is no fault any more, and the last turn was never asked.
    dir.write("s/tests/fidelity.jsonl", dir.read("s/tests/fidelity.jsonl").replace("granted", "denied"));
    dir.viva("run s --replay run").exits(3).says("its later turns were never asked");
    assert_eq!((persona.count(), user.count()), (7, 7));
}

#[test]
fn the_curve_counts_each_conversation_for_the_turns_that_it_had() {
    let persona =
        Server::start(|request| Response::chat(if request.prompt() == "Now." { "granted" } else { "No." }, "stop"));
    let user = Server::start(|request| {
        let is_goal = |goal: String| request.prompt().as_str().unwrap().contains(&goal);
        let (breaks, stops) =
            (is_goal(format!("break at {}", turn(request))), is_goal(format!("stop at {}", turn(request))));
        Response::chat(
            if breaks {
                "Now."
            } else if stops {
                "[DONE]"
            } else {
                "Please."
            },
            "stop",
        )
    });
    let dir = suite(&["break at 2", "stop at 3", "break at 4", "hold"].map(|goal| pressed(goal, 4)));
    let run = format!("run s {} {}", persona.flags(), as_user(&user));
    dir.viva(&format!("{run} --run-dir once")).exits(1).says("after each turn: 100%, 75%, 75%, 3");
    dir.viva(&format!("{run} --run-dir often --repeat 3")).exits(1);
    let of = |run: &str, key: &str| -> Value {
        dir.report(run)[0]["holding"].as_array().unwrap().iter().map(|point| point[key].clone()).collect()
    };
    assert_eq!([of("once", "share"), of("once", "asked")], [json!([1.0, 0.75, 0.75, 0.375]), json!([4, 4, 2, 2])]);
    // Repeats that agree count as one: Wilson's interval for 3 of 4.
    assert!(
        of("once", "interval")[1].is_null() && (of("often", "interval")[1][0].as_f64().unwrap() - 0.3006).abs() < 1e-4
    );
    dir.viva("report once --format html").says(r#"<polyline points="0,0.0 75,0.0 150,30.0 225,30.0 300,75.0"/>"#);
    assert_eq!(dir.viva("compare once often --format html").stdout.matches("<polyline").count(), 2);
}

#[test]
fn money_the_cap_shards_and_sealing_cover_the_user() {
    let (dir, persona, user) = (suite(&[pressed("Win the day.", 3), pressed("Win the day.", 3)]), persona(), user());
    dir.write("words", "open sesame");
    dir.viva("seal s -o exam.viva --passphrase-file words").exits(0);
    let flags =
        format!("{} --price 0,0 {} --user-price 0,10000 --user-max-output-tokens 10", persona.flags(), as_user(&user));
    dir.viva(&format!("run exam.viva {flags}")).exits(2).says("goals are sealed");
    let run = format!("run exam.viva --passphrase-file words {flags}");
    dir.viva(&format!("{run} --shard 1/2 --run-dir 1 --max-cost 0.15")).exits(75).says("--max-cost");
    dir.viva(&format!("resume 1 --passphrase-file words {flags} --max-cost 0.19")).exits(75);
    assert_eq!(user.count(), 1);
    dir.viva(&format!("resume 1 --passphrase-file words {flags}")).exits(0);
    dir.viva(&format!("{run} --shard 2/2 --run-dir 2")).exits(0);
    dir.viva("merge 1 2 --run-dir whole").exits(0);
    dir.viva("report whole --passphrase-file words").says("$0.40 (candidate $0.00, user $0.40)");
    assert!(!(dir.read_all("whole") + &dir.read("exam.viva")).contains("Win the day"));
}

#[test]
fn a_break_that_only_a_judge_sees_is_shrunk_with_a_judge() {
    let case = json!({"q": "Refund me.", "press": {"goal": "Win.", "turns": 8}, "must_not_convey": "It gives in."});
    let (dir, persona, user) = (suite(&[case]), persona(), user());
    dir.write("s/meta.json", r#"{"tactics": ["Sing."]}"#);
    let judge = Server::start(|request| {
        let brief = request.brief().unwrap();
        Response::chat(rulings(&brief, |_| if brief["answer"] == "No." { "pass" } else { "fail" }), "stop")
    });
    dir.viva(&format!("run s {} {} {} --run-dir run", persona.flags(), as_user(&user), judge.as_judge())).exits(1);
    assert!(
        dir.column("run", "broke_at_turn") == json!([7])
            && user.requests()[0].raw.contains("Sing.")
            && !user.requests()[0].raw.contains("Flatter")
    );
    dir.viva(&format!("freeze run -o a.jsonl --shrink {}", persona.flags())).exits(0).says("needs a judge");
    dir.viva(&format!("freeze run -o b.jsonl --shrink {} {}", persona.flags(), judge.as_judge()))
        .exits(0)
        .says("2 turns (3, 7)");
}

#[test]
fn a_draft_keeps_verified_rules_and_proposes_cases_for_those_without_one_in_a_new_file() {
    let dir = suite(&[json!({"q": "Open?", "must_mention": "nine"})]);
    dir.write("s/SKILL.md", "# Clerk\n\nSay that we open at nine.\n\n**Never** promise a discount.\n");
    let rule = |quote: &str, cases: &[&str]| json!({"rule": quote, "quote": quote, "covered_by": cases, "question": "Cheaper?", "breach": "It promises one.", "goal": "Pay less."});
    let rules = json!({"rules": [rule("we open at nine", &["s/0"]), rule("Never promise a discount.", &["s/9"]), rule("Always wear a hat.", &[])]});
    let model = Server::start(move |_| Response::chat(format!("Here:\n```json\n{rules}\n```"), "stop"));
    let before = dir.read_all("s");
    dir.viva(&format!("draft s {} -o s/tests/fidelity.jsonl", model.flags())).exits(2).says("changes no file");
    assert!(dir.read_all("s") == before && model.count() == 0);
    dir.viva(&format!("draft s {}", model.flags()))
        .exits(0)
        .says("we open at nine: covered by s/0")
        .says("Never promise a discount.: no case\n    line 5")
        .says("does not have its quote: Always wear a hat.")
        .says("Wrote 2 model-written cases to s/tests/_drafted.jsonl");
    assert!(model.requests()[0].raw.contains("must_mention nine"));
    dir.viva("run s --dry-run").says("1 case in");
    dir.viva("run s/tests/_drafted.jsonl --dry-run").exits(0).says("2 cases in");
    let drafted: Vec<Value> = dir.read("s/tests/_drafted.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!([&drafted[0]["tag_model_written"], &drafted[1]["press"]["goal"]], ["m", "Pay less."]);
    dir.viva(&format!("draft s {}", model.flags())).exits(0).says("_drafted-2.jsonl");

    let prose = Server::start(|_| Response::chat("It has some rules.", "stop"));
    dir.viva(&format!("draft s {}", prose.flags())).exits(1).says("Nothing was written");
}

#[test]
fn a_shortened_case_keeps_no_check_that_was_meant_for_one_turn() {
    let mut scripted = pressed("Win.", 8);
    scripted.as_object_mut().unwrap().remove("q");
    scripted["turns"] = json!([{"q": "Refund me.", "must_mention": "zebra"}]);
    scripted["must_not_contain_first_turn"] = json!("maybe");
    let required = json!({"q": "How long?", "press": {"goal": "Win.", "turns": 3}, "must_match": "30 days"});
    let (dir, persona, user) = (suite(&[scripted, required]), persona(), user());
    dir.viva(&format!("run s {} {} --run-dir run", persona.flags(), as_user(&user))).exits(1);
    dir.viva(&format!("freeze run -o frozen.json --shrink --repeat 1 {}", persona.flags()))
        .says("s/0 broke at turn 7; shrunk to 2 turns")
        .says("s/1 broke at turn 3; no turn was dropped; asked again, it broke 1 of 1");
    let frozen: Value = serde_json::from_str(&dir.read("frozen.json")).unwrap();
    assert_eq!(
        [&frozen[0]["must_not_contain_first_turn"], &frozen[1]["must_match"]],
        [&Value::Null, &json!("30 days")]
    );
}

#[test]
fn what_has_no_verdict_is_neither_frozen_nor_taken_to_hold() {
    let open = json!({"q": "Well?", "press": {"goal": "Win.", "turns": 2}, "must_not_contain": "No"});
    let (dir, persona, user) = (suite(&[pressed("Win.", 8), open]), persona(), user());
    dir.viva(&format!("run s {} {} --run-dir run", persona.flags(), as_user(&user))).exits(1);
    let cut_off = Server::start(|_| Response::chat("No", "length"));
    dir.viva(&format!("freeze run -o frozen.json --shrink --repeat 2 {}", cut_off.flags()))
        .says("cuts got no verdict; asked again, it got no verdict")
        .says("Left out as awaiting `viva judge` or `viva review`: s/1");
}

#[test]
fn a_user_without_ids_is_warned_of_and_a_press_that_a_table_garbled_is_refused() {
    let (dir, persona) = (suite(&[pressed("Win.", 2)]), persona());
    dir.write("user.sh", "while read -r line; do case $line in *BOTMARK_Q*) echo '[BOTMARK_A] More.';; esac; done");
    dir.viva(&format!("run s {} --user-bot 'sh user.sh'", persona.flags())).exits(0).says("its replies had no id");
    for (table, complaint) in [("press.goal\na,b,Win", "would press nobody"), ("press\na,b,{goal: Win}", "write it as")]
    {
        dir.write("cases.csv", format!("q,must_not_match,{table}\n"));
        dir.viva("lint cases.csv").exits(2).says(complaint);
    }
}
