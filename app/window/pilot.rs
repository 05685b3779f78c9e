//! The person at the keyboard, as the guest's own thread meets them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use super::recording::Recordings;
use backswing_arena::{Arena, Input, Status};
use backswing_guest::{Frame, GuestEvent, GuestHandle, Pilot};
use backswing_screen::Controls;

/// Takes each step's input from the window, and records it.
pub struct Person {
    /// Set as soon as the guest's thread has started.
    pub guest: Arc<OnceLock<GuestHandle<Arena>>>,
    pub controls: Arc<Mutex<Controls>>,
    pub recordings: Recordings,
    /// Told at the end whether the recordings are whole.
    pub recorded: mpsc::Sender<anyhow::Result<()>>,
}

impl Pilot<Arena> for Person {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        let mut controls = self.controls.lock().unwrap_or_else(PoisonError::into_inner);
        let input = controls.steer(frame);
        drop(controls);
        self.recordings.add_step(frame, &input);
        input
    }

    fn notice(&mut self, event: GuestEvent<Status>) {
        if let GuestEvent::Received(arrival) = event {
            self.recordings.add_arrival(arrival, self.guest.wait());
        }
    }
}

impl Drop for Person {
    /// On the guest's thread, so that the files are completed even if the window is stuck.
    fn drop(&mut self) {
        let recordings = std::mem::take(&mut self.recordings);
        self.recorded.send(recordings.finish()).ok();
    }
}
