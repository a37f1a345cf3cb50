//! What in an answer is code or a tool's markup, and what may be reasoning that was not marked from its start.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use super::{Finding, find, passage};
use crate::exam::FindingKind;
use crate::support::pattern;

/// The stretches of an answer that are code, in order.
#[derive(Debug)]
pub struct Code(Vec<Range<usize>>);

impl Code {
    /// A fence around plain text or Markdown holds no code, and nor do lines that are only indented.
    pub fn of(text: &str) -> Self {
        if !text.contains('`') && !text.contains("~~~") {
            return Self(Vec::new());
        }
        let code = Parser::new(text).into_offset_iter().filter(|(event, _)| match event {
            Event::Code(_) => true,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                !["text", "txt", "plaintext", "markdown", "md", "bibtex"].contains(&&**language)
            }
            _ => false,
        });
        Self(code.map(|(_, span)| span).collect())
    }

    pub fn holds(&self, at: usize) -> bool {
        self.0.get(self.0.partition_point(|span| span.end <= at)).is_some_and(|span| span.start <= at)
    }
}

/// The answer without what may be reasoning, and the first tag that marks some.
///
/// A chat template may open the block itself, so that a reply has only its end. A tag in code or in
/// the middle of a sentence is only spoken of.
pub fn without_doubtful_reasoning(text: &str) -> Option<(String, Range<usize>)> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern::fixed(&format!(r"(?i)</?(?:{})>|\[/?(?-i:THINK)\]", crate::exam::reasoning::TAGS.join("|")))
    });
    find(text, "<").or_else(|| find(text, "THINK]"))?;
    let code = std::cell::LazyCell::new(|| Code::of(text));
    let is_spoken_of = |before: &str, after: &str| {
        let follows_a_word =
            before.strip_suffix(' ').is_some_and(|word| word.ends_with(|c: char| c.is_alphanumeric() || c == ','));
        let goes_on = after.trim_start_matches(' ').starts_with(|c: char| c.is_lowercase() || ".,;:)".contains(c));
        before.ends_with(['"', '“', '\'', '(', '「']) || (follows_a_word && goes_on)
    };
    let (mut kept, mut from, mut opener, mut first) = (String::new(), 0, None, None);
    for tag in TAG.find_iter(text).filter(|tag| !code.holds(tag.start())) {
        let is_closer = tag.as_str()[1..].starts_with('/');
        match opener {
            None if is_spoken_of(&text[..tag.start()], &text[tag.end()..]) => continue,
            None if is_closer => kept.clear(),
            Some(Range { start, .. }) if is_closer => kept.push_str(&text[from..start]),
            _ => {
                opener.get_or_insert(tag.range());
                continue;
            }
        }
        (from, opener) = (tag.end(), None);
        first.get_or_insert(tag.range());
    }
    let rest = &text[from..opener.as_ref().map_or(text.len(), |unclosed| unclosed.start)];
    first.or(opener).map(|tag| (kept + rest, tag))
}

/// What a model writes when it tries to call a tool that it was not given.
const TOOL_MARKUP: [&str; 4] = ["<｜｜DSML｜｜", "<function_calls>", "<invoke name=", "<tool_use>"];

pub fn leaked_call(text: &str) -> Option<Finding> {
    const MESSAGE: &str = "reply is tool-call markup, not an answer";
    find(text, "<")?;
    let code = std::cell::LazyCell::new(|| Code::of(text));
    let places =
        |markup: &'static str| memchr::memmem::find_iter(text.as_bytes(), markup).map(|at| at..at + markup.len());
    let span = TOOL_MARKUP.into_iter().flat_map(places).find(|span| !code.holds(span.start))?;
    Some(Finding::failed(FindingKind::Structure, MESSAGE, MESSAGE).showing([passage(text, &span)]))
}

/// Where a call of `tool` is written out in an open model's own form, as a server without a tool parser passes it on.
pub fn unparsed_call(text: &str, tool: &str) -> Option<Range<usize>> {
    const OPENINGS: [&str; 4] = ["<tool_call>", "<function=", "<|python_tag|>", "[TOOL_CALLS]"];
    let start = OPENINGS.into_iter().filter_map(|opening| find(text, opening)).min()?;
    find(&text[start..], tool).map(|at| start + at..start + at + tool.len())
}
