//! The real binary, over real pipes, terminals, signals and loopback servers.

#[path = "../support/mod.rs"]
mod support;

mod as_meant;
mod batches;
mod child;
mod compare;
mod connections;
mod conversations;
mod docs;
mod endurance;
mod formats;
mod gates;
mod journal;
mod judge;
mod large_suites;
mod layers;
mod library;
mod original;
mod pipe;
mod progress;
mod project;
mod provider_faults;
mod providers;
mod received;
mod replay;
mod reports;
mod rulings;
mod sealing;
mod sequential;
mod shards;
mod skills;
mod stress;
mod suites;
mod unchecked;
