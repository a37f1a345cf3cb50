//! `viva review --web` over HTTP, and the lines that the page writes. tests/browser has the page itself.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rulings::{flagged_run, ruling};
use crate::support::{Live, Workdir};

struct Served {
    viva: Live,
    host: String,
    token: String,
}

impl Served {
    fn start(dir: &Workdir, flags: &str) -> Self {
        let mut viva = dir.spawn(&format!("review run --web --by tester {flags}"));
        let line = viva.line().unwrap();
        let (host, token) = line.strip_prefix("Open http://").unwrap().trim_end_matches('/').split_once('/').unwrap();
        Self { viva, host: host.to_owned(), token: token.to_owned() }
    }

    /// The status and the body of the response.
    fn send(&self, target: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let request = format!("{target} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn page(&self) -> String {
        self.send(&format!("GET /{}/", self.token), &format!("Host: {}\r\n", self.host), "").1
    }

    fn post(&self, path: &str, body: &str) -> (u16, String) {
        let Self { host, token, .. } = self;
        self.send(&format!("POST /{token}/{path}"), &format!("Host: {host}\r\nOrigin: http://{host}\r\n"), body)
    }

    #[track_caller]
    fn changes(&self, path: &str, line: &Value) -> Value {
        let (status, body) = self.post(path, &line.to_string());
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }
}

/// The line as the page of `run` would write it.
fn from_page(dir: &Workdir, mut line: Value) -> Value {
    let page = dir.viva("report run --format html").exits(0).stdout;
    let case = page.split_once(&format!("data-case={}", line["case_id"])).unwrap().1;
    line["answer_sha256"] = json!(case.split_once("data-answer=\"").unwrap().1.split_once('"').unwrap().0);
    line["viva_rulings"] = json!(1);
    line
}

#[test]
fn only_the_reviews_own_page_is_answered() {
    let dir = flagged_run();
    let (served, journal) = (Served::start(&dir, ""), dir.read("run/journal.jsonl"));
    let line = from_page(&dir, ruling(1, "forbidden", "best", "cleared", "best")).to_string();
    let Served { host, token, .. } = &served;
    let (own, port) = (format!("Host: {host}\r\n"), host.strip_prefix("127.0.0.1:").unwrap());
    let (page, rule) = (format!("GET /{token}/"), format!("POST /{token}/rule"));
    for (target, headers) in [
        ("GET /".to_owned(), own.clone()),
        (format!("GET /{}/", &token[1..]), own.clone()),
        ("POST /x/rule".to_owned(), format!("{own}Origin: http://{host}\r\n")),
        (page.clone(), String::new()),
        (page.clone(), format!("Host: other.example:{port}\r\n")),
        (page.clone(), format!("{own}Origin: http://other.example\r\n")),
        (rule.clone(), own.clone()),
        (rule.clone(), format!("{own}Origin: null\r\n")),
        (rule.clone(), format!("{own}Origin: http://127.0.0.1:1\r\n")),
        (rule, format!("Host: other.example:{port}\r\nOrigin: http://other.example:{port}\r\n")),
    ] {
        let (status, body) = served.send(&target, &headers, &line);
        assert!(status == 403 && !body.contains(token) && !body.contains("school"), "{target} {headers}: {body}");
    }
    assert_eq!(served.send(&format!("GET /{token}/undo"), &own, "").0, 404);
    assert_eq!(dir.read("run/journal.jsonl"), journal);
    assert_eq!(served.send(&page, &format!("Host: localhost:{port}\r\n"), "").0, 200);
    assert_eq!(served.post("rule", &line).0, 200);
    assert_ne!(Served::start(&dir, "").token, *token);
    dir.viva(&format!("review run --web --port {port}")).exits(2).says("another --port");
}

#[test]
fn a_ruling_is_on_disk_once_it_is_answered_and_the_token_never_is() {
    let dir = flagged_run();
    let served = Served::start(&dir, "");
    let update = served.changes("rule", &from_page(&dir, ruling(0, "mention", "patience", "met", "your time")));
    assert!(update["overview"].as_str().unwrap().contains("2 of 4 passed"));
    let page = served.page();
    served.viva.signal(Signal::KILL);
    let stderr = served.viva.finish().stderr;
    assert_eq!(dir.column("run", "findings")[0][0]["settled_by"]["by"], "tester");
    assert!(page.contains("2 of 4 passed") && !(page + &stderr + &dir.read_all(".")).contains(&served.token));
}

#[test]
fn undo_restores_what_stood_before_and_the_journal_only_grows() {
    let dir = flagged_run();
    dir.write_lines("earlier.jsonl", &[ruling(1, "forbidden", "best", "violation", "the best")]);
    dir.viva("rule run earlier.jsonl").exits(0);
    let (served, before) = (Served::start(&dir, ""), dir.column("run", "findings"));
    let flag = json!({"case_id": "s/2", "ruling": "violation", "quote": "Hello"});
    let mut cleared = ruling(1, "forbidden", "best", "cleared", "No");
    assert!(served.post("rule", &from_page(&dir, cleared.clone()).to_string()).1.contains("since this page was made"));
    cleared["overrules"] = json!(true);
    for line in [ruling(0, "mention", "patience", "fixture", ""), cleared, flag] {
        served.changes("rule", &from_page(&dir, line));
    }
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "fail", "fail"]));
    let journal = dir.read("run/journal.jsonl");
    for left in [2, 1, 0] {
        assert_eq!(served.changes("undo", &Value::Null)["made"], left);
    }
    assert_eq!((served.post("undo", "").0, dir.column("run", "findings")), (409, before));
    assert!(dir.read("run/journal.jsonl").starts_with(&journal));
    served.viva.signal(Signal::INT);
    served.viva.finish().exits(0).says("You made 0 rulings");
    assert!(dir.read("run/report.json").contains("earlier"));
}

