//! A test's `assert`. Each entry becomes something that is checked, judged or named as unchecked.

use std::collections::HashSet;

use serde_json::Value;

use super::files::{FILE, Files, is_code, is_reference};
use super::rule::{self, Obstacle};
use super::test_list::Test;
use super::variables::Variables;
use crate::grade::{Assertion, Demand, Group, as_list};
use crate::suite::Size;
use crate::suite::fixture::chat::keyword;
use crate::support::{InputError, excerpt};

/// How many characters of its value an assertion's term has.
const SHOWN: usize = 120;

struct Reader<'b, 'a, 'r> {
    files: &'b mut Files<'a, 'r>,
    variables: &'b Variables,
    /// What keeps all the test's assertions from being run.
    obstacle: Option<&'static str>,
    has_rubric_prompt: bool,
    terms: HashSet<String>,
}

/// `is_transformed`: every provider of the config has a `transform`.
pub fn read(
    test: &Test,
    variables: &Variables,
    is_transformed: bool,
    files: &mut Files<'_, '_>,
) -> Result<Group, InputError> {
    let has_option = |key: &str| !test.get("options")[key].is_null();
    let is_transformed = is_transformed || !test.get("provider")["transform"].is_null();
    let obstacle = if is_transformed || has_option("transform") || has_option("postprocess") {
        Some("reads the answer after a `transform`, which is code that viva does not run")
    } else {
        test.keys
            .contains_key("assertScoringFunction")
            .then_some("is weighed by an `assertScoringFunction`, which viva does not run")
    };
    let has_rubric_prompt = has_option("rubricPrompt");
    let mut reader = Reader { files, variables, obstacle, has_rubric_prompt, terms: HashSet::new() };
    reader.group(test.get("assert"), test.get("threshold"), 0)
}

/// What is named as unchecked, and has no type of its own.
pub fn unchecked(term: &str, why: &str) -> Assertion {
    Assertion { term: term.to_owned(), weight: 1.0, demand: Demand::Unchecked(format!("`{term}` {why}")) }
}

