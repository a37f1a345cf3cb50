//! Writing to stdout and stderr, and spelling out commands.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::Error;
use crate::journal::write_atomically;
use crate::wording::{inert_line, shell_path, shell_word};

pub fn out(text: &str) -> Result<(), Error> {
    unless_reader_left(crate::os::duplicate(io::stdout()).and_then(|stdout| Stdout(stdout).write_all(text.as_bytes())))
}

/// A reader that leaves early, as `head` does, is no error.
fn unless_reader_left(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::system("write to stdout")(error)),
        _ => Ok(()),
    }
}

/// Writes indented JSON to stdout as it is made, since a report can be large.
pub fn json(value: &impl serde::Serialize) -> Result<(), Error> {
    let mut stdout = io::BufWriter::with_capacity(
        1 << 16,
        Stdout(crate::os::duplicate(io::stdout()).map_err(Error::system("write to stdout"))?),
    );
    unless_reader_left(crate::json::write_pretty(&mut stdout, value).and_then(|()| stdout.flush()))
}

struct Stdout(std::fs::File);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        crate::os::write_all(&mut self.0, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes lines that may hold other people's text to stdout.
pub fn lines(lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
    out(&lines.into_iter().map(|line| format!("{}\n", inert_line(&line))).collect::<String>())
}

/// Writes to the file that `-o` names, or else to stdout.
pub fn to(output: Option<&Path>, text: &str) -> Result<(), Error> {
    let Some(path) = output else { return out(text) };
    // A link, a device or a named pipe is written through, and not replaced.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, text)
            .map_err(|source| crate::journal::JournalError::Write { path: path.to_owned(), source }.into());
    }
    if let Some(folder) = path.parent() {
        // A failure shows in the write.
        let _ = std::fs::create_dir_all(folder);
    }
    Ok(write_atomically(path, |file| file.write_all(text.as_bytes()))?)
}

/// Tells the person something, on stderr.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", inert_line(text));
}

pub fn error(error: &Error) {
    note(&format!("error: {error}"));
    note(&format!("  fix: {}", error.hint()));
}

/// A command line that runs as printed.
#[derive(Debug, Clone)]
pub struct Spelled(String);

impl Spelled {
    /// viva by its bare name if that is how it was started, and else by its full path.
    pub fn viva(subcommand: &str) -> Self {
        let was_on_path = std::env::args_os().next().is_some_and(|name| name == "viva");
        let program = std::env::current_exe()
            .ok()
            .filter(|_| !was_on_path)
            .map_or_else(|| "viva".to_owned(), |path| shell_path(&path));
        Self(format!("{program} {subcommand}"))
    }

    pub fn on(subcommand: &str, run_dir: &Path) -> Self {
        Self(format!("{} {}", Self::viva(subcommand), shell_path(run_dir)))
    }

    pub fn option(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => Self(format!("{self} --{name} {}", shell_word(&value.to_string()))),
            None => self,
        }
    }

    pub fn path(self, name: &str, path: Option<&Path>) -> Self {
        self.option(
            name,
            path.map(|path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).display().to_string()),
        )
    }

    pub fn flag(self, name: &str, is_set: bool) -> Self {
        if is_set { Self(format!("{self} --{name}")) } else { self }
    }
}

impl Display for Spelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
