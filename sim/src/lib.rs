//! Runs any game's host and guests in virtual time, over real QUIC and seeded bad links.
//!
//! It is the same host and the same guest as on real sockets; only the clock and the wires are
//! pretend. A minute of play takes a fraction of a second, and the same seed gives the same run.
//! Make a [`Sim`], add a [`SimGuest`] or several, and assert on the [`Run`].

mod guest;
mod meter;
mod outcome;
mod pause;
mod runner;
mod sim;
mod steps;

pub use guest::SimGuest;
pub use outcome::{GuestRun, Percentiles, Run, SimError, SimSummary};
pub use sim::Sim;
pub use steps::StepTimes;

/// For Backswing's own benchmarks. Anything here can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::meter::{Meter, Truth};
}
