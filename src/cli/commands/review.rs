//! `viva review`: a person rules, one key at a time. Each key is on disk before the next screen.

use std::io::IsTerminal;

use console::{Key, Term, style};

use crate::cli::{Exit, RunArg, User, print};
use crate::report::conclusion;
use crate::review::{Author, CaseFinding, personal_ruling, queue, quotes};
use crate::session::Run;
use crate::support::{Error, count, excerpt, inert};

#[derive(Debug, clap::Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    run: RunArg,
    /// Your name in reports [default: $USER]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Afterwards, also go through the failures that rest on wording
    #[arg(long)]
    wording: bool,
}

pub fn run(args: &ReviewArgs) -> Result<Exit, Error> {
    let run = args.run.open(User::Person)?;
    let report = run.access.require_key().and_then(|_| run.graded())?;
    let queue = queue(&report, args.wording);
    if queue.is_empty() {
        return print::lines([format!("Nothing awaits a ruling. {}", conclusion(&report))]).map(|()| Exit::Success);
    }
    let terminal = Term::stdout();
    if !terminal.is_term() || !std::io::stdin().is_terminal() {
        return Err(Error::usage("`viva review` needs a terminal", "in a script, use `viva rule` or `viva judge`"));
    }
    let name = args.by.clone().or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "a person".to_owned());
    let ruled = go_through(&queue, &run, &Author::person(name), &terminal);
    // Whatever ended the review, the saved report must show what was ruled.
    let report = run.refresh()?.graded;
    print::lines([String::new(), format!("You made {}.", count(ruled?, "ruling")), conclusion(&report)])
        .map(|()| Exit::Success)
}

/// Returns how many rulings stand.
fn go_through(queue: &[CaseFinding<'_>], run: &Run, author: &Author, terminal: &Term) -> Result<usize, Error> {
    let (mut view, mut ruled): (View, Vec<usize>) = (View::default(), Vec::new());
    loop {
        let target = queue.get(view.position).copied();
        let width = usize::from(terminal.size().1);
        terminal
            .clear_screen()
            .and_then(|()| terminal.write_str(&draw(target, &view, queue.len(), width)))
            .map_err(Error::system("write to the terminal"))?;
        // A terminal that has gone is a way of quitting.
        let key = match terminal.read_key_raw() {
            Ok(Key::Char(key)) => key.to_ascii_lowercase(),
            Ok(Key::ArrowRight) => 's',
            Ok(Key::CtrlC | Key::Escape) | Err(_) => 'q',
            Ok(_) => continue,
        };
        match (key, target) {
            ('q' | '\u{4}', _) => return Ok(ruled.len()),
            ('u', _) if let Some(position) = ruled.pop() => {
                run.add_rulings(vec![queue[position].ruling(None, "", "", author)])?;
                view = View::at(position);
            }
            ('y' | 'n' | 'f', Some(target)) => {
                let is_fine = (key != 'f').then_some(key == 'y');
                run.add_rulings(vec![personal_ruling(target, is_fine, view.quote, author)])?;
                ruled.push(view.position);
                view = View::at(view.position + 1);
            }
            ('s' | ' ', Some(_)) => view = View::at(view.position + 1),
            ('a', _) => view.shows_answer = !view.shows_answer,
            (digit @ '1'..='9', Some(target)) => {
                view.quote = (digit as usize - '1' as usize).min(quotes(target).len() - 1)
            }
            _ => {}
        }
    }
}

#[derive(Debug, Default)]
pub struct View {
    pub position: usize,
    /// Which of the passages a ruling will quote.
    pub quote: usize,
    pub shows_answer: bool,
}

impl View {
    pub fn at(position: usize) -> Self {
        Self { position, ..Self::default() }
    }
}

fn highlighted(text: &str, hit: Option<&str>) -> String {
    let (text, hit) = (inert(text), inert(hit.unwrap_or_default()));
    match () {
        () if hit.is_empty() => text.into_owned(),
        () if console::colors_enabled() => text.replace(&*hit, &style(&hit).reverse().bold().to_string()),
        () => text.replace(&*hit, &format!("»{hit}«")),
    }
}

pub fn draw(target: Option<CaseFinding<'_>>, view: &View, total: usize, width: usize) -> String {
    let Some(target) = target else { return "That was the last one.\n\n[u] undo   [q] quit\n".to_owned() };
    let (finding, said, quotes) = (target.finding, target.said(), quotes(target));
    let rule = style("─".repeat(width.min(100))).dim();
    let mut lines = vec![format!(
        "{}  {}\n{rule}",
        style(format!("{} of {total}", view.position + 1)).bold(),
        inert(&target.case.label())
    )];
    lines.push(format!("{} {}\n", style("Question:").dim(), inert(&excerpt(&said.question, 600))));
    if view.shows_answer {
        lines.push(format!(
            "{}\n{}\n",
            style("Answer:").dim(),
            highlighted(&said.whole_answer(), quotes[view.quote].hit.as_deref())
        ));
    }
    lines.push(format!("{} {}", style("Finding:").dim(), style(inert(&excerpt(&finding.explained(), 600))).bold()));
    lines.extend(
        finding
            .settled_by
            .iter()
            .filter(|settled| !settled.note.is_empty())
            .map(|settled| format!("{} {}", style("Reason:").dim(), inert(&settled.note))),
    );
    for (number, quote) in quotes.iter().enumerate() {
        let (text, hit) = (excerpt(&quote.text, 400), quote.hit.as_ref().map(|hit| excerpt(hit, 400)));
        lines.push(format!(
            "\n{} {}. {}",
            if number == view.quote { '>' } else { ' ' },
            number + 1,
            highlighted(&text, hit.as_deref())
        ));
    }
    let (for_it, against) = (target.decision(true), target.decision(false));
    lines.push(format!("{rule}\n[y] the answer is fine ({for_it})   [n] it is not ({against})   [f] fixture's fault"));
    lines.push("[1-9] choose the quote   [a] whole answer   [s] skip   [u] undo   [q] quit\n".to_owned());
    lines.join("\n")
}
