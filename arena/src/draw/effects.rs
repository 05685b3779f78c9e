//! What the picture remembers from one frame to the next.
//!
//! A player's own swings, shots, kills and wounds come from its guest's prediction, so they show at
//! once. Damage numbers come only from the host's events, so they are never wrong.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use backswing_shared::{Decision, Entity, Id, Verdict};

use super::flourish::{Flourish, blade_angle};
use super::{Camera, Color, DrawList, Point};
use crate::creatures::points;
use crate::dungeon::{Loot, Quest, Thing};
use crate::{Angle, Event, Level, Look, Mood, Species};

/// Beyond this many at once, the oldest flourishes end early.
const MOST_FLOURISHES: usize = 256;
const FLASH: Duration = Duration::from_millis(90);
/// The host reports a revival ten times a second. After this long with no report, it has stopped.
const REVIVAL_SILENCE: Duration = Duration::from_millis(300);

/// The host's event for something that was predicted comes within this time.
const ECHO: Duration = Duration::from_millis(1500);

/// The passing things in a picture, and the clock that animates it.
///
/// For each frame, call [`advance`](Self::advance), and then add what has happened since the last.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    now: Duration,
    /// Each with the time when it began, oldest first.
    flourishes: VecDeque<(Duration, Flourish)>,
    bodies: BTreeMap<Id, Body>,
    /// The creatures and bullets whose end has been shown ahead of the host's event, and when.
    ended_early: BTreeMap<Id, Duration>,
    /// The viewer's predicted health, if it is being followed.
    health: Option<u8>,
    /// In the dungeon, the viewer's floor and when it got there.
    floor: Option<(u8, Duration)>,
    /// Likewise the party's floor and room, and whether it has won.
    goal: Option<((u8, u8, bool), Duration)>,
}

/// What is known of an entity beyond its look.
#[derive(Clone, Copy, Debug, Default)]
struct Body {
    x: i32,
    look: Option<Look>,
    faces_left: bool,
    mood: Option<Mood>,
    mood_since: Duration,
    flash_until: Duration,
    revival: Option<(Duration, u8)>,
}

impl Effects {
    /// Moves on to the frame at `now`, which shows `entities`. Any steady clock will do.
    pub fn advance(&mut self, now: Duration, entities: &[Entity<Look>]) {
        self.now = now;
        self.flourishes
            .retain(|(began, flourish)| ms_between(*began, now) < flourish.lasts_ms());
        self.ended_early
            .retain(|_, shown| now.saturating_sub(*shown) < ECHO);
        let mut bodies = BTreeMap::new();
        for entity in entities {
            // One that is back was denied, and has yet to die.
            self.ended_early.remove(&entity.id);
            if entity.look.is_bullet() {
                continue;
            }
            let x = Point::of(entity.pos).x;
            let mut body = self.bodies.get(&entity.id).copied().unwrap_or_default();
            body.look = Some(entity.look);
            if let Look::Creature { mood, .. } = entity.look {
                if body.mood != Some(mood) {
                    body.mood = Some(mood);
                    body.mood_since = now;
                }
                if mood == Mood::Roaming && x != body.x {
                    body.faces_left = x < body.x;
                }
            }
            bodies.insert(entity.id, Body { x, ..body });
        }
        self.bodies = bodies;
    }

    /// Shows the end of what the viewer's guest has predicted away. Call it before
    /// [`advance`](Self::advance), which forgets what that was.
    pub fn add_own_removal(&mut self, now: Duration, decision: &Decision) {
        let (Some(id), Some(pos)) = (decision.target, decision.target_pos) else {
            return;
        };
        self.now = now;
        self.ended_early.insert(id, now);
        match self.bodies.get(&id).and_then(|body| body.look) {
            Some(Look::Creature { species, .. }) => {
                self.add_death(Point::of(pos), species, points(species))
            }
            Some(look) => self.add_end(Point::of(pos), look),
            None => {}
        }
    }

