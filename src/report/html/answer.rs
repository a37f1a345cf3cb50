//! An answer's Markdown as HTML whose text is the answer, character for character.
//!
//! Markdown's own signs are hidden and never dropped, so a selection is a verbatim quote, and the exact text is only
//! another style. Raw HTML, links and images show as they were written, so nothing can run or load.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::exact::Marked;
use crate::grade::Mark;

/// What may be hidden between the pieces of text that the parser gives.
const SIGNS: &str = "*_~`#>|:=+-";

struct Renderer<'a> {
    text: Marked<'a>,
    /// All before this is written.
    at: usize,
    html: String,
    is_preformatted: bool,
    /// For each emphasis that is open, whether its signs are taken for text.
    literal: Vec<bool>,
}

pub fn render(source: &str, marks: &[(Range<usize>, Mark)]) -> String {
    let (text, html) = (Marked::new(source, marks), String::with_capacity(source.len() * 3 / 2));
    let mut out = Renderer { text, at: 0, html, is_preformatted: false, literal: Vec::new() };
    for (event, place) in
        Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        out.event(event, place);
    }
    out.gap(source.len());
    out.html
}

impl<'a> Renderer<'a> {
    fn event(&mut self, event: Event<'_>, place: Range<usize>) {
        match event {
            Event::Start(tag) => self.open(&tag, place),
            Event::End(tag) => self.close(tag, place),
            Event::Code(_) => {
                self.gap(place.start);
                let ticks = self.leading(place.end, |c| c == '`');
                self.signs(self.at + ticks);
                self.wrapped("<code>", place.end - ticks, "</code>");
                self.signs(place.end);
            }
            Event::SoftBreak | Event::HardBreak => {
                self.gap(place.end);
                self.html.push_str("<br>");
            }
            Event::Rule => {
                self.gap(place.start);
                self.gap(place.end);
                self.html.push_str("<hr>");
            }
            _ => {
                self.gap(place.start);
                self.plain(place.end);
            }
        }
    }

