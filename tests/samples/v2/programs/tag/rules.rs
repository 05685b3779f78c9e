//! The rules. Nothing here knows whether it runs in a browser.

use backswing_shared::{Decision, Entity, Game, Id, Pos, Shape, Target, UNITS_PER_PX, View, World};
use serde::{Deserialize, Serialize};

const FIELD: Pos = Pos::px(640, 360);
/// In pixels a step.
const SPEED: i32 = 3;
const REACH: i32 = 40 * UNITS_PER_PX;

pub struct Tag;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Keys {
    /// Each is -1, 0 or 1.
    pub right: i8,
    pub down: i8,
    pub tag: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Runner {
    pos: Pos,
    tags: u32,
}

impl Game for Tag {
    const NAME: &str = "web-tag/1";
    type Level = ();
    type Input = Keys;
    type Player = Runner;
    /// How many tags a runner has landed.
    type Look = u32;
    type Event = ();
    type Message = ();

    fn step(_: &(), runner: &mut Runner, keys: &Keys) {
        // A cheat could send any number, so only its sign counts.
        let [right, down] = [keys.right, keys.down].map(|way| SPEED * i32::from(way.signum()));
        let pos = runner.pos + Pos::px(right, down);
        runner.pos = Pos::new(pos.x.clamp(0, FIELD.x), pos.y.clamp(0, FIELD.y));
    }

    fn show(id: Id, runner: &Runner) -> Entity<u32> {
        Entity::new(id, runner.pos, runner.tags)
    }

    fn judge(_: &(), runner: &Runner, keys: &Keys, view: &View<u32>) -> Vec<Decision> {
        if !keys.tag {
            return Vec::new();
        }
        let others = view
            .entities()
            .map(|other| Target::new(other.id, other.pos, 0));
        let reach = Shape::Circle { reach: REACH };
        vec![Decision::nearest("tag", runner.pos, reach, others, &[])]
    }

    fn level(&self) {}

    fn join(&mut self, world: &mut World<Self>, _: Id) -> Runner {
        let place = world.players().count() as i32 % 10;
        Runner {
            pos: Pos::px(200 + 30 * place, 180),
            tags: 0,
        }
    }

    fn apply(&mut self, world: &mut World<Self>, tagger: Id, decision: &Decision) {
        if decision.hit().is_some()
            && let Some(runner) = world.player_mut(tagger)
        {
            runner.tags += 1;
        }
    }
}
