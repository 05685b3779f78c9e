//! The arena as a [`Game`]: the rules that both ends share, and the host's own state.

use backswing_shared::{
    Decision, Departure, Effect, Entity, Floor, Game, HostTime, Id, JoinRequest, Judged, Moment,
    Owned, PendingHit, Shape, Sight, StepContext, TICKS_PER_SECOND, UNITS_PER_PX, Verdict, View,
    Viewer, World,
};
use rand::SeedableRng;

use crate::bullets::Bullets;
use crate::creatures::flinches;
use crate::dungeon::delve::Delve;
use crate::dungeon::{Thing, hero, rules, weapons};
use crate::event::announce;
use crate::scenes::drills::{Dodge, Dummy, tick_duel};
use crate::scenes::field::Field;
use crate::scenes::swarm::Swarm;
use crate::scenes::waves::Waves;
use crate::{
    BulletKind, Dice, Event, Input, Level, Look, MAX_HEALTH, Mood, Phase, Player, Scene, Status,
    judge, seats,
};

const SWING_DAMAGE: u8 = 2;
const SHOT_DAMAGE: u8 = 1;
const BULLET_DAMAGE: u8 = 1;

/// One match in the arena.
pub struct Arena {
    level: Level,
    dice: Dice,
    /// Most are set up on the first tick, when there is a world to put things in.
    stage: Option<Stage>,
    bullets: Bullets,
}

enum Stage {
    Waves(Waves),
    Dummy(Dummy),
    Swarm(Swarm),
    Dodge(Dodge),
    Duel,
    Dungeon(Box<Delve>),
}

impl Arena {
    /// A match that always unfolds alike, given the same seed and the same players' steps.
    pub fn new(scene: Scene, seed: u64) -> Self {
        Self {
            level: Level::new(scene, seed),
            dice: Dice::seed_from_u64(seed),
            stage: scene
                .depth()
                .map(|depth| Stage::Dungeon(Box::new(Delve::new(depth)))),
            bullets: Bullets::default(),
        }
    }

    #[inline]
    fn delve(&self) -> Option<&Delve> {
        match &self.stage {
            Some(Stage::Dungeon(delve)) => Some(delve),
            _ => None,
        }
    }

    fn delve_mut(&mut self) -> Option<&mut Delve> {
        match &mut self.stage {
            Some(Stage::Dungeon(delve)) => Some(delve),
            _ => None,
        }
    }

    fn land_attack(&mut self, world: &mut World<Self>, by: Id, decision: &Decision) {
        let Some(target) = decision.hit() else { return };
        let (moment, amount) = (world.moment(), damage(decision));
        if let Some(player) = world.player_mut(target) {
            player.hurt(MAX_HEALTH, None, moment);
            let pos = player.pos;
            world.emit(Event::Damaged {
                target,
                by: Some(by),
                pos,
                amount: MAX_HEALTH,
            });
        } else if let Some(pos) = world.entity(target).map(|entity| entity.pos) {
            announce(
                world,
                Floor::FIRST,
                pos,
                Event::Damaged {
                    target,
                    by: Some(by),
                    pos,
                    amount,
                },
            );
            if let Some(Stage::Waves(waves)) = &mut self.stage {
                let points = waves.creatures.hurt(world, target, decision.origin, amount);
                waves.status.score = waves.status.score.saturating_add(points.into());
            }
        }
    }

    /// The player has already reacted to it.
    fn land_bullet(&mut self, world: &mut World<Self>, target: Id, bullet: Id) {
        self.bullets.spend(world, bullet);
        let wound = Some((bullet, world.moment()));
        if let Some(player) = world.player(target)
            && player.last_wound == wound
        {
            let (floor, pos) = (player.floor(), player.pos);
            announce(
                world,
                floor,
                pos,
                Event::Damaged {
                    target,
                    by: None,
                    pos,
                    amount: BULLET_DAMAGE,
                },
            );
        }
    }
}

/// What an attack takes from a creature.
fn damage(attack: &Decision) -> u8 {
    match attack.shape {
        Shape::Arc { .. } => SWING_DAMAGE,
        _ => SHOT_DAMAGE,
    }
}

