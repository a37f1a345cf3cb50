//! The objects that promptfoo finds in a text. It reads them as YAML, and closes the braces that the text leaves open.

use serde_json::Value;

/// promptfoo looks no further for an object's end.
const LONGEST: usize = 100_000;

/// How many bytes are searched in all, since each `{` begins a search of its own.
const SEARCHED: usize = 1 << 21;

/// `None` where viva cannot tell what promptfoo would find.
pub fn objects(text: &str) -> Option<Vec<Value>> {
    let (mut found, mut rest, mut budget) = (Vec::new(), text, SEARCHED + text.len());
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut open = 0_usize;
        let closes = |byte| {
            open = open + usize::from(byte == b'{') - usize::from(byte == b'}');
            open == 0
        };
        let length = rest.bytes().position(closes).map_or(rest.len(), |last| last + 1);
        budget = budget.checked_sub(length).filter(|_| length < LONGEST)?;
        let object = read(&format!("{}{}", &rest[..length], "}".repeat(open)))?;
        rest = &rest[if object.is_some() { length } else { 1 }..];
        found.extend(object);
    }
    Some(found)
}

fn read(candidate: &str) -> Option<Option<Value>> {
    if let Ok(object) = serde_json::from_str(candidate) {
        return Some(Some(object));
    }
    // Readers of YAML differ on these, and promptfoo rewrites `//` comments first.
    let is_doubtful = candidate.replace("://", "").contains("//") || candidate.contains("{{");
    let options = serde_saphyr::options! {
        strict_booleans: true,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    (!is_doubtful).then(|| serde_saphyr::from_str_with_options(candidate, options).ok().filter(Value::is_object))
}
