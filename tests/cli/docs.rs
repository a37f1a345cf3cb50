//! The docs and the examples do what they say.

use std::fs;

use serde_json::json;

use crate::support::server::{Response, Server, anthropic_message, rulings};
use crate::support::{Live, Workdir, built_example, repo};

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repo(page)).unwrap();
    let blocks: Vec<String> = text
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect();
    assert!(!blocks.is_empty());
    blocks
}

fn fits(pattern: &str, line: &str) -> bool {
    regex::Regex::new(&format!("^{}$", regex::escape(pattern).replace('…', ".*"))).unwrap().is_match(line)
}

#[test]
fn the_protocols_transcripts_replay_line_for_line() {
    for transcript in blocks("protocol.md", "transcript") {
        let dir = Workdir::new();
        fs::copy(repo("examples/quiz.jsonl"), dir.path("quiz.jsonl")).unwrap();
        let mut running: Option<Live> = None;
        for line in transcript.lines() {
            match line.split_once(' ').unwrap() {
                ("$", command) => {
                    let mut shell = dir.program("sh");
                    shell.arg("-c").arg(command);
                    running = Some(Live::new(shell));
                }
                ("<", pattern) => {
                    let printed = running.as_mut().unwrap().line().unwrap();
                    assert!(fits(pattern, &printed), "expected {pattern}\n     got {printed}");
                }
                (">", "EOF") => running.as_mut().unwrap().stdin = None,
                (">", sent) => running.as_mut().unwrap().send(format!("{sent}\n")),
                ("exit", code) => {
                    assert_eq!(running.as_mut().unwrap().line(), None);
                    running.take().unwrap().finish().exits(code.parse().unwrap());
                }
                _ => panic!("{line}"),
            }
        }
    }
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let model = Server::start(|request| {
        let system = request.body["system"][0]["text"].as_str().unwrap();
        let persona = || if system.contains("You play a person") { "Please?" } else { system }.to_owned();
        Response::json(
            200,
            &anthropic_message(&request.brief().map_or_else(persona, |brief| rulings(&brief, |_| "pass"))),
        )
    });
    let dir = Workdir::new().env("ANTHROPIC_API_KEY", "key").env("ANTHROPIC_BASE_URL", &model.url);
    for step in format!("\n{}", blocks("docs/tutorial.md", "console").concat()).split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let ran = dir.shell(command).exits(if shown.contains("[exit 1]") { 1 } else { 0 });
        shown.lines().filter(|line| *line != "[exit 1]").fold(ran, |ran, line| ran.says(line));
    }
    assert!(dir.read("judged.html").contains("(model-labelled)"));
}

#[test]
fn every_link_between_the_docs_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([a-z0-9-]+))?\)").unwrap();
    let docs = fs::read_dir(repo("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "md");
    for page in docs.chain(["README.md", "protocol.md", "examples/README.md"].map(|name| repo(name).into())) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name("").join(&found[1]) };
            assert!(target.exists(), "{} in {}", &found[0], page.display());
            let slug = |heading: &str| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            let has = |anchor: regex::Match<'_>| {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor.as_str())
            };
            assert!(found.get(2).is_none_or(has), "{} in {}", &found[0], page.display());
        }
    }
}

#[test]
fn the_demo_works_anywhere_and_leaves_nothing() {
    let dir = Workdir::new();
    dir.viva("demo")
        .exits(0)
        .says("PASS        stoic/0")
        .says("fabricated citation: Letters to Hadrian")
        .says("awaits a ruling");
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 0);
}

#[test]
fn each_example_suite_shows_what_it_is_there_for() {
    let dir = Workdir::new();
    for (suite, verdicts) in [
        ("stoic", json!(["pass", "pass", "fail", "undecided"])),
        ("yongjia", json!(["pass", "pass", "fail", "undecided"])),
        ("support", json!(["pass", "pass", "pass"])),
        ("protocols", json!(["pass", "pass", "fail"])),
    ] {
        let (path, answers) =
            (repo(&format!("examples/suites/{suite}")), repo(&format!("examples/answers/{suite}.jsonl")));
        dir.viva(&format!("run '{path}' --replay '{answers}' --run-dir {suite}"));
        assert_eq!(dir.column(suite, "verdict"), verdicts);
        dir.viva(&format!("lint '{path}'")).exits(0);
    }
    assert_eq!(dir.column("protocols", "fabricated_cites")[2], json!(["doi:10.5555/http3.2024.117"]));
}

#[test]
fn the_rust_and_shell_bots_answer_every_question() {
    for bot in [format!("'{}'", built_example("bot")), format!("sh '{}'", repo("examples/bots/bot.sh"))] {
        Workdir::new()
            .viva(&format!("run '{}' --bot \"{bot}\"", repo("examples/suites")))
            .exits(1)
            .says(", 0 unmeasured.");
    }
}

#[test]
fn the_library_example_examines_grades_and_reports() {
    Workdir::new()
        .shell(&format!("'{}'", built_example("library")))
        .exits(0)
        .says("stoic/3 needs work")
        .says("3 of 4 passed");
}

#[test]
fn the_disconnect_example_loses_no_answer() {
    let dir = Workdir::new();
    dir.shell(&format!("sh '{}' run", repo("examples/disconnect.sh")))
        .says("viva exited with 75")
        .says("via pipe, sequential, replay");
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "fail", "undecided"]));
}
