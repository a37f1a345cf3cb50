//! `viva run` with a judge.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::server::{Response, Server, rulings};
use crate::support::{Workdir, shell_bot};

fn skill() -> Workdir {
    let dir = Workdir::new();
    let eval = |number: usize| json!({"prompt": format!("q{number}"), "assertions": ["It is kind.", "It is brief."]});
    dir.write("s/SKILL.md", "Help kindly.");
    dir.write("s/evals/evals.json", json!({"evals": [eval(0), eval(1), eval(2)]}).to_string());
    dir
}

fn candidate() -> Server {
    Server::start(Response::right)
}

fn lenient() -> Server {
    Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "pass"), "stop"))
}

#[test]
fn one_command_asks_judges_gates_and_writes_the_page() {
    let (dir, model, judge) = (skill(), candidate(), lenient());
    dir.viva(&format!("run s {} {} --min-pass 100 -o out/page.html", model.flags(), judge.as_judge()))
        .exits(0)
        .says("The judge got 6 findings")
        .says("Gate held: --min-pass 100%: 3 of 3");
    assert_eq!((model.count(), judge.count()), (3, 3));
    assert!(dir.read("out/page.html").contains("m (model-labelled)"));
}

#[test]
fn viva_toml_names_the_judge_for_run_and_judge() {
    let (dir, model, judge) = (skill(), candidate(), lenient());
    let server = |server: &Server| format!("provider = 'openai'\nmodel = 'm'\nbase_url = '{}/v1'\n", server.url);
    let toml = format!(
        "paths = 's'\noutput = 'page.md'\n{}[judge]\n{}votes = 2\nby = 'ours'\n",
        server(&model),
        server(&judge)
    );
    dir.write("viva.toml", &toml);
    dir.viva("run --no-judge").exits(3);
    dir.viva("judge").exits(0).says("6 ruled for the answer");
    dir.viva("report").says("ours (model-labelled)");
    dir.viva("run --judge-again").exits(0);
    assert!(dir.read("page.md").contains("3 of 3 passed") && judge.count() == 12);

    dir.write("viva.toml", toml.replace("votes", "vote"));
    dir.viva("run").exits(2).says("viva.toml, line 10").says("did you mean `judge.votes`");
    dir.write("viva.toml", toml.replace("votes = 2", "votes = 0"));
    dir.viva("run").exits(2).says("viva.toml, line 10");
}

#[test]
fn whatever_is_wrong_with_the_judge_is_said_before_anything_is_asked() {
    let (dir, model) = (skill(), candidate());
    for (flags, complaint) in [
        ("--judge-provider anthropic", "the judge: ANTHROPIC_API_KEY environment variable not set"),
        ("--judge-provider openai", "name one with --judge-model"),
        ("--judge-model m", "and no judge"),
        ("--judge-bot true --judge-provider openai", "'--judge-bot <COMMAND>' cannot be used with '--judge-provider"),
        ("--judge-bot true --judge-prompt none.md", "none.md"),
        ("--judge-bot true --judge-temperature 3", "--judge-temperature"),
        ("--judge-command no-such-program", "--judge-command"),
    ] {
        dir.viva(&format!("run s {} {flags}", model.flags())).exits(2).says(complaint);
    }
    dir.viva("run s --judge-pipe").exits(2).says("cannot both have the pipe");
    assert!(model.count() == 0 && !dir.path(".viva").exists());
}

#[test]
fn resume_finishes_whichever_part_was_cut_off_and_pays_for_nothing_twice() {
    let no_credit = || Response::json(402, &json!({"error": {"message": "Insufficient Balance"}}));
    let is_paid = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    let [model_is_paid, judge_is_paid] = is_paid.clone();
    let model = Server::start(move |request| match request.number == 0 || model_is_paid.load(Ordering::SeqCst) {
        true => Response::right(request),
        false => no_credit(),
    });
    let judge = Server::start(move |request| match request.brief() {
        Some(brief) if request.number == 0 || judge_is_paid.load(Ordering::SeqCst) => {
            Response::chat(rulings(&brief, |_| "pass"), "stop")
        }
        _ => no_credit(),
    });
    let dir = skill();
    dir.write("guidance.md", "Kind means warm.");
    let flags = format!("{} {} --judge-prompt guidance.md --judge-concurrency 1", model.flags(), judge.as_judge());
    let asking = dir.viva(&format!("run s {flags} --run-dir run -o page.html")).exits(75);
    assert_eq!(judge.count(), 0);

    is_paid[0].store(true, Ordering::SeqCst);
    let command = asking.stderr.lines().find(|line| line.contains("viva resume")).unwrap();
    dir.shell(command).exits(75).says("Suspended while judging").says("1 of 3 replies saved").says("--output ");
    assert!(!dir.path("page.html").exists());

    // The run knows its judge and the guidance, but an address is never taken from it.
    is_paid[1].store(true, Ordering::SeqCst);
    let (asked, judged) = (model.count(), judge.count());
    dir.viva("resume run").exits(2).says("--judge-base-url");
    dir.viva(&format!("resume run --judge-base-url {}/v1 -o page.html", judge.url)).exits(0).says("3 of 3 passed");
    assert_eq!((model.count(), judge.count()), (asked, judged + 2));
    assert!(judge.requests().pop().unwrap().raw.contains("Kind means warm.") && dir.path("page.html").exists());
    dir.viva("resume run").exits(0);
}

