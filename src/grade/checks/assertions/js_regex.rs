//! JavaScript's regular expressions, without flags, for an engine whose backtracking is bounded.

use std::fmt::Write;

use fancy_regex::{Regex, RegexBuilder};

use crate::support::PATTERN;

const BACKTRACKS: usize = 5_000_000;

const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";

pub enum JsRegex {
    Usable(Regex),
    /// JavaScript refuses it, for this reason.
    Invalid(&'static str),
    /// JavaScript may take it, and viva cannot tell what it would match.
    Unsupported,
}

impl JsRegex {
    pub fn new(pattern: &str) -> Self {
        if pattern.len() > PATTERN {
            return Self::Unsupported;
        }
        let pattern = in_units(pattern);
        match (Translation { rest: &pattern, groups: 0 }).whole() {
            Ok(own) => {
                RegexBuilder::new(&own).backtrack_limit(BACKTRACKS).build().map_or(Self::Unsupported, Self::Usable)
            }
            Err(refusal) => refusal.map_or(Self::Unsupported, Self::Invalid),
        }
    }

    /// `None` if there is no telling.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        if let Self::Usable(regex) = self { regex.is_match(in_units(text).as_str()).ok() } else { None }
    }
}

/// JavaScript matches UTF-16 units, so an emoji is two. Each surrogate gets a character that then cannot occur otherwise.
fn in_units(text: &str) -> String {
    text.encode_utf16().map(unit).collect()
}

fn unit(code: u16) -> char {
    char::from_u32(code.into()).or(char::from_u32(0x10000 + u32::from(code))).unwrap_or_default()
}

fn code_of(unit: char) -> u16 {
    unit as u16
}

/// Why JavaScript refuses a pattern, or `None` where only viva does.
type Refusal = Option<&'static str>;

enum Atom {
    One(char),
    /// A class, with its brackets.
    Class(String),
}

impl Atom {
    fn written(&self) -> String {
        match self {
            Self::One(c) => format!(r"\x{{{:x}}}", u32::from(*c)),
            Self::Class(class) => class.clone(),
        }
    }
}

struct Translation<'a> {
    rest: &'a str,
    groups: usize,
}

