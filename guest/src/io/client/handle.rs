//! A running guest, as another thread sees it.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use backswing_shared::internal::io::{Clock, lock, random_bytes};
use backswing_shared::{Game, Playout, Prediction};

use crate::guest::Picture;
use crate::session::summary;
use crate::{
    Figures, Frame, Guest, GuestOptions, JoinProgress, Readings, SendError, Summary, Traffic,
};

/// Draws from a [`Client`](crate::Client), and changes its settings, from any thread.
/// No call waits for the network.
pub struct GuestHandle<G: Game> {
    shared: Arc<Mutex<Shared<G>>>,
    pub(super) clock: Clock,
}

pub(crate) struct Shared<G: Game> {
    pub guest: Guest<G>,
    pub traffic: Traffic,
}

impl<G: Game> GuestHandle<G> {
    /// A guest on the real clock that has yet to connect.
    pub(crate) fn unconnected(options: GuestOptions) -> io::Result<Self> {
        let shared = Shared {
            guest: Guest::new(options, random_bytes()?),
            traffic: Traffic::default(),
        };
        Ok(Self {
            shared: Arc::new(Mutex::new(shared)),
            clock: Clock::start(),
        })
    }

    /// What to draw now. Steps are judged against the last frame that this gave.
    pub fn frame(&self) -> Option<Frame<G>> {
        self.lock().guest.frame(self.clock.now())
    }

    /// Has the next step judged in the frame that is on the screen now. See [`Guest::pin_frame`].
    pub fn pin_frame(&self) {
        self.lock().guest.pin_frame(self.clock.now());
    }

    /// Sends a reliable message to the game on the host, with the next step. See [`Guest::send`].
    pub fn send(&self, message: G::Message) -> Result<(), SendError> {
        self.lock().guest.send(message)
    }

    /// While a large level or first snapshot is on its way, how much of it has come.
    pub fn join_progress(&self) -> Option<JoinProgress> {
        self.lock().guest.join_progress()
    }

    /// The name that the host gave us.
    pub fn name(&self) -> String {
        self.lock().guest.name().to_owned()
    }

    /// The counts so far.
    pub fn figures(&self) -> Figures {
        self.lock().guest.figures().clone()
    }

    /// How the netcode stands.
    pub fn readings(&self) -> Option<Readings> {
        self.lock().guest.readings(self.clock.now())
    }

    /// How the connection stands.
    pub fn traffic(&self) -> Traffic {
        self.lock().traffic
    }

    /// The run so far. `link` names the bad link that the socket was given, or is `none`.
    pub fn summary(&self, link: impl ToString) -> Summary {
        let link = link.to_string();
        let shared = self.lock();
        summary(&shared.guest, shared.traffic, link)
    }

    /// Changes the playout rule.
    pub fn set_playout(&self, playout: Playout) {
        self.lock().guest.set_playout(playout);
    }

    /// Changes the prediction mode.
    pub fn set_prediction(&self, prediction: Prediction) {
        self.lock().guest.set_prediction(prediction);
    }

    pub(crate) fn on_screen(&self) -> Option<Picture<G::Look>> {
        self.lock().guest.on_screen(self.clock.now())
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Shared<G>> {
        lock(&self.shared)
    }
}

impl<G: Game> Clone for GuestHandle<G> {
    fn clone(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            clock: self.clock,
        }
    }
}
