//! Other people's files: promptfoo.
