//! Ids that have a form of their own: DOIs, arXiv numbers, RFCs and addresses.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::Preset;
use crate::support::fixed;

/// Sites whose addresses stand for the id that they hold.
const RESOLVERS: [&str; 5] = ["doi.org", "arxiv.org", "rfc-editor.org", "ietf.org", "httpwg.org"];

/// An id as it is shown, and as it is compared.
#[derive(Debug)]
pub struct Found {
    pub span: Range<usize>,
    pub shown: String,
    pub key: String,
}

impl Found {
    /// The key, and then the key without what may only have stood beside the id.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let views = [".pdf", "/pdf", "/epdf", "/full", "/abstract", "/meta"]
            .into_iter()
            .filter(|_| self.key.starts_with("Doi:"));
        let without_view = views.filter_map(|view| self.key.strip_suffix(view));
        // Chinese goes on after an address without a space.
        let without_words = self.key.trim_end_matches(|c: char| !c.is_ascii());
        std::iter::once(self.key.as_str())
            .chain(without_view)
            .chain(Some(without_words).filter(|key| !key.ends_with('/')))
    }

    pub fn is_at_resolver(&self) -> bool {
        let host = self.key.trim_start_matches("Url:").split(['/', '?']).next().unwrap_or_default();
        RESOLVERS
            .iter()
            .any(|resolver| host.strip_suffix(resolver).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
    }
}

pub fn find(preset: Preset, text: &str) -> Vec<Found> {
    // Older DOIs hold a page and a code in brackets, as in `43:3<281::AID-JBM8>3.0.CO;2-#`.
    static DOI: LazyLock<Regex> = LazyLock::new(|| {
        let bracketed = r"[0-9A-Za-z.]*:[0-9A-Za-z:._-]*";
        fixed(&format!(
            r#"(?i)(?:doi:\s?|(?-u:\b))(10\.[0-9]{{4,9}}(?:/|%2F)(?:;2-#|<{bracketed}>|\[{bracketed}\]|[[!-~]&&[^"<>\[\]?#|]])+)"#
        ))
    });
    static ARXIV: LazyLock<Regex> = LazyLock::new(|| {
        fixed(
            r"(?i)arxiv(?:\.org/(?:abs|pdf|html)/|(?: id| preprint)?\**[:\s]\**\s?\**)([0-9]{4}\.[0-9]{4,5}|[a-z.-]+/[0-9]{7})(?:v[0-9]+)?_*(?-u:\b)",
        )
    });
    static RFC: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"(?i)(?-u:\b)_*RFC(?:\**[ \x{a0}‐‑-]?#?\**|\s|_+ | _+)0*([0-9]+)_*(?-u:\b)"));
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        fixed(
            r#"(?i)((?:https?://|(?-u:\b)www(?:\.[a-z0-9-]+){2,}/)[[!-~\p{L}\p{M}\p{N}]&&[^"<>\[\]|?]]+(?:\?[[!-~\p{L}\p{M}\p{N}]&&[^"<>\[\]]]*)?)"#,
        )
    });
    let (pattern, prefix) = match preset {
        Preset::Default => return Vec::new(),
        Preset::Doi => (&DOI, "doi:"),
        Preset::Arxiv => (&ARXIV, "arXiv:"),
        Preset::Rfc => (&RFC, "RFC "),
        Preset::Url => (&URL, ""),
    };
    let found = |captures: regex::Captures<'_>| {
        let id = without_closing_punctuation(&captures[1]);
        let span = captures.get_match().start()..captures.get_match().end() - (captures[1].len() - id.len());
        let plain = percent_decode_str(id).decode_utf8_lossy().to_lowercase();
        let key = match (preset, plain.strip_prefix("10.48550/arxiv.")) {
            (Preset::Url, _) => url_key(id),
            (_, Some(number)) => format!("{:?}:{number}", Preset::Arxiv),
            _ => format!("{preset:?}:{plain}"),
        };
        Found { span, shown: format!("{prefix}{id}"), key }
    };
    let mut all = Vec::from_iter(pattern.captures_iter(text).map(found));
    if preset == Preset::Rfc {
        all.extend(listed_rfcs(text));
        all.sort_by_key(|found| found.span.start);
    }
    all
}

/// The numbers of `RFCs 793 and 9293`. A short one is more likely a count.
fn listed_rfcs(text: &str) -> impl Iterator<Item = Found> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        fixed(
            r"(?-u:\b)RFCs [0-9]{3,5}(?:(?:(?:, ?|/)[0-9]{3,5})*(?:,? (?:and|or|&) [0-9]{3,5})+|(?:(?:, ?|/)[0-9]{3,5})+)(?-u:\b)",
        )
    });
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| fixed("[1-9][0-9]*"));
    LIST.find_iter(text).flat_map(|list| {
        NUMBER.find_iter(list.as_str()).map(move |number| Found {
            span: list.start() + number.start()..list.start() + number.end(),
            shown: format!("RFC {}", number.as_str()),
            key: format!("{:?}:{}", Preset::Rfc, number.as_str()),
        })
    })
}

/// The preset that a declared id is written in, if any.
pub fn of_declared(id: &str) -> Option<Preset> {
    static BARE_ARXIV: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[0-9]{2}[01][0-9]\.[0-9]{4,5}(?:v[0-9]+)?$"));
    let found =
        [Preset::Doi, Preset::Arxiv, Preset::Rfc, Preset::Url].into_iter().find(|preset| !find(*preset, id).is_empty());
    found.or_else(|| BARE_ARXIV.is_match(id).then_some(Preset::Arxiv))
}

/// Drops what belongs to the sentence around an id. A parenthesis that the id opened stays.
fn without_closing_punctuation(mut id: &str) -> &str {
    let mut unopened = id.matches(')').count().saturating_sub(id.matches('(').count());
    loop {
        id = id.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '_', '`']);
        match id.strip_suffix(')') {
            Some(shorter) if unopened > 0 => (id, unopened) = (shorter, unopened - 1),
            _ => return id,
        }
    }
}

/// The scheme, `www.`, escapes, tracking parameters, a fragment and a final slash do not make another page.
pub fn url_key(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, address)| address).split('#').next().unwrap_or_default();
    let (page, query) = address.split_once('?').unwrap_or((address, ""));
    let page = page.trim_end_matches('/');
    let (host, path) = page.split_at(page.find('/').unwrap_or(page.len()));
    let parameters: String = query
        .split('&')
        .filter(|pair| !pair.is_empty() && !pair.starts_with("utm_"))
        .flat_map(|pair| ["?", pair])
        .collect();
    format!(
        "Url:{}{}{parameters}",
        host.to_lowercase().trim_start_matches("www."),
        percent_decode_str(path).decode_utf8_lossy()
    )
}