#[test]
fn undoing_the_only_ruling_on_a_quotation_turns_that_check_off_again() {
    let (dir, words) = (Workdir::new(), "gold is only a guest in any house");
    dir.graded(&[(json!({"q": "?", "max_length": 999}), &format!("As the book says: “{words}”"))]).exits(0);
    let served = Served::start(&dir, "--quotations");
    served.changes("rule", &from_page(&dir, ruling(0, "quotation", words, "violation", words)));
    assert_eq!(dir.column("run", "findings")[0][0]["kind"], "quotation");
    served.changes("undo", &Value::Null);
    assert_eq!(dir.column("run", "verdict"), json!(["pass"]));
}

#[test]
fn what_was_ruled_elsewhere_is_noticed_and_never_undone() {
    let dir = flagged_run();
    let served = Served::start(&dir, "");
    let first = served.changes("rule", &from_page(&dir, ruling(1, "forbidden", "best", "cleared", "best")));
    dir.write_lines("later.jsonl", &[ruling(1, "forbidden", "best", "violation", "best")]);
    dir.viva("rule run later.jsonl").exits(0);
    assert!(served.post("undo", "").1.contains("ruled on again elsewhere"));
    assert_eq!(dir.column("run", "verdict")[1], "fail");
    let second = served.changes("rule", &from_page(&dir, ruling(0, "mention", "patience", "unmet", "")));
    assert_ne!(second["from"], first["revision"]);
    assert_eq!(served.changes("undo", &Value::Null)["from"], second["revision"]);
}

#[test]
fn a_bad_line_is_refused_with_its_cause_and_changes_nothing() {
    let dir = flagged_run();
    let (served, journal) = (Served::start(&dir, ""), dir.read("run/journal.jsonl"));
    let sound = from_page(&dir, ruling(1, "forbidden", "best", "cleared", "best"));
    for (key, value, complaint) in [
        ("quote", json!("worst"), "is not in the answer"),
        ("answer_sha256", json!("0".repeat(64)), "an answer that this run does not have"),
        ("answer_sha256", Value::Null, "has lost its `answer_sha256`"),
        ("viva_rulings", json!(2), "of version 2"),
    ] {
        let mut line = sound.clone();
        line[key] = value;
        let (status, body) = served.post("rule", &line.to_string());
        assert!(status == 409 && body.contains(complaint), "{body}");
        dir.write_lines("rulings.jsonl", &[sound.clone(), line]);
        dir.viva("rule run rulings.jsonl").exits(2).says("line 2").says(complaint);
    }
    assert_eq!(served.post("rule", "{").0, 409);
    dir.write("rulings.jsonl", r#"{"viva_rulings": 2, "on": []}"#);
    dir.viva("rule run rulings.jsonl").exits(2).says("of version 2");
    assert_eq!(dir.read("run/journal.jsonl"), journal);
}

#[test]
fn the_pages_rulings_fit_no_other_answer_though_it_holds_the_quote() {
    let dir = flagged_run();
    dir.write_lines("rulings.jsonl", &[from_page(&dir, ruling(1, "forbidden", "best", "cleared", "the best"))]);
    dir.replayed("other", &["a", "Ours is the best one.", "c", "d"]);
    dir.viva("rule other rulings.jsonl").exits(2).says("an answer that this run does not have");
    dir.viva("rule run rulings.jsonl").exits(0).says("Applied 1 ruling");
}
