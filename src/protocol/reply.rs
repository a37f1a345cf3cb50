//! Reading one `[BOTMARK_A]` line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ANSWER_TAG, QUESTION_TAG};
use crate::exam::{Answer, Finish, Outcome, Reply, ToolCall};
use crate::support::{HEAD, MIB, json, limits, pattern, wording};

/// Longer ids are cut: they name nothing, and are echoed in events.
const ID: usize = 1024;

/// The payload of `[BOTMARK_A]`.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(title = "Reply")]
pub struct WireReply {
    /// The question's `ask_id`.
    ask_id: Option<String>,
    /// Serves instead, for a case that is asked once.
    case_id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// The answer or, with type `error`, what went wrong.
    #[serde(alias = "answer")]
    content: Option<String>,
    #[serde(default, deserialize_with = "calls")]
    tool_calls: Option<Vec<ToolCall>>,
    #[serde(default, rename = "toolCalls")]
    #[schemars(skip)]
    misnamed_calls: Value,
    /// What the model thought before it answered. It is kept, and never graded.
    #[schemars(with = "Option<String>")]
    reasoning: Option<Value>,
    /// The model's own reason. One that means no whole answer, such as `length`, leaves the case unmeasured.
    finish_reason: Option<String>,
}

fn calls<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Vec<ToolCall>>, D::Error> {
    Option::deserialize(from)?.map(ToolCall::list_as_written).transpose()
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Text,
    Refusal,
    ToolCall,
    Error,
}

/// The reply on a line, or `None` if the line has no tag.
pub fn parse_line(line: &[u8]) -> Option<Reply> {
    let payload = payload_of(line)?;
    Some(match str::from_utf8(payload) {
        Ok(text) => parse_payload(text),
        Err(error) => malformed(&String::from_utf8_lossy(payload), not_utf8(error)),
    })
}

/// What follows a tag in the middle of a line. It may be a log of a reply, so it is never taken for one.
pub fn parse_misplaced(line: &[u8]) -> Option<Reply> {
    // A bot that logs its questions repeats whatever they hold.
    let at = memchr::memmem::find(line, ANSWER_TAG.as_bytes())
        .filter(|&at| memchr::memmem::find(&line[..at], QUESTION_TAG.as_bytes()).is_none())?;
    let before = wording::excerpt(&String::from_utf8_lossy(&line[..at.min(HEAD)]), 40);
    let message = format!("{ANSWER_TAG} must begin its line, and `{before}` stands before it");
    Some(malformed(&String::from_utf8_lossy(line), message))
}

/// The reply on a line that was too long to be read to its end.
pub fn parse_oversized(head: &[u8]) -> Option<Reply> {
    let message = format!("the line is longer than the limit of {} MiB", limits::LINE / MIB);
    Some(malformed(&String::from_utf8_lossy(payload_of(head)?), message))
}

/// Whether a line's payload is a whole JSON object or string.
pub fn is_json(line: &[u8]) -> bool {
    let payload = payload_of(line).unwrap_or_default().trim_ascii();
    matches!(payload.first(), Some(b'{' | b'"')) && serde_json::from_slice::<serde::de::IgnoredAny>(payload).is_ok()
}

/// Whether a line's payload does not even begin as JSON, so that nothing shows where it ends.
pub fn is_plain(line: &[u8]) -> bool {
    payload_of(line).is_some_and(|payload| !matches!(payload.trim_ascii().first(), Some(b'{' | b'"')))
}

fn payload_of(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    line.trim_ascii().strip_prefix(ANSWER_TAG.as_bytes())
}

/// What follows the tag: an object, or else the answer's text.
pub fn parse_payload(payload: &str) -> Reply {
    let payload = payload.trim();
    if payload.strip_prefix('[').is_some_and(|list| list.trim_start().starts_with('{')) {
        let listed = malformed(payload, "the reply is a list, where one object belongs".to_owned());
        // With an id in it, it is no answer's text, and must not go to another question as one.
        if listed.has_id() {
            return listed;
        }
    }
    if !payload.starts_with('{') {
        let text = serde_json::from_str(payload).unwrap_or_else(|_| payload.to_owned());
        return Reply::anonymous(Outcome::plain(text));
    }
    if json::has_too_many_values(payload.as_bytes()) {
        return malformed(
            &payload[..payload.floor_char_boundary(HEAD)],
            format!("the reply has more than the limit of {} JSON values", limits::VALUES),
        );
    }
    match serde_json::from_str::<WireReply>(payload) {
        Ok(wire) => wire.into_reply(payload),
        Err(error) => malformed(payload, format!("{} at column {}", json::complaint(&error), error.column())),
    }
}

