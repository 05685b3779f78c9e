//! Private loot: each player gets a share of its own, and is never told of anyone else's.

use std::collections::BTreeMap;

use backswing_shared::{Id, Pos, World};

use super::storey::Storey;
use super::{Loot, TILE, Thing};
use crate::{Angle, Arena, Look, px};

/// Several pieces lie in a ring of this radius.
const SCATTER: i32 = px(26);

/// In tiles.
const LONGEST_LANE: i32 = 16;

/// Whose each piece is.
#[derive(Default)]
pub(super) struct Shares(BTreeMap<Id, Id>);

impl Shares {
    /// Lays `pieces` round `pos`, once for each player on that floor.
    pub fn drop(&mut self, world: &mut World<Arena>, storey: &Storey, pos: Pos, pieces: &[Loot]) {
        let on_floor = world
            .players()
            .filter(|(_, player)| player.floor() == storey.floor);
        let players: Vec<(Id, Pos)> = on_floor.map(|(id, player)| (id, player.pos)).collect();
        let count = pieces.len() as i32;
        // What dies over a pit, or on an island, leaves its loot at each player's feet.
        let route = storey.map.route(storey.map.entrance(0, 0));
        let is_in_reach =
            |&place: &Pos| route.next(place).is_some() && storey.map.under(place).is_ground();
        for (owner, feet) in players {
            // For one who is on the ferry, that is the nearer bank.
            let along_lane = (0..LONGEST_LANE).flat_map(|tiles| [tiles, -tiles]);
            let mut spots = along_lane.map(|tiles| feet + Pos::new(tiles * TILE, 0));
            let feet = spots
                .find(|&spot| storey.map.under(spot).is_ground())
                .unwrap_or(feet);
            for (number, &loot) in (0..).zip(pieces) {
                let way = Angle::degrees(90 + 360 * number / count).way(if count > 1 {
                    SCATTER
                } else {
                    0
                });
                let place = [pos + way, pos].into_iter().find(is_in_reach);
                let id = world.spawn_on(
                    storey.floor,
                    place.unwrap_or(feet),
                    Look::Thing(Thing::Loot(loot)),
                );
                self.0.insert(id, owner);
            }
        }
    }

    pub fn owner(&self, piece: Id) -> Option<Id> {
        self.0.get(&piece).copied()
    }

    pub fn forget(&mut self, piece: Id) {
        self.0.remove(&piece);
    }

    /// Takes away the share of a player that won't be back.
    pub fn withdraw(&mut self, world: &mut World<Arena>, player: Id) {
        for (piece, _) in self.0.extract_if(.., |_, owner| *owner == player) {
            world.remove(piece);
        }
    }
}
