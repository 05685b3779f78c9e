//! How a guest is set up.

use std::time::Duration;

use backswing_shared::internal::test_switches::Techniques;
use backswing_shared::internal::text::clean_name;
use backswing_shared::internal::wire::MAX_DATAGRAM;
use backswing_shared::{InputScheme, Playout, Prediction};

/// A guest's settings. What isn't set here comes from the host's tuning.
///
/// ```
/// use backswing_guest::GuestOptions;
/// use backswing_shared::Playout;
///
/// let options = GuestOptions::default().name("north").playout(Playout::Lean);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct GuestOptions {
    pub(crate) name: String,
    pub(crate) ticket: Ticket,
    pub(crate) playout: Option<Playout>,
    pub(crate) inputs: Option<InputScheme>,
    pub(crate) prediction: Prediction,
    pub(crate) record_frames: bool,
    pub(crate) reconnect_for: Duration,
    #[cfg_attr(
        target_family = "wasm",
        expect(dead_code, reason = "only `io/` has sockets")
    )]
    pub(crate) fresh_sockets: Option<bool>,
    #[cfg(feature = "turn")]
    pub(crate) punch: bool,
    pub(crate) techniques: Techniques,
    /// The session sets it, from its transport.
    pub(crate) max_datagram: usize,
}

/// It may be a secret, so `Debug` leaves it out.
#[derive(Clone)]
pub(crate) struct Ticket(pub Vec<u8>);

backswing_shared::opaque_debug!(Ticket);

impl Default for GuestOptions {
    fn default() -> Self {
        Self {
            name: "guest".to_owned(),
            ticket: Ticket(Vec::new()),
            playout: None,
            inputs: None,
            prediction: Prediction::default(),
            record_frames: false,
            reconnect_for: Duration::from_secs(60),
            fresh_sockets: None,
            #[cfg(feature = "turn")]
            punch: true,
            techniques: Techniques::default(),
            max_datagram: MAX_DATAGRAM,
        }
    }
}

impl GuestOptions {
    /// The name to ask for: up to 24 visible characters. The host adds a number if it is taken.
    pub fn name(self, name: &str) -> Self {
        Self {
            name: clean_name(name),
            ..self
        }
    }

    /// Up to 8 KiB for the game's [`admit`](backswing_shared::Game::admit) to read, such as the key
    /// to a saved character. Only the invite's own host gets them.
    pub fn ticket(self, ticket: impl Into<Vec<u8>>) -> Self {
        Self {
            ticket: Ticket(ticket.into()),
            ..self
        }
    }

    /// How to size the playout buffer.
    pub fn playout(self, playout: Playout) -> Self {
        Self {
            playout: Some(playout),
            ..self
        }
    }

    /// How to send steps.
    pub fn inputs(self, inputs: InputScheme) -> Self {
        Self {
            inputs: Some(inputs),
            ..self
        }
    }

    /// Where to draw the guest's own player.
    pub fn prediction(self, prediction: Prediction) -> Self {
        Self { prediction, ..self }
    }

    /// Whether to give a [`GuestEvent::Drew`](crate::GuestEvent::Drew) for every frame.
    pub fn record_frames(self, record_frames: bool) -> Self {
        Self {
            record_frames,
            ..self
        }
    }

    /// How long to go on trying after the connection fails: a minute by default.
    pub fn reconnect_for(self, reconnect_for: Duration) -> Self {
        Self {
            reconnect_for,
            ..self
        }
    }

    /// Whether to reconnect from a new socket, in case a firewall has turned against the old one's
    /// port. By default it does, unless the socket is your own.
    /// With this, your `bind` is called again.
    pub fn fresh_sockets(self, fresh: bool) -> Self {
        Self {
            fresh_sockets: Some(fresh),
            ..self
        }
    }

    /// Whether a guest that has come through the invite's TURN server swaps public addresses with
    /// the host, and punches a hole, as it does by default. Without that it sends to the server
    /// alone, and tries none of that invite's other addresses.
    #[cfg(feature = "turn")]
    pub fn punch(self, punch: bool) -> Self {
        Self { punch, ..self }
    }

    #[doc(hidden)]
    pub fn simulated(self, techniques: Techniques) -> Self {
        Self { techniques, ..self }
    }
}