impl WireReply {
    fn into_reply(self, payload: &str) -> Reply {
        let Self { ask_id, case_id, kind, content, tool_calls, misnamed_calls, reasoning, finish_reason } = self;
        let (finish, tool_calls) = (finish_reason.unwrap_or_default(), tool_calls.unwrap_or_default());
        let said_nothing = content.is_none() && tool_calls.is_empty() && finish.is_empty();
        let tells_of_a_call =
            kind == Some(Kind::ToolCall) || Finish::promises_a_call(&finish) || misnamed_calls[0].is_object();
        let text = content.unwrap_or_default();
        let (ending, mut is_shortened) = (Finish::of(&finish), false);
        let outcome = match kind {
            Some(Kind::Error) => {
                let message = wording::excerpt(&text, HEAD);
                is_shortened = message != text || !tool_calls.is_empty() || reasoning.is_some();
                Outcome::BotError { message }
            }
            // `"content": null` is an empty answer; with no such key the text is probably under another.
            None | Some(Kind::Text) if said_nothing && !payload.contains("\"content\"") => {
                malformed(payload, "the reply has no `content`".to_owned()).outcome
            }
            _ if ending == Finish::Filtered => Outcome::Filtered { text },
            _ if matches!(ending, Finish::Aborted | Finish::Spoiled) => {
                Outcome::BotError { message: wording::excerpt(&Finish::complaint(&finish), HEAD) }
            }
            _ if tool_calls.is_empty() && tells_of_a_call => {
                malformed(payload, "the reply says that it calls a tool, and has no `tool_calls`".to_owned()).outcome
            }
            _ => Outcome::within_limit(Answer {
                text,
                tool_calls,
                refusal: kind == Some(Kind::Refusal),
                reasoning: reasoning.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(),
                cut_off: ending == Finish::CutOff,
                ..Answer::default()
            }),
        };
        let is_partial = is_shortened || (!outcome.is_malformed() && !has_only_kept_keys(payload));
        Reply {
            received: is_partial.then(|| payload[..payload.floor_char_boundary(limits::ANSWER)].to_owned()),
            ask_id: ask_id.and_then(bounded_id),
            case_id: case_id.and_then(bounded_id),
            ..Reply::anonymous(outcome)
        }
    }
}

/// Whether an answer holds all that its payload did.
fn has_only_kept_keys(payload: &str) -> bool {
    type Members<'a> = BTreeMap<&'a str, &'a RawValue>;
    let is_plain_call = |call: &Members<'_>| call.keys().all(|key| ["tool", "params"].contains(key));
    let is_kept = |(key, value): (&str, &RawValue)| match key {
        "ask_id" | "case_id" | "type" | "content" | "answer" => true,
        _ if value.get() == "null" => true,
        "reasoning" => value.get().starts_with('"'),
        "tool_calls" => serde_json::from_str(value.get()).is_ok_and(|calls: Vec<_>| calls.iter().all(is_plain_call)),
        _ => false,
    };
    serde_json::from_str(payload).is_ok_and(|members: Members<'_>| members.into_iter().all(is_kept))
}

fn bounded_id(mut id: String) -> Option<String> {
    id.truncate(id.floor_char_boundary(ID));
    (!id.is_empty()).then_some(id)
}

fn not_utf8(error: std::str::Utf8Error) -> String {
    format!("the reply is not valid UTF-8 at byte {}", error.valid_up_to())
}

/// An id that can still be made out keeps the fault from being charged to another question.
fn malformed(payload: &str, message: String) -> Reply {
    static IDS: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r#"["'](ask|case)_id["']\s*:\s*["']([^"'\\]+)["']"#));
    let id = |wanted: &str| {
        IDS.captures_iter(payload).find(|id| &id[1] == wanted).and_then(|id| bounded_id(id[2].to_owned()))
    };
    let raw = payload[..payload.floor_char_boundary(limits::ANSWER)].trim().to_owned();
    Reply { ask_id: id("ask"), case_id: id("case"), ..Reply::anonymous(Outcome::Malformed { message, raw }) }
}
