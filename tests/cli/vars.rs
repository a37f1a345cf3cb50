//! Other people's files: vars.
