//! A few seconds of a match, as each end recorded them.

use std::collections::BTreeMap;

use backswing_arena::px;
use backswing_netem::{Direction, PacketFate};
use backswing_shared::internal::interpolation::MAX_EXTRAPOLATION;
use backswing_shared::{FrameRecord, HitRecord, HostTime, Id, Pos, SeenRecord, Span};
use backswing_sim::StepTimes;
use backswing_sim::internal::sighting_of_threat;

use crate::findings::{Place, Tone};
use crate::picture::{Camera, Scenery};

/// A creature drawn further than this from where it was is a wrong guess.
const NOTICEABLE: i32 = px(2);
/// Timers fire on whole milliseconds, so a view that keeps right up with the snapshots passes the
/// newest by this much in every other frame. That is rounding, and not a guess.
const ROUNDING: Span = Span::ms(2);

/// All times in it are on the host's clock. Its records may reach beyond the part that is shown.
pub(crate) struct Take {
    pub scenery: Scenery,
    pub names: BTreeMap<Id, String>,
    pub start: HostTime,
    pub length: Span,
    /// The guest whose story this is, and then another if there is one.
    pub screens: Vec<Screen>,
    pub host: Vec<FrameRecord>,
    /// The verdicts that belong to the story.
    pub decisions: Vec<HitRecord>,
    pub tags: Vec<Tag>,
    pub pointer: Option<Pointer>,
    /// The first guest's packets and steps. A run folder has neither.
    pub packets: Vec<(HostTime, PacketFate)>,
    pub steps: Vec<StepTimes>,
}

/// What one guest drew.
pub(crate) struct Screen {
    pub title: String,
    pub id: Id,
    pub frames: Vec<FrameRecord>,
    pub attacks: Vec<SeenRecord>,
    pub threats: Vec<SeenRecord>,
}

/// A few words that a pane shows from some moment on, as it would a verdict.
pub(crate) struct Tag {
    pub place: Place,
    pub at: HostTime,
    pub text: String,
    pub tone: Tone,
}

/// A spot that a pane rings and names from some moment on.
pub(crate) struct Pointer {
    pub place: Place,
    pub at: HostTime,
    pub spot: Pos,
    pub text: &'static str,
}

/// Where a creature is drawn, and where it was at the moment shown.
pub(crate) struct WrongGuess {
    pub drawn: Pos,
    pub truth: Pos,
}

impl WrongGuess {
    pub fn error(&self) -> i32 {
        self.drawn.distance(self.truth)
    }
}

impl Take {
    /// The guest whose story this is.
    pub fn you(&self) -> &Screen {
        &self.screens[0]
    }

    pub fn name(&self, player: Id) -> &str {
        self.names.get(&player).map_or("", String::as_str)
    }

    /// A moment, as the replay counts time.
    pub fn time(&self, moment: HostTime) -> Span {
        moment - self.start
    }

    pub fn holds(&self, moment: HostTime) -> bool {
        (self.start..=self.start + self.length).contains(&moment)
    }

