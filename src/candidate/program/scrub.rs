//! Taking out of a program's answer what must not be kept: secrets, and the workspace's passing address.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::exam::{Answer, Content, Round, StoredFile};
use crate::support::{Secret, secret};

const REDACTED: &str = "[REDACTED]";

/// How much of a tool's result is kept.
const RESULT: usize = 64 * 1024;

/// viva's own, and the keys that a program inherits and could print with `env`. The longest come first.
static SECRETS: LazyLock<Vec<Secret>> = LazyLock::new(|| {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let secrets = variables.filter(|(name, value)| is_secret(name, value.trim()));
    let mut secrets: Vec<_> = secrets.filter_map(|(_, value)| Secret::new(value.trim().to_owned())).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose().len()));
    secrets
});

/// A short value may be a common word, and an answer must not lose those.
fn is_secret(name: &str, value: &str) -> bool {
    let is_key = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| name.ends_with(ending));
    (secret::WITHHELD.contains(&name) && value.len() >= 8) || (is_key && value.len() >= 12 && !value.starts_with('/'))
}

/// Says whether there was any.
pub fn hide_secrets(text: &mut String) -> bool {
    let mut had_any = false;
    for secret in SECRETS.iter().map(Secret::expose) {
        if text.contains(secret) {
            (*text, had_any) = (text.replace(secret, REDACTED), true);
        }
    }
    had_any
}

/// Makes an answer fit to be kept, and says whether it held a secret.
pub fn scrub(answer: &mut Answer, workspace: &Path) -> bool {
    let (mut had_any, address) = (false, workspace.to_string_lossy());
    let mut hide = |text: &mut String| had_any |= hide_secrets(text);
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
            had_any |= hide_secrets(&mut path) | hide_in_file(&mut file);
            files.insert(path, file);
        }
    }
    had_any
}

fn hide_in_file(file: &mut StoredFile) -> bool {
    if let Content::Text(text) = &mut file.content {
        return hide_secrets(text);
    }
    let Some(mut bytes) = file.bytes().map(|bytes| bytes.into_owned()) else { return false };
    let mut had_any = false;
    for secret in SECRETS.iter().map(Secret::expose) {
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
