//! Where a take is set, and how its entities are drawn: in the arena's art, or as plain shapes.

use std::collections::BTreeMap;

use backswing_arena::draw::{Area, Camera, DrawList, Effects, Frame, Point};
use backswing_arena::{Level, Look, Scene, px};
use backswing_shared::{Entity, Floor, FrameRecord, GameValue, Id, Pos};

use super::Plain;
use super::camera::overlap;
use super::sketch::Projection;

/// One pixel of the arena's art covers two of its world each way.
const UNITS_PER_DOT: i32 = px(2);
/// No body reaches further from its centre, in pixels of the canvas.
const LARGEST_BODY: i32 = 48;

pub(crate) enum Scenery {
    Arena(Room),
    Plain(Plain),
}

/// One screenful of one floor of the arena.
pub(crate) struct Room {
    pub level: Level,
    floor: Floor,
    window: Camera,
}

impl Scenery {
    pub(super) fn projection(&self) -> Projection {
        match self {
            Self::Arena(room) => Projection {
                corner: room.window.to_world(Pos::ZERO),
                units_per_dot: UNITS_PER_DOT,
            },
            Self::Plain(plain) => plain.projection,
        }
    }

    /// The pixel of the canvas that shows a place.
    pub fn point(&self, pos: Pos) -> Point {
        self.projection().point(pos)
    }

    pub fn room(&self) -> Option<&Room> {
        match self {
            Self::Arena(room) => Some(room),
            Self::Plain(_) => None,
        }
    }
}

impl Room {
    /// The part of a floor around `centre`, in a match that began in the level `first`.
    pub fn new(first: &Level, floor: Floor, centre: Pos) -> Self {
        let level = match first.scene {
            Scene::Dungeon(depth) => {
                let depth = depth.saturating_add(floor.0.try_into().unwrap_or(u8::MAX));
                Level::new(Scene::Dungeon(depth), first.seed)
            }
            _ => first.clone(),
        };
        Self {
            window: Camera::following(&level, centre),
            level,
            floor,
        }
    }

    /// Everything in a frame that can be seen in `area` of the canvas, and that the arena has art
    /// for.
    pub fn entities(&self, frame: &FrameRecord, area: Area) -> Vec<Entity<Look>> {
        let window = self.window.area();
        let area = Area::new(window.x + area.x, window.y + area.y, area.w, area.h);
        let entity = |id, floor, pos, look: &Option<GameValue>| {
            let Point { x, y } = Point::of(pos);
            if floor != self.floor || !overlap(Area::new(x, y, 0, 0).grown(LARGEST_BODY), area) {
                return None;
            }
            Some(Entity::new(id, pos, look.as_ref()?.read()?))
        };
        let mut entities = Vec::new();
        for drawn in &frame.drawn {
            if let Some(entity) = entity(drawn.id, drawn.floor, drawn.pos, &drawn.look) {
                entities.push(entity.with_heading(drawn.heading).with_height(drawn.height));
            }
        }
        if let Some((id, pos)) = frame.me_id.zip(frame.me)
            && let Some(me) = entity(id, frame.floor, pos, &frame.me_look)
        {
            entities.push(me.with_height(frame.me_height));
        }
        entities
    }

    /// The room with `entities` in it, as the game draws it.
    pub fn draw(
        &self,
        entities: &[Entity<Look>],
        names: &BTreeMap<Id, String>,
        effects: &Effects,
    ) -> DrawList {
        let frame = Frame {
            level: &self.level,
            entities,
            me: None,
            names,
            status: None,
            effects,
        };
        let mut list = DrawList::default();
        list.in_world(self.window, |list| frame.draw_world(list, self.window));
        list
    }
}
