//! What a guest gives out, besides frames.

use std::time::Duration;

use backswing_shared::{
    CorrectionRecord, Decision, FrameRecord, HostTime, Id, Ruling, SeenRecord, Span, Step, TooLarge,
};

/// Something that happened to a guest. `Message` is the game's own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum GuestEvent<Message> {
    /// The host has given us a client slot: the first time, or after a reconnection.
    #[non_exhaustive]
    Joined {
        /// Our player.
        id: Id,
        /// Our name, made unique.
        name: String,
    },
    /// Our step made an attack. Show it now. Exactly one [`Ruled`](Self::Ruled) will
    /// [answer](Ruling::answers) it, whatever becomes of the step or the connection.
    Attacked(Seen),
    /// On our screen, something struck our player or nearly did.
    Threatened(Seen),
    /// The host has decided something that concerns our player.
    Ruled(Ruling),
    /// A snapshot disagreed with our prediction, or some of our steps were dropped or began from a
    /// state that the host had changed.
    Corrected(CorrectionRecord),
    /// A snapshot newer than any before has arrived.
    Received(Arrival),
    /// A frame was drawn. Only with [`record_frames`](crate::GuestOptions::record_frames).
    Drew(FrameRecord),
    /// The game on the host sent this.
    Message(Message),
    /// A kill or a pick-up that we showed didn't count. If its target is still there, it comes back
    /// into the picture within a buffer's time. This follows the ruling that says why.
    Undone(Seen),
    /// The game has refused us or kicked us, and the match has ended for this guest.
    #[non_exhaustive]
    Dismissed {
        /// The game's own words, on one line and safe to print.
        reason: String,
    },
    /// An input doesn't fit a datagram. Steps go on by the reliable stream if their scheme uses it
    /// and they fit there. Otherwise the match has ended for this guest.
    TooLarge(TooLarge),
}

/// A decision as the guest's own screen showed it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Seen {
    /// The step.
    pub step: Step,
    /// The view at that step.
    pub view: HostTime,
    /// What we saw.
    pub decision: Decision,
    /// Which of that step's attacks, or of its threats, it is, from zero.
    pub index: u32,
    /// Whether it has [taken its target out](backswing_shared::Effect::Removed) of our picture.
    /// Show the kill or the pick-up now.
    pub removes_target: bool,
}

impl Seen {
    /// Its line in a log.
    pub fn record(&self) -> SeenRecord {
        SeenRecord::new(self.step, self.view, &self.decision)
    }
}

/// How one snapshot fared on its way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arrival {
    /// When it arrived, on the guest's clock.
    pub at: Duration,
    /// The moment that it shows.
    pub shows: HostTime,
    /// How much longer it took than the fastest recent one.
    pub lateness: Span,
    /// How many were sent since the last newest, and are lost or still to come.
    pub skipped: u32,
}
