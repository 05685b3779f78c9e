//! Interpolation and extrapolation.
//!
//! Snapshots come 30 times a second and unevenly, so drawing each as it arrives would stutter.
//! A guest draws a moment slightly in the past instead, when it has a snapshot on either side,
//! and blends the two. If the next one is late, it carries the same line on for a while.
//!
//! With x = 0 at 0 ms and x = 60 at 100 ms, an entity is drawn at 30 at 50 ms, and at 120 at
//! 200 ms. From 250 ms it holds at 150. Height and heading go the same way.

use std::sync::Arc;

use super::snapshot::{Snapshot, Track};
use super::transform::Transform;
use crate::{Heading, HostTime, Id, Span, Tick};

/// How far past its newest snapshot an entity keeps moving. After that it holds.
pub const MAX_EXTRAPOLATION: Span = Span::ms(150);

/// The widest gap to interpolate across. Anything may have happened in a wider one.
pub const MAX_PAIR_TICKS: u32 = 60;

/// Two snapshots to interpolate between, or to extrapolate beyond. They may be the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    /// The earlier.
    pub from: Tick,
    /// The later.
    pub to: Tick,
}

/// A [`Pair`] with its snapshots at hand.
#[derive(Clone, Debug)]
pub(crate) struct Blend<Look> {
    pub from: Arc<Snapshot<Look>>,
    pub to: Arc<Snapshot<Look>>,
}

/// How far a time is along a pair. It is the same for nearly every entity,
/// so it is worked out once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub time: HostTime,
    /// In microseconds.
    elapsed: i64,
    length: i64,
}

impl<Look> Blend<Look> {
    pub fn progress(&self, time: HostTime) -> Progress {
        let (start, end) = (self.from.tick.time(), self.to.tick.time());
        let furthest = self.furthest(end).max(start);
        Progress {
            time,
            elapsed: (time.clamp(start, furthest) - start).as_micros(),
            length: (end - start).as_micros(),
        }
    }

    /// How long a line that was last known at `end` may be carried on.
    fn furthest(&self, end: HostTime) -> HostTime {
        if self.to.is_paused {
            end
        } else {
            end + MAX_EXTRAPOLATION
        }
    }
}

impl<Look: Clone> Blend<Look> {
    /// As [`place_track`](Self::place_track), but quicker for an entity that simply goes from one
    /// snapshot to the other.
    #[inline]
    pub fn interpolate<'a>(
        &self,
        old: Option<&'a Track<Look>>,
        new: &'a Track<Look>,
        progress: Progress,
    ) -> Option<(Transform, &'a Track<Look>)> {
        let Progress {
            time,
            elapsed,
            length,
        } = progress;
        match old {
            Some(old)
                if length > 0
                    && old.since == new.since
                    && new.ended.is_none()
                    && old.parent.or(new.parent).is_none() =>
            {
                let at = old.at + (new.at - old.at).scaled(elapsed, length);
                Some((at, if elapsed < length { old } else { new }))
            }
            _ => self.place_track(old, new, time),
        }
    }

    pub fn place(&self, id: Id, time: HostTime) -> Option<(Transform, &Track<Look>)> {
        self.place_track(self.from.track(id), self.to.track(id)?, time)
    }

    /// Where an entity is at `time`, and the track whose look it has then.
    pub fn place_track<'a>(
        &self,
        old: Option<&'a Track<Look>>,
        new: &'a Track<Look>,
        time: HostTime,
    ) -> Option<(Transform, &'a Track<Look>)> {
        // It stays for the length of its last tick, so that one frame shows where it ended.
        if new.ended.is_some_and(|ended| time >= ended.plus(1).time()) {
            return None;
        }
        let mut leg = self.leg(old, new, time)?;
        if leg.start.parent.is_some() || leg.end.parent.is_some() {
            self.put_on_parents(&mut leg, time);
        }
        Some((leg.transform_at(time), leg.looks_like))
    }

    /// What the positions of a parent's riders count from. It outlasts the parent's removal.
    pub fn anchor(&self, parent: Option<Id>, time: HostTime) -> Transform {
        let Some(parent) = parent else {
            return Transform::ZERO;
        };
        let old = self.from.track(parent);
        let at = match self.to.track(parent) {
            Some(new) => self
                .leg(old, new, time)
                .map_or(new.origin, |leg| leg.transform_at(time)),
            None => old.map_or(Transform::ZERO, |old| old.at),
        };
        // A rider faces its own way.
        Transform {
            heading: Heading(0),
            ..at
        }
    }

    fn put_on_parents(&self, leg: &mut Leg<Look>, time: HostTime) {
        leg.start.at += self.anchor(leg.start.parent, time);
        leg.end.at += self.anchor(leg.end.parent, time);
        if leg.start.parent != leg.end.parent {
            // Getting on or off closes a gap between two pictures, which is no velocity.
            leg.furthest = leg.end.time;
        }
    }

    /// The part of an entity's path that `time` lies on. Nothing, before it has spawned.
    #[inline]
    fn leg<'a>(
        &self,
        old: Option<&'a Track<Look>>,
        new: &'a Track<Look>,
        time: HostTime,
    ) -> Option<Leg<'a, Look>> {
        let unbroken = old.filter(|old| old.since == new.since);
        if unbroken.is_none() && time < new.since.time() {
            // It waits where it was, to teleport.
            let waiting = old.filter(|old| old.ended.is_none())?;
            let here = Point::of(waiting, time);
            return Some(Leg {
                start: here,
                end: here,
                furthest: time,
                looks_like: waiting,
            });
        }
        let start = match unbroken {
            Some(old) => Point::of(old, self.from.tick.time()),
            None => Point {
                at: new.origin,
                ..Point::of(new, new.since.time())
            },
        };
        let end = Point::of(new, new.ended.unwrap_or(self.to.tick).time());
        let furthest = if new.ended.is_some() {
            end.time
        } else {
            self.furthest(end.time)
        };
        let looks_like = match unbroken {
            Some(old) if time < end.time => old,
            _ => new,
        };
        Some(Leg {
            start,
            end,
            furthest,
            looks_like,
        })
    }
}

/// A straight part of an entity's path.
struct Leg<'a, Look> {
    start: Point,
    end: Point,
    /// How long the line may be carried on.
    furthest: HostTime,
    looks_like: &'a Track<Look>,
}

impl<Look> Leg<'_, Look> {
    #[inline]
    fn transform_at(&self, time: HostTime) -> Transform {
        let Self { start, end, .. } = self;
        if start.time >= end.time {
            return end.at;
        }
        let elapsed = time.clamp(start.time, self.furthest) - start.time;
        let length = end.time - start.time;
        start.at + (end.at - start.at).scaled(elapsed.as_micros(), length.as_micros())
    }
}

#[derive(Clone, Copy)]
struct Point {
    time: HostTime,
    at: Transform,
    parent: Option<Id>,
}

impl Point {
    fn of<Look>(track: &Track<Look>, time: HostTime) -> Self {
        Self {
            time,
            at: track.at,
            parent: track.parent,
        }
    }
}
