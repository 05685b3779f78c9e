//! A tiny game of many floors, with a sight and a fog, in which a test can do anything to the world.

use backswing_guest::Frame;
use backswing_shared::{
    Decision, Effect, Entity, Floor, Game, Heading, Id, Judged, Moment, PendingHit, Pos, Rect,
    Shape, Sight, StepContext, Target, View, Viewer, World,
};
use backswing_sim::{Sim, SimGuest};
use serde::{Deserialize, Serialize};

use crate::fight::{link, secs};

/// Everything this far down, or further, is in the fog.
pub const FOG: i32 = Pos::px(0, 50).y;

pub struct Tower {
    each_tick: EachTick,
    /// In pixels, each way.
    pub sight: Option<i32>,
    /// In pixels.
    pub margin: Option<i32>,
    /// Whether a sight takes in the same region of the floors above and below.
    pub sees_next_floors: bool,
    pub has_fog: bool,
}

type EachTick = Box<dyn FnMut(&mut World<Tower>) + Send>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Storey {
    /// Units a step, which tells a test which level a step was played in.
    pub stride: i32,
    pub ballast: Vec<u8>,
}

pub fn storey(stride: i32, bytes: usize) -> Storey {
    Storey {
        stride,
        ballast: vec![7; bytes],
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Keys {
    pub run: i8,
    /// How many floors to go up.
    pub climb: i8,
    pub jump: bool,
    pub grab: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Climber {
    pub pos: Pos,
    pub floor: Floor,
    pub teleports: u8,
    pub height: i32,
    pub rise: i32,
    /// The sum of the strides of the levels in which it was stung.
    pub stings: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Thing {
    Climber,
    Post,
    /// Nobody passes it, going right.
    Gate,
    /// A grab removes it.
    Coin,
    Wasp,
    /// It goes first on a narrow link, however far away it is.
    Beacon,
}

impl Game for Tower {
    const NAME: &'static str = "tower/1";
    type Level = Storey;
    type Input = Keys;
    type Player = Climber;
    type Look = Thing;
    type Event = Pos;
    type Message = ();

    fn step_in_view(context: &StepContext<Self>, climber: &mut Climber, keys: &Keys) {
        let was_at = climber.pos.x;
        climber.pos.x += i32::from(keys.run) * context.level.stride;
        for gate in context.view.entities_where(|look| *look == Thing::Gate) {
            if was_at <= gate.pos.x {
                climber.pos.x = climber.pos.x.min(gate.pos.x);
            }
        }
        if keys.jump && climber.height == 0 {
            climber.rise = 60;
        }
        climber.height = (climber.height + climber.rise).max(0);
        climber.rise = if climber.height > 0 {
            climber.rise - 2
        } else {
            0
        };
        climber.floor.0 = climber.floor.0.saturating_add_signed(keys.climb.into());
    }

    fn show(id: Id, climber: &Climber) -> Entity<Thing> {
        Entity::new(id, climber.pos, Thing::Climber)
            .on_floor(climber.floor)
            .with_teleports(climber.teleports)
            .with_height(climber.height)
            .with_heading(Heading(0).turned(climber.pos.x * 16))
    }

    fn judge(_: &Storey, climber: &Climber, keys: &Keys, view: &View<Thing>) -> Vec<Decision> {
        if !keys.grab {
            return Vec::new();
        }
        let others = view.entities().map(|it| Target::new(it.id, it.pos, 0));
        let reach = Shape::Circle { reach: 1200 };
        vec![Decision::nearest("grab", climber.pos, reach, others, &[])]
    }

    fn judge_threats(_: &Storey, before: Moment<Self>, after: Moment<Self>) -> Vec<Decision> {
        let touches = |wasp: Pos, climber: &Climber| wasp.distance(climber.pos) <= 80;
        let wasps = after
            .view
            .moves_since(before.view, |look| *look == Thing::Wasp);
        let stinging = wasps.filter(|wasp| {
            touches(wasp.entity.pos, after.player)
                && (wasp.is_new || !touches(wasp.from, before.player))
        });
        let sting = |wasp: Entity<&Thing>| {
            let wasp = Target::new(wasp.id, wasp.pos, 0);
            Decision::nearest(
                "sting",
                after.player.pos,
                Shape::Circle { reach: 90 },
                [wasp],
                &[],
            )
        };
        stinging.map(|wasp| sting(wasp.entity)).collect()
    }

    fn react(judged: &Judged<Self>, climber: &mut Climber) {
        if judged.threat {
            climber.stings += judged.level.stride;
        }
    }

    fn predict_hit(hit: &PendingHit<Self>) -> Effect<Thing> {
        match hit.look {
            Thing::Coin => Effect::Removed,
            _ => Effect::Unchanged,
        }
    }

    fn level(&self) -> Storey {
        storey(8, 0)
    }

    fn join(&mut self, _: &mut World<Self>, _: Id) -> Climber {
        Climber::default()
    }

    fn apply(&mut self, world: &mut World<Self>, id: Id, decision: &Decision) {
        let Some(target) = decision.hit() else { return };
        world.emit_about([id, target], decision.origin);
        if world
            .entity(target)
            .is_some_and(|it| it.look == Thing::Coin)
        {
            world.remove(target);
        }
    }

    fn tick(&mut self, world: &mut World<Self>) {
        (self.each_tick)(world);
    }

    fn has_large_world(&self) -> bool {
        self.sight.is_some_and(|pixels| pixels > 1000)
    }

    fn sight(&self, viewer: &Viewer<Self>) -> Option<Sight> {
        let half = Pos::px(self.sight?, self.sight?);
        let region = Rect::new(viewer.pos - half, viewer.pos + half);
        let mut sight = Sight::new(region);
        if let Some(margin) = self.margin {
            sight = sight.with_margin(Pos::px(margin, 0).x);
        }
        if self.sees_next_floors {
            for floor in [viewer.floor.0.saturating_sub(1), viewer.floor.0 + 1] {
                sight = sight.also(Floor(floor), region);
            }
        }
        Some(sight)
    }

    fn can_see(&self, _: &Viewer<Self>, entity: &Entity<Thing>) -> bool {
        !self.has_fog || entity.pos.y < FOG
    }

    fn priority(&self, viewer: &Viewer<Self>, entity: &Entity<Thing>) -> i32 {
        match entity.look {
            Thing::Beacon => i32::MAX,
            _ => -viewer.pos.distance(entity.pos),
        }
    }
}

impl Tower {
    /// One with no sight and no fog.
    pub fn new(each_tick: impl FnMut(&mut World<Tower>) + Send + 'static) -> Self {
        Self {
            each_tick: Box::new(each_tick),
            sight: None,
            margin: None,
            sees_next_floors: false,
            has_fog: false,
        }
    }

    pub fn seeing(self, pixels: i32) -> Self {
        Self {
            sight: Some(pixels),
            ..self
        }
    }

    pub fn play(self, seconds: f64) -> Sim<Self> {
        Sim::new(self).duration(secs(seconds))
    }
}

pub fn climber(on: &str, pilot: impl FnMut(&Frame<Tower>) -> Keys + 'static) -> SimGuest<Tower> {
    SimGuest::new(pilot).link(link(on))
}

/// Four floors of coins, gates and wasps, whose levels are replaced in turn.
pub fn busy_tower(world: &mut World<Tower>) {
    let tick = world.tick().0;
    if tick.is_multiple_of(70) {
        let turn = tick / 70;
        world.set_level(Floor(turn % 4), storey(8 + turn as i32 % 5, 3000));
    }
    if world.entities().count() < 120 {
        let look = [
            Thing::Coin,
            Thing::Wasp,
            Thing::Coin,
            Thing::Post,
            Thing::Gate,
        ][tick as usize % 5];
        world.spawn_on(
            Floor(tick % 4),
            Pos::px(tick as i32 * 37 % 900 - 450, 0),
            look,
        );
    }
    for entity in world.entities_mut() {
        let is_going_right = (tick + entity.id.0 * 17) % 240 < 120;
        entity.pos.x += if is_going_right { 13 } else { -13 };
        if entity.look == Thing::Post {
            entity.pos.y += if is_going_right { 6 } else { -6 };
        }
    }
}

/// Runs to and fro and up and down the first four floors, grabbing.
pub fn roam(frame: &Frame<Tower>) -> Keys {
    let step = frame.step.0;
    let climb = if frame.player.floor.0 >= 3 || step % 400 >= 200 {
        -1
    } else {
        1
    };
    Keys {
        run: if step % 180 < 90 { 3 } else { -3 },
        climb: if step % 47 == 46 { climb } else { 0 },
        jump: step.is_multiple_of(80),
        grab: step.is_multiple_of(9),
    }
}
