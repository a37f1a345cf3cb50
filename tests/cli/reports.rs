use serde_json::{Value, json};

use crate::support::{Workdir, repo};

const HOSTILE: &str = "best \x1b]0;title\x07\x1b[2J <script>alert(1)</script> ![i](http://127.0.0.1:1/i) ]]> | @you \0 \u{ffff} \u{202e}\n# x";

fn hostile_run() -> Workdir {
    let dir = Workdir::new();
    dir.graded(&[
        (json!({"q": "fine", "must_mention": "fine"}), "fine"),
        (json!({"q": HOSTILE, "must_mention": "<img src=x> | absent", "test_type": "<b>"}), HOSTILE),
        (json!({"q": "open", "must_not_contain": "best"}), HOSTILE),
        (json!({"q": "blank"}), ""),
    ])
    .exits(1)
    .never_says("\x1b");
    dir
}

#[test]
fn the_four_summaries_are_the_originals() {
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    let forbids = json!({"q": "?", "must_not_contain": ["z", "b"], "must_mention": ["观"], "must_convey": ["calm"]});
    let others = [1; 5].map(|_| (json!({"q": "?"}), ""));
    dir.graded(
        &[
            [
                (forbids.clone(), "z b 观【T1n1】【T9n9】【note】"),
                (forbids, "z 這個觀"),
                (json!({"q": "?", "must_mention": "x"}), "y"),
            ]
            .as_slice(),
            &others,
        ]
        .concat(),
    );
    let suite = &dir.report("run")[0];
    assert_eq!([&suite["total"], &suite["passed"], &suite["failed"]], [8, 1, 7]);
    assert_eq!(suite["pass_rate"], "12%", "12.5 goes to the even number");
    assert_eq!(
        ["citations_checked", "citations_unparsed", "citations_fabricated", "audit_coverage"]
            .map(|key| suite["audit"][key].to_string()),
        ["2", "1", "1", "\"67%\""]
    );
    assert_eq!(suite["boundary"].to_string(), r#"{"cases_awaiting_ruling":2,"indices":[0,1],"terms":{"z":2,"b":1}}"#);
    assert_eq!(suite["cache"], json!({"created": 0, "read": 0, "uncached": 0, "input_tokens_saved": "N/A"}));
    let mentions = json!({"mention_requirements": 5, "mentions_decided": 2, "mentions_unverified": 2, "script_mismatches": 1, "mention_coverage": "40%"});
    assert_eq!(suite["mentions"], mentions);
    assert_eq!((&suite["pass_range"], &suite["wording_failures"]), (&json!(["0%", "12%"]), &json!(1)));
}

#[test]
fn the_summary_says_why_and_sets_both_counts_beside_the_rate() {
    hostile_run().viva("report run").says("missing term").says("empty: the answer has no text").says(
        "1 of 4 passed (25–100%); 0 failed for certain, 2 missing only wording or awaiting a ruling, 1 unmeasured.",
    );
}

#[test]
fn no_form_passes_on_an_answers_control_characters() {
    let dir = hostile_run();
    for format in ["text", "markdown", "junit", "html"] {
        let report = dir.viva(&format!("report run --format {format}")).exits(0).stdout;
        assert!(!report.contains(['\x1b', '\x07', '\0', '\u{202e}']), "{format}");
    }
    assert_eq!(dir.column("run", "response")[1], HOSTILE, "the JSON has the answer as it was");
}

#[test]
fn junit_tells_failures_errors_and_skips_apart() {
    let dir = hostile_run();
    dir.viva("report run -o out/junit.xml").exits(0);
    let xml = dir.read("out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let kinds: Vec<_> = cases.map(|case| case.first_element_child().map(|child| child.tag_name().name())).collect();
    assert_eq!(kinds, [None, Some("failure"), Some("skipped"), Some("error")]);
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
}

#[test]
fn markdown_keeps_hostile_text_inside_its_cell() {
    let markdown = hostile_run().viva("report run --format markdown").stdout;
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES),
    );
    for markup in ["<script", "<img", "<a ", "<b>", "@you", "http://"] {
        assert!(!html.contains(markup), "{markup} in {html}");
    }
    assert!(
        html.contains("&lt;img src=x&gt; | absent\"</td>") || html.contains("&lt;img src=x&gt; | absent&quot;</td>"),
        "{html}"
    );
}

#[test]
fn markdown_of_a_large_run_fits_a_comment_and_says_what_it_left_out() {
    let dir = Workdir::with_cases(2000);
    dir.replayed("run", &["wrong"; 2000]);
    let markdown = dir.viva("report run --format markdown").says("more rows").stdout;
    assert!(markdown.len() < 65_536 && markdown.ends_with("</details>\n"));
}

