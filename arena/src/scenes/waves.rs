//! The game itself: waves, revivals, the score, and starting again after a wipe.

use backswing_shared::{Id, Pos, World};
use rand::RngExt;

use crate::bullets::Bullets;
use crate::creatures::Creatures;
use crate::level::px;
use crate::revival::{RECOVERY, Revivals};
use crate::{Arena, Dice, FLOOR, Phase, Scene, Species, Status};

const REST_TICKS: u32 = 120;
const WIPE_TICKS: u32 = 240;
/// Ticks between one creature's arrival and the next.
const ARRIVAL_TICKS: u32 = 14;
/// The rest of a wave waits while this many are in the room.
const MOST_AT_ONCE: usize = 40;
/// Waves grow with the players, up to this many.
const MOST_PLAYERS_COUNTED: usize = 16;
/// Creatures arrive this far in from a wall.
const ENTRANCE_INSET: i32 = px(48);
/// So many entrances are drawn, and the one furthest from the players is used.
const ENTRANCE_TRIES: usize = 4;
/// Any entrance this far from every player is as good as another.
const SAFE_DISTANCE: i32 = px(300);

pub(crate) struct Waves {
    pub creatures: Creatures,
    pub status: Status,
    /// Ticks until the next thing happens in this phase.
    wait: u32,
    to_come: Vec<Species>,
    revivals: Revivals,
    /// What the guests were last told, and who was there to hear it.
    announced: (Status, Vec<Id>),
}

impl Waves {
    pub fn new() -> Self {
        Self {
            creatures: Creatures::default(),
            status: Status {
                wave: 1,
                ..Status::default()
            },
            wait: REST_TICKS,
            to_come: Vec::new(),
            revivals: Revivals::default(),
            announced: Default::default(),
        }
    }

    pub fn tick(&mut self, world: &mut World<Arena>, bullets: &mut Bullets, dice: &mut Dice) {
        let players: Vec<Id> = world.players().map(|(id, _)| id).collect();
        if players.is_empty() {
            return;
        }
        self.creatures.tick(world, bullets, dice);
        self.revivals.tick(world);
        self.wait = self.wait.saturating_sub(1);
        let all_down = world.players().all(|(_, player)| player.is_down());

        match self.status.phase {
            Phase::Wiped if self.wait == 0 => {
                self.creatures.clear(world);
                bullets.clear(world);
                for (_, player) in world.players_mut() {
                    player.respawn(Scene::Waves);
                }
                *self = Self {
                    status: Status {
                        wave: 1,
                        best: self.status.best,
                        ..Status::default()
                    },
                    ..Self::new()
                };
            }
            Phase::Wiped => {}
            _ if all_down => {
                self.status.phase = Phase::Wiped;
                self.wait = WIPE_TICKS;
            }
            Phase::Resting if self.wait == 0 => {
                self.status.phase = Phase::Fighting;
                self.to_come = line_up(self.status.wave, players.len());
            }
            Phase::Fighting if self.to_come.is_empty() && self.creatures.count() == 0 => {
                for (_, player) in world.players_mut() {
                    player.heal(RECOVERY);
                }
                self.status.wave = self.status.wave.saturating_add(1);
                self.status.phase = Phase::Resting;
                self.wait = REST_TICKS;
            }
            Phase::Fighting if self.wait == 0 && self.creatures.count() < MOST_AT_ONCE => {
                if let Some(species) = self.to_come.pop() {
                    let pos = entrance(world, dice);
                    self.creatures.spawn(world, dice, species, pos);
                    self.wait = ARRIVAL_TICKS;
                }
            }
            Phase::Resting | Phase::Fighting | Phase::Delving(_) => {}
        }

        self.status.best = self.status.best.max(self.status.score);
        let news = (self.status, players);
        if self.announced != news {
            world.broadcast(self.status);
            self.announced = news;
        }
    }
}

/// The creatures of a wave, last first. Every third wave brings golems.
fn line_up(wave: u16, players: usize) -> Vec<Species> {
    use Species::*;
    const MIX: [Species; 7] = [Slime, Slime, Mushroom, Slime, Bat, Bat, Mushroom];
    let (wave, players) = (usize::from(wave), players.min(MOST_PLAYERS_COUNTED));
    let golems = if wave % 3 == 0 {
        wave / 3 + players / 4
    } else {
        0
    };
    let mut creatures: Vec<_> = MIX
        .into_iter()
        .cycle()
        .take((2 + wave) * (2 + players) / 2)
        .collect();
    creatures.splice(2..2, vec![Golem; golems]);
    creatures.reverse();
    creatures
}

/// A place along the walls, well away from the players if one can be found.
fn entrance(world: &World<Arena>, dice: &mut Dice) -> Pos {
    let area = FLOOR.grown(-ENTRANCE_INSET);
    let places = (0..ENTRANCE_TRIES).map(|_| {
        let pos = Pos::new(
            dice.random_range(area.min.x..area.max.x),
            dice.random_range(area.min.y..area.max.y),
        );
        match dice.random_range(0..4) {
            0 => Pos::new(area.min.x, pos.y),
            1 => Pos::new(area.max.x, pos.y),
            2 => Pos::new(pos.x, area.min.y),
            _ => Pos::new(pos.x, area.max.y),
        }
    });
    let room_around = |pos: &Pos| {
        world
            .players()
            .map(|(_, player)| player.pos.distance(*pos).min(SAFE_DISTANCE))
            .min()
    };
    places.max_by_key(room_around).unwrap_or(area.min)
}
