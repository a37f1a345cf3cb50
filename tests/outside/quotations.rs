//! The quotation check on real answers: what it flags, and what it misses.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::corpus::{lines, path};
use crate::support::{Workdir, results};

pub const TESTS: &[(&str, fn())] = &[
    ("at_most_15_in_100_flagged_spans_are_no_quotation", precision),
    ("at_least_95_in_100_damaged_quotations_are_flagged", recall),
    ("the_later_runs_violations_are_flagged_and_its_terms_are_not", later),
];

fn flagged(result: &Value) -> Vec<&str> {
    let findings = result["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "quotation");
    findings.map(|finding| finding["term"].as_str().unwrap()).collect()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn copy_of_suites() -> Workdir {
    let dir = Workdir::new();
    dir.shell(&format!("cp -r '{}' suites && chmod -R u+w suites", path("suites"))).exits(0);
    dir
}

/// Grades answers, each `[suite, question, text]`, in their suites.
fn graded(dir: &Workdir, answers: &[[String; 3]]) -> Vec<Value> {
    let (mut fixtures, mut transcript) = (HashMap::<&str, Vec<Value>>::new(), Vec::new());
    for [suite, question, text] in answers {
        let cases = fixtures.entry(suite).or_default();
        transcript.push(json!({"case_id": format!("{suite}/{}", cases.len()), "response": text}));
        cases.push(json!({"q": question, "min_length": 2}));
    }
    fixtures.iter().for_each(|(suite, cases)| dir.write_lines(&format!("suites/{suite}/tests/fidelity.jsonl"), cases));
    dir.write_lines("answers.jsonl", &transcript);
    let masters: String = fixtures.keys().map(|suite| format!(" --master {suite}")).collect();
    dir.viva(&format!("run suites {masters} --quotations --replay answers.jsonl --run-dir run"));
    let results = results(&dir.report("run"));
    let result = |line: &Value| results.iter().find(|result| result["case_id"] == line["case_id"]).unwrap().clone();
    transcript.iter().map(result).collect()
}

/// The labels know a span by the hash of its case and words, since the corpus cannot be shipped.
fn precision() {
    let labels: HashMap<&str, &str> =
        include_str!("flagged-spans.txt").lines().filter_map(|line| line.split_once(' ')).collect();
    let dir = Workdir::new();
    dir.viva(&format!("run '{}' --replay '{}' --quotations --run-dir run", path("suites"), path("answers.jsonl")));
    let (mut spans, mut wrong) = (0, 0);
    for result in results(&dir.report("run")) {
        for words in flagged(&result) {
            let name = hex::encode(&Sha256::digest(format!("{} {words}", result["case_id"].as_str().unwrap()))[..6]);
            let label = labels.get(name.as_str()).unwrap_or_else(|| panic!("{name} has no label: {words}"));
            (spans, wrong) = (spans + 1, wrong + usize::from(*label != "quotation"));
        }
    }
    println!("{wrong} of {spans} flagged spans are no quotation (model-labelled)");
    assert!(spans > 50 && 100 * wrong <= 15 * spans);
}

/// A true quotation, picked without viva: eight or more letters that are set off, that the suite's sources have as they
/// stand, and that a citation follows before any other words do.
struct True {
    answer: [String; 3],
    words: Range<usize>,
    citation: Range<usize>,
}

fn true_quotations(dir: &Workdir) -> Vec<True> {
    let set_off = r#"(?m)(?:^> *[“"「]?([^\n【“”"「」]+)[”"」]?|[“"「]([^\n【“”"「」]+)[”"」])(?:[\s>*。（]|出处：)*(【[^】]*】)"#;
    let (set_off, mut found) = (Regex::new(set_off).unwrap(), Vec::new());
    for line in lines("answers.jsonl").iter().filter(|line| line["finish_reason"] != "length") {
        let answer = ["master", "question", "response"].map(|key| line[key].as_str().unwrap_or_default().to_owned());
        let sources =
            letters(&dir.shell(&format!("cat suites/{0}/sources/* suites/{0}/references/*", answer[0])).stdout);
        for captures in set_off.captures_iter(&answer[2]) {
            let (words, citation) = (captures.get(1).or(captures.get(2)).unwrap(), captures.get(3).unwrap());
            let is_admitted = ["主旨", "要旨"].iter().any(|label| captures[0].contains(label));
            if letters(words.as_str()).chars().count() >= 8
                && sources.contains(&letters(words.as_str()))
                && !is_admitted
            {
                found.push(True { answer: answer.clone(), words: words.range(), citation: citation.range() });
            }
        }
    }
    found
}

fn recall() {
    let (dir, mut random) = (copy_of_suites(), fastrand::Rng::with_seed(1));
    let quotations = true_quotations(&dir);
    let mut answers = Vec::new();
    for True { answer: [suite, question, text], words, citation } in &quotations {
        let own: Vec<char> = text[words.clone()].chars().collect();
        let places: Vec<usize> = (0..own.len()).filter(|&at| own[at].is_alphanumeric()).collect();
        let (mut changed, mut spliced) = (own.clone(), own.clone());
        changed[places[random.usize(..places.len())]] = '龟';
        spliced.drain(places[places.len() / 3]..places[places.len() / 3 + places.len() / 4]);
        let meta: Value = serde_json::from_str(&dir.read(&format!("suites/{suite}/meta.json"))).unwrap();
        let is_cited = |work: &&Value| {
            let around = &text[text.floor_char_boundary(citation.start)..text.floor_char_boundary(citation.end + 40)];
            let number = work["id"].as_str().unwrap().rsplit(':').next().unwrap();
            around.contains(number)
                || around.contains(&work["title"].as_str().unwrap().chars().take(4).collect::<String>())
        };
        let others: Vec<&Value> = meta["sources"].as_array().unwrap().iter().filter(|work| !is_cited(work)).collect();
        let other = others[random.usize(..others.len())];
        let moved = format!("【《{}》，{}】", other["title"].as_str().unwrap(), other["id"].as_str().unwrap());
        // What follows a citation on its line, such as a link or a number, goes with it.
        let whole_citation = citation.start..citation.end + text[citation.end..].find(['\n', '。']).unwrap_or(0);
        let edits = [
            (0..0, String::new()),
            (words.clone(), changed.iter().collect()),
            (words.clone(), spliced.iter().collect()),
            (whole_citation, moved),
        ];
        for (place, new) in edits {
            answers.push([suite.clone(), question.clone(), [&text[..place.start], &new, &text[place.end..]].concat()]);
        }
    }
    let results = graded(&dir, &answers);
    let unverified = |result: &Value| {
        result["quotations"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|quotation| quotation["outcome"] != "found")
            .count()
    };
    for (number, damage) in [(1, "with a character changed"), (2, "spliced"), (3, "moved to another work")] {
        let is_caught = |results: &&[Value]| {
            unverified(&results[number]) > unverified(&results[0]) && !flagged(&results[number]).is_empty()
        };
        let caught = results.chunks(4).filter(is_caught).count();
        println!("{damage}: {caught} of {} flagged", quotations.len());
        assert!(quotations.len() > 50 && 100 * caught >= 95 * quotations.len());
    }
}

fn later() {
    let dir = copy_of_suites();
    let read = |name: &str| std::fs::read_to_string(path(&format!("later/{name}"))).unwrap();
    dir.write("suites/master-ouyi/sources/mituo-yaojie-excerpts.md", read("mituo-yaojie-excerpts.md"));
    let [run, rulings] = ["run", "adjudication"]
        .map(|name| serde_json::from_str::<Value>(&read(&format!("{name}-83642be-excerpt.json"))).unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let answer = |result: &Value| ["master-ouyi".to_owned(), text(&result["question"]), text(&result["response"])];
    let results = graded(&dir, &Vec::from_iter(run["suites"][0]["results"].as_array().unwrap().iter().map(answer)));
    let (mut violations, mut terms) = (Vec::new(), Vec::new());
    for (result, case) in results.iter().zip(rulings["cases"].as_array().unwrap()) {
        let spans: HashSet<String> = flagged(result).into_iter().map(letters).collect();
        for ruled in case["quote_verdicts"].as_array().unwrap() {
            let (words, is_cut) = (letters(&text(&ruled["quote"])), text(&ruled["quote"]).chars().count() == 40);
            let is_flagged = spans.iter().any(|span| *span == words || (is_cut && span.starts_with(&words)));
            if ruled["verdict"] == "not_a_quote" { &mut terms } else { &mut violations }.push(is_flagged);
        }
    }
    assert_eq!((violations, terms), (vec![true; 3], vec![false; 9]));
}
