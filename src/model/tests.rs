use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::completion::{Completion, Ending};
use super::dialect::Dialect;
use super::providers::Provider;
use super::request::Request;
use super::stream::Assembly;
use super::transport::{add_event, assemble};
use super::{Chat, Messages};
use crate::exam::{Answer, Ask, Asking, Case, Model, Outcome, Paper, Seat, SystemPrompt, Tokens, ToolOffer};
use crate::pool::{Failure, Kind};
use crate::support::limits;

fn failure(status: u16, headers: &[(&'static str, &'static str)], body: &Value) -> Failure {
    let headers: HeaderMap =
        headers.iter().map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))).collect();
    Failure::of_response(status, &headers, &body.to_string(), 784_111_770.0)
}

fn message(text: &str) -> Value {
    json!({"error": {"message": text}})
}

#[test]
fn an_error_that_every_case_would_meet_is_fatal_whatever_its_status() {
    let daily = json!([{"error": {"code": 429, "details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]}}]);
    for (status, body) in [
        (401, json!(null)),
        (402, json!(null)),
        (403, json!(null)),
        (404, json!({"error": {"type": "not_found_error"}})),
        (400, message("Your credit balance is too low to access the API")),
        (400, message("You have reached your specified usage limits")),
        (429, json!({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})),
        (400, json!({"error": {"code": "contract_spend_limit_reached"}})),
        (429, json!({"error": {"type": "insufficient_quota", "code": null}})),
        (429, json!({"error": {"code": "credit_balance_exhausted"}})),
        (429, json!({"error": {"code": "project_spend_limit_exceeded"}})),
        (400, message("Model Not Exist")),
        (400, message("The supported API model names are a and b")),
        (400, json!([{"error": {"code": 400, "message": "Please pass a valid API key"}}])),
        (429, daily),
        (400, json!({"error": {"type": "invalid_request_error", "details": {"error_code": "organization_on_hold"}}})),
        (400, json!({"error": {"code": "billing_hard_limit_reached"}})),
        (400, json!([{"error": {"code": 400, "status": "FAILED_PRECONDITION"}}])),
        (400, message("a/b is not a valid model ID")),
        (407, json!(null)),
    ] {
        assert!(matches!(failure(status, &[], &body).kind, Kind::Fatal(_)), "{status} {body}");
    }
}

#[test]
fn other_errors_are_retried_or_fail_their_case() {
    let kinds =
        |statuses: &[u16]| statuses.iter().map(|status| failure(*status, &[], &json!("x")).kind).collect::<Vec<_>>();
    assert_eq!(kinds(&[408, 409, 500, 503, 529]), [Kind::Passing; 5]);
    assert_eq!(kinds(&[400, 413, 422, 429]), [Kind::Final, Kind::Final, Kind::Final, Kind::RateLimited]);
    assert_eq!(failure(400, &[("x-should-retry", "true")], &json!({})).kind, Kind::Passing);
    assert_eq!(failure(429, &[("x-should-retry", "false")], &json!({})).kind, Kind::Final);
    assert_eq!(failure(500, &[], &json!({"error": {"type": "exceed_context_size_error"}})).kind, Kind::Final);
    assert_eq!(failure(400, &[], &message("Content Exists Risk")).kind, Kind::Filtered);
}

#[test]
fn a_servers_delay_is_read_in_each_of_its_forms() {
    let delay = |headers, body: Value| failure(429, headers, &body).delay.map(|delay| delay.as_secs_f64());
    assert_eq!(delay(&[("retry-after-ms", "250"), ("retry-after", "9")], json!({})), Some(0.25));
    assert_eq!(delay(&[("retry-after", "1.5")], json!({})), Some(1.5));
    assert_eq!(delay(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], json!({})), Some(7.0));
    assert_eq!(delay(&[], json!([{"error": {"details": [{"retryDelay": "17s"}]}}])), Some(17.0));
    assert_eq!(delay(&[("retry-after", "-3")], json!({})), None);
    assert_eq!(delay(&[("retry-after", "NaN")], json!({})), None);
    assert_eq!(delay(&[("retry-after", "1e300")], json!({})), Some(limits::SECONDS));
}

fn from_chat(reply: &Value) -> Completion {
    Chat.read(reply.clone(), &[])
}

fn reading(completion: Completion) -> String {
    match completion.ending {
        Ending::Done(Outcome::Answered(answer)) => {
            format!("{}{}", if answer.cut_off { "cut: " } else { "" }, answer.text)
        }
        Ending::Done(Outcome::Filtered { text }) => format!("filtered: {text}"),
        Ending::Failed(_) => "failed".to_owned(),
        other => format!("{other:?}"),
    }
}

#[test]
fn anthropics_text_blocks_are_joined_and_its_thinking_is_left_out() {
    let blocks = json!([{"type": "thinking", "thinking": "no"}, {"type": "text", "text": "a"}, {"type": "new", "text": "no"}, {"type": "text", "text": "b"}]);
    for (reason, expected) in [
        ("end_turn", "ab"),
        ("stop_sequence", "ab"),
        ("something_new", "ab"),
        ("max_tokens", "cut: ab"),
        ("model_context_window_exceeded", "cut: ab"),
        ("refusal", "filtered: ab"),
        ("schema_enforcement_failed", "failed"),
    ] {
        let completion = Messages.read(json!({"content": blocks, "stop_reason": reason}), &[]);
        assert_eq!((completion.stop_reason.clone().as_deref(), reading(completion).as_str()), (Some(reason), expected));
    }
}

#[test]
fn every_shape_of_chat_reply_is_read_and_reasoning_is_never_the_answer() {
    let said = |content: &str| json!({"content": content});
    for (message, reason, expected) in [
        (json!({"content": "yes", "reasoning_content": "no", "reasoning": "no"}), "stop", "yes"),
        (json!({"content": null, "reasoning_content": "no"}), "length", "cut: "),
        (json!({"content": [{"type": "text", "text": "yes"}, {"type": "thinking", "text": "no"}]}), "stop", "yes"),
        (json!({"content": null, "refusal": "I cannot"}), "stop", "filtered: I cannot"),
        (json!(null), "stop", "filtered: "),
        (said("some"), "content_filter: PROHIBITED_CONTENT", "filtered: some"),
        (said("again again"), "repetition", "cut: again again"),
        (said("<think>no</think>\n\nyes"), "stop", "yes"),
        (said("<thought>no</thought>yes"), "stop", "yes"),
        (said("so</think>yes"), "stop", "so</think>yes"),
        (said("ye<think>so</think>s"), "stop", "ye<think>so</think>s"),
        (said("half"), "model_length", "cut: half"),
        (said("half"), "RECITATION", "filtered: half"),
        (json!(null), "function_call_filter: MALFORMED_FUNCTION_CALL", "failed"),
        (said("a call is missing"), "tool_calls", "failed"),
        (json!({"content": "so", "tool_calls": [{"function": {"arguments": "{}"}}]}), "stop", "failed"),
        (json!({"content": "yes", "tool_calls": null, "function_call": {"name": "", "arguments": ""}}), "stop", "yes"),
        (said("<think>no, no"), "stop", "cut: "),
        (said("half"), "aborted", "failed"),
        (said("half"), "abort", "failed"),
        (said("half"), "error", "failed"),
    ] {
        assert_eq!(
            reading(from_chat(&json!({"choices": [{"message": message, "finish_reason": reason}]}))),
            expected,
            "{message}"
        );
    }
}

#[test]
fn each_providers_usage_counts_every_token_once() {
    let tokens = |input, cache_read, cache_created, output| Some(Tokens { input, cache_read, cache_created, output });
    for (usage, expected) in [
        (
            json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}),
            tokens(10, 60, 30, 7),
        ),
        (
            json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_cache_hit_tokens": 64, "prompt_cache_miss_tokens": 36}),
            tokens(36, 64, 0, 7),
        ),
        (json!({"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 150}), tokens(100, 0, 0, 50)),
        (json!(null), None),
    ] {
        assert_eq!(from_chat(&json!({"usage": usage})).tokens, expected);
    }
}

#[test]
fn reasoning_tokens_are_read_from_each_providers_usage() {
    let chat = |usage: Value| from_chat(&json!({"usage": usage})).reasoning_tokens;
    assert_eq!(chat(json!({"completion_tokens_details": {"reasoning_tokens": 5}})), Some(5));
    assert_eq!(chat(json!({"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 150})), Some(43));
    assert_eq!(chat(json!({"prompt_tokens": 100, "completion_tokens": 7})), None);
    let message = json!({"usage": {"output_tokens_details": {"thinking_tokens": 9}}});
    assert_eq!(Messages.read(message, &[]).reasoning_tokens, Some(9));
}

fn answer_of(completion: Completion) -> Answer {
    match completion.ending {
        Ending::Done(Outcome::Answered(answer)) => answer,
        other => panic!("{other:?}"),
    }
}

#[test]
fn reasoning_is_kept_once_in_whichever_form_it_comes() {
    let chunks =
        json!([{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "a"}]);
    for message in [
        json!({"content": "a", "reasoning_content": "hm", "reasoning": "hm"}),
        json!({"content": "a", "reasoning_content": "", "reasoning": "hm", "reasoning_details": [{"text": "hm"}]}),
        json!({"content": "a", "reasoning_details": [{"summary": "h"}, {"data": "secret"}, {"text": "m"}]}),
        json!({"content": chunks}),
    ] {
        let answer = answer_of(from_chat(&json!({"choices": [{"message": message}]})));
        assert_eq!((answer.text.as_str(), answer.reasoning.as_str()), ("a", "hm"), "{message}");
    }
    let blocks = json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}]);
    assert_eq!(answer_of(Messages.read(json!({"content": blocks}), &[])).reasoning, "hm");
}

fn assembled(dialect: &dyn Dialect, events: impl IntoIterator<Item = Value>) -> Value {
    let mut assembly = Assembly::default();
    events.into_iter().for_each(|event| _ = add_event(dialect, &mut assembly, &event.to_string()).unwrap());
    assemble(dialect, assembly)
}

fn streamed_calls(pieces: &Value) -> Completion {
    let event = |piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]});
    from_chat(&assembled(&Chat, pieces.as_array().unwrap().iter().map(event)))
}

fn shown_calls(completion: Completion) -> String {
    answer_of(completion).tool_calls.iter().map(|call| call.shown()).collect::<Vec<_>>().join(", ")
}

#[test]
fn streamed_calls_are_neither_merged_nor_split() {
    let piece = |index: Option<u32>, id: &str, name: &str, arguments: &str| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    for index in [Some(0), None] {
        for ids in [["1", "2"], ["", ""], ["same", "same"]] {
            for second in ["refund", "find"] {
                let pieces = json!([piece(index, ids[0], "refund", "{}"), piece(index, ids[1], second, r#"{"id":7}"#)]);
                assert_eq!(
                    shown_calls(streamed_calls(&pieces)),
                    format!(r#"refund {{}}, {second} {{"id":7}}"#),
                    "{pieces}"
                );
            }
        }
        for (id, name) in [("", ""), ("1", "find"), ("", "find"), ("2", "")] {
            let pieces = json!([
                piece(index, "1", "find", r#"{"a":"#),
                piece(index, id, name, "{}"),
                piece(index, id, name, "}")
            ]);
            assert_eq!(shown_calls(streamed_calls(&pieces)), r#"find {"a":{}}"#, "{pieces}");
        }
    }
    let (first, second) = (Some(0), Some(1));
    let interleaved = json!([
        piece(first, "1", "find", r#"{"id""#),
        piece(second, "2", "odd", "not JSON"),
        piece(first, "", "", ": 7}")
    ]);
    assert_eq!(shown_calls(streamed_calls(&interleaved)), r#"find {"id":7}, odd "not JSON""#);
    let split_name = json!([piece(first, "1", "ref", ""), piece(first, "", "und", "{}")]);
    assert_eq!(shown_calls(streamed_calls(&split_name)), "refund {}");
    let nameless = json!([piece(first, "1", "find", "{}"), piece(first, "", "", "{}")]);
    assert_eq!(reading(streamed_calls(&nameless)), "failed");
}

#[test]
fn a_chat_stream_keeps_what_viva_does_not_know() {
    let thought = |text: &str| json!([{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]);
    let detail = |key: &str, text: &str| json!([{"type": "reasoning.text", "index": 0, key: text}]);
    let deltas = [
        json!({"role": "assistant", "content": "", "aside": "x", "reasoning_details": detail("text", "h")}),
        json!({"role": "assistant", "content": thought("h"), "aside": "y", "reasoning_details": detail("text", "m")}),
        json!({"content": thought("m"), "reasoning_details": detail("signature", "sig")}),
        json!({"content": "a"}),
        json!({"content": "b"}),
    ];
    let events = deltas.map(|delta| json!({"model": "m", "choices": [{"delta": delta, "novel": 1}]}));
    let ends = ["length", "stop"].map(|reason| json!({"choices": [{"finish_reason": reason}]}));
    let message = json!({
        "role": "assistant",
        "content": [thought("hm")[0], {"type": "text", "text": "ab"}],
        "aside": "xy",
        "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "hm", "signature": "sig"}],
    });
    assert_eq!(
        assembled(&Chat, events.into_iter().chain(ends)),
        json!({"model": "m", "choices": [{"novel": 1, "finish_reason": "length", "message": message}]})
    );
    assert!(
        add_event(&Chat, &mut Assembly::default(), "[DONE]").is_err(),
        "a stream without a finish reason was cut short"
    );
}

#[test]
fn anthropics_stream_keeps_every_block_and_what_viva_does_not_know() {
    let call = |name: &str, input: Value| json!({"type": "tool_use", "name": name, "input": input});
    let start = |name| json!({"type": "content_block_start", "index": 0, "content_block": call(name, json!({}))});
    let delta = |text| json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": text}});
    let events = [
        json!({"type": "message_start", "message": {"id": "m1", "content": []}}),
        start("refund"),
        start("find"),
        delta(r#"{"id""#),
        delta(": 7}"),
        json!({"type": "novel"}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use", "stop_details": {"a": 1}}}),
    ];
    let content = [call("refund", json!({})), call("find", json!({"id": 7}))];
    assert_eq!(
        assembled(&Messages, events),
        json!({"id": "m1", "content": content, "stop_reason": "tool_use", "stop_details": {"a": 1}, "other_events": [{"type": "novel"}]})
    );
}

#[test]
fn a_stream_cannot_pile_up_values_without_end() {
    let event = json!({"choices": [{"delta": {"list": vec![0; 100_000]}}]}).to_string();
    let mut assembly = Assembly::default();
    assert_eq!((0..10).find_map(|_| add_event(&Chat, &mut assembly, &event).err()), Some(Failure::too_many_values()));
}

fn tool(name: &str, strict: Option<bool>) -> ToolOffer {
    ToolOffer { name: name.to_owned(), description: String::new(), parameters: json!({}), strict }
}

#[test]
fn strict_is_sent_where_each_dialect_has_it() {
    let ask = Ask {
        id: String::new(),
        asking: Asking {
            seat: Seat { case_id: String::new(), sample: 0 },
            turn: 0,
            attempt: 0,
            step: 0,
            subagent: None,
        },
        suite: String::new(),
        system_prompt: SystemPrompt::new(""),
        history: Vec::new(),
        prompt: String::new(),
        tools: vec![tool("a", Some(true)), tool("b", Some(false)), tool("c", None)],
        paper: Paper { cases: vec![Case::default()], ..Paper::default() }.into(),
        reply_form: None,
        is_capped: false,
        case: 0,
        number: 1,
        total: 1,
        timeout_s: 1.0,
    };
    for (dialect, place) in [(&Messages as &dyn Dialect, "/strict"), (&Chat, "/function/strict")] {
        let mut body = Vec::new();
        dialect.write_body(Request::new(&Model::default(), &Default::default(), &ask), &mut body);
        let body: Value = serde_json::from_slice(&body).unwrap();
        let sent = [0, 1, 2].map(|number| body["tools"][number].pointer(place).cloned());
        assert_eq!(sent, [Some(json!(true)), Some(json!(false)), None]);
    }
}

#[test]
fn each_api_has_its_own_rule_for_a_tools_name() {
    for (name, expected) in [
        ("get-order_2", [true, true, true]),
        ("orders.get", [false, false, true]),
        ("2nd", [true, true, false]),
        (&"a".repeat(65), [false, true, true]),
        (&"a".repeat(129), [false; 3]),
        ("get order", [false; 3]),
        ("查询", [false; 3]),
    ] {
        let allows = |provider| Provider::named(provider).unwrap().allows_tool(name);
        assert_eq!(["openai", "anthropic", "gemini"].map(allows), expected, "{name}");
    }
}
