//! The lab: lessons that replay one action on your screen, a friend's and the host.
//!
//! This crate is internal: anything here can change in any release.
//!
//! A [`Request`] is for a lesson, which is played on the real host and guest in virtual time, or
//! for some seconds of an [`OpenedRun`]. Either gives a `Take`, which is drawn and explained to
//! make a [`Replay`]. The [`page`] only paints that. `backswing lab` answers it over HTTP, and
//! `lab.html` from a worker that runs this crate as WebAssembly. Only [`io`] names a file or a
//! thread.

mod choices;
mod dials;
pub mod duel;
mod findings;
pub mod io;
mod lessons;
pub mod manual;
mod moves;
mod opened;
pub mod page;
mod picture;
mod rehearsal;
mod replay;
pub mod replay_link;
mod request;
mod setup;
mod story;
mod take;
mod timeline;

pub use opened::{Clip, Contents, OpenedRun};
pub use replay::Replay;
pub use request::Request;
