//! Tests in CSV: the columns are variables, but for those that begin with `__`.

use csv::StringRecord;
use serde_json::{Map, Value, json};

use crate::suite::formats::table::{as_written, records};
use crate::support::Flaw;

/// How far down a header is looked for, below titles and empty rows.
const HEADER_WITHIN: usize = 50;

const EXPECTED: &str = "__expected";

/// The types that a cell may begin with. Any other cell is the answer itself.
const TYPES: &str = "agent-rubric answer-relevance bleu classifier contains contains-all contains-any contains-html \
    contains-json contains-sql contains-xml context-faithfulness context-recall context-relevance conversation-relevance \
    cost equals factuality finish-reason g-eval gleu guardrails icontains icontains-all icontains-any is-html is-json \
    is-refusal is-sql is-xml javascript \
    latency levenshtein llm-rubric meteor model-graded-closedqa model-graded-factuality moderation perplexity \
    perplexity-score pi python regex rouge-n ruby search-rubric similar skill-used starts-with tool-call-f1 \
    trace-error-spans trace-span-count trace-span-duration trajectory webhook word-count";

/// A row's line, and its cells, each with the name of its column.
pub type Cells = (usize, Vec<(String, String)>);

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The delimiter and the position of the header: the first row with an expectation's column, or else with several cells.
fn layout(text: &str) -> (u8, usize) {
    let under = |delimiter| {
        let first: Vec<StringRecord> =
            records(text, delimiter).take(HEADER_WITHIN).map(|(_, record, _)| record).collect();
        let expects =
            |record: &StringRecord| record.iter().any(|cell| cell.trim().to_lowercase().starts_with(EXPECTED));
        let is_table = 2 * first.iter().filter(|record| record.len() > 1).count() > first.len();
        let marked = first.iter().position(expects);
        let header = marked.or(first.iter().position(|record| filled(record) > usize::from(is_table))).unwrap_or(0);
        ((marked.is_some(), first.get(header).map_or(0, filled)), (delimiter, header))
    };
    [b'|', b';', b'\t', b',']
        .map(under)
        .into_iter()
        .max_by_key(|(rank, _)| *rank)
        .map_or((b',', 0), |(_, layout)| layout)
}

pub fn rows(text: &str) -> Result<Vec<Cells>, Flaw> {
    let (delimiter, header) = layout(text);
    let mut records = records(text, delimiter).skip(header).filter(|(_, record, _)| filled(record) > 0);
    let Some((_, header, _)) = records.next() else { return Ok(Vec::new()) };
    let names: Vec<&str> = header.iter().map(|name| name.trim().trim_matches('"')).collect();
    // Where the header has a space after each delimiter, that space is no part of a value either.
    let is_spaced = header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' '));
    let row = |(line, record, raw): (usize, StringRecord, &str)| {
        let record = as_written(record, raw, delimiter).map_err(|flaw| flaw.on_line(line))?;
        if let Some(cell) = record.iter().skip(names.len()).find(|cell| !cell.trim().is_empty()) {
            let fix = "name the column, or put quotes around a cell that holds the delimiter";
            return Err(Flaw::new(format!("the cell `{cell}` has no header"), fix).on_line(line));
        }
        let cells = names.iter().zip(record.iter().chain(std::iter::repeat(""))).filter(|(name, _)| !name.is_empty());
        let value = |cell: &str| {
            let is_padding = |_: &&str| is_spaced && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            cell.strip_prefix(' ').filter(is_padding).unwrap_or(cell).to_owned()
        };
        Ok((line, cells.map(|(name, cell)| ((*name).to_owned(), value(cell))).collect()))
    };
    records.filter(|(_, record, raw)| *record != header && raw.trim() != "```").map(row).collect()
}

/// A row as the test that YAML would give.
pub fn test(cells: Vec<(String, String)>) -> Result<Value, Flaw> {
    let (mut test, mut assertions, mut thresholds) = (json!({"vars": {}}), Vec::new(), Vec::new());
    for (column, cell) in cells {
        let (name, trimmed) = (column.to_lowercase(), cell.trim());
        let number = || {
            let number = trimmed.parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| Flaw::new(format!("`{column}` holds `{trimmed}`"), "write a number, such as 0.5"))
        };
        match name.strip_prefix("__") {
            Some(_) if trimmed.is_empty() => {}
            Some(_) if name.starts_with(EXPECTED) => assertions.push(assertion(trimmed)),
            Some(key @ ("prefix" | "suffix")) => test["options"][key] = cell.into(),
            Some("description") => test["description"] = cell.into(),
            Some("provideroutput") => test["providerOutput"] = cell.into(),
            Some("threshold") => test["threshold"] = number()?.into(),
            Some("metric" | "metadata") => {}
            Some(key) if key.starts_with("metadata:") => {
                let key = column.split_once(':').unwrap_or_default().1;
                match key.strip_suffix("[]") {
                    Some(key) => test["metadata"][key] = items(&cell),
                    None => test["metadata"][key] = cell.into(),
                }
            }
            Some(key)
                if let Some(place) =
                    key.strip_prefix("config:__expected").and_then(|key| key.strip_suffix(":threshold")) =>
            {
                thresholds.push((place.parse().unwrap_or(1_usize).saturating_sub(1), number()?));
            }
            _ => test["vars"][column] = cell.into(),
        }
    }
    for (place, threshold) in thresholds {
        assertions.get_mut(place).into_iter().for_each(|assertion| assertion["threshold"] = threshold.into());
    }
    test["assert"] = assertions.into();
    Ok(test)
}

/// Items part at commas, but not at `\,`.
fn items(cell: &str) -> Value {
    cell.replace("\\,", "\0").split(',').map(|item| item.trim().replace('\0', ",")).collect()
}

/// `type: value`, `type(threshold): value`, or the answer itself.
fn assertion(cell: &str) -> Value {
    let (head, value) = cell.split_once(':').map_or((cell, None), |(head, value)| (head, Some(value.trim())));
    let with_threshold = head.strip_suffix(')').and_then(|head| head.split_once('('));
    let with_threshold = with_threshold.and_then(|(kind, number)| Some((kind, Some(number.parse::<f64>().ok()?))));
    let (kind, threshold) = with_threshold.unwrap_or((head, None));
    let kind = match (kind, value) {
        ("fn" | "eval", Some(_)) => "javascript",
        ("grade", Some(_)) => "llm-rubric",
        _ if kind.trim_start_matches("not-").starts_with("is-valid-") && kind.ends_with("-call") => kind,
        _ if TYPES.split(' ').any(|known| known == kind.strip_prefix("not-").unwrap_or(kind)) => kind,
        _ => return json!({"type": "equals", "value": cell}),
    };
    let mut assertion = Map::from_iter([("type".to_owned(), kind.into())]);
    assertion.extend(value.map(|value| ("value".to_owned(), value.into())));
    // In a table, promptfoo gives these the threshold that it gives to scores.
    if ["levenshtein", "latency"].iter().any(|known| kind.ends_with(known)) {
        assertion.insert("threshold".to_owned(), threshold.unwrap_or(0.75).into());
    }
    assertion.into()
}
