//! Watching and steering a link while it carries packets.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::counts::Counts;
use crate::lane::Lane;
use crate::link::Link;
use crate::lock::lock;
use crate::luck::Luck;
use crate::packet::{Direction, Intervention, Packet, PacketFate};

/// A handle on a link made by [`impair`](crate::impair) or [`impair_host`](crate::impair_host).
/// Clones steer the same link.
#[derive(Clone)]
pub struct LinkControl {
    state: Arc<Mutex<State>>,
    /// Locked apart from `state`, so that a hook may read the counts or switch the link.
    hooks: Arc<Mutex<Hooks>>,
    /// Link time zero, for a link under a socket.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) started: crate::io::Started,
}

struct State {
    link: Link,
    lanes: [Lane; 2],
}

type Interceptor = Box<dyn FnMut(&Packet) -> Intervention + Send>;
type Tap = Box<dyn FnMut(&PacketFate) + Send>;

#[derive(Default)]
struct Hooks {
    interceptor: Option<Interceptor>,
    tap: Option<Tap>,
}

impl LinkControl {
    pub(crate) fn new(link: Link, luck: Luck) -> Self {
        let state = State {
            lanes: Lane::both(&link, luck),
            link,
        };
        Self {
            state: Arc::new(Mutex::new(state)),
            hooks: Arc::default(),
            #[cfg(not(target_family = "wasm"))]
            started: Arc::default(),
        }
    }

    /// Switches to another link. Packets on their way keep their fate, and link time runs on,
    /// so an `outage` or a timed `rate` still counts from the very first packet.
    pub fn set_link(&self, link: Link) {
        let mut state = lock(&self.state);
        for lane in &mut state.lanes {
            lane.set_link(&link);
        }
        state.link = link;
    }

    /// The link in force.
    pub fn link(&self) -> Link {
        lock(&self.state).link.clone()
    }

    /// The traffic so far.
    pub fn counts(&self, direction: Direction) -> Counts {
        lock(&self.state).lanes[direction as usize].counts
    }

    /// Tells `tap` each packet's fate as the packet enters the link. Replaces any earlier tap.
    ///
    /// The closure must not call `tap` or `intercept`, or use the socket.
    pub fn tap(&self, tap: impl FnMut(&PacketFate) + Send + 'static) {
        lock(&self.hooks).tap = Some(Box::new(tap));
    }

    /// Asks `interceptor` about each packet as it enters the link. The answer changes no other
    /// packet's fate. Replaces any earlier interceptor.
    ///
    /// The closure must not call `tap` or `intercept`, or use the socket.
    pub fn intercept(&self, interceptor: impl FnMut(&Packet) -> Intervention + Send + 'static) {
        lock(&self.hooks).interceptor = Some(Box::new(interceptor));
    }

    /// Decides a packet's fate, with `hold` as in [`Lane::settle`]. `link_time` is read under the
    /// lock, so that it never goes backward between threads.
    pub(crate) fn offer(
        &self,
        direction: Direction,
        len: usize,
        ecn_capable: bool,
        link_time: impl FnOnce() -> Duration,
        hold: impl FnMut(Duration, bool) -> bool,
    ) {
        let mut hooks = lock(&self.hooks);
        let mut crossing = lock(&self.state).lanes[direction as usize].enter(link_time(), len);
        if let Some(ask) = &mut hooks.interceptor {
            crossing.intervene(ask(&crossing.packet));
        }
        let fate = lock(&self.state).lanes[direction as usize].settle(crossing, ecn_capable, hold);
        if let Some(tap) = &mut hooks.tap {
            tap(&fate);
        }
    }

    pub(crate) fn count(&self, direction: Direction, update: impl FnOnce(&mut Counts)) {
        update(&mut lock(&self.state).lanes[direction as usize].counts);
    }
}

impl fmt::Debug for LinkControl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = lock(&self.state);
        formatter
            .debug_struct("LinkControl")
            .field("link", &format_args!("{}", state.link))
            .field("counts", &state.lanes.each_ref().map(|lane| lane.counts))
            .finish_non_exhaustive()
    }
}
