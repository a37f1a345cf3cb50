//! One assertion of an eval, as the check that means the same. No standard defines their types, so a type is read by
//! its words, and one word or key that is not known leaves it unchecked.

use serde_json::{Map, Value, json};

use super::foreign::{as_text, is_one_of, items, words};
use crate::support::composed;

/// One of viva's keys, and a value for it.
pub type Meant = (&'static str, Value);

/// Keys that name or file an assertion, and add nothing to what it asks.
const LABELS: &str = "text description id name label title type kind category dimension tags severity priority weight \
    points critical required note notes comment rationale reason why passed evidence trap message desc";

const PROSE: [&str; 9] =
    ["text", "description", "assertion", "statement", "expectation", "criterion", "criteria", "rubric", "check"];

const OPERANDS: [&str; 15] = [
    "value",
    "values",
    "expected",
    "phrase",
    "phrases",
    "keyword",
    "keywords",
    "term",
    "terms",
    "substring",
    "needle",
    "contains",
    "pattern",
    "patterns",
    "regex",
];

/// Words for the answer itself.
const ANSWER: [&str; 7] = ["output", "response", "answer", "content", "text", "string", "reply"];

/// Words by which a type says that a reader decides.
const JUDGED: &str = "llm judge judged rubric model graded semantic qualitative quality behavior behaviour behavioral \
    manual human subjective structural structure content output response check";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Test {
    Contains,
    Matches,
    Equals,
    StartsWith,
    EndsWith,
}

/// What the words of a type say.
#[derive(Debug, Default)]
struct Kind {
    test: Option<Test>,
    is_negated: bool,
    takes_any: bool,
    ignores_case: Option<bool>,
    is_of_file: bool,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        let mut kind = Self::default();
        for word in words(name) {
            let word = word.strip_suffix('s').unwrap_or(&word);
            kind.is_negated ^= ["not", "no", "never", "exclude", "absent", "forbidden"].contains(&word);
            kind.takes_any |= word == "any";
            kind.is_of_file |= word == "file";
            kind.ignores_case = kind.ignores_case.or((word == "icontain").then_some(true));
            let test = match word {
                "contain" | "icontain" | "include" | "exclude" | "substring" | "phrase" | "keyword" => Test::Contains,
                "regex" | "regexp" | "pattern" | "match" | "matche" => Test::Matches,
                "equal" | "exact" => Test::Equals,
                "start" | "startswith" => Test::StartsWith,
                "end" | "endswith" => Test::EndsWith,
                "not" | "no" | "never" | "absent" | "forbidden" | "any" | "all" | "file" => continue,
                "must" | "should" | "doe" | "with" | "present" | "expected" => continue,
                word if ANSWER.contains(&word) => continue,
                _ => return None,
            };
            kind.test = Some(match (kind.test, test) {
                (None, test) => test,
                (Some(earlier), test) if earlier == test => test,
                (Some(Test::Contains), Test::Matches) if !word.starts_with("match") => Test::Matches,
                (Some(earlier @ (Test::Contains | Test::Equals)), Test::Matches) if word == "match" => earlier,
                _ => return None,
            });
        }
        Some(kind)
    }

    fn check(&self, test: Test, operand: Value) -> Option<Meant> {
        let operand = as_text(operand);
        let terms: Vec<&str> = items(&operand).iter().map(Value::as_str).collect::<Option<_>>()?;
        if terms.is_empty() || terms.iter().any(|term| term.trim().is_empty()) {
            return None;
        }
        let is_choice = !self.is_negated && (self.takes_any || !matches!(test, Test::Contains | Test::Matches));
        let grouped = |terms: Value| if is_choice { json!([terms]) } else { terms };
        let own = match (test, self.is_negated) {
            _ if self.ignores_case.is_some() => None,
            (Test::Contains, false) => Some("must_mention"),
            (Test::Contains, true) => Some("must_not_contain"),
            (Test::Equals, false) => Some("must_equal"),
            (Test::StartsWith, false) => Some("must_start_with"),
            _ => None,
        };
        if let Some(key) = own {
            return Some((key, grouped(json!(terms))));
        }
        let pattern = |term: &&str| {
            let (flags, plain) = (if self.ignores_case == Some(true) { "(?i)" } else { "" }, regex::escape(term));
            match test {
                // Authors' tools differ on whether `^` and `$` hold at each line. This is the stricter reading.
                Test::Matches if self.is_negated && term.starts_with(|c| c != '/') && term.contains(['^', '$']) => {
                    format!("{flags}(?m){term}")
                }
                Test::Matches => format!("{flags}{term}"),
                Test::Contains => format!("{flags}{plain}"),
                Test::Equals => format!(r"{flags}^\s*{plain}\s*$"),
                Test::StartsWith => format!(r"{flags}^\s*{plain}"),
                Test::EndsWith => format!(r"{flags}{plain}\s*$"),
            }
        };
        Some((
            if self.is_negated { "must_not_match" } else { "must_match" },
            grouped(terms.iter().map(pattern).map(in_either_form).collect()),
        ))
    }

    /// Takes in a key that qualifies the test. `None`: it is no such key.
    fn qualify(&mut self, key: &str, value: &Value) -> Option<()> {
        match &*words(key).concat() {
            "casesensitive" => self.ignores_case = Some(!value.as_bool()?),
            "caseinsensitive" | "ignorecase" => self.ignores_case = Some(value.as_bool()?),
            "flags" if value == "i" => self.ignores_case = Some(true),
            "negate" | "negated" if !self.is_negated => self.is_negated = value.as_bool()?,
            "target" | "scope" if ANSWER.contains(&value.as_str()?) => {}
            _ => return None,
        }
        Some(())
    }
}

