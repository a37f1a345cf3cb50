//! Fixtures in JSON Lines and in JSON.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::foreign::is_own;
use super::{LIST_KEYS, TRIGGER_KEYS, beside, listed_row};
use crate::suite::{Reading, Row, Size};
use crate::support::{Flaw, json, numbered_lines};

/// One case to a line, or else a JSON document under the wrong name.
/// If all are in viva's own keys, no row bears on another, and they go to `own` to be parsed one at a time.
pub fn lines<'a>(text: &'a str, reading: &mut Reading<'_>, own: &mut Vec<Unparsed<'a>>) -> Result<Vec<Row>, Flaw> {
    let is_whole = |(_, json): (usize, &str)| serde_json::from_str::<IgnoredAny>(json).is_ok();
    let opens_document = numbered_lines(text).next().is_some_and(|(_, json)| json == "{" || json.starts_with('['));
    let is_document = || serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok());
    if !numbered_lines(text).all(is_whole) && (opens_document || is_document()) {
        return document(text, reading);
    }
    let fix = r#"write each case as one JSON object on one line, such as {"q": "…"}"#;
    reading.allowance.file(Size::of_json(text))?;
    let mut written = Written::default();
    for (line, json) in numbered_lines(text) {
        let value = serde_json::from_str(json).map_err(|error| Flaw::json(&error, fix).on_line(line))?;
        written.add(value, |_| line, reading)?;
    }
    let is_plain = |case: &Unparsed<'_>| case.parse(fix).is_ok_and(|row| is_own(&row.fields));
    if reading.columns.is_empty() && written.wrappers.is_empty() && written.cases.iter().all(is_plain) {
        *own = std::mem::take(&mut written.cases);
    }
    written.rows(fix, reading)
}

/// A list of cases, an object around one, or cases one after another.
pub fn document(text: &str, reading: &mut Reading<'_>) -> Result<Vec<Row>, Flaw> {
    let fix = r#"write a JSON list of cases, such as [{"q": "…"}], and close each /* comment */"#;
    reading.allowance.file(Size::of_json(text))?;
    let mut written = Written::default();
    let (mut line, mut counted) = (1, 0);
    let mut line_of = |part: &RawValue| {
        let offset = part.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        line
    };
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        written.add(value.map_err(|error| Flaw::json(&error, fix))?, &mut line_of, reading)?;
    }
    written.rows(fix, reading)
}

/// The cases of a file, found and not yet parsed, so that they are counted first.
#[derive(Default)]
struct Written<'a> {
    cases: Vec<Unparsed<'a>>,
    /// Runs of those cases, and the members beside them.
    wrappers: Vec<(std::ops::Range<usize>, beside::Members)>,
}

pub struct Unparsed<'a> {
    line: usize,
    json: &'a RawValue,
    /// The key of its list.
    list: &'static str,
}

impl Unparsed<'_> {
    fn parse(&self, fix: &str) -> Result<Row, Flaw> {
        let value = serde_json::from_str(self.json.get()).map_err(|error| flaw_below(self.line, &error, fix))?;
        refuse_key_twice(self.line, self.json.get())?;
        listed_row(self.line, value, self.list)
    }

    /// Of one that [`lines`] has set apart.
    pub fn row(self) -> Row {
        Row { line: self.line, fields: json::parse_own(self.json.get().as_bytes()), unread: Vec::new() }
    }
}

impl<'a> Written<'a> {
    fn add(
        &mut self,
        value: &'a RawValue,
        mut line_of: impl FnMut(&RawValue) -> usize,
        reading: &mut Reading<'_>,
    ) -> Result<(), Flaw> {
        let line = line_of(value);
        let as_list = |value: &'a RawValue| {
            value.get().starts_with('[').then(|| serde_json::from_str::<Vec<&RawValue>>(value.get()).ok())?
        };
        let members: IndexMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
        let is_case = members.contains_key("q") || members.contains_key("turns");
        // A dataset's row may have a list of its own called `tests` or `examples`.
        let may_be_case = members.iter().any(|(key, value)| beside::asks(key) && !value.get().starts_with('{'));
        let holds_cases = |items: &Vec<&RawValue>| {
            let first =
                items.first().and_then(|item| serde_json::from_str::<IndexMap<String, IgnoredAny>>(item.get()).ok());
            first.is_some_and(|keys| {
                keys.keys().any(|key| key == "q" || key == "turns" || key == "prompt" || key == "query")
            })
        };
        let listed = |key: &'static str| {
            let items = as_list(members.get(key).filter(|_| !is_case)?)?;
            (!may_be_case || TRIGGER_KEYS.contains(&key) || holds_cases(&items)).then_some((key, items))
        };
        let mut lists: Vec<_> = match LIST_KEYS.into_iter().find_map(listed) {
            Some(list) => vec![list],
            None => TRIGGER_KEYS.into_iter().filter_map(listed).collect(),
        };
        lists.sort_by_key(|(key, _)| members.get_index_of(*key));
        if lists.is_empty() {
            lists.push(("", as_list(value).unwrap_or_else(|| vec![value])));
        }
        let (list, number) = (lists[0].0, lists.iter().map(|(_, cases)| cases.len()).sum());
        reading.allowance.cases(number)?;
        if !list.is_empty() {
            refuse_key_twice(line, value.get())?;
            let others = members.into_iter().filter(|(key, _)| lists.iter().all(|(list, _)| list != key));
            let others = others.map(|(key, json)| (key, serde_json::from_str(json.get()).unwrap_or(Value::Null)));
            let members = beside::Members { list, line, others: others.collect() };
            self.wrappers.push((self.cases.len()..self.cases.len() + number, members));
        }
        for (list, cases) in lists {
            self.cases.extend(cases.into_iter().map(|json| Unparsed { line: line_of(json), json, list }));
        }
        Ok(())
    }

    fn rows(self, fix: &str, reading: &mut Reading<'_>) -> Result<Vec<Row>, Flaw> {
        let mut rows: Vec<Row> = self.cases.iter().map(|case| case.parse(fix)).collect::<Result<_, _>>()?;
        for (run, members) in self.wrappers {
            members.account_for(&mut rows[run], reading)?;
        }
        Ok(rows)
    }
}

/// An error in JSON that begins on `line`.
fn flaw_below(line: usize, error: &serde_json::Error, fix: &str) -> Flaw {
    Flaw::json(error, fix).on_line(line + error.line().max(1) - 1)
}

pub fn refuse_key_twice(line: usize, json: &str) -> Result<(), Flaw> {
    let fix = |error: &serde_json::Error| if error.is_data() { "put all its values in one list" } else { "mend it" };
    serde_json::from_str::<NoKeyTwice>(json).map(drop).map_err(|error| flaw_below(line, &error, fix(&error)))
}

/// JSON parsers keep the last of two equal keys, which would drop a check in silence.
struct NoKeyTwice;

impl<'de> Deserialize<'de> for NoKeyTwice {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E>(self, _: $kind) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for NoKeyTwice {
    type Value = Self;

    accept!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut seen = std::collections::HashSet::new();
        while let Some((key, Self)) = members.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!("the key `{key}` is given twice")));
            }
        }
        Ok(self)
    }
}
