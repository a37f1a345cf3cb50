//! A fixture's keys, and taking typed values out of them.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::grade::Term;
use crate::support::{Flaw, limits, wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A name.
    Text,
    /// A text that is kept as it is written.
    Prose,
    Texts,
    /// Texts, each of which may be a list of alternatives.
    Terms,
    /// The same, in prose that keeps its line breaks.
    Statements,
    Patterns,
    Flag,
    Count,
    Seconds,
    Schema,
    Calls,
    Files,
    Tools,
    Turns,
    Messages,
    Vars,
    Press,
}

impl Shape {
    pub fn is_list(self) -> bool {
        !matches!(
            self,
            Self::Text
                | Self::Prose
                | Self::Vars
                | Self::Press
                | Self::Flag
                | Self::Count
                | Self::Seconds
                | Self::Schema
        )
    }
}

/// Which answers of a conversation a key binds when it stands beside `turns`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binds {
    /// The key describes the case, and cannot stand in a turn.
    Case,
    First,
    Every,
    Last,
}

/// Makes one value of a key that stands both beside `turns` and in a turn, whose other keys it also gets.
type Merge = fn(Value, Value, &mut Fields) -> Result<Value, Flaw>;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub binds: Binds,
    pub about: &'static str,
    pub merge: Merge,
}

/// Both values hold. One that cannot be read is the one that is kept, so that it is refused.
pub fn field(name: &'static str, shape: Shape, binds: Binds, about: &'static str) -> Field {
    let merge: Merge = match shape {
        Shape::Flag => {
            |shared, own, _| Ok(if flag_in(&own).is_none() || flag_in(&shared) == Some(false) { own } else { shared })
        }
        _ => |shared, own, _| Ok([as_list(shared), as_list(own)].concat().into()),
    };
    Field { name, shape, binds, about, merge }
}

impl Field {
    pub fn merging(self, merge: Merge) -> Self {
        Self { merge, ..self }
    }
}

/// A single value stands for a list of one.
pub fn as_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        single => vec![single],
    }
}

pub fn mistyped(key: &str, value: &Value, expected: &str, fix: &str) -> Flaw {
    Flaw::new(format!("`{key}` holds {}, where {expected} belongs", wording::excerpt(&value.to_string(), 60)), fix)
}

