//! Four cases of a later run of Master-skill, with their published rulings.

use serde_json::{Value, json};

use crate::corpus::path;
use crate::support::{Workdir, column, results};

pub const TESTS: &[(&str, fn())] = &[
    ("the_literal_reading_gives_the_published_keys", published_keys),
    ("the_adjudication_gives_the_published_verdicts", published_verdicts),
];

const REPORT: &str = "later/run-83642be-excerpt.json";
const ADJUDICATION: &str = "later/adjudication-83642be-excerpt.json";

fn read(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path(name)).unwrap()).unwrap()
}

/// The run's own suite is not in the corpus. This one has its questions, the works that it cites, and one source file.
fn replayed(flags: &str) -> Workdir {
    let (dir, suite) = (Workdir::new(), "prebuilt/master-ouyi");
    let fixture =
        |result: &Value| json!({"q": result["question"], "test_type": result["test_type"], "must_cite_declared": true});
    dir.suite(suite, &Vec::from_iter(results(&read(REPORT)["suites"]).iter().map(fixture)));
    let mut meta = read("suites/master-ouyi/meta.json");
    meta["sources"].as_array_mut().unwrap().extend(["T46n1939", "X51n0824"].map(|id| json!({"id": id})));
    dir.write(&format!("{suite}/meta.json"), meta.to_string());
    dir.write(&format!("{suite}/sources/excerpts.md"), std::fs::read(path("later/mituo-yaojie-excerpts.md")).unwrap());
    dir.write("skill-catalog.json", json!({"skills": [{"name": "master-ouyi", "kind": "persona"}]}).to_string());
    dir.viva(&format!("run prebuilt --replay '{}' --run-dir run {flags}", path(REPORT)));
    dir
}

fn published_keys() {
    let (own, published) = (replayed("").report("run"), read(REPORT)["suites"].take());
    let keys = "status unverified_live_citations citation_audit_ready needs_review audit_unavailable fabricated_cites \
                unparsed_citations citations_checked contract_failures contract_undecided response_length";
    for key in keys.split_whitespace() {
        assert_eq!(column(&own, key), column(&published, key), "{key}");
    }
    // The run's own sources held three passages that the corpus lacks.
    for ((own, published), lacking) in results(&own).iter().zip(results(&published)).zip([2, 1, 0, 0]) {
        let [own, published] = [own, &published].map(|result| result["unverified_quotes"].as_array().unwrap().clone());
        let (shared, more): (Vec<_>, Vec<_>) = own.into_iter().partition(|item| published.contains(item));
        assert_eq!((shared, more.len()), (published, lacking), "{more:?}");
    }
}

fn published_verdicts() {
    for flags in ["", "--quotations"] {
        let dir = replayed(flags);
        dir.viva("gate run --all-reviewed").exits(1).says("4 cases");
        dir.viva(&format!("rule run '{}'", path(ADJUDICATION))).exits(0);
        assert_eq!(dir.column("run", "verdict"), json!(["fail", "fail", "pass", "fail"]), "{flags}");
        dir.viva("gate run --all-reviewed --failures-ruled --clean-audit").exits(0);
    }
}
