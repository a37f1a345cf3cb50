//! Writing a first suite.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::NextCommand;
use crate::model::DEFAULT_PROVIDER;
use crate::store::StoreError;
use crate::suite::{has_fixtures, has_skill};
use crate::support::{Error, json, shell_path, shell_word};

const FIXTURES: &str = "tests/fidelity.jsonl";

/// Writes a small working suite into `dir`, or adds starter tests to the skill that is there. It changes no file, and
/// returns lines that say what it wrote and what to try.
pub fn init(dir: impl AsRef<Path>) -> Result<Vec<String>, Error> {
    let (dir, mut lines) = (dir.as_ref(), Vec::new());
    let run = NextCommand::on("run", dir).0;
    if has_fixtures(dir)? {
        return Ok(vec![format!("{} already has cases, and was left as it is. Try: {run} --dry-run", dir.display())]);
    }
    let mut add = |name: &str, text: &str| {
        let path = dir.join(name);
        create(&path, text).map(|is_new| lines.extend(is_new.then(|| format!("Wrote {}", path.display()))))
    };
    let had_meta = dir.join("meta.json").exists();
    add("meta.json", "{\n  \"quotations\": true,\n  \"sources\": []\n}\n")?;
    let with_model = format!("  {run} --provider {DEFAULT_PROVIDER}");
    let next = if has_skill(dir) {
        add(FIXTURES, include_str!("starter/any-skill.jsonl"))?;
        ["Add questions of your own, then:".to_owned(), with_model, format!("  {}", NextCommand::viva("review").0)]
    } else {
        let name = std::path::absolute(dir).ok().and_then(|dir| Some(dir.file_name()?.to_string_lossy().into_owned()));
        add(
            "SKILL.md",
            &include_str!("starter/SKILL.md").replace("NAME", &json::compact(&name.as_deref().unwrap_or("bookshop"))),
        )?;
        add(FIXTURES, include_str!("starter/fidelity.jsonl"))?;
        add("bot.sh", include_str!("starter/bot.sh"))?;
        let stand_in = shell_word(&format!("sh {}", shell_path(&dir.join("bot.sh"))));
        [
            "Try it with the stand-in bot, and then with a model:".to_owned(),
            format!("  {run} --bot {stand_in}"),
            with_model,
        ]
    };
    let switch = r#"To have quotations checked, add "quotations": true to meta.json, unless it has that."#;
    lines.extend(had_meta.then(|| switch.to_owned()));
    Ok([lines, next.into()].concat())
}

/// Writes a file unless it is there, and says whether it did.
fn create(path: &Path, text: &str) -> Result<bool, StoreError> {
    let made = fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create_new(path));
    match made.and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(true),
        Err(_) if path.symlink_metadata().is_ok_and(|file| file.len() > 0) => Ok(false),
        Err(source) => Err(StoreError::Write { path: path.to_owned(), source }),
    }
}
