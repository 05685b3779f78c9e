//! Runs any game's host and guests in virtual time, over real QUIC and seeded bad links.
//!
//! It is the same host and the same guest as on real sockets; only the clock and the wires are
//! pretend. A minute of play takes a fraction of a second, and the same seed gives the same run.
//! It builds for WebAssembly too, given clang, though there it writes and reads no run folder.
//! Make a [`Sim`], add a [`SimGuest`] or several, and assert on the [`Run`].
//!
//! ```
//! use backswing_guest::Frame;
//! use backswing_sim::{Sim, SimGuest};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let tags_once = |frame: &Frame<Tag>| Keys {
//!         run: 0,
//!         tag: frame.step.0 == 120,
//!     };
//!     let stands_still = |_: &Frame<Tag>| Keys::default();
//!     let run = Sim::new(Tag::default())
//!         .guest(SimGuest::new(tags_once).link("delay=80ms,loss=5%".parse()?))
//!         .guest(SimGuest::new(stands_still))
//!         .seed(7)
//!         .run()?;
//!
//!     assert_eq!(run.game.tags, 1);
//!     assert_eq!(run.decisions[0].decision.hit(), Some(run.guests[1].id));
//!     assert_eq!(run.guests[1].messages[0].1, "You're it");
//!
//!     let audit = run.audit();
//!     assert!(audit.passed, "{audit}");
//!     Ok(())
//! }
#![doc = backswing_shared::example_game!()]
//! ```

mod audit;
mod cues;
mod guest;
mod meter;
mod outcome;
mod pause;
mod runner;
mod sim;
mod steps;

#[cfg(not(target_family = "wasm"))]
pub use audit::audit;
pub use audit::{Audit, Finding, Reason};
pub use guest::SimGuest;
pub use outcome::{FailedJoin, GuestRun, Percentiles, Run, SimError, SimSummary};
pub use sim::Sim;
pub use steps::StepTimes;

backswing_shared::opaque_debug!(Sim<G>, SimGuest<G>);

/// For Backswing's own crates. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::audit::{audit_files, sighting_of_threat};
    pub use crate::meter::{Meter, Truth};
}
