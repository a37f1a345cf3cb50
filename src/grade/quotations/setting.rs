//! What stands around set-off words, and what it says of whose they are.

use super::cues::{
    ADDRESSED, ADVICE, ANYONES, CITATION, COMMON_OPENING, DENIAL, DENIED, HAS_SPOKEN, IDIOM, KIND_OF_SOURCE, LIST_ITEM,
    LOCATES, NO_ADMISSION, OWN_VOICE, PARAPHRASE, REFERS, SAID, SAYS, SOMEONE, SPEAKER, SPEAKS,
};
use super::{Names, Span};
use crate::compat::canon::shapes::mentions_an_id;
use crate::grade::{Block, find, forward, is_han};

/// How many characters on either side can attribute it.
const REACH: usize = 200;

/// What stands around a span.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Its sentence up to the span or, if it stands alone, the sentence that introduces it.
    pub lead: &'a str,
    /// The rest of its paragraph.
    pub rest: &'a str,
    /// The citation right before or after it.
    pub citation: Option<&'a str>,
    /// A citation that follows on a line of its own, and may be meant for all that is above it.
    pub citation_below: Option<&'a str>,
    /// The next citation in its paragraph, or right below that.
    pub next_citation: Option<&'a str>,
}

/// How much the set-off words say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Phrase,
    /// Several clauses, many words, or lines of their own.
    Statement,
    /// A whole sentence in quotation marks.
    MarkedSentence,
}

impl<'a> Setting<'a> {
    /// `from`: where the span before it ends.
    pub fn of(text: &'a str, span: &Span, from: usize, citations: &[Block], named: &dyn Fn(&str) -> Names) -> Self {
        let lead = lead_of(text, span, from, named);

        let after = &text[span.outer.end..forward(text, span.outer.end, 2 * REACH)];
        let found = CITATION.regex().captures(after).map(|found| found.extract().1);
        let cites = |[_, citation]: &[&str; 2]| {
            !citation.starts_with(['(', '（']) || REFERS.is_match(citation) || !named(citation).is_empty()
        };
        let (gap, citation) = match found.filter(cites) {
            Some([gap, citation]) => (gap, Some(citation)),
            None => ("", cited_at(text, span.outer.end, citations).or_else(|| bare_id(after, named))),
        };
        // A citation that opens a sentence of its own is that sentence's.
        let goes_on = |citation: &str| {
            let following = after[gap.len()..].strip_prefix(citation).unwrap_or_default().trim_start_matches(' ');
            gap.contains('\n') && following.starts_with(|c: char| c.is_alphabetic() || c == '：' || c == ':')
        };
        let citation = citation.filter(|citation| !goes_on(citation));
        let (citation, citation_below) = if gap.contains('\n') { (None, citation) } else { (citation, None) };
        let rest = &after[..find(after, "\n\n").unwrap_or(after.len())];
        let leading = lead.trim_end_matches([':', '：', ',', ' ']).ends_with(['】', ']']).then_some(lead);
        let next = citations.get(citations.partition_point(|block| block.span.start < span.outer.end));
        let is_in_reach = |block: &&Block| {
            let between = after.get(..block.span.start - span.outer.end);
            between.is_some_and(|between| between.get(rest.len() + 2..).is_none_or(|below| below.chars().count() <= 8))
        };
        let next_citation = citation_below.or_else(|| Some(&text[next.filter(is_in_reach)?.span.clone()]));
        Self { lead, rest, citation: citation.or(leading), citation_below, next_citation }
    }

    /// Whether the answer says that these are not a source's words.
    pub fn disowns(&self, words: &str) -> bool {
        let Self { lead, rest, .. } = *self;
        let own_label = words.starts_with(['(', '（', '[']).then(|| words.split([')', '）', ']']).next()).flatten();
        let remark = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && !"(（[【".contains(c));
        let remark = remark.starts_with(['(', '（', '[', '【']).then(|| remark.split(['\n', '。']).next()).flatten();
        let remark = remark.map(up_to_prose).map(|remark| &remark[..remark.rfind([')', '）', ']', '】']).unwrap_or(0)]);
        [Some(lead), own_label, remark, self.citation_below].into_iter().flatten().any(admits_paraphrase)
            || DENIAL.is_match(lead)
            || DENIED.is_match(rest)
    }

    /// Whether they sound like what the asker, or anyone, might say.
    pub fn may_be_anyones(&self) -> bool {
        ANYONES.is_match(self.lead) && !OWN_VOICE.is_match(self.lead)
    }

    /// Whether they are tied to a declared work all the same. In Chinese answers a citation follows advice as well.
    pub fn points_to_a_work(&self, named: &dyn Fn(&str) -> Names) -> bool {
        let mut places = [self.lead].into_iter().chain(self.citation);
        !self.lead.contains(is_han) && places.any(|place| !named(place).is_empty()) && !ADVICE.is_match(self.lead)
    }

    /// Whether a colon leads in from a sentence about someone.
    pub fn names_a_speaker(&self) -> bool {
        self.lead.ends_with([':', '：']) && SPEAKER.is_match(self.lead)
    }

    /// Whether the words around it say that someone said or wrote it.
    pub fn attributes(&self, names_a_work: bool, words: &str, extent: Extent) -> bool {
        let (Self { lead, rest, .. }, is_whole_statement) = (*self, extent >= Extent::Statement);
        let has_title = names_a_work || lead.contains('《') || mentions_an_id(lead);
        let announces = lead.ends_with([':', '：', '—']);
        let has_speaker = || has_title || SPEAKER.is_match(lead) || !COMMON_OPENING.is_match(lead);
        let follows_title = match lead.rsplit_once('》') {
            Some((_, between)) => between.chars().count() <= 2 || (is_whole_statement && !between.contains('，')),
            None => names_a_work && is_whole_statement && (lead.ends_with(',') || lead.split(' ').count() <= 3),
        };
        let by_verb = (SAYS.is_match(lead) && has_speaker())
            || (SPEAKS.is_match(lead) && (has_title || (is_whole_statement && !ADDRESSED.is_match(words))))
            || (announces && HAS_SPOKEN.is_match(lead));
        // No list of verbs is whole, so a source or a name before a whole statement is enough.
        let by_source = match extent {
            Extent::Phrase => false,
            Extent::Statement => KIND_OF_SOURCE.is_match(lead) && (announces || !words.contains('\n')),
            Extent::MarkedSentence => {
                KIND_OF_SOURCE.is_match(lead)
                    || (has_title && (lead.is_ascii() || LOCATES.is_match(lead)))
                    || (announces
                        && (SOMEONE.is_match(lead)
                            || (lead.is_ascii() && !COMMON_OPENING.is_match(lead) && !lead.contains(' '))))
            }
        };
        let is_said_after = SAID.is_match(rest) && !(words.ends_with('。') && rest.starts_with("一句"));
        (by_verb && !IDIOM.is_match(lead)) || by_source || (announces && has_title) || follows_title || is_said_after
    }

    /// The works that are said to speak, and not only mentioned on the way.
    pub fn speaking_works(&self, named: &dyn Fn(&str) -> Names) -> Names {
        let mut clauses = self.lead.trim_end_matches([',', '，']).split([',', '，']);
        let last = clauses.next_back().map(named).filter(|names| !names.is_empty());
        let locates =
            |first: &&str| LOCATES.is_match(first) || (first.split(' ').count() <= 3 && !first.starts_with("Unlike "));
        last.or_else(|| clauses.next().filter(locates).map(named)).unwrap_or_default()
    }
}

