//! From a guest's frames and events to pictures. The window, the browser and the film all draw through this.

use std::time::Duration;

use backswing_arena::draw::{self, Area, Color, DrawList, Effects, Me, Point};
use backswing_arena::{Arena, Look, Status};
use backswing_guest::{Frame, GuestEvent, Seen};
use backswing_shared::{Decision, Entity, Id};

/// What one player sees, and what that has to remember between frames.
#[derive(Default)]
pub struct Screen {
    me: Id,
    effects: Effects,
    status: Option<Status>,
    /// Own attacks since the last picture.
    attacks: Vec<Decision>,
    /// The hits since then that took a creature or a bullet out of the picture.
    removals: Vec<Seen>,
    /// With prediction off, even a player's own attack waits for the host.
    pub waits_for_host: bool,
}

impl Screen {
    /// Takes something that happened to the guest.
    pub fn notice(&mut self, event: &GuestEvent<Status>) {
        if let GuestEvent::Attacked(seen) | GuestEvent::Threatened(seen) = event
            && seen.removes_target
            && !self.waits_for_host
        {
            self.removals.push(seen.clone());
        }
        match event {
            GuestEvent::Joined { id, .. } => self.me = *id,
            GuestEvent::Message(status) => self.status = Some(*status),
            GuestEvent::Attacked(seen) if !self.waits_for_host => {
                self.attacks.push(seen.decision.clone())
            }
            // The host also tells us of an opponent's attack on us.
            GuestEvent::Ruled(ruling)
                if self.waits_for_host && !ruling.threat && ruling.player == self.me =>
            {
                self.attacks.push(ruling.decision.clone());
            }
            _ => {}
        }
    }

    /// The picture of `frame`, at the time `now` on any steady clock.
    pub fn draw(&mut self, now: Duration, frame: &Frame<Arena>) -> DrawList {
        let mut entities: Vec<_> = frame.view.entities().map(copied).collect();
        entities.push(frame.me);
        entities.extend(&frame.owned);
        let id = frame.me.id;
        // First, while the effects still know what those were.
        for seen in self.removals.drain(..) {
            self.effects.add_own_removal(now, &seen.decision);
        }
        self.effects.advance(now, &entities);
        self.effects.follow_health(frame.player.health);
        if let Some(depth) = frame.level.scene.depth() {
            self.effects
                .follow_quest(depth, self.status.and_then(|status| status.quest()));
        }
        for attack in self.attacks.drain(..) {
            self.effects.add_own(&frame.level, id, &attack);
        }
        for event in &frame.events {
            self.effects.add_event(event, Some(id));
        }
        let picture = draw::Frame {
            level: &frame.level,
            entities: &entities,
            me: Some(Me {
                id,
                player: &frame.player,
            }),
            names: &frame.names,
            status: self.status,
            effects: &self.effects,
        };
        let mut list = picture.draw();
        let middle = Point::new(draw::WIDTH / 2, draw::HEIGHT / 3);
        if frame.view.is_paused() {
            draw::banner(
                &mut list,
                middle,
                "PAUSED",
                "Anyone can press P to go on",
                Color::SKY,
            );
        } else if frame.is_loading {
            list.fill(Area::CANVAS, Color::INK);
            draw::banner(
                &mut list,
                middle,
                "ON THE STAIRS",
                "The next floor is on its way",
                Color::SKY,
            );
        }
        list
    }
}

fn copied(entity: Entity<&Look>) -> Entity<Look> {
    Entity::new(entity.id, entity.pos, *entity.look)
        .with_heading(entity.heading)
        .with_height(entity.height)
}

#[cfg(test)]
pub(crate) mod tests {
    use backswing_lab::duel::ALIKE;
    use backswing_shared::Ruling;

    use super::*;

    /// P1's hit in a duel, as it reaches P2.
    pub fn shot_as_its_target_is_told() -> Ruling {
        let run = ALIKE.sim(|guest| guest).unwrap().run().unwrap();
        run.guests[1].rulings[0].1.clone()
    }

    #[test]
    fn an_opponents_attack_is_not_drawn_as_our_own() {
        let ruling = shot_as_its_target_is_told();
        for (me, own_attacks) in [(ruling.player, 1), (ruling.decision.target.unwrap(), 0)] {
            let mut screen = Screen {
                me,
                waits_for_host: true,
                ..Screen::default()
            };
            screen.notice(&GuestEvent::Ruled(ruling.clone()));
            assert_eq!(screen.attacks.len(), own_attacks);
        }
    }
}
