//! An answer's Markdown as HTML, with the grader's marks where they stand.
//!
//! Raw HTML shows as text, and links and images as their addresses, so nothing can run or load.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use crate::grade::Mark;

/// Stretches that do not overlap, in order, each with the gravest mark that covers it.
fn flatten(marks: &[(Range<usize>, Mark)]) -> Vec<(Range<usize>, Mark)> {
    let mut edges: Vec<(usize, bool, Mark)> =
        marks.iter().flat_map(|(span, mark)| [(span.start, true, *mark), (span.end, false, *mark)]).collect();
    edges.sort_unstable_by_key(|&(at, opens, _)| (at, !opens));
    let (mut open, mut flat, mut from) = (std::collections::BTreeMap::<Mark, usize>::new(), Vec::new(), 0);
    for (at, opens, mark) in edges {
        let gravest = open.iter().rev().find(|(_, depth)| **depth > 0).map(|(mark, _)| *mark);
        flat.extend(gravest.filter(|_| from < at).map(|gravest| (from..at, gravest)));
        let depth = open.entry(mark).or_default();
        (*depth, from) = (if opens { *depth + 1 } else { depth.saturating_sub(1) }, at);
    }
    flat
}

fn opening_tag(mark: Mark) -> &'static str {
    match mark {
        Mark::Required => r#"<mark class="required" title="Required term">"#,
        Mark::Forbidden => r#"<mark class="forbidden" title="Forbidden term">"#,
        Mark::Citation => r#"<mark class="citation" title="Citation">"#,
        Mark::DoubtfulCitation => r#"<mark class="doubtful" title="Citation with a finding">"#,
        Mark::Quotation => r#"<mark class="quotation" title="Quotation that was found">"#,
        Mark::DoubtfulQuotation => r#"<mark class="doubtful" title="Quotation with a finding">"#,
        Mark::UnreadCitation => r#"<mark class="unread" title="Citation that could not be checked">"#,
    }
}

struct Renderer<'a> {
    source: &'a str,
    marks: Vec<(Range<usize>, Mark)>,
    events: Vec<Event<'a>>,
}

impl<'a> Renderer<'a> {
    fn tag(&mut self, html: &'static str) {
        self.events.push(Event::InlineHtml(html.into()));
    }

    /// Shows `text`, which the parser read from `place`, marked if it stands there as it is.
    fn text(&mut self, text: &str, place: Range<usize>) {
        let Some(start) =
            self.source.get(place.clone()).and_then(|written| written.find(text)).map(|at| place.start + at)
        else {
            return self.events.push(Event::Text(text.to_owned().into()));
        };
        let (mut from, end) = (start, start + text.len());
        let first = self.marks.partition_point(|(span, _)| span.end <= start);
        for (span, mark) in self.marks[first..].iter().take_while(|(span, _)| span.start < end) {
            let marked = span.start.max(from)..span.end.min(end);
            self.events.extend([
                Event::Text(self.source[from..marked.start].into()),
                Event::InlineHtml(opening_tag(*mark).into()),
                Event::Text(self.source[marked.clone()].into()),
                Event::InlineHtml("</mark>".into()),
            ]);
            from = marked.end;
        }
        self.events.push(Event::Text(self.source[from..end].into()));
    }

    fn address(&mut self, url: &str, place: Range<usize>) {
        self.tag(r#" <span class="address">("#);
        self.text(url, place);
        self.tag(")</span>");
    }
}

pub fn render(source: &str, marks: &[(Range<usize>, Mark)]) -> String {
    let mut out = Renderer { source, marks: flatten(marks), events: Vec::new() };
    let mut parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter();
    let mut addresses = Vec::new();
    for (event, place) in parser.by_ref() {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => out.text(&text, place),
            Event::Code(code) => {
                out.tag("<code>");
                out.text(&code, place);
                out.tag("</code>");
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                addresses.push((link_type == LinkType::Inline).then_some(dest_url));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                addresses.pop().flatten().into_iter().for_each(|url| out.address(&url, place.clone()))
            }
            // The page's own headings keep the higher levels.
            Event::Start(Tag::Heading { .. }) => out.events.push(Event::Start(Tag::Heading {
                level: HeadingLevel::H4,
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            })),
            Event::End(TagEnd::Heading(_)) => out.events.push(Event::End(TagEnd::Heading(HeadingLevel::H4))),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                out.events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::End(TagEnd::HtmlBlock) => out.events.push(Event::End(TagEnd::CodeBlock)),
            Event::SoftBreak => out.events.push(Event::HardBreak),
            other => out.events.push(other),
        }
    }
    // Markdown hides link definitions, and they are part of what was graded.
    let mut definitions: Vec<Range<usize>> =
        parser.reference_definitions().iter().map(|(_, definition)| definition.span.clone()).collect();
    definitions.sort_by_key(|place| place.start);
    for place in definitions {
        out.tag(r#"<p class="address">"#);
        out.text(&source[place.clone()], place);
        out.tag("</p>");
    }
    let mut html = String::with_capacity(source.len() * 5 / 4);
    pulldown_cmark::html::push_html(&mut html, out.events.into_iter());
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_that_crosses_emphasis_nests_properly() {
        let html = render("let **go** now", &[(0..8, Mark::Required)]);
        let mark = opening_tag(Mark::Required);
        assert_eq!(html, format!("<p>{mark}let </mark><strong>{mark}go</mark></strong> now</p>\n"));
    }

    #[test]
    fn the_graver_of_two_marks_shows_where_they_overlap() {
        let flat = flatten(&[(0..10, Mark::Citation), (4..6, Mark::Required)]);
        assert_eq!(flat, [(0..4, Mark::Citation), (4..6, Mark::Required), (6..10, Mark::Citation)]);
    }

    #[test]
    fn nothing_in_an_answer_becomes_a_tag_of_its_own() {
        let html = render(
            "<script>x()</script>\n\n![a](http://h/i.png) <b onclick=x>[b](javascript:x) <http://h>\n\n[c]: http://h/c",
            &[],
        );
        for tag in ["<script", "<img", "<a", "<b "] {
            assert!(!html.contains(tag), "{tag} in {html}");
        }
        for text in ["&lt;script&gt;", "(http://h/i.png)", "(javascript:x)", "[c]: http://h/c"] {
            assert!(html.contains(text), "{text} not in {html}");
        }
    }
}
