//! Links to FoJin, the library in which its personas look scripture up.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::grade::{Block, LiveCitation, enclosed};
use crate::support::fixed;

/// The text's number in the first link that can vouch for a citation.
pub fn vouching_link(region: &str) -> Option<&str> {
    const PATH: &str = "://fojin.app/texts/";
    region.match_indices(PATH).find_map(|(at, _)| {
        let before = region[..at].strip_suffix("https").or_else(|| region[..at].strip_suffix("http"))?;
        let after = &region[at + PATH.len()..];
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let is_glued = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_./-".contains(c));
        (!is_glued && (1..=10).contains(&digits)).then(|| &after[..digits])
    })
}

/// Each text that the answer links to anywhere, with the first of `blocks` that the link vouches for.
pub fn live_citations(answer: &str, blocks: &[Block]) -> Vec<LiveCitation> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| fixed(r"https?://fojin\.app/texts/([0-9]+)"));
    let mut links: BTreeMap<&str, Option<(&str, &Block)>> =
        LINK.captures_iter(answer).map(|link| (link.extract::<1>().1[0], None)).collect();
    for (position, block) in blocks.iter().enumerate() {
        let Some(id) = block.live_id() else { continue };
        let end = blocks.get(position + 1).map_or(answer.len(), |next| next.span.start.max(block.span.end));
        if let Some(vouched) = vouching_link(&answer[block.span.end..end]).and_then(|number| links.get_mut(number)) {
            vouched.get_or_insert((id, block));
        }
    }
    let title = |block: &Block| {
        let content = block.content(answer);
        enclosed(content, "《", "》").next().map(|title| content[title].to_owned())
    };
    let item = |(number, vouched): (&str, Option<(&str, &Block)>)| LiveCitation {
        text_id: number.to_owned(),
        cited_id: vouched.map(|(id, _)| id.to_owned()),
        title: vouched.and_then(|(_, block)| title(block)),
    };
    links.into_iter().map(item).collect()
}
