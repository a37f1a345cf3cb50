//! A command as the user wrote it. It is split into words once, and no shell runs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::support::{ProgramKeys, os};

/// These stand for text from a suite, so each must be an argument of its own.
pub const PROMPT: &str = "{prompt}";
pub const SYSTEM: &str = "{system}";

/// These stand for paths that viva made, and may be part of an argument.
pub const WORKSPACE: &str = "{workspace}";
pub const SYSTEM_FILE: &str = "{system_file}";
pub const HISTORY_FILE: &str = "{history_file}";

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ash", "zsh", "ksh", "fish"];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LineFlaw {
    #[error("is empty")]
    Empty,
    #[error("has a quote that is not closed")]
    OpenQuote,
    #[error("holds `{0}`, which needs a shell, and none runs it")]
    NeedsShell(char),
    #[error("has {0} inside an argument or as a shell's script, where a question could run as code")]
    Spliced(&'static str),
    #[error("holds {0}, which only a --command is given")]
    NotForAgents(&'static str),
    #[error("names {0}, which was not found")]
    NotFound(String),
    #[error("names {0}, which is not an executable file")]
    NotExecutable(String),
}

impl LineFlaw {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Empty => "give the program and its arguments",
            Self::OpenQuote => "quote its words as in a shell",
            Self::NeedsShell(_) => "put it in a script, or write `sh -c '…'`",
            Self::Spliced(_) => {
                r#"make it an argument of its own, as in `bot --ask {prompt}` or `sh -c 'bot "$1"' sh {prompt}`"#
            }
            Self::NotForAgents(_) => "drop it; an agent is told through the protocol",
            Self::NotFound(_) => "install it, or give its path, such as ./bot.sh",
            Self::NotExecutable(_) => "run `chmod +x` on it, or put its interpreter first, as in `python3 bot.py`",
        }
    }
}

#[derive(Debug)]
pub struct CommandLine {
    /// As it was written, for messages.
    pub name: String,
    pub keys: ProgramKeys,
    program: PathBuf,
    arguments: Vec<Argument>,
    variables: Vec<(String, String)>,
    /// Where viva was started.
    home: PathBuf,
}

#[derive(Debug)]
enum Argument {
    Word(String),
    /// It names one of the user's files, and must still do so from a workspace.
    Anchored(OsString),
}

/// What the placeholders stand for in one process.
pub struct Values<'a> {
    pub workspace: &'a Path,
    pub texts: &'a [(&'a str, &'a str)],
    pub paths: &'a [(&'a str, &'a Path)],
}

impl CommandLine {
    /// Relative paths are taken from `home`, so a suite's files can never stand in for the program.
    pub fn parse(text: &str, home: PathBuf, is_agent: bool) -> Result<Self, LineFlaw> {
        let words = shlex::split(text).ok_or(LineFlaw::OpenQuote)?;
        shell_syntax(text.trim()).map_or(Ok(()), |found| Err(LineFlaw::NeedsShell(found)))?;
        let variables: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
        let (name, arguments) = words[variables.len()..].split_first().ok_or(LineFlaw::Empty)?;
        let is_held = |placeholder: &&str| is_agent && text.contains(placeholder);
        if let Some(placeholder) = [PROMPT, SYSTEM, SYSTEM_FILE, HISTORY_FILE].into_iter().find(is_held) {
            return Err(LineFlaw::NotForAgents(placeholder));
        }
        if let Some(placeholder) = [PROMPT, SYSTEM].into_iter().find(|placeholder| is_spliced(&words, placeholder)) {
            return Err(LineFlaw::Spliced(placeholder));
        }
        let own_path = variables.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| value.into());
        let program = locate(name, &home, own_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default())?;
        let argument = |word: &String| anchored(word, &home).map_or(Argument::Word(word.clone()), Argument::Anchored);
        Ok(Self {
            name: name.clone(),
            keys: ProgramKeys::of(text),
            program,
            arguments: arguments.iter().map(argument).collect(),
            variables,
            home,
        })
    }

    pub fn takes(&self, placeholder: &str) -> bool {
        self.arguments.iter().any(|argument| matches!(argument, Argument::Word(word) if word == placeholder))
    }

    pub fn command(&self, &Values { workspace, texts, paths }: &Values<'_>) -> Command {
        let with_paths = |word: &str| {
            let all = paths.iter().copied().chain([(WORKSPACE, workspace)]);
            all.fold(word.to_owned(), |word, (placeholder, path)| word.replace(placeholder, &path.to_string_lossy()))
        };
        let mut command = Command::new(&self.program);
        for argument in &self.arguments {
            match argument {
                Argument::Anchored(path) => command.arg(path),
                Argument::Word(word) => match texts.iter().find(|(placeholder, _)| placeholder == word) {
                    Some((_, text)) => command.arg(text),
                    None => command.arg(with_paths(word)),
                },
            };
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, with_paths(value))));
        // Some programs believe PWD over the system.
        command.current_dir(workspace).env("PWD", workspace).env_remove("OLDPWD");
        command.env("VIVA_WORKSPACE", workspace).env("VIVA_PROJECT_DIR", &self.home);
        command
    }
}

