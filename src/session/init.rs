//! Writing a first suite.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::NextCommand;
use crate::model::DEFAULT_PROVIDER;
use crate::store::StoreError;
use crate::suite::{Card, Persona, has_fixtures, has_skill};
use crate::support::{Error, json, shell_path, shell_word};

const FIXTURES: &str = "tests/fidelity.jsonl";

/// Writes a small working suite into `dir`, or adds starter tests to the skill that is there. Given a character card,
/// it writes the suite beside it, in a folder of the card's name. It changes no file, and returns lines that say what
/// it wrote and what to try.
pub fn init(dir: impl AsRef<Path>) -> Result<Vec<String>, Error> {
    let (dir, mut lines) = (dir.as_ref(), Vec::new());
    if dir.is_file() {
        return of_card(dir);
    }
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

fn of_card(path: &Path) -> Result<Vec<String>, Error> {
    let neither =
        || Error::usage(format!("{} is a file, and no character card", path.display()), "name a folder, or a card");
    let (persona, dir) = (Persona::of(Card::read(path)?.ok_or_else(neither)?), path.with_extension(""));
    if dir.is_file() || has_skill(&dir) {
        let fix = format!("move it away; or leave it, and give the card with --system {}", shell_path(path));
        return Err(Error::usage(format!("{} is there already, and was left as it is", dir.display()), fix));
    }
    let (name, lore) = (persona.name(), persona.keyed_lore());
    let front = [&name, &format!("Talk with {name}, in character.")].map(json::compact);
    let skill =
        format!("---\nname: {}\ndescription: {}\n---\n\n{}\n", front[0], front[1], persona.prompt(std::iter::empty()));
    let mut lines = Vec::new();
    let cases = if has_fixtures(&dir)? { "" } else { include_str!("starter/any-character.jsonl") };
    for (name, text) in [("SKILL.md", skill.as_str()), ("references/lorebook.md", &lore), (FIXTURES, cases)] {
        if !text.is_empty() && create(&dir.join(name), text)? {
            lines.push(format!("Wrote {}", dir.join(name).display()));
        }
    }
    let whole_lore = (!lore.is_empty()).then(|| "all of its lorebook is sent, whatever is asked".to_owned());
    let differences = Vec::from_iter(persona.differences().into_iter().chain(whole_lore));
    lines.extend(
        (!differences.is_empty()).then(|| format!("Unlike in a chat application, {}.", differences.join("; "))),
    );
    let run = format!("  {} --provider {DEFAULT_PROVIDER}", NextCommand::on("run", &dir).0);
    Ok([lines, vec!["Add questions of your own, then:".to_owned(), run]].concat())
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
