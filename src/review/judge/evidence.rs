//! An answer as a judge sees it.

use serde_json::{Map, Value, json};

use crate::exam::{CallStep, exchanges};
use crate::grade::{GradedCase, GradedTurn};

/// How much a judge sees of one tool's result, one file or one tag.
pub const SHOWN_BYTES: usize = 32 * 1024;

pub fn shown_part(text: &str) -> String {
    match text.floor_char_boundary(SHOWN_BYTES) {
        end if end < text.len() => format!("{}\n[{} more bytes are not shown]", &text[..end], text.len() - end),
        _ => text.to_owned(),
    }
}

/// What came before a turn: the case's own system text, its given messages, and its turns as `show` gives them.
pub fn before(case: &GradedCase, turn: usize, show: fn(&GradedTurn) -> Value) -> Map<String, Value> {
    let given = exchanges(case.history().iter().map(|message| (message.role, message.content.clone())));
    let given = given
        .into_iter()
        .map(|(question, answer)| json!({"question": question, "answer": answer, "given_by_the_test": true}));
    let earlier: Vec<Value> = given.chain(case.turns.iter().take(turn).map(show)).collect();
    let system = (!case.system().is_empty()).then(|| ("persona_was_told".to_owned(), shown_part(case.system()).into()));
    system.into_iter().chain((!earlier.is_empty()).then(|| ("earlier".to_owned(), earlier.into()))).collect()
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
