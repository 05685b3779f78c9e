//! Reading some seconds of each end's frames, and setting them on one clock and one canvas.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Context;
use backswing_shared::{Floor, FrameRecord, HitRecord, HostTime, LogError, Pos, SeenRecord, Span};

use super::OpenedRun;
use super::guest::Guest;
use crate::picture::{Plain, Room, Scenery};
use crate::take::{Screen, Take, between, drawn_at};

/// Frames are found by the moment that they show, and a guest draws up to this long after it.
pub const OLDEST_VIEW: Span = Span::ms(1500);

impl OpenedRun {
    /// From `guest`'s side. The picture holds all of `action`, or with none all that the guest
    /// drew.
    pub(super) fn take(
        &self,
        guest: &Guest,
        start: HostTime,
        length: Span,
        action: &[Pos],
    ) -> anyhow::Result<Take> {
        let views = start - OLDEST_VIEW..start + length + Span::TICK;
        let own = self.screen(guest, views.clone(), None)?;
        let shown = between(&own.frames, start, start + length);
        let middle = shown.get(shown.len() / 2).or(own.frames.first());
        let middle =
            middle.with_context(|| format!("{:?} drew no frames at that time", guest.name))?;
        let centre = action.first().copied().or(middle.me).unwrap_or_default();
        let focus = (middle.floor, centre);
        // A match that has ended has nothing more to show.
        let length = match own.frames.last() {
            Some(last) if guest.reel.last_view < views.end => {
                length.min(drawn_at(last) - start).max(Span::TICK)
            }
            _ => length,
        };

        let mut screens = vec![own];
        if let Some(witness) = self.witness(guest, &views, start) {
            screens.push(Screen {
                attacks: Vec::new(),
                threats: Vec::new(),
                ..self.screen(witness, views.clone(), Some(focus))?
            });
        }
        let host = match &self.host {
            Some(reel) => reel.frames(&*self.files, views.clone(), Some(focus))?,
            None => Vec::new(),
        };
        let scenery = match &self.level {
            Some(level) => Scenery::Arena(Room::new(level, focus.0, centre)),
            None => Scenery::Plain(self.plain(&screens, &host, focus.0, action)),
        };
        let is_ours = |record: &&HitRecord| {
            record.player == guest.id && (start..views.end).contains(&record.host_time)
        };
        Ok(Take {
            scenery,
            names: self.names.clone(),
            start,
            length,
            screens,
            host,
            decisions: self.decisions.iter().filter(is_ours).cloned().collect(),
            tags: Vec::new(),
            pointer: None,
            packets: Vec::new(),
            steps: Vec::new(),
        })
    }

    /// Another guest who was there: for choice, the one that `guest` attacked.
    fn witness(&self, guest: &Guest, views: &Range<HostTime>, start: HostTime) -> Option<&Guest> {
        let was_there = |other: &&Guest| {
            other.id != guest.id
                && other.reel.first.view < views.end
                && other.reel.last_view > start
        };
        let was_attacked = |other: &&Guest| {
            let mut attacks = guest.attacks.iter();
            attacks.any(|seen| seen.target == Some(other.id) && views.contains(&seen.view))
        };
        let mut others = self.guests.iter().filter(was_there);
        others.clone().find(was_attacked).or_else(|| others.next())
    }

    fn screen(
        &self,
        guest: &Guest,
        views: Range<HostTime>,
        focus: Option<(Floor, Pos)>,
    ) -> Result<Screen, LogError> {
        let mut frames = guest.reel.frames(&*self.files, views.clone(), focus)?;
        if !guest.is_simulated {
            self.set_to_host_clock(guest, &mut frames);
        }
        let within = |all: &[SeenRecord]| {
            let within = all.iter().filter(|seen| views.contains(&seen.view));
            within.cloned().collect()
        };
        Ok(Screen {
            title: format!("{}'s screen", guest.name),
            id: guest.id,
            frames,
            attacks: within(&guest.attacks),
            threats: within(&guest.threats),
        })
    }

    fn plain(
        &self,
        screens: &[Screen],
        host: &[FrameRecord],
        floor: Floor,
        action: &[Pos],
    ) -> Plain {
        let mut places = action.to_vec();
        for frame in screens[0]
            .frames
            .iter()
            .filter(|frame| frame.floor == floor)
        {
            places.extend(frame.me);
            if action.is_empty() {
                let on_floor = frame.drawn.iter().filter(|drawn| drawn.floor == floor);
                places.extend(on_floor.map(|drawn| drawn.pos));
            }
        }
        let mut kinds = BTreeSet::new();
        for frame in screens.iter().flat_map(|screen| &screen.frames).chain(host) {
            let things = frame
                .drawn
                .iter()
                .filter(|drawn| !self.names.contains_key(&drawn.id));
            kinds.extend(things.map(|drawn| &*drawn.kind));
        }
        Plain::new(&places, floor, kinds)
    }

    /// A frame is drawn one buffer and one trip after the moment that it shows. The trip is taken
    /// as half of what the buffer leaves unexplained in the guest's freshest verdict.
    fn set_to_host_clock(&self, guest: &Guest, frames: &mut [FrameRecord]) {
        let Some(middle) = frames.get(frames.len() / 2) else {
            return;
        };
        let own = self
            .decisions
            .iter()
            .filter(|record| record.player == guest.id);
        let freshest = own
            .map(|record| record.host_time - record.view)
            .min()
            .unwrap_or_default();
        let trip = (freshest - middle.buffer).clamp(Span::ZERO, OLDEST_VIEW) / 2;
        let shift = middle.view + middle.buffer + trip - drawn_at(middle);
        for frame in frames {
            frame.at += shift;
        }
    }
}
