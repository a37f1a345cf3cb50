//! OpenAI's Chat Completions, as its many servers speak it.

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use crate::exam::{Answer, Finish, Model, Tokens};
use crate::model::{
    Assembly, Attachment, Completion, Dialect, Echoed, Ending, Forms, MOST_PARTS, Message, Object, Part, Request,
    append, ended, failed, filtered, into_object, is_thinking, items, joined_text, joined_thinking, keep_worse_reason,
    read_call, take, text_of, update,
};
use crate::pool::{Failure, Kind};
use crate::support::json;

/// The keys under which chat servers put a model's reasoning, and want it back.
const REASONING_KEYS: [&str; 4] = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];

/// Stands between a tool's result and the next question, where Mistral allows no user message and no empty one.
const AFTER_RESULTS: &str = "Noted.";

const SEVERAL_CHOICES: &str = "the reply has several choices, and a case takes one answer; use --repeat for more";

const FORMS: Forms = Forms { text: "text", attachment, said: Message::of_assistant, echoed: with_results };

#[derive(Debug)]
pub struct Chat;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(flatten)]
    streaming: Option<Value>,
    #[serde(flatten)]
    settings: &'a Object,
}

impl Dialect for Chat {
    fn path(&self) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn options(&self, model: &Model) -> Result<Object, String> {
        let options = [("seed", json!(model.seed)), ("reasoning_effort", json!(model.effort))];
        Ok(options
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.to_owned(), value))
            .collect())
    }

    fn json_reply(&self, schema: Option<&Value>) -> Option<Object> {
        let with =
            |schema| json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}});
        Some(into_object(json!({"response_format": schema.map_or_else(|| json!({"type": "json_object"}), with)})))
    }

    fn write_body(&self, request: Request<'_>, out: &mut Vec<u8>) {
        let system = request.system_prompt().map(|content| Message::System { role: "system", content });
        let budget = request.budget();
        let body = Body {
            model: &request.model.name,
            max_tokens: (!request.new_budget_name).then_some(budget),
            max_completion_tokens: request.new_budget_name.then_some(budget),
            messages: system.into_iter().chain(request.messages(&FORMS)).collect(),
            tools: request.tools("parameters", |tool| json!({"type": "function", "function": tool})),
            streaming: request.stream.then(|| json!({"stream": true, "stream_options": {"include_usage": true}})),
            settings: request.settings,
        };
        json::write_line_safe(out, &body);
    }

    fn wants_new_budget_name(&self, failure: &Failure) -> bool {
        failure.kind == Kind::Final && failure.message.contains("max_completion_tokens")
    }

    fn read(&self, reply: Value, _: &[Value]) -> Completion {
        let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
        // OpenRouter's own word for a reason can be milder than the model's.
        let reasons = ["native_finish_reason", "finish_reason"].into_iter().filter_map(|key| choice[key].as_str());
        let reason = reasons.max_by_key(|reason| Finish::of(reason));
        Completion {
            ending: match items(&reply["choices"]) {
                [_, _, ..] => failed(Kind::Final, SEVERAL_CHOICES),
                _ => read_ending(choice, reason.unwrap_or_default()),
            },
            tokens: read_tokens(usage),
            reasoning_tokens: read_reasoning_tokens(usage),
            stop_reason: reason.map(str::to_owned),
            served_model: text_of(&reply["model"]),
        }
    }

    fn ends_stream(&self, data: &str, stream: &Assembly) -> Result<bool, Failure> {
        let is_done = data.trim() == "[DONE]";
        if is_done && stream.choice.get("finish_reason").is_none_or(|reason| reason == "") {
            return Err(Failure::new(Kind::Passing, "the stream ended without a `finish_reason`"));
        }
        Ok(is_done)
    }

    fn add_event(&self, stream: &mut Assembly, mut event: Object) -> bool {
        let mut choices = take(&mut event, "choices");
        let mut choice = into_object(choices.get_mut(0).map(Value::take).unwrap_or_default());
        let mut delta = into_object(take(&mut choice, "delta"));
        let speaker =
            choice.get("index").and_then(Value::as_u64).filter(|_| !delta.get("content").is_none_or(is_blank));
        if items(&choices).len() > 1 || speaker.is_some_and(|own| *stream.speaker.get_or_insert(own) != own) {
            stream.flaw = Some(SEVERAL_CHOICES);
        }
        for piece in listed_calls(&take(&mut delta, "tool_calls")) {
            if stream.parts.len() <= MOST_PARTS {
                append_call(&mut stream.parts, into_object(piece.clone()));
            }
        }
        let [old, new] = [&stream.message, &delta].map(|part| part.get("function_call").unwrap_or(&Value::Null));
        if !is_blank(&old["name"]) && !is_blank(&new["name"]) && old["name"] != new["name"] {
            stream.flaw = Some("the stream's `function_call` has two names");
        }
        append(&mut stream.message, delta);
        keep_worse_reason("finish_reason", &stream.choice, &mut choice);
        update(&mut stream.choice, choice);
        update(&mut stream.envelope, event);
        false
    }

    fn assemble(&self, stream: &mut Assembly) -> Object {
        let calls: Vec<_> = stream.take_parts().map(Value::Object).collect();
        let [mut reply, mut choice, mut message] =
            [&mut stream.envelope, &mut stream.choice, &mut stream.message].map(std::mem::take);
        message.insert("role".to_owned(), "assistant".into());
        message.extend((!calls.is_empty()).then(|| ("tool_calls".to_owned(), calls.into())));
        // A server that also sends the whole message at the end has it kept beside the deltas.
        if let Some(whole) = choice.insert("message".to_owned(), message.into()) {
            choice.insert("last_message".to_owned(), whole);
        }
        reply.insert("choices".to_owned(), vec![choice].into());
        reply
    }
}

