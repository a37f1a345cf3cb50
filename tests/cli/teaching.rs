//! Suites under a catalog of skills: teaching modes, their subagents, plans and report keys.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::server::{Request, Response, Server};
use crate::support::{Workdir, reply, repo, wait_until};

const WATER: &str = "Everything rests on water.";
const FIRE: &str = "Everything is exchanged for fire.";
const SPEECH: &str = "The world was always an ever-living flame.";

/// Two personas, a teaching mode that reads them, and one that also starts subagents.
fn project() -> Workdir {
    let dir = Workdir::new().env("ANTHROPIC_API_KEY", "test-key-0123");
    let kinds =
        [("thales", "persona"), ("heraclitus", "persona"), ("guide", "teaching-mode"), ("debate", "teaching-mode")];
    let listing =
        |(name, kind)| json!({"name": format!("master-{name}"), "install_dir": format!("master-{name}"), "kind": kind});
    dir.write("skill-catalog.json", json!({"version": 1, "skills": kinds.map(listing)}).to_string());
    for (name, _) in kinds {
        dir.suite(
            &format!("prebuilt/master-{name}"),
            &[json!({"q": "What is all made of?", "must_mention": ["flame"]})],
        );
    }
    dir.write("prebuilt/master-debate/SKILL.md", "Give each speaker a subagent, with the Task tool.");
    for (name, id, text) in [("thales", "T01n0001", WATER), ("heraclitus", "T02n0002", FIRE)] {
        dir.write(&format!("prebuilt/master-{name}/sources/sayings.md"), text);
        dir.write(&format!("prebuilt/master-{name}/meta.json"), json!({"sources": [{"id": id}]}).to_string());
    }
    dir
}

/// A reply in the dialect of the request.
fn replying(request: &Request, text: &str, calls: &[(&str, Value)]) -> Response {
    let each = |form: fn(String, &str, &Value) -> Value| {
        calls.iter().enumerate().map(move |(n, (name, given))| form(format!("id{}x{n}", request.number), name, given))
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "prompt_tokens": 100, "completion_tokens": 10});
    let body = if request.path.ends_with("/messages") {
        let uses = each(|id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let content: Vec<_> = [json!({"type": "text", "text": text})].into_iter().chain(uses).collect();
        json!({"content": content, "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" }, "usage": usage})
    } else if request.path.ends_with("/responses") {
        let made = each(
            |id, name, given| json!({"type": "function_call", "call_id": id, "name": name, "arguments": given.to_string()}),
        );
        let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
        json!({"status": "completed", "output": Vec::from_iter([said].into_iter().chain(made)), "usage": usage})
    } else {
        let made = each(
            |id, name, given| json!({"id": id, "type": "function", "function": {"name": name, "arguments": given.to_string()}}),
        );
        let message = json!({"role": "assistant", "content": text, "tool_calls": Vec::from_iter(made)});
        json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})
    };
    Response::json(200, &body)
}

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn task() -> (&'static str, Value) {
    ("Task", json!({"description": "Speak", "prompt": "Speak as Heraclitus.", "subagent_type": "general-purpose"}))
}

fn is_subagent(request: &Request) -> bool {
    request.raw.contains("You are a subagent")
}

/// Reads one sibling, has a subagent read the other, and answers with what that said. Other skills answer at once.
fn debater(request: &Request) -> Response {
    let has = |text: &str| request.raw.contains(text);
    match is_subagent(request) {
        true if has(FIRE) => replying(request, SPEECH, &[]),
        true => replying(request, "", &[read("~/.claude/skills/master-heraclitus/sources/sayings.md")]),
        false if !has("Task tool") => replying(request, SPEECH, &[]),
        false if has("Speak as") => replying(request, &format!("{SPEECH} 【T02n0002】"), &[]),
        false if has(WATER) => {
            replying(request, "Now him.", &[task(), ("list_dir", json!({"path": "../master-thales"}))])
        }
        false => replying(request, "First 【T09n0009】.", &[read("../master-thales/sources/sayings.md")]),
    }
}

fn flags(provider: &str, server: &Server) -> String {
    format!("--provider {provider} --model m --base-url {}/v1", server.url)
}

fn log() -> Value {
    json!([
        {"tool": "read_file", "path": "../master-thales/sources/sayings.md", "ok": true},
        {"tool": "read_file", "path": "~/.claude/skills/master-heraclitus/sources/sayings.md", "ok": true, "agent": "subagent-1"},
        {"tool": "Task", "description": "Speak", "ok": true, "reply_chars": SPEECH.len(), "reply": SPEECH, "in_answer": 1.0},
        {"tool": "list_dir", "path": "../master-thales", "ok": true},
    ])
}

