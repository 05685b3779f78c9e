//! The run's files, if it is to write any. WebAssembly has no files.

#[cfg(not(target_family = "wasm"))]
mod files;
#[cfg(target_family = "wasm")]
#[path = "no_files.rs"]
mod files;

pub(super) use files::{GuestFiles, HostFiles};