/// The first character that a shell would act on, and that splitting would leave as it is.
fn shell_syntax(text: &str) -> Option<char> {
    let (mut quote, mut chars) = (None, text.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => _ = chars.next(),
            (None, '|' | '&' | ';' | '<' | '>' | '$' | '`') => return Some(c),
            _ => {}
        }
    }
    None
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

fn is_spliced(words: &[String], placeholder: &str) -> bool {
    let is_shell = |word: &String| SHELLS.contains(&word.rsplit('/').next().unwrap_or_default());
    let is_script = |before: &[String]| {
        let mut shells = before.iter().enumerate().filter(|(_, word)| is_shell(word));
        shells.any(|(position, _)| awaits_a_script(&before[position + 1..]))
    };
    let mut words_with_it = words.iter().enumerate().filter(|(_, word)| word.contains(placeholder));
    words_with_it.any(|(position, word)| word != placeholder || is_script(&words[..position]))
}

/// Whether these are all a shell's options, with their values, and `-c` is one of them.
fn awaits_a_script(words: &[String]) -> bool {
    let (mut words, mut has_c) = (words.iter().map(String::as_str), false);
    while let Some(word) = words.next() {
        let values = match word {
            "--rcfile" | "--init-file" => 1,
            _ if word.starts_with("--") => 0,
            _ if word.starts_with(['-', '+']) => word.matches(['o', 'O']).count(),
            _ => return false,
        };
        has_c |= word == "--command" || (!word.starts_with("--") && word.contains('c'));
        words.by_ref().take(values).for_each(drop);
    }
    has_c
}

/// Links are not resolved: a virtual environment's `python` must be started by its own name.
fn from_home(path: &str, home: &Path) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(users)) => users.join(rest),
        _ => home.join(path.strip_prefix("./").unwrap_or(path)),
    }
}

fn locate(name: &str, home: &Path, search_path: OsString) -> Result<PathBuf, LineFlaw> {
    let places: Vec<PathBuf> = if name.contains('/') {
        vec![from_home(name, home)]
    } else {
        std::env::split_paths(&search_path).map(|folder| home.join(folder).join(name)).collect()
    };
    let runs = |path: &&PathBuf| path.metadata().is_ok_and(|file| file.is_file() && os::is_executable(&file));
    match places.iter().find(runs) {
        Some(path) => Ok(path.clone()),
        None if name.is_empty() => Err(LineFlaw::Empty),
        None if places.iter().any(|path| path.exists()) => Err(LineFlaw::NotExecutable(name.to_owned())),
        None => Err(LineFlaw::NotFound(name.to_owned())),
    }
}

/// `bot.py` or `--config=conf/a.toml` with a whole path, if that is there. A bare word may be a subcommand, and stays.
fn anchored(word: &str, home: &Path) -> Option<OsString> {
    let (option, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
    let path = from_home(value, home);
    let is_users = if value.contains('/') { path.exists() } else { value.contains('.') && path.is_file() };
    (is_users && !value.starts_with('/')).then(|| [option.as_ref(), path.as_os_str()].into_iter().collect())
}
