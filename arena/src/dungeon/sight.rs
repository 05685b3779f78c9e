//! Interest management: what each guest is sent of the dungeon.

use backswing_shared::{Entity, Floor, Pos, Rect, Sight, Viewer};

use super::Thing;
use super::delve::Delve;
use crate::{Arena, Look, px};

/// Half a screen, and what a player runs in a long round trip.
const HALF: Pos = Pos::px(640 + 140, 360 + 140);
/// From this near to the stairs, a guest is also sent the place where they come out.
const NEAR_STAIRS: i32 = px(320);

impl Delve {
    /// From `sight`.
    pub(crate) fn sight(&self, viewer: &Viewer<Arena>) -> Sight {
        let sight = Sight::around(viewer.pos, HALF);
        let below = Floor(viewer.floor.0.saturating_add(1));
        match (self.storey(viewer.floor), self.storey(below)) {
            (Some(here), Some(next)) if viewer.pos.distance(here.map.stairs()) < NEAR_STAIRS => {
                let arrival = next.map.entrance(0, viewer.player.seat);
                sight.also(below, Rect::new(arrival - HALF, arrival + HALF))
            }
            _ => sight,
        }
    }

    /// From `can_see`. Not even a changed program learns of a friend's loot, or what is in a vault.
    pub(crate) fn can_see(&self, viewer: &Viewer<Arena>, entity: &Entity<Look>) -> bool {
        match entity.look {
            Look::Thing(Thing::Loot(_)) => self.shares.owner(entity.id) == Some(viewer.id),
            Look::Thing(Thing::Chest { .. } | Thing::Pot) => {
                self.storey(entity.floor).is_none_or(|storey| {
                    storey.is_vault_open || !storey.map.under(entity.pos).is_secret
                })
            }
            _ => true,
        }
    }

    /// From `priority`. On a narrow link, what can hurt or carry a player counts as a screen nearer.
    pub(crate) fn priority(viewer: &Viewer<Arena>, entity: &Entity<Look>) -> i32 {
        let urgency = match entity.look {
            Look::Bullet { .. }
            | Look::Boss(_)
            | Look::Thing(Thing::Ferry | Thing::Gate { .. }) => HALF.x,
            Look::Thing(Thing::Loot(_) | Thing::Pot | Thing::Arrow) => -HALF.x,
            _ => 0,
        };
        urgency.saturating_sub(viewer.pos.distance(entity.pos))
    }
}
