//! Writing to stdout and stderr.

use std::io::{self, Write};
use std::path::Path;

use super::Exit;
use crate::protocol::{Line, Outlet};
use crate::report::Summary;
use crate::store::write_named;
use crate::support::{Error, inert_line, json, os};

pub fn out(text: &str) -> Result<(), Error> {
    unless_reader_left(os::duplicate(io::stdout()).and_then(|stdout| Stdout(stdout).write_all(text.as_bytes())))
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
        Stdout(os::duplicate(io::stdout()).map_err(Error::system("write to stdout"))?),
    );
    unless_reader_left(json::write_pretty(&mut stdout, value).and_then(|()| stdout.flush()))
}

struct Stdout(std::fs::File);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        os::write_all(&mut self.0, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes lines that may hold other people's text to stdout.
pub fn lines(lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
    out(&lines.into_iter().map(|line| format!("{}\n", inert_line(&line))).collect::<String>())
}

/// Tells the person something, on stderr.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", inert_line(text));
}

pub fn error(error: &Error) {
    note(&format!("error: {error}"));
    note(&format!("  fix: {}", error.hint()));
    error.others().iter().for_each(self::error);
}

/// Writes to the file that `-o` names, or else to stdout.
pub fn to(output: Option<&Path>, text: &str) -> Result<(), Error> {
    output.map_or_else(|| out(text), |path| write_named(path, text))
}

pub fn summary(Summary { outcome, lines: said }: Summary) -> Result<Exit, Error> {
    lines(said).map(|()| outcome.into())
}

/// Ends a session with `text`, which takes whether to use colour, and then `said`. Where stdout is taken they go to
/// stderr, which may have no reader any more, and is not waited for.
pub fn last_words(stdout_is_taken: bool, text: impl FnOnce(bool) -> String, said: &[String]) -> Result<(), Error> {
    let colour = if stdout_is_taken { console::colors_enabled_stderr() } else { console::colors_enabled() };
    let text = said.iter().fold(text(colour), |text, line| text + &inert_line(line) + "\n");
    if !stdout_is_taken || text.is_empty() {
        return out(&text);
    }
    let stderr = Outlet::new(os::duplicate(io::stderr()).map_err(Error::system("write to stderr"))?);
    stderr.send(Line::Prose(text));
    stderr.close();
    Ok(())
}
