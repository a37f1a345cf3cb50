//! A suite that is too large is refused by its limit, within 2 GiB of memory.

use serde_json::json;

use crate::support::Desk;

#[track_caller]
fn refuses(desk: &Desk, path: &str, limit: &str) {
    desk.shell(&format!("ulimit -v 2097152; viva run {path} --dry-run"))
        .exits(2)
        .says(limit)
        .says("fix: ")
        .never_says(" { ");
}

#[test]
fn too_many_cases_are_refused_before_they_are_built() {
    let desk = Desk::new();
    for (rows, limit) in [(2_000_001, "limit of 2000000 cases"), (1_900_000, "memory limit")] {
        desk.write("c.csv", format!("q\n{}", "x\n".repeat(rows)));
        refuses(&desk, "c.csv", limit);
    }
}

#[test]
fn too_many_values_are_refused_in_every_format() {
    let desk = Desk::with_cases(1);
    let values = "1,".repeat(10_000_001);
    let case = format!(r#"{{"q": "x", "tag": [{values}1]}}"#);
    for (name, text) in
        [("c.json", &case), ("c.jsonl", &case), ("c.csv", &format!("q,must_mention\nx,\"[[{values}1]]\""))]
    {
        desk.write(name, text);
        refuses(&desk, name, "limit of 10000000 values");
    }
    desk.write("s/meta.json", case);
    refuses(&desk, "s", "meta.json: has more than the limit");
}

#[test]
fn yaml_past_a_limit_says_which() {
    let desk = Desk::new();
    let laughs: String = (1..30).map(|n| format!("t{n}: &t{n} [*t{m}, *t{m}, *t{m}]\n", m = n - 1)).collect();
    for (tags, limit) in [
        (format!("tag: [{}1]", "1,".repeat(2_000_000)), "limit of 2000000 YAML nodes"),
        (format!("tag: {}{}", "[".repeat(70), "]".repeat(70)), "limit of 64 levels"),
        (format!("t0: &t0 [a, a, a]\n{laughs}"), "aliases that expand past the limit"),
    ] {
        desk.write("c.yaml", format!("q: x\n{tags}"));
        refuses(&desk, "c.yaml", limit);
    }
}

#[test]
fn what_is_small_and_copied_many_times_is_counted_each_time() {
    let desk = Desk::new();
    desk.write("s/big.txt", "x".repeat(32 << 20));
    desk.suite("s", &vec![json!({"q": "x", "files": "big.txt"}); 100]);
    refuses(&desk, "s", "limit");
    desk.suite("s", &[json!({"turns": vec!["x"; 10_000], "must_not_contain": vec!["y"; 10_000]})]);
    refuses(&desk, "s", "limit of 10000000 values");
    desk.suite("s", &[json!({"q": "x", "must_match": r"\w".repeat(500_000)})]);
    refuses(&desk, "s", "limit of 32768 bytes");
}