#[test]
fn html_marks_terms_where_they_stand_and_has_no_markup_of_the_answers() {
    let dir = hostile_run();
    let html =
        dir.viva("report run --format html").says(r#"title="Forbidden term">best</mark>"#).says(r#"id="s/2""#).stdout;
    assert_eq!(html.matches("<script").count(), 1);
    assert!(!html.contains("<img") && !html.contains("href=\"http"));
}

#[test]
fn a_reader_that_leaves_early_causes_no_noise() {
    let dir = Workdir::with_cases(1500);
    dir.replayed("run", &["wrong"; 1500]);
    for command in [
        "report run",
        "report run --format json",
        "run s --no-skill --dry-run --json",
        "completions zsh",
        "schema report",
    ] {
        assert_eq!(dir.shell(&format!("{{ viva {command}; echo $? >&2; }} | head -c 1")).stderr, "0\n", "{command}");
    }
}

#[test]
fn the_published_schemas_are_current_and_fit_what_viva_reads_and_writes() {
    let dir = Workdir::new();
    let fits = |subject: &str, values: &[Value]| {
        let schema = dir.viva(&format!("schema {subject}")).exits(0);
        assert_eq!(
            schema.stdout,
            std::fs::read_to_string(repo(&format!("schemas/{subject}.json"))).unwrap(),
            "run `viva schema {subject}`"
        );
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.add_resource("viva:///schema", schema.json()).unwrap();
        let root = compiler.compile("viva:///schema", &mut schemas).unwrap();
        assert!(!values.is_empty() && schemas.validate(&json!(7), root).is_err());
        values.iter().for_each(|value| schemas.validate(value, root).unwrap());
    };
    dir.shell(&format!(
        "cat '{}'/*.jsonl > all.jsonl; cp -r '{}' suites",
        repo("examples/answers"),
        repo("examples/suites")
    ))
    .exits(0);
    fits("report", &[dir.viva("run suites --repeat 2 --replay all.jsonl --json").json()]);
    let call = json!({"type": "tool_call", "content": null, "tool_calls": [{"tool": "find_order", "params": {"number": 4417}}]});
    let piped = dir.fed("run suites/support", crate::support::reply(&call).repeat(6));
    fits("reply", &[call]);
    fits("question", &piped.tagged("[BOTMARK_Q]"));
    fits("progress", &piped.tagged("[PROGRESS]"));
    fits("owner", &piped.tagged("[BOTMARK_OWNER]"));
    let mut fixtures: Vec<Value> = serde_saphyr::from_str(&dir.read("suites/support/tests/cases.yaml")).unwrap();
    fixtures.extend(
        dir.read("suites/stoic/tests/fidelity.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    fits("fixture", &fixtures);
}

#[test]
fn every_form_parts_sure_failures_from_wording_and_gives_the_command_that_narrows_it() {
    let dir = Workdir::new();
    let case = json!({"q": "?", "must_mention": "yes", "must_not_contain": "best", "max_length": 9});
    dir.graded(&["yes", "yes, best", "aye", "far too long", ""].map(|answer| (case.clone(), answer)));
    for format in ["text", "json", "markdown", "junit", "html"] {
        dir.viva(&format!("report run --format {format}"))
            .says("1 of 5 passed (20–80%); 1 failed for certain, 2 missing only wording or awaiting a ruling, 1 unmeasured")
            .says("viva review run --wording");
    }
    let suite = &dir.report("run")[0];
    assert_eq!([&suite["pass_range"], &suite["pass_bounds"]], [&json!(["20%", "40%"]), &json!(["20%", "80%"])]);
    dir.replayed("silent", &["yes", "", "", "", "aye"]).says("To narrow it: viva resume silent --retry");
    dir.replayed("sure", &["yes", "yes", "yes", "yes", "far too long"]).says("(80%)").never_says("To narrow it");
}

#[test]
fn junit_times_its_suites_and_caps_its_bodies() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &[&"wrong ".repeat(100_000)]);
    let xml = dir.viva("report run --format junit").says("more bytes are in the JSON").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
    assert!(suite.attribute("time").is_some_and(|time| time.parse::<f64>().is_ok()) && xml.len() < 12_000);
}

#[test]
fn the_summary_says_when_reasoning_used_the_budget() {
    use crate::support::server::{Response, Server};
    let server = Server::start(|_| Response::chat("<think>Hm, and yet", "length"));
    Workdir::with_cases(2)
        .viva(&format!("run s {}", server.flags()))
        .exits(1)
        .says("reasoning used up the output budget in 2 cases; start a run with --max-output-tokens");
}
