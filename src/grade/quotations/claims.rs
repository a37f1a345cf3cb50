//! Which of an answer's set-off words it gives as a source's own.

use std::ops::Range;

use super::cues::{
    ANYONES, CITATION, COMMON_OPENING, DENIAL, DENIED, HAS_SPOKEN, IDIOM, NAMED, OWN_VOICE, PARAPHRASE, RECITES,
    REFERS, SAID, SAYS, SPEAKER, SPEAKS,
};
use super::{Names, Span, Wording, is_word, size, spans};
use crate::compat::canon::shapes::mentions_an_id;
use crate::grade::{Block, forward};

/// What is shorter, in Han characters or half words, is taken for a term.
const SENTENCE: usize = 8;

/// How many characters on either side can attribute it.
const REACH: usize = 200;

#[derive(Debug)]
pub struct Claim {
    pub words: Range<usize>,
    pub wording: Wording,
    /// The answer plainly attributes it. Otherwise it counts only if a source has it, or nearly.
    pub is_plain: bool,
    /// It is said in so many words to be a work's, and not only followed by a citation.
    pub is_vouched_for: bool,
    /// The works that it is said to be from: by what leads in, and by the citation beside it. Each must hold.
    pub attributed: Vec<Names>,
    /// The works that are named further off.
    pub nearby: Names,
}

/// What stands around a span.
struct Setting<'a> {
    /// Its sentence up to the span or, if it stands alone, the sentence that introduces it.
    lead: &'a str,
    /// The rest of its paragraph.
    rest: &'a str,
    /// The citation right before or after it.
    citation: Option<&'a str>,
    /// A citation that follows on a line of its own, and may be meant for all that is above it.
    citation_below: Option<&'a str>,
    /// The next citation in its paragraph, or right below that.
    next_citation: Option<&'a str>,
}

pub fn claims<'a>(
    text: &'a str,
    citations: &'a [Block],
    named: &'a dyn Fn(&str) -> Names,
) -> impl Iterator<Item = Claim> + 'a {
    let mut earlier = 0;
    spans(text, citations).into_iter().filter_map(move |span| {
        let from = if earlier <= span.outer.start { earlier } else { 0 };
        earlier = span.outer.end;
        let wording = Some(Wording::of(text, &span.words)).filter(|wording| size(&wording.tokens) >= 4)?;
        claim(text, &span, wording, &Setting::of(text, &span, from, citations, named), named)
    })
}

fn claim(
    text: &str,
    span: &Span,
    wording: Wording,
    setting: &Setting<'_>,
    named: &dyn Fn(&str) -> Names,
) -> Option<Claim> {
    let (words, Setting { lead, rest, citation, citation_below, .. }) = (bare(&text[span.words.clone()]), setting);
    let is_sentence = words.ends_with(['.', '!', '?', '。', '！', '？']);
    let (size, is_spaced) = (size(&wording.tokens), wording.tokens.iter().all(|token| is_word(*token)));
    let is_long = size >= SENTENCE || (is_sentence && wording.tokens.len() >= 3);
    let recites = RECITES.is_match(lead) && !NAMED.is_match(lead);
    if (!is_long && (is_spaced || !recites)) || is_title(words) || setting.disowns(words) {
        return None;
    }
    let in_lead = named(lead);
    let has_clauses = is_sentence || words.contains(['，', '；', '。', ',', ';']);
    let is_attributed = recites || setting.attributes(!in_lead.is_empty(), has_clauses || span.stands_alone);
    let is_announced = span.stands_alone || lead.ends_with([':', '：']);
    let beside = citation.or(citation_below.filter(|_| is_announced || is_attributed));
    let is_plain = (is_attributed || beside.is_some() || (span.is_doubly_set_off && setting.names_a_speaker()))
        && !NAMED.is_match(lead);

    let further = setting.next_citation.map(named).unwrap_or_default();
    let is_near_a_source =
        lead.ends_with([':', '：']) || !in_lead.is_empty() || SPEAKS.is_match(lead) || !named(rest).is_empty();
    let is_near_a_source = is_near_a_source || setting.next_citation.is_some();
    let nearby = if further.is_empty() { further } else { further.union(&in_lead).cloned().collect() };
    let attributed = [is_attributed.then_some(in_lead), beside.map(named)].into_iter().flatten();
    let attributed: Vec<Names> = attributed.filter(|names| !names.is_empty()).collect();
    let is_vouched_for = is_attributed && !attributed.is_empty();
    (is_plain || beside.is_some() || is_near_a_source).then(|| Claim {
        words: span.words.clone(),
        wording,
        is_plain,
        is_vouched_for,
        attributed,
        nearby,
    })
}

