//! A config's tests: its own, those of its files and those of its scenarios, each joined with `defaultTest`.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::files::{FILE, Files, has_extension, is_code};
use super::{headers, references, sheet};
use crate::grade::{as_list, mistyped};
use crate::suite::formats::yaml::Root;
use crate::suite::{Format, Size};
use crate::support::json::without_comments;
use crate::support::{Flaw, InputError, excerpt, numbered_lines, without_fence};

const FIX: &str = "write each test as {vars, assert}, or as file://path";

/// The keys of a test that are read. Any other is a tag, and leaves its case unchecked if it holds an expectation.
pub const READ: [&str; 9] = [
    "vars",
    "assert",
    "options",
    "metadata",
    "threshold",
    "prompts",
    "provider",
    "providerOutput",
    "assertScoringFunction",
];

/// The keys whose members are joined one by one.
const MERGED: [&str; 3] = ["vars", "options", "metadata"];

#[derive(Debug, Clone, Default)]
pub struct Test {
    /// The line of the config that has it, or that names its file.
    pub line: usize,
    /// `assert` is a list, and each of [`MERGED`] an object.
    pub keys: Map<String, Value>,
    /// It stands for tests that viva cannot have, for this reason.
    pub missing: Option<String>,
}

impl Test {
    pub fn get(&self, key: &str) -> &Value {
        self.keys.get(key).unwrap_or(&Value::Null)
    }

    /// With what `base` has and it has not, and with the assertions of `base` first.
    fn over(mut self, base: &Self, files: &mut Files<'_, '_>) -> Result<Self, InputError> {
        for (key, shared) in &base.keys {
            files.pay(Size::of(shared))?;
            let joined = match (shared.clone(), self.keys.get_mut(key).map(Value::take)) {
                (shared, None | Some(Value::Null)) => shared,
                (Value::Array(shared), Some(Value::Array(own))) if key == "assert" => [shared, own].concat().into(),
                (Value::Object(mut shared), Some(Value::Object(own))) if MERGED.contains(&key.as_str()) => {
                    shared.extend(own);
                    shared.into()
                }
                (_, Some(own)) => own,
            };
            self.keys.insert(key.clone(), joined);
        }
        Ok(Self { missing: self.missing.or_else(|| base.missing.clone()), ..self })
    }
}

pub fn read(config: &mut Value, root: &Root, files: &mut Files<'_, '_>) -> Result<Vec<Test>, InputError> {
    let mut take = |key: &str, files: &mut Files<'_, '_>| {
        files.line = root.key_lines.get(key).copied().unwrap_or(1);
        config.get_mut(key).map(Value::take).unwrap_or_default()
    };
    let mut parts = listed(take("defaultTest", files), &[], files)?;
    let mut defaults = parts.pop().unwrap_or_default();
    if !parts.is_empty() || defaults.keys.contains_key("type") {
        let fix = "write it as one test, with its assertions under `assert`";
        return Err(files.blame(Flaw::new("`defaultTest` is not one test, so its assertions would be lost", fix)));
    }
    defaults.keys.shift_remove("description");
    defaults.keys.values().for_each(|value| headers::add_all_names(value, &mut files.used));
    let mut bare_defaults = defaults.clone();
    bare_defaults.keys.shift_remove("assert");

    let lines = root.item_lines.get("tests").map_or(&[][..], Vec::as_slice);
    let written = take("tests", files);
    let has_none = written.is_null() || written == json!([]);
    let mut tests = listed(written, lines, files)?;
    let scenarios = take("scenarios", files);
    if has_none && scenarios.is_null() {
        tests.push(Test { line: root.key_lines.get("prompts").copied().unwrap_or(1), ..Test::default() });
    }
    add_scenarios(scenarios, &mut tests, files)?;
    let with_defaults = |test: Test| {
        files.line = test.line;
        let base = if test.get("options")["disableDefaultAsserts"] == true { &bare_defaults } else { &defaults };
        test.over(base, files)
    };
    tests.into_iter().map(with_defaults).collect()
}

/// Each scenario gives every pair of a `config` and a test.
fn add_scenarios(written: Value, all: &mut Vec<Test>, files: &mut Files<'_, '_>) -> Result<(), InputError> {
    let mut scenarios = Vec::new();
    for entry in as_list(written).into_iter().filter(|entry| !entry.is_null()) {
        scenarios.extend(as_list(entry.as_str().map_or_else(|| Ok(entry.clone()), |name| files.content(name))?));
    }
    for mut scenario in scenarios {
        if scenario["config"].is_null() {
            return Err(files.blame(mistyped("scenarios", &scenario, "a scenario", "write each as {config, tests}")));
        }
        let tests = Some(scenario["tests"].take()).filter(|tests| !tests.is_null()).unwrap_or_else(|| json!([{}]));
        let tests = listed(tests, &[], files)?;
        for mut shared in listed(scenario["config"].take(), &[], files)? {
            let metadata = shared.keys.entry("metadata").or_insert_with(|| json!({}));
            if metadata["conversationId"].is_null() {
                metadata["conversationId"] = format!("scenario {}", all.len()).into();
            }
            for test in &tests {
                files.pay(Size::of(&test.keys.clone().into()))?;
                all.push(test.clone().over(&shared, files)?);
            }
        }
    }
    Ok(())
}

