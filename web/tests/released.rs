//! A browser's guest that was written against a release still builds. `.ci/run` checks it for
//! WebAssembly, where alone `WebGuest` exists.

#![cfg(target_family = "wasm")]
#![allow(warnings, clippy::all)]

#[rustfmt::skip]
#[path = "../../tests/samples/v2/programs/tag/guest.rs"]
mod guest;
#[rustfmt::skip]
#[path = "../../tests/samples/v2/programs/tag/rules.rs"]
mod rules;
