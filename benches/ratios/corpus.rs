//! Master-skill's suites and answers, from the folder that `VIVA_CORPUS` names.

use std::path::PathBuf;

use serde_json::Value;

pub fn path(name: &str) -> PathBuf {
    std::path::absolute(std::env::var("VIVA_CORPUS").expect("set VIVA_CORPUS")).unwrap().join(name)
}

/// The lines of `answers.jsonl` whose answers are whole.
pub fn answer_lines() -> Vec<String> {
    let is_whole = |line: &&str| serde_json::from_str::<Value>(line).unwrap()["finish_reason"] == "stop";
    std::fs::read_to_string(path("answers.jsonl")).unwrap().lines().filter(is_whole).map(str::to_owned).collect()
}

pub fn answers() -> Vec<String> {
    answer_lines()
        .iter()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["response"].as_str().unwrap().to_owned())
        .collect()
}
