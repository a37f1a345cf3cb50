//! Other people's files: selection.
