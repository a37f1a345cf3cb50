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
mod http;
mod journal;
mod judge;
mod large_suites;
mod layers;
mod library;
mod mcp;
mod must_write;
mod original;
mod pipe;
mod programs;
mod progress;
mod project;
mod provider_faults;
mod providers;
mod received;
mod replay;
mod reports;
mod requests;
mod rulings;
mod sealing;
mod sequential;
mod shards;
mod skill_modes;
mod skills;
mod stress;
mod suites;
mod teaching;
mod tool_loop;
mod unchecked;
