//! OpenAI's Responses API, without state: each request holds the whole conversation, encrypted reasoning included.

use serde::Serialize;
use serde_json::{Value, json};

use crate::exam::{Answer, Finish, Model, Tokens, ToolCall};
use crate::model::{
    Assembly, Attachment, Completion, Dialect, Echoed, Ending, Forms, Message, Object, Part, Request, ended, failed,
    filtered, into_object, items, joined_text, own_round, read_call, take, text_of,
};
use crate::pool::{Failure, Kind};
use crate::support::json;

const FORMS: Forms = Forms { text: "input_text", attachment, said, echoed: with_results };

#[derive(Debug)]
pub struct Responses;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_output_tokens: u32,
    input: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    settings: &'a Object,
}

impl Dialect for Responses {
    fn path(&self) -> &'static [&'static str] {
        &["responses"]
    }

    fn options(&self, model: &Model) -> Result<Object, String> {
        if model.seed.is_some() {
            return Err("--seed".to_owned());
        }
        Ok(model.effort.iter().map(|effort| ("reasoning".to_owned(), json!({"effort": effort}))).collect())
    }

    fn usual_settings(&self) -> Object {
        into_object(json!({"store": false, "include": ["reasoning.encrypted_content"]}))
    }

    fn json_reply(&self, schema: Option<&Value>) -> Option<Object> {
        let with = |schema| json!({"type": "json_schema", "name": "reply", "strict": true, "schema": schema});
        Some(into_object(json!({"text": {"format": schema.map_or_else(|| json!({"type": "json_object"}), with)}})))
    }

    fn write_body(&self, request: Request<'_>, out: &mut Vec<u8>) {
        // As `instructions` it would come back in every reply, and fill the journal.
        let system = request.system_prompt().map(|content| Message::System { role: "system", content });
        let body = Body {
            model: &request.model.name,
            max_output_tokens: request.budget(),
            input: system.into_iter().chain(request.messages(&FORMS)).collect(),
            tools: request.tools("parameters", function),
            stream: request.stream,
            settings: request.settings,
        };
        json::write_line_safe(out, &body);
    }

    fn read(&self, reply: Value, _: &[Value]) -> Completion {
        let usage = &reply["usage"];
        let stop_reason = text_of(&reply["incomplete_details"]["reason"]).or_else(|| text_of(&reply["status"]));
        Completion {
            ending: read_ending(&reply, stop_reason.as_deref().unwrap_or_default()),
            tokens: read_tokens(usage),
            reasoning_tokens: usage["output_tokens_details"]["reasoning_tokens"].as_u64(),
            stop_reason,
            served_model: text_of(&reply["model"]),
        }
    }

    /// The last event holds the whole reply, so the deltas are not needed.
    fn add_event(&self, stream: &mut Assembly, mut event: Object) -> bool {
        match text_of(&take(&mut event, "type")).unwrap_or_default().as_str() {
            "response.created" => stream.envelope = into_object(take(&mut event, "response")),
            "response.output_item.added" => {
                stream.calls_begun += usize::from(is_call(&take(&mut event, "item")["type"]))
            }
            "response.output_item.done" => {
                let index = take(&mut event, "output_index").as_u64();
                stream.parts.push(Part { index, members: into_object(take(&mut event, "item")) });
            }
            kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                stream.envelope = into_object(take(&mut event, "response"));
                stream.envelope.entry("status").or_insert_with(|| kind["response.".len()..].into());
                if kind == "response.completed" && has_lost_a_call(stream) {
                    stream.flaw = Some("the stream began a tool call, and did not finish it");
                }
                return true;
            }
            "error" => {
                stream.envelope.insert("error".to_owned(), event.into());
                return true;
            }
            _ => {}
        }
        false
    }

    fn assemble(&self, stream: &mut Assembly) -> Object {
        let mut reply = std::mem::take(&mut stream.envelope);
        // Some servers leave items out of their last event.
        if reply.get("output").map_or(0, |output| items(output).len()) < stream.parts.len().max(1) {
            reply.insert("output".to_owned(), stream.take_parts().map(Value::Object).collect());
        }
        reply
    }
}

fn is_call(kind: &Value) -> bool {
    kind.as_str().is_some_and(|kind| kind.ends_with("_call"))
}

fn has_lost_a_call(stream: &Assembly) -> bool {
    let listed = stream.envelope.get("output").map_or(&[][..], items).iter().filter(|item| is_call(&item["type"]));
    let ended = stream.parts.iter().filter(|part| part.members.get("type").is_some_and(is_call));
    stream.calls_begun > listed.count().max(ended.count())
}

/// Unless it is told otherwise, this API makes a schema strict, and so every parameter required.
fn function(tool: Value) -> Value {
    let mut function = into_object(json!({"type": "function", "strict": false}));
    function.extend(into_object(tool));
    function.into()
}

