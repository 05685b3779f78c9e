//! Pausing, kicking, and saved characters.

use backswing_shared::{Departure, Game, Id, JoinRequest, LeaveCause, World};
use serde::{Deserialize, Serialize};

use super::{Crypt, Hero};

/// Among friends, anyone may give these.
#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    Pause,
    Resume,
    Ban(Id),
}

/// From `receive`.
pub fn obey(crypt: &mut Crypt, world: &mut World<Crypt>, order: Order) {
    match order {
        Order::Pause => world.pause(),
        Order::Resume => world.resume(),
        Order::Ban(id) => {
            crypt.banned.extend(crypt.tickets.get(&id).cloned());
            world.kick(id, "your friends have voted you out");
        }
    }
}

/// From `admit`. The guest sets its ticket with `GuestOptions::ticket`.
pub fn admit(
    crypt: &mut Crypt,
    world: &mut World<Crypt>,
    request: &JoinRequest,
) -> Result<Hero, String> {
    if crypt.banned.contains(&request.ticket) {
        return Err("you are banned from this match".to_owned());
    }
    // Guests with no ticket are strangers to each other, and have nothing to be known by.
    if !request.ticket.is_empty() {
        crypt.tickets.insert(request.id, request.ticket.clone());
    }
    match crypt.saved.remove(&request.ticket) {
        Some(hero) => Ok(hero),
        None => Ok(crypt.join(world, request.id)),
    }
}

/// From `depart`. One whose link failed is kept by the library, and may yet come back.
pub fn depart(crypt: &mut Crypt, world: &mut World<Crypt>, departure: &Departure) {
    let Some(hero) = world.player_mut(departure.id) else {
        return;
    };
    hero.arrows.clear();
    hero.bomb = None;
    if departure.cause == LeaveCause::LinkFailed {
        return;
    }
    if let Some(ticket) = crypt.tickets.remove(&departure.id) {
        crypt.saved.insert(ticket, hero.clone());
    }
}
