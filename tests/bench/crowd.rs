//! A world that is all in sight and mostly at rest.

use std::time::Duration;

use backswing_arena::{Arena, FLOOR, Input, Level, Look, Player, Scene};
use backswing_guest::Frame;
use backswing_shared::{Entity, Game, Id, Pos, Tick, World};
use backswing_sim::{Sim, SimError, SimGuest, SimSummary};

const ENTITIES: i32 = 3000;
const MOVING: u16 = 40;

/// A swarm, moved by the arena's own code, among creatures that stand still.
struct Crowd {
    arena: Arena,
    swarm: World<Arena>,
    moving: Vec<Id>,
}

impl Game for Crowd {
    const NAME: &'static str = "crowd/1";
    type Level = Level;
    type Input = Input;
    type Player = Player;
    type Look = Look;
    type Event = ();
    type Message = ();

    fn show(id: Id, player: &Player) -> Entity<Look> {
        Arena::show(id, player)
    }

    fn level(&self) -> Level {
        self.arena.level()
    }

    fn join(&mut self, _: &mut World<Self>, id: Id) -> Player {
        self.arena.join(&mut self.swarm, id)
    }

    fn tick(&mut self, world: &mut World<Self>) {
        self.arena.tick(&mut self.swarm);
        if world.tick() == Tick(1) {
            for mover in self.swarm.entities() {
                self.moving.push(world.spawn(mover.pos, mover.look));
                for _ in 1..ENTITIES / i32::from(MOVING) {
                    let nth = world.entities().count() as i32;
                    world.spawn(
                        FLOOR.min + Pos::px(nth * 37 % 1200, nth * 91 % 600),
                        mover.look,
                    );
                }
            }
        }
        for (&id, mover) in self.moving.iter().zip(self.swarm.entities()) {
            if let Some(entity) = world.entity_mut(id) {
                entity.pos = mover.pos;
            }
        }
    }
}

/// One guest's figures among 3,000 entities, of which 40 move. They include its first snapshot.
pub fn play(seconds: u64) -> Result<SimSummary, SimError> {
    let arena = Arena::new(Scene::Swarm(MOVING), 1);
    let crowd = Crowd {
        swarm: World::new(arena.level()),
        arena,
        moving: Vec::new(),
    };
    let watcher = SimGuest::new(|_: &Frame<Crowd>| Input::default());
    let sim = Sim::new(crowd).duration(Duration::from_secs(seconds));
    Ok(sim.guest(watcher).run()?.guests.remove(0).summary)
}
