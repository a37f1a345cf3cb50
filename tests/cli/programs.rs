//! `--command` and `--agent`.