fn attachment(file: Attachment<'_>) -> Value {
    if file.is_image() {
        json!({"type": "image_url", "image_url": {"url": file.data_url()}})
    } else {
        json!({"type": "file", "file": {"filename": file.name, "file_data": file.data_url()}})
    }
}

fn with_results(Echoed { mut echo, results, ends_turn, ids }: Echoed<'_>) -> Vec<Value> {
    let (mut results, mut after) = (results.iter().map(|given| &given.result), Vec::new());
    let calls = echo.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (number, call) in calls.filter(|call| call.is_object()).enumerate() {
        after.push(json!({"role": "tool", "tool_call_id": ids.ensure(call, "id", number), "content": results.next()}));
    }
    let legacy = |result| json!({"role": "function", "name": echo["function_call"]["name"], "content": result});
    after.extend(results.next().map(legacy));
    if ends_turn && !after.is_empty() {
        let mut bridge = json!({"role": "assistant", "content": AFTER_RESULTS});
        // Where tools are offered, DeepSeek wants this key in every one of the assistant's messages.
        if echo["reasoning_content"].is_string() {
            bridge["reasoning_content"] = "".into();
        }
        after.push(bridge);
    }
    after.insert(0, echo);
    after
}

fn read_ending(choice: &Value, reason: &str) -> Ending {
    let message = &choice["message"];
    let mut refusals =
        [message].into_iter().chain(items(&message["content"])).filter_map(|part| text_of(&part["refusal"]));
    if !choice.is_object() {
        failed(Kind::Passing, "the reply has no choices")
    } else if !choice["error"].is_null() {
        Ending::Failed(Failure::of_body(&choice["error"]))
    } else if let Some(refusal) = refusals.find(|refusal| !refusal.is_empty()) {
        filtered(refusal)
    } else if holds_more(&choice["last_message"], message) {
        failed(Kind::Passing, "the stream's pieces have less than its last message")
    } else if !message.is_object() && Finish::of(reason) == Finish::Whole {
        // Gemini's filter sends no message at all.
        filtered(String::new())
    } else {
        ended(read_answer(message), reason)
    }
}

fn holds_more(one: &Value, other: &Value) -> bool {
    one.is_object() && {
        let [one, other] = [one, other].map(read_answer);
        one.text.trim().len() > other.text.len() || one.tool_calls.len() > other.tool_calls.len()
    }
}

fn read_answer(message: &Value) -> Answer {
    let content = &message["content"];
    let modern = listed_calls(&message["tool_calls"]).iter().map(|call| &call["function"]);
    // It has no `function`, so it counts as a call that cannot be named.
    let misplaced = items(content).iter().filter(|block| block["type"] == "tool_use").map(|block| &block["function"]);
    // Some servers fill in a blank `function_call` where there is none.
    let legacy = Some(&message["function_call"]).filter(|call| !is_blank(&call["name"]));
    let tool_calls: Vec<_> = modern.chain(legacy).chain(misplaced).map(read_call).collect();
    Answer {
        text: text_of(content).unwrap_or_else(|| joined_text(items(content))),
        reasoning: read_reasoning(message) + &joined_thinking(items(content)),
        echo: if tool_calls.is_empty() { reasoned_turn(message) } else { Some(message.clone()) },
        tool_calls,
        ..Answer::default()
    }
}