impl Game for Arena {
    const NAME: &'static str = "backswing-arena/2";

    type Level = Level;
    type Input = Input;
    type Player = Player;
    type Look = Look;
    type Event = Event;
    type Message = Status;

    fn step_in_view(context: &StepContext<Self>, player: &mut Player, input: &Input) {
        player.forget_wound(context.view.time());
        if player.pack().is_some() {
            hero::step(context, player, input);
        } else {
            player.step(context.level, input);
        }
    }

    fn step_owned(context: &StepContext<Self>, player: &mut Player) -> Vec<Decision> {
        weapons::fly(context, player)
    }

    fn show_owned(player: &Player) -> Vec<Owned<Look>> {
        hero::show_owned(player)
    }

    fn show(id: Id, player: &Player) -> Entity<Look> {
        player.show(id)
    }

    fn judge(level: &Level, player: &Player, _input: &Input, view: &View<Look>) -> Vec<Decision> {
        if let Some(pack) = player.pack() {
            return rules::judge(player, pack, view);
        }
        let Some(attack) = player.attack() else {
            return Vec::new();
        };
        vec![judge::try_attack(
            level, attack, player.pos, player.aim, view,
        )]
    }

    fn judge_threats(level: &Level, before: Moment<Self>, after: Moment<Self>) -> Vec<Decision> {
        let has_bullets = matches!(level.scene, Scene::Waves | Scene::Dodge | Scene::Dungeon(_));
        if has_bullets {
            judge::bullets(before, after)
        } else {
            Vec::new()
        }
    }

    fn react(judged: &Judged<Self>, player: &mut Player) {
        if !judged.threat {
            rules::react(judged.decision, player);
        } else if let Some(bullet) = judged.decision.hit() {
            // The dodge only keeps count: nobody falls.
            let damage = if judged.level.scene == Scene::Dodge {
                0
            } else {
                BULLET_DAMAGE
            };
            player.wound(bullet, damage, judged.decision.data.read(), judged.moment);
        }
    }

    fn predict_hit(hit: &PendingHit<Self>) -> Effect<Look> {
        match *hit.look {
            _ if hit.level.scene.depth().is_some() => rules::effect(hit.look, hit.decision),
            Look::Bullet { kind, .. } if kind != BulletKind::Bolt => Effect::Removed,
            // Nothing dies in the other scenes.
            Look::Creature {
                species,
                mood,
                health,
            } if hit.level.scene == Scene::Waves => {
                let health = health.saturating_sub(damage(hit.decision));
                if health == 0 {
                    return Effect::Removed;
                }
                let mood = if flinches(species) { Mood::Hurt } else { mood };
                Effect::Changed(Look::Creature {
                    species,
                    mood,
                    health,
                })
            }
            _ => Effect::Unchanged,
        }
    }

    fn was_out(player: &Player, moment: HostTime) -> bool {
        player.was_down_at(moment)
    }