    /// Those of `frames` that the replay shows.
    pub fn shown<'a>(&self, frames: &'a [FrameRecord]) -> &'a [FrameRecord] {
        between(frames, self.start, self.start + self.length)
    }

    /// A clause on why the first guest's screen missed something, if its picture froze.
    pub fn why_unshown(&self) -> &'static str {
        if self.shown(&self.you().frames).iter().any(is_frozen) {
            ", because the host's snapshots had stopped coming"
        } else {
            ""
        }
    }

    /// The first guest's packets that left in one direction between two moments.
    pub fn flights(
        &self,
        direction: Direction,
        from: HostTime,
        until: HostTime,
    ) -> impl Iterator<Item = &PacketFate> {
        let in_time = self
            .packets
            .iter()
            .filter(move |(sent, _)| (from..until).contains(sent));
        in_time
            .map(|(_, fate)| fate)
            .filter(move |fate| fate.packet.direction == direction)
    }

    /// Where the host had an entity at a moment.
    pub fn truth(&self, id: Id, moment: HostTime) -> Option<Pos> {
        let next = self.host.partition_point(|frame| frame.view <= moment);
        let (before, after) = (self.host.get(next.checked_sub(1)?)?, self.host.get(next)?);
        let (from, to) = (place(before, id)?, place(after, id)?);
        let [part, whole] = [moment, after.view].map(|end| (end - before.view).as_micros());
        Some(from + (to - from).scaled(part, whole))
    }

    /// The creatures that a guest's frame has in the wrong place, among those that every pane
    /// shows.
    pub fn wrong_guesses(&self, frame: &FrameRecord, camera: Camera) -> Vec<WrongGuess> {
        let mut guesses = Vec::new();
        for drawn in frame.drawn.iter().filter(|_| frame.me.is_some()) {
            if drawn.kind == "creature"
                && camera.is_in_action(self.scenery.point(drawn.pos))
                && let Some(truth) = self.truth(drawn.id, frame.view)
                && drawn.pos.distance(truth) > NOTICEABLE
            {
                let drawn = drawn.pos;
                guesses.push(WrongGuess { drawn, truth });
            }
        }
        guesses
    }
}

impl Screen {
    /// The first frame to show `view`.
    pub fn showing(&self, view: HostTime) -> Option<&FrameRecord> {
        let frame = self
            .frames
            .get(self.frames.partition_point(|frame| frame.view < view))?;
        (self.frames[0].view <= view).then_some(frame)
    }

    /// This guest's own record of what the host decided.
    pub fn sighting(&self, record: &HitRecord) -> Option<&SeenRecord> {
        sighting(record, &self.attacks, &self.threats)
    }
}

/// A guest's record of a decision, from among its attacks in the order of their steps, and its
/// threats in the order of their targets.
pub(crate) fn sighting<'a>(
    record: &HitRecord,
    attacks: &'a [SeenRecord],
    threats: &'a [SeenRecord],
) -> Option<&'a SeenRecord> {
    let decision = &record.decision;
    if record.threat {
        let first = threats.partition_point(|seen| seen.target < decision.target);
        let end = threats.partition_point(|seen| seen.target <= decision.target);
        return sighting_of_threat(record, threats.get(first..end)?);
    }
    // One step can make several attacks, as a cleave does.
    let first = attacks.partition_point(|seen| seen.step < record.step);
    let of_step = attacks[first..].iter();
    of_step
        .take_while(|seen| seen.step == record.step)
        .filter(|seen| seen.kind == decision.kind)
        .min_by_key(|seen| seen.target != decision.target)
}

/// The frames that are on a screen from `start` to `end`.
pub(crate) fn between(frames: &[FrameRecord], start: HostTime, end: HostTime) -> &[FrameRecord] {
    let before = |moment| frames.partition_point(|frame| drawn_at(frame) <= moment);
    let first = before(start).saturating_sub(1);
    frames.get(first..before(end)).unwrap_or_default()
}

pub(crate) fn drawn_at(frame: &FrameRecord) -> HostTime {
    HostTime::START + frame.at
}

/// How far in the past a frame's world is. A frozen one ages, though its view moves on.
pub(crate) fn age(frame: &FrameRecord) -> Span {
    drawn_at(frame) - frame.view.min(frame.newest + MAX_EXTRAPOLATION)
}

/// Whether a frame was drawn past the newest snapshot.
pub(crate) fn is_guessed(frame: &FrameRecord) -> bool {
    frame.view > frame.newest + ROUNDING
}

/// Whether it is so far past that everything in it has stopped.
pub(crate) fn is_frozen(frame: &FrameRecord) -> bool {
    frame.view > frame.newest + MAX_EXTRAPOLATION
}

pub(crate) fn place(frame: &FrameRecord, id: Id) -> Option<Pos> {
    if frame.me_id == Some(id) && frame.me.is_some() {
        return frame.me;
    }
    let drawn = frame.drawn.iter().find(|drawn| drawn.id == id)?;
    Some(drawn.pos)
}
