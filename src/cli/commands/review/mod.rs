//! `viva review`: a person rules, one key at a time. Each key is on disk before the next screen.

mod screen;

use std::io::IsTerminal;

use console::{Key, Term};

use crate::Error;
use crate::cli::args::RunArg;
use crate::cli::{Exit, print};
use crate::exam::Authority;
use crate::grade::State;
use crate::report::{Report, conclusion};
use crate::review::{Author, Matter, matters};
use crate::run::Run;
use crate::wording::count;
use screen::View;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
    /// Your name in reports [default: $USER]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Afterwards, also go through the failures that rest on wording
    #[arg(long)]
    wording: bool,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let run = args.run.open_with_key()?;
    let report = run.report()?;
    let queue = queue(&report, args.wording);
    if queue.is_empty() {
        return print::lines([format!("Nothing awaits a ruling. {}", conclusion(&report))]).map(|()| Exit::Success);
    }
    let terminal = Term::stdout();
    if !terminal.is_term() || !std::io::stdin().is_terminal() {
        return Err(Error::usage("`viva review` needs a terminal", "in a script, use `viva rule` or `viva judge`"));
    }
    let name = args.by.clone().or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "a person".to_owned());
    let ruled = go_through(&queue, &run, &Author { authority: Authority::Person, name }, &terminal);
    // Whatever ended the review, the saved report must show what was ruled.
    let report = run.refresh()?;
    print::lines([String::new(), format!("You made {}.", count(ruled?, "ruling")), conclusion(&report)])
        .map(|()| Exit::Success)
}

/// What is open, then what only a judge passed.
fn queue(report: &Report, with_wording: bool) -> Vec<Matter<'_>> {
    let open = matters(report).filter(|matter| matter.finding.state == State::Open);
    let by_judge = matters(report).filter(|matter| {
        matter.finding.authority() == Some(Authority::Model) && matter.finding.state == State::Cleared
    });
    // A case that is undecided now passes by the judge as soon as its open findings are cleared.
    let by_judge = by_judge.filter(|matter| matter.case.verdict < crate::grade::Verdict::Fail);
    open.chain(by_judge)
        .chain(matters(report).filter(|matter| with_wording && matter.finding.rests_on_wording()))
        .collect()
}

/// Returns how many rulings stand.
fn go_through(queue: &[Matter<'_>], run: &Run, author: &Author, terminal: &Term) -> Result<usize, Error> {
    let (mut view, mut ruled): (View, Vec<usize>) = (View::default(), Vec::new());
    loop {
        let matter = queue.get(view.position).copied();
        let width = usize::from(terminal.size().1);
        terminal
            .clear_screen()
            .and_then(|()| terminal.write_str(&screen::draw(matter, &view, queue.len(), width)))
            .map_err(Error::system("write to the terminal"))?;
        // A terminal that has gone is a way of quitting.
        let key = match terminal.read_key_raw() {
            Ok(Key::Char(key)) => key.to_ascii_lowercase(),
            Ok(Key::ArrowRight) => 's',
            Ok(Key::CtrlC | Key::Escape) | Err(_) => 'q',
            Ok(_) => continue,
        };
        match (key, matter) {
            ('q' | '\u{4}', _) => return Ok(ruled.len()),
            ('u', _) if let Some(position) = ruled.pop() => {
                run.rule(vec![queue[position].ruling(None, "", "", author)])?;
                view = View::at(position);
            }
            ('y' | 'n' | 'f', Some(matter)) => {
                let decision = matter.decision(key != 'n');
                let quotes = screen::quotes(matter);
                let (quote, note) = match key {
                    'f' => ("", "the fixture is at fault"),
                    'n' if matter.finding.kind.is_requirement() => ("", ""),
                    _ => (quotes[view.quote].text.as_str(), ""),
                };
                run.rule(vec![matter.ruling(Some(decision), quote, note, author)])?;
                ruled.push(view.position);
                view = View::at(view.position + 1);
            }
            ('s' | ' ', Some(_)) => view = View::at(view.position + 1),
            ('a', _) => view.shows_answer = !view.shows_answer,
            (digit @ '1'..='9', Some(matter)) => {
                view.quote = (digit as usize - '1' as usize).min(screen::quotes(matter).len() - 1)
            }
            _ => {}
        }
    }
}
