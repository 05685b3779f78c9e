//! Each guest's sight in a field, through lightyear's own network visibility.

use backswing_arena::{Field, px};
use backswing_shared::Pos;
use bevy::prelude::*;
use lightyear::prelude::*;

/// The margin that Backswing's host uses.
const MARGIN: i32 = px(16);

/// Where something really is. Its `Position` holds only the low 16 bits.
#[derive(Component)]
pub struct Place(pub Pos);

/// On a player: whether its guest sees each thing, in the order in which they were first met.
#[derive(Component, Default)]
pub struct Seen(Vec<bool>);

/// Tells lightyear only of what has entered or left, and only as often as it sends.
pub fn update(
    mut is_due: Local<bool>,
    mut things: Local<Vec<Entity>>,
    added: Query<Entity, Added<Place>>,
    places: Query<&Place>,
    mut viewers: Query<(&Place, &ControlledBy, &mut Seen)>,
    mut commands: Commands,
) {
    things.extend(&added);
    *is_due = !*is_due;
    let positions: Vec<_> = things
        .iter()
        .map(|&thing| places.get(thing).map_or(Pos::ZERO, |place| place.0))
        .collect();
    for (Place(eye), guest, mut seen) in &mut viewers {
        if !*is_due && seen.0.len() == things.len() {
            continue;
        }
        // Everything is visible until lightyear is told otherwise.
        seen.0.resize(things.len(), true);
        for ((&thing, pos), is_seen) in things.iter().zip(&positions).zip(&mut seen.0) {
            let margin = if *is_seen { MARGIN } else { 0 };
            let is_in_sight = (pos.x - eye.x).abs() <= Field::SIGHT.x + margin
                && (pos.y - eye.y).abs() <= Field::SIGHT.y + margin;
            match (std::mem::replace(is_seen, is_in_sight), is_in_sight) {
                (false, true) => commands.gain_visibility(thing, guest.owner),
                (true, false) => commands.lose_visibility(thing, guest.owner),
                _ => {}
            }
        }
    }
}
