//! The body of a request, with places for what is asked. It is parsed once, so no value can change its shape.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::exam::{Answer, Ask, Step};
use crate::support::pattern;

static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"\{\{\s*([\w.-]+)\s*\}\}"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Prompt,
    History,
    Session,
    System,
    Messages,
}

const NAMES: [(&str, Place); 5] = [
    ("prompt", Place::Prompt),
    ("history", Place::History),
    ("session", Place::Session),
    ("system", Place::System),
    ("messages", Place::Messages),
];

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("--http-body is not JSON: {0}")]
    NotJson(String),
    #[error("--http-body has {{{{{0}}}}}, which viva has no value for")]
    Unknown(String),
    #[error("--http-body has {{{{{0}}}}} inside a longer string, and it is a list")]
    ListInText(String),
    #[error("--http-body has a placeholder in a key")]
    InKey,
    #[error("--http-body has no {{{{prompt}}}}, so the question would not be sent")]
    NoQuestion,
}

impl TemplateError {
    pub const FIX: &str = r#"write it as '{"message": "{{prompt}}"}', with any of {{history}}, {{session}}, {{system}} and {{messages}} as further values"#;
}

#[derive(Debug)]
enum Node {
    Fixed(Value),
    Place(Place),
    /// A string with places in it.
    Text(Vec<Node>),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

#[derive(Debug)]
pub struct Template {
    root: Node,
    places: Vec<Place>,
}

impl Place {
    fn is_list(self) -> bool {
        matches!(self, Self::History | Self::Messages)
    }

    fn value(self, ask: &Ask, session: &Value) -> Value {
        let message = |role: &str, content: &str| json!({"role": role, "content": content});
        let history = ask.history.iter().filter_map(|step| match step {
            Step::User(text) => Some(message("user", text)),
            Step::Candidate(Answer { text, .. }) => Some(message("assistant", text)),
            Step::Tool(_) => None,
        });
        match self {
            Self::Prompt => ask.prompt.as_str().into(),
            Self::History => history.collect(),
            Self::Session => session.clone(),
            Self::System => ask.system_prompt.text().into(),
            Self::Messages => {
                let system = (!ask.system_prompt.is_empty()).then(|| message("system", &ask.system_prompt.text()));
                system.into_iter().chain(history).chain([message("user", &ask.prompt)]).collect()
            }
        }
    }
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, TemplateError> {
        static STRING_OR_PLACE: LazyLock<Regex> =
            LazyLock::new(|| pattern::fixed(&format!(r#""(?:[^"\\]|\\.)*"|{}"#, PLACE.as_str())));
        // A place means the same with quotes around it and without.
        let quoted = STRING_OR_PLACE.replace_all(text, |found: &regex::Captures<'_>| {
            found.get(1).map_or_else(|| found[0].to_owned(), |name| format!(r#""{{{{{}}}}}""#, name.as_str()))
        });
        let value = serde_json::from_str(&quoted).map_err(|error| TemplateError::NotJson(error.to_string()))?;
        let mut places = Vec::new();
        let template = Self { root: Node::of(value, &mut places)?, places };
        if template.has(&[Place::Prompt, Place::Messages]) { Ok(template) } else { Err(TemplateError::NoQuestion) }
    }

    pub fn has(&self, any_of: &[Place]) -> bool {
        self.places.iter().any(|place| any_of.contains(place))
    }

    pub fn fill(&self, ask: &Ask, session: &Value) -> Value {
        self.root.fill(ask, session)
    }
}

impl Node {
    fn of(value: Value, places: &mut Vec<Place>) -> Result<Self, TemplateError> {
        Ok(match value {
            Value::String(text) if PLACE.is_match(&text) => Self::of_text(&text, places)?,
            Value::Array(items) => {
                Self::List(items.into_iter().map(|item| Self::of(item, places)).collect::<Result<_, _>>()?)
            }
            Value::Object(members) if members.keys().any(|name| PLACE.is_match(name)) => {
                return Err(TemplateError::InKey);
            }
            Value::Object(members) => {
                let member = |(name, value)| Ok((name, Self::of(value, places)?));
                Self::Object(members.into_iter().map(member).collect::<Result<_, _>>()?)
            }
            other => Self::Fixed(other),
        })
    }

    fn of_text(text: &str, places: &mut Vec<Place>) -> Result<Self, TemplateError> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for found in PLACE.captures_iter(text) {
            let (whole, name) = (found.get_match(), &found[1]);
            let known = NAMES.iter().find(|(known, _)| *known == name);
            let &(_, place) = known.ok_or_else(|| TemplateError::Unknown(name.to_owned()))?;
            places.push(place);
            if whole.len() == text.len() {
                return Ok(Self::Place(place));
            }
            if place.is_list() {
                return Err(TemplateError::ListInText(name.to_owned()));
            }
            pieces.extend([Self::Fixed(text[done..whole.start()].into()), Self::Place(place)]);
            done = whole.end();
        }
        pieces.push(Self::Fixed(text[done..].into()));
        Ok(Self::Text(pieces))
    }

    fn fill(&self, ask: &Ask, session: &Value) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Place(place) => place.value(ask, session),
            Self::Text(pieces) => {
                pieces.iter().map(|piece| as_text(piece.fill(ask, session))).collect::<String>().into()
            }
            Self::List(items) => {
                let spread = |item: &Self| match (item, item.fill(ask, session)) {
                    (Self::Place(place), Value::Array(messages)) if place.is_list() => messages,
                    (_, value) => vec![value],
                };
                items.iter().flat_map(spread).collect()
            }
            Self::Object(members) => {
                members.iter().map(|(name, node)| (name.clone(), node.fill(ask, session))).collect()
            }
        }
    }
}

/// A string as it reads, null as nothing, and anything else as JSON.
pub fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
