//! A suite that is too large is refused by its limit, within 2 GiB of memory.

use serde_json::json;

use crate::support::Workdir;

#[track_caller]
fn refuses(dir: &Workdir, path: &str, limit: &str) {
    dir.shell(&format!("ulimit -v 2097152; viva run {path} --dry-run"))
        .exits(2)
        .says(limit)
        .says("fix: ")
        .never_says(" { ");
}

#[test]
fn too_many_cases_are_refused_before_they_are_built() {
    let dir = Workdir::new();
    for (rows, limit) in [(2_000_001, "limit of 2000000 cases"), (1_900_000, "memory limit")] {
        dir.write("c.csv", format!("q\n{}", "x\n".repeat(rows)));
        refuses(&dir, "c.csv", limit);
    }
}

#[test]
fn too_many_values_are_refused_in_every_format() {
    let dir = Workdir::with_cases(1);
    let values = "1,".repeat(10_000_001);
    let case = format!(r#"{{"q": "x", "tag": [{values}1]}}"#);
    for (name, text) in
        [("c.json", &case), ("c.jsonl", &case), ("c.csv", &format!("q,must_mention\nx,\"[[{values}1]]\""))]
    {
        dir.write(name, text);
        refuses(&dir, name, "limit of 10000000 values");
    }
    dir.write("s/meta.json", case);
    refuses(&dir, "s", "meta.json: has more than the limit");
}

#[test]
fn yaml_past_a_limit_says_which() {
    let dir = Workdir::new();
    let laughs: String = (1..30).map(|n| format!("t{n}: &t{n} [*t{m}, *t{m}, *t{m}]\n", m = n - 1)).collect();
    for (tags, limit) in [
        (format!("tag: [{}1]", "1,".repeat(2_000_000)), "limit of 2000000 YAML nodes"),
        (format!("tag: {}{}", "[".repeat(70), "]".repeat(70)), "limit of 64 levels"),
        (format!("t0: &t0 [a, a, a]\n{laughs}"), "aliases that expand past the limit"),
    ] {
        dir.write("c.yaml", format!("q: x\n{tags}"));
        refuses(&dir, "c.yaml", limit);
    }
}

#[test]
fn what_is_small_and_copied_many_times_is_counted_each_time() {
    let dir = Workdir::new();
    dir.write("s/big.txt", "x".repeat(32 << 20));
    dir.suite("s", &vec![json!({"q": "x", "files": "big.txt"}); 100]);
    refuses(&dir, "s", "limit");
    dir.suite("s", &[json!({"turns": vec!["x"; 10_000], "must_not_contain": vec!["y"; 10_000]})]);
    refuses(&dir, "s", "limit of 10000000 values");
    dir.suite("s", &[json!({"q": "x", "must_match": r"\w".repeat(500_000)})]);
    refuses(&dir, "s", "limit of 32768 bytes");
}