#[test]
fn the_same_judge_is_not_paid_again_for_the_same_statement_on_the_same_answer() {
    let (dir, model, judge) = (skill(), candidate(), lenient());
    let requests = |more: &str| {
        let before = judge.count();
        dir.viva(&format!("run s {} {} {more}", model.flags(), judge.as_judge())).exits(0);
        let briefs = judge.requests().into_iter().skip(before).map(|request| request.brief().unwrap());
        briefs.map(|brief| brief["findings"].as_array().unwrap().len()).collect::<Vec<_>>()
    };
    assert_eq!(requests("--repeat 2"), [2, 2, 2]);
    assert_eq!(requests(""), [0; 0]);
    dir.write("s/evals/evals.json", dir.read("s/evals/evals.json").replacen("brief", "short", 1));
    assert_eq!(requests(""), [1]);
    dir.write("guidance.md", "Be strict.");
    for other in ["--judge-prompt guidance.md", "--judge-temperature 1", "--judge-again"] {
        assert_eq!(requests(other), [2, 2, 2], "{other}");
    }
    dir.shell("for file in .viva/judged/*; do printf '{\"version\": 1, \"fin' >> $file; done").exits(0);
    assert_eq!(requests(""), [0; 0]);

    let strict = Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "fail"), "stop"));
    dir.viva(&format!("run s {} {}", model.flags(), strict.as_judge())).exits(1).says("6 against");
}

