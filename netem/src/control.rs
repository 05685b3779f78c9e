//! Watching and steering a link while it carries packets.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use crate::model::{Arrival, Model};
use crate::{Counts, Direction, DropCause, Fate, Intervention, Link, Luck, Packet, PacketFate, lock};

/// A longer [`Intervention::Hold`] is cut to this, which keeps deadlines from overflowing.
const MAX_HOLD: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// A handle on a link made by [`impair`](crate::impair). Clones steer the same link.
#[derive(Clone)]
pub struct LinkControl {
    state: Arc<Mutex<State>>,
    /// Locked apart from `state`, so that a hook may read the counts or switch the link.
    hooks: Arc<Mutex<Hooks>>,
}

struct State {
    link: Link,
    luck: Luck,
    started: Option<Instant>,
    models: [Model; 2],
    counts: [Counts; 2],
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
            models: Direction::BOTH.map(|direction| Model::new(&link, direction, luck)),
            link,
            luck,
            started: None,
            counts: Default::default(),
        };
        Self { state: Arc::new(Mutex::new(state)), hooks: Arc::default() }
    }

    /// Switches to another link. Packets on their way keep their fate, and link time runs on,
    /// so an `outage` still counts from the very first packet.
    pub fn set_link(&self, link: Link) {
        let mut state = lock(&self.state);
        state.models = Direction::BOTH.map(|direction| Model::new(&link, direction, state.luck));
        state.link = link;
    }

    /// The link in force.
    pub fn link(&self) -> Link {
        lock(&self.state).link.clone()
    }

    /// The traffic so far.
    pub fn counts(&self, direction: Direction) -> Counts {
        lock(&self.state).counts[direction as usize]
    }

    /// Link time zero: when the first packet, in either direction, entered the link.
    #[doc(hidden)]
    pub fn started(&self) -> Option<Instant> {
        lock(&self.state).started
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

    /// Decides a packet's fate. `hold` is called with the arrival time of each copy that is to
    /// be delivered, and says whether it had room.
    pub(crate) fn offer(&self, direction: Direction, len: usize, mut hold: impl FnMut(Duration) -> bool) {
        let mut hooks = lock(&self.hooks);
        let (packet, arrival) = lock(&self.state).carry(direction, len);
        let intervention = hooks.interceptor.as_mut().map_or(Intervention::Pass, |ask| ask(&packet));
        let (fate, duplicate) = match intervene(arrival, intervention) {
            Ok(arrival) if hold(arrival.at) => (
                Fate::Delivered(arrival.at - packet.sent),
                arrival.duplicate_at.filter(|&at| hold(at)).map(|at| at - packet.sent),
            ),
            Ok(_) => (Fate::Dropped(DropCause::Overflow), None),
            Err(cause) => (Fate::Dropped(cause), None),
        };
        self.count(direction, |counts| {
            if matches!(fate, Fate::Dropped(_)) {
                counts.dropped.count(len);
            }
            if duplicate.is_some() {
                counts.duplicated.count(len);
            }
        });
        if let Some(tap) = &mut hooks.tap {
            tap(&PacketFate { packet, fate, duplicate });
        }
    }

    pub(crate) fn count(&self, direction: Direction, update: impl FnOnce(&mut Counts)) {
        update(&mut lock(&self.state).counts[direction as usize]);
    }
}

impl State {
    fn carry(&mut self, direction: Direction, len: usize) -> (Packet, Result<Arrival, DropCause>) {
        let now = Instant::now();
        let sent = now - *self.started.get_or_insert(now);
        let offered = &mut self.counts[direction as usize].offered;
        let packet = Packet { direction, index: offered.packets, sent, len };
        offered.count(len);
        (packet, self.models[direction as usize].carry(sent, len))
    }
}

fn intervene(arrival: Result<Arrival, DropCause>, intervention: Intervention) -> Result<Arrival, DropCause> {
    let extra = match intervention {
        Intervention::Pass => Duration::ZERO,
        Intervention::Hold(extra) => extra.min(MAX_HOLD),
        Intervention::Drop => return Err(DropCause::Intercepted),
    };
    arrival.map(|arrival| Arrival {
        at: arrival.at + extra,
        duplicate_at: arrival.duplicate_at.map(|at| at + extra),
    })
}

impl fmt::Debug for LinkControl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = lock(&self.state);
        formatter
            .debug_struct("LinkControl")
            .field("link", &format_args!("{}", state.link))
            .field("counts", &state.counts)
            .finish_non_exhaustive()
    }
}
