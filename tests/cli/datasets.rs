//! Other people's files: datasets.
