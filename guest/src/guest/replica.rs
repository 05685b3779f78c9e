//! All that the host has told a guest on one connection.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use backswing_shared::internal::wire::{MAX_NEWS_AT_ONCE, Welcome};
use backswing_shared::{DodgeRule, Floor, Game, HostTime, Id, LateTarget, Tick, Tuning};

use crate::levels::Levels;
use crate::snapshots::Snapshots;

/// How many of the game's events may wait for their moment, and their size on the wire. A host
/// fills these only if its guest stops stepping for seconds; the oldest then go.
const MAX_EVENTS_AHEAD: usize = 2 * MAX_NEWS_AT_ONCE as usize;
const MAX_EVENT_BYTES: usize = 64 << 20;

pub(crate) struct Replica<G: Game> {
    pub id: Id,
    pub tuning: Tuning,
    pub levels: Levels<G::Level>,
    /// The one that was last drawn.
    pub last_level: Arc<G::Level>,
    pub names: Arc<BTreeMap<Id, String>>,
    pub snapshots: Snapshots<G>,
    /// Whether the rewind cap is clamping all our steps.
    pub is_clamped: bool,
    dodge_rule: DodgeRule,
    late_target: LateTarget,
    events: VecDeque<Waiting<G::Event>>,
    event_bytes: usize,
}

/// An event that is waiting for the view to reach it.
struct Waiting<Event> {
    tick: Tick,
    /// The only floor to show it on.
    floor: Option<Floor>,
    event: Event,
    bytes: usize,
}

impl<G: Game> Replica<G> {
    pub fn new(welcome: Welcome, (number, level): (u32, Arc<G::Level>)) -> Self {
        Self {
            id: welcome.id,
            tuning: welcome.tuning,
            levels: Levels::new(number, level.clone()),
            last_level: level,
            names: Arc::default(),
            snapshots: Snapshots::new(),
            is_clamped: false,
            dodge_rule: welcome.dodge_rule,
            late_target: welcome.late_target,
            events: VecDeque::new(),
            event_bytes: 0,
        }
    }

    /// Whether the host judges threats in our own pictures.
    pub fn threats_are_as_seen(&self) -> bool {
        self.dodge_rule == DodgeRule::Seen && !self.is_clamped
    }

    /// Whether the host holds an attack on `target` until that one's own steps have come.
    pub fn waits_for(&self, target: Id) -> bool {
        self.late_target == LateTarget::Wait && self.names.contains_key(&target)
    }

    pub fn push_event(&mut self, tick: Tick, floor: Option<Floor>, event: G::Event, bytes: usize) {
        self.events.push_back(Waiting {
            tick,
            floor,
            event,
            bytes,
        });
        self.event_bytes += bytes;
        while self.events.len() > MAX_EVENTS_AHEAD || self.event_bytes > MAX_EVENT_BYTES {
            self.pop_event();
        }
    }

    /// The events whose moment has come by `time`, for a player on `floor`.
    pub fn take_events(&mut self, time: HostTime, floor: Floor) -> Vec<G::Event> {
        let mut due = Vec::new();
        while self
            .events
            .front()
            .is_some_and(|next| next.tick.time() <= time)
            && let Some(next) = self.pop_event()
        {
            if next.floor.is_none_or(|only| only == floor) {
                due.push(next.event);
            }
        }
        due
    }

    fn pop_event(&mut self) -> Option<Waiting<G::Event>> {
        let next = self.events.pop_front()?;
        self.event_bytes -= next.bytes;
        Some(next)
    }
}
