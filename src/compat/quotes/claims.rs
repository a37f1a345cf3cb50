//! Whether an answer presents a span as a source's own words.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::spans::{OPENING_MARKS, Span};
use super::text::{simplified, without_citations, without_parentheses};
use crate::grade::{back, forward, is_han, is_space};
use crate::support::fixed;

/// How many characters before a span lead into it, and how many after it a citation may open.
const LEAD: usize = 60;
const BESIDE: usize = 40;

/// From this many Han characters on, weaker signs are enough.
const LONG: usize = 8;

/// An answer, with where its `【…】` stand.
pub struct Setting<'a> {
    pub text: &'a str,
    pub citations: Vec<Range<usize>>,
    paragraph_breaks: OnceCell<Vec<Range<usize>>>,
}

impl<'a> Setting<'a> {
    pub fn new(text: &'a str, citations: Vec<Range<usize>>) -> Self {
        Self { text, citations, paragraph_breaks: OnceCell::new() }
    }

    /// The first citation that opens at `from` or later.
    pub fn next_citation(&self, from: usize) -> Option<&Range<usize>> {
        self.citations.get(self.citations.partition_point(|citation| citation.start < from))
    }

    pub fn citation_inside(&self, span: &Span) -> Option<&Range<usize>> {
        self.next_citation(span.place.start).filter(|citation| citation.end <= span.place.end)
    }

    pub fn claims(&self, span: &Span, core: &str, is_in_claimed_blockquote: bool) -> bool {
        if self.has_citation_beside(span) {
            return true;
        }
        let (words, lead) = (without_parentheses(core), self.lead(span));
        if ends_in_speech(&lead) || simplified(&words) != words {
            return true;
        }
        let is_announced = lead.ends_with([':', '：', '—']);
        if words.chars().filter(|&c| is_han(c)).count() < LONG {
            return is_announced && words.trim_end_matches(is_layout).ends_with(['。', '！', '？', '!', '?']);
        }
        is_announced
            || is_in_claimed_blockquote
            || names_a_speaker(&lead)
            || self.is_called_a_saying(span)
            || self.is_set_apart(span)
            || self.has_citation_in_reach(span)
    }

    fn lead(&self, span: &Span) -> String {
        let before = without_citations(&self.text[back(self.text, span.place.start, LEAD)..span.place.start]);
        before.trim_end_matches(|c| is_layout(c) || OPENING_MARKS.contains(&c)).to_owned()
    }

    fn has_citation_beside(&self, span: &Span) -> bool {
        static OPENS: LazyLock<Regex> = LazyLock::new(|| fixed(r"^(?:(?:[\s\p{P}>]|出处)*【|\s*[(（]《)"));
        let after = &self.text[span.place.end..forward(self.text, span.place.end, BESIDE)];
        self.citation_inside(span).is_some() || OPENS.is_match(after)
    }

    fn is_called_a_saying(&self, span: &Span) -> bool {
        let after = self.text[span.place.end..].trim_start_matches(is_layout);
        ["一句", "一语", "此语", "此句", "这句", "等句", "之语", "之句", "之说"]
            .iter()
            .any(|word| after.starts_with(word))
    }

    fn is_set_apart(&self, span: &Span) -> bool {
        if span.is_blockquote {
            return span.text.trim_start_matches(is_layout).starts_with(OPENING_MARKS);
        }
        let is_blank = |c| c != '\n' && is_layout(c);
        let before = self.text[..span.place.start].trim_end_matches(is_blank);
        let after = self.text[span.place.end..].trim_start_matches(is_blank);
        (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'))
    }

    /// A citation follows within the paragraph, or opens the next.
    fn has_citation_in_reach(&self, span: &Span) -> bool {
        static BREAK: LazyLock<Regex> = LazyLock::new(|| fixed(r"\n(?:[ \t>]*\n)+"));
        static OPENS: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[\s>*_]*(?:出处[*_]*[:：][\s*_]*)?【"));
        let Some(citation) = self.next_citation(span.place.end) else { return false };
        let breaks = self.paragraph_breaks.get_or_init(|| BREAK.find_iter(self.text).map(|at| at.range()).collect());
        let next_break = breaks.get(breaks.partition_point(|gap| gap.end <= span.place.end));
        next_break.is_none_or(|gap| citation.start < gap.start || OPENS.is_match(&self.text[gap.end..]))
    }
}

fn is_layout(c: char) -> bool {
    is_space(c) || matches!(c, '>' | '*' | '_')
}

/// Whether a verb of saying or a title, at most four characters of words, and perhaps a colon end `lead`.
fn ends_in_speech(lead: &str) -> bool {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| fixed(r"[\s\p{P}]"));
    let lead = lead.strip_suffix([':', '：']).unwrap_or(lead);
    (0..=4).map(|length| lead.split_at(back(lead, lead.len(), length))).any(|(before, words)| {
        let is_spoken = before.ends_with(['云', '曰', '说', '言', '道', '偈', '颂'])
            || before.ends_with("记载")
            || before.ends_with("开示")
            || (before.ends_with('谓') && !before.ends_with("所谓"));
        (is_spoken || (before.ends_with(['》', '〉']) && !words.contains(['的', '之']))) && !BREAK.is_match(words)
    })
}

fn names_a_speaker(lead: &str) -> bool {
    static SAYS: LazyLock<Regex> = LazyLock::new(|| {
        let verb = "[云曰谓说言道偈颂》〉]|记载|开示|强调|主张|指出|教导|告诫";
        let honorific = "大师|祖师|和尚|尊者|菩萨|法师|禅师|论师|佛陀|世尊|如来";
        fixed(&format!(r"(?:(?:{verb})[^。！？!?\n]*|{honorific})$"))
    });
    SAYS.is_match(lead)
}