/// A lone call may come without its list.
fn listed_calls(calls: &Value) -> &[Value] {
    if calls["function"].is_object() { std::slice::from_ref(calls) } else { items(calls) }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// A server may give the same reasoning under several keys, so the first stands.
fn read_reasoning(message: &Value) -> String {
    let plain = [&message["reasoning_content"], &message["reasoning"]]
        .into_iter()
        .filter_map(text_of)
        .find(|text| !text.is_empty());
    plain.unwrap_or_else(|| {
        let details = items(&message["reasoning_details"]).iter();
        details.filter_map(|detail| detail["text"].as_str().or(detail["summary"].as_str())).collect()
    })
}

/// A turn without calls as it is sent back, if there is more to it than its text.
fn reasoned_turn(message: &Value) -> Option<Value> {
    let present = REASONING_KEYS.into_iter().filter(|key| !message[key].is_null());
    let reasoning: Map<_, _> = present.map(|key| (key.to_owned(), message[key].clone())).collect();
    (!reasoning.is_empty() || items(&message["content"]).iter().any(is_thinking)).then(|| {
        let said = [("role".to_owned(), "assistant".into()), ("content".to_owned(), message["content"].clone())];
        Value::Object(said.into_iter().chain(reasoning).collect())
    })
}

fn read_tokens(usage: &Value) -> Option<Tokens> {
    let (prompt, details) = (usage["prompt_tokens"].as_u64()?, &usage["prompt_tokens_details"]);
    let cached = [&usage["prompt_cache_hit_tokens"], &details["cached_tokens"], &usage["cached_tokens"]];
    let cache_read = cached.into_iter().find_map(Value::as_u64).unwrap_or(0);
    let cache_created = details["cache_write_tokens"].as_u64().unwrap_or(0);
    // Gemini leaves its reasoning out of `completion_tokens`, and bills it.
    let beyond_prompt = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(prompt);
    Some(Tokens {
        input: prompt.saturating_sub(cache_read).saturating_sub(cache_created),
        cache_read,
        cache_created,
        output: usage["completion_tokens"].as_u64().unwrap_or(0).max(beyond_prompt),
    })
}

fn read_reasoning_tokens(usage: &Value) -> Option<u64> {
    let number = |key: &str| usage[key].as_u64();
    let unlisted =
        || number("total_tokens")?.checked_sub(number("prompt_tokens")?)?.checked_sub(number("completion_tokens")?);
    usage["completion_tokens_details"]["reasoning_tokens"]
        .as_u64()
        .or_else(|| number("reasoning_tokens"))
        .or_else(unlisted)
}

/// Adds a piece of a chat completion's tool call. Gemini gives all calls index 0 or none, and often no id.
fn append_call(calls: &mut Vec<Part>, mut piece: Object) {
    let index = take(&mut piece, "index").as_u64();
    let new = Call::of(&piece);
    let is_at_index = |call: &Part| index.is_none() || call.index == index;
    let by_id =
        calls.iter().rposition(|call| is_at_index(call) && !new.id.is_empty() && Call::of(&call.members).id == new.id);
    let Some(call) = by_id.or_else(|| calls.iter().rposition(is_at_index)).map(|at| &mut calls[at]) else {
        return calls.push(Part { index, members: piece });
    };
    let old = Call::of(&call.members);
    if new.is_rest_of_name(&old) {
        let name = [old.name, new.name].concat();
        piece["function"]["name"] = name.into();
    } else if new.is_other_than(&old) {
        return calls.push(Part { index, members: piece });
    }
    append(&mut call.members, piece);
}

/// What tells one call from another. What is absent is empty.
struct Call<'a> {
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
    /// The arguments came as an object, and so at once.
    has_parsed_arguments: bool,
}

impl<'a> Call<'a> {
    fn of(call: &'a Object) -> Self {
        let function = call.get("function").unwrap_or(&Value::Null);
        Self {
            id: call.get("id").and_then(Value::as_str).unwrap_or_default(),
            name: function["name"].as_str().unwrap_or_default(),
            arguments: function["arguments"].as_str().unwrap_or_default().trim(),
            has_parsed_arguments: function["arguments"].is_object(),
        }
    }

    fn is_rest_of_name(&self, old: &Self) -> bool {
        let has_only_begun = !old.id.is_empty() && old.arguments.is_empty() && !old.has_parsed_arguments;
        has_only_begun && self.id.is_empty() && !self.name.is_empty() && self.name != old.name
    }

    fn is_other_than(&self, old: &Self) -> bool {
        let differ = |new: &str, old: &str| !new.is_empty() && !old.is_empty() && new != old;
        // Some servers give each piece of the arguments an id of its own.
        let is_opening = !self.name.is_empty() || self.arguments.is_empty();
        differ(self.name, old.name)
            || (differ(self.id, old.id) && is_opening)
            || ((self.has_parsed_arguments || self.arguments.starts_with('{')) && old.has_whole_arguments())
    }

    fn has_whole_arguments(&self) -> bool {
        self.has_parsed_arguments
            || (self.arguments.ends_with('}') && serde_json::from_str::<IgnoredAny>(self.arguments).is_ok())
    }
}
