//! `viva review`: a person rules, one key at a time. Each key is on disk before the next screen.

use std::io::IsTerminal;
use std::num::NonZeroUsize;

use console::{Key, Term, style};

use crate::cli::{Exit, RunArg, User, print, web};
use crate::exam::{Authority, Ruling};
use crate::grade::{GradedCase, GradedRun};
use crate::report::{Trust, conclusion};
use crate::review::{
    Author, CaseFinding, is_last_word, personal_ruling, queue, quotes, sample_queue, undoing, was_ruled_since,
};
use crate::session::{Review, Run};
use crate::support::{Error, count, excerpt, inert, json};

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
    /// Rule on a random N of the cases that rest on a judge, so that reports can correct for its errors
    #[arg(long, value_name = "N", conflicts_with = "wording")]
    sample: Option<NonZeroUsize>,
    /// Rule in a browser: serve the HTML report to this computer alone, until Ctrl-C
    #[arg(long, conflicts_with = "sample")]
    web: bool,
    /// With --web: listen on this port [default: a free one]
    #[arg(long, requires = "web")]
    port: Option<u16>,
}

impl ReviewArgs {
    fn author(&self) -> Author {
        Author::person(self.by.clone().or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "a person".to_owned()))
    }
}

pub fn run(args: &ReviewArgs) -> Result<Exit, Error> {
    let run = args.run.open(User::Person)?;
    run.access.require_key()?;
    if args.web {
        return in_browser(&run, args);
    }
    let (report, unjudged);
    args.sample.map_or(Ok(()), |size| run.draw_sample(size.get()))?;
    let revision = run.folder.journal_length();
    let queue = match args.sample {
        Some(_) => {
            report = run.refresh()?.graded;
            unjudged = run.graded_under(|rulings| rulings.retain(|ruling| ruling.authority != Authority::Model))?;
            sample_queue(&report, &unjudged)
        }
        None => {
            report = run.graded()?;
            queue(&report, args.wording)
        }
    };
    let terminal = Term::stdout();
    let is_attended = terminal.is_term() && std::io::stdin().is_terminal();
    if args.sample.is_some() && !is_attended {
        print::note(&format!(
            "The sample has {} to rule on. Fill in each line for `viva rule`.",
            count(queue.len(), "finding")
        ));
        return print::lines(queue.into_iter().map(blank_ruling)).map(|()| Exit::Success);
    }
    if queue.is_empty() {
        let within = if args.sample.is_some() { " in the sample" } else { "" };
        return conclude(&format!("Nothing{within} awaits a ruling. "), &report);
    }
    if !is_attended {
        return Err(Error::usage("`viva review` needs a terminal", "in a script, use `viva rule` or `viva judge`"));
    }
    // The judge read the whole answer, so whoever checks the judge must.
    let first = View { shows_answer: args.sample.is_some(), ..View::default() };
    let ruled = go_through(&queue, first, (&run, revision), &args.author(), &terminal);
    // Whatever ended the review, the saved report must show what was ruled.
    let report = run.refresh()?.graded;
    print::lines([String::new(), format!("You made {}.", count(ruled?, "ruling"))])?;
    conclude("", &report)
}

fn in_browser(run: &Run, args: &ReviewArgs) -> Result<Exit, Error> {
    let mut review = Review::new(run.clone(), args.author());
    // A damaged run is better told here than in the browser.
    print::note(&review.headline()?);
    let announce = |address: &str| {
        print::lines([format!("Open {address}"), "Each ruling is saved at once. Ctrl-C ends the review.".to_owned()])
    };
    let made = web::serve(review, args.port.unwrap_or(0), announce)?.made();
    print::lines([String::new(), format!("You made {}.", count(made, "ruling"))])?;
    conclude("", &run.refresh()?.graded)
}

fn conclude(lead: &str, graded: &GradedRun) -> Result<Exit, Error> {
    let trust = Trust::of(graded).into_iter().flat_map(|trust| trust.facts());
    let lines = trust.map(|(label, fact)| format!("{label}: {fact}")).chain([format!("{lead}{}", conclusion(graded))]);
    print::lines(lines).map(|()| Exit::Success)
}

/// A line for `viva rule`, with what a person needs in order to fill it in.
fn blank_ruling(target: CaseFinding<'_>) -> String {
    let (CaseFinding { case, finding }, said) = (target, target.said());
    let line = serde_json::json!({
        "case_id": case.case_id, "sample": case.sample, "turn": finding.turn, "kind": finding.kind, "term": finding.term,
        "ruling": format!("{} or {}", target.decision(true), target.decision(false)), "quote": "",
        "answer_sha256": said.answer_sha256, "question": said.question, "answer": said.whole_answer(),
    });
    // What a terminal or a CI log would obey takes JSON's own escapes, so that the line still parses.
    let escaped = |c: char| match c.to_string() {
        plain if inert(&plain) == plain => plain,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    json::line_safe(&line).chars().map(escaped).collect::<String>().replace("##", r"#\u0023")
}

/// Returns how many rulings stand. Each finding is first shown as `first` says.
fn go_through(
    queue: &[CaseFinding<'_>],
    first: View,
    (run, mut revision): (&Run, Option<u64>),
    author: &Author,
    terminal: &Term,
) -> Result<usize, Error> {
    let (mut view, mut ruled, at) = (first, Vec::new(), |position| View { position, ..first });
    // The run is graded again only once someone else has written to it.
    let mut has_company = false;
    let mut add = |ruling: Ruling, is_overtaken: &dyn Fn(&GradedCase) -> bool| {
        has_company |= run.folder.journal_length() != revision;
        if has_company
            && let Some(now) = run.graded()?.each_case().find(|now| now.seat() == ruling.seat && is_overtaken(now))
        {
            let problem =
                format!("{} was ruled on elsewhere since this review began, and that ruling stays", now.label());
            return Err(Error::usage(problem, "start `viva review` again"));
        }
        run.add_rulings(vec![ruling]).map(|()| revision = run.folder.journal_length())
    };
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
            ('u', _) if let Some((position, made, undo)) = ruled.pop() => {
                add(undo, &|now| !is_last_word(&made, now))?;
                view = at(position);
            }
            ('y' | 'n' | 'f', Some(target)) => {
                let is_fine = (key != 'f').then_some(key == 'y');
                let ruling = personal_ruling(target, is_fine, view.quote, author);
                let undo = undoing(&ruling, target.case);
                add(ruling.clone(), &|now| was_ruled_since(&ruling, target.case, now))?;
                ruled.push((view.position, ruling, undo));
                view = at(view.position + 1);
            }
            ('s' | ' ', Some(_)) => view = at(view.position + 1),
            ('a', _) => view.shows_answer = !view.shows_answer,
            (digit @ '1'..='9', Some(target)) => {
                view.quote = (digit as usize - '1' as usize).min(quotes(target).len() - 1)
            }
            _ => {}
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct View {
    pub position: usize,
    /// Which of the passages a ruling will quote.
    pub quote: usize,
    pub shows_answer: bool,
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