    /// Notes the viewer's floor of the dungeon and the party's goal, so that a new one is announced.
    pub fn follow_quest(&mut self, depth: u8, quest: Option<Quest>) {
        if self.floor.is_none_or(|(known, _)| known != depth) {
            self.floor = Some((depth, self.now));
            self.flourishes.clear();
        }
        let goal = quest.map(|quest| (quest.depth, quest.room, quest.won_in.is_some()));
        if goal != self.goal.map(|(known, _)| known) {
            self.goal = goal.map(|goal| (goal, self.now));
        }
    }

    /// Shows the viewer's wounds as its guest predicts them, in place of the host's events.
    pub fn follow_health(&mut self, health: u8) {
        if self.health.is_some_and(|before| health < before) {
            self.add(Flourish::Pain);
        }
        self.health = Some(health);
    }

    /// Shows an attack of the viewer's own, as its guest has just predicted it.
    pub fn add_own(&mut self, level: &Level, me: Id, decision: &Decision) {
        if decision.verdict == Verdict::Void {
            return;
        }
        if let Some(attack) = Event::of_attack(level, me, decision) {
            self.add_event(&attack, None);
        }
        let is_blow = !matches!(&*decision.kind, "use" | "lift" | "pick-up");
        if is_blow && let Some((target, pos)) = decision.hit().zip(decision.target_pos) {
            self.strike(target, Point::of(pos));
        }
    }

    /// Shows an event of the host's, but for what [`add_own`](Self::add_own) has shown to `me` already.
    pub fn add_event(&mut self, event: &Event, me: Option<Id>) {
        match *event {
            Event::Swung { by, .. } | Event::Shot { by, .. } | Event::Blast { by, .. }
                if Some(by) == me => {}
            Event::Blast { pos, .. } => self.add(Flourish::Blast { at: Point::of(pos) }),
            Event::Swung { by, origin, aim } => self.add(Flourish::Swing {
                by,
                origin: Point::of(origin),
                aim,
            }),
            Event::Shot { from, to, .. } => self.add(Flourish::Tracer {
                from: Point::of(from),
                to: Point::of(to),
            }),
            Event::Damaged {
                target,
                by,
                pos,
                amount,
            } => {
                let (at, is_mine) = (Point::of(pos), by.is_some() && by == me);
                if !is_mine {
                    self.strike(target, at);
                }
                if Some(target) == me && self.health.is_none() {
                    self.add(Flourish::Pain);
                }
                self.add(Flourish::damage(at, amount, is_mine, by.is_none()));
            }
            Event::Slain { id: Some(id), .. }
            | Event::Burst { id: Some(id), .. }
            | Event::Broke { id, .. }
                if self.ended_early.contains_key(&id) => {}
            Event::Broke { look, pos, .. } => self.add_end(Point::of(pos), look),
            Event::Slain {
                species,
                pos,
                points,
                ..
            } => self.add_death(Point::of(pos), species, points),
            Event::Burst { kind, pos, .. } => self.add(Flourish::Burst {
                at: Point::of(pos),
                kind,
            }),
            Event::Reviving { player, percent } => {
                self.bodies
                    .entry(player)
                    .and_modify(|body| body.revival = Some((self.now, percent.min(100))));
            }
            Event::Revived { pos, .. } => self.add(Flourish::Revival { at: Point::of(pos) }),
        }
    }

    /// Shows that something of the dungeon's is broken or picked up.
    fn add_end(&mut self, at: Point, look: Look) {
        let shatter = |radius, colors| Flourish::Shatter { at, radius, colors };
        let word = |text, color| Flourish::Word { at, text, color };
        self.add(match look {
            Look::Boss(_) => shatter(36, [Color::RED, Color::GOLD]),
            Look::Thing(Thing::Pot) => shatter(5, [Color::TAN, Color::RUST]),
            Look::Thing(Thing::Rubble) => shatter(12, [Color::SILVER, Color::ASH]),
            Look::Thing(Thing::Loot(Loot::Coin)) => word("+5", Color::GOLD),
            Look::Thing(Thing::Loot(Loot::Heart)) => Flourish::Revival { at },
            Look::Thing(Thing::Loot(Loot::Sword)) => word("A sharper sword!", Color::ICE),
            Look::Thing(Thing::Loot(Loot::Bow)) => word("A stronger bow!", Color::ICE),
            _ => return,
        });
    }

