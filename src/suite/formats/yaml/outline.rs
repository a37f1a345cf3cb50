//! How a YAML file was written, which its values no longer show.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, Parser, ScalarKind};

use crate::suite::formats::LIST_KEYS;

/// Words on which no sentence ends.
const LEADING_WORDS: [&str; 14] =
    ["a", "an", "the", "my", "your", "of", "to", "for", "with", "in", "on", "is", "and", "or"];

#[derive(Debug, Default)]
pub struct Outline {
    /// One for each document that is a list or a mapping.
    pub roots: Vec<Root>,
    /// The texts that were written as `|` or `>` blocks.
    pub blocks: HashSet<String>,
    /// The lines on which a comment seems to have taken the end of a text.
    pub cut_lines: Vec<usize>,
    /// The first unquoted number that loses some of its digits, with its line.
    pub respelt: Option<(usize, String)>,
}

#[derive(Debug, Default)]
pub struct Root {
    /// The lines of the items of each key's list. A document that is itself a list has the empty key.
    pub item_lines: HashMap<String, Vec<usize>>,
    pub key_lines: HashMap<String, usize>,
    /// The keys with something in them that an alias repeats.
    pub aliased_keys: HashSet<String>,
}

impl Outline {
    /// `text` has been read once already, so it is sound and within the limits.
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let (mut depth, mut is_mapping, mut members, mut key) = (0, false, 0, String::new());
        let mut anchored_in = HashMap::new();
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let (anchor, opens) = match &event {
                Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => (*anchor_id, true),
                Event::Scalar { value, style, anchor_id, .. } => {
                    let rest = span.end.byte_offset().and_then(|end| text.get(end..)).unwrap_or_default();
                    match style.kind() {
                        ScalarKind::Literal | ScalarKind::Folded => drop(outline.blocks.insert(value.to_string())),
                        ScalarKind::Plain if is_cut(span.slice(text).unwrap_or(value), rest) => {
                            outline.cut_lines.push(span.end.line());
                        }
                        ScalarKind::Plain if outline.respelt.is_none() && is_respelt(value) => {
                            outline.respelt = Some((span.start.line(), value.to_string()));
                        }
                        _ => {}
                    }
                    (*anchor_id, false)
                }
                Event::Alias { .. } => (0, false),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    depth -= 1;
                    continue;
                }
                _ => continue,
            };
            if depth == 0 && opens {
                outline.roots.push(Root::default());
                (is_mapping, members, key) = (matches!(event, Event::MappingStart { .. }), 0, String::new());
            } else if let Some(root) = outline.roots.last_mut().filter(|_| depth > 0) {
                members += usize::from(depth == 1);
                match &event {
                    Event::Scalar { value, .. } if is_mapping && depth == 1 && members % 2 == 1 => {
                        key = value.to_string();
                        root.key_lines.insert(key.clone(), span.start.line());
                    }
                    Event::Alias { anchor_id, .. } => root.aliased_keys.extend(anchored_in.remove(anchor_id)),
                    _ if anchor != 0 => drop(anchored_in.insert(anchor, key.clone())),
                    _ => {}
                }
                if depth == 1 + usize::from(is_mapping) && (!is_mapping || LIST_KEYS.contains(&key.as_str())) {
                    root.item_lines.entry(key.clone()).or_default().push(span.start.line());
                }
            }
            depth += usize::from(opens);
        }
        outline
    }
}

/// Such as a version `3.10`, a postcode `02134`, or more digits than a number holds.
fn is_respelt(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let is_padded = (whole.len() > 1 && whole.starts_with('0')) || (fraction.len() > 1 && fraction.ends_with('0'));
    is_digits(whole) && is_digits(fraction) && (is_padded || whole.parse::<u64>().is_err())
}

/// Whether what follows an unquoted text reads as more of it, and not as a remark on it.
fn is_cut(text: &str, rest: &str) -> bool {
    // A value that is missing stands at the mark before it.
    let rest = if text.is_empty() { rest.strip_prefix([':', '-']).unwrap_or(rest) } else { rest };
    let comment = rest.trim_start_matches([' ', '\t']);
    let Some(remark) = comment.strip_prefix('#').and_then(|remark| remark.lines().next()) else { return false };
    let is_set_off = rest.len() - comment.len() > 1;
    let is_setting = text.parse::<f64>().is_ok() || ["true", "false"].contains(&text);
    if is_setting || remark.trim().is_empty() && text.is_empty() {
        return false;
    }
    if !remark.starts_with([' ', '\t', '#']) && !remark.is_empty() {
        return !is_set_off || remark.starts_with(|c: char| c.is_ascii_digit());
    }
    let is_complete = text.is_empty() || text.ends_with(['.', '?', '!', '。', '？', '！']);
    let breaks_off = text.rsplit_once(' ').is_some_and(|(_, last)| LEADING_WORDS.contains(&last));
    let goes_on =
        remark.trim_start().starts_with(|c: char| c.is_ascii_digit()) || remark.trim_end().ends_with(['?', '？']);
    !is_set_off && !is_complete && (breaks_off || goes_on || remark.trim().is_empty())
}
