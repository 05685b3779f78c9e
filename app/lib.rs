//! Backswing's executables.
//!
//! This library is internal: anything here can change in any release. A game depends on
//! `backswing-shared`, `backswing-host` and `backswing-guest`, and tests with `backswing-sim`.
//!
//! Each folder uses only those below it in this table.
//!
//! | Folder | Job |
//! |---|---|
//! | `commands` | One module for each executable and subcommand |
//! | `fleet` | Metrics, health and Agones, for whoever runs many hosts |
//! | `window` | A person at the keyboard |
//! | `session` | Starting or joining a match, and showing how it goes |
//! | `options` | Flags, and what they name |
//! | `process` | The terminal, signals and child processes |

pub mod cli;
pub mod commands;
mod fleet;
mod options;
mod process;
mod session;
#[cfg(feature = "window")]
mod window;

/// So that `cargo test` compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/large-worlds.md")]
struct LargeWorlds;

#[cfg(doctest)]
#[doc = include_str!("../docs/nat-traversal.md")]
struct NatTraversal;

#[cfg(doctest)]
#[doc = include_str!("../docs/testing.md")]
struct Testing;
