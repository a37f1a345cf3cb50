//! `viva init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::cli::Exit;
use crate::cli::print::{self, Spelled};
use crate::journal::JournalError;
use crate::wording::{shell_path, shell_word};

const FIXTURES: &str = "tests/fidelity.jsonl";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A new folder, or one that holds a SKILL.md
    dir: PathBuf,
}

pub fn run(Args { dir }: &Args) -> Result<Exit, Error> {
    let run = Spelled::on("run", dir);
    if crate::suite::has_fixtures(dir)? {
        return print::lines([format!(
            "{} already has cases, and was left as it is. Try: {run} --dry-run",
            dir.display()
        )])
        .map(|()| Exit::Success);
    }
    let mut lines = Vec::new();
    let mut add = |name: &str, text: &str| {
        let path = dir.join(name);
        create(&path, text).map(|is_new| lines.extend(is_new.then(|| format!("Wrote {}", path.display()))))
    };
    let next = if crate::suite::has_skill(dir) {
        add(FIXTURES, include_str!("starter/any-skill.jsonl"))?;
        format!("Add questions of your own, then:\n  {run} --provider anthropic\n  {}", Spelled::viva("review"))
    } else {
        let name = std::path::absolute(dir).ok().and_then(|dir| Some(dir.file_name()?.to_string_lossy().into_owned()));
        add(
            "SKILL.md",
            &include_str!("starter/SKILL.md")
                .replace("NAME", &crate::json::compact(&name.as_deref().unwrap_or("bookshop"))),
        )?;
        add(FIXTURES, include_str!("starter/fidelity.jsonl"))?;
        add("bot.sh", include_str!("starter/bot.sh"))?;
        let stand_in = shell_word(&format!("sh {}", shell_path(&dir.join("bot.sh"))));
        format!(
            "Try it with the stand-in bot, and then with a model:\n  {run} --bot {stand_in}\n  {run} --provider anthropic"
        )
    };
    print::lines(lines.into_iter().chain(next.lines().map(str::to_owned))).map(|()| Exit::Success)
}

/// Writes a file unless it is there, and says whether it did.
fn create(path: &Path, text: &str) -> Result<bool, JournalError> {
    let made = fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create_new(path));
    match made.and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(true),
        Err(_) if path.symlink_metadata().is_ok_and(|file| file.len() > 0) => Ok(false),
        Err(source) => Err(JournalError::Write { path: path.to_owned(), source }),
    }
}
