//! All that is particular to Unix: signals, process groups, descriptors and directory syncs.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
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

/// A shell command in a process group of its own, which ends when this is dropped.
#[derive(Debug)]
pub struct Group {
    pub leader: Child,
    id: Pid,
    /// Kills the group when viva's end of its stdin closes, as it does even on `kill -9`.
    /// As a member, it also keeps the group's id from being reused.
    _watchdog: Child,
}

impl Group {
    /// Starts `command` without the variables in `withheld`, and returns its stdin and stdout too.
    pub fn spawn(command: &str, withheld: &[&str]) -> io::Result<(Self, File, File)> {
        let shell = |script: &str| {
            let mut shell = Command::new("/bin/sh");
            shell.arg("-c").arg(script).kill_on_drop(true);
            for variable in withheld {
                shell.env_remove(variable);
            }
            shell
        };
        let ((its_stdin, stdin), (stdout, its_stdout)) = (io::pipe()?, io::pipe()?);
        let leader = shell(command).process_group(0).stdin(its_stdin).stdout(its_stdout).spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let id = id.ok_or_else(|| io::Error::other("the bot did not start"))?;
        let mut watchdog = shell("trap '' INT TERM HUP; read -r _; kill -KILL 0");
        watchdog.process_group(id.as_raw_pid()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok((
            Self { leader, id, _watchdog: watchdog.spawn()? },
            OwnedFd::from(stdin).into(),
            OwnedFd::from(stdout).into(),
        ))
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
