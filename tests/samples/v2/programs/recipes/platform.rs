//! A moving platform.

use backswing_shared::{Entity, Id, Pos, Rect, Ride, View};

use super::{Hero, Look};

/// Half its size.
pub const DECK: Pos = Pos::px(60, 60);

/// From `step_in_view`, before walking.
pub fn be_carried(view: &View<Look>, hero: &mut Hero) {
    hero.pos = view.carry(hero.pos, hero.ride);
}

/// From `step_in_view`, after walking.
pub fn find_footing(view: &View<Look>, hero: &mut Hero) {
    hero.ride = None;
    for platform in view.entities_where(|look| *look == Look::Platform) {
        if Rect::new(platform.pos - DECK, platform.pos + DECK).contains(hero.pos) {
            hero.ride = Some(Ride::on(&platform, hero.pos));
        }
    }
}

/// From `show`.
pub fn show(id: Id, hero: &Hero) -> Entity<Look> {
    Entity::new(id, hero.pos, Look::Hero).riding(hero.ride)
}
