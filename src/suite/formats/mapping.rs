//! Giving rows the keys that `--column` asks for.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::choices::Naming;
use super::foreign::{QUESTION_KEYS, TARGET_KEYS, as_text, is_blank, is_one_of, is_same_name};
use super::table;
use crate::grade::{Shape, as_list};
use crate::suite::{Column, Columns, Row, resembled_field, shape_of};
use crate::support::{Error, Flaw, listed};

/// Refuses a key that would check nothing.
pub fn check_keys(columns: &Columns) -> Result<(), Error> {
    let is_known = |key: &str| {
        shape_of(key).is_some()
            || ["target", "choices", "id"].contains(&key)
            || key.starts_with("tag_")
            || Naming::ALL.iter().any(|naming| naming.key() == key)
    };
    let Some(Column { key, .. }) = columns.0.iter().find(|column| !is_known(&column.key)) else { return Ok(()) };
    Err(Error::usage(
        format!(
            "--column names `{key}`, which is not a key that viva knows; did you mean `{}`?",
            resembled_field(key).0
        ),
        "before the =, write a fixture's key, `target`, `choices`, or `tag_…`; after it, the file's name for the column",
    ))
}

/// `name` is a key, or a path such as `answers.text`.
fn value_of<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    let spelled = || fields.iter().find(|(key, _)| is_same_name(key, name)).map(|(_, value)| value);
    let inner = || name.split_once('.').and_then(|(outer, rest)| value_of(value_of(fields, outer)?.as_object()?, rest));
    fields.get(name).or_else(spelled).or_else(inner)
}

/// The columns that no row has.
pub fn absent<'a>(columns: &'a Columns, rows: &[Row]) -> Vec<&'a Column> {
    columns.0.iter().filter(|column| rows.iter().all(|row| value_of(&row.fields, &column.name).is_none())).collect()
}

pub fn keys_of(rows: &[Row]) -> String {
    let keys: IndexSet<&String> = rows.iter().flat_map(|row| row.fields.keys()).collect();
    listed(keys.into_iter().map(|key| format!("`{key}`")))
}

pub fn apply(columns: &Columns, fields: &mut Map<String, Value>, is_table: bool) -> Result<(), Flaw> {
    let mut mapped: IndexMap<&str, Vec<Value>> = IndexMap::new();
    let own_question = Column { key: "q".to_owned(), name: "q".to_owned() };
    let keeps_question =
        fields.contains_key("q") && columns.0.iter().all(|column| column.key != "q" && column.name != "q");
    let all = || columns.0.iter().chain(keeps_question.then_some(&own_question));
    for Column { key, name } in all() {
        let value = value_of(fields, name).filter(|value| !is_blank(value)).cloned();
        let read = |value| read_as(key, value, is_one_of(name, &TARGET_KEYS), is_table);
        // An empty choice keeps its place, or the letters after it would move.
        mapped.entry(key).or_default().extend(value.map(read).transpose()?.or((key == "choices").then(|| "".into())));
    }
    fields.retain(|key, _| !all().any(|column| is_same_name(key, &column.name)));
    for (key, mut values) in mapped {
        while values.pop_if(|last| is_blank(last)).is_some() {}
        if key == "q" {
            // The question goes where a dataset has it, and the others that might be taken for it step aside.
            let displaced = |key: &String| key == "q" || is_one_of(key, &QUESTION_KEYS);
            *fields = std::mem::take(fields)
                .into_iter()
                .map(|(key, value)| (if displaced(&key) { format!("tag_{key}") } else { key }, value))
                .collect();
        }
        let is_list = shape_of(key).is_some_and(Shape::is_list);
        let own = fields.shift_remove(key).filter(|own| !is_blank(own));
        let value = match (values.len(), own) {
            (0, own) => own,
            (_, own) if is_list => Some(own.into_iter().chain(values).flat_map(as_list).collect()),
            (_, Some(_)) => {
                return Err(Flaw::new(
                    format!("has `{key}`, and --column gives it too"),
                    format!("move its own aside with --column tag_{key}={key}"),
                ));
            }
            (1, None) => values.pop(),
            (_, None) if ["q", "system"].contains(&key) && values.iter().all(Value::is_string) => {
                Some(values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n").into())
            }
            (_, None) => Some(values.into()),
        };
        fields.extend(value.map(|value| (if key == "q" { QUESTION_KEYS[0] } else { key }.to_owned(), value)));
    }
    // The target `A` must not be met by `Although`.
    let seeks_target = |column: &Column| {
        ["must_start_with", "must_mention"].contains(&column.key.as_str()) && is_one_of(&column.name, &TARGET_KEYS)
    };
    if columns.0.iter().any(seeks_target) && !fields.contains_key("must_not_contain") {
        fields.entry("whole_word").or_insert(true.into());
    }
    Ok(())
}

/// A value as `key` takes it. A target is one text, or a list of alternatives; any other cell is read as it would be
/// under the header `key`.
fn read_as(key: &str, value: Value, is_target: bool, is_table: bool) -> Result<Value, Flaw> {
    let shape = shape_of(key);
    let takes_text = matches!(
        shape,
        Some(Shape::Text | Shape::Prose | Shape::Texts | Shape::Terms | Shape::Statements | Shape::Patterns)
    );
    Ok(match value {
        Value::String(cell)
            if is_table && !is_target && (shape != Some(Shape::Statements) || cell.starts_with("[\"")) =>
        {
            table::value(key, &cell)?
        }
        Value::Array(_) if is_target && takes_text => json!([as_text(value)]),
        other if takes_text => as_text(other),
        other => other,
    })
}
