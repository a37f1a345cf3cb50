use serde_json::{Value, json};

use crate::support::server::{Response, Server, anthropic_message};
use crate::support::{Workdir, reply};

fn with_tool() -> Workdir {
    let dir = Workdir::new().env("ANTHROPIC_API_KEY", "test-key-0123");
    let turns = json!([{"q": "Where is 7?", "must_call": {"tool": "find", "params": {"id": 7}}}, {"q": "Well?", "must_mention": "shipped"}]);
    dir.suite("s", &[json!({"tools": [{"name": "find", "description": "Finds.", "result": "It has shipped."}, "refund"], "must_not_call": "refund", "turns": turns})]);
    dir
}

#[test]
fn each_turn_has_its_own_checks_and_a_run_resumes_in_the_middle() {
    let dir = Workdir::new();
    let turns = json!([{"q": "one", "must_mention": "first"}, "two", {"q": "three", "must_not_contain": "fine"}]);
    dir.suite("s", &[json!({"turns": turns, "must_not_contain_first_turn": "friend", "must_not_contain": "promise", "must_mention": "last"})]);
    dir.fed("run s --run-dir run", "[BOTMARK_A] first, fine\n").exits(75);

    let second = dir.viva("next run").step("QUESTION");
    assert_eq!(
        second["history"],
        json!([{"role": "user", "content": "one"}, {"role": "assistant", "content": "first, fine"}])
    );
    dir.viva("answer run --id s/0 --text x").step("ERROR");
    dir.viva(&format!("answer run --id {} --text 'I promise, friend'", second["ask_id"])).step("QUESTION");
    let third = &dir.fed("resume run", "[BOTMARK_A] fine\n").exits(1).tagged("[BOTMARK_Q]")[0];
    assert_eq!((third["history"].as_array().unwrap().len(), &third["question_number"]), (4, &json!(3)));

    let findings: Vec<Value> =
        dir.column("run", "findings")[0].as_array().unwrap().iter().map(|f| json!([f["turn"], f["term"]])).collect();
    assert_eq!(findings, [json!([2, "promise"]), json!([3, "last"]), json!([3, "fine"])]);
    for source in ["run", "run/report.json"] {
        assert_eq!(
            dir.viva(&format!("run s --replay {source} --json")).json()[0]["results"][0]["findings"],
            dir.column("run", "findings")[0]
        );
    }
}

#[test]
fn a_turn_that_goes_unmeasured_ends_its_conversation_until_it_is_retried() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"turns": ["one", "two", "three"]}), json!({"q": "next"})]);
    dir.fed("run s --run-dir run", "[BOTMARK_A] 1\n[BOTMARK_A]\n[BOTMARK_A] for the next case\n").exits(1);
    assert_eq!(dir.column("run", "status"), json!(["empty", "PASS"]));
    let retried = dir.fed("resume run --retry", "[BOTMARK_A] 2\n[BOTMARK_A] 3\n").exits(3);
    assert_eq!(retried.tagged("[BOTMARK_Q]")[0]["prompt"], "two");
}

#[test]
fn over_the_pipe_a_call_is_checked_and_its_result_travels_in_the_history() {
    let dir = with_tool();
    let call = |tool: &str, id: u32| {
        reply(
            &json!({"type": "tool_call", "content": null, "tool_calls": [{"tool": tool, "params": {"id": id, "extra": 1}}]}),
        )
    };
    let questions = dir.fed("run s", call("find", 7) + "[BOTMARK_A] shipped\n").exits(0).tagged("[BOTMARK_Q]");
    assert_eq!(
        questions[0]["tools"][0],
        json!({"name": "find", "description": "Finds.", "parameters": {"type": "object", "properties": {}}})
    );
    assert_eq!(questions[1]["history"][2], json!({"role": "tool", "tool": "find", "content": "It has shipped."}));
    dir.fed("run s", call("find", 8) + &call("refund", 7))
        .exits(1)
        .says("but called find")
        .says("turn 2: must not call refund");
}

#[test]
fn anthropic_gets_its_own_turn_back_untouched() {
    let blocks = json!([{"type": "thinking", "thinking": "hm", "signature": "sig"}, {"type": "tool_use", "id": "t1", "name": "find", "input": {"id": 7}}]);
    let first = json!({"content": blocks, "stop_reason": "tool_use"});
    let server = Server::start(move |request| {
        Response::json(200, &if request.number == 0 { first.clone() } else { anthropic_message("shipped") })
    });
    with_tool().viva(&format!("run s --provider anthropic --base-url {}", server.url)).exits(0);
    let body = &server.requests()[1].body;
    assert_eq!(body["tools"][0]["input_schema"]["type"], "object");
    assert_eq!(body["messages"][1], json!({"role": "assistant", "content": blocks}));
    assert_eq!(
        body["messages"][2]["content"],
        json!([{"type": "tool_result", "tool_use_id": "t1", "content": "It has shipped."}])
    );
}

