//! Taking out of a program's answer what must not be kept: secrets, and the workspace's passing address.

use std::path::Path;

use serde_json::Value;

use crate::exam::{Answer, Content, Round, StoredFile};
use crate::support::ProgramKeys;

/// How much of a tool's result is kept.
const RESULT: usize = 64 * 1024;

/// Makes an answer fit to be kept, and says whether it held a secret.
pub fn scrub(answer: &mut Answer, workspace: &Path, keys: &ProgramKeys) -> bool {
    let (mut had_any, address) = (false, workspace.to_string_lossy());
    let mut hide = |text: &mut String| had_any |= keys.hide(text);
    hide(&mut answer.text);
    hide(&mut answer.reasoning);
    for Round { text, calls } in &mut answer.rounds {
        hide(text);
        // The address differs from run to run, and checks name paths from the workspace.
        let mut tidy = |text: &mut String| {
            hide(text);
            *text = text.replace(&format!("{address}/"), "").replace(&*address, ".");
        };
        for made in calls {
            tidy(&mut made.call.tool);
            each_text(&mut made.call.params, &mut tidy);
            if let Some(result) = &mut made.result {
                tidy(result);
                if result.len() > RESULT {
                    result.replace_range(result.floor_char_boundary(RESULT).., "…");
                }
            }
        }
    }
    if let Some(files) = &mut answer.files {
        for (mut path, mut file) in std::mem::take(files) {
            had_any |= keys.hide(&mut path) | hide_in_file(&mut file, keys);
            files.insert(path, file);
        }
    }
    had_any
}

fn hide_in_file(file: &mut StoredFile, keys: &ProgramKeys) -> bool {
    if let Content::Text(text) = &mut file.content {
        return keys.hide(text);
    }
    let Some(mut bytes) = file.bytes().map(|bytes| bytes.into_owned()) else { return false };
    let mut had_any = false;
    for secret in keys.exposed() {
        // A binary file keeps its length, and so its offsets.
        for at in memchr::memmem::find_iter(&bytes, secret).collect::<Vec<_>>() {
            bytes[at..at + secret.len()].fill(b'*');
            had_any = true;
        }
    }
    if had_any {
        *file = StoredFile::of(bytes, file.executable);
    }
    had_any
}

fn each_text(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(members) => {
            for (mut name, mut member) in std::mem::take(members) {
                change(&mut name);
                each_text(&mut member, change);
                members.insert(name, member);
            }
        }
        _ => {}
    }
}
