//! Anthropic's Messages API.

use serde::Serialize;
use serde_json::{Value, json};

use crate::exam::{Answer, Model, SystemPrompt, Tokens, ToolCall};
use crate::model::{
    Assembly, Attachment, Completion, Dialect, Echoed, Ending, Forms, Message, Object, Part, Request, append, ended,
    failed, into_object, is_thinking, joined_text, joined_thinking, keep_worse_reason, own_round, take, text_of,
    update, within_limit,
};
use crate::pool::Kind;
use crate::support::json;

const FORMS: Forms = Forms { text: "text", attachment, said: Message::of_assistant, echoed: with_results };

/// What a delta may bring, and how the type of the block that takes it ends.
const HOMES: [(&str, &str); 3] = [("text", "text"), ("partial_json", "tool_use"), ("thinking", "thinking")];

#[derive(Debug)]
pub struct Messages;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[CachedText<'a>; 1]>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    settings: &'a Object,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "text")]
struct CachedText<'a> {
    text: &'a SystemPrompt,
    cache_control: Ephemeral,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

impl Dialect for Messages {
    fn path(&self) -> &'static [&'static str] {
        &["v1", "messages"]
    }

    fn options(&self, model: &Model) -> Result<Object, String> {
        match model.effort.as_deref() {
            _ if model.seed.is_some() => Err("--seed".to_owned()),
            Some(effort @ ("none" | "minimal")) => Err(format!("--effort {effort}")),
            effort => {
                Ok(effort.into_iter().map(|effort| ("output_config".to_owned(), json!({"effort": effort}))).collect())
            }
        }
    }

    fn json_reply(&self, schema: Option<&Value>) -> Option<Object> {
        Some(into_object(json!({"output_config": {"format": {"type": "json_schema", "schema": schema?}}})))
    }

    fn write_body(&self, request: Request<'_>, out: &mut Vec<u8>) {
        let mut messages = request.messages(&FORMS);
        let paused = (!request.earlier.is_empty()).then(|| json!({"role": "assistant", "content": request.earlier}));
        messages.extend(paused.map(Message::Other));
        let body = Body {
            model: &request.model.name,
            max_tokens: request.budget(),
            system: request.system_prompt().map(|text| [CachedText { text, cache_control: Ephemeral {} }]),
            messages,
            tools: request.tools("input_schema", |tool| tool),
            stream: request.stream,
            settings: request.settings,
        };
        json::write_line_safe(out, &body);
    }

    fn read(&self, mut message: Value, earlier: &[Value]) -> Completion {
        let usage = &message["usage"];
        let number = |key: &str| usage[key].as_u64().unwrap_or(0);
        let tokens = usage.is_object().then(|| Tokens {
            input: number("input_tokens"),
            cache_read: number("cache_read_input_tokens"),
            cache_created: number("cache_creation_input_tokens"),
            output: number("output_tokens"),
        });
        let reasoning_tokens = usage["output_tokens_details"]["thinking_tokens"].as_u64();
        let stop_reason = text_of(&message["stop_reason"]);
        let ending = match message.get_mut("content").map(Value::take) {
            Some(Value::Array(mut blocks)) => {
                blocks.splice(..0, earlier.iter().cloned());
                match stop_reason.as_deref().unwrap_or_default() {
                    "pause_turn" => Ending::Paused(within_limit(Answer { cut_off: true, ..answer(&blocks) }), blocks),
                    reason => ended(answer(&blocks), reason),
                }
            }
            _ => failed(Kind::Passing, "the reply has no `content`"),
        };
        Completion { ending, tokens, reasoning_tokens, stop_reason, served_model: text_of(&message["model"]) }
    }

    fn add_event(&self, stream: &mut Assembly, mut event: Object) -> bool {
        let index = Some(event.get("index").and_then(Value::as_u64).unwrap_or(0));
        let kind = event.get("type").and_then(Value::as_str).unwrap_or_default();
        let is_last = kind == "message_stop";
        match kind {
            "message_start" => update(&mut stream.envelope, into_object(take(&mut event, "message"))),
            "content_block_start" => {
                stream.parts.push(Part { index, members: into_object(take(&mut event, "content_block")) })
            }
            "content_block_delta" => add_to_block(&mut stream.parts, index, into_object(take(&mut event, "delta"))),
            "message_delta" | "message_stop" => {
                let mut delta = into_object(take(&mut event, "delta"));
                keep_worse_reason("stop_reason", &stream.envelope, &mut delta);
                update(&mut stream.envelope, delta);
                take(&mut event, "type");
                update(&mut stream.envelope, event);
            }
            "content_block_stop" | "ping" => {}
            "" if event.contains_key("delta") || event.contains_key("content_block") => {
                stream.flaw = Some("a piece of the stream has no `type`");
            }
            _ => stream.other_events.push(event.into()),
        }
        if is_last && !stream.envelope.contains_key("stop_reason") {
            stream.flaw = Some("the stream ended without a `stop_reason`");
        }
        is_last
    }

    fn assemble(&self, stream: &mut Assembly) -> Object {
        let mut reply = std::mem::take(&mut stream.envelope);
        let opening = take(&mut reply, "content").as_array().cloned().unwrap_or_default();
        reply.insert("content".to_owned(), opening.into_iter().chain(stream.take_parts().map(with_input)).collect());
        reply
    }
}

