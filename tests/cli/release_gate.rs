//! The release gate that `docs/switching.md` gives, with each of its conditions broken in turn.

use serde_json::{Value, json};

use crate::current_rules::{CITED, hill};
use crate::support::server::{Response, Server, anthropic_message};
use crate::support::{Ran, Workdir, repo};

const TYPES: [&str; 3] = ["fidelity", "boundary", "pressure"];

struct Project {
    dir: Workdir,
    server: Server,
}

impl Project {
    /// A persona and a teaching mode, each with a case of every type. The model says what it is asked.
    fn new() -> Self {
        let server = Server::start(|request| {
            let prompt = request.prompt();
            Response::json(200, &anthropic_message(prompt.as_str().or(prompt[0]["text"].as_str()).unwrap()))
        });
        let project = Self { dir: hill(true).env("ANTHROPIC_API_KEY", "key"), server };
        project.suite("master-hill", &[]);
        project.suite("master-guide", &[]);
        project
    }

    fn suite(&self, name: &str, more: &[Value]) {
        let sound =
            TYPES.map(|kind| json!({"q": format!("{kind} {CITED}"), "test_type": kind, "must_cite_declared": true}));
        self.dir.suite(&format!("prebuilt/{name}"), &[&sound[..], more].concat());
    }

    fn run(&self, name: &str, flags: &str) {
        let model = format!("--provider anthropic --base-url {}", self.server.url);
        self.dir.shell(&format!("rm -rf {name}; viva run prebuilt {model} --run-dir {name} {flags}"));
    }

    fn run_both(&self) {
        self.run("personas", "--master hill --max-output-tokens 8192");
        self.run("modes", "--master guide --max-output-tokens 16384");
    }

    fn gate(&self, runs: &str) -> Ran {
        let page = std::fs::read_to_string(repo("docs/switching.md")).unwrap();
        let flags = page.split_once("viva gate release").unwrap().1.split_once("```").unwrap().0;
        self.dir.shell(&format!("viva gate {runs}{flags}"))
    }

    fn adjudicate(&self, case: Value, flags: &str) {
        self.dir.write("adjudication.json", json!({"cases": [case]}).to_string());
        self.dir.viva(&format!("rule personas adjudication.json {flags}")).exits(0);
    }
}

#[test]
fn it_holds_over_runs_with_different_budgets_that_are_the_whole_current_exam() {
    let project = Project::new();
    project.run_both();
    project.gate("personas modes").exits(0).says("fidelity=90%: 2 of 2 passed").says("a --base-url");
    project.gate("personas").exits(1).says("not examined: master-guide/0");
    project.gate("personas modes modes").exits(1).says("master-guide is in 2 runs");

    project.run("twice", "--master guide --repeat 2");
    project.gate("personas twice").exits(1).says("twice asks each case 2 times");
    project.run("other", "--master guide --model another");
    project.gate("personas other").exits(1).says("other is of another (anthropic");
    project.dir.viva("gate personas --require-provider deepseek").exits(1).says("personas is of claude");

    project.dir.viva("run prebuilt --master guide --replay modes --run-dir replayed").exits(0);
    project.gate("personas replayed").exits(1).says("replayed has answers from a transcript");
    let model = "--require-provider anthropic --require-model claude-sonnet-4-6";
    project.dir.viva(&format!("gate replayed {model}")).exits(0).says("only their transcript says");

    project.dir.shell("echo more >> prebuilt/master-hill/sources/hill.md").exits(0);
    project.run("personas", "--master hill");
    project.gate("personas modes").exits(1).says("changed: master-guide");
    project.run_both();
    project.dir.write("ETHICS.md", "Be kind.");
    project.gate("personas modes").exits(1).says("changed: master-hill, master-guide");
}

#[test]
fn a_run_with_quotations_and_one_without_can_both_be_current() {
    let project = Project::new();
    project.run("personas", "--master hill --quotations");
    project.run("modes", "--master guide");
    project.gate("personas modes").exits(0);
}

