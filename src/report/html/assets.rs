//! The page's style and script, and the policy that lets nothing else run or load.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use hanconv::RawDictionary;
use sha2::{Digest, Sha256};

use crate::support::fixed;

pub const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/overview.css"),
    include_str!("style/cases.css"),
    include_str!("style/answer.css"),
    include_str!("style/ruling.css"),
);

/// The modules as one, each after those that it imports. They then share a scope, so no two may declare the same name.
pub static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let modules = concat!(
        include_str!("script/dom.js"),
        include_str!("script/text.js"),
        include_str!("script/rows.js"),
        include_str!("script/address.js"),
        include_str!("script/fold.js"),
        include_str!("script/search.js"),
        include_str!("script/list.js"),
        include_str!("script/filters.js"),
        include_str!("script/sort.js"),
        include_str!("script/line.js"),
        include_str!("script/shelf.js"),
        include_str!("script/draft.js"),
        include_str!("script/journal.js"),
        include_str!("script/queue.js"),
        include_str!("script/quote.js"),
        include_str!("script/focus.js"),
        include_str!("script/desk.js"),
        include_str!("script/ruling.js"),
        include_str!("script/keys.js"),
        include_str!("script/main.js"),
    );
    fixed(r"(?m)^import [^;]*;\n").replace_all(modules, "").into_owned()
});

/// Even markup that slipped through could run nothing but viva's own script, and fetch nothing.
pub fn content_policy(is_served: bool) -> String {
    let [style, script] = [STYLE, &SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let server = if is_served { "; connect-src 'self'" } else { "" };
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'{server}"
    )
}

/// Each character that grading may simplify, followed by what it becomes.
pub fn simplifications() -> String {
    let variants = [("著", "着"), ("妳", "你")];
    let entries = variants.into_iter().chain(RawDictionary::TSCharacters.iter()).chain(RawDictionary::TSPhrases.iter());
    let mut table = BTreeMap::new();
    for (from, to) in entries.flat_map(|(from, to)| from.chars().zip(to.chars())).filter(|(from, to)| from != to) {
        table.entry(from).or_insert(to);
    }
    table.iter().flat_map(|(from, to)| [*from, *table.get(to).unwrap_or(to)]).collect()
}