impl Reader<'_, '_, '_> {
    fn group(&mut self, written: &Value, threshold: &Value, depth: usize) -> Result<Group, InputError> {
        self.files.pay(Size::of(written))?;
        let mut members = Vec::new();
        // A `$ref` or an alias may stand for a whole list, and so may a file.
        for entry in as_list(written.clone()).into_iter().flat_map(as_list).filter(|entry| !entry.is_null()) {
            let entries = match entry.as_str().filter(|name| name.starts_with(FILE) && !is_code(name)) {
                Some(name) => self.files.content(name)?,
                None => entry,
            };
            for entry in as_list(entries) {
                members.push(self.assertion(&entry, depth)?);
            }
        }
        if !threshold.is_null() && !threshold.is_number() {
            self.files.warn("a `threshold` that is no number is ignored, so every assertion must hold".to_owned());
        }
        let threshold = threshold.as_f64().filter(|_| !members.is_empty());
        if threshold.is_some_and(|threshold| threshold <= 0.0) {
            self.files.warn("a `threshold` of 0 is reached by any answer, so its assertions cannot fail".to_owned());
        }
        Ok(Group { threshold, members })
    }

    fn assertion(&mut self, written: &Value, depth: usize) -> Result<Assertion, InputError> {
        let weight = rule::number(&written["weight"]).filter(|weight| *weight >= 0.0).unwrap_or(1.0);
        let kind = written["type"].as_str().map(keyword);
        let kind = kind.as_deref();
        if kind == Some("assert-set") && depth == 0 {
            let set = self.group(&written["assert"], &written["threshold"], depth + 1)?;
            return Ok(Assertion { term: "assert-set".to_owned(), weight, demand: Demand::Set(set) });
        }
        let outcome = match kind {
            Some(kind) => self.demand(kind, written)?,
            None => Err("has no `type`".to_owned()),
        };
        let (term, demand) = outcome.unwrap_or_else(|obstacle| {
            let name =
                written["type"].as_str().map_or_else(|| excerpt(&written.to_string(), 60), |kind| excerpt(kind, 60));
            (name.clone(), Demand::Unchecked(format!("the assertion `{name}` {obstacle}")))
        });
        if let Demand::Impossible(why) = &demand {
            self.files.warn(format!("no answer can pass `{term}`, in promptfoo either: {why}"));
        }
        let term = if self.terms.contains(&term) { format!("{term} ({})", self.terms.len() + 1) } else { term };
        self.terms.insert(term.clone());
        Ok(Assertion { term, weight, demand })
    }

    fn demand(&mut self, kind: &str, written: &Value) -> Result<Result<(String, Demand), Obstacle>, InputError> {
        let (base, is_inverse) = kind.strip_prefix("not-").map_or((kind, false), |base| (base, true));
        let has = |key: &str| !written[key].is_null();
        let obstacle = rule::need(base)
            .or(self.obstacle)
            .or(has("transform").then_some("has a `transform`, which is code that viva does not run"));
        if let Some(obstacle) = obstacle {
            return Ok(Err(obstacle.to_owned()));
        }
        let mut value = written["value"].clone();
        if let Err(error) = self.fill(&mut value, true) {
            return Ok(Err(format!("has a value that viva cannot have: {}", self.files.cause(error)?)));
        }
        if rule::is_judged(base) {
            if self.has_rubric_prompt || has("rubricPrompt") {
                self.files.warn(
                    "a `rubricPrompt` is not used: viva's judge has its own, and rules on the rubric alone".to_owned(),
                );
            }
            if has("threshold") {
                self.files.warn(
                    "a rubric's `threshold` is not used: viva's judge rules yes or no, and gives no score".to_owned(),
                );
            }
            return Ok(rule::statement(base, is_inverse, &value).map(|statement| (statement, Demand::Judged)));
        }
        if let Some(why) = value.as_str().filter(|_| is_inverse).and_then(|text| never_found(base, text)) {
            self.files.warn(format!("a `{kind}` may never fire, in promptfoo either: {why}"));
        }
        let threshold = rule::number(&written["threshold"]);
        let shown = match &value {
            Value::Null => threshold.filter(|_| base == "latency").map(|most| format!(": {most}")).unwrap_or_default(),
            Value::String(text) => format!(": {}", excerpt(text, SHOWN)),
            other => format!(": {}", excerpt(&other.to_string(), SHOWN)),
        };
        Ok(rule::demand(base, is_inverse, &value, threshold).map(|demand| (format!("{kind}{shown}"), demand)))
    }

    /// A text is a template or names a file, and so are the items of a list. An object stays as it is.
    fn fill(&mut self, value: &mut Value, is_whole: bool) -> Result<(), InputError> {
        match value {
            Value::String(name) if is_reference(name) => {
                *value = match self.files.content(name)? {
                    Value::String(text) => text.trim().into(),
                    data => data,
                }
            }
            Value::String(template) => {
                self.variables.warn_of_unknown(template, "an assertion", self.files);
                *value = self.variables.fill(template, self.files)?.into();
            }
            Value::Array(items) if is_whole => items.iter_mut().try_for_each(|item| self.fill(item, false))?,
            _ => {}
        }
        Ok(())
    }
}

/// Why an answer is unlikely ever to have `text`, as it was written.
fn never_found(kind: &str, text: &str) -> Option<&'static str> {
    let is_slashed = text.starts_with('/') && ["/", "/i", "/g", "/gi"].iter().any(|end| text[1..].ends_with(end));
    match () {
        () if kind != "regex" && !kind.contains("contains") => None,
        () if text.contains('\x08') => Some(r"inside double quotes `\b` is a backspace; use single quotes"),
        () if kind == "regex" && is_slashed => Some("its slashes would have to be in the answer; drop them"),
        () if text.ends_with('\n') && !text.trim().is_empty() => Some("it ends in a line break; write `|-` for `|`"),
        () if kind.ends_with("-any") && text.contains('\n') => Some("only commas part its terms; write a list"),
        () => None,
    }
}