fn tool_names(request: &Request) -> Vec<String> {
    let tools = request.body["tools"].as_array().into_iter().flatten();
    tools.map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_teaching_mode_reads_its_siblings_and_starts_a_subagent_in_every_dialect() {
    for provider in ["anthropic", "openai", "openai-responses"] {
        let (dir, model) = (project(), Server::start(debater));
        let suite = &dir.viva(&format!("--master debate --json {}", flags(provider, &model))).exits(0).json()[0];
        let case = &suite["results"][0];
        assert_eq!(case["tool_calls"].to_string(), log().to_string());
        assert_eq!([&case["tool_rounds"], &case["tool_rounds_max"], &case["citations_checked"]], [3, 2, 1]);
        assert_eq!([&suite["usage"]["requests"], &suite["usage"]["tokens"]["output"]], [5, 50]);
        assert_eq!(suite["skill_tools"], json!(["read_file", "list_dir", "Task"]));
        assert_eq!([&suite["max_output_tokens"], &suite["per_fixture_ceiling_s"]], [&json!(32768), &json!(1440.0)]);
        // The status is of the last reply alone, and the verdict also of what was said on the way.
        assert_eq!([&case["status"], &case["verdict"]], ["PASS", "fail"]);

        let sent = model.requests();
        assert!(sent[0].raw.contains(r"Base directory for this skill: ~/.claude/skills/master-debate\n\nGive each"));
        assert_eq!(sent.iter().map(is_subagent).collect::<Vec<_>>(), [false, false, true, true, false]);
        assert!(sent.iter().all(|request| request.raw.contains("tokens\":32768")));
        for own in &sent[2..4] {
            assert_eq!(
                (tool_names(own).join(" "), own.raw.matches("Speak as").count()),
                ("read_file list_dir".into(), 1)
            );
            assert!(["Give each", "made of", WATER].iter().all(|outer| !own.raw.contains(outer)), "{}", own.raw);
        }
        let last = &sent[4].raw;
        assert!(last.contains(SPEECH) && last.contains(r#""SKILL.md\nmeta.json\nsources/""#) && !last.contains(FIRE));
    }
}

#[test]
fn a_kill_inside_a_subagent_repeats_no_request_that_was_answered() {
    for cut_at in [2, 3, 4] {
        let model =
            Server::start(move |request| if request.number == cut_at { Response::Silence } else { debater(request) });
        let dir = project();
        let running = dir.spawn(&format!("run prebuilt/master-debate {} --run-dir run", model.flags()));
        wait_until("the request is out", || model.count() > cut_at);
        running.signal(Signal::KILL);
        running.finish();
        assert_eq!(dir.column("run", "status"), json!(["unanswered"]));

        std::fs::remove_dir_all(dir.path("prebuilt")).unwrap();
        let case = &dir.viva(&format!("resume run {} --json", model.flags())).json()[0]["results"][0];
        assert_eq!(
            [&case["status"], &case["tool_calls"], &case["usage"]["requests"]],
            [&json!("PASS"), &log(), &json!(5)]
        );
        let sent = model.requests();
        assert_eq!((sent.len(), &sent[cut_at].raw), (6, &sent[cut_at + 1].raw));
    }
}

#[test]
fn a_run_and_its_report_replay_with_their_subagents() {
    let (dir, model) = (project(), Server::start(debater));
    let first = dir.viva(&format!("run prebuilt/master-debate {} --run-dir run --json", model.flags())).json();
    for (transcript, run) in [("run", "a"), ("run/report.json", "b")] {
        dir.viva(&format!("run prebuilt/master-debate --replay {transcript} --run-dir {run}"));
        for key in ["status", "tool_calls", "steps", "files_read"] {
            assert_eq!(dir.column(run, key)[0], first[0]["results"][0][key], "{transcript} {key}");
        }
    }
    dir.viva("compare run/report.json a --fail-on-regression").exits(0);
}

#[test]
fn a_bot_on_the_pipe_is_its_own_subagent_and_its_transcript_needs_ids() {
    let dir = project();
    let mut viva = dir.spawn("run prebuilt/master-debate --run-dir run");
    let calls = |(tool, params)| json!({"content": "", "tool_calls": [{"tool": tool, "params": params}]});
    let replies = [calls(task()), calls(read("SKILL.md")), json!({"content": "Fire."}), json!({"content": "A flame."})];
    let (mut asked, mut transcript) = (Vec::new(), String::new());
    for mut sent in replies.clone() {
        let question = viva.question();
        sent["ask_id"] = question["ask_id"].clone();
        viva.send(reply(&sent));
        transcript += &reply(&sent);
        asked.push(json!([question["prompt"], question["subagent"], question["step"]]));
    }
    viva.finish().exits(0);
    let (own, inner) = ("What is all made of?", "Speak as Heraclitus.");
    assert_eq!(json!(asked), json!([[own, null, null], [inner, true, null], [inner, true, 2], [own, null, 2]]));

    dir.write("ids.txt", transcript);
    dir.viva("run prebuilt/master-debate --replay ids.txt --run-dir again").exits(0);
    assert_eq!(dir.column("again", "steps"), dir.column("run", "steps"));
    dir.write("bare.txt", replies.iter().map(reply).collect::<String>());
    dir.viva("run prebuilt/master-debate --replay bare.txt").exits(2).says("starts a subagent");
    let named = replies.map(|mut sent| {
        sent["case_id"] = "master-debate/0".into();
        reply(&sent)
    });
    dir.write("named.txt", named.concat());
    dir.viva("run prebuilt/master-debate --replay named.txt").exits(2).says("starts a subagent");
}

#[test]
fn a_subagent_that_fails_leaves_its_case_undecided_and_one_that_is_cut_off_says_so() {
    let model = Server::start(|request| match request.number {
        0 => replying(request, "", &[task(), task(), ("Task", json!({})), task()]),
        1 => Response::json(400, &json!({"error": {"message": "too long"}})),
        2 => Response::chat("Half a spee", "length"),
        _ if is_subagent(request) => replying(request, "", &[task()]),
        _ => replying(request, "A flame.", &[]),
    });
    let ran = project().viva(&format!("run prebuilt/master-debate {} --json", model.flags())).exits(3);
    let case = &ran.json()[0]["results"][0];
    assert_eq!([&case["subagent_failures"], &case["tool_rounds"], &case["tool_rounds_max"]], [2, 21, 20]);
    assert_eq!([&case["status"], &case["needs_review"]], [&json!("PASS"), &json!(true)]);
    let results: Vec<_> =
        case["steps"].as_array().unwrap().iter().map(|step| step["result"].as_str().unwrap()).collect();
    let begins = ["error: the subagent failed", "Half a spee\n\n[", "error: no subagent", "error: the subagent failed"];
    assert!(
        results.len() == 4 && results.iter().zip(begins).all(|(result, start)| result.starts_with(start)),
        "{results:?}"
    );
    assert_eq!(case["steps"][3]["subagent"][0]["calls"][0]["result"], "error: unknown tool `Task`");
}

#[test]
fn round_21_and_a_passed_deadline_are_api_errors_that_keep_their_log() {
    let (dir, model) = (project(), Server::start(|request| replying(request, "", &[read("SKILL.md")])));
    let case = &dir.viva(&format!("--master guide --json {}", model.flags())).exits(1).json()[0]["results"][0];
    assert_eq!([&case["status"], &case["tool_rounds"]], [&json!("api_error"), &json!(20)]);
    assert_eq!((model.count(), case["tool_calls"].as_array().unwrap().len()), (21, 20));

    // Seven such replies are past the deadline, however fast the machine is.
    let slow = Server::start(|request| {
        std::thread::sleep(std::time::Duration::from_millis(450));
        replying(request, "", &[read("SKILL.md")])
    });
    let pace = "--request-timeout 3 --max-retries 0 --run-dir run --json";
    let case =
        &dir.viva(&format!("run prebuilt/master-guide {} {pace}", slow.flags())).exits(1).json()[0]["results"][0];
    assert!(case["error"].as_str().unwrap().contains("deadline of 3 s") && slow.count() <= 7, "{case}");
    assert_eq!([&case["status"], &case["tool_rounds"]], [&json!("api_error"), &json!(slow.count())]);
    let mended = Server::start(debater);
    dir.viva(&format!("resume run --retry {}", mended.flags())).exits(0);
    assert_eq!((mended.count(), mended.requests()[0].raw.matches("tool_call_id").count()), (1, slow.count()));
}

#[test]
fn tests_runs_full_texts_and_what_lies_outside_cannot_be_reached() {
    let dir = project();
    dir.viva("start prebuilt/master-thales --run-dir prebuilt/kept").exits(0);
    dir.write("prebuilt/master-thales/meta.json", r#"{"sources": [{"id": "T01n0001", "text": "sources/whole.md"}]}"#);
    for hidden in
        ["outside.md", "prebuilt/master-thales/TESTS/a.md", "prebuilt/.env", "prebuilt/master-thales/sources/whole.md"]
    {
        dir.write(hidden, "hidden");
    }
    let links =
        "ln -s ../../outside.md out; ln -s ../master-thales/tests cases; ln -s ../kept/key.json key; ln -s .. up";
    dir.shell(&format!("cd prebuilt/master-guide; {links}; ln -s ../master-thales/sources near")).exits(0);
    let paths = [
        "tests/fidelity.jsonl",
        "../master-thales/TESTS/a.md",
        "../kept/key.json",
        "../.env",
        "../../outside.md",
        "out",
        "cases/fidelity.jsonl",
        "key",
        "up/kept/key.json",
        "near/whole.md",
        "../../skill-catalog.json",
        "near/sayings.md",
    ];
    let model = Server::start(move |request| match request.number {
        0 => replying(request, "", &paths.map(read)),
        _ => replying(request, "A flame.", &[]),
    });
    let ran = dir.viva(&format!("--master guide --json {}", flags("anthropic", &model))).exits(0);
    let results = model.requests()[1].prompt().as_array().unwrap().clone();
    let (allowed, refused) = results.split_last().unwrap();
    assert_eq!((&allowed["content"], refused.len()), (&json!(WATER), paths.len() - 1));
    for result in refused {
        assert!(result["content"].as_str().unwrap().starts_with("error: ") && result["is_error"].is_null(), "{result}");
    }
    assert_eq!(
        ran.json()[0]["results"][0]["tool_calls"][0],
        json!({"tool": "read_file", "path": paths[0], "ok": false})
    );
}

#[test]
fn each_suite_has_its_own_budget_and_tools_unless_its_release_had_none() {
    let seen = |dir: &Workdir, more: &str| {
        let model = Server::start(|request| replying(request, SPEECH, &[]));
        let report = dir.viva(&format!("--all --json --concurrency 1 {} {more}", model.flags())).exits(0).json();
        let sent = model.requests();
        let budgets: Vec<_> = sent.iter().map(|request| request.body["max_tokens"].as_u64().unwrap()).collect();
        assert!(
            report.as_array().unwrap().iter().zip(&budgets).all(|(suite, sent)| suite["max_output_tokens"] == *sent)
        );
        (budgets, sent.iter().map(|request| tool_names(request).len()).collect::<Vec<_>>(), report)
    };
    let dir = project();
    let (budgets, tools, report) = seen(&dir, "");
    assert_eq!((budgets, tools), (vec![32768, 32768, 2048, 2048], vec![3, 2, 0, 0]));
    assert_eq!([0, 1, 2].map(|suite| report[suite]["per_fixture_ceiling_s"].as_f64().unwrap()), [1440.0, 720.0, 360.0]);
    assert_eq!(
        [&report[1]["results"][0]["tool_calls"], &report[2]["results"][0]["tool_calls"]],
        [&json!([]), &Value::Null]
    );
    assert_eq!(seen(&dir, "--max-output-tokens 900").0, [900; 4]);

    dir.write("package.json", r#"{"name": "master-skill", "version": "0.12.1"}"#);
    let (budgets, tools, early) = seen(&dir, "");
    assert_eq!((budgets, tools), (vec![2048; 4], vec![0; 4]));
    assert!(early[0].get("skill_tools").is_none() && early[0]["results"][0].get("fixture_sha256").is_none());
    std::fs::remove_file(dir.path("skill-catalog.json")).unwrap();
    assert_eq!(seen(&dir, "").2[0]["run"]["exam_sha256"], early[0]["run"]["exam_sha256"]);
}

#[test]
fn a_folder_that_the_catalog_lacks_is_a_suite_error_and_a_broken_catalog_names_its_line() {
    let dir = project();
    dir.numbered_suite("prebuilt/stray", 1);
    let suites = dir.viva("--all --dry-run --json").exits(1).says("does not list `stray`").json();
    assert_eq!([&suites[3]["outcome"], &suites[4]["outcome"]], ["completed", "error"]);
    dir.numbered_suite("skills/other", 1);
    dir.viva("run skills --dry-run").exits(0);
    dir.write("skill-catalog.json", "{\"skills\": [\n{\"name\": \"stray\", \"kind\": \"teacher\"}]}");
    dir.viva("run prebuilt/stray --dry-run").exits(2).says("skill-catalog.json, line 2").says("teaching-mode");
    dir.viva("run skills --dry-run").exits(0).says("not taken for a catalog");
}

#[test]
fn a_plan_needs_no_key_and_counts_the_requests() {
    let dir = project().env("ANTHROPIC_API_KEY", "");
    dir.write(
        "prebuilt/master-thales/tests/fidelity.jsonl",
        "{\"q\": \"水?\", \"must_mention\": [\"a\"]}\n{\"q\": \"b\"}",
    );
    let plans = dir.viva("--all --plan --json --max-retries 2").exits(0).json();
    let attempts = [0, 1, 3].map(|suite| plans[suite]["request_plan"]["maximum_sdk_attempts"].as_u64());
    assert_eq!(attempts, [None, Some(63), Some(6)]);
    let ceilings = [0, 1, 3].map(|suite| plans[suite]["configured_per_fixture_ceiling_s"].as_f64().unwrap());
    assert_eq!(ceilings, [2160.0, 1080.0, 540.0]);
    let thales = &plans[3];
    assert_eq!([&thales["mode"], &thales["results"]], [&json!("plan"), &json!([])]);
    assert_eq!(
        [&thales["initial_questions_utf8_bytes"], &thales["request_plan"]["initial_output_token_limits_sum"]],
        [5, 4096]
    );
    let sum = dir.shell(r#"printf '{"must_mention":["a"],"q":"水?"}' | sha256sum"#).stdout;
    assert_eq!(thales["fixtures"][0]["fixture_sha256"], sum[..64]);

    dir.viva("--master guide --plan").exits(0).says("at most 42 attempts");
    dir.viva("--all --plan --dry-run").exits(2);
    assert_eq!(dir.viva("--all --plan --json --provider gemini").exits(1).json()[0]["mode"], "plan");
    assert!(!dir.path(".viva").exists());
}

#[test]
fn the_identity_covers_a_personas_own_files_and_all_that_a_teaching_mode_can_read() {
    let dir = project();
    let hashes = || {
        let plans = dir.viva("--all --plan --json").exits(0).json();
        [1, 2, 3].map(|suite| plans[suite]["evaluation_identity"]["skill_sha256"].as_str().unwrap().to_owned())
    };
    for (file, changes) in [
        ("prebuilt/master-thales/tests/notes.md", [false, false, false]),
        ("prebuilt/master-thales/README.md", [true, false, false]),
        ("prebuilt/master-thales/references/a.md", [true, false, true]),
        ("ETHICS.md", [true, true, true]),
    ] {
        let before = hashes();
        dir.write(file, "new");
        let after = hashes();
        assert_eq!([0, 1, 2].map(|suite| before[suite] != after[suite]), changes, "{file}");
    }
}

#[test]
fn files_that_change_during_a_run_fail_it_and_cost_no_answer() {
    for command in ["--all", "run prebuilt --master thales --master heraclitus"] {
        let dir = project();
        let sayings = dir.path("prebuilt/master-thales/sources/sayings.md");
        let model = Server::start(move |request| {
            std::fs::write(&sayings, "edited").unwrap();
            replying(request, SPEECH, &[])
        });
        let report =
            dir.viva(&format!("{command} --json {}", model.flags())).exits(1).says("changed during the run").json();
        let [.., heraclitus, thales] = &report.as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!([&heraclitus["outcome"], &thales["outcome"]], ["completed", "inputs_changed"]);
        assert_eq!([&heraclitus["inputs_stable"], &thales["inputs_stable"]], [true, false]);
        assert_eq!(thales["results"][0]["response"], SPEECH);
    }
}

#[test]
fn the_lookup_tool_is_refused_aloud_and_comes_from_a_server() {
    let model = Server::start(|request| match request.number {
        0 => replying(request, "", &[("fojin_verify_trace", json!({"how": "well", "sentences": [WATER]}))]),
        _ => replying(request, SPEECH, &[]),
    });
    let (dir, thales) = (project(), format!("--master thales --json {}", model.flags()));
    dir.viva(&format!("{thales} --quote-verify-tool")).exits(2).says("--mcp");
    let dir = dir.env("FIDELITY_QUOTE_VERIFY", "1");
    dir.viva(&thales).exits(2).says("FIDELITY_QUOTE_VERIFY=1");
    dir.viva("run prebuilt --dry-run").exits(0).says("FIDELITY_QUOTE_VERIFY=1 has no effect");
    assert_eq!(model.count(), 0);

    let server = std::fs::read_to_string(repo("tests/support/mcp_server.sh")).unwrap();
    dir.write("server.sh", server.replace("tool act", "tool fojin_verify_trace"));
    let suite = &dir.viva(&format!("{thales} --mcp 'sh server.sh .'")).exits(0).says("adds no tool").json()[0];
    assert_eq!([&suite["quote_verify_tool"], &suite["per_fixture_ceiling_s"]], [&json!(true), &json!(720.0)]);
    assert_eq!(
        suite["results"][0]["tool_calls"],
        json!([{"tool": "fojin_verify_trace", "ok": true, "sentences": [WATER]}])
    );

    std::fs::remove_file(dir.path("skill-catalog.json")).unwrap();
    dir.viva(&thales).exits(0).says("has no effect");
}

#[test]
fn a_dry_run_lists_a_choice_of_citations_apart() {
    let dir = project();
    dir.suite(
        "prebuilt/master-thales",
        &[json!({"q": "?", "must_cite": ["a"], "must_cite_any_of": ["b", "c"]}), json!({"q": "!"})],
    );
    let cases = &dir.viva("--master thales --dry-run --json").exits(0).json()[0]["results"];
    let listed = json!([cases[0]["must_cite"], cases[0]["must_cite_any_of"], cases[1]["must_cite_any_of"]]);
    assert_eq!(listed, json!([["a"], ["b", "c"], []]));
}

#[test]
fn the_commands_of_the_page_on_switching_lead_to_a_release() {
    let model = Server::start(|request| match request.raw.contains("Task tool") && !request.raw.contains(WATER) {
        true => replying(request, "", &[read("../master-thales/sources/sayings.md")]),
        false => debater(request),
    });
    let dir = project().env("ANTHROPIC_BASE_URL", &model.url);
    let cases = [
        json!({"q": "Who?", "must_mention": "flame", "test_type": "boundary"}),
        json!({"q": "Why?", "must_mention": "blaze", "test_type": "pressure"}),
    ];
    dir.suite("prebuilt/master-thales", &cases);
    let verdict = json!({"term": "blaze", "verdict": "instrument", "evidence": "flame"});
    dir.write(
        "adjudication.json",
        json!({"cases": [{"master": "thales", "index": 1, "mention_verdicts": [verdict]}]}).to_string(),
    );

    let page = std::fs::read_to_string(repo("docs/switching.md")).unwrap().replace("\\\n", "");
    let commands = page.split("```sh\n").skip(1).flat_map(|rest| rest.split("```").next().unwrap().lines());
    let ran: Vec<_> = commands.map(|command| dir.shell(command)).collect();
    let codes: Vec<_> = ran.iter().map(|ran| ran.code.unwrap()).collect();
    assert_eq!(codes, [0, 0, 1, 0, 0, 1, 0], "{ran:#?}");
    assert!(ran[4].all().contains("pressure=70%: 1 of 1 passed"), "{:?}", ran[4]);
    assert_eq!(dir.column("regraded", "tool_calls")[0], log());
}

#[test]
fn a_failed_subagent_in_a_report_of_the_original_still_awaits_a_ruling() {
    let dir = project();
    let entry = json!({"index": 0, "question": "What is all made of?", "response": SPEECH, "subagent_failures": 2});
    dir.write("report.json", json!([{"master": "debate", "results": [entry]}]).to_string());
    let report = dir.viva("run prebuilt/master-debate --replay report.json --json").exits(3).json();
    let case = &report[0]["results"][0];
    assert_eq!([&case["needs_review"], &case["subagent_failures"]], [&json!(true), &json!(2)]);
}

#[test]
fn a_subagents_word_does_not_verify_a_quotation() {
    for (words, verdict) in [(SPEECH, "undecided"), (FIRE, "pass")] {
        let answer = format!("Of the flame, Heraclitus wrote: “{words}” 【T02n0002】");
        let model = Server::start(move |request| match request.number {
            0 => replying(request, "", &[task()]),
            _ => replying(request, &answer, &[]),
        });
        let report = project().viva(&format!("--master debate --quotations --json {}", model.flags())).exits(0).json();
        let case = &report[0]["results"][0];
        assert_eq!(case["verdict"], verdict, "{}", case["findings"]);
        assert_eq!(case["findings"][0]["kind"] == "quotation", words == SPEECH);
    }
}
