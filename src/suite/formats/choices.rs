//! Multiple choice: shown with letters, and graded on the letter that the answer ends with.

use serde_json::{Map, Value};

use super::foreign::{as_text, items, key_among};
use crate::grade::{MustChoose, mistyped};
use crate::support::{Flaw, composed};

const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// An answer may repeat a choice after its letter, if the choice is no longer than this.
const REPEATED: usize = 200;

#[derive(Debug)]
struct Choice {
    /// What the dataset calls it, which is its letter unless it says otherwise.
    label: String,
    text: String,
}

/// From 1 to 26 choices.
#[derive(Debug)]
pub struct Choices(Vec<Choice>);

/// The ways in which a target may name a choice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Naming {
    Letter,
    Text,
    FromZero,
    FromOne,
}

impl Naming {
    pub const ALL: [Self; 4] = [Self::Letter, Self::Text, Self::FromZero, Self::FromOne];

    /// The key by which `--column` asks for it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Letter => "choice_letter",
            Self::Text => "choice_text",
            Self::FromZero => "choice_from_0",
            Self::FromOne => "choice_from_1",
        }
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::Letter => "the right choice's letter",
            Self::Text => "the right choice's text",
            Self::FromZero => "the right choice's position from 0",
            Self::FromOne => "the right choice's position from 1",
        }
    }
}

/// The keys that hold a row's choices: one for all, or else the columns A, B, C and so on.
pub fn keys(fields: &Map<String, Value>) -> Vec<String> {
    if let Some(key) = key_among(fields, &["choices", "options"]) {
        return vec![key.clone()];
    }
    let lettered =
        |letter| key_among(fields, &[letter, &format!("option{letter}"), &format!("choice{letter}")]).cloned();
    let columns: Vec<String> = (0..LETTERS.len()).map(letter).map_while(lettered).collect();
    if columns.len() > 1 { columns } else { Vec::new() }
}

fn letter(position: usize) -> &'static str {
    LETTERS.get(position..=position).unwrap_or_default()
}

impl Choices {
    pub fn of(fields: &Map<String, Value>) -> Result<Option<Self>, Flaw> {
        let written = match &keys(fields)[..] {
            [] => return Ok(None),
            [key] => fields[key].clone(),
            columns => columns.iter().map(|key| fields[key].clone()).collect(),
        };
        let fix = r#"write a list of up to 26 texts, such as ["red", "green"]"#;
        let choices = labelled(&written).filter(|choices| (1..=LETTERS.len()).contains(&choices.len()));
        choices
            .map(|choices| Some(Self(choices)))
            .ok_or_else(|| mistyped("choices", &written, "a list of choices", fix))
    }

    /// The positions that `target` names, in order. `None`: it is not written that way.
    pub fn named_by(&self, target: &Value, naming: Naming) -> Option<Vec<usize>> {
        let only = |is_it: &dyn Fn(&Choice) -> bool| {
            let mut found = self.0.iter().enumerate().filter(|(_, choice)| is_it(choice));
            found.next().filter(|_| found.next().is_none()).map(|(position, _)| position)
        };
        let one = |name: &str| match naming {
            Naming::Letter => {
                only(&|choice| choice.label.eq_ignore_ascii_case(name.trim_matches(['(', ')', '.', ' '])))
            }
            Naming::Text => only(&|choice| composed(&choice.text) == composed(name)),
            Naming::FromZero => name.parse().ok(),
            Naming::FromOne => name.parse::<usize>().ok()?.checked_sub(1),
        };
        let (target, mut positions) = (as_text(target.clone()), Vec::new());
        for name in items(&target) {
            let name = name.as_str()?.trim();
            match one(name) {
                Some(position) => positions.push(position),
                // Several letters, as in `AC` or `A, C`.
                None if naming == Naming::Letter && !name.contains(char::is_lowercase) => {
                    let letters = name.chars().filter(|c| !matches!(c, ',' | ' '));
                    positions.extend(
                        letters
                            .map(|c| one(&c.to_string()).filter(|_| c.is_alphabetic()))
                            .collect::<Option<Vec<_>>>()?,
                    );
                }
                None => return None,
            }
        }
        positions.sort_unstable();
        positions.dedup();
        positions.last().is_some_and(|&last| last < self.0.len()).then_some(positions)
    }

    /// What follows the question.
    pub fn shown(&self) -> String {
        let line = |(position, choice): (usize, &Choice)| format!("\n{}) {}", letter(position), choice.text);
        self.0.iter().enumerate().map(line).fold("\n".to_owned(), |shown, line| shown + &line)
    }

    pub fn check(&self, right: &[usize]) -> MustChoose {
        let text = match right {
            [only] => Some(self.0[*only].text.clone()).filter(|text| text.len() <= REPEATED),
            _ => None,
        };
        MustChoose::of(right.iter().map(|&position| letter(position).to_owned()).collect(), text)
    }
}

/// What the candidate is told to do. `several`: some question of the dataset has more than one right choice.
pub fn instruction(several: bool) -> &'static str {
    match several {
        false => "\n\nEnd with a line \"ANSWER: X\", where X is the letter of your choice.",
        true => "\n\nEnd with a line \"ANSWER: X\", where X is the letters of all right choices, in order.",
    }
}

fn labelled(written: &Value) -> Option<Vec<Choice>> {
    let text = |value: &Value| as_text(value.clone()).as_str().map(|text| text.trim().to_owned());
    let choice = |(position, label, value): (usize, &Value, &Value)| {
        Some(Choice { label: text(label).unwrap_or_else(|| letter(position).to_owned()), text: text(value)? })
    };
    match written {
        // Data frames write a list in single quotes, which is YAML.
        Value::String(cell) if cell.trim_start().starts_with(['[', '{']) => {
            let parsed =
                serde_json::from_str(cell).or_else(|_| serde_saphyr::from_str::<Vec<String>>(cell).map(Value::from));
            labelled(&parsed.ok()?)
        }
        Value::String(cell) => {
            let separator =
                ['\n', '|', ','].into_iter().find(|&separator| cell.trim().contains(separator)).unwrap_or(' ');
            labelled(&cell.split(separator).filter(|choice| !choice.trim().is_empty()).collect())
        }
        Value::Array(all) => {
            let parts = all.iter().enumerate().map(|(at, one)| (at, &one["label"], one.get("text").unwrap_or(one)));
            parts.map(choice).collect()
        }
        Value::Object(_) if let Value::Array(texts) = &written["text"] => {
            texts.iter().enumerate().map(|(at, one)| choice((at, &written["label"][at], one))).collect()
        }
        Value::Object(by_label) => {
            by_label.iter().map(|(label, one)| Some(Choice { label: label.clone(), text: text(one)? })).collect()
        }
        _ => None,
    }
}