fn attachment(file: Attachment<'_>) -> Value {
    if file.is_image() {
        json!({"type": "input_image", "image_url": file.data_url(), "detail": "auto"})
    } else {
        json!({"type": "input_file", "filename": file.name, "file_data": file.data_url()})
    }
}

/// llama.cpp takes an assistant's message only in the form of its own output.
fn said(text: &str) -> Message<'_> {
    Message::Other(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}))
}

fn with_results(Echoed { echo, results, ids, .. }: Echoed<'_>) -> Vec<Value> {
    let Value::Array(mut output) = echo else { return Vec::new() };
    let calls = output.iter_mut().filter(|item| item["type"] == "function_call").zip(results).enumerate();
    let results: Vec<_> = calls
        .map(|(number, (call, given))| {
            json!({"type": "function_call_output", "call_id": ids.ensure(call, "call_id", number), "output": given.result})
        })
        .collect();
    output.extend(results);
    output
}

fn of_type<'a>(list: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    list.iter().filter(move |item| item["type"] == kind)
}

fn read_ending(reply: &Value, reason: &str) -> Ending {
    if !reply["error"].is_null() {
        return Ending::Failed(Failure::of_body(&reply["error"]));
    }
    let Some(output) = reply["output"].as_array() else { return failed(Kind::Passing, "the reply has no `output`") };
    let parts = of_type(output, "message").flat_map(|message| of_type(items(&message["content"]), "refusal"));
    let refusal: String = parts.filter_map(|part| part["refusal"].as_str()).collect();
    let is_incomplete = of_type(output, "message").chain([reply]).any(|part| part["status"] == "incomplete");
    match reply["status"].as_str().unwrap_or_default() {
        _ if !refusal.is_empty() => filtered(refusal),
        "queued" | "in_progress" => failed(Kind::Passing, Finish::complaint(reason)),
        // Whatever the reason is, known or not, the answer is not whole.
        _ if is_incomplete && Finish::of(reason) == Finish::Whole => ended(read_answer(output), "incomplete"),
        _ => ended(read_answer(output), reason),
    }
}

fn paragraphs(texts: impl Iterator<Item = String>) -> String {
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn read_answer(output: &[Value]) -> Answer {
    let text_in =
        |message: &Value| text_of(&message["content"]).unwrap_or_else(|| joined_text(items(&message["content"])));
    let thoughts = of_type(output, "reasoning").flat_map(|item| {
        if items(&item["content"]).is_empty() { items(&item["summary"]) } else { items(&item["content"]) }
    });
    let is_wanted_back = output.iter().any(|item| item["type"] != "message" || !item["phase"].is_null());
    Answer {
        text: paragraphs(of_type(output, "message").map(text_in)),
        reasoning: paragraphs(thoughts.filter_map(|part| text_of(&part["text"]))),
        tool_calls: of_type(output, "function_call").map(read_call).collect(),
        rounds: own_round(output.iter().filter_map(providers_call)),
        echo: is_wanted_back.then(|| self_contained(output)),
        ..Answer::default()
    }
}

/// A call of a tool that is no function, such as a web search or an MCP server's.
fn providers_call(item: &Value) -> Option<ToolCall> {
    let kind = item["type"].as_str()?;
    let kind =
        kind.strip_suffix("_call").or(kind.strip_suffix("_approval_request")).filter(|kind| *kind != "function")?;
    let ToolCall { tool, params } = read_call(item);
    let given = ["action", "input", "queries", "code"].into_iter().filter(|key| !item[key].is_null());
    Some(ToolCall {
        tool: if tool.is_empty() { kind.to_owned() } else { tool },
        params: if params.is_null() { given.map(|key| (key, item[key].clone())).collect() } else { params },
    })
}

/// Reasoning that is only an id would be looked up in a store that does not have it. It is left out, and with it the
/// ids by which the server would miss it.
fn self_contained(output: &[Value]) -> Value {
    let is_only_an_id = |item: &Value| {
        item["type"] == "reasoning" && !item["encrypted_content"].is_string() && items(&item["content"]).is_empty()
    };
    let mut kept: Vec<Value> = output.iter().filter(|item| !is_only_an_id(item)).cloned().collect();
    if kept.len() < output.len() {
        let bound = kept.iter_mut().filter(|item| item["type"] == "message" || item["type"] == "function_call");
        bound.filter_map(Value::as_object_mut).for_each(|item| drop(take(item, "id")));
    }
    kept.into()
}

fn read_tokens(usage: &Value) -> Option<Tokens> {
    let part = |key: &str| usage["input_tokens_details"][key].as_u64().unwrap_or(0);
    let (cache_read, cache_created) = (part("cached_tokens"), part("cache_write_tokens"));
    Some(Tokens {
        input: usage["input_tokens"].as_u64()?.saturating_sub(cache_read).saturating_sub(cache_created),
        cache_read,
        cache_created,
        output: usage["output_tokens"].as_u64().unwrap_or(0),
    })
}
