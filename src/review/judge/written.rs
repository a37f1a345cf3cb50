//! Finding the objects that have the shape of a ruling in any text.

use serde::Deserialize;
use serde_json::Value;

/// After so many braces that open no ruling, the text is not one that a judge wrote as asked.
const MOST_MISSES: usize = 200;

/// An object that has a key twice is none, since a careless quote could have smuggled the second in.
#[derive(Debug, PartialEq, Deserialize)]
pub struct Written {
    #[serde(alias = "Ruling", alias = "RULING")]
    pub ruling: String,
    #[serde(default, alias = "Finding")]
    finding: Value,
    #[serde(default, alias = "Term")]
    term: Value,
    #[serde(default, alias = "Quote", alias = "QUOTE")]
    quote: Value,
    #[serde(default, alias = "Reason", alias = "REASON")]
    reason: Value,
    #[serde(default)]
    note: Value,
    #[serde(default, alias = "Against")]
    against: Value,
}

/// A text, or the first of a list. What models write for "there is none" is empty.
fn text(value: &Value) -> &str {
    let text = value.as_str().or(value[0].as_str()).unwrap_or_default();
    let bare = text.trim_matches(|c: char| c.is_whitespace() || "().-…".contains(c));
    if ["", "none", "n/a", "null"].iter().any(|word| bare.eq_ignore_ascii_case(word)) { "" } else { text }
}

impl Written {
    pub fn number(&self) -> Option<usize> {
        let number = self.finding.as_u64().and_then(|number| number.try_into().ok());
        number.or_else(|| self.finding.as_str()?.trim().parse().ok())
    }

    pub fn term(&self) -> Option<&str> {
        self.term.as_str()
    }

    pub fn quote(&self) -> &str {
        text(&self.quote)
    }

    pub fn reason(&self) -> String {
        let reason = Some(text(&self.reason)).filter(|reason| !reason.is_empty()).unwrap_or(text(&self.note));
        match text(&self.against) {
            "" => reason.to_owned(),
            against => format!("{reason} Against: {against}"),
        }
    }
}

/// They may stand in prose, in a code fence, or in other JSON. `None` if the text is too tangled to be sure of them all.
pub fn objects_in(text: &str) -> Option<Vec<Written>> {
    let (mut found, mut from, mut misses) = (Vec::new(), 0, 0);
    while let Some(start) = text[from..].find('{').map(|at| from + at) {
        from = start + 1;
        if !text[from..].trim_start().starts_with('"') {
            continue;
        }
        let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Written>();
        match objects.next() {
            Some(Ok(object)) => {
                found.push(object);
                from = start + objects.byte_offset();
            }
            _ if misses == MOST_MISSES => return None,
            _ => misses += 1,
        }
    }
    Some(found)
}
