//! Datasets: a question and a target. None says how it is scored, so viva takes a way that passes no wrong answer.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::choices::{self, Choices, Naming};
use super::foreign::{Adapted, QUESTION_KEYS, TARGET_KEYS, as_text, is_blank, items, key_among, take_among};
use crate::grade::{Check, Checks, names_an_expectation};
use crate::suite::{Reading, Row, shape_of};
use crate::support::{Flaw, listed, shell_word};

/// A target of more characters is prose, which no answer would repeat.
const LONGEST_LITERAL: usize = 80;

/// How the rows of one file are scored.
#[derive(Debug)]
pub struct Dataset {
    /// The file has checks of its own, so a target is not viva's to place.
    has_checks: bool,
    is_mapped: bool,
    is_prose: bool,
    /// `None`: the targets can be read in two ways, or in none.
    naming: Option<Naming>,
    has_several_right: bool,
}

fn has_check(fields: &Map<String, Value>) -> bool {
    static CHECKS: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        let names = Checks::fields().into_iter().map(|field| field.name);
        names.filter(|name| !["ignore_case", "whole_word"].contains(name)).collect()
    });
    fields.keys().any(|key| CHECKS.contains(&key.as_str()))
}

/// The key of a row's target, and how it names a choice if `--column` has said so.
fn target(fields: &Map<String, Value>) -> Option<(&str, Option<Naming>)> {
    let named = Naming::ALL.into_iter().find(|naming| fields.contains_key(naming.key()));
    named.map(|naming| (naming.key(), named)).or_else(|| Some((key_among(fields, &TARGET_KEYS)?.as_str(), None)))
}

impl Dataset {
    /// Decides for the whole of `rows`, and says what it decided.
    pub fn of(rows: &[&Row], reading: &mut Reading<'_>) -> Self {
        let is_mapped = !reading.columns.is_empty();
        let has_checks = rows.iter().any(|row| has_check(&row.fields));
        let mut dataset = Self { has_checks, is_mapped, is_prose: false, naming: None, has_several_right: false };
        let (mut open, mut closed) = (Vec::new(), Vec::new());
        for row in rows {
            let Some((key, told)) = dataset.target(&row.fields) else { continue };
            match Choices::of(&row.fields) {
                Ok(Some(choices)) => closed.push(Closed { row, key, told, choices }),
                _ => open.push((row.line, key, &row.fields[key])),
            }
        }
        let is_long = |text: &Value| text.as_str().is_some_and(|text| text.chars().count() > LONGEST_LITERAL);
        dataset.is_prose =
            2 * open.iter().filter(|(.., target)| items(target).iter().any(is_long)).count() > open.len();
        if let Some(&(line, key, _)) = open.first() {
            let (taken, other) = match dataset.is_prose {
                true => ("`must_convey`, for a judge, since it is prose", "must_equal"),
                false => ("`must_equal`, so the answer must be that and no more", "must_convey"),
            };
            let source = shell_word(reading.columns.source_of(key));
            let others = format!("--column {other}={source}, or the same with must_start_with or must_mention");
            reading.notes.add(
                line,
                format!("read as a dataset, and {source} is checked with {taken}; for another way, give {others}"),
            );
        }
        dataset.choose_naming(&closed, reading);
        dataset.name_the_rest(rows, reading);
        dataset
    }

