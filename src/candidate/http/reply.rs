//! Finding the answer in what an endpoint sent.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::as_text;
use crate::exam::Finish;
use crate::pool::{Failure, Kind};
use crate::support::{Error, LINE, json, listed};

/// Where a reply has what viva needs of it.
#[derive(Debug)]
pub struct Reader {
    /// `None`: the reply is the answer.
    answer: Option<JsonPath>,
    session: Option<JsonPath>,
}

#[derive(Debug, Default)]
pub struct Found {
    pub text: String,
    pub session: Option<Value>,
    pub model: Option<String>,
    pub is_cut_off: bool,
}

fn parse_path(flag: &str, text: &str) -> Result<JsonPath, Error> {
    // As jq and plain dotted names have it.
    let root = match text.trim().chars().next() {
        Some('$') => "",
        Some('.' | '[') => "$",
        _ => "$.",
    };
    JsonPath::parse(&format!("{root}{}", text.trim())).map_err(|error| {
        Error::usage(format!("{flag} is not a JSONPath: {error}"), "write one such as '$.choices[0].message.content'")
    })
}

impl Reader {
    pub fn new(answer: Option<&str>, session: Option<&str>) -> Result<Self, Error> {
        Ok(Self {
            answer: answer.map(|path| parse_path("--http-answer", path)).transpose()?,
            session: session.map(|path| parse_path("--http-session", path)).transpose()?,
        })
    }

    pub fn takes_session(&self) -> bool {
        self.session.is_some()
    }

    /// `media_type` is the reply's `Content-Type`, in lower case.
    pub fn read(&self, media_type: &str, body: &str) -> Result<Found, Failure> {
        let body = body.trim_start_matches('\u{feff}');
        if media_type.starts_with("text/event-stream") {
            return self.read_pieces(events(body), "");
        }
        if ["ndjson", "jsonl"].iter().any(|kind| media_type.contains(kind)) {
            return self.read_pieces(body.lines().filter(|line| !line.trim().is_empty()).map(Piece::data), "");
        }
        let is_text = ["text/plain", "text/markdown"].iter().any(|kind| media_type.starts_with(kind));
        if is_text && self.answer.is_none() && self.session.is_none() {
            return Ok(Found { text: body.to_owned(), ..Found::default() });
        }
        self.read_pieces([Piece::data(body)].into_iter(), "\n")
    }

    /// A plain reply is one piece, and a stream many. `between` joins the texts that the path selects.
    fn read_pieces(&self, pieces: impl Iterator<Item = Piece>, between: &str) -> Result<Found, Failure> {
        let (mut found, mut has_answer, mut last) = (Found::default(), false, Value::Null);
        for piece in pieces {
            last = piece.parse()?;
            let selected = match &self.answer {
                Some(path) => path.query(&last).all(),
                None => Vec::from_iter(last.is_string().then_some(&last)),
            };
            for value in selected.into_iter().filter(|value| !value.is_null()) {
                found.text += if std::mem::replace(&mut has_answer, true) { between } else { "" };
                found.text += &as_text(value.clone());
                // A path such as `$..*` selects the same text again at every level.
                if found.text.len() > LINE {
                    return Err(Failure::oversized());
                }
            }
            let sessions = self.session.iter().flat_map(|path| path.query(&last).all());
            let session = sessions.rev().find(|id| id.is_number() || id.as_str().is_some_and(|id| !id.is_empty()));
            found.session = session.cloned().or(found.session);
            found.model = last["model"].as_str().map(str::to_owned).or(found.model);
            for reason in finish_reasons(&last) {
                match Finish::of(reason) {
                    Finish::CutOff => found.is_cut_off = true,
                    Finish::Aborted => return Err(Failure::new(Kind::Passing, Finish::complaint(reason))),
                    Finish::Spoiled => return Err(Failure::new(Kind::Final, Finish::complaint(reason))),
                    // What a bot says when its own filter fires is its answer.
                    _ => {}
                }
            }
        }
        if has_answer { Ok(found) } else { Err(self.no_answer(&last)) }
    }

    fn no_answer(&self, reply: &Value) -> Failure {
        let problem = match &self.answer {
            Some(path) => format!("the reply has nothing at {path}"),
            None => "the reply is not plain text, and no --http-answer says where its answer is".to_owned(),
        };
        let mut paths = Vec::new();
        find_texts(reply, "$", &mut paths);
        let seen = (!paths.is_empty()).then(|| format!("; it has text at {}", listed(paths.into_iter())));
        Failure::new(Kind::Final, problem + &seen.unwrap_or_default())
    }
}

/// Many endpoints pass on their model's, under its provider's name for it.
fn finish_reasons(reply: &Value) -> impl Iterator<Item = &str> {
    let places = [reply, &reply["delta"], &reply["choices"][0], &reply["candidates"][0]].into_iter();
    places.flat_map(|place| {
        ["finish_reason", "finishReason", "stop_reason", "done_reason"]
            .into_iter()
            .filter_map(|key| place[key].as_str())
    })
}

/// The paths of the first few strings.
fn find_texts(value: &Value, at: &str, paths: &mut Vec<String>) {
    match value {
        _ if paths.len() == 10 || at.len() > 200 => {}
        Value::String(_) => paths.push(at.to_owned()),
        Value::Array(items) => items.iter().take(1).for_each(|item| find_texts(item, &format!("{at}[0]"), paths)),
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| find_texts(member, &format!("{at}.{name}"), paths))
        }
        _ => {}
    }
}

/// One JSON text of a reply.
struct Piece {
    data: String,
    /// Its event is named `error`.
    is_error: bool,
}

impl Piece {
    fn data(data: &str) -> Self {
        Self { data: data.to_owned(), is_error: false }
    }

    /// An apology beside an error is no answer: it would pass every check on what must not be said.
    fn parse(self) -> Result<Value, Failure> {
        if json::has_too_many_values(self.data.as_bytes()) {
            return Err(Failure::too_many_values());
        }
        let value = match serde_json::from_str::<Value>(&self.data) {
            Ok(value) => value,
            Err(_) if self.is_error => self.data.into(),
            // From a bot, a web page may be one question's fault.
            Err(error) => return Err(Failure { kind: Kind::Passing, ..Failure::of_unreadable(&self.data, &error) }),
        };
        let has_error = match &value["error"] {
            Value::Null => false,
            Value::Bool(is_error) => *is_error,
            Value::Number(code) => code.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            Value::Array(errors) => !errors.is_empty(),
            Value::Object(error) => !error.is_empty(),
        };
        let is_named_error = ["type", "event"].iter().any(|key| value[key] == "error");
        if self.is_error || has_error || is_named_error { Err(Failure::of_body(&value)) } else { Ok(value) }
    }
}

/// The server-sent events that have data, but for the usual mark of the end.
fn events(body: &str) -> impl Iterator<Item = Piece> {
    let mut lines = body.lines().peekable();
    let next = move || {
        lines.peek()?;
        let (mut data, mut is_error) = (Vec::new(), false);
        for line in lines.by_ref().take_while(|line| !line.is_empty()) {
            match line.split_once(':') {
                Some(("data", text)) => data.push(text.trim()),
                Some(("event", name)) => is_error = name.trim() == "error",
                _ => {}
            }
        }
        Some(Piece { data: data.join("\n"), is_error })
    };
    std::iter::from_fn(next).filter(|piece| piece.is_error || !["", "[DONE]"].contains(&piece.data.as_str()))
}
