//! An Agent Skill's evals, in the dialects that people write.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::assertion::{self, Meant};
use super::foreign::{Adapted, QUESTION_KEYS, as_text, is_blank, is_chat, is_one_of, items, take_among, words};
use crate::exam::StoredFile;
use crate::grade::{ASSERTION, Shape, as_list, names_an_expectation};
use crate::suite::{Allowance, Reading, Row, fixtures, refuse_if_mistyped, resembled_field, shape_of};
use crate::support::{Flaw, excerpt};

/// Keys of assertions, or of the right answer in prose. Their statements keep this order.
const ASSERTIONS: &str = "assertions expectations expected_behavior expected_behaviors expected_behaviour \
    expected_behaviours expected_actions ground_truth expected expected_result expected_outcome expected_response \
    expected_answer reference_answer checks criteria success_criteria pass_criteria acceptance_criteria \
    grading_criteria evaluation_criteria rubric must should must_do should_do must_include should_include";

const PROHIBITIONS: &str = "forbidden_behavior forbidden_behaviors forbidden_behaviour forbidden_behaviours \
    forbidden_actions must_not should_not must_not_do should_not_do must_not_include should_not_include must_avoid \
    should_avoid anti_patterns";

/// Whether a case has a key that only evals have.
pub fn is_eval(fields: &Map<String, Value>) -> bool {
    let marks =
        ["assertions", "expectations", "expected_output", "expected_behavior", "expected_skill", "ground_truth"];
    fields.keys().any(|key| is_one_of(key, &marks))
}

/// `reading` tells the skill's names, and whether tools may be undeclared.
pub fn adapt(row: Row, reading: &Reading<'_>) -> Result<Adapted, Flaw> {
    let mut eval = Eval { case: Adapted::of(row), unchecked: IndexMap::new(), reading };
    eval.question()?;
    eval.files();
    eval.routing();
    let mut fields = std::mem::take(&mut eval.case.row.fields);
    if let Some(Value::Array(turns)) = fields.get_mut("turns") {
        turns.iter_mut().filter_map(Value::as_object_mut).for_each(|turn| eval.turn(turn));
    }
    eval.expectations(&mut fields);
    for key in ["difficulty", "test_type"] {
        fields.get_mut(key).into_iter().for_each(|value| *value = as_text(value.take()));
    }
    let Eval { mut case, unchecked, .. } = eval;
    case.row.fields = fields;
    case.row.unread.extend(unchecked.into_iter().map(|(name, written)| (name, written.into())));
    Ok(case)
}

struct Eval<'a> {
    case: Adapted,
    /// What viva has no check for, by the name that its finding gets.
    unchecked: IndexMap<String, Vec<Value>>,
    reading: &'a Reading<'a>,
}