    fn open(&mut self, tag: &Tag<'_>, place: Range<usize>) {
        // A browser moves text that stands between cells out of the table, so that waits for the next cell.
        if !matches!(tag, Tag::TableHead | Tag::TableRow | Tag::TableCell) {
            self.gap(place.start);
        }
        if let Some((name, width)) = emphasis(tag.to_end()) {
            let is_literal = is_literal(self.text.source, &place, width);
            self.literal.push(is_literal);
            if is_literal {
                return self.plain(place.start + width);
            }
            self.signs(place.start + width);
            return self.html.extend(["<", name, ">"]);
        }
        self.html.push_str(element(tag.to_end())[0]);
        match tag {
            Tag::HtmlBlock => self.is_preformatted = true,
            Tag::CodeBlock(kind) => {
                self.is_preformatted = true;
                if kind.is_fenced() {
                    self.signs(self.at + self.leading(place.end, |c| "`~".contains(c)));
                }
            }
            // A browser would number the items anew.
            Tag::Item => {
                self.gap(self.at + self.leading(place.end, char::is_whitespace));
                let digits = self.leading(place.end, |c| c.is_ascii_digit());
                if digits > 0 {
                    self.wrapped(r#"<span class="number">"#, self.at + digits + 1, "</span>");
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, place: Range<usize>) {
        if let Some((name, width)) = emphasis(tag) {
            self.gap(place.end - width);
            if self.literal.pop().unwrap_or_default() {
                return self.plain(place.end);
            }
            self.html.extend(["</", name, ">"]);
            return self.signs(place.end);
        }
        match tag {
            TagEnd::Link | TagEnd::Image => self.aside(place.end),
            // The parser drops the cells that the header has no column for.
            TagEnd::TableRow if self.ahead(place.end).contains(|c: char| c != '|' && !c.is_whitespace()) => {
                self.html.push_str("<td>");
                self.signs(self.at + self.leading(place.end, |c| c == '|' || c == ' '));
                self.plain(self.at + self.ahead(place.end).trim_end_matches(['|', ' ', '\r', '\n']).len());
                self.html.push_str("</td>");
            }
            TagEnd::Table | TagEnd::TableHead | TagEnd::TableRow => {}
            _ => self.gap(place.end),
        }
        self.is_preformatted = false;
        self.html.push_str(element(tag)[1]);
    }

    /// What is not yet written, up to `end`.
    fn ahead(&self, end: usize) -> &'a str {
        self.text.source.get(self.at..end).unwrap_or_default()
    }

    /// How many of those bytes fit, from the first on.
    fn leading(&self, end: usize, fits: impl Fn(char) -> bool) -> usize {
        self.ahead(end).len() - self.ahead(end).trim_start_matches(fits).len()
    }

    fn wrapped(&mut self, opening: &str, end: usize, closing: &str) {
        if !self.ahead(end).is_empty() {
            self.html.push_str(opening);
            self.text.write(self.at..end, &mut self.html);
            self.html.push_str(closing);
            self.at = end;
        }
    }

    fn plain(&mut self, end: usize) {
        self.wrapped("", end, "");
    }

    /// Hides Markdown's signs, unless they are what a check found.
    fn signs(&mut self, end: usize) {
        match self.text.has_mark_within(self.at..end) {
            true => self.plain(end),
            false => self.wrapped("<span hidden>", end, "</span>"),
        }
    }

    /// Shows what Markdown would hide and was graded all the same: an address, a definition, a backslash.
    fn aside(&mut self, end: usize) {
        self.plain(self.at + self.leading(end, char::is_whitespace));
        self.wrapped(r#"<span class="aside">"#, self.at + self.ahead(end).trim_end().len(), "</span>");
        self.plain(end);
    }

    /// Writes what the parser has passed over.
    fn gap(&mut self, end: usize) {
        match self.ahead(end) {
            gap if gap.trim_ascii().is_empty() && !self.is_preformatted => self.plain(end),
            gap if gap.chars().all(|c| c.is_whitespace() || SIGNS.contains(c)) => self.signs(end),
            _ => self.aside(end),
        }
    }
}

/// Its element, and how many signs stand at each end.
fn emphasis(tag: TagEnd) -> Option<(&'static str, usize)> {
    match tag {
        TagEnd::Emphasis => Some(("em", 1)),
        TagEnd::Strong => Some(("strong", 2)),
        TagEnd::Strikethrough => Some(("del", 2)),
        _ => None,
    }
}

/// Whether the signs are more likely a product, a power, a range or a name: `a*b*c`, `2**3**4`, `1~2~3`, `__init__`.
fn is_literal(source: &str, place: &Range<usize>, width: usize) -> bool {
    let written = &source[place.clone()];
    // Chinese has no space around bold words.
    let is_operand = |c: char| if width == 1 { c.is_alphanumeric() } else { c.is_ascii_alphanumeric() };
    source[..place.start].ends_with(|c: char| is_operand(c) || ")]".contains(c))
        || source[place.end..].starts_with(is_operand)
        || (written.starts_with('~') && !written.starts_with("~~"))
        || (written.starts_with("__") && !written.contains(' '))
}

fn element(tag: TagEnd) -> [&'static str; 2] {
    match tag {
        TagEnd::Paragraph => ["<p>", "</p>"],
        // The page's own headings keep the higher levels.
        TagEnd::Heading(_) => ["<h4>", "</h4>"],
        TagEnd::BlockQuote(_) => ["<blockquote>", "</blockquote>"],
        TagEnd::CodeBlock | TagEnd::HtmlBlock => ["<pre><code>", "</code></pre>"],
        TagEnd::List(true) => ["<ol>", "</ol>"],
        TagEnd::List(false) => ["<ul>", "</ul>"],
        TagEnd::Item => ["<li>", "</li>"],
        TagEnd::Table => ["<table>", "</table>"],
        TagEnd::TableHead | TagEnd::TableRow => ["<tr>", "</tr>"],
        TagEnd::TableCell => ["<td>", "</td>"],
        _ => ["", ""],
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use regex::Regex;

    use super::*;
    use crate::support::fixed;

    fn text_of(html: &str) -> String {
        static MARKUP: LazyLock<Regex> = LazyLock::new(|| fixed(r#"<i data-code="(\w+)">|&#(\d+);|<[^>]*>"#));
        let character = |found: &regex::Captures<'_>| {
            let code = |group, radix| u32::from_str_radix(found.get(group)?.as_str(), radix).ok();
            code(1, 16).or(code(2, 10)).and_then(char::from_u32).map(String::from).unwrap_or_default()
        };
        MARKUP.replace_all(html, character).into_owned()
    }

    fn visible(source: &str) -> String {
        static HIDDEN: LazyLock<Regex> = LazyLock::new(|| fixed("(?s)<span hidden>.*?</span>"));
        text_of(&HIDDEN.replace_all(&render(source, &[]), ""))
    }

    #[test]
    fn the_text_of_the_html_is_the_answer_and_only_signs_are_hidden() {
        let pieces = "*¦**¦_¦__¦~¦~~¦`¦```¦\n¦\n\n¦\r\n¦\r¦ ¦    ¦\t¦> ¦- ¦7. ¦# ¦|¦|a|b|\n|-|-|\n¦---¦===¦[¦]¦](u \"t\")¦\
                      [c]: d¦![¦<¦<b>¦<div>¦<http://h>¦&amp;¦\\¦word¦字¦é¦\0¦\u{1b}";
        let (pieces, mut random) = (Vec::from_iter(pieces.split('¦')), fastrand::Rng::with_seed(1));
        let between_cells = fixed("(?:<table>|</?tr>|</td>)(?:[^<]|<(?:span|mark|i) )");
        let words = |text: &str| text.replace(|c: char| c.is_whitespace() || SIGNS.contains(c), "");
        for _ in 0..5000 {
            let source: String = (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut edges = [0; 2].map(|_| source.floor_char_boundary(random.usize(..=source.len())));
            edges.sort_unstable();
            let html = render(&source, &[(edges[0]..edges[1], Mark::Required)]);
            assert_eq!(text_of(&html), source, "{html}");
            assert_eq!(words(&visible(&source)), words(&source), "{source:?}");
            assert!(!between_cells.is_match(&html), "{html}");
        }
    }

    #[test]
    fn what_only_looks_like_markdown_shows_as_it_is() {
        for source in [
            "a*b*c",
            "2**3**4",
            "长*宽*高",
            "x[0]*y*z",
            "__init__",
            "~5 to 10~ days",
            r"C:\*.txt &amp; so",
            "[a](http://h \"title\") <http://h>",
            "[c]: http://h/c\n[c]: http://h/again",
            "1. one\n1. one again",
        ] {
            assert_eq!(visible(source), source);
        }
        assert_eq!(visible("# A **bold** `code` 这是**重点**了"), "A bold code 这是重点了");
        assert!(render("|a|\n|-|\n|1| - |\n", &[]).contains("1</td><td><span hidden>| </span>-</td></tr>"));
    }

    #[test]
    fn a_sign_that_a_check_found_is_not_hidden() {
        let html = render("**a**", &[(0..2, Mark::Forbidden)]);
        assert!(html.starts_with(r#"<p><mark class="forbidden" title="Forbidden term">**</mark><strong>"#), "{html}");
    }

    #[test]
    fn nothing_in_an_answer_becomes_a_tag_of_its_own() {
        let source = "<script>x()</script>\n\n![a](http://h/i.png) <b onclick=x>[b](javascript:x) <http://h>";
        let html = render(source, &[]);
        for tag in ["<script", "<img", "<a", "<b "] {
            assert!(!html.contains(tag), "{tag} in {html}");
        }
    }
}
