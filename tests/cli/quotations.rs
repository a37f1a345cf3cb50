//! The quotation check as a user meets it: its switch, full texts, what a conversation gives, and regrading.

use serde_json::{Value, json};

use crate::support::server::{Response, Server};
use crate::support::{Workdir, reply, repo, results};
use crate::tool_loop::{calls, says};

const TRUE: &str = r#"I wrote, "a rope is only as patient as the hand that coils it" [Tides 1]."#;
const INVENTED: &str = r#"I wrote, "gold is only a guest in any house" [Tides 1]."#;

/// A suite `s` over a whole text, and a transcript `answers.jsonl` with an answer to each of its cases.
fn pilot(meta: Value, answers: &[&str]) -> Workdir {
    let dir = Workdir::new();
    let question = |index: usize| format!("Question {index}?");
    dir.suite(
        "s",
        &Vec::from_iter((0..answers.len()).map(|index| json!({"q": question(index), "must_cite": "Tides"}))),
    );
    dir.write("s/meta.json", meta.to_string());
    dir.write("s/sources/tides.md", "Of ropes.\r\nA rope is only as patient as the hand\r\nthat coils it.\r\n");
    let line = |(index, text)| json!({"master": "s", "index": index, "question": question(index), "response": text});
    dir.write(
        "answers.jsonl",
        answers.iter().enumerate().map(|answer| format!("{}\n", line(answer))).collect::<String>(),
    );
    dir
}

fn whole(quotations: bool) -> Value {
    json!({"quotations": quotations, "sources": [{"id": "Tides", "text": "sources/tides.md"}]})
}

fn verdicts(report: &Value) -> Vec<Value> {
    results(report).iter().map(|result| result["verdict"].clone()).collect()
}

fn regraded(dir: &Workdir, flags: &str) -> Value {
    serde_json::from_str(&dir.viva(&format!("report run --json {flags}")).exits(0).stdout).unwrap()
}

#[test]
fn the_example_catches_an_altered_and_an_invented_quotation() {
    let dir = Workdir::new();
    let (suite, answers) = (repo("examples/quotations/lincoln"), repo("examples/quotations/answers.jsonl"));
    dir.viva(&format!("run '{suite}' --replay '{answers}' --run-dir run")).exits(1);
    assert_eq!(verdicts(&dir.report("run")), ["pass", "undecided", "fail"]);
    let page = dir.viva("report run --format html").exits(0).stdout.clone();
    assert!(page.contains("<del>remember</del><ins>recall</ins>"));
    assert!(page.contains("was found: lincoln/texts/gettysburg.txt, line 6"));
    dir.viva("demo").exits(0).says("is not in the whole text of Gettysburg").says("[-remember-]{+recall+}");
}

#[test]
fn without_the_switch_they_are_counted_and_change_no_verdict() {
    let dir = pilot(whole(false), &[TRUE, INVENTED]);
    let unverified = "1 quotation could not be verified, which affects no verdict without --quotations";
    dir.viva("run s --replay answers.jsonl --run-dir run").exits(0).says(unverified);
    dir.viva("gate run").exits(0).says(unverified);
    assert_eq!(dir.report("run")[0]["quotations"]["without_finding"], 1);

    dir.viva("gate run --quotations").exits(1);
    dir.viva("run s --replay answers.jsonl --run-dir other --quotations").exits(1);
    dir.viva("gate other --current s --min-pass 50").exits(0);
}

#[test]
fn a_ruling_on_a_quotation_counts_without_the_switch() {
    let dir = pilot(json!({}), &[INVENTED]);
    dir.viva("run s --replay answers.jsonl --run-dir run").exits(0);
    let words = "gold is only a guest in any house";
    let ruling = json!({"case_id": "s/0", "kind": "quotation", "term": words, "ruling": "violation", "quote": words});
    dir.write("rulings.jsonl", ruling.to_string());
    dir.viva("rule run rulings.jsonl --quotations").exits(0);
    assert_eq!(results(&regraded(&dir, ""))[0]["findings"][0]["kind"], "quotation");
    dir.viva("gate run").exits(1);
}

#[test]
fn a_full_text_is_given_to_no_candidate() {
    let dir = pilot(whole(true), &[TRUE]);
    for (number, flags) in ["", "--skill-mode files"].iter().enumerate() {
        let server = Server::start(|_| Response::chat(TRUE, "stop"));
        dir.viva(&format!("run s {} {flags} --run-dir run{number}", server.flags())).exits(0);
        assert!(!dir.read(&format!("run{number}/paper.json")).contains("Of ropes"));
    }
    dir.viva("run s --command 'grep -rc ropes .' --run-dir run");
    assert!(!dir.read("run/paper.json").contains("Of ropes"));
}

