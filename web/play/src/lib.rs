//! `play.html`: the arena in a browser. `page/` has its HTML and scripts, and `.ci/web` builds it.
//!
//! With an invite it joins a host. With none it runs a [`Demo`]. Either way the player is a
//! `WebGuest`, drawn and steered by the same code as the window's.
//!
//! This crate is internal: anything here can change in any release.

mod demo;
mod impaired;
#[cfg(target_family = "wasm")]
mod io;
mod settings;

pub use demo::Demo;
pub use impaired::Impaired;
pub use settings::Settings;
