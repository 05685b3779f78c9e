//! A few seconds of a match, as each end recorded them.

use std::collections::BTreeMap;

use backswing_arena::draw::Camera;
use backswing_arena::{Level, Look, Scene, px};
use backswing_netem::PacketFate;
use backswing_shared::{
    Entity, Floor, FrameRecord, GameValue, HitRecord, HostTime, Id, Pos, SeenRecord, Span,
};
use backswing_sim::StepTimes;

/// A creature drawn further than this from where it was is a wrong guess.
const NOTICEABLE: i32 = px(2);

/// All times in it are on the host's clock. Its records may reach beyond the part that is shown.
pub(crate) struct Take {
    pub level: Level,
    pub names: BTreeMap<Id, String>,
    pub start: HostTime,
    pub length: Span,
    /// The guest whose story this is, and then another if there is one.
    pub screens: Vec<Screen>,
    pub host: Vec<FrameRecord>,
    /// The verdicts that belong to the story.
    pub decisions: Vec<HitRecord>,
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

impl Take {
    /// The guest whose story this is.
    pub fn you(&self) -> &Screen {
        &self.screens[0]
    }

    /// The floor that the panes show, its level and the part of it. They stand still, on the place
    /// where the guest whose story this is was halfway through.
    pub fn setting(&self) -> (Floor, Level, Camera) {
        let frames = self
            .screens
            .first()
            .map_or(&[][..], |you| self.shown(&you.frames));
        let Some(middle) = frames.get(frames.len() / 2) else {
            return (Floor::FIRST, self.level.clone(), Camera::default());
        };
        let level = match self.level.scene {
            Scene::Dungeon(first) => {
                let depth = first.saturating_add(middle.floor.0.try_into().unwrap_or(u8::MAX));
                Level::new(Scene::Dungeon(depth), self.level.seed)
            }
            _ => self.level.clone(),
        };
        let camera = Camera::following(&level, middle.me.unwrap_or_default());
        (middle.floor, level, camera)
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
        let before = |moment| frames.partition_point(|frame| drawn_at(frame) <= moment);
        let first = before(self.start).saturating_sub(1);
        frames
            .get(first..before(self.start + self.length))
            .unwrap_or_default()
    }

    /// Where the host had an entity at a moment.
    pub fn truth(&self, id: Id, moment: HostTime) -> Option<Pos> {
        let next = self.host.partition_point(|frame| frame.view <= moment);
        let (before, after) = (self.host.get(next.checked_sub(1)?)?, self.host.get(next)?);
        let (from, to) = (place(before, id)?, place(after, id)?);
        let [part, whole] = [moment, after.view].map(|end| (end - before.view).as_micros());
        Some(from + (to - from).scaled(part, whole))
    }

    /// Each creature in a guest's frame that was guessed wrongly: where it is drawn, and where it was.
    pub fn wrong_guesses<'a>(
        &'a self,
        frame: &'a FrameRecord,
    ) -> impl Iterator<Item = (Pos, Pos)> + 'a {
        frame
            .drawn
            .iter()
            .filter(|drawn| frame.me.is_some() && drawn.kind == "creature")
            .filter_map(|drawn| Some((drawn.pos, self.truth(drawn.id, frame.view)?)))
            .filter(|(drawn, truth)| drawn.distance(*truth) > NOTICEABLE)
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
}

pub(crate) fn drawn_at(frame: &FrameRecord) -> HostTime {
    HostTime::START + frame.at
}

/// Whether a frame was drawn past the newest snapshot.
pub(crate) fn is_guessed(frame: &FrameRecord) -> bool {
    frame.view > frame.newest
}

pub(crate) fn place(frame: &FrameRecord, id: Id) -> Option<Pos> {
    if frame.me_id == Some(id) && frame.me.is_some() {
        return frame.me;
    }
    let drawn = frame.drawn.iter().find(|drawn| drawn.id == id)?;
    Some(drawn.pos)
}

/// Everything on one floor of a frame that the arena has art for.
pub(crate) fn entities(frame: &FrameRecord, floor: Floor) -> Vec<Entity<Look>> {
    let entity =
        |id, pos, look: &Option<GameValue>| Some(Entity::new(id, pos, look.as_ref()?.read()?));
    let mut entities = Vec::new();
    for drawn in frame.drawn.iter().filter(|drawn| drawn.floor == floor) {
        let entity = entity(drawn.id, drawn.pos, &drawn.look);
        entities.extend(
            entity.map(|entity| entity.with_heading(drawn.heading).with_height(drawn.height)),
        );
    }
    if let (Some(id), Some(pos)) = (frame.me_id, frame.me.filter(|_| frame.floor == floor)) {
        entities.extend(entity(id, pos, &frame.me_look).map(|me| me.with_height(frame.me_height)));
    }
    entities
}
