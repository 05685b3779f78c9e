//! Setting up one simulated guest.

use std::time::Duration;

use backswing_guest::{GuestOptions, Pilot};
use backswing_netem::{Intervention, Link, Packet, PacketFate};
use backswing_shared::Game;

use crate::cues::Cues;
use crate::pause::Pauses;

type Interceptor = Box<dyn FnMut(&Packet) -> Intervention + Send>;
type Tap = Box<dyn FnMut(&PacketFate) + Send>;

/// A guest in a [`Sim`](crate::Sim). All times are on the host's clock.
#[must_use]
pub struct SimGuest<G: Game> {
    pub(crate) pilot: Box<dyn Pilot<G>>,
    pub(crate) name: Option<String>,
    pub(crate) options: GuestOptions,
    pub(crate) link: Link,
    pub(crate) joins_at: Duration,
    pub(crate) leaves_at: Option<Duration>,
    pub(crate) clock_rate: f64,
    pub(crate) frame_rate: Option<f64>,
    pub(crate) pauses: Pauses,
    pub(crate) link_changes: Cues<Link>,
    pub(crate) messages: Cues<G::Message>,
    pub(crate) interceptor: Option<Interceptor>,
    pub(crate) tap: Option<Tap>,
    pub(crate) is_datagram_lost: Box<dyn FnMut() -> bool + Send>,
}

impl<G: Game> SimGuest<G> {
    /// A guest that `pilot` plays, on a perfect link, for the whole match.
    pub fn new(pilot: impl Pilot<G> + 'static) -> Self {
        Self {
            pilot: Box::new(pilot),
            name: None,
            options: GuestOptions::default(),
            link: Link::default(),
            joins_at: Duration::ZERO,
            leaves_at: None,
            clock_rate: 1.0,
            frame_rate: None,
            pauses: Pauses::default(),
            link_changes: Cues::default(),
            messages: Cues::default(),
            interceptor: None,
            tap: None,
            is_datagram_lost: Box::new(|| false),
        }
    }

    /// The name to ask for.
    pub fn name(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    /// Its link to the host.
    pub fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// Its settings. The name, and whether frames are recorded, are set by the simulation.
    pub fn options(self, options: GuestOptions) -> Self {
        Self { options, ..self }
    }

    /// When it starts to connect.
    pub fn joins_at(self, joins_at: Duration) -> Self {
        Self { joins_at, ..self }
    }

    /// When it leaves, if before the end.
    pub fn leaves_at(self, at: Duration) -> Self {
        Self {
            leaves_at: Some(at),
            ..self
        }
    }

    /// How many of its seconds pass in one of the host's, held within 0.25 to 4.
    /// `1.0001` is 100 ppm fast.
    pub fn clock_rate(self, rate: f64) -> Self {
        Self {
            clock_rate: held_within(rate, 0.25, 4.0),
            ..self
        }
    }

    /// Draws so many frames a second, from 1 to 500, as a window would. Without this it draws
    /// one for each step. Virtual time moves in whole milliseconds, so frames land on those.
    pub fn frame_rate(self, rate: f64) -> Self {
        Self {
            frame_rate: Some(held_within(rate, 1.0, 500.0)),
            ..self
        }
    }

    /// Freezes its process for `length`, from `at`. Packets wait in its socket meanwhile.
    pub fn pause(mut self, at: Duration, length: Duration) -> Self {
        self.pauses.add(at, length);
        self
    }

    /// Gives it another link from `at` on.
    pub fn change_link(mut self, at: Duration, link: Link) -> Self {
        self.link_changes.add(at, link);
        self
    }

    /// Sends a reliable message to the game on the host,
    /// `at` that time or as soon as it has joined.
    pub fn send_at(mut self, at: Duration, message: G::Message) -> Self {
        self.messages.add(at, message);
        self
    }

    /// Lets a test drop or hold chosen UDP packets, on top of what the link does.
    pub fn intercept(
        self,
        interceptor: impl FnMut(&Packet) -> Intervention + Send + 'static,
    ) -> Self {
        Self {
            interceptor: Some(Box::new(interceptor)),
            ..self
        }
    }

    /// Tells `tap` the fate of each UDP packet. A packet's time counts from when this guest joins.
    pub fn tap(self, tap: impl FnMut(&PacketFate) + Send + 'static) -> Self {
        Self {
            tap: Some(Box::new(tap)),
            ..self
        }
    }

    /// Loses the input datagrams that `lost` picks by their number from zero, and nothing else.
    pub fn lose_datagrams(self, mut lost: impl FnMut(u64) -> bool + Send + 'static) -> Self {
        let mut numbers = 0..;
        Self {
            is_datagram_lost: Box::new(move || numbers.next().is_some_and(&mut lost)),
            ..self
        }
    }
}

fn held_within(value: f64, least: f64, most: f64) -> f64 {
    if value.is_nan() {
        least
    } else {
        value.clamp(least, most)
    }
}