/// Takes typed values out of a fixture's keys.
pub struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    pub fn list(&mut self, key: &str) -> Vec<Value> {
        self.take(key).map(as_list).unwrap_or_default()
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>, Flaw> {
        self.take(key).filter(|value| !value.is_null() && value != "").map(|value| text(key, value)).transpose()
    }

    /// One of viva's own names, in any letter case, or else a name of the author's.
    pub fn name(&mut self, key: &str, own: &[&str]) -> Result<Option<String>, Flaw> {
        let spelled =
            |name: &str| own.iter().find(|own| own.eq_ignore_ascii_case(name)).map_or(name, |own| own).to_owned();
        Ok(self.text(key)?.map(|name| spelled(name.trim())))
    }

    /// Every text, alternatives included.
    pub fn texts(&mut self, key: &str) -> Result<Vec<String>, Flaw> {
        Ok(self.terms(key)?.into_iter().flat_map(|term| term.0).collect())
    }

    /// Texts of a key that has no alternatives. `fix` says how to get the same otherwise.
    pub fn each(&mut self, key: &str, fix: &str) -> Result<Vec<String>, Flaw> {
        let only = |Term(wordings)| match <[String; 1]>::try_from(wordings) {
            Ok([text]) => Ok(text),
            Err(wordings) => Err(no_alternatives(key, &wordings.into(), fix)),
        };
        self.terms(key)?.into_iter().map(only).collect()
    }

    /// Texts of a key in which a list inside the list is a group, and no choice.
    pub fn grouped(&mut self, key: &str, fix: &str) -> Result<Vec<String>, Flaw> {
        let items = self.0.get(key).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        match items.into_iter().flatten().find(|item| item["any_of"].get(1).is_some()) {
            Some(choice) => Err(no_alternatives(key, choice, fix)),
            None => self.texts(key),
        }
    }

    pub fn terms(&mut self, key: &str) -> Result<Vec<Term>, Flaw> {
        let term = |mut value: Value| {
            if value.get("any_of").is_some() && value.as_object().is_some_and(|keys| keys.len() > 1) {
                return Err(mistyped(key, &value, "`any_of` alone", "give the rest an item or a key of its own"));
            }
            let value = value.get_mut("any_of").map(Value::take).unwrap_or(value);
            let wordings: Vec<String> =
                as_list(value).into_iter().map(|item| text(key, item)).collect::<Result<_, _>>()?;
            if wordings.is_empty() {
                return Err(Flaw::new(format!("`{key}` holds an empty list of alternatives"), "fill it or remove it"));
            }
            Ok(Term(wordings))
        };
        self.list(key).into_iter().map(term).collect()
    }

    pub fn flag(&mut self, key: &str) -> Result<bool, Flaw> {
        let flag =
            |value: Value| flag_in(&value).ok_or_else(|| mistyped(key, &value, "true or false", "write true or false"));
        self.take(key).filter(|value| !value.is_null()).map_or(Ok(false), flag)
    }

    pub fn count(&mut self, key: &str) -> Result<Option<usize>, Flaw> {
        let count = self.number(key, "a whole number", |number| number >= 0.0 && number.fract() == 0.0)?;
        Ok(count.map(|number| number as usize))
    }

    pub fn seconds(&mut self, key: &str) -> Result<Option<f64>, Flaw> {
        self.number(key, "a number of seconds above 0", |number| number > 0.0 && number <= limits::SECONDS)
    }

    fn number(&mut self, key: &str, expected: &str, fits: fn(f64) -> bool) -> Result<Option<f64>, Flaw> {
        let fix = "write plain digits, such as 1500, without units or thousands marks";
        let number =
            |value: Value| number_in(&value).filter(|&n| fits(n)).ok_or_else(|| mistyped(key, &value, expected, fix));
        self.take(key).filter(|value| !value.is_null()).map(number).transpose()
    }
}

pub fn no_alternatives(key: &str, choice: &Value, fix: &str) -> Flaw {
    let choice = wording::excerpt(&choice.to_string(), 60);
    Flaw::new(
        format!("`{key}` takes no alternatives, and holds {choice}"),
        format!("to ask for all, write one flat list; {fix}"),
    )
}

pub fn as_flag(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

pub fn flag_in(value: &Value) -> Option<bool> {
    value.as_str().map_or_else(|| as_flag(&value.to_string()), as_flag)
}

pub fn number_in(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str().map(str::trim) else { return value.as_f64() };
    // 1.000 is a thousand in some countries and one in others.
    let is_ambiguous = text.split_once('.').is_some_and(|(_, tail)| tail.len() == 3);
    text.parse().ok().filter(|number: &f64| number.is_finite() && !is_ambiguous)
}

fn text(key: &str, value: Value) -> Result<String, Flaw> {
    match value {
        Value::String(text) if text.trim().is_empty() => {
            Err(Flaw::new(format!("`{key}` holds an empty term, which is found everywhere"), "remove it"))
        }
        Value::String(text) => Ok(text),
        Value::Null => Err(mistyped(key, &value, "text", "give it a value, or remove the key")),
        other => Err(mistyped(key, &other, "text", "put the text in quotes")),
    }
}

/// Reads an object, or a bare name that stands for one.
pub fn named<T: for<'de> Deserialize<'de>>(key: &str, value: Value, example: &str) -> Result<T, Flaw> {
    let object = if value.is_string() { json!({"name": value}) } else { value };
    T::deserialize(object)
        .map_err(|error| Flaw::new(format!("in `{key}`: {error}"), format!("write each as {example}")))
}
