//! All that is particular to Unix: signals, process groups, descriptors, file modes and directory syncs.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::signal::unix::{self, SignalKind};

/// An unbuffered handle on stdout, stderr or stdin.
pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Whether the other end of a pipe or socket was closed, without writing to it.
pub fn reader_has_gone(stream: &File) -> bool {
    let mut watched = [PollFd::new(stream, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// `write_all`, also on a descriptor that the parent process left non-blocking.
pub fn write_all(stream: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match stream.write(bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) => wait_out(error, stream, PollFlags::OUT)?,
        }
    }
    Ok(())
}

/// `read`, also on a descriptor that the parent process left non-blocking.
pub fn read(stream: &mut File, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match io::Read::read(stream, buffer) {
            Ok(length) => return Ok(length),
            Err(error) => wait_out(error, stream, PollFlags::IN)?,
        }
    }
}

fn wait_out(error: io::Error, stream: &File, until: PollFlags) -> io::Result<()> {
    match error.kind() {
        io::ErrorKind::Interrupted => Ok(()),
        io::ErrorKind::WouldBlock => {
            // Whatever ends the wait, the caller tries again.
            let _ = poll(&mut [PollFd::new(stream, until)], None);
            Ok(())
        }
        _ => Err(error),
    }
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some file systems cannot, and need not.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        other => other,
    }
}

pub fn is_executable(file: &Metadata) -> bool {
    file.permissions().mode() & 0o111 != 0
}

/// Writes a file that does not exist yet.
pub fn write_new(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    let mode = if is_executable { 0o755 } else { 0o644 };
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(bytes)
}

/// Opens a file to read. It follows no link that has taken the file's place, and waits for no pipe.
pub fn open_in_place(path: &Path) -> io::Result<File> {
    open_unfollowed(path, OFlags::RDONLY)
}

/// The same, to write to it too.
pub fn open_to_change(path: &Path) -> io::Result<File> {
    open_unfollowed(path, OFlags::RDWR)
}

fn open_unfollowed(path: &Path, access: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(path, access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// Any number of threads may do so at once.
pub fn read_at(file: &File, start: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, start).map(|()| bytes)
}

pub fn write_at(file: &File, start: u64, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, start)
}

/// It changes when the file is written to, replaced or copied.
pub fn stamp(path: &Path) -> io::Result<(u64, u64, i64, i64)> {
    path.symlink_metadata().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

pub fn is_out_of_room(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
}

/// Makes a limit on file size an error from `write`, like a full disk, and not a death.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
}

/// The two ways of being asked to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    Interrupt,
    Terminate,
}

/// While this lives, SIGINT and SIGTERM are events and not deaths.
#[derive(Debug)]
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
        })
    }

    /// The next signal; never, where nobody listens.
    pub async fn next_of(signals: Option<&mut Self>) -> Stop {
        let Some(Self { interrupt, terminate }) = signals else { return std::future::pending().await };
        tokio::select! {
            _ = interrupt.recv() => Stop::Interrupt,
            _ = terminate.recv() => Stop::Terminate,
        }
    }
}

/// A command in a process group of its own, which ends when this is dropped.
#[derive(Debug)]
pub struct Group {
    pub leader: Child,
    id: Pid,
    /// Kills the group when viva's end of its stdin closes, as it does even on `kill -9`.
    /// As a member, it also keeps the group's id from being reused.
    _watchdog: Child,
}

impl Group {
    /// Starts the shell command `command` without the variables in `withheld`, and returns its stdin and stdout too.
    pub fn spawn(command: &str, withheld: &[&str]) -> io::Result<(Self, File, File)> {
        let ((its_stdin, stdin), (stdout, its_stdout)) = (io::pipe()?, io::pipe()?);
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(command).stdin(its_stdin).stdout(its_stdout);
        Ok((Self::start(shell, withheld)?, OwnedFd::from(stdin).into(), OwnedFd::from(stdout).into()))
    }

    /// Starts `command` without the variables in `withheld`.
    pub fn start(mut command: Command, withheld: &[&str]) -> io::Result<Self> {
        for variable in withheld {
            command.env_remove(variable);
        }
        let leader = command.process_group(0).kill_on_drop(true).spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let id = id.ok_or_else(|| io::Error::other("the bot did not start"))?;
        let mut watchdog = Command::from(on_hangup("kill -KILL 0"));
        watchdog.process_group(id.as_raw_pid()).kill_on_drop(true);
        Ok(Self { leader, id, _watchdog: watchdog.spawn()? })
    }

    /// Asks every member to stop.
    pub fn terminate(&self) {
        let _ = kill_process_group(self.id, Signal::TERM);
    }

    /// Stops every member now.
    pub fn kill(&self) {
        let _ = kill_process_group(self.id, Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A shell that runs `script` once viva's end of its stdin closes. `$said` is the line that it was sent, if any.
fn on_hangup(script: &str) -> std::process::Command {
    let mut shell = std::process::Command::new("/bin/sh");
    shell.arg("-c").arg(format!("trap '' INT TERM HUP; read -r said; {script}")).arg("sh");
    shell.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell
}

/// A private temporary folder, which goes when this is dropped, and also on `kill -9`.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    janitor: std::process::Child,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("viva-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let path = fs::canonicalize(folder.path())?;
        // After a kill, whatever writes here needs a moment to die. It may have left read-only folders.
        let script = r#"[ "$said" ] || sleep 0.2; rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }"#;
        let janitor = on_hangup(script).arg(&path).process_group(0).spawn()?;
        let _ = folder.keep();
        Ok(Self { path, janitor })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.janitor.stdin.take().map(|mut stdin| stdin.write_all(b"done\n"));
        let _ = self.janitor.wait();
    }
}