impl Translation<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn takes(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn whole(mut self) -> Result<String, Refusal> {
        let (mut out, mut depth, mut can_repeat) = (String::new(), 0_usize, false);
        loop {
            if let Some(quantifier) = self.quantifier()? {
                if !std::mem::take(&mut can_repeat) {
                    return Err(Some("it has nothing to repeat"));
                }
                out.extend([quantifier.as_str(), if self.takes("?") { "?" } else { "" }]);
                continue;
            }
            let Some(next) = self.next() else { break };
            let part;
            (part, can_repeat) = match next {
                '^' | '$' | '|' => (next.to_string(), false),
                '.' => (r"[^\n\r\x{2028}\x{2029}]".to_owned(), true),
                '[' => (self.class()?, true),
                '(' => {
                    depth += 1;
                    (self.group()?, false)
                }
                ')' => {
                    depth = depth.checked_sub(1).ok_or(Some("a `)` closes nothing"))?;
                    (")".to_owned(), true)
                }
                '\\' if self.takes("b") => (format!("(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))"), false),
                '\\' if self.takes("B") => (format!("(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))"), false),
                '\\' if self.rest.starts_with(|c| matches!(c, '1'..='9')) => (self.back_reference()?, true),
                '\\' => (self.escape()?.written(), true),
                other => (Atom::One(other).written(), true),
            };
            out += &part;
        }
        if depth == 0 { Ok(out) } else { Err(Some("a `(` is not closed")) }
    }

    /// A brace that begins no count stands for itself.
    fn quantifier(&mut self) -> Result<Option<String>, Refusal> {
        if let Some(mark) = ["*", "+", "?"].into_iter().find(|mark| self.takes(mark)) {
            return Ok(Some(mark.to_owned()));
        }
        let Some((count, rest)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
            return Ok(None);
        };
        let (least, most) = count.split_once(',').unwrap_or((count, ""));
        if least.is_empty() || !least.chars().chain(most.chars()).all(|c| c.is_ascii_digit()) {
            return Ok(None);
        }
        if least.parse::<u64>().ok().zip(most.parse::<u64>().ok()).is_some_and(|(least, most)| least > most) {
            return Err(Some("the numbers of a count are out of order"));
        }
        self.rest = rest;
        Ok(Some(format!("{{{count}}}")))
    }

    fn group(&mut self) -> Result<String, Refusal> {
        if let Some(kind) = ["?:", "?=", "?!", "?<=", "?<!"].into_iter().find(|kind| self.takes(kind)) {
            return Ok(format!("({kind}"));
        }
        if self.takes("?<") {
            let named =
                self.rest.split_once('>').filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
            self.rest = named.ok_or(None)?.1;
        } else if self.takes("?") {
            // Only recent engines take `(?i:…)`.
            let is_scoped = self.rest.trim_start_matches(['i', 'm', 's', '-']).starts_with(':');
            return Err((!is_scoped).then_some("it has a group such as `(?i)`, which JavaScript does not know"));
        }
        self.groups += 1;
        Ok("(".to_owned())
    }

    /// A group that took no part matches the empty text.
    fn back_reference(&mut self) -> Result<String, Refusal> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let group =
            self.rest[..self.rest.len() - rest.len()].parse().ok().filter(|&group: &usize| group <= self.groups);
        self.rest = rest;
        group.map(|group| format!(r"(?({group})\{group}|)")).ok_or(None)
    }

    fn escape(&mut self) -> Result<Atom, Refusal> {
        let letter = self.next().ok_or(Some("it ends in a backslash"))?;
        let class = |members| Atom::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }));
        Ok(match letter {
            'd' | 'D' => class("0-9"),
            'w' | 'W' => class(WORD),
            's' | 'S' => class(SPACE),
            'x' => Atom::One(self.hex(2).unwrap_or(letter)),
            'u' => Atom::One(self.hex(4).unwrap_or(letter)),
            '0' if !self.rest.starts_with(|c: char| c.is_ascii_digit()) => Atom::One('\0'),
            '0'..='9' | 'c' | 'k' => return Err(None),
            _ => Atom::One("btnvfr".find(letter).map_or(letter, |place| char::from(8 + place as u8))),
        })
    }

    fn hex(&mut self, digits: usize) -> Option<char> {
        let written = self.rest.get(..digits).filter(|written| written.chars().all(|c| c.is_ascii_hexdigit()))?;
        self.rest = &self.rest[digits..];
        u16::from_str_radix(written, 16).ok().map(unit)
    }

    fn member(&mut self) -> Result<Atom, Refusal> {
        match self.next().ok_or(Some("a `[` is not closed"))? {
            '\\' => self.escape(),
            other => Ok(Atom::One(other)),
        }
    }

    fn class(&mut self) -> Result<String, Refusal> {
        let (is_negated, mut members) = (self.takes("^"), String::new());
        while !self.takes("]") {
            let first = self.member()?;
            if self.rest.starts_with("-]") || !self.takes("-") {
                members += &first.written();
                continue;
            }
            match (first, self.member()?) {
                (Atom::One(first), Atom::One(last)) => members += &range(code_of(first), code_of(last))?,
                (first, last) => members.extend([first, Atom::One('-'), last].map(|atom| atom.written())),
            }
        }
        Ok(match (members.is_empty(), is_negated) {
            (true, true) => r"[\s\S]".to_owned(),
            (true, false) => r"[^\s\S]".to_owned(),
            (false, _) => format!("[{}{members}]", if is_negated { "^" } else { "" }),
        })
    }
}

/// The surrogates in a range lie apart from the rest.
fn range(first: u16, last: u16) -> Result<String, Refusal> {
    if first > last {
        return Err(Some("a range in a class is out of order"));
    }
    let mut written = String::new();
    for (low, high) in [(0, 0xD7FF), (0xD800, 0xDFFF), (0xE000, 0xFFFF)] {
        if first <= high && low <= last {
            let [from, to] = [first.max(low), last.min(high)].map(|code| Atom::One(unit(code)).written());
            _ = write!(written, "{from}-{to}");
        }
    }
    Ok(written)
}
