//! Other people's files: evals.
