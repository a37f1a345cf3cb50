//! The processes that this benchmark starts itself as: an instant bot, and the baselines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

pub fn command(arguments: &str) -> String {
    format!("'{}' {arguments}", std::env::current_exe().unwrap().display())
}

/// Answers at once, with about `length` bytes. It passes every case of a numbered suite.
pub fn bot(length: usize) -> io::Result<()> {
    let filler = "心无所住，随缘而行。".repeat(length / 30);
    let (mut stdin, mut line) = (BufReader::with_capacity(1 << 16, io::stdin().lock()), Vec::new());
    while stdin.read_until(b'\n', &mut line)? > 0 {
        if line.starts_with(b"[BOTMARK_Q]") {
            // `ask_id`, `case_id` and `prompt` come first.
            let words: Vec<_> = line.splitn(13, |&byte| byte == b'"').take(12).map(String::from_utf8_lossy).collect();
            let number = words[11].trim_start_matches('q');
            let reply = format!("[BOTMARK_A] {{\"ask_id\":\"{}\",\"content\":\"a{number}. {filler}\"}}\n", words[3]);
            io::stdout().write_all(reply.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}

/// Sends the lines in the file `question`, reads a reply, appends it to a file and syncs; and again.
pub fn bare_examiner(bot: &str, cases: usize) -> io::Result<()> {
    let question = std::fs::read("question")?;
    let mut child = Command::new("sh").args(["-c", bot]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut to_bot, mut from_bot) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let (mut journal, mut reply) = (File::create("bare.jsonl")?, Vec::new());
    for _ in 0..cases {
        to_bot.write_all(&question)?;
        reply.clear();
        from_bot.read_until(b'\n', &mut reply)?;
        journal.write_all(&reply)?;
        journal.sync_data()?;
    }
    drop(to_bot);
    child.wait().map(drop)
}