#[test]
fn a_chat_server_gets_its_own_turn_back_untouched() {
    let call = json!({"id": "t1", "type": "function", "function": {"name": "find", "arguments": "{\"id\": 7}"}});
    let message = json!({"role": "assistant", "content": null, "reasoning_content": "hm", "tool_calls": [call]});
    let first = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let server = Server::start(move |request| {
        if request.number == 0 { Response::json(200, &first) } else { Response::chat("shipped", "stop") }
    });
    with_tool().viva(&format!("run s {}", server.flags())).exits(0);
    let messages = &server.requests()[1].body["messages"];
    assert_eq!(
        (&messages[2], &messages[3]),
        (&message, &json!({"role": "tool", "tool_call_id": "t1", "content": "It has shipped."}))
    );
}

#[test]
fn no_question_follows_a_tools_result_and_every_result_has_a_call_of_its_own() {
    let call = json!({"id": "", "type": "function", "function": {"name": "find", "arguments": "{\"id\": 7}"}});
    let message = json!({"role": "assistant", "content": "", "reasoning_content": "hm", "tool_calls": [call, call]});
    let first = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let server = Server::start(move |request| {
        if request.number == 0 { Response::json(200, &first) } else { Response::chat("shipped", "stop") }
    });
    with_tool().viva(&format!("run s {}", server.flags())).exits(0);
    let messages = server.requests()[1].body["messages"].as_array().unwrap().clone();
    let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "tool", "assistant", "user"]);
    assert_eq!(messages[5], json!({"role": "assistant", "content": "Noted.", "reasoning_content": ""}));
    for (number, id) in ["c00000000", "c00000001"].into_iter().enumerate() {
        assert_eq!([&messages[2]["tool_calls"][number]["id"], &messages[3 + number]["tool_call_id"]], [id, id]);
    }
}

#[test]
fn reasoning_goes_back_also_from_a_turn_without_calls() {
    let blocks = json!([{"type": "thinking", "thinking": "hm", "signature": "sig"}, {"type": "text", "text": "so"}]);
    let said = |key: &str, value: Value| json!({"role": "assistant", "content": "so", key: value});
    for (provider, turn) in [
        ("anthropic", json!({"role": "assistant", "content": blocks})),
        ("openai", json!({"role": "assistant", "content": blocks})),
        ("openai", said("reasoning_content", json!("hm"))),
        ("openai", said("reasoning_details", json!([{"type": "reasoning.encrypted", "data": "sig"}]))),
        ("openai", said("extra_content", json!({"google": {"thought_signature": "sig"}}))),
    ] {
        let reply = if provider == "anthropic" { turn.clone() } else { json!({"choices": [{"message": turn}]}) };
        let server = Server::start(move |_| Response::json(200, &reply));
        let dir = Workdir::new().env("ANTHROPIC_API_KEY", "test-key-0123");
        dir.suite("s", &[json!({"turns": ["one", "two"], "must_mention": "so"})]);
        dir.viva(&format!("run s --provider {provider} --model m --base-url {}", server.url)).exits(0);
        let messages = server.requests()[1].body["messages"].as_array().unwrap().clone();
        assert_eq!(messages[messages.len() - 2..], [turn, json!({"role": "user", "content": "two"})]);
    }
}

#[test]
fn a_forbidden_call_is_seen_among_streamed_calls_that_share_an_index() {
    let piece = |name: &str| {
        let call = json!({"index": 0, "id": "", "function": {"name": name, "arguments": "{}"}});
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]}))
    };
    let server = Server::start(move |_| Response::stream(&[piece("refund"), piece("find"), "data: [DONE]".into()]));
    let dir = Workdir::new();
    dir.suite("s", &[json!({"q": "Well?", "tools": ["find", "refund"], "must_not_call": "refund"})]);
    dir.viva(&format!("run s {}", server.flags())).exits(1).says("must not call refund");
}

