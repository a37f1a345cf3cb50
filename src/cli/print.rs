//! Writing to stdout and stderr.

use std::io::{self, Write};
use std::path::Path;

use super::Exit;
use crate::protocol::{Line, Outlet};
use crate::report::Summary;
use crate::store::stream_named;
use crate::support::{Error, inert_line, json, os, written};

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

pub fn json(value: &impl serde::Serialize) -> Result<(), Error> {
    stream(None, |out| json::write_pretty(out, value))
}

/// Writes to the file that `-o` names, or else to stdout, as it is made.
pub fn stream(output: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    if let Some(path) = output {
        return stream_named(path, write);
    }
    let mut stdout = io::BufWriter::with_capacity(
        1 << 16,
        Stdout(os::duplicate(io::stdout()).map_err(Error::system("write to stdout"))?),
    );
    unless_reader_left(write(&mut stdout).and_then(|()| stdout.flush()))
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

pub fn summary(Summary { outcome, lines: said }: Summary) -> Result<Exit, Error> {
    lines(said).map(|()| outcome.into())
}

/// Ends a session with `text`, which takes whether to use colour, and then `said`. Where stdout is taken they go to
/// stderr, which may have no reader any more, and is not waited for.
pub fn last_words(
    stdout_is_taken: bool,
    text: impl FnOnce(bool, &mut dyn Write) -> io::Result<()>,
    said: &[String],
) -> Result<(), Error> {
    let colour = if stdout_is_taken { console::colors_enabled_stderr() } else { console::colors_enabled() };
    let write = |out: &mut dyn Write| {
        text(colour, out)?;
        said.iter().try_for_each(|line| writeln!(out, "{}", inert_line(line)))
    };
    if !stdout_is_taken {
        return stream(None, write);
    }
    let Some(text) = Some(written(write)).filter(|text| !text.is_empty()) else { return Ok(()) };
    let stderr = Outlet::new(os::duplicate(io::stderr()).map_err(Error::system("write to stderr"))?);
    stderr.send(Line::Prose(text));
    stderr.close();
    Ok(())
}
