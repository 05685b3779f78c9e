//! The small scenes, each for one question: the dummy, the post, the dodge and the duel.

use backswing_shared::{Id, Pos, Span, Tick, World};

use crate::bullets::Bullets;
use crate::level::px;
use crate::{Angle, Arena, BulletKind, Look, Mood, Scene, Species};

/// Where the post stands, and the middle of the dummy's patrol.
const DUMMY_HOME: Pos = Pos::px(640, 360);
/// How far up and down from there the dummy goes.
const PATROL: i32 = px(200);

pub(crate) const DODGE_ROW: i32 = 360;
/// Where the dodge's bolt starts.
pub const DODGE_MUZZLE: Pos = Pos::px(1100, DODGE_ROW);
/// The dodge repeats after 2.8 s.
pub const DODGE_ROUND_TICKS: u32 = 168;
/// The bolt leaves 0.65 s into each round.
pub const DODGE_LAUNCH_TICKS: u32 = 39;

const DUEL_RESPAWN: Span = Span::ms(2000);

pub(crate) struct Dummy {
    id: Id,
    /// Units a tick, down the screen.
    speed: i32,
}

impl Dummy {
    pub fn spawn(world: &mut World<Arena>, patrols: bool) -> Self {
        let id = world
            .spawn(DUMMY_HOME, Look::Creature { species: Species::Dummy, mood: Mood::Roaming, health: 1 });
        Self { id, speed: if patrols { Species::Dummy.speed() } else { 0 } }
    }

    pub fn tick(&mut self, world: &mut World<Arena>) {
        let Some(dummy) = world.entity_mut(self.id) else { return };
        dummy.pos.y += self.speed;
        if (dummy.pos.y - DUMMY_HOME.y).abs() >= PATROL {
            self.speed = -self.speed;
        }
    }
}

/// The rounds count from the first player's arrival.
#[derive(Default)]
pub(crate) struct Dodge {
    started: Option<Tick>,
}

impl Dodge {
    pub fn tick(&mut self, world: &mut World<Arena>, bullets: &mut Bullets) {
        let now = world.tick();
        self.started = world.players().next().map(|_| self.started.unwrap_or(now));
        if self.started.is_some_and(|started| now.since(started) % DODGE_ROUND_TICKS == DODGE_LAUNCH_TICKS) {
            bullets.fire(world, BulletKind::Bolt, DODGE_MUZZLE, Angle::LEFT);
        }
    }
}

pub(crate) fn tick_duel(world: &mut World<Arena>) {
    let now = world.tick().time();
    for (_, player) in world.players_mut() {
        if player.down_since.is_some_and(|since| now - since >= DUEL_RESPAWN) {
            player.respawn(Scene::Duel);
        }
    }
}
