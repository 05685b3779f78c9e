//! Predicted kills and pick-ups.
//!
//! A hit takes a round trip and a buffer to show in a player's snapshots. Until then the dead foe
//! would stand there, and draw another swing. So a player's own hits are laid over its picture
//! until the snapshot that is being drawn has taken account of them.
//!
//! Both ends keep this list, and each fills it from its own judging. Which hits apply follows
//! from the view stamp alone, so the host's picture is still exactly the guest's.
//!
//! Step 100 kills a foe, and the host plays that step in tick 130. Pictures drawn from snapshots
//! before 130 hide the foe. From 130 on they show what the host did: it is dead, or it is back.

use std::collections::VecDeque;

use crate::interpolation::view::Overlay;
use crate::{Decision, Effect, Game, HostTime, Id, PendingHit, Span, Step, Tick, View};

/// A hit stops applying to views this much later than its own, though no snapshot has shown it.
const LIFETIME: Span = Span::ms(2000);

/// Several times what a cleave through a crowd leaves pending.
const MAX_PENDING: usize = 4096;

/// One player's recent hits that have a predicted effect.
#[derive(Default)]
pub struct PendingHits(VecDeque<Hit>);

struct Hit {
    step: Step,
    expires: HostTime,
    target: Id,
    decision: Decision,
    /// The earliest snapshot that is known to take account of it.
    shown_from: Option<Tick>,
}

impl PendingHits {
    /// Takes a decision that was made in `view`, and says whether the game predicts anything of it.
    pub fn add<G: Game>(
        &mut self,
        level: &G::Level,
        step: Step,
        view: &View<G::Look>,
        decision: &Decision,
    ) -> bool {
        let Some(target) = decision.hit().and_then(|target| view.get(target)) else {
            return false;
        };
        if G::predict_hit(&PendingHit::new(level, decision, target.look)) == Effect::Unchanged {
            return false;
        }
        if self.0.len() == MAX_PENDING {
            self.0.pop_front();
        }
        self.0.push_back(Hit {
            step,
            expires: view.time() + LIFETIME,
            target: target.id,
            decision: decision.clone(),
            shown_from: None,
        });
        true
    }

    /// The snapshot of `tick` takes account of every step before `next`.
    pub fn handle_snapshot(&mut self, tick: Tick, next: Step) {
        for hit in &mut self.0 {
            if hit.step < next && hit.shown_from.is_none_or(|known| tick < known) {
                hit.shown_from = Some(tick);
            }
        }
    }

    /// Drops the hits of `step` and later ones, which are about to be judged again.
    pub fn forget_from(&mut self, step: Step) {
        self.0.retain(|hit| hit.step < step);
    }

    /// Drops those that apply to no view from `oldest_view` on.
    pub fn forget_expired(&mut self, oldest_view: HostTime) {
        let has_expired = |hit: &mut Hit| hit.expires <= oldest_view;
        while self.0.pop_front_if(has_expired).is_some() {}
    }

    /// The same picture with these hits in it, in place of any that it had.
    pub fn lay_over<G: Game>(&self, level: &G::Level, view: View<G::Look>) -> View<G::Look> {
        let mut overlay = Overlay::new();
        for hit in &self.0 {
            if hit.expires <= view.time() {
                continue;
            }
            let Some((tick, track)) = view.source_of(hit.target) else {
                continue;
            };
            if hit.shown_from.is_some_and(|shown_from| shown_from <= tick) {
                // A removed entity is drawn through its last tick,
                // and would flash back for a frame.
                if track.ended.is_some() {
                    overlay.insert(hit.target, None);
                }
                continue;
            }
            let look = match overlay.get(&hit.target) {
                Some(Some(changed)) => changed,
                Some(None) => continue,
                None => &track.look,
            };
            match G::predict_hit(&PendingHit::new(level, &hit.decision, look)) {
                Effect::Unchanged => continue,
                Effect::Changed(look) => overlay.insert(hit.target, Some(look)),
                Effect::Removed => overlay.insert(hit.target, None),
            };
        }
        view.with_overlay(overlay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Entity, Pos, Shape, Target, World};

    const FOE: Id = Id(7);

    /// A look is a foe's health, and each hit takes one.
    struct Brawl;

    impl Game for Brawl {
        const NAME: &str = "brawl";
        type Level = ();
        type Input = ();
        type Player = ();
        type Look = u8;
        type Event = ();
        type Message = ();

        fn predict_hit(hit: &PendingHit<Self>) -> Effect<u8> {
            match hit.look {
                0 | 1 => Effect::Removed,
                health => Effect::Changed(health - 1),
            }
        }

        fn show(id: Id, _: &()) -> Entity<u8> {
            Entity::new(id, Pos::ZERO, 0)
        }

        fn level(&self) {}

        fn join(&mut self, _: &mut World<Self>, _: Id) {}
    }

    fn snapshot(tick: u32, health: u8) -> View<u8> {
        View::of(Tick(tick), [Entity::new(FOE, Pos::ZERO, health)])
    }

    fn hit_on(steps: &[u32]) -> PendingHits {
        let foe = Target::new(FOE, Pos::ZERO, 8);
        let blow = Decision::nearest("blow", Pos::ZERO, Shape::Circle { reach: 8 }, [foe], &[]);
        let mut hits = PendingHits::default();
        for &step in steps {
            assert!(hits.add::<Brawl>(&(), Step(step), &snapshot(110, 2), &blow));
        }
        hits
    }

    fn drawn(hits: &PendingHits, tick: u32, health: u8) -> Option<u8> {
        let view = hits.lay_over::<Brawl>(&(), snapshot(tick, health));
        view.get(FOE).map(|foe| *foe.look)
    }

    #[test]
    fn hits_add_up_and_each_gives_way_to_the_snapshot_that_shows_it() {
        let mut hits = hit_on(&[100, 101]);
        hits.handle_snapshot(Tick(130), Step(101));
        hits.handle_snapshot(Tick(132), Step(103));

        assert_eq!(drawn(&hits, 128, 2), None, "two pending hits kill it");
        assert_eq!(drawn(&hits, 130, 1), None, "the host counted the first");
        assert_eq!(drawn(&hits, 130, 2), Some(1), "the host denied the first");
        assert_eq!(drawn(&hits, 132, 2), Some(2), "the host denied both");
    }

    #[test]
    fn a_hit_that_no_snapshot_shows_is_given_up() {
        let hits = hit_on(&[100]);
        assert_eq!(
            [229, 230].map(|tick| drawn(&hits, tick, 2)),
            [Some(1), Some(2)]
        );
    }
}
