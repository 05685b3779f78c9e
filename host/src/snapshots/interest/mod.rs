//! Interest management: sending each guest only what it can see.
//!
//! In a world of 20,000 creatures, about 40 are on one screen. Sending the rest would waste the
//! link, and show a cheat everything. So each guest has its own run of snapshots, which hold only
//! what is in its sight. The host codes from those and judges in those. So a verdict at the edge
//! of sight is as exact as any other, and nothing that follows from one can name a hidden entity.
//!
//! A sight reaches 400 px, with a margin of 16. A creature that walks to and fro between 395 and
//! 410 px enters once and stays. At 417 it leaves, and its guest hears no more of it.

mod priorities;

use backswing_shared::internal::interpolation::{LevelList, Snapshot};
use backswing_shared::internal::rules::{HostAccess, Survey};
use backswing_shared::{Entity, Floor, Game, Pos, Rect, Sight, Viewer};

pub(crate) use self::priorities::Coded;
use self::priorities::EntityBudget;
use crate::lag_compensation::history::History;

/// What one guest sees, and has seen.
pub(crate) struct Interest<Look> {
    pub history: History<Look>,
    floor: Floor,
    sight: Option<Sight>,
    entity_budget: EntityBudget,
}

impl<Look: Clone> Interest<Look> {
    /// Starts from what the guest has been sent so far.
    pub fn new(history: History<Look>) -> Self {
        Self {
            history,
            floor: Floor::FIRST,
            sight: None,
            entity_budget: EntityBudget::new(),
        }
    }

    /// Asks the game where the player is looking in this tick.
    pub fn look<G: Game>(&mut self, game: &G, viewer: &Viewer<G>) {
        self.floor = viewer.floor;
        self.sight = game.sight(viewer);
    }

    /// Each region in sight. The first is on the player's own floor.
    pub fn regions(&self) -> impl Iterator<Item = (Floor, Rect)> {
        let whole_floor = Rect::new(Pos::new(i32::MIN, i32::MIN), Pos::new(i32::MAX, i32::MAX));
        let given = self
            .sight
            .iter()
            .flat_map(|sight| sight.regions(self.floor));
        let by_default = self.sight.is_none().then_some((self.floor, whole_floor));
        given.chain(by_default)
    }

    /// Whether a place is in sight.
    pub fn covers(&self, floor: Floor, pos: Pos) -> bool {
        self.regions()
            .any(|(its_floor, region)| its_floor == floor && region.nearest(pos) == pos)
    }

    /// The guest's snapshot of this tick.
    pub fn next_snapshot<G: Game<Look = Look>>(
        &mut self,
        game: &G,
        viewer: &Viewer<G>,
        survey: &Survey<Look>,
        levels: LevelList,
    ) -> Snapshot<Look> {
        let last = self.history.present();
        let margin = self.sight.as_ref().map_or(0, Sight::margin);
        let mut alive = Vec::with_capacity(last.tracks.len() + 8);
        let mut removed = Vec::new();
        for (floor, region) in self.regions() {
            let outer = region.grown(margin);
            let is_seen = |entity: &Entity<Look>| {
                let is_in = |region: Rect| region.nearest(entity.pos) == entity.pos;
                is_in(outer)
                    && entity.floor == floor
                    && (is_in(region) || last.is_alive(entity.id))
                    && game.can_see(viewer, entity)
            };
            viewer.world.near(floor, outer, |entity| {
                if is_seen(entity) {
                    alive.push((entity.id, entity));
                }
            });
            for entity in &survey.roaming {
                if entity.id == viewer.id || is_seen(entity) {
                    alive.push((entity.id, entity));
                }
            }
            for entity in &survey.removed {
                let is_new = entity.id > survey.turnover.last_old_id;
                if (is_new || last.is_alive(entity.id)) && is_seen(entity) {
                    removed.push((entity.id, entity));
                }
            }
        }
        for found in [&mut alive, &mut removed] {
            found.sort_unstable_by_key(|&(id, _)| id);
            found.dedup_by_key(|&mut (id, _)| id);
        }

        if self.sight.is_some() {
            let mut earlier = last.tracks_in_order();
            let was_seen = |id| earlier(id).is_some_and(|track| track.ended.is_none());
            let priority = |entity: &Entity<Look>| {
                if entity.id == viewer.id {
                    i64::MAX
                } else {
                    game.priority(viewer, entity).into()
                }
            };
            self.entity_budget.thin_out(&mut alive, was_seen, priority);
        }
        let mut snapshot = last.followed_in_sight(
            viewer.world.tick(),
            alive.into_iter().map(|(_, entity)| entity.clone()),
            removed.into_iter().map(|(_, entity)| entity.clone()),
            &survey.turnover,
        );
        snapshot.is_paused = viewer.world.is_paused();
        snapshot.levels = levels;
        snapshot
    }

    /// Takes the size of a snapshot, and says whether the next will be made to hold less.
    pub fn handle_coded(&mut self, coded: &Coded) -> bool {
        self.sight.is_some() && self.entity_budget.handle_coded(coded)
    }
}
