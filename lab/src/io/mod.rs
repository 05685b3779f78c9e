//! What differs between a process and a web page: files, threads, and how a request arrives.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod native;

#[cfg(target_family = "wasm")]
pub(crate) use browser::both;
#[cfg(not(target_family = "wasm"))]
pub(crate) use native::both;
#[cfg(not(target_family = "wasm"))]
pub use native::{MissingRun, open_run};
