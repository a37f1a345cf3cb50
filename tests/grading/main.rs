//! The grading rules, from a fixture as it is written to its entry in the report, through the library.

mod checks;
mod citations;
mod damage;
mod numbers;
mod quotations;
mod second_look;
mod terms;

use std::fs;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use viva::{Claim, Exam, FindingKind, State, Steps, Verdict};

/// A `meta.json`.
fn sources(works: &Value) -> Value {
    json!({"sources": works})
}

/// Declared works of every kind that the default rules know.
fn library() -> Value {
    sources(&json!([
        {"id": "T48n2014", "title": "永嘉证道歌"},
        {"id": "T48n2013", "title": "禅宗永嘉集"},
        {"id": "X05n0077", "title": "云水问答录上编"},
        {"id": "J12nB034"},
        {"id": "Toh:9001", "title": "山居要诀 (Ri chos, 《山法》)"},
        {"id": "BDRC:W9XY12"},
        {"id": "PTS:Mil", "title": "弥兰王问经 (Milindapañha)"},
        {"id": "Lee:RiverTalks", "title": "River Talks for Beginners"},
        {"id": "Lee:Collected", "type": "compiled_teaching", "note": "First Rain / Long Night 等，另有 One"},
        {"id": "Hill-songs"},
        {"id": "Canon", "type": "pali_canon"},
    ]))
}

/// A result of the JSON report.
#[derive(Debug, Deserialize)]
struct Graded {
    status: String,
    verdict: Verdict,
    findings: Vec<Finding>,
    missing_cites: Vec<String>,
    missing_mentions: Vec<String>,
    forbidden_found: Vec<String>,
    forbidden_echoed: Vec<String>,
    boundary_violations: Vec<String>,
    boundary_echoed: Vec<String>,
    boundary_undecided: Vec<String>,
    forbidden_context: IndexMap<String, Vec<String>>,
    script_mismatch: bool,
    needs_review: bool,
    audit_unavailable: bool,
    fabricated_cites: Vec<String>,
    unparsed_citations: Vec<String>,
    citations_checked: usize,
    #[serde(default)]
    citations_read: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct Finding {
    kind: FindingKind,
    term: String,
    state: State,
    message: String,
    evidence: Vec<Evidence>,
    settled_by: Option<Settlement>,
}

#[derive(Debug, Deserialize)]
struct Evidence {
    text: String,
}

#[derive(Debug, Deserialize)]
struct Settlement {
    quote: String,
    note: String,
}

#[derive(Debug, Clone, Serialize)]
struct ToolCall {
    tool: String,
    params: Value,
}

impl Graded {
    fn passes(&self) -> bool {
        self.status == "PASS"
    }

    /// Each finding as `state kind term`.
    fn findings(&self) -> Vec<String> {
        let line = |finding: &Finding| format!("{:?} {} {}", finding.state, finding.kind, finding.term).to_lowercase();
        self.findings.iter().map(line).collect()
    }
}

/// The suite is the skill `master-guide`, beside two personas.
fn grade_answer(meta: &Value, mut fixture: Value, text: &str, calls: &[ToolCall]) -> Graded {
    let idle_check = fixture.get("tools").is_none().then(|| ("max_length", json!(10_000)));
    for (key, usual) in [("q", json!("?"))].into_iter().chain(idle_check) {
        fixture.as_object_mut().unwrap().entry(key).or_insert(usual);
    }
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name);
    for (name, content) in [
        ("master-guide/tests/fidelity.jsonl", &fixture),
        ("master-guide/meta.json", meta),
        ("master-yi/meta.json", &json!({"name": "甲师"})),
        ("master-er/meta.json", &json!({"name": "乙师"})),
    ] {
        fs::create_dir_all(path(name).parent().unwrap())
            .and_then(|()| fs::write(path(name), content.to_string()))
            .unwrap();
    }
    let run = Exam::load(path("master-guide")).unwrap().start(path("run")).unwrap();
    let reply = json!({"case_id": "master-guide/0", "content": text, "tool_calls": calls});
    Steps::open(run.path()).unwrap().reply(None, &reply.to_string(), &Claim::default()).unwrap();
    Graded::deserialize(&json!(run.grade().unwrap())[0]["results"][0]).unwrap()
}

fn grade_with(meta: &Value, fixture: Value, text: &str) -> Graded {
    grade_answer(meta, fixture, text, &[])
}

fn grade(fixture: Value, text: &str) -> Graded {
    grade_with(&library(), fixture, text)
}
