//! A config's `prompts`.

use std::path::Path;

use serde_json::Value;

use super::files::{FILE, Files, has_extension, is_code, is_pattern};
use super::{references, sheet};
use crate::grade::{as_list, mistyped};
use crate::support::json::without_comments;
use crate::support::{Flaw, InputError, excerpt};

const FIX: &str = "write each prompt as a text, as file://path, or as {raw, label}";

const TEXTS: [&str; 8] = ["txt", "md", "j2", "json", "jsonl", "yaml", "yml", "csv"];

#[derive(Debug, Clone)]
pub struct Prompt {
    /// Its template, or why viva cannot have it.
    pub template: Result<String, String>,
    /// The label that its author gave it.
    pub label: Option<String>,
    /// What else a test's `prompts` may call it.
    pub id: String,
}

impl Prompt {
    /// By its whole name, by what stands before a colon in that, or by a beginning and `*`.
    pub fn goes_by(&self, wanted: &str) -> bool {
        let fits = |name: &String| match wanted.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':')),
        };
        self.label.iter().chain([&self.id]).any(fits)
    }
}

pub fn read(written: Value, files: &mut Files<'_, '_>) -> Result<Vec<Prompt>, InputError> {
    let entries = match written {
        Value::Object(labels) if !labels.contains_key("raw") && !labels.contains_key("id") => {
            labels.into_iter().map(|(raw, label)| serde_json::json!({"raw": raw, "label": label})).collect()
        }
        other => as_list(other),
    };
    let mut prompts = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let text = |key| entry[key].as_str().filter(|text| !text.is_empty());
        let raw = entry.as_str().or(text("raw")).or(text("id"));
        let raw = raw.ok_or_else(|| files.blame(mistyped("prompts", entry, "a prompt", FIX)))?;
        if entry.is_string() && entries[..position].contains(entry) {
            continue;
        }
        let mut keys = entry.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        if let Some(key) = keys.find(|key| !["raw", "id", "label", "display", "description"].contains(key)) {
            files.warn(match key {
                "config" => "a prompt's `config` is not sent; give its settings with --extra-body".to_owned(),
                _ => format!("promptfoo ignores a prompt's `{key}`, and so the prompt is `{}`", excerpt(raw, 40)),
            });
        }
        let id = text("id").unwrap_or(raw);
        let (label, id) = (text("label").map(str::to_owned), id.strip_prefix(FILE).unwrap_or(id).to_owned());
        prompts.extend(templates(raw, files)?.into_iter().map(|template| Prompt {
            template,
            label: label.clone(),
            id: id.clone(),
        }));
    }
    Ok(prompts)
}

fn templates(raw: &str, files: &mut Files<'_, '_>) -> Result<Vec<Result<String, String>>, InputError> {
    let is_word = !raw.contains(char::is_whitespace) && !raw.contains("{{");
    let is_path = raw.starts_with(FILE) || (is_word && !raw.contains("://"));
    if raw.starts_with("exec:") || (is_path && is_code(raw)) {
        return Ok(vec![Err(format!("its prompt is made by code, `{}`, which viva does not run", excerpt(raw, 60)))]);
    }
    if let Some(service) =
        ["portkey", "langfuse", "helicone"].iter().find(|name| raw.starts_with(&format!("{name}://")))
    {
        return Ok(vec![Err(format!("its prompt is kept at {service}, and viva takes no address from a config"))]);
    }
    let is_file = raw.starts_with(FILE)
        || (is_path && (has_extension(raw, &TEXTS) || (is_pattern(raw) && files.matching(raw).is_ok())))
        || (!raw.contains('\n') && has_extension(raw, &TEXTS) && files.path(raw).is_file());
    if !is_file {
        return Ok(vec![Ok(raw.to_owned())]);
    }
    let mut all = Vec::new();
    for path in files.matching(raw)? {
        if is_code(&path.to_string_lossy()) {
            all.push(Err("its prompt is made by code, which viva does not run".to_owned()));
        } else {
            all.extend(of_file(&path, files)?.into_iter().map(Ok));
        }
    }
    if all.is_empty() {
        return Err(files.blame(Flaw::new(format!("`{}` holds no prompt", excerpt(raw, 60)), "write one in it")));
    }
    Ok(all)
}

fn of_file(path: &Path, files: &mut Files<'_, '_>) -> Result<Vec<String>, InputError> {
    let text = files.text(path)?;
    let lines = || text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned);
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str().unwrap_or_default() {
        "txt" => {
            let lines: Vec<&str> = text.lines().collect();
            let parts = lines.split(|line| line.trim() == "---").map(|part| part.join("\n").trim().to_owned());
            parts.filter(|part| !part.is_empty()).collect()
        }
        "jsonl" => lines().collect(),
        "csv" if !text.contains(',') => lines().skip_while(|line| line.trim().eq_ignore_ascii_case("prompt")).collect(),
        "csv" => {
            let rows = sheet::rows(&text).map_err(|flaw| flaw.in_file(path))?.into_iter().flat_map(|(_, cells)| cells);
            rows.filter(|(column, cell)| column == "prompt" && !cell.is_empty())
                .map(|(_, cell)| cell.trim().to_owned())
                .collect()
        }
        // One that is a template only becomes data when it is filled in.
        "json" if serde_json::from_str::<serde::de::IgnoredAny>(&without_comments(&text)).is_err() => {
            vec![text.to_string()]
        }
        "json" | "yaml" | "yml" => match files.document(path) {
            Ok((mut data, _)) => references::inline(&mut data, files).map(|()| vec![data.to_string()])?,
            Err(error) => files.cause(error).map(|_| vec![text.to_string()])?,
        },
        _ => vec![text.to_string()],
    })
}
