//! `--http`.
