//! The tools of its teaching modes, and the bounds of their loop.
//!
//! They read the copy in the paper and never the disk, so nothing that was left out of it can be reached.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::exam::skill_tools::{LIST_DIR, READ_FILE};
use crate::exam::{ApiPace, Files, MadeCall, Round, ToolCall, ToolOffer, ToolResult, text_argument};

/// What it calls the folder of suites.
pub const ROOT: &str = "prebuilt";

/// Where a skill is told that it and its siblings are installed.
const INSTALLED: &str = ".claude/skills";

pub const TASK: &str = "Task";

/// A teaching mode's output budget, unless one is given.
pub const BUDGET: u32 = 32_768;

/// The replies of one conversation: twenty rounds of calls, and the answer.
pub const STEPS: u32 = 21;

/// The most of a file that is given.
pub const CHARACTERS: usize = 40_000;

/// What marks a result as a failure. No flag does.
pub const ERROR: &str = "error: ";

pub const SUBAGENT_PROMPT: &str = "You are a subagent, and have one task. Carry it out, reading files with your tools \
                                   if it needs them. Your last message is all that goes back to the agent that started you.";

/// Follows what a subagent had said when its budget ran out.
pub const CUT_OFF: &str = "\n\n[The subagent's reply was cut off at the output limit.]";

/// What leads a teaching mode's system prompt.
pub fn prompt_line(folder: &str) -> String {
    format!("Base directory for this skill: ~/{INSTALLED}/{folder}\n\n")
}

pub fn asks_for_subagents(skill: &str) -> bool {
    skill.contains("Task tool")
}

/// The time after which a case sends no further request. Its subagents share it.
pub fn deadline_s(pace: ApiPace, has_subagents: bool) -> f64 {
    pace.ceiling_s() * if has_subagents { 3.0 } else { 1.0 }
}

pub fn offers(has_subagents: bool) -> Vec<ToolOffer> {
    let text = |about: &str| json!({"type": "string", "description": about});
    let offer = |name: &str, description: &str, properties, required: &str| ToolOffer {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": properties, "required": [required]}),
        strict: None,
    };
    let path = || json!({"path": text("From the skill's base directory. Other skills are beside it, as `../NAME/`.")});
    let mut offers = vec![
        offer(READ_FILE, "Read a text file of an installed skill.", path(), "path"),
        offer(LIST_DIR, "List a folder of the installed skills.", path(), "path"),
    ];
    if has_subagents {
        let properties = json!({
            "description": text("The task, in a few words."),
            "prompt": text("All that the subagent is told."),
            "subagent_type": text("Any type gives the same general subagent."),
        });
        let about = "Start a subagent that has the file tools and none of this conversation, and get its last message.";
        offers.push(offer(TASK, about, properties, "prompt"));
    }
    offers
}

/// What a call tells its subagent to do; `None` if it starts none.
pub fn task_of(call: &ToolCall) -> Option<String> {
    let arguments = (call.tool == TASK).then(|| call.arguments())??;
    arguments.get("prompt")?.as_str().filter(|prompt| !prompt.trim().is_empty()).map(str::to_owned)
}

pub fn result(tool: &str, given: Result<String, String>) -> ToolResult {
    let is_error = given.is_err();
    ToolResult { tool: tool.to_owned(), result: given.unwrap_or_else(|reason| format!("{ERROR}{reason}")), is_error }
}

/// Stands for the subagents that failed, where a report of the original only counts them.
pub fn failed_tasks(failures: u64) -> Option<Round> {
    let made = MadeCall {
        call: ToolCall { tool: TASK.to_owned(), params: Value::Null },
        result: Some(format!("{ERROR}the transcript says that this subagent failed")),
        is_error: true,
        subagent: Some(Vec::new()),
    };
    let calls = vec![made; failures.min(STEPS.into()) as usize];
    (failures > 0).then(|| Round { text: String::new(), calls })
}

/// The folder of suites, as one of its skills sees it.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub files: &'a Files,
    pub folder: &'a str,
}

/// It is the same for what is hidden and what is not there.
const ABSENT: &str = "nothing can be read at that path";

impl<'a> View<'a> {
    /// The result of a call of a file tool, or of a tool that there is not.
    pub fn run(self, call: &ToolCall) -> ToolResult {
        let place = || self.locate(&text_argument(call, "path").unwrap_or_default());
        let given = match call.tool.as_str() {
            READ_FILE => place().and_then(|place| self.read(&place)),
            LIST_DIR => place().and_then(|place| self.list(&place)),
            other => Err(format!("unknown tool `{other}`")),
        };
        result(&call.tool, given)
    }

