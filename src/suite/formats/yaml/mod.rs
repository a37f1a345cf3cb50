//! Fixtures in YAML.

mod outline;
mod pasted;

use std::collections::HashSet;

use serde_json::{Map, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Spanned};

use super::{LIST_KEYS, beside, listed_row};
use crate::grade::{Shape, as_list};
use crate::suite::{Reading, Row, Size, shape_of};
use crate::support::{FILE, Flaw, MIB, YAML_NODES, wording};
use outline::Outline;
pub use outline::Root;

const DEEPEST: usize = 64;

/// Each document is a list of cases, a mapping around one, or one case.
pub fn document(text: &str, reading: &mut Reading<'_>) -> Result<Vec<Row>, Flaw> {
    let text = &*pasted::with_plain_spaces(text);
    let documents = read(text)?;
    let Outline { roots, blocks, cut_lines, respelt } = Outline::of(text);
    if let Some((line, number)) = respelt {
        let problem = format!("`{}` is read as a number, and so not as it is spelt", wording::excerpt(&number, 40));
        reading.warnings.add(line, format!("{problem}; put quotes around each such number that is meant as text"));
    }
    for line in cut_lines {
        reading.notes.add(line, "` #` begins a comment; put quotes around the text if it belongs to it");
    }
    let (mut rows, mut roots) = (Vec::new(), roots.into_iter());
    for Spanned { mut value, referenced, .. } in documents {
        let (line, root) = (referenced.line() as usize, roots.next().unwrap_or_default());
        reading.allowance.file(Size::of(&value))?;
        let is_case = value.get("q").is_some() || value.get("turns").is_some();
        let list = LIST_KEYS.into_iter().find(|key| !is_case && value[key].is_array());
        let cases = list.and_then(|list| value.as_object_mut()?.shift_remove(list)).unwrap_or_else(|| value.take());
        let (cases, first) = (as_list(cases), rows.len());
        reading.allowance.cases(cases.len())?;
        let lines = root.item_lines.get(list.unwrap_or_default()).map_or(&[][..], Vec::as_slice);
        for (position, case) in cases.into_iter().enumerate() {
            let mut row = listed_row(lines.get(position).copied().unwrap_or(line), case, list.unwrap_or_default())?;
            unblock(&mut row.fields, &blocks).map_err(|flaw| flaw.on_line(row.line))?;
            rows.push(row);
        }
        if let (Some(list), Value::Object(mut others)) = (list, value) {
            others.retain(|key, _| !root.aliased_keys.contains(key));
            beside::Members { list, line, others }.account_for(&mut rows[first..], reading)?;
        }
    }
    Ok(rows)
}

/// A file of one document, of any shape, with its lines.
pub fn single(text: &str) -> Result<(Value, Root), Flaw> {
    let text = &*pasted::with_plain_spaces(text);
    let mut documents = read(text)?.into_iter();
    let (first, second) = (documents.next(), documents.next());
    if let Some(second) = second {
        let flaw = Flaw::new("has a second YAML document", "remove the `---` between them, or give each a file");
        return Err(flaw.on_line(second.referenced.line() as usize));
    }
    Ok((first.map_or(Value::Null, |first| first.value), Outline::of(text).roots.pop().unwrap_or_default()))
}

/// Takes the final line break from the terms, patterns and names that were written as `|` or `>` blocks.
fn unblock(fields: &mut Map<String, Value>, blocks: &HashSet<String>) -> Result<(), Flaw> {
    for (key, value) in fields {
        match shape_of(key) {
            Some(Shape::Turns) => {
                let turns = match value {
                    Value::Array(turns) => turns.as_mut_slice(),
                    turn => std::slice::from_mut(turn),
                };
                turns.iter_mut().filter_map(Value::as_object_mut).try_for_each(|turn| unblock(turn, blocks))?;
            }
            Some(Shape::Terms | Shape::Texts | Shape::Patterns) => trim(key, value, blocks)?,
            _ => {}
        }
    }
    Ok(())
}

fn trim(key: &str, value: &mut Value, blocks: &HashSet<String>) -> Result<(), Flaw> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| trim(key, item, blocks)),
        Value::Object(members) => members.values_mut().try_for_each(|item| trim(key, item, blocks)),
        Value::String(text) if blocks.contains(text) && !ignores_space(text) => {
            *text = text.trim().to_owned();
            if key.starts_with("must_not_") && text.contains('\n') {
                let fix = r#"write a list, with `- ` before each; or, for one text with line breaks, "one\nother""#;
                return Err(Flaw::new(
                    format!("`{key}` holds a block of several lines, which would be sought as one"),
                    fix,
                ));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Whether a pattern begins with the flag `x`.
fn ignores_space(pattern: &str) -> bool {
    pattern
        .strip_prefix("(?")
        .is_some_and(|flags| flags.chars().take_while(char::is_ascii_alphabetic).any(|c| c == 'x'))
}

fn read(text: &str) -> Result<Vec<Spanned<Value>>, Flaw> {
    // Strict booleans keep `no` and `on` as the words that they are.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: YAML_NODES,
            max_events: 2 * YAML_NODES,
            max_documents: YAML_NODES,
            max_aliases: YAML_NODES,
            max_anchors: YAML_NODES,
            max_merge_keys: YAML_NODES,
            max_depth: DEEPEST,
            max_total_scalar_bytes: FILE,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let (flaw, line) = (flaw(&error), error.location().map(|location| location.line() as usize));
        Flaw { line, fix: line.and_then(|line| pasted::fix_near(text, line)).unwrap_or(flaw.fix), ..flaw }
    })
}

fn flaw(error: &Error) -> Flaw {
    let split = "split it, or save it as JSON Lines";
    let aliases = || {
        Flaw::new(
            "has anchors and aliases that expand past the limit for YAML",
            "use fewer aliases inside what others repeat",
        )
    };
    match (error.budget_breach(), error.original_error()) {
        (Some(BudgetBreach::Depth { .. }), _) => {
            Flaw::new(format!("nests deeper than the limit of {DEEPEST} levels"), "flatten it")
        }
        (Some(BudgetBreach::ScalarBytes { .. }), _) => Flaw::new(
            format!("has more than the limit of {} MiB of text, with its aliases expanded", FILE / MIB),
            split,
        ),
        (Some(BudgetBreach::RecordedAnchorEvents { .. } | BudgetBreach::RecordedAnchorBytes { .. }), _) => aliases(),
        (Some(_), _) => Flaw::new(format!("has more than the limit of {YAML_NODES} YAML nodes"), split),
        (
            _,
            Error::AliasReplayLimitExceeded { .. }
            | Error::AliasExpansionLimitExceeded { .. }
            | Error::AliasReplayStackDepthExceeded { .. },
        ) => aliases(),
        _ => {
            let problem = wording::excerpt(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter), 300);
            let fix = if problem.contains("escape") {
                "put single quotes around text that has backslashes, or double each backslash"
            } else {
                "indent it with spaces, and each item of a list alike; put quotes around text that holds `: ` or `#`"
            };
            Flaw::new(problem, fix)
        }
    }
}
