//! A friend who stands by a downed player gets it up again.

use std::collections::BTreeMap;

use backswing_shared::{Id, World};

use crate::event::announce;
use crate::level::px;
use crate::{Arena, Event, MAX_HEALTH, Player};

/// A friend this close revives a downed player.
pub const REVIVE_RANGE: i32 = px(64);
const REVIVE_TICKS: u32 = 90;
/// Ticks between reports of how far a revival has got.
const REPORT_TICKS: u32 = 6;
/// Health for being revived, and for beating a wave.
pub(crate) const RECOVERY: u8 = MAX_HEALTH / 2;

/// For how many ticks each downed player has had a friend close by.
#[derive(Default)]
pub(crate) struct Revivals(BTreeMap<Id, u32>);

impl Revivals {
    pub fn tick(&mut self, world: &mut World<Arena>) {
        let is_helped = |player: &Player| {
            world.players().any(|(_, friend)| {
                !friend.is_down()
                    && friend.floor() == player.floor()
                    && friend.pos.distance(player.pos) <= REVIVE_RANGE
            })
        };
        let helped = world
            .players()
            .filter(|(_, player)| player.is_down() && is_helped(player));
        self.0 = helped
            .map(|(id, _)| (id, self.0.get(&id).unwrap_or(&0) + 1))
            .collect();

        for (&id, &ticks) in &self.0 {
            let Some(player) = world.player_mut(id) else {
                continue;
            };
            let (floor, pos) = (player.floor(), player.pos);
            if ticks >= REVIVE_TICKS {
                player.heal(RECOVERY);
                announce(world, floor, pos, Event::Revived { player: id, pos });
            } else if ticks % REPORT_TICKS == 1 {
                let percent = (ticks * 100 / REVIVE_TICKS) as u8;
                announce(
                    world,
                    floor,
                    pos,
                    Event::Reviving {
                        player: id,
                        percent,
                    },
                );
            }
        }
    }
}
