//! The guest's thread's end of a [`Mailbox`].

use std::sync::Mutex;

use backswing_shared::Game;
use backswing_shared::internal::io::lock;

use super::client::GuestHandle;
pub(super) use crate::mailbox::Mailbox;
use crate::{Frame, GuestEvent, Pilot};

pub(super) struct MailboxPilot<'a, G: Game> {
    pub mailbox: &'a Mutex<Mailbox<G>>,
    pub guest: &'a GuestHandle<G>,
    /// The game's own pilot, if it gave one.
    pub custom: Option<Box<dyn Pilot<G> + Send>>,
}

impl<G: Game> Pilot<G> for MailboxPilot<'_, G> {
    fn steer(&mut self, frame: &Frame<G>) -> G::Input {
        if let Some(pilot) = &mut self.custom {
            return pilot.steer(frame);
        }
        let (input, seen_in) = lock(self.mailbox).next_input();
        if let Some(picture) = seen_in {
            self.guest.lock().guest.offer_instead(picture);
        }
        input
    }

    fn notice(&mut self, event: GuestEvent<G::Message>) {
        if let Some(pilot) = &mut self.custom {
            pilot.notice(event.clone());
        }
        lock(self.mailbox).push_event(event);
    }
}
