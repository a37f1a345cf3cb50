//! Other people's suites, datasets and cards, from the folder `files` beside the corpus.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Workdir, results};

pub const TESTS: &[(&str, fn())] = &[("every_sample_loads_with_its_count_or_as_a_persona", every_sample)];

pub fn folder() -> Option<PathBuf> {
    let corpus = std::path::absolute(std::env::var_os("VIVA_CORPUS")?).ok()?;
    Some(corpus.with_file_name("files")).filter(|files| files.join("manifest.jsonl").exists())
}

fn every_sample() {
    let (files, dir) = (folder().unwrap(), Workdir::with_cases(1));
    for line in std::fs::read_to_string(files.join("manifest.jsonl")).unwrap().lines() {
        let sample: Value = serde_json::from_str(line).unwrap();
        let path = files.join(sample["path"].as_str().unwrap()).display().to_string();
        if sample["format"] == "card" {
            let step = dir.viva(&format!("start s --system '{path}'")).says("character card of").step("QUESTION");
            assert!(step["system_prompt"].as_str().unwrap().starts_with("You are "), "{path}");
        } else {
            let listed = dir.viva(&format!("run '{path}' --dry-run --json")).exits(0).json();
            // The count is for one prompt, and a config with several has a tag for each.
            let first = dir.viva(&format!("run '{path}' --dry-run --json --tag prompt=1"));
            let listed = if first.code == Some(0) { first.json() } else { listed };
            assert_eq!(results(&listed).len(), sample["cases"], "{path}");
        }
    }
}
