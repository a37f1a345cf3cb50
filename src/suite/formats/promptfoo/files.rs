//! The files that a config names. This is all the I/O that reading one does.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::suite::formats::yaml::{self, Root};
use crate::suite::{Folder, Format, Reading, Size, entries, is_among, text_of};
use crate::support::json::without_comments;
use crate::support::{Flaw, InputError, excerpt, input, without_fence};

pub const FILE: &str = "file://";

const CODE: [&str; 16] =
    ["js", "cjs", "mjs", "ts", "cts", "mts", "py", "rb", "go", "sh", "bash", "exe", "bat", "cmd", "ps1", "pl"];

/// What may be read in or under a hidden name. The rest may be credentials.
const PROSE: [&str; 3] = ["md", "txt", "j2"];

pub struct Files<'a, 'r> {
    folder: &'a Folder<'a>,
    pub config: &'a Path,
    pub reading: &'a mut Reading<'r>,
    /// The line of the config that is being read.
    pub line: usize,
    /// The variables that its templates use, as far as it has been read.
    pub used: BTreeSet<String>,
    texts: HashMap<PathBuf, Rc<str>>,
    said: Vec<String>,
}

/// A path without its scheme, and without the `:function` that may follow it.
fn bare(name: &str) -> &Path {
    let name = name.strip_prefix(FILE).unwrap_or(name);
    Path::new(name.rsplit_once(':').filter(|(path, _)| path.contains('.')).map_or(name, |(path, _)| path))
}

pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    is_among(bare(name).extension(), extensions)
}

pub fn is_code(name: &str) -> bool {
    has_extension(name, &CODE) || name.starts_with("exec:") || name.starts_with("package:")
}

/// Whether a value stands for a file's content, or for what code gives.
pub fn is_reference(value: &str) -> bool {
    value.starts_with(FILE)
        || value.strip_prefix("package:").is_some_and(|rest| rest.contains(':') && !rest.contains(char::is_whitespace))
}