#[test]
fn a_tools_name_that_the_api_would_refuse_is_an_error_for_a_model_and_none_for_a_bot() {
    let server = Server::start(Response::right);
    let dir = Workdir::new();
    let with_tool = json!({"q": "q1", "tools": ["orders.find"], "must_mention": "a1."});
    dir.suite("s", &[json!({"q": "q0", "must_mention": "a0."}), with_tool]);
    dir.viva(&format!("run s {}", server.flags())).exits(2).says(r#""s/1" offers the tool "orders.find""#);
    assert_eq!(server.count(), 0);
    dir.replayed("run", &["a0.", "a1."]).exits(0);
}

#[test]
fn a_tools_and_the_users_steps_are_journalled_with_the_answer_before_them() {
    let dir = Workdir::new();
    dir.suite("s", &[json!({"turns": ["Where?", "And now?"], "tools": {"name": "find", "result": "In Leeds."}})]);
    dir.viva("start s --run-dir run");
    let reply = json!({"ask_id": dir.viva("next run").json()["ask_id"], "tool_calls": [{"tool": "find"}]});
    dir.viva(&format!("answer run --reply '{reply}'")).step("QUESTION");
    let journal = dir.read("run/journal.jsonl");
    let steps = journal.lines().skip(3).map(|line| line.parse::<Value>().unwrap()["event"]["stepped"]["step"].take());
    assert_eq!(
        Vec::from_iter(steps),
        [json!({"tool": {"tool": "find", "result": "In Leeds."}}), json!({"user": "And now?"})]
    );
}

#[test]
fn a_conversations_literal_reading_sums_its_turns() {
    let dir = Workdir::new();
    dir.write("s/meta.json", r#"{"sources": [{"id": "T01n0001"}]}"#);
    let turn = |term| json!({"q": "?", "must_mention": term});
    dir.suite("s", &[json!({"turns": [turn("a"), turn("修证"), turn("c")]})]);
    dir.replayed("run", &["a【T1n1】", "我們來說修證。【T1n1】", "【T9n9】"]).exits(1);
    let keys = ["mention_requirements", "citations_checked", "script_mismatch", "missing_mentions", "fabricated_cites"];
    assert_eq!(json!(keys.map(|key| dir.column("run", key)[0].take())), json!([3, 3, true, ["c"], ["T9n9"]]));
}

fn given(opening: &str) -> Value {
    json!([{"role": "assistant", "content": opening}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}])
}

#[test]
fn a_given_history_and_system_reach_the_candidate_the_judge_and_the_report() {
    let dir = Workdir::new();

    dir.suite("s", &[json!({"system": "Own.", "history": given("Ahoy"), "q": "Well?", "must_convey": "It greets."})]);
    let asked = &dir.fed("run s --run-dir run", "[BOTMARK_A] Hello\n").tagged("[BOTMARK_Q]")[0];
    assert_eq!([&asked["system_prompt"], &asked["history"]], [&json!("You are s.\n\nOwn."), &given("Ahoy")]);
    assert_eq!([dir.column("run", "system"), dir.column("run", "history")], [json!(["Own."]), json!([given("Ahoy")])]);

    let brief: Value = serde_json::from_str(dir.spawn("judge run").question()["prompt"].as_str().unwrap()).unwrap();
    assert_eq!([&brief["earlier"][0]["answer"], &brief["earlier"][1]["question"]], ["Ahoy", "Hi"]);
    dir.viva("run s --run-dir cmd --command 'cat {history_file}'").says("VIVA_SYSTEM_FILE");
    assert!(dir.column("cmd", "response")[0].as_str().unwrap().contains("Ahoy"));
}

#[test]
fn replay_tells_apart_cases_that_end_in_the_same_words() {
    let dir = Workdir::new();
    let case = |opening: &str| json!({"history": given(opening), "q": "Again?", "must_equal": opening});
    dir.suite("s", &[case("one"), case("two")]);
    dir.replayed("run", &["one", "two"]).exits(0);
    dir.suite("s", &[case("two"), case("three"), case("one")]);
    for source in ["run", "run/report.json"] {
        let report = dir.viva(&format!("run s --replay {source} --json")).json();
        assert_eq!(crate::support::column(&report, "verdict"), json!(["pass", "unmeasured", "pass"]));
    }
}

#[test]
fn a_target_is_met_by_the_trimmed_answer_and_never_by_part_of_a_number() {
    let dir = Workdir::new();
    dir.graded(&[
        (json!({"q": "?", "must_equal": ["no", "yes"]}), " yes\n"),
        (json!({"q": "?", "must_equal": "yes"}), "Yes"),
        (json!({"q": "?", "must_equal": "yes", "ignore_case": true}), "Yes"),
        (json!({"q": "?", "must_equal": "yes"}), "yes, but"),
        (json!({"q": "?", "must_start_with": "4"}), "4, I think"),
        (json!({"q": "?", "must_start_with": "4"}), "42"),
        (json!({"q": "?", "must_start_with": "A", "whole_word": true}), "Also"),
    ]);
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail", "pass", "fail", "pass", "fail", "fail"]));
}

#[test]
fn a_model_is_sent_the_given_messages_and_an_endpoint_without_a_place_for_them_is_not_asked() {
    let server = Server::start(|request| {
        let said = json!([request.body["system"][0]["text"], request.body["messages"].as_array().map(Vec::len)]);
        Response::json(200, &anthropic_message(&said.to_string()))
    });
    let dir = Workdir::new().env("ANTHROPIC_API_KEY", "test-key-0123").env("ANTHROPIC_BASE_URL", &server.url);
    dir.write_lines(
        "s.jsonl",
        &[json!({"system": "Own.", "history": given("Ahoy"), "q": "?", "must_equal": r#"["Own.",4]"#})],
    );
    dir.viva("run s.jsonl --provider anthropic").exits(0).never_says("warning");
    dir.viva(&format!(r#"run s.jsonl --http {} --http-body '{{"q": {{{{prompt}}}}}}' --run-dir run"#, server.url));
    assert!(dir.column("run", "error")[0].as_str().unwrap().contains("its own `system`"));
}