    /// The path from the folder of suites.
    pub fn locate(self, written: &str) -> Result<String, String> {
        let path = written.replace('\\', "/") + "/";
        let installed = path.split_once(&format!("{INSTALLED}/")).map(|(_, rest)| rest);
        let place = match installed.or_else(|| path.strip_prefix(ROOT)?.strip_prefix('/')) {
            Some(rest) => resolve("", rest),
            None if path.starts_with('/') && !written.is_empty() => None,
            None => {
                let (own, first) = (resolve(self.folder, &path), path.split('/').next().unwrap_or_default());
                let is_absent = own.as_ref().is_none_or(|own| !self.files.contains_key(own) && !self.is_folder(own));
                if is_absent && !first.is_empty() && self.is_folder(first) { resolve("", &path) } else { own }
            }
        };
        place.ok_or_else(|| "that path is outside the installed skills".to_owned())
    }

    /// The paths below a folder, from it.
    fn below(self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    fn is_folder(self, place: &str) -> bool {
        self.below(place).next().is_some()
    }

    fn read(self, place: &str) -> Result<String, String> {
        let lack = || if self.is_folder(place) { "that is a folder; use `list_dir`" } else { ABSENT };
        let text = self.files.get(place).ok_or_else(lack)?.text().ok_or("that file cannot be read as text")?;
        Ok(match text.char_indices().nth(CHARACTERS) {
            Some((end, _)) => format!("{}\n…[truncated]", &text[..end]),
            None => text.to_owned(),
        })
    }

    fn list(self, place: &str) -> Result<String, String> {
        let entries = self.below(place).filter_map(|rest| rest.split_inclusive('/').next());
        let by_name: BTreeMap<&str, &str> = entries.map(|entry| (entry.trim_end_matches('/'), entry)).collect();
        match Vec::from_iter(by_name.into_values()) {
            names if !names.is_empty() => Ok(names.join("\n")),
            _ if self.files.contains_key(place) => Err("that is a file; use `read_file`".to_owned()),
            _ => Err(ABSENT.to_owned()),
        }
    }
}

/// Where `path` leads from a folder in the root; `None` if that is outside it.
fn resolve(from: &str, path: &str) -> Option<String> {
    let mut parts = vec![ROOT];
    for part in from.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    parts.strip_prefix(&[ROOT]).map(|inside| inside.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exam::StoredFile;

    fn run(tool: &str, path: &str) -> String {
        let long = "字".repeat(CHARACTERS + 1);
        let texts = [
            ("mode/SKILL.md", "own"),
            ("mode/b/note.md", "own b"),
            ("a/meta.json", "of a"),
            ("a-z/long.md", &long),
            ("b/note.md", "of b"),
            ("b/other.md", "other of b"),
        ];
        let files = texts.map(|(path, text)| (path.to_owned(), StoredFile::of(text.into(), false))).into();
        View { files: &files, folder: "mode" }
            .run(&ToolCall { tool: tool.into(), params: json!({"path": path}) })
            .result
    }

    #[test]
    fn a_path_is_from_the_skill_or_else_from_the_root() {
        for (path, text) in [
            (" ./SKILL.md ", "own"),
            ("../a/meta.json", "of a"),
            ("..\\a\\meta.json", "of a"),
            ("a/meta.json", "of a"),
            ("prebuilt/a/meta.json", "of a"),
            ("../../prebuilt/a/meta.json", "of a"),
            ("~/.claude/skills/a/meta.json", "of a"),
            ("/home/me/.claude/skills/mode/../a/meta.json", "of a"),
            ("b/note.md", "own b"),
            ("b/other.md", "other of b"),
        ] {
            assert_eq!(run(READ_FILE, path), text, "{path}");
        }
    }

    #[test]
    fn no_path_leaves_the_root() {
        for path in ["/a/meta.json", "/", "../../a/meta.json", "../../../prebuilt/a", "prebuilt/..", "a/../../x"] {
            assert!(run(LIST_DIR, path).starts_with(ERROR), "{path}");
            assert!(run(READ_FILE, path).starts_with(ERROR), "{path}");
        }
    }

    #[test]
    fn folders_are_listed_by_name_and_long_files_are_cut() {
        assert_eq!(run(LIST_DIR, ""), "SKILL.md\nb/");
        assert_eq!(run(LIST_DIR, ".."), "a/\na-z/\nb/\nmode/");
        assert_eq!(run(LIST_DIR, "~/.claude/skills"), run(LIST_DIR, ".."));
        assert_eq!(run(READ_FILE, "a-z/long.md"), "字".repeat(CHARACTERS) + "\n…[truncated]");
        assert_eq!(run("Bash", ""), "error: unknown tool `Bash`");
    }
}