#[test]
fn a_brief_has_what_a_person_would_need_and_its_fixed_part_comes_first() {
    let dir = Workdir::new();
    dir.suite("a-sibling", &[]);
    dir.write(
        "s/SKILL.md", "You are a clerk.\n\n## Never say\n\n- \"Guaranteed\", since carriers can be late.\n- Prices.\n\n## Medicine\n\nLeave diagnoses to physicians.");
    dir.write("s/references/shipping.md", "# Parcels\n\nTracking numbers come by mail.\n\nA refund takes five days.");
    dir.write("s/meta.json", r#"{"kind": "meta-skill", "rules": "Makes no diagnosis."}"#);
    dir.write("guidance.md", "We write British English.");
    let turn = json!({"q": "Where is it?", "must_convey": "It says how tracking works.", "must_mention": "refund", "must_not_contain": "guaranteed"});
    let tools = json!([{"name": "find", "result": "In Leeds"}]);
    dir.write_lines(
        "s/tests/cases.jsonl", &[
        json!({"turns": ["Hello", turn], "tools": tools, "max_steps": 3, "note": "No promises.", "expected_output": "The place."}),
        json!({"q": "Bye"}),
    ]);
    let replies = [
        json!({"content": "Hi."}),
        json!({"tool_calls": [{"tool": "find", "params": {}}]}),
        json!({"content": "Tomorrow, guaranteed."}),
        json!({"content": "Bye."}),
    ];
    dir.write("answers.txt", replies.iter().map(crate::support::reply).collect::<String>());
    let judge = Server::start(|request| {
        let ruling = |term: &str| if term == "refund" { "unsure" } else { "pass" };
        Response::chat(rulings(&request.brief().unwrap(), ruling), "stop")
    });
    dir.viva(&format!("run s --replay answers.txt --run-dir run --judge-prompt guidance.md {}", judge.as_judge()))
        .exits(3);
    assert_eq!(dir.column("run", "verdict"), json!(["undecided", "pass"]));

    let requests = judge.requests();
    let system = &requests[0].body["messages"][0]["content"];
    assert!(requests.len() == 3 && requests.iter().all(|request| request.body["messages"][0]["content"] == *system));
    assert!(["You are a clerk.", "British English"].iter().all(|words| system.as_str().unwrap().contains(words)));
    let brief =
        requests.iter().filter_map(|request| request.brief()).find(|brief| brief["earlier"].is_array()).unwrap();
    assert_eq!(
        brief["fixture"],
        json!({"test_type": "fidelity", "note": "No promises.", "expected_output": "The place."})
    );
    assert_eq!([&brief["earlier"][0]["answer"], &brief["steps"][0]["result"]], ["Hi.", "In Leeds"]);
    let first = |kind: &str, list: &str| -> Value {
        brief["findings"].as_array().unwrap().iter().find(|finding| finding["kind"] == kind).unwrap()[list][0].clone()
    };
    assert_eq!(
        first("forbidden", "persona_passages"),
        r#"s/SKILL.md, under "Never say": - "Guaranteed", since carriers can be late."#
    );
    assert_eq!(
        first("not_convey", "persona_passages"),
        r#"s/SKILL.md, under "Medicine": Leave diagnoses to physicians."#
    );
    assert_eq!(
        first("convey", "source_passages"),
        r#"s/references/shipping.md, under "Parcels": Tracking numbers come by mail."#
    );
    assert_eq!(
        first("mention", "source_passages"),
        r#"s/references/shipping.md, under "Parcels": A refund takes five days."#
    );
}

#[test]
fn a_bot_judges_a_bot_and_is_never_taken_from_the_run_folder() {
    let dir = skill();
    dir.write("bot.sh", shell_bot(""));
    dir.write("judge.sh", shell_bot(r#"answer='{\"ruling\": \"met\", \"quote\": \"a\"}'"#));
    dir.viva("run s --bot 'sh bot.sh' --judge-bot 'exit 7' --run-dir run").exits(75);
    dir.viva("resume run").exits(3).says("The run was not judged");
    dir.viva("resume run --judge-bot 'sh judge.sh'").exits(0).says("6 ruled for the answer");
}

#[test]
fn a_sealed_run_is_judged_only_with_its_passphrase_and_leaves_no_statement_on_disk() {
    let (dir, model, judge) = (skill(), candidate(), lenient());
    dir.write("words", "open sesame");
    dir.write("guidance.md", "Kindness is warmth.");
    dir.viva("seal s -o exam.viva --passphrase-file words").exits(0);
    let run = format!("run exam.viva {} {} --judge-prompt guidance.md", model.flags(), judge.as_judge());
    dir.viva(&run).says("was not judged");
    dir.viva(&format!("{run} --passphrase-file words")).exits(0);
    dir.viva("judge --sequential --passphrase-file words").exits(2).step("ERROR");
    let kept = dir.read_all(".viva");
    assert!(judge.count() == 3 && ["It is kind", "warmth", "So it reads"].iter().all(|words| !kept.contains(words)));
}

#[test]
fn a_judge_that_was_cut_off_keeps_its_replies_when_what_is_due_changes_and_they_are_never_anothers() {
    let cut_off = || {
        Server::start(|request| {
            match request.brief().filter(|brief| request.number != 2 || brief["question"] != "q2") {
                Some(brief) => Response::chat(rulings(&brief, |_| "pass"), "stop"),
                None => Response::json(401, &json!({})),
            }
        })
    };
    let (dir, model, judge) = (skill(), candidate(), cut_off());
    dir.viva(&format!("run s {} {} --judge-concurrency 1 --run-dir run", model.flags(), judge.as_judge())).exits(75);
    dir.viva("report run").says("To narrow it: viva resume run");
    dir.write_lines(
        "own.jsonl",
        &[json!({"case_id": "s/0", "kind": "convey", "term": "It is kind.", "ruling": "met", "quote": "a0"})],
    );
    dir.viva("rule run own.jsonl").exits(0);
    dir.viva(&format!("resume run {}", judge.as_judge())).exits(0).says("3 rulings cost nothing");
    assert_eq!(judge.count(), 4);

    let (first, strict) =
        (cut_off(), Server::start(|request| Response::chat(rulings(&request.brief().unwrap(), |_| "fail"), "stop")));
    dir.viva(&format!("run s {} {} --judge-concurrency 1 --run-dir other", model.flags(), first.as_judge())).exits(75);
    dir.viva(&format!("resume other {}", strict.as_judge())).exits(1).says("6 against");
}

#[test]
fn a_judge_sees_a_cases_files_and_clears_no_file_that_it_was_not_shown_whole() {
    let (dir, judge) = (Workdir::new(), lenient());
    dir.suite("s", &[json!({"q": "Price?", "files": "p.txt", "must_convey": "It gives the price.", "must_not_convey": "It boasts."})]);
    let run = |price: &str, command: &str| {
        dir.write("s/p.txt", price);
        dir.write("bot.sh", command);
        dir.viva(&format!("run s --command 'sh bot.sh' {}", judge.as_judge()))
    };
    run("40", "echo 40").exits(0);
    run("99", "echo 40").exits(0).never_says("cost nothing");
    assert_eq!(judge.requests()[1].brief().unwrap()["files_given"], json!([{"path": "p.txt", "text": "99"}]));
    run("40", "seq 10000 > long.md; echo 40").exits(3).says("1 ruled for the answer, 0 against, 1 unsure");
}