    fn target<'a>(&self, fields: &'a Map<String, Value>) -> Option<(&'a str, Option<Naming>)> {
        let is_asked_for = |key: &str| self.is_mapped && (key == "target" || key.starts_with("choice_"));
        target(fields).filter(|(key, _)| !self.has_checks || is_asked_for(key) && !has_check_of_text(fields))
    }

    /// The way that fits most rows. Letters win a tie with positions; other ways that tie must agree.
    fn choose_naming(&mut self, closed: &[Closed<'_>], reading: &mut Reading<'_>) {
        let Some(first) = closed.first() else { return };
        let read = |naming| closed.iter().map(move |one| one.choices.named_by(&one.row.fields[one.key], naming));
        let fits = Naming::ALL.map(|naming| (naming, read(naming).flatten().count()));
        let most = fits.iter().map(|&(_, rows)| rows).max().unwrap_or_default();
        let best: Vec<Naming> =
            fits.iter().filter(|&&(_, rows)| rows == most && most > 0).map(|&(naming, _)| naming).collect();
        let is_clear = |&naming: &Naming| {
            let mut rivals = best.iter().filter(|&&other| naming != Naming::Letter || other == Naming::Text);
            rivals.all(|&other| read(other).eq(read(naming)))
        };
        self.naming = first.told.or(best.first().copied().filter(is_clear));
        let (line, source) = (first.row.line, shell_word(reading.columns.source_of(first.key)));
        match self.naming {
            Some(naming) => {
                self.has_several_right = read(naming).flatten().any(|right| right.len() > 1);
                let graded = "an answer must end with `ANSWER:` and that letter, or be the letter alone";
                reading
                    .notes
                    .add(line, format!("read as multiple choice, with {source} as {}; {graded}", naming.described()));
            }
            None if best.is_empty() => reading.warnings.add(line, format!("{source} names none of the choices")),
            None => {
                let ways =
                    best.iter().map(|naming| format!("{} (--column {}={source})", naming.described(), naming.key()));
                reading.warnings.add(line, format!("{source} may be {}; say which", Vec::from_iter(ways).join(" or ")));
            }
        }
    }

    /// A column that is not sent may be a passage that the question needs.
    fn name_the_rest(&self, rows: &[&Row], reading: &mut Reading<'_>) {
        let Some(first) = rows.first().filter(|_| !self.has_checks || self.is_mapped) else { return };
        let mut rest = IndexSet::new();
        for Row { fields, .. } in rows {
            let question = key_among(fields, &QUESTION_KEYS).map(String::as_str);
            let (target, shown) = (self.target(fields).map(|(key, _)| key), self.choice_keys(fields));
            let is_placed = |key: &str| [question, target].contains(&Some(key)) || shown.iter().any(|one| one == key);
            let is_idle = |key: &&String| shape_of(key).is_none() && *key != "id" && !key.starts_with("tag_");
            rest.extend(fields.keys().filter(is_idle).filter(|key| !is_placed(key)));
        }
        if let Some(example) = rest.iter().find(|key| names_an_expectation(key)).or(rest.first()) {
            let key = if names_an_expectation(example) { "must_convey" } else { "system" };
            let names = listed(rest.iter().map(|key| format!("`{key}`")));
            let fix = format!("to use one, give --column KEY=NAME, as in --column {key}={}", shell_word(example));
            reading.notes.add(first.line, format!("kept as tags, and neither sent nor checked: {names}; {fix}"));
        }
    }

    /// In a table of viva's own, a column of this name is only a tag.
    fn choice_keys(&self, fields: &Map<String, Value>) -> Vec<String> {
        if self.is_mapped || self.target(fields).is_some() { choices::keys(fields) } else { Vec::new() }
    }

    pub fn adapt(&self, row: Row) -> Result<Adapted, Flaw> {
        let mut case = Adapted::of(row);
        let fields = &mut case.row.fields;
        let (target, keys) = (self.target(fields).map(|(key, _)| key.to_owned()), self.choice_keys(fields));
        let choices = if keys.is_empty() { None } else { Choices::of(fields)? };
        fields.retain(|key, _| !keys.contains(key));
        let mut after = choices.as_ref().map(Choices::shown).unwrap_or_default();
        if let Some(key) = target {
            let written = as_text(fields[&key].clone());
            let right =
                choices.as_ref().and_then(|choices| Some(choices.check(&choices.named_by(&written, self.naming?)?)));
            if let Some(right) = right {
                after += choices::instruction(self.has_several_right);
                fields.shift_remove(&key);
                case.choice = Some(right);
            } else if key.starts_with("choice_") {
                // Under this name it leaves the case unchecked.
                case.row.unread.extend(fields.shift_remove(&key).map(|value| ("target".to_owned(), value)));
            } else if let Some((check, value)) = self.check_of(&written).filter(|_| choices.is_none()) {
                fields.shift_remove(&key);
                fields.insert(check.to_owned(), value);
            }
        }
        fields.retain(|key, value| !(value.is_null() && key == "files"));
        if let Some(difficulty) = fields.get_mut("difficulty") {
            *difficulty = as_text(difficulty.take());
        }
        if fields.get("files").is_some_and(Value::is_object)
            || (!self.has_checks && key_among(fields, &["sandbox", "setup"]).is_some() && fields.contains_key("input"))
        {
            fields.shift_remove("files");
            case.skipped = Some("it needs a sandbox, with files or a setup script".to_owned());
        }
        if let Some(input) = take_among(&mut case.row.fields, &QUESTION_KEYS) {
            case.ask(input);
        }
        if let Some(Value::String(question)) = case.row.fields.get_mut("q") {
            question.push_str(&after);
        }
        Ok(case)
    }

    fn check_of(&self, target: &Value) -> Option<(&'static str, Value)> {
        let texts: Vec<&str> =
            items(target).iter().filter(|one| !is_blank(one)).map(Value::as_str).collect::<Option<_>>()?;
        Some(if self.is_prose {
            ("must_convey", Value::Array(vec![texts.into()]))
        } else {
            ("must_equal", texts.into())
        })
    }
}

/// A check that a target would replace.
fn has_check_of_text(fields: &Map<String, Value>) -> bool {
    ["must_equal", "must_convey", "must_match"].iter().any(|key| fields.contains_key(*key))
}

/// A row with choices and a target.
struct Closed<'a> {
    row: &'a Row,
    key: &'a str,
    told: Option<Naming>,
    choices: Choices,
}
