//! Whom a bot fights in the dungeon, and how.

use backswing_arena::dungeon::{BOMB_RANGE, Boss, TILE, Thing};
use backswing_arena::{Angle, BulletKind, Deed, Dice, Input, Look, SWING_REACH, px};
use backswing_shared::{Entity, Pos, Rect};
use rand::RngExt;

use super::situation::{NEAR, Situation};

/// It goes after anything this close with its sword, and shoots at the rest.
const CHARGE_RANGE: i32 = px(150);
/// With a person, it fights only what is this near to them, the boss, and what is upon itself.
const LEASH: i32 = px(240);
const SELF_DEFENCE: i32 = px(90);
/// It takes one chance in so many to swing and to shoot: among bots, and beside a person.
const ODDS: [u32; 2] = [3, 8];
const MODEST_ODDS: [u32; 2] = [14, 45];

impl Situation<'_> {
    /// The keys with which to attack `foe`, and the place to go to for it.
    pub fn fight(
        &self,
        foe: &Entity<&Look>,
        dice: &mut Dice,
        input: Input,
    ) -> (Input, Option<Pos>) {
        let (mut target, mut place) = (foe.pos, None);
        if matches!(foe.look, Look::Boss(_)) {
            let [.., sting] = Boss::parts(foe.id, foe.pos, foe.heading);
            // Each has its own side of the sting, or they would all be drawn as one.
            let side = Angle::degrees(55 * ((self.frame.me.id.0 % 3) as i32 - 1));
            let behind =
                sting.pos + (Angle::of(sting.pos - foe.pos) + side).way(SWING_REACH * 7 / 8);
            // Round the boss and not through it.
            let (here, there) = (Angle::of(self.me - foe.pos), Angle::of(behind - foe.pos));
            let turn = (there - here + Angle::LEFT).steps() - Angle::LEFT.steps();
            let next =
                foe.pos + (here + Angle::new(turn.clamp(-100, 100))).way(behind.distance(foe.pos));
            (target, place) = (
                sting.pos,
                Some(next).filter(|&next| !self.map.under(next).is_wall()),
            );
        } else if self.can_walk_to(foe.pos) {
            let keeps = if self.me.distance(foe.pos) < CHARGE_RANGE {
                SWING_REACH * 2 / 3
            } else {
                self.me.distance(foe.pos)
            };
            place = Some(foe.pos + (self.me - foe.pos).with_length(keeps));
        }

        let distance = self.me.distance(target);
        let [swing_odds, shot_odds] = if self.person.is_some() {
            MODEST_ODDS
        } else {
            ODDS
        };
        let is_in_reach = distance < SWING_REACH + px(12);
        let input = Input {
            aim: Angle::of(target - self.me),
            swing: is_in_reach && dice.random_ratio(1, swing_odds),
            shoot: !is_in_reach && dice.random_ratio(1, shot_odds),
            ..input
        };
        let crowd = self
            .frame
            .view
            .entities_where(Look::is_foe)
            .filter(|other| other.pos.distance(target) < 2 * TILE);
        let is_worth_a_bomb = (distance - BOMB_RANGE).abs() < TILE
            && (crowd.count() > 1 || foe.look.radius() > px(20));
        let has_bomb = self
            .frame
            .player
            .pack()
            .is_some_and(|pack| pack.bomb_wait == 0);
        if is_worth_a_bomb && has_bomb && self.person.is_none() && dice.random_ratio(1, shot_odds) {
            return (input.doing(Deed::Bomb), place);
        }
        (input, place)
    }

    /// The nearest foe that an arrow could reach.
    pub fn nearest_foe(&self) -> Option<Entity<&Look>> {
        let room = self.map.under(self.me).room;
        let barriers: Vec<Rect> = self
            .things(Thing::is_barrier)
            .map(|pos| Rect::new(pos, pos).grown(TILE / 2))
            .collect();
        let is_fair_game = |foe: &Entity<&Look>| {
            foe.pos.distance(self.me) < NEAR
                && self.map.under(foe.pos).room == room
                && self.person.is_none_or(|person| {
                    let leash = if matches!(foe.look, Look::Boss(_)) {
                        2 * LEASH
                    } else {
                        LEASH
                    };
                    person.pos.distance(foe.pos) < leash || foe.pos.distance(self.me) < SELF_DEFENCE
                })
                && self.frame.level.stop(self.me, foe.pos).is_none()
                && barriers
                    .iter()
                    .all(|barrier| barrier.entry(self.me, foe.pos).is_none())
        };
        let foes = self
            .frame
            .view
            .entities_where(Look::is_foe)
            .filter(is_fair_game);
        foes.min_by_key(|foe| foe.pos.distance(self.me))
    }

    pub fn is_shard_near(&self) -> bool {
        self.frame
            .view
            .entities_where(Look::is_bullet)
            .any(|bullet| {
                matches!(*bullet.look, Look::Bullet { kind: BulletKind::Shard, heading }
                if (bullet.pos + heading.way(px(24))).distance(self.me) < px(24))
            })
    }
}