pub fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?', '[', '{'])
}

/// JSON is YAML too, which gives its lines.
pub fn parse(path: &Path, text: &str) -> Result<(Value, Root), Flaw> {
    let text = &*without_fence(text);
    if !matches!(Format::of(path), Some(Format::Json)) {
        return yaml::single(text);
    }
    let json = without_comments(text);
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok();
    yaml::single(if is_json { &json } else { text }).or_else(|flaw| {
        if is_json && flaw.problem.contains("limit") {
            return Err(flaw);
        }
        let value = serde_json::from_str(&json).map_err(|error| Flaw::json(&error, "mend the JSON"))?;
        Ok((value, Root::default()))
    })
}

impl<'a, 'r> Files<'a, 'r> {
    pub fn new(folder: &'a Folder<'a>, config: &'a Path, reading: &'a mut Reading<'r>) -> Self {
        Self { folder, config, reading, line: 1, used: BTreeSet::new(), texts: HashMap::new(), said: Vec::new() }
    }

    /// A flaw of the config, on the line that is being read.
    pub fn blame(&self, flaw: Flaw) -> InputError {
        flaw.on_line(self.line).in_file(self.config)
    }

    /// What keeps one case from being asked, or one assertion from being run.
    pub fn obstacle(&self, cause: impl Into<String>) -> InputError {
        self.blame(Flaw::new(cause, "write it out as text"))
    }

    /// Tells the user, once.
    pub fn note(&mut self, note: String) {
        if self.is_news(&note) {
            self.reading.notes.add(self.line, note);
        }
    }

    /// Tells every report, once.
    pub fn warn(&mut self, warning: String) {
        if self.is_news(&warning) {
            self.reading.warnings.add(self.line, warning);
        }
    }

    fn is_news(&mut self, remark: &String) -> bool {
        let is_news = !self.said.contains(remark);
        // Only the first few are shown, and the rest are counted.
        self.said.extend((is_news && self.said.len() < 100).then(|| remark.clone()));
        is_news
    }

    pub fn pay(&mut self, size: Size) -> Result<(), InputError> {
        self.reading.allowance.added(size, 1).map_err(|flaw| self.blame(flaw))
    }

    /// Why a part cannot be had, for an error that costs only that part. One that ends the exam stays an error.
    pub fn cause(&self, error: InputError) -> Result<String, InputError> {
        let name = error.path.file_name().unwrap_or_default().display();
        match self.reading.allowance.is_spent() {
            true => Err(error),
            false if error.path == self.config => Ok(error.flaw.problem),
            false => Ok(format!("the file `{name}`: {}", error.flaw.problem)),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.config.with_file_name(name.strip_prefix(FILE).unwrap_or(name))
    }

    /// The message is stored, so it holds no path of this machine.
    fn unusable(&self, path: &Path, problem: &str, fix: &str) -> InputError {
        let own = path.strip_prefix(self.config.with_file_name("")).ok().filter(|own| own.is_relative());
        let name = own.or(path.file_name().map(Path::new)).unwrap_or(path).to_string_lossy();
        self.blame(Flaw::new(format!("the file `{}` {problem}", excerpt(&name, 120)), fix))
    }

    fn confined(&self, path: &Path) -> Result<PathBuf, InputError> {
        if !path.exists() {
            return Err(self.unusable(
                path,
                "does not exist",
                "paths are relative to the config; mend it, or add the file",
            ));
        }
        let fix = "name a folder that holds both it and the config, or copy it beside the config";
        self.folder.inside(path).map_err(|_| self.unusable(path, "lies outside the folder that was named", fix))
    }

    /// The files that a path or a glob names, in order. There is at least one.
    pub fn matching(&self, name: &str) -> Result<Vec<PathBuf>, InputError> {
        let (name, path) = (name.strip_prefix(FILE).unwrap_or(name), self.path(name));
        if !is_pattern(name) || path.exists() {
            return Ok(vec![path]);
        }
        let fixed: usize = name.split_inclusive('/').take_while(|part| !is_pattern(part)).map(str::len).sum();
        let (top, pattern) = (self.path(if fixed == 0 { "." } else { &name[..fixed] }), &name[fixed..]);
        self.confined(&top)?;
        let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build();
        let glob =
            glob.map_err(|error| self.unusable(&path, &format!("is no usable pattern: {}", error.kind()), "mend it"))?;
        let (matcher, is_deep) = (glob.compile_matcher(), pattern.contains('/') || pattern.contains("**"));
        let mut found = if is_deep { self.folder.files_under(&top)? } else { entries(&top)? };
        found.retain(|path| path.is_file() && path.strip_prefix(&top).is_ok_and(|own| matcher.is_match(own)));
        if found.is_empty() {
            return Err(self.unusable(&path, "matches nothing", "patterns are relative to the config; mend it"));
        }
        Ok(found)
    }

    pub fn text(&mut self, path: &Path) -> Result<Rc<str>, InputError> {
        if let Some(text) = self.texts.get(path) {
            return Ok(Rc::clone(text));
        }
        let real = self.confined(path)?;
        let home = self.path(".").canonicalize().unwrap_or_default();
        let mut own = real.iter().skip(real.iter().zip(&home).take_while(|(part, shared)| part == shared).count());
        let is_hidden =
            own.any(|part| part.as_encoded_bytes().starts_with(b".")) || is_among(real.extension(), &["env"]);
        if is_hidden && !is_among(real.extension(), &PROSE) {
            return Err(self.unusable(path, "is hidden, and may hold secrets", "copy it under a plain name"));
        }
        let decoded = text_of(&real)?.map_err(|problem| self.unusable(path, &problem, "name a text file"))?;
        let text: Rc<str> = input::with_lf(self.folder.noting_encoding(path, decoded)).into();
        self.pay(Size::of_text(&text))?;
        self.reading.named.push(real);
        self.texts.insert(path.to_owned(), Rc::clone(&text));
        Ok(text)
    }

    /// A YAML or JSON file.
    pub fn document(&mut self, path: &Path) -> Result<(Value, Root), InputError> {
        let document = parse(path, &self.text(path)?).map_err(|flaw| flaw.in_file(path))?;
        self.pay(Size::of(&document.0)).map(|()| document)
    }

    fn refuse_code(&self, name: &str) -> Result<(), InputError> {
        match is_code(name) {
            true => Err(self.obstacle(format!("`{}` is code, which viva does not run", excerpt(name, 60)))),
            false => Ok(()),
        }
    }

    /// What a `file://` stands for in a variable: always a text.
    pub fn variable(&mut self, name: &str) -> Result<String, InputError> {
        self.refuse_code(name)?;
        let text = match Format::of(&self.path(name)) {
            Some(Format::Yaml) => self.document(&self.path(name))?.0.to_string(),
            _ => self.text(&self.path(name))?.trim().to_owned(),
        };
        self.pay(Size::of_text(&text)).map(|()| text)
    }

    /// What it stands for elsewhere: data, or else text. A glob gives one list.
    pub fn content(&mut self, name: &str) -> Result<Value, InputError> {
        self.refuse_code(name)?;
        let mut contents = Vec::new();
        for path in self.matching(name)? {
            let content = match Format::of(&path) {
                Some(Format::Yaml | Format::Json) => self.document(&path)?.0,
                _ => {
                    let text = self.text(&path)?;
                    self.pay(Size::of_text(&text)).map(|()| Value::from(&*text))?
                }
            };
            if !is_pattern(name) {
                return Ok(content);
            }
            contents.extend(crate::grade::as_list(content));
        }
        Ok(contents.into())
    }
}
