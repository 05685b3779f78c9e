//! What the page shows while a visitor performs a dodge.
//!
//! The run can't be made until the moves are known. So the page plays your screen without you in
//! it, and slides your figure over that as the keys say. It judges nothing.

use backswing_arena::draw::{Area, Effects, dots};
use backswing_arena::{DODGE_ROUND_TICKS, FLOOR, Look, PLAYER_RADIUS, Pose, WALK_SPEED};
use backswing_shared::{Entity, Span};
use serde::Serialize;

use crate::picture::Marks;
use crate::take::Take;

/// Its lengths are in pixels of the canvas.
#[derive(Serialize)]
pub(crate) struct Rehearsal {
    steps: Vec<Layers>,
    stride: i32,
    /// How far up and down the walls let the figure go.
    reach: [i32; 2],
}

/// The marks of one step.
#[derive(Serialize)]
struct Layers {
    room: Vec<usize>,
    standing: Vec<usize>,
    walking: Vec<usize>,
}

impl Rehearsal {
    pub fn of(take: &Take, marks: &mut Marks) -> Option<Self> {
        let (screen, room) = (take.you(), take.scenery.room()?);
        let you = room
            .entities(screen.showing(take.start)?, Area::CANVAS)
            .into_iter()
            .find(|entity| entity.id == screen.id)?;
        let Look::Player {
            tint,
            facing,
            health,
            ..
        } = you.look
        else {
            return None;
        };
        let posed = |pose| {
            Entity::new(
                you.id,
                you.pos,
                Look::Player {
                    tint,
                    facing,
                    pose,
                    health,
                },
            )
        };

        let mut effects = Effects::default();
        let mut frames = screen
            .frames
            .iter()
            .filter(|frame| frame.view >= take.start);
        let layers = |step| {
            let mut others = frames
                .next()
                .map(|frame| room.entities(frame, Area::CANVAS))
                .unwrap_or_default();
            others.retain(|entity| entity.id != you.id);
            effects.advance(Span::ticks(step).to_duration(), &others);
            // The room is drawn first, so what follows it is the figure.
            let draw = |entities: &[_]| room.draw(entities, &take.names, &effects);
            let empty = draw(&[]).marks().len();
            let [standing, walking] = [Pose::Standing, Pose::Walking]
                .map(|pose| marks.number(&draw(&[posed(pose)]).marks()[empty..], Area::CANVAS));
            Layers {
                room: marks.number(draw(&others).marks(), Area::CANVAS),
                standing,
                walking,
            }
        };
        let floor = FLOOR.grown(-PLAYER_RADIUS);
        Some(Self {
            steps: (0..DODGE_ROUND_TICKS).map(layers).collect(),
            stride: dots(WALK_SPEED),
            reach: [floor.min.y, floor.max.y].map(|edge| dots(edge - you.pos.y)),
        })
    }
}
