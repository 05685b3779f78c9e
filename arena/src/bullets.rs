//! Bullets in flight, on the host.

use std::collections::BTreeMap;

use backswing_shared::{Floor, Id, Pos, Tick, World};

use crate::event::announce;
use crate::{Angle, Arena, BulletKind, Event, Level, Look};

/// A bullet is remembered for longer than any view can lag, because players still see it.
const REMEMBERED_TICKS: u32 = 120;

#[derive(Default)]
pub(crate) struct Bullets {
    all: BTreeMap<Id, Bullet>,
}

struct Bullet {
    kind: BulletKind,
    heading: Angle,
    muzzle: Pos,
    age: i32,
    ended: Option<Tick>,
    /// It has hit a player, so it can't hit another.
    spent: bool,
}

impl Bullets {
    pub fn fire(
        &mut self,
        world: &mut World<Arena>,
        kind: BulletKind,
        muzzle: Pos,
        heading: Angle,
    ) {
        self.fire_on(world, Floor::FIRST, kind, muzzle, heading);
    }

    pub fn fire_on(
        &mut self,
        world: &mut World<Arena>,
        floor: Floor,
        kind: BulletKind,
        muzzle: Pos,
        heading: Angle,
    ) {
        let id = world.spawn_on(floor, muzzle, Look::Bullet { kind, heading });
        self.all.insert(
            id,
            Bullet {
                kind,
                heading,
                muzzle,
                age: 0,
                ended: None,
                spent: false,
            },
        );
    }

    pub fn tick(&mut self, world: &mut World<Arena>) {
        let level = world.level().clone();
        self.tick_among(world, |_| Some(&level));
    }

    /// `walls_of` gives what stops bullets on each floor.
    pub fn tick_among<'a>(
        &mut self,
        world: &mut World<Arena>,
        walls_of: impl Fn(Floor) -> Option<&'a Level>,
    ) {
        let now = world.tick();
        self.all.retain(|_, bullet| {
            bullet
                .ended
                .is_none_or(|ended| now.since(ended) < REMEMBERED_TICKS)
        });
        for (&id, bullet) in &mut self.all {
            let Some(entity) = world.entity_mut(id) else {
                continue;
            };
            let Some(level) = walls_of(entity.floor) else {
                continue;
            };
            bullet.age += 1;
            // From the muzzle, not from the last tick, so that rounding doesn't bend the path.
            let next = bullet.muzzle + bullet.heading.way(bullet.age * bullet.kind.speed());
            let stop = level.stop(entity.pos, next);
            entity.pos = stop.unwrap_or(next);
            if stop.is_some() || bullet.age >= lifetime(bullet.kind) {
                bullet.end(world, id);
            }
        }
    }

    /// Whether this is a bullet that has yet to hit anyone. It may have met a wall by the host's
    /// present and still count, because the player met it before that.
    pub fn is_live(&self, id: Id) -> bool {
        self.all.get(&id).is_some_and(|bullet| !bullet.spent)
    }

    /// Uses a bullet up on a player.
    pub fn spend(&mut self, world: &mut World<Arena>, id: Id) {
        if let Some(bullet) = self.all.get_mut(&id)
            && bullet.kind != BulletKind::Bolt
        {
            bullet.spent = true;
            bullet.end(world, id);
        }
    }

    pub fn clear(&mut self, world: &mut World<Arena>) {
        for id in std::mem::take(&mut self.all).into_keys() {
            world.remove(id);
        }
    }
}

impl Bullet {
    fn end(&mut self, world: &mut World<Arena>, id: Id) {
        if let Some((floor, pos)) = world.entity(id).map(|entity| (entity.floor, entity.pos)) {
            self.ended = Some(world.tick());
            announce(
                world,
                floor,
                pos,
                Event::Burst {
                    id: Some(id),
                    kind: self.kind,
                    pos,
                },
            );
            world.remove(id);
        }
    }
}

/// In ticks.
fn lifetime(kind: BulletKind) -> i32 {
    match kind {
        BulletKind::Bite => 14,
        BulletKind::Shard => 70,
        BulletKind::Spit => 80,
        BulletKind::Spore | BulletKind::Bolt => 600,
    }
}
