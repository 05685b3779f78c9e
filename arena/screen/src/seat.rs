//! What a screen needs of the guest behind it.

use std::ops::DerefMut;

use backswing_arena::{Arena, Status};
use backswing_guest::{Figures, Frame, GuestEvent, Readings, Traffic};
use backswing_netem::Link;
use backswing_shared::{Playout, Prediction};

use crate::Controls;

/// A guest that makes its own steps, from its [`Controls`]. No call waits.
pub trait Seat {
    /// What the next step will read. No step is made while they are held.
    fn controls(&self) -> impl DerefMut<Target = Controls>;

    /// What to draw now.
    fn frame(&self) -> Option<Frame<Arena>>;

    /// Has the next step judged in the frame that is on the screen now.
    fn pin_frame(&self);

    /// The next thing that happened.
    fn poll_event(&self) -> Option<GuestEvent<Status>>;

    /// Sends a message, if it can. If it can't, the screen already says that the connection is lost.
    fn send(&self, message: Status);

    /// The counts so far.
    fn figures(&self) -> Figures;

    /// How the netcode stands.
    fn readings(&self) -> Option<Readings>;

    /// How the connection stands.
    fn traffic(&self) -> Traffic;

    /// Changes the prediction mode.
    fn set_prediction(&self, prediction: Prediction);

    /// Changes the playout rule.
    fn set_playout(&self, playout: Playout);

    /// The simulated link that is in force.
    fn link(&self) -> Link;

    /// Puts another in its place.
    fn switch_link(&self, link: &Link);
}
