//! Bounds on everything that comes from outside. `docs/limits.md` states them for users.

/// One mebibyte.
pub const MIB: usize = 1 << 20;

/// One protocol line, or one provider reply. JSON escapes can make a line six times its text.
pub const LINE: usize = 32 * MIB;

/// The text of one answer.
pub const ANSWER: usize = 4 * MIB;

/// The JSON values in one reply. In memory, each takes some hundred bytes.
pub const VALUES: usize = 200_000;

/// How much of an oversized reply or of an error is kept, to show what it was.
pub const HEAD: usize = 4096;

/// One file of a suite, a sealed exam or a file of rulings.
pub const FILE: usize = 64 * MIB;

/// One ruling that the served page sends.
pub const RULING: usize = MIB;

/// A transcript or a JSON report, which holds every answer of a run.
pub const TRANSCRIPT: usize = 1024 * MIB;

/// One journal line: a reply as it came, as it was read and as it is echoed, each with its escapes.
pub const RECORD: usize = 16 * LINE;

/// The nesting of JSON that comes from outside, which is serde_json's own limit.
pub const DEPTH: usize = 128;

/// The nesting of what viva stores, where such JSON stands inside its own.
pub const STORED_DEPTH: usize = 2 * DEPTH;

/// How many ignored replies a run keeps for each reason, beyond one for each of its questions.
pub const IGNORED: usize = 100;

/// The text of one regular expression.
pub const PATTERN: usize = 32 * 1024;

/// The values in one file of a suite: JSON values, or a table's cells and terms.
pub const FILE_VALUES: usize = 10_000_000;

/// The nodes of a YAML file, with its aliases expanded.
pub const YAML_NODES: usize = 2_000_000;

/// The columns of a table. A spreadsheet has no more.
pub const COLUMNS: usize = 16_384;

/// The text that loading adds to an exam's cases: system prompts, `files`, and each copy of a shared key.
pub const ADDED_TEXT: usize = 512 * MIB;

/// The full texts of an exam's sources, together.
pub const TEXTS: usize = 512 * MIB;

/// The quotations of one answer that are looked up.
pub const QUOTATIONS: usize = 500;

/// The most that `max_steps` may be.
pub const STEPS: u32 = 1000;

/// The cases of a run, times their repeats.
pub const SEATS: usize = 2_000_000;

/// The longest wait that can be asked for, in seconds. It keeps clock arithmetic in range.
pub const SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// Whether the system would give this process so much more memory. None of it is touched.
///
/// An allocation that fails ends the process without a word, so work that is known to be large asks first.
pub fn memory_allows(bytes: usize) -> bool {
    let mut room = Vec::<u8>::new();
    let is_given = room.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(room);
    is_given
}

/// Runs that are asked side by side. Each has its own threads and connections.
pub const MATRIX: usize = 64;

/// The turns of a pressed conversation. Each is sent again with all the later ones.
pub const PRESSED: usize = 100;