fn listed(written: Value, lines: &[usize], files: &mut Files<'_, '_>) -> Result<Vec<Test>, InputError> {
    let mut tests = Vec::new();
    for (position, entry) in as_list(written).into_iter().enumerate().filter(|(_, entry)| !entry.is_null()) {
        files.line = lines.get(position).copied().unwrap_or(files.line);
        let Some(name) = entry.as_str().or(entry["path"].as_str()) else {
            let config = files.config;
            tests.push(test(entry, (config, files.line), files)?);
            continue;
        };
        let obstacle = match name {
            _ if name.contains("://") && !name.starts_with(FILE) => {
                Some("at an address, and viva takes none from a config".to_owned())
            }
            _ if is_code(name) => Some(format!("made by code, `{}`, which viva does not run", excerpt(name, 60))),
            _ if has_extension(name.split('#').next().unwrap_or(name), &["xlsx", "xls"]) => {
                Some("in a workbook, which must first be saved as CSV".to_owned())
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            tests.push(Test { line: files.line, keys: Map::new(), missing: Some(format!("its tests are {obstacle}")) });
            continue;
        }
        for path in files.matching(name)? {
            let all = of_file(&path, files)?;
            if all.is_empty() {
                files.warn(format!("the file `{}` holds no tests", path.file_name().unwrap_or_default().display()));
            }
            for (line, written) in all {
                tests.push(test(written, (&path, line), files)?);
            }
        }
    }
    Ok(tests)
}

fn of_file(path: &Path, files: &mut Files<'_, '_>) -> Result<Vec<(usize, Value)>, InputError> {
    let (text, in_file) = (files.text(path)?, |flaw: Flaw| flaw.in_file(path));
    let text = without_fence(&text);
    let (lines, mut tests): (Vec<usize>, Value) = match Format::of(path) {
        Some(Format::Table) => {
            let (mut tests, mut rows) = (Vec::new(), sheet::rows(&text).map_err(in_file)?);
            headers::fit(&mut rows, files);
            for (line, cells) in rows {
                let test = sheet::test(cells).map_err(|flaw| in_file(flaw.on_line(line)))?;
                files.pay(Size::of(&test))?;
                tests.push((line, test));
            }
            return Ok(tests);
        }
        Some(Format::JsonLines) if !text.trim_start().starts_with('[') => {
            let text = without_comments(&text);
            files.pay(Size::of_json(&text))?;
            let parsed = numbered_lines(&text).map(|(line, json)| {
                let flaw =
                    |error| in_file(Flaw::json(&error, "write each test as one JSON object on one line").on_line(line));
                serde_json::from_str::<Value>(json).map(|test| (line, test)).map_err(flaw)
            });
            let (lines, tests): (Vec<usize>, Vec<Value>) = parsed.collect::<Result<_, _>>()?;
            (lines, tests.into())
        }
        _ => files.document(path).map(|(tests, mut root)| (root.item_lines.remove("").unwrap_or_default(), tests))?,
    };
    references::inline(&mut tests, files)?;
    references::resolve(&mut tests, files)?;
    let lines = lines.into_iter().chain(std::iter::repeat(1));
    // A file of plain records, as a dataset is, holds only variables.
    let is_record = |keys: &Map<String, Value>| {
        !keys.keys().any(|key| READ.contains(&key.as_str()) || ["$ref", "tests", "description"].contains(&key.as_str()))
    };
    let as_test = |test: Value| if test.as_object().is_some_and(is_record) { json!({"vars": test}) } else { test };
    Ok(lines.zip(as_list(tests).into_iter().map(as_test)).filter(|(_, test)| !test.is_null()).collect())
}

/// A test that was written on this line of this file.
fn test(written: Value, (path, line): (&Path, usize), files: &mut Files<'_, '_>) -> Result<Test, InputError> {
    let wrong = |key, value: &Value, expected| mistyped(key, value, expected, FIX).on_line(line).in_file(path);
    let mut keys = match written {
        Value::Object(keys) if !keys.contains_key("$ref") && !keys.contains_key("tests") => keys,
        other => return Err(wrong("tests", &other, "a test")),
    };
    keys.retain(|_, value| !value.is_null());
    if let Some(vars) = keys.get_mut("vars").filter(|vars| vars.is_string() || vars[0].is_string()) {
        let mut joined = Map::new();
        for name in as_list(vars.take()) {
            let name = name.as_str().map(|name| name.strip_prefix(FILE).unwrap_or(name)).unwrap_or_default();
            // They lie beside the test's own file.
            let own = path.strip_prefix(files.path("")).unwrap_or(path).with_file_name(name);
            for file in files.matching(&own.to_string_lossy())? {
                match files.document(&file)?.0 {
                    Value::Object(more) => joined.extend(more),
                    other => return Err(wrong("vars", &other, "a file of names and values")),
                }
            }
        }
        *vars = joined.into();
        references::inline(vars, files)?;
    }
    if let Some((key, value)) =
        MERGED.iter().find_map(|key| Some((key, keys.get(*key).filter(|value| !value.is_object())?)))
    {
        return Err(wrong(key, value, "an object of names and values"));
    }
    if let Some(assertions) = keys.get_mut("assert") {
        *assertions = as_list(assertions.take()).into();
    }
    Ok(Test { line: files.line, keys, missing: None })
}
