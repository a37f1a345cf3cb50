//! Tools that other programs run.