/// A pattern whose accents were saved as characters of their own must also meet the usual, composed text.
fn in_either_form(pattern: String) -> String {
    match composed(&pattern) {
        whole if whole == pattern || pattern.starts_with('/') => pattern.clone(),
        whole => format!("(?:{pattern})|(?:{whole})"),
    }
}

/// Whether an object is one assertion, and no collection of them.
pub fn is_one(keys: &Map<String, Value>) -> bool {
    keys.keys().any(|key| {
        PROSE.contains(&key.as_str()) || ["type", "kind", "pattern", "regex", "command"].contains(&key.as_str())
    })
}

/// What an assertion is called in the finding that it was not checked.
pub fn name(assertion: &Value) -> Option<&str> {
    type_of(assertion).or_else(|| ["name", "id", "text", "description"].iter().find_map(|key| assertion[key].as_str()))
}

fn type_of(assertion: &Value) -> Option<&str> {
    let is_name = |text: &&str| text.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
    assertion["type"].as_str().or(assertion["kind"].as_str()).or(assertion["check"].as_str().filter(is_name))
}

/// A key that is itself a test, as in `"should_contain": ["a"]`.
pub fn keyed(key: &str, value: &Value) -> Option<Meant> {
    // Under `must_include` or `forbidden_patterns` stand descriptions as often as terms.
    let is_literal = words(key).iter().any(|word| word.contains("contain") || word.starts_with("keyword"));
    let kind = Kind::of(key).filter(|kind| is_literal && !kind.is_of_file)?;
    kind.check(kind.test?, value.clone())
}

/// `None`: viva has no check for it, or cannot tell what it asks.
pub fn meant(assertion: &Value) -> Option<Meant> {
    let Some(keys) = assertion.as_object().filter(|keys| !keys.contains_key("any_of")) else {
        return Some(("must_convey", json!([assertion])));
    };
    let name = type_of(assertion).unwrap_or_default();
    let is_label = |key: &str| LABELS.split(' ').any(|label| label == key);
    let says_more = |(key, value): &(&String, &Value)| !value.is_null() && !is_label(key) && *value != name;
    let rest: Map<String, Value> =
        keys.iter().filter(says_more).map(|(key, value)| (key.clone(), value.clone())).collect();
    // A `kind` beside the `type` may turn it round.
    if assertion["kind"].as_str().is_some_and(|kind| kind != name && is_operator(kind)) {
        return None;
    }
    if let (true, [(key, value)]) = (name.is_empty(), &Vec::from_iter(&rest)[..])
        && let Some(check) = keyed(key, value)
    {
        return Some(check);
    }
    named_check(name, &rest).or_else(|| on_text(name, rest.clone(), keys)).or_else(|| statement(name, &rest, keys))
}

