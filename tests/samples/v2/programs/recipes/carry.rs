//! A crate that is an entity on the floor, and a player's own while it is carried.

use backswing_shared::{Decision, Id, Owned, Pos, View, World};

use super::{Crypt, Hero, Look, PX, reach_for};

const KEY: u32 = (1 << 30) + 1;
const OVERHEAD: Pos = Pos::px(0, -20);

/// From `judge`, when the key is pressed. The crate on the floor goes like any pick-up.
pub fn judge(view: &View<Look>, hero: &Hero) -> Option<Decision> {
    if hero.has_crate {
        return None;
    }
    reach_for("lift", view, hero, 30 * PX, |look| *look == Look::Crate)
}

/// From `react`.
pub fn react(decision: &Decision, hero: &mut Hero) {
    hero.has_crate |= decision.hit().is_some();
}

/// From `show_owned`. It rides whatever its carrier does.
pub fn show(hero: &Hero) -> Option<Owned<Look>> {
    if !hero.has_crate {
        return None;
    }
    let mut ride = hero.ride;
    if let Some(ride) = &mut ride {
        ride.offset += OVERHEAD;
    }
    Some(Owned::new(KEY, hero.pos + OVERHEAD, Look::Carried).riding(ride))
}

/// From `depart`, so that the crate doesn't leave with its carrier.
pub fn put_down(world: &mut World<Crypt>, id: Id) {
    if let Some(hero) = world.player_mut(id)
        && hero.has_crate
    {
        hero.has_crate = false;
        let pos = hero.pos;
        world.spawn(pos, Look::Crate);
    }
}