/// Without the sentences that follow its last bracket.
fn up_to_prose(remark: &str) -> &str {
    let mut ends = remark.match_indices("). ").map(|(at, end)| at + end.len());
    &remark[..ends.find(|&at| remark[at..].starts_with(char::is_alphabetic)).unwrap_or(remark.len())]
}

fn admits_paraphrase(words: &str) -> bool {
    PARAPHRASE.is_match(words) && PARAPHRASE.is_match(&NO_ADMISSION.regex().replace_all(words, ""))
}

/// `from`: where the span before it ends.
fn lead_of<'a>(text: &'a str, span: &Span, from: usize, named: &dyn Fn(&str) -> Names) -> &'a str {
    let reach = |bytes: usize| text.floor_char_boundary(span.outer.start.saturating_sub(bytes));
    let (above, own_line) = text[reach(10 * REACH)..span.outer.start]
        .rsplit_once('\n')
        .unwrap_or(("", &text[reach(REACH)..span.outer.start]));
    if LIST_ITEM.find(own_line).is_some_and(|marker| bare(&own_line[marker.end()..]).is_empty()) {
        let opening = above.rsplit('\n').find(|line| !line.trim().is_empty() && !LIST_ITEM.is_match(line)).map(bare);
        return opening.filter(|line| line.ends_with([':', '：'])).map_or("", last_sentence);
    }
    if let Some(row) = bare(own_line).strip_suffix('|') {
        return row
            .rsplit('|')
            .next()
            .map(bare)
            .filter(|cell| cell.len() < 40 && !named(cell).is_empty())
            .unwrap_or_default();
    }
    // What introduced the span before introduces this one too.
    let from =
        if ["as", "and", "or"].contains(&text[from..span.outer.start].trim_matches([' ', ','])) { 0 } else { from };
    let before = bare(&text[from.max(reach(3 * REACH))..span.outer.start]);
    let is_heading = || before.rsplit('\n').next().is_some_and(|line| line.starts_with('#'));
    let is_apart =
        before.ends_with(['.', '。', '!', '！', '?', '？']) || (!before.ends_with([':', '：']) && is_heading());
    if is_apart && bare(own_line).is_empty() { "" } else { last_sentence(before) }
}

/// Without the space, emphasis and block marks at its ends.
pub fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '>'))
}

fn last_sentence(text: &str) -> &str {
    let ends = text.char_indices().rev().find(|&(at, c)| match c {
        '\n' | '。' | '！' | '？' | '；' | '|' => true,
        '.' | '!' | '?' => {
            // Neither "ch. 5" nor "Marcus A. Smith" ends one.
            let word = text[..at].rsplit(' ').next().unwrap_or_default();
            word.len() > 2 && text[at + 1..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase))
        }
        _ => false,
    });
    ends.map_or(text, |(at, c)| text[at + c.len_utf8()..].trim_start())
}

/// A citation in the suite's own delimiters.
fn cited_at<'a>(text: &'a str, at: usize, citations: &[Block]) -> Option<&'a str> {
    let next = citations.get(citations.partition_point(|block| block.span.start < at))?;
    let is_beside =
        next.span.start - at < 8 && !text[at..next.span.start].contains(|c: char| c.is_alphanumeric() || c == '\n');
    is_beside.then(|| &text[next.span.clone()])
}

/// A work's bare name or id, as in `"…", Enchiridion 5.`
fn bare_id<'a>(after: &'a str, named: &dyn Fn(&str) -> Names) -> Option<&'a str> {
    let clause = after.trim_start_matches([',', ' ']).split_terminator(['\n', '。', ';']).next()?;
    let clause = clause.split(". ").next().filter(|clause| clause.len() < 40 && !clause.contains(['【', '[', '《']))?;
    (clause.starts_with(|c: char| c.is_ascii_uppercase()) && !named(clause).is_empty()).then_some(clause)
}