/// The types that are no test of a text.
fn named_check(name: &str, rest: &Map<String, Value>) -> Option<Meant> {
    let only =
        |names: &[&str]| rest.iter().find(|(key, _)| rest.len() == 1 && is_one_of(key, names)).map(|(_, value)| value);
    Some(match &*words(name).join("_") {
        "is_json" | "valid_json" | "json_valid" | "is_valid_json" if rest.is_empty() => ("must_be_json", true.into()),
        "json_schema" => ("json_schema", only(&["schema", "value"])?.clone()),
        "min_length" => ("min_length", only(&["value", "min"])?.clone()),
        "max_length" => ("max_length", only(&["value", "max"])?.clone()),
        "file_exists" | "file_created" => ("must_write", json!([one_file(only(&["path", "file", "value"])?)?])),
        "tool_use" | "tool_used" | "tool_call" | "tool_called" => {
            ("must_call", json!([only(&["tool", "value"])?.as_str()?]))
        }
        _ => return None,
    })
}

fn one_file(path: &Value) -> Option<&str> {
    path.as_str().filter(|path| !path.ends_with('/') && !path.contains(['*', '?', '[', '{', '<', '~', '$']))
}

/// A test of the answer's text, or of a file's.
fn on_text(name: &str, mut rest: Map<String, Value>, keys: &Map<String, Value>) -> Option<Meant> {
    const STATEMENTS: [&str; 6] = ["Does not ", "Doesn't ", "Should not ", "Must not ", "The response ", "The output "];
    let mut kind = Kind::of(name).filter(|_| !name.is_empty())?;
    let file =
        if kind.is_of_file { Some(rest.shift_remove("path").or_else(|| rest.shift_remove("file"))?) } else { None };
    rest.retain(|key, value| kind.qualify(key, value).is_none());
    let (key, operand) = match Vec::from_iter(&rest)[..] {
        [(key, operand)] if OPERANDS.contains(&key.as_str()) && !operand.is_boolean() => (key.as_str(), operand),
        // Mostly `text` is a label, and one that was sought as a forbidden term would never be found.
        [] => {
            let is_word = |text: &str| text.chars().all(|c| c.is_ascii_graphic());
            let is_a_statement = |text: &str| STATEMENTS.iter().any(|opening| text.starts_with(opening));
            let is_a_sentence = |text: &Value| kind.is_negated && text.as_str().is_some_and(is_a_statement);
            let is_operand = |text: &&Value| {
                (keys.contains_key("description") && !is_a_sentence(text)) || text.as_str().is_some_and(is_word)
            };
            ("text", keys.get("text").filter(is_operand)?)
        }
        _ => return None,
    };
    let test = match (kind.test, key.starts_with("pattern") || key == "regex") {
        (None | Some(Test::Contains | Test::Matches), true) => Test::Matches,
        (test, false) => test?,
        (_, true) => return None,
    };
    let (check, value) = kind.check(test, operand.clone())?;
    match file {
        None => Some((check, value)),
        Some(path) => Some(("must_write", json!([{"path": one_file(&path)?, check: value}]))),
    }
}

fn is_operator(name: &str) -> bool {
    let name = name.to_lowercase();
    ["not", "negat", "absen", "exclu", "forbid", "contain", "regex", "match", "equal"]
        .iter()
        .any(|word| name.contains(word))
}

/// What an assertion says, if words are all that it has.
fn statement(name: &str, rest: &Map<String, Value>, keys: &Map<String, Value>) -> Option<Meant> {
    let is_judged = words(name).iter().all(|word| JUDGED.split_whitespace().any(|judged| judged == word));
    // Whether its text is a term or a label, an answer that has it conveys it.
    let is_plain = Kind::of(name).is_some_and(|kind| kind.test == Some(Test::Contains) && !kind.is_negated);
    let is_prose = |key: &String| PROSE.contains(&key.as_str()) || (key == "value" && !name.is_empty());
    let said = |key: &&str| keys.get(*key)?.as_str().filter(|text| !text.trim().is_empty() && *text != name);
    let mut parts: Vec<&str> = PROSE[..2].iter().find_map(said).into_iter().collect();
    for (key, value) in rest.iter().filter(|(key, value)| *key != "expected" || **value != true) {
        parts.push(value.as_str().filter(|_| is_judged && is_prose(key))?);
    }
    (!parts.is_empty() && (is_plain || !is_operator(name))).then(|| ("must_convey", json!([parts.join(": ")])))
}