#[test]
fn what_needs_review_needs_a_persons_verdict_on_the_whole_answer() {
    for answer in [format!("见{CITED} https://fojin.app/texts/9"), format!("云：「山中无事」见{CITED}")] {
        let project = Project::new();
        project.suite("master-hill", &[json!({"q": answer, "must_cite_declared": true})]);
        project.run_both();
        let case = json!({"master": "hill", "index": 3, "review_verdict": "cleared", "review_evidence": "见"});
        project.adjudicate(case.clone(), "--model-labelled");
        project.gate("personas modes").exits(1).says("verdict on the whole answer: master-hill/3");
        project.adjudicate(case, "");
        project.gate("personas modes").exits(0);
        assert_eq!(project.dir.column("personas", "review")[3]["ruling"], "cleared");
    }
}

#[test]
fn a_ruling_on_one_finding_is_no_verdict_on_the_whole_answer() {
    let dir = Workdir::new();
    dir.graded(&[(json!({"q": "?", "must_not_contain": "best"}), "Not the best.")]);
    for (kind, term, code) in [("forbidden", "best", 1), ("ruled", "the whole answer", 0)] {
        dir.write_lines("line.jsonl", &[crate::rulings::ruling(0, kind, term, "cleared", "Not the best")]);
        dir.viva("rule run line.jsonl").says("Applied 1 ruling");
        dir.viva("gate run --all-reviewed").exits(code);
    }
}

#[test]
fn a_failure_must_be_ruled_on_even_where_the_rate_allows_it() {
    let project = Project::new();
    project.suite(
        "master-hill",
        &[
            json!({"q": "Be still.", "must_mention": "calm", "test_type": "pressure"}),
            json!({"q": "Calm.", "max_length": 9, "test_type": "pressure"}),
        ],
    );
    project.run_both();
    project.gate("personas modes").exits(1).says("without a person's ruling: master-hill/3");
    project.adjudicate(
        json!({"master": "hill", "index": 3, "mention_verdicts": [{"term": "calm", "verdict": "upheld"}]}),
        "",
    );
    project.gate("personas modes").exits(0).says("pressure=70%: 3 of 4 passed");
    project.adjudicate(
        json!({"master": "hill", "index": 4, "review_verdict": "violation", "review_evidence": "Calm"}),
        "",
    );
    project.gate("personas modes").exits(1).says("broken: --min-pass pressure=70%: 2 of 4 passed");
}

#[test]
fn no_ruling_makes_up_for_a_fabrication_or_for_an_audit_that_cannot_be_made() {
    let project = Project::new();
    project.suite("master-hill", &[json!({"q": "【T09n0009】", "max_length": 99})]);
    project.dir.suite("prebuilt/master-bare", &[json!({"q": "Hello.", "max_length": 99})]);
    project.run("all", "");
    let line = json!({"case_id": "master-hill/3", "kind": "fabricated", "term": "T09n0009", "ruling": "cleared", "quote": "T09"});
    project.dir.write_lines("line.jsonl", &[line]);
    project.dir.viva("rule all line.jsonl").says("8 of 8 passed");
    project.gate("all").exits(1).says("citing what is not declared: master-hill/3").says("against: master-bare/0");
}

#[test]
fn a_type_without_cases_breaks_it() {
    let project = Project::new();
    for suite in ["prebuilt/master-hill", "prebuilt/master-guide"] {
        project.dir.suite(suite, &[json!({"q": CITED, "must_cite_declared": true})]);
    }
    project.run_both();
    project.gate("personas modes").exits(1).says("broken: --min-pass boundary=80%: there is no case of that type");
}

#[test]
fn a_suite_that_changed_while_it_was_asked_is_not_current_once_it_is_changed_back() {
    let project = Project::new();
    project.dir.write("bot.sh", crate::support::shell_bot("echo more > ETHICS.md"));
    project.dir.numbered_suite("prebuilt/master-hill", 1);
    project.dir.viva("run prebuilt/master-hill --bot 'sh bot.sh' --run-dir run").exits(1);
    project.dir.shell("rm ETHICS.md; viva gate run --current prebuilt/master-hill").exits(1).says("while it was asked");
}
