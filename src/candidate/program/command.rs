//! One turn of a `--command`: a process, from its start to its end.

use serde_json::{Value, json};

use super::{CommandLine, HISTORY_FILE, PROMPT, Process, SYSTEM, SYSTEM_FILE, Trouble, Values, Workspace};
use crate::exam::{Answer, Ask, Step};
use crate::support::{json, limits};

/// The conversation before this turn, as chat APIs take it.
pub fn history(ask: &Ask) -> Vec<Value> {
    let message = |step: &Step| match step {
        Step::User(text) => Some(json!({"role": "user", "content": text})),
        Step::Candidate(answer) => Some(json!({"role": "assistant", "content": answer.text})),
        Step::Tool(_) => None,
    };
    ask.history.iter().filter_map(message).collect()
}

/// The variables that tell any program which case it is in.
pub fn case_variables(ask: &Ask) -> [(&'static str, String); 2] {
    [("VIVA_CASE_ID", ask.asking.seat.case_id.clone()), ("VIVA_SAMPLE", ask.asking.seat.sample.to_string())]
}

/// Warnings of what a case gives before its question, and the command line does not name.
pub fn unnamed_parts(line: &CommandLine, ask: &Ask) -> impl Iterator<Item = String> {
    let system = !ask.case().system().is_empty() && !line.takes(SYSTEM) && !line.takes(SYSTEM_FILE);
    let history = !ask.case().history().is_empty() && !line.takes(HISTORY_FILE);
    let parts = [(system, "system", "VIVA_SYSTEM_FILE"), (history, "history", "VIVA_HISTORY_FILE")];
    parts.into_iter().filter(|(is_unnamed, ..)| *is_unnamed).map(|(_, key, variable)| {
        format!("some cases have a `{key}`, which the command saw only if it read the file that {variable} names")
    })
}

pub fn start(line: &CommandLine, workspace: &Workspace, ask: &Ask) -> Result<Process, Trouble> {
    let beside = |name: &str, text: &str| {
        let path = workspace.outer.join(name);
        std::fs::write(&path, text).map(|()| path).map_err(Trouble::in_workspace("write", &format!("../{name}")))
    };
    let system = ask.system_prompt.text();
    let (system_file, history_file) =
        (beside("system.md", &system)?, beside("history.json", &json::compact(&history(ask)))?);
    let mut command = line.command(&Values {
        workspace: &workspace.path,
        texts: &[(PROMPT, &ask.prompt), (SYSTEM, &system)],
        paths: &[(SYSTEM_FILE, &system_file), (HISTORY_FILE, &history_file)],
    });
    command.env("VIVA_SYSTEM_FILE", system_file).env("VIVA_HISTORY_FILE", history_file);
    command.envs(case_variables(ask)).env("VIVA_TURN", ask.asking.turn.to_string());
    let mut process = Process::start(command, line)?;
    if !line.takes(PROMPT) {
        process.send(ask.prompt.as_bytes());
    }
    process.end_input();
    Ok(process)
}

/// What a command that failed had printed is no answer.
pub async fn answer(process: &mut Process) -> Result<Answer, Trouble> {
    while !process.is_over() {
        process.advance().await?;
        if process.output.len() > limits::ANSWER {
            return Err(Trouble::Flood { what: "its answer", limit: limits::ANSWER });
        }
    }
    if !process.has_succeeded() {
        return Err(Trouble::Ended(format!("the command {}{}", process.ending(), process.last_words(&process.output))));
    }
    let text = str::from_utf8(&process.output)
        .map_err(|error| Trouble::Failed(format!("its answer is not UTF-8 ({error}); set its locale or encoding")))?;
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    Ok(Answer { text: text.to_owned(), ..Answer::default() })
}
