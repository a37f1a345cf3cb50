//! The original script's command line.

use serde_json::{Value, json};

use crate::support::Workdir;
use crate::support::server::{Response, Server, anthropic_message};

fn keys(object: &Value) -> String {
    object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_dry_run_keeps_the_name_as_it_was_typed() {
    let dir = Workdir::new();
    dir.numbered_suite("prebuilt/master-a", 2);
    let mut listed = dir.viva("--master a --dry-run --json --max-tests 1").exits(0).json();
    assert_eq!(listed[0].as_object_mut().unwrap().shift_remove("estimate").unwrap()["requests"], 1);
    let case = json!({"index": 0, "question": "q0", "must_cite": [], "must_mention": ["a0."], "difficulty": "unknown", "status": "dry_run", "case_id": "master-a/0"});
    let suite = json!({"schema_version": 1, "master": "a", "provider": "anthropic", "mode": "dry_run", "outcome": "completed", "total": 1, "results": [case]});
    assert_eq!(listed.to_string(), json!([suite]).to_string());
}

#[test]
fn a_suite_that_cannot_run_is_reported_in_the_json_with_exit_1() {
    let dir = Workdir::new();
    dir.numbered_suite("prebuilt/good", 1);
    dir.numbered_suite("outside", 1);
    dir.write("prebuilt/bare/SKILL.md", "");
    dir.write("prebuilt/blank/tests/fidelity.jsonl", "\n");
    dir.write("prebuilt/broken/tests/fidelity.jsonl", "\n{\"q\": \"\"}");
    for (flags, error) in [
        ("--master nobody", "Master 'nobody' not found"),
        ("--master ../outside", "Master '../outside' not found"),
        ("--master bare", "No fidelity.jsonl found for 'bare'"),
        ("--master blank --dry-run", "No fidelity.jsonl found for 'blank'"),
        (
            "--master broken",
            "Unable to load fidelity suite: Invalid fidelity.jsonl line 2: expected a non-empty string q",
        ),
        ("--master good", "ANTHROPIC_API_KEY environment variable not set"),
        (
            "--master good --provider gemini",
            "provider 'gemini' has no default model — pass --model explicitly. Current model ids: https://ai.google.dev/gemini-api/docs/models",
        ),
    ] {
        let suite = &dir.viva(&format!("{flags} --json")).exits(1).json()[0];
        assert_eq!(
            (&suite["error"], keys(suite).as_str()),
            (&json!(error), "schema_version master provider mode outcome total results error")
        );
    }
    for flags in
        ["--json", "--all --provider x", "--all --concurrency 0", "--all --max-retries -1", "--all --request-timeout 0"]
    {
        dir.viva(flags).exits(2);
    }
}

#[test]
fn all_runs_the_sound_suites_and_exits_by_status_alone() {
    let server = Server::start(|_| Response::json(200, &anthropic_message("never say never")));
    let dir = Workdir::new().env("ANTHROPIC_API_KEY", "test-key-0123").env("ANTHROPIC_BASE_URL", &server.url);
    dir.suite("prebuilt/b", &[json!({"q": "?", "must_not_contain": ["never"]})]);
    let suite = &dir.viva("--all --json").exits(0).json()[0];
    let original = "schema_version master provider mode outcome model total passed failed pass_rate audit boundary cache mentions \
                    max_output_tokens concurrency request_timeout max_retries per_fixture_ceiling_s interrupted results";
    assert!(keys(suite).starts_with(original), "{}", keys(suite));
    let original = "index question difficulty test_type status missing_cites missing_mentions forbidden_found forbidden_echoed \
                    boundary_undecided boundary_violations boundary_echoed forbidden_context unverified_mentions mention_requirements \
                    script_mismatch fabricated_cites needs_review audit_unavailable unparsed_citations citations_checked response response_length";
    assert!(keys(&suite["results"][0]).starts_with(original), "{}", keys(&suite["results"][0]));

    dir.write("prebuilt/a/tests/fidelity.jsonl", "oops");
    let suites = dir.viva("--all --json").exits(1).json();
    assert_eq!([&suites[0]["outcome"], &suites[1]["master"], &suites[1]["pass_rate"]], ["error", "b", "100%"]);
}