impl<'a> Setting<'a> {
    /// `from`: where the span before it ends.
    fn of(text: &'a str, span: &Span, from: usize, citations: &[Block], named: &dyn Fn(&str) -> Names) -> Self {
        let before =
            &text[from.max(text.floor_char_boundary(span.outer.start.saturating_sub(3 * REACH)))..span.outer.start];
        let before = bare(before);
        let is_heading = || before.rsplit('\n').next().is_some_and(|line| line.starts_with('#'));
        let is_apart =
            before.ends_with(['.', '。', '!', '！', '?', '？']) || (!before.ends_with([':', '：']) && is_heading());
        let is_on_its_line = !text[..span.outer.start].trim_end_matches([' ', '*', '_']).ends_with('\n');
        let lead = if is_apart && !is_on_its_line { "" } else { last_sentence(before) };

        let after = &text[span.outer.end..forward(text, span.outer.end, 2 * REACH)];
        let found = CITATION.captures(after).map(|found| found.extract().1);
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
        let rest = after.split("\n\n").next().unwrap_or_default();
        let leading = lead.trim_end_matches([':', '：', ',', ' ']).ends_with(['】', ']']).then_some(lead);
        let next = citations.get(citations.partition_point(|block| block.span.start < span.outer.end));
        let is_in_reach = |block: &&Block| {
            let between = after.get(..block.span.start - span.outer.end);
            between
                .is_some_and(|between| between.split_once("\n\n").is_none_or(|(_, below)| below.chars().count() <= 8))
        };
        let next_citation = citation_below.or_else(|| Some(&text[next.filter(is_in_reach)?.span.clone()]));
        Self { lead, rest, citation: citation.or(leading), citation_below, next_citation }
    }

    /// Whether the answer says that these are not a source's words.
    fn disowns(&self, words: &str) -> bool {
        let Self { lead, rest, .. } = *self;
        let own_label = words.starts_with(['(', '（', '[']).then(|| words.split([')', '）', ']']).next()).flatten();
        let remark = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && !"(（[【".contains(c));
        let remark = remark.starts_with(['(', '（', '[', '【']).then(|| remark.split(['\n', '。']).next()).flatten();
        let remark = remark.map(|remark| &remark[..remark.rfind([')', '）', ']', '】']).unwrap_or(0)]);
        [Some(lead), own_label, remark, self.citation_below].into_iter().flatten().any(|part| PARAPHRASE.is_match(part))
            || (ANYONES.is_match(lead) && !OWN_VOICE.is_match(lead))
            || DENIAL.is_match(lead)
            || DENIED.is_match(rest)
    }

    /// Whether a colon leads in from a sentence about someone.
    fn names_a_speaker(&self) -> bool {
        self.lead.ends_with([':', '：']) && SPEAKER.is_match(self.lead)
    }

    /// Whether the words around it say that someone said or wrote it.
    fn attributes(&self, names_a_work: bool, is_whole_statement: bool) -> bool {
        let Self { lead, rest, .. } = *self;
        let has_title = names_a_work || lead.contains('《') || mentions_an_id(lead);
        let announces = lead.ends_with([':', '：', '—']);
        let has_speaker = || has_title || SPEAKER.is_match(lead) || !COMMON_OPENING.is_match(lead);
        let follows_title = match lead.rsplit_once('》') {
            Some((_, between)) => between.chars().count() <= 2 || (is_whole_statement && !between.contains('，')),
            None => names_a_work && is_whole_statement && lead.ends_with(','),
        };
        let by_verb = (SAYS.is_match(lead) && has_speaker())
            || (SPEAKS.is_match(lead) && (has_title || is_whole_statement))
            || (announces && HAS_SPOKEN.is_match(lead));
        (by_verb && !IDIOM.is_match(lead)) || (announces && has_title) || follows_title || SAID.is_match(rest)
    }
}

/// Without the space, emphasis and block marks at its ends.
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "*_>".contains(c))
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

/// In English, a title has capitals on all its longer words.
fn is_title(words: &str) -> bool {
    let mut longer = words.split([' ', '-']).filter(|word| word.len() > 4 && word.is_ascii()).peekable();
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let capitals = words.split(' ').filter(|word| is_capitalised(word)).count();
    capitals >= 2 && 2 * capitals >= words.split(' ').count() && longer.peek().is_some() && longer.all(is_capitalised)
}