fn calls(blocks: &[Value]) -> impl Iterator<Item = &Value> {
    blocks.iter().filter(|block| block["type"] == "tool_use")
}

fn attachment(file: Attachment<'_>) -> Value {
    let source = json!({"type": "base64", "media_type": file.media_type, "data": file.base64});
    if file.is_image() {
        json!({"type": "image", "source": source})
    } else {
        json!({"type": "document", "source": source, "title": file.name})
    }
}

fn with_results(Echoed { mut echo, results, ids, .. }: Echoed<'_>) -> Vec<Value> {
    let blocks = echo.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    let mut content = Vec::new();
    for (number, (call, given)) in blocks.filter(|block| block["type"] == "tool_use").zip(results).enumerate() {
        let mut result =
            json!({"type": "tool_result", "tool_use_id": ids.ensure(call, "id", number), "content": given.result});
        if given.is_error {
            result["is_error"] = true.into();
        }
        content.push(result);
    }
    [echo].into_iter().chain((!content.is_empty()).then(|| json!({"role": "user", "content": content}))).collect()
}

fn answer(blocks: &[Value]) -> Answer {
    let call =
        |call: &Value| ToolCall { tool: text_of(&call["name"]).unwrap_or_default(), params: call["input"].clone() };
    let tool_calls: Vec<_> = calls(blocks).map(call).collect();
    let is_providers = |block: &&Value| block["type"].as_str().is_some_and(|kind| kind.ends_with("_tool_use"));
    let is_wanted_back = !tool_calls.is_empty() || blocks.iter().any(is_thinking);
    Answer {
        text: joined_text(blocks),
        reasoning: joined_thinking(blocks),
        echo: is_wanted_back.then(|| json!({"role": "assistant", "content": blocks})),
        tool_calls,
        rounds: own_round(blocks.iter().filter(is_providers).map(call)),
        ..Answer::default()
    }
}

fn add_to_block(blocks: &mut Vec<Part>, index: Option<u64>, mut delta: Object) {
    let kind = take(&mut delta, "type");
    if let Some(citation) = delta.shift_remove("citation") {
        delta.insert("citations".to_owned(), json!([citation]));
    }
    // Proxies send text under the index of a thought or a call, where it would not be read.
    let home = HOMES
        .into_iter()
        .find(|(member, _)| delta.get(*member).is_some_and(|piece| !piece.is_null() && piece != ""))
        .map(|(_, home)| home);
    let fits = |block: &Part| {
        let own = block.members.get("type").and_then(Value::as_str).unwrap_or("text");
        block.index == index && home.is_none_or(|home| own.ends_with(home))
    };
    match blocks.iter_mut().rfind(|block| fits(block)) {
        Some(block) => append(&mut block.members, delta),
        None => {
            let named = kind.as_str().map(|kind| kind.trim_end_matches("_delta"));
            delta.insert("type".to_owned(), home.or(named).into());
            blocks.push(Part { index, members: delta });
        }
    }
}

fn with_input(mut block: Object) -> Value {
    if let Some(Value::String(text)) = block.shift_remove("partial_json").filter(|text| text != "") {
        block.insert("input".to_owned(), serde_json::from_str(&text).unwrap_or(Value::String(text)));
    }
    block.into()
}
