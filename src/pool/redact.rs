//! Taking credentials out of whatever a server sends back.

use std::sync::LazyLock;

use base64::Engine;
use percent_encoding::utf8_percent_encode;
use regex::Regex;
use serde_json::Value;

use crate::exam::{Cost, Outcome, Record, Reply};
use crate::support::secret::REDACTED;
use crate::support::{Secret, http, json, limits, pattern, wording};

/// Anything that has a key's shape.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern::fixed(
        r#"sk-[A-Za-z0-9_-]{12,}|AIza[A-Za-z0-9_-]{20,}|Bearer\s+[A-Za-z0-9._-]{12,}|(?i:api[_-]?key)["'\s:=]+[A-Za-z0-9._-]{12,}"#,
    )
});

#[derive(Debug, Clone, Default)]
pub struct Redactor {
    /// Each key as it is, and as a server might encode it. The longest come first.
    forms: Vec<Secret>,
    /// Taken out of errors only.
    short_labels: Vec<Secret>,
}

impl Redactor {
    pub fn new(keys: impl Iterator<Item = Secret>) -> Self {
        let mut forms: Vec<String> = Vec::new();
        for key in keys {
            let key = key.expose().trim();
            let in_json = json::compact(&key);
            let in_json = &in_json[1..in_json.len() - 1];

            forms.extend([
                key.to_owned(),
                in_json.to_owned(),
                in_json.replace('/', "\\/"),
                utf8_percent_encode(key, http::IN_URLS).to_string(),
            ]);
            forms.extend((key.len() >= 8).then(|| base64::engine::general_purpose::STANDARD_NO_PAD.encode(key)));
        }
        forms.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        forms.dedup();
        Self {
            forms: forms.into_iter().filter(|form| form.len() >= 3).filter_map(Secret::new).collect(),
            ..Self::default()
        }
    }

    /// Adds values that may be no keys. A short one, such as `2024`, is in many answers by chance, and stays there.
    pub fn with_labels(mut self, labels: &[Secret]) -> Self {
        let (short, long): (Vec<_>, Vec<_>) = labels.iter().cloned().partition(|label| label.expose().len() < 8);
        self.short_labels.extend(short.into_iter().filter(|label| label.expose().len() >= 3));
        self.forms.extend(Self::new(long.into_iter()).forms);
        self.forms.sort_by_key(|form| std::cmp::Reverse(form.expose().len()));
        self
    }

    fn error_text(&self, text: &str) -> String {
        let text = SHAPES.replace_all(text, REDACTED).into_owned();
        self.short_labels.iter().fold(text, |text, label| text.replace(label.expose(), REDACTED))
    }

    /// An error's text, without the known keys or anything that has a key's shape, at a bounded length.
    pub fn message(&self, message: &str) -> String {
        let known = self.forms.iter().fold(message.to_owned(), |text, form| text.replace(form.expose(), REDACTED));
        wording::excerpt(&self.error_text(&known), 1000)
    }

    /// An answer is evidence, so only the known keys are taken out of it. Says whether any was.
    fn text(&self, text: &mut String) -> bool {
        let mut is_changed = false;
        // Local servers are given some word for a key, and that word may well be in an answer.
        let is_placeholder = |form: &str| {
            (form.len() < 8 && form.chars().all(char::is_alphabetic))
                || ["anything", "whatever", "placeholder"].contains(&form)
        };
        for form in self.forms.iter().map(Secret::expose).filter(|form| !is_placeholder(form)) {
            if text.contains(form) {
                *text = text.replace(form, REDACTED);
                is_changed = true;
            }
        }
        is_changed
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => _ = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => {
                for (mut name, mut member) in std::mem::take(members) {
                    self.text(&mut name);
                    self.value(&mut member);
                    members.insert(name, member);
                }
            }
            _ => {}
        }
    }

    /// A reply's body. It stays as it came unless it holds a key.
    fn body(&self, mut body: String, is_error: bool) -> String {
        self.text(&mut body);
        // JSON can spell any character in other ways, so such a body is also searched as it reads.
        let may_hide_a_key =
            !self.forms.is_empty() && [r"\u00", r"\/", r"\\"].iter().any(|escape| body.contains(escape));
        if may_hide_a_key {
            body = self.json_strings(&body);
        }
        if is_error { self.error_text(&body) } else { body }
    }

    /// Takes each JSON string on its own, since the body around it may be cut short or nested too deep to parse.
    fn json_strings(&self, body: &str) -> String {
        static STRINGS: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r#""(?:[^"\\]|\\.)*""#));
        let without_keys = |string: &regex::Captures<'_>| {
            let mut text: String = serde_json::from_str(&string[0]).unwrap_or_default();
            if self.text(&mut text) { json::compact(&text) } else { string[0].to_owned() }
        };
        STRINGS.replace_all(body, without_keys).into_owned()
    }

    /// All that is about to be journalled of one reply, and a warning if an answer's text was changed.
    pub fn reply(
        &self,
        ask_id: &str,
        mut outcome: Outcome,
        mut cost: Cost,
        bodies: Vec<String>,
    ) -> (Reply, Option<Record>) {
        let mut is_changed = false;
        match &mut outcome {
            Outcome::Answered(answer) => {
                is_changed = self.text(&mut answer.text);
                self.text(&mut answer.reasoning);
                answer.echo.iter_mut().for_each(|echo| self.value(echo));
                let made = answer.rounds.iter_mut().flat_map(|round| &mut round.calls).map(|made| &mut made.call);
                for call in made.chain(&mut answer.tool_calls) {
                    self.text(&mut call.tool);
                    self.value(&mut call.params);
                }
            }
            Outcome::Filtered { text } => _ = self.text(text),
            Outcome::ApiError { message } => *message = self.message(message),
            _ => {}
        }
        for label in [&mut cost.request_id, &mut cost.stop_reason, &mut cost.served_model].into_iter().flatten() {
            self.text(label);
            label.truncate(label.floor_char_boundary(200));
        }
        let is_error = !matches!(outcome, Outcome::Answered(_));
        let bodies = bodies.into_iter().filter(|body| !body.is_empty()).map(|body| self.body(body, is_error));
        let mut received = bodies.reduce(|all, body| all + "\n" + &body);
        // Cut last, or half a key could be left.
        received.iter_mut().for_each(|text| text.truncate(text.floor_char_boundary(limits::ANSWER)));
        let warning = is_changed.then(|| {
            Record::Warned(format!("where an answer held an API key, it was graded with {REDACTED} in its place"))
        });
        (Reply { cost: Some(cost), received, ..Reply::to(ask_id, outcome) }, warning)
    }
}
