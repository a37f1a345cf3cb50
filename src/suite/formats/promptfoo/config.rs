//! A whole config, as cases: every test under each prompt.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::case::{Maker, Setting};
use super::files::{Files, parse};
use super::names::{has_the_shape, is_named, may_have_the_shape};
use super::prompts::Prompt;
use super::test_list::Test;
use super::{headers, prompts, providers, references, test_list};
use crate::grade::as_list;
use crate::suite::fixture::template::is_template;
use crate::suite::formats::yaml::Root;
use crate::suite::{Fixture, Folder, Reading, Size};
use crate::support::{Flaw, InputError, count, excerpt};

/// Keys of a config that may change any verdict, and that viva does not run.
const UNRUN: [(&str, &str); 3] = [
    ("defaultTests", "is not read, so it checks nothing; write `defaultTest`"),
    ("extensions", "may change the tests and their results, and viva runs no code from a config"),
    ("assert", "stands outside the tests, where it checks nothing; move it under `defaultTest`"),
];

/// The cases of a config; `None` if the file is none, by its name and by its shape.
pub fn read(
    path: &Path,
    text: &str,
    folder: &Folder<'_>,
    reading: &mut Reading<'_>,
) -> Option<Result<Vec<Fixture>, InputError>> {
    let document = (is_named(path) || may_have_the_shape(path, text)).then(|| parse(path, text))?;
    if !is_named(path) && !document.as_ref().is_ok_and(|(config, _)| has_the_shape(config)) {
        return None;
    }
    let cases = document
        .map_err(|flaw| flaw.in_file(path))
        .and_then(|(config, root)| cases(config, &root, &mut Files::new(folder, path, reading)));
    Some(cases.map_err(|mut error| {
        error.flaw.problem +=
            if error.path == path { " (read as a promptfoo config)" } else { " (read as part of a promptfoo config)" };
        error
    }))
}

fn cases(mut config: Value, root: &Root, files: &mut Files<'_, '_>) -> Result<Vec<Fixture>, InputError> {
    files.reading.allowance.file(Size::of(&config)).map_err(|flaw| files.blame(flaw))?;
    let line_of = |key: &str| root.key_lines.get(key).copied().unwrap_or(1);
    let has = |key: &str| !config[key].is_null() && config[key] != Value::Array(Vec::new());
    if has("redteam") && !has("tests") && !has("scenarios") {
        let fix = "run `promptfoo redteam generate`, and name the redteam.yaml that it writes";
        return Err(Flaw::new("has a `redteam`, whose tests are not written yet", fix)
            .on_line(line_of("redteam"))
            .in_file(files.config));
    }
    if !["prompts", "tests", "scenarios"].into_iter().any(has) {
        return Err(files.blame(Flaw::new("has neither `prompts` nor `tests`", "add them, at the top level")));
    }
    let (has_prompts, unrun) = (has("prompts"), UNRUN.into_iter().filter(|(key, _)| has(key)).collect());
    let key = if has("targets") { "targets" } else { "providers" };
    files.line = line_of(key);
    // Their schemas have references of their own.
    let providers = providers::read(config[key].take(), files)?;
    providers::offer(&providers, &config["defaultTest"]["options"]["provider"], files);
    references::resolve(&mut config, files)?;

    files.line = line_of("prompts");
    let prompts = if has_prompts { prompts::read(config["prompts"].take(), files)? } else { Vec::new() };
    prompts.iter().flat_map(|prompt| &prompt.template).for_each(|text| match serde_json::from_str(text) {
        Ok(chat) => headers::add_all_names(&chat, &mut files.used),
        Err(_) => headers::add_names(text, &mut files.used),
    });
    headers::add_all_names(&config["scenarios"], &mut files.used);
    let tests = test_list::read(&mut config, root, files)?;
    if tests.is_empty() {
        let flaw = Flaw::new("names files of tests that hold none", "add a test, or a row below the header");
        return Err(flaw.on_line(line_of("tests")).in_file(files.config));
    }
    let mut env = config["env"].as_object().cloned().unwrap_or_default();
    env.retain(|_, value| !value.as_str().is_some_and(is_template));
    let setting = Setting {
        env,
        unrun,
        is_transformed: !providers.is_empty() && providers.iter().all(|provider| !provider["transform"].is_null()),
        stored: tests
            .iter()
            .filter_map(|test| test.get("options")["storeOutputAs"].as_str())
            .map(str::to_owned)
            .collect(),
    };
    if config["evaluateOptions"]["repeat"].as_u64() > Some(1) {
        files.line = line_of("evaluateOptions");
        files.note(format!("to repeat each case as promptfoo does: --repeat {}", config["evaluateOptions"]["repeat"]));
    }
    if prompts.len() > 1 {
        files.line = line_of("prompts");
        files.note(format!(
            "each test is a case under each of {}; --tag prompt=1 keeps the first",
            count(prompts.len(), "prompt")
        ));
    }
    let cases = crossed(&prompts, &tests, &setting, files)?;
    match cases.first().filter(|_| cases.iter().all(|case| case.skipped.is_some())) {
        Some(Fixture { line, skipped: Some(cause), .. }) => {
            let fix = "write out what is missing as text, or in a YAML, JSON or CSV file beside the config";
            Err(Flaw::new(format!("has no test that can be asked: {cause}"), fix).on_line(*line).in_file(files.config))
        }
        _ => Ok(cases),
    }
}

fn crossed(
    prompts: &[Prompt],
    tests: &[Test],
    setting: &Setting,
    files: &mut Files<'_, '_>,
) -> Result<Vec<Fixture>, InputError> {
    let takes = |test: &Test, prompt: &Prompt| {
        let wanted = test.keys.get("prompts").cloned().map(as_list);
        wanted.is_none_or(|names| names.iter().filter_map(Value::as_str).any(|name| prompt.goes_by(name)))
    };
    if let Some(test) = tests
        .iter()
        .find(|test| test.get("prompts")[0].is_string() && !prompts.iter().any(|prompt| takes(test, prompt)))
    {
        let problem = format!(
            "a test is for the prompts {}, and there is none of that name",
            excerpt(&test.get("prompts").to_string(), 60)
        );
        return Err(Flaw::new(problem, "give the prompt that `label`").on_line(test.line).in_file(files.config));
    }
    let mut cases = Vec::new();
    for position in 0..prompts.len().max(1) {
        let (prompt, number) = (prompts.get(position), position + 1);
        let is_own = |label: &String| prompts.iter().filter(|other| other.label.as_ref() == Some(label)).count() == 1;
        let group =
            prompt.and_then(|prompt| prompt.label.clone()).filter(is_own).unwrap_or_else(|| format!("prompt {number}"));
        let name = (prompts.len() > 1).then_some((number, group));
        let mut maker = Maker { setting, prompt, name, conversations: HashMap::new() };
        for test in tests.iter().filter(|test| prompt.is_none_or(|prompt| takes(test, prompt))) {
            maker.add(test, &mut cases, files)?;
        }
    }
    Ok(cases)
}
