//! What an exam may take. Each part is asked for before it is built.

use serde_json::Value;

use crate::support::{ADDED_TEXT, FILE_VALUES, Flaw, MIB, SEATS, json, memory_allows};

// What each thing takes in memory by the time that a run has begun, copies included.
const TURN_BYTES: usize = 1200;
const VALUE_BYTES: usize = 200;
const COLLECTION_BYTES: usize = 400;
const TEXT_COPIES: usize = 4;

/// How much there is of some data.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    /// The lists and objects among them.
    pub collections: usize,
    pub text: usize,
}

impl Size {
    /// Counts without parsing, and so without allocating.
    pub fn of_json(json: &str) -> Self {
        let mut size = Self { text: json.len(), ..Self::default() };
        for byte in json::structure(json.as_bytes()) {
            size.values += usize::from(matches!(byte, b',' | b'[' | b'{'));
            size.collections += usize::from(matches!(byte, b'[' | b'{'));
        }
        size
    }

    pub fn of(value: &Value) -> Self {
        let collection = Self { values: 1, collections: 1, text: 0 };
        match value {
            Value::Array(items) => items.iter().map(Self::of).fold(collection, Self::and),
            Value::Object(members) => {
                members.iter().fold(collection, |sum, (key, value)| sum.and(Self::of_text(key)).and(Self::of(value)))
            }
            other => Self { values: 1, collections: 0, text: other.as_str().map_or(0, str::len) },
        }
    }

    pub fn of_text(text: &str) -> Self {
        Self { text: text.len(), ..Self::default() }
    }

    fn and(self, more: Self) -> Self {
        Self {
            values: self.values + more.values,
            collections: self.collections + more.collections,
            text: self.text + more.text,
        }
    }

    fn bytes(self) -> usize {
        self.values * VALUE_BYTES + self.collections * COLLECTION_BYTES + self.text * TEXT_COPIES
    }
}

/// The running totals of one exam.
#[derive(Debug, Default)]
pub struct Allowance {
    cases: usize,
    file_values: usize,
    added_text: usize,
    bytes: usize,
    /// The system is asked again only past this.
    granted: usize,
    is_spent: bool,
}

impl Allowance {
    /// Once it has refused, no other case is worth trying.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// A file that is about to be parsed.
    pub fn file(&mut self, size: Size) -> Result<(), Flaw> {
        self.file_values = 0;
        self.values(size.values)?;
        self.memory(size.bytes())
    }

    pub fn cases(&mut self, count: usize) -> Result<(), Flaw> {
        self.cases += count;
        if self.cases > SEATS {
            return self.refuse(format!("brings the exam past the limit of {SEATS} cases"), "examine fewer at once");
        }
        self.turns(count)
    }

    pub fn turns(&mut self, count: usize) -> Result<(), Flaw> {
        self.memory(count.saturating_mul(TURN_BYTES))
    }

    /// Data that the fixture files do not hold, or hold only once.
    pub fn added(&mut self, size: Size, times: usize) -> Result<(), Flaw> {
        self.values(size.values.saturating_mul(times))?;
        self.added_text = self.added_text.saturating_add(size.text.saturating_mul(times));
        if self.added_text > ADDED_TEXT {
            let problem = format!(
                "brings the exam's prompts, `files` and shared keys past the limit of {} MiB",
                ADDED_TEXT / MIB
            );
            return self
                .refuse(problem, "each case that names a file holds a copy: shorten it, or examine fewer at once");
        }
        self.memory(size.bytes().saturating_mul(times))
    }

    fn values(&mut self, count: usize) -> Result<(), Flaw> {
        self.file_values = self.file_values.saturating_add(count);
        if self.file_values > FILE_VALUES {
            return self.refuse(format!("has more than the limit of {FILE_VALUES} values"), "shorten it, or split it");
        }
        Ok(())
    }

    fn memory(&mut self, bytes: usize) -> Result<(), Flaw> {
        // What came before is partly in memory by now, and the copies of it are still to be made.
        let needed = (self.bytes / 2).saturating_add(bytes);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > self.granted {
            if !memory_allows(needed) {
                let problem =
                    format!("would take the exam past this process's memory limit, to about {} MiB", self.bytes / MIB);
                return self.refuse(problem, "split it and examine the parts apart, or allow viva more memory");
            }
            self.granted = self.bytes.saturating_add(MIB);
        }
        Ok(())
    }

    fn refuse(&mut self, problem: String, fix: &str) -> Result<(), Flaw> {
        self.is_spent = true;
        Err(Flaw::new(problem, fix))
    }
}