impl Eval<'_> {
    fn question(&mut self) -> Result<(), Flaw> {
        let fields = &mut self.case.row.fields;
        fields.retain(|key, value| !value.is_null() || key == "expected_skill");
        if let Some(own) = fields.get("q").cloned() {
            return match fields.shift_remove("prompt") {
                Some(prompt) if prompt != own => Err(Flaw::new("has both `q` and `prompt`", "keep one of them")),
                _ => Ok(()),
            };
        }
        let input = match fields.get("turns") {
            Some(turns) if is_chat(turns) => fields.shift_remove("turns"),
            Some(Value::Array(_)) if !fields.contains_key("prompt") => return Ok(()),
            _ => take_among(fields, &["prompt"]).or_else(|| take_among(fields, &QUESTION_KEYS)),
        };
        match input {
            Some(Value::Array(turns)) if turns.iter().all(Value::is_string) => {
                drop(fields.insert("turns".into(), turns.into()))
            }
            Some(input) => self.case.ask(input),
            None => {}
        }
        Ok(())
    }

    /// A file is a path, or a path with its content.
    fn files(&mut self) {
        let Some(written) = take_among(&mut self.case.row.fields, &["files", "input_files"]) else {
            self.case.row.fields.shift_remove("files");
            return;
        };
        let entries = match written {
            Value::Object(files) if !files.contains_key("path") && !files.contains_key("any_of") => {
                files.into_iter().map(|(path, content)| json!({"path": path, "content": content})).collect()
            }
            other => as_list(other),
        };
        let mut paths = Vec::new();
        for entry in entries {
            let path = ["path", "name", "filename", "file"].iter().find_map(|key| entry[key].as_str());
            if let Some((path, content)) = path.zip(entry["content"].as_str()) {
                self.case.inline.insert(path.to_owned(), StoredFile::of(content.into(), false));
            }
            paths.push(path.map_or_else(|| entry.clone(), Value::from));
        }
        self.case.row.fields.insert("files".to_owned(), paths.into());
    }

    /// `expected_skill` is this skill, or null where none should be loaded. Another's name stays unchecked.
    fn routing(&mut self) {
        let fields = &mut self.case.row.fields;
        let triggers = match fields.get("expected_skill") {
            Some(Value::Null) => false,
            Some(Value::String(name)) if self.reading.skill_names.contains(name) => true,
            _ => return,
        };
        if *fields.entry("should_trigger").or_insert(triggers.into()) == triggers || !triggers {
            fields.shift_remove("expected_skill");
        }
    }

    /// A turn holds only its question and checks, so the rest goes to its case.
    fn turn(&mut self, turn: &mut Map<String, Value>) {
        if turn.contains_key("q") {
            return;
        }
        let question = take_among(turn, &QUESTION_KEYS).or_else(|| take_among(turn, &["user", "content", "message"]));
        turn.extend(question.map(|question| ("q".to_owned(), question)));
        self.expectations(turn);
        turn.retain(|key, value| {
            let is_own = shape_of(key).is_some();
            self.case.row.unread.extend((!is_own).then(|| (key.clone(), value.take())));
            is_own
        });
    }

    fn expectations(&mut self, fields: &mut Map<String, Value>) {
        let names = |list: &'static str| list.split_whitespace();
        let mut take = |name| take_among(fields, &[name]).map(|value| (name, value));
        let (assertions, prohibitions): (Vec<_>, Vec<_>) =
            (names(ASSERTIONS).filter_map(&mut take).collect(), names(PROHIBITIONS).filter_map(&mut take).collect());
        let is_placed = |key: &str| is_one_of(key, &Vec::from_iter(names(ASSERTIONS).chain(names(PROHIBITIONS))));
        fields.retain(|key, _| !is_placed(key));
        for (key, written) in assertions {
            for assertion in parted(written) {
                self.place(fields, key, assertion::meant(&assertion), assertion);
            }
        }
        for (key, written) in prohibitions {
            for prohibition in as_list(written) {
                let meant = prohibition.is_string().then(|| ("must_not_convey", json!([prohibition])));
                self.place(fields, key, meant, prohibition);
            }
        }
        let others: Vec<String> = fields.keys().filter(|key| is_foreign_expectation(key)).cloned().collect();
        for key in others {
            if let Some(value) = fields.shift_remove(&key).filter(|value| !is_blank(value)) {
                self.place(fields, &key, assertion::keyed(&key, &value), value);
            }
        }
        // Beside statements, the expected output only sums them up.
        if let Some(summary) = take_among(fields, &["expected_output"]) {
            if fields.get("must_convey").is_none_or(is_blank) && items(&summary).iter().all(Value::is_string) {
                fields.insert("must_convey".to_owned(), summary.clone());
            }
            fields.insert("expected_output".to_owned(), summary);
        }
    }

    /// Adds a check, or else keeps what was `written` under `key` as unchecked.
    fn place(&mut self, fields: &mut Map<String, Value>, key: &str, meant: Option<Meant>, written: Value) {
        if is_blank(&written) {
            return;
        }
        if let Some((check, value)) = meant.filter(|meant| self.is_usable(meant)) {
            // Two targets in one list would be alternatives.
            let adds_up =
                shape_of(check).is_some_and(Shape::is_list) && !["must_equal", "must_start_with"].contains(&check);
            match fields.get_mut(check) {
                None => return drop(fields.insert(check.to_owned(), value)),
                Some(own) if adds_up => return *own = [as_list(own.take()), as_list(value)].concat().into(),
                Some(_) => {}
            }
        }
        let name = match assertion::name(&written) {
            Some(name) => format!("{ASSERTION}{}", excerpt(name, 80)),
            None if names_an_expectation(key) => key.to_owned(),
            None => format!("{ASSERTION}{key}"),
        };
        self.unchecked.entry(name).or_default().push(written);
    }

    /// A pattern in another engine's syntax, say, must cost no more than its own assertion.
    fn is_usable(&self, (check, value): &Meant) -> bool {
        let fields = Map::from_iter([("q".to_owned(), "?".into()), ((*check).to_owned(), value.clone())]);
        let mut allowance = Allowance::default();
        let mut trial = Reading { undeclared_tools: self.reading.undeclared_tools, ..Reading::new(&mut allowance) };
        fixtures(Row { line: 0, fields, unread: Vec::new() }, &mut trial).is_ok()
    }
}

/// The assertions under one key. An object holds several if it is of tests, as in `{"contains": […], "not_contains":
/// […]}`, or of sentences by their names.
fn parted(written: Value) -> Vec<Value> {
    let is_sentence = |value: &Value| value.as_str().is_some_and(|text| text.trim().contains(' '));
    match written {
        Value::Object(parts)
            if !assertion::is_one(&parts)
                && parts.iter().any(|(key, value)| assertion::keyed(key, value).is_some()) =>
        {
            parts.into_iter().filter(|(_, value)| !is_blank(value)).map(|(key, value)| json!({key: value})).collect()
        }
        Value::Object(parts) if !assertion::is_one(&parts) && parts.values().all(is_sentence) => {
            parts.iter().filter_map(|(name, text)| Some(format!("{name}: {}", text.as_str()?).into())).collect()
        }
        other => as_list(other),
    }
}

/// A key that asks for something, and is neither one of viva's nor a slip of the pen for one.
fn is_foreign_expectation(key: &str) -> bool {
    let asks = |word: &String| {
        ["expect", "contain", "forbid", "assert"]
            .iter()
            .any(|stem| word.starts_with(stem) && !word.starts_with("container"))
            || ["must", "should", "required"].contains(&word.as_str())
    };
    let is_slip = || refuse_if_mistyped(key).is_err() && resembled_field(key).1 <= 2;
    shape_of(key).is_none()
        && !key.starts_with("tag_")
        && !is_one_of(key, &["expected_output"])
        && (words(key).iter().any(asks) || refuse_if_mistyped(key).is_err())
        && !is_slip()
}