#[test]
fn a_run_regrades_without_its_suite_or_says_what_it_lacks() {
    let dir = pilot(whole(true), &[TRUE, INVENTED]);
    for shard in 1..=2 {
        dir.viva(&format!("run s --replay answers.jsonl --shard {shard}/2 --run-dir part{shard}"));
    }
    dir.shell("VIVA_PASSPHRASE=words viva seal s -o exam.viva && rm -r s").exits(0);
    dir.viva("merge part1 part2 --run-dir run").exits(0);
    assert_eq!(verdicts(&regraded(&dir, "")), ["pass", "fail"]);
    dir.shell("VIVA_PASSPHRASE=words viva run exam.viva --replay answers.jsonl --run-dir sealed").exits(1);
    assert!(!dir.path("sealed/texts.json").exists());

    std::fs::remove_file(dir.path("run/texts.json")).unwrap();
    assert_eq!(verdicts(&regraded(&dir, "")), ["undecided", "undecided"]);
    dir.viva("report run").says("texts.json in the run folder is missing");
}

#[test]
fn a_changed_full_text_makes_a_run_outdated() {
    let dir = pilot(whole(true), &[TRUE]);
    dir.viva("run s --replay answers.jsonl --run-dir run").exits(0);
    dir.write("s/sources/tides.md", "Another edition.");
    dir.viva("gate run --current s").exits(1).says("sources have changed");
}

#[test]
fn a_text_that_cannot_be_used_is_named() {
    for (text, problem) in [
        ("gone.txt", "is not there"),
        ("../answers.jsonl", "leads outside"),
        (".", "holds the skill"),
        ("scan.pdf", "is not text"),
    ] {
        let meta = |quotations| json!({"quotations": quotations, "sources": [{"id": "Tides", "text": text}]});
        let dir = pilot(meta(true), &[TRUE]);
        dir.write("s/scan.pdf", "%PDF-1.7");
        dir.viva("run s --replay answers.jsonl").exits(2).says("meta.json").says(problem);
        dir.write("s/meta.json", meta(false).to_string());
        dir.viva("run s --replay answers.jsonl").exits(0).says(problem);
    }
}

#[test]
fn a_folder_that_was_not_read_whole_fails_nothing() {
    let dir = pilot(json!({"quotations": true, "sources": [{"id": "Tides", "text": "sources"}]}), &[TRUE, INVENTED]);
    dir.write("s/sources/second-half.pdf", "%PDF-1.7");
    dir.viva("run s --replay answers.jsonl --run-dir run").says("counts only as excerpts");
    assert_eq!(verdicts(&dir.report("run")), ["pass", "undecided"]);
}

#[test]
fn a_cases_files_and_tool_results_are_sources_but_an_echo_is_none() {
    let dir = Workdir::new();
    let tool = json!({"name": "look", "result": json!({"hits": ["Policy\nRefunds are paid within five working days."]}).to_string()});
    let with_tool = json!({"q": "Look it up.", "tools": [tool], "max_steps": 2, "must_call": "look"});
    let with_file = json!({"q": "Read it.", "files": ["terms.txt"], "must_mention": "Refunds"});
    dir.suite("s", &[with_tool.clone(), with_tool, with_file.clone(), with_file]);
    dir.write("s/terms.txt", "Refunds are paid within five working days.");

    let [sound, altered] =
        ["five", "two"].map(|days| format!("The policy says: \"Refunds are paid within {days} working days.\""));
    let look = |query: &str| calls("look", json!({"query": query}));
    let replies = [look("refunds"), says(&sound), look(&sound), says(&sound), says(&sound), says(&altered)];
    dir.write("replies.txt", replies.iter().map(reply).collect::<String>());
    dir.viva("run s --quotations --replay replies.txt --run-dir run");
    let report = dir.report("run");
    assert_eq!(verdicts(&report), ["pass", "undecided", "pass", "undecided"]);
    let files: Vec<Value> =
        results(&report).iter().map(|result| result["quotations"][0]["source"]["file"].clone()).collect();
    assert_eq!(files, [json!("the result of look"), Value::Null, json!("terms.txt"), json!("terms.txt")]);
}

#[test]
fn init_turns_the_check_on() {
    let dir = Workdir::new();
    dir.viva("init shop").exits(0);
    dir.write("bot.sh", "echo 'Monday to Saturday. As the owner says, \"a closed shop sells no books at all\".'");
    dir.viva(&format!("run shop --max-tests 1 --command 'sh {}' --run-dir run", dir.path("bot.sh").display()));
    assert_eq!(results(&dir.report("run"))[0]["findings"][0]["kind"], "quotation");
}
