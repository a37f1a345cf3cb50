//! An answer as a judge sees it.

use serde_json::{Map, Value, json};

use crate::exam::CallStep;
use crate::grade::GradedTurn;

/// How much a judge sees of one tool's result, one file or one tag.
pub const SHOWN_BYTES: usize = 32 * 1024;

pub fn shown_part(text: &str) -> String {
    match text.floor_char_boundary(SHOWN_BYTES) {
        end if end < text.len() => format!("{}\n[{} more bytes are not shown]", &text[..end], text.len() - end),
        _ => text.to_owned(),
    }
}

/// As a JSON string, the answer cannot close its own quotation and go on as instructions.
pub fn exchange(said: &GradedTurn) -> Map<String, Value> {
    let mut shown =
        Map::from_iter([("question".into(), json!(said.question)), ("answer".into(), json!(said.response))]);
    if !said.tool_calls.is_empty() {
        shown.insert("tool_calls".into(), said.tool_calls.iter().map(|call| call.shown()).collect());
    }
    if !said.rounds.is_empty() {
        let mut steps = CallStep::list(&said.rounds);
        steps.iter_mut().for_each(|step| step.made.result = step.made.result.as_deref().map(shown_part));
        shown.insert("steps".into(), json!(steps));
    }
    if let Some(files) = &said.files {
        let files = files.iter().map(|(path, file)| json!({"path": path, "text": file.text().map(shown_part)}));
        shown.insert("files_written".into(), files.collect());
    }
    shown
}