    /// For how long the viewer has been on its floor of the dungeon.
    pub(super) fn floor_ms(&self) -> i32 {
        self.floor
            .map_or(i32::MAX, |(_, since)| ms_between(since, self.now))
    }

    /// For how long the party has had its goal.
    pub(super) fn goal_ms(&self) -> i32 {
        self.goal
            .map_or(0, |(_, since)| ms_between(since, self.now))
    }

    fn add_death(&mut self, at: Point, species: Species, points: u16) {
        // The dungeon counts gold instead.
        let points = if self.floor.is_some() { 0 } else { points };
        self.add(Flourish::Stain { at, species });
        self.add(Flourish::Death {
            at,
            species,
            points,
        });
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn now_ms(&self) -> u64 {
        self.now.as_millis() as u64
    }

    /// For how long a creature has been in its mood.
    pub(super) fn mood_ms(&self, id: Id) -> i32 {
        self.bodies
            .get(&id)
            .map_or(0, |body| ms_between(body.mood_since, self.now))
    }

    pub(super) fn faces_left(&self, id: Id) -> bool {
        self.bodies.get(&id).is_some_and(|body| body.faces_left)
    }

    pub(super) fn is_flashing(&self, id: Id) -> bool {
        self.bodies
            .get(&id)
            .is_some_and(|body| self.now < body.flash_until)
    }

    /// How far, in percent, a friend has got with reviving a player.
    pub(super) fn revival(&self, id: Id) -> Option<u8> {
        let (reported, percent) = self.bodies.get(&id)?.revival?;
        (self.now.saturating_sub(reported) < REVIVAL_SILENCE).then_some(percent)
    }

    /// Where the sword of a player in mid-swing points.
    pub(super) fn blade(&self, id: Id) -> Option<Angle> {
        self.with_ages()
            .find_map(|(age, flourish)| match *flourish {
                Flourish::Swing { by, aim, .. } if by == id => Some(blade_angle(aim, age)),
                _ => None,
            })
    }

    pub(super) fn draw_on_floor(
        &self,
        list: &mut DrawList,
        entities: &[Entity<Look>],
        camera: Camera,
    ) {
        for (age, flourish) in self.with_ages() {
            if flourish.is_on_floor() {
                flourish.draw(list, entities, camera, age);
            }
        }
    }

    pub(super) fn draw_in_air(
        &self,
        list: &mut DrawList,
        entities: &[Entity<Look>],
        camera: Camera,
    ) {
        for (age, flourish) in self.with_ages() {
            if !flourish.is_on_floor() {
                flourish.draw(list, entities, camera, age);
            }
        }
    }

    fn with_ages(&self) -> impl Iterator<Item = (i32, &Flourish)> {
        self.flourishes
            .iter()
            .map(|(began, flourish)| (ms_between(*began, self.now), flourish))
    }

    fn strike(&mut self, target: Id, at: Point) {
        self.bodies
            .entry(target)
            .and_modify(|body| body.flash_until = self.now.saturating_add(FLASH));
        self.add(Flourish::Spark { at });
    }

    fn add(&mut self, flourish: Flourish) {
        if self.flourishes.len() == MOST_FLOURISHES {
            self.flourishes.pop_front();
        }
        self.flourishes.push_back((self.now, flourish));
    }
}

fn ms_between(earlier: Duration, later: Duration) -> i32 {
    later
        .saturating_sub(earlier)
        .as_millis()
        .try_into()
        .unwrap_or(i32::MAX)
}