    fn kind(look: &Look) -> &'static str {
        match look {
            Look::Player { .. } => "player",
            Look::Creature { .. } | Look::Boss(_) => "creature",
            Look::Bullet { .. } => "bullet",
            Look::Thing(Thing::Arrow | Thing::Bomb) => "projectile",
            Look::Thing(Thing::Loot(_)) => "loot",
            Look::Thing(_) => "thing",
        }
    }

    fn top_speed(look: &Look) -> Option<f64> {
        Some(f64::from(look.top_speed()) * f64::from(TICKS_PER_SECOND) / f64::from(UNITS_PER_PX))
    }

    fn level(&self) -> Level {
        self.level.clone()
    }

    fn join(&mut self, world: &mut World<Self>, _id: Id) -> Player {
        let seat = seats::for_newcomer(world);
        match self.delve() {
            Some(delve) => delve.newcomer(seat),
            None => Player::new(self.level.scene.spawn(seat), seat),
        }
    }

    fn admit(&mut self, world: &mut World<Self>, request: &JoinRequest) -> Result<Player, String> {
        if let Some(delve) = self.delve_mut() {
            delve.note_name(request.id, &request.name);
        }
        Ok(self.join(world, request.id))
    }

    fn depart(&mut self, world: &mut World<Self>, departure: &Departure) {
        if let Some(delve) = self.delve_mut() {
            delve.depart(world, departure);
        }
    }

    fn receive(&mut self, world: &mut World<Self>, from: Id, request: Status) {
        if let Some(delve) = self.delve_mut() {
            delve.set_paused(world, from, request.phase == Phase::Resting);
        }
    }

    fn has_large_world(&self) -> bool {
        self.level.scene.is_large()
    }

    fn sight(&self, viewer: &Viewer<Self>) -> Option<Sight> {
        match self.level.scene {
            Scene::Field(_) => Some(Field::sight(viewer.pos)),
            _ => self.delve().map(|delve| delve.sight(viewer)),
        }
    }

    // Asked of every entity for every guest, so the other scenes must be able to skip the loop.
    #[inline]
    fn can_see(&self, viewer: &Viewer<Self>, entity: &Entity<Look>) -> bool {
        self.delve()
            .is_none_or(|delve| delve.can_see(viewer, entity))
    }

    fn priority(&self, viewer: &Viewer<Self>, entity: &Entity<Look>) -> i32 {
        Delve::priority(viewer, entity)
    }

    fn rejoin(&mut self, world: &mut World<Self>, id: Id) {
        seats::take_back(world, id);
        if let Some(delve) = self.delve() {
            delve.rejoin(world, id);
        }
    }

    fn is_gone(&self, world: &World<Self>, target: Id) -> bool {
        match (world.player(target), world.entity(target)) {
            (Some(player), _) => player.is_down(),
            (_, Some(_)) => false,
            _ => !self.bullets.is_live(target),
        }
    }

    fn apply(&mut self, world: &mut World<Self>, id: Id, decision: &Decision) {
        if decision.verdict == Verdict::Void {
            return;
        }
        if let Some(attack) = Event::of_attack(&self.level, id, decision) {
            let floor = world.player(id).map(Player::floor).unwrap_or_default();
            announce(world, floor, decision.origin, attack);
        }
        match (&mut self.stage, decision.hit()) {
            (_, Some(bullet)) if decision.kind == "bullet" => self.land_bullet(world, id, bullet),
            (Some(Stage::Dungeon(delve)), _) => delve.apply(world, &mut self.dice, id, decision),
            _ => self.land_attack(world, id, decision),
        }
    }

    fn tick(&mut self, world: &mut World<Self>) {
        // In the dungeon, more than the level stops them.
        if self.delve().is_none() {
            self.bullets.tick(world);
        }
        let stage = self.stage.get_or_insert_with(|| match self.level.scene {
            Scene::Waves => Stage::Waves(Waves::new()),
            Scene::Dummy => Stage::Dummy(Dummy::spawn(world, true)),
            Scene::Post => Stage::Dummy(Dummy::spawn(world, false)),
            Scene::Swarm(size) => Stage::Swarm(Swarm::spawn(world, &mut self.dice, size)),
            Scene::Field(field) => {
                Stage::Swarm(Swarm::spawn(world, &mut self.dice, field.creatures()))
            }
            Scene::Dodge => Stage::Dodge(Dodge::default()),
            Scene::Duel => Stage::Duel,
            Scene::Dungeon(depth) => Stage::Dungeon(Box::new(Delve::new(depth))),
        });
        match stage {
            Stage::Waves(waves) => waves.tick(world, &mut self.bullets, &mut self.dice),
            Stage::Dummy(dummy) => dummy.tick(world),
            Stage::Swarm(_) if matches!(self.level.scene, Scene::Field(it) if it.is_still()) => {}
            Stage::Swarm(swarm) => swarm.tick(world, &mut self.dice),
            Stage::Dodge(dodge) => dodge.tick(world, &mut self.bullets),
            Stage::Duel => tick_duel(world),
            Stage::Dungeon(delve) => delve.tick(world, &mut self.bullets, &mut self.dice),
        }
    }
}
