//! Text as HTML from which a selection gives back the very characters, so that it can be quoted.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::grade::Mark;
use crate::support::without_controls;

/// A control character stands as an empty element with its code, which the style shows and the script restores.
fn escape(text: &str, html: &mut String) {
    let mut from = 0;
    for (at, c) in text.char_indices() {
        let control;
        let written = match c {
            '&' => "&#38;",
            '<' => "&#60;",
            '>' => "&#62;",
            '\r' if text[at..].starts_with("\r\n") => "&#13;",
            ' '..='~' | '\u{3000}'.. => continue,
            _ if without_controls(&text[at..at + c.len_utf8()]).starts_with(c) => continue,
            _ => {
                control = format!(r#"<i data-code="{:x}"></i>"#, u32::from(c));
                &control
            }
        };
        html.extend([&text[from..at], written]);
        from = at + c.len_utf8();
    }
    html.push_str(&text[from..]);
}

pub fn exact(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    escape(text, &mut html);
    html
}

/// A text with the grader's marks.
pub struct Marked<'a> {
    pub source: &'a str,
    /// They do not overlap, and are in order.
    marks: Vec<(Range<usize>, Mark)>,
}

impl<'a> Marked<'a> {
    /// Where marks overlap, the gravest shows.
    pub fn new(source: &'a str, marks: &[(Range<usize>, Mark)]) -> Self {
        let mut edges: Vec<(usize, bool, Mark)> =
            marks.iter().flat_map(|(span, mark)| [(span.start, true, *mark), (span.end, false, *mark)]).collect();
        edges.sort_unstable_by_key(|&(at, opens, _)| (at, !opens));
        let (mut open, mut marks, mut from) = (BTreeMap::<Mark, usize>::new(), Vec::new(), 0);
        for (at, opens, mark) in edges {
            let gravest = open.iter().rev().find(|(_, depth)| **depth > 0).map(|(mark, _)| *mark);
            marks.extend(gravest.filter(|_| from < at).map(|gravest| (from..at, gravest)));
            let depth = open.entry(mark).or_default();
            (*depth, from) = (if opens { *depth + 1 } else { depth.saturating_sub(1) }, at);
        }
        Self { source, marks }
    }

    fn touching(&self, place: Range<usize>) -> impl Iterator<Item = &(Range<usize>, Mark)> {
        let first = self.marks.partition_point(|(span, _)| span.end <= place.start);
        self.marks[first..].iter().take_while(move |(span, _)| span.start < place.end)
    }

    pub fn has_mark_within(&self, place: Range<usize>) -> bool {
        self.touching(place.clone()).any(|(span, _)| place.start <= span.start && span.end <= place.end)
    }

    pub fn write(&self, place: Range<usize>, html: &mut String) {
        let mut from = place.start;
        for (span, mark) in self.touching(place.clone()).filter(|_| !place.is_empty()) {
            let marked = span.start.max(from)..span.end.min(place.end);
            escape(&self.source[from..marked.start], html);
            from = marked.end;
            html.push_str(opening_tag(*mark));
            escape(&self.source[marked], html);
            html.push_str("</mark>");
        }
        escape(&self.source[from..place.end], html);
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_graver_of_two_marks_shows_where_they_overlap() {
        let marked = Marked::new("0123456789", &[(0..10, Mark::Citation), (4..6, Mark::Required)]);
        assert_eq!(marked.marks, [(0..4, Mark::Citation), (4..6, Mark::Required), (6..10, Mark::Citation)]);
    }

    #[test]
    fn controls_are_named_and_line_ends_are_kept() {
        assert_eq!(exact("é\u{202e}<\r\n\t\0"), "é<i data-code=\"202e\"></i>&#60;&#13;\n\t<i data-code=\"0\"></i>");
    }
}
