//! One step's picture of the dungeon, and the questions that a bot asks of it.

use backswing_arena::dungeon::{Friend, Loot, Map, Quest, TILE, Thing};
use backswing_arena::{Arena, px};
use backswing_guest::Frame;
use backswing_shared::Pos;

/// A bot minds only what is this near.
pub(super) const NEAR: i32 = px(420);
const LOOT_RANGE: i32 = px(200);

pub(super) struct Situation<'a> {
    pub frame: &'a Frame<Arena>,
    pub map: &'static Map,
    pub quest: Quest,
    pub me: Pos,
    /// The nearest person, placed exactly if it is in the picture.
    pub person: Option<Friend>,
}

impl Situation<'_> {
    pub fn nearest_loot(&self) -> Option<Pos> {
        let is_hurt = self.frame.player.health < 5;
        let loot = self
            .nearest(|thing| matches!(thing, Thing::Loot(loot) if loot != Loot::Heart || is_hurt));
        loot.filter(|&loot| loot.distance(self.me) < LOOT_RANGE && self.can_walk_to(loot))
    }

    /// Whether it is near, with no wall or pit on the straight way or just beside it.
    pub fn can_walk_to(&self, goal: Pos) -> bool {
        let (way, room) = (goal - self.me, self.map.under(self.me).room);
        if way.length() > NEAR
            || self.map.under(goal).room != room
            || self.map.under(goal).is_secret != self.map.under(self.me).is_secret
        {
            return false;
        }
        let corners = [(-15, -15), (15, -15), (-15, 15), (15, 15)].map(|(x, y)| Pos::px(x, y));
        let samples = way.length() / (TILE / 3) + 1;
        (1..samples).all(|sample| {
            let pos = self.me + way.scaled(sample.into(), samples.into());
            corners.into_iter().all(|corner| {
                let tile = self.map.under(pos + corner);
                tile.is_ground() && tile.letter != b'D'
            })
        })
    }

    pub fn things(&self, wanted: impl Fn(Thing) -> bool) -> impl Iterator<Item = Pos> {
        let things = self
            .frame
            .view
            .entities_where(move |look| look.thing().is_some_and(&wanted));
        things.map(|thing| thing.pos)
    }

    pub fn nearest(&self, wanted: impl Fn(Thing) -> bool) -> Option<Pos> {
        self.things(wanted).min_by_key(|pos| pos.distance(self.me))
    }
}
