//! A table's headers, as a spreadsheet's user words them, against the variables that the templates use.

use std::collections::BTreeSet;

use serde_json::Value;

use super::files::Files;
use super::sheet::Cells;
use crate::suite::fixture::template::{names_in, root};
use crate::suite::formats::foreign::is_same_name;
use crate::support::excerpt;

pub fn add_names(template: &str, used: &mut BTreeSet<String>) {
    used.extend(names_in(template).iter().map(|name| root(name).to_owned()));
}

/// [`add_names`], for every text in `value`.
pub fn add_all_names(value: &Value, used: &mut BTreeSet<String>) {
    match value {
        Value::String(template) => add_names(template, used),
        Value::Array(items) => items.iter().for_each(|item| add_all_names(item, used)),
        Value::Object(members) => members.values().for_each(|member| add_all_names(member, used)),
        _ => {}
    }
}

/// Gives a column that no template uses the name of the variable that it spells otherwise, as `Home Town` does
/// `home_town`. A table that fills its variables as it stands is not changed.
pub fn fit(rows: &mut [Cells], files: &mut Files<'_, '_>) {
    rows.iter().flat_map(|(_, cells)| cells).for_each(|(_, cell)| add_names(cell, &mut files.used));
    let Some((_, first)) = rows.first() else { return };
    let columns: Vec<String> = first.iter().map(|(name, _)| name.clone()).collect();
    let mut unfilled = &files.used - &BTreeSet::from_iter(columns.iter().cloned());
    for (position, column) in columns.iter().enumerate() {
        if column.starts_with("__") || files.used.contains(column) {
            continue;
        }
        let shown = excerpt(column, 60);
        if let Some(name) = unfilled.extract_if(.., |name| is_same_name(name, column)).next() {
            files.note(format!("the column `{shown}` fills `{name}`, which promptfoo would leave empty"));
            rows.iter_mut().for_each(|(_, cells)| cells[position].0.clone_from(&name));
        } else if is_same_name(column.trim_end_matches(|c: char| c.is_ascii_digit()), "expected") {
            files.warn(format!(
                "the column `{shown}` is a variable that no template uses; to check it, head it `__expected`"
            ));
        }
    }
}
