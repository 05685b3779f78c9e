//! A change by the host that the guest's next step hides: no snapshot ever disagrees.

use backswing_guest::Frame;
use backswing_shared::{
    Decision, Denial, Entity, Game, Id, Judged, Pos, Shape, Target, Tick, View, World,
};
use backswing_sim::{Run, Sim, SimGuest};

use crate::fight::{capped, link, secs};

const DRINKS_AT_STEP: u32 = 60;

/// A hurt player can drink from a well. The host heals it anyway, at one tick.
struct Well {
    heals_at: Tick,
}

impl Game for Well {
    const NAME: &str = "well/1";
    type Level = ();
    /// Whether it drinks.
    type Input = bool;
    /// Whether it is hurt.
    type Player = bool;
    type Look = ();
    type Event = ();
    type Message = ();

    fn show(id: Id, _: &bool) -> Entity<()> {
        Entity::new(id, Pos::ZERO, ())
    }

    fn judge(_: &(), is_hurt: &bool, drinks: &bool, view: &View<()>) -> Vec<Decision> {
        let wells = view.entities().map(|it| Target::new(it.id, it.pos, 0));
        let drink = Decision::nearest("drink", Pos::ZERO, Shape::Circle { reach: 8 }, wells, &[]);
        Vec::from_iter((*is_hurt && *drinks).then_some(drink))
    }

    fn react(_: &Judged<Self>, is_hurt: &mut bool) {
        *is_hurt = false;
    }

    fn level(&self) {}

    fn join(&mut self, world: &mut World<Self>, _: Id) -> bool {
        world.spawn(Pos::ZERO, ());
        true
    }

    fn tick(&mut self, world: &mut World<Self>) {
        if world.tick() == self.heals_at {
            world.players_mut().for_each(|(_, hurt)| *hurt = false);
        }
    }
}

fn play(heals_at: Tick) -> Run<Well> {
    let guest = SimGuest::new(|frame: &Frame<Well>| frame.step.0 == DRINKS_AT_STEP);
    let sim = Sim::new(Well { heals_at })
        .host(capped("auto"))
        .duration(secs(4.0));
    sim.guest(guest.link(link("far"))).run().unwrap()
}

#[test]
fn the_guest_logs_a_correction_and_the_audit_passes() {
    let unhealed = play(Tick(0));
    assert_eq!(unhealed.guests[0].corrections, []);
    let drinks_at = Tick::at(unhealed.decisions[0].host_time);

    let run = play(drinks_at);
    let guest = &run.guests[0];
    assert_eq!(guest.rulings[0].1.denial, Some(Denial::Corrected));
    assert_eq!(guest.summary.guest.figures.corrections, 0, "it was hidden");
    assert_eq!(guest.corrections.len(), 1);
    let audit = run.audit();
    assert!(audit.passed, "{audit}");
}

#[test]
fn a_change_that_a_snapshot_shows_is_logged_once() {
    for tick in 70..74 {
        assert_eq!(play(Tick(tick)).guests[0].corrections.len(), 1, "{tick}");
    }
}
