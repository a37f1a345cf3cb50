use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::completion::{Completion, Ending, from_anthropic, from_chat};
use super::failure::{Failure, Kind};
use super::stream::Assembly;
use super::throttle::Pace;
use crate::exam::{Outcome, Tokens};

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
    assert_eq!(delay(&[("retry-after", "1e300")], json!({})), Some(crate::limits::SECONDS));
}

#[test]
fn backoff_doubles_from_half_a_second_to_eight() {
    for (failures, longest) in [(0, 0.5), (1, 1.0), (4, 8.0), (99, 8.0)] {
        assert!(
            (Duration::from_secs_f64(longest * 0.75)..=Duration::from_secs_f64(longest))
                .contains(&super::call::backoff(failures))
        );
    }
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
fn anthropics_text_blocks_are_joined_and_its_thinking_is_dropped() {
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
        let completion = from_anthropic(json!({"content": blocks, "stop_reason": reason}), &[]);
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
        (said("no</think>yes"), "stop", "yes"),
        (said("ye<think>no</think>s"), "stop", "yes"),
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
fn a_tool_call_is_put_together_from_a_stream() {
    let assembled = |is_anthropic, events: &[String]| {
        let mut assembly = Assembly::new(is_anthropic);
        let reply = events.iter().find_map(|event| assembly.add(event).unwrap()).unwrap();
        let Ending::Done(Outcome::Answered(answer)) =
            (if is_anthropic { from_anthropic(reply, &[]) } else { from_chat(&reply) }).ending
        else {
            panic!()
        };
        answer.tool_calls.iter().map(|call| call.shown()).collect::<Vec<_>>()
    };
    let piece = |call: Value| json!({"choices": [{"delta": {"tool_calls": [call]}}]}).to_string();
    let chat = [
        piece(json!({"index": 0, "id": "1", "function": {"name": "find", "arguments": "{\"id\""}})),
        piece(json!({"index": 1, "id": "2", "function": {"name": "odd", "arguments": "not JSON"}})),
        piece(json!({"index": 0, "function": {"arguments": ": 7}"}})),
        json!({"choices": [{"finish_reason": "tool_calls"}]}).to_string(),
        "[DONE]".to_owned(),
    ];
    assert_eq!(assembled(false, &chat), [r#"find {"id":7}"#, r#"odd "not JSON""#]);
    assert!(Assembly::new(false).add("[DONE]").is_err(), "a stream without a finish reason was cut short");
    let anthropic = [
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "name": "find", "input": {}}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": "{\"id\""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"partial_json": ": 7}"}}),
        json!({"type": "message_stop"}),
    ];
    assert_eq!(assembled(true, &anthropic.map(|event| event.to_string())), [r#"find {"id":7}"#]);
}

#[test]
fn the_pool_halves_when_refused_and_climbs_back() {
    let climb = std::iter::successors(Some(Pace::new(8).refused()), |pace| Some(pace.succeeded()));
    assert_eq!(climb.take(13).map(|pace| pace.limit).collect::<Vec<_>>(), [4, 5, 6, 7, 7, 7, 7, 7, 7, 7, 8, 8, 8]);
    assert_eq!(Pace::new(1).refused().limit, 1);
}
