//! The art, as grids of the palette's letters and as code. Outlines are added afterwards.

pub(super) mod creatures;
pub(super) mod dungeon;
mod font;
pub(super) mod heroes;
pub(super) mod room;
pub(super) mod things;

use super::sprite::{Finish, Sprite};
use super::{Bitmap, Color};
use crate::Angle;

type Pictures = Vec<(Sprite, Bitmap)>;

/// Whatever points somewhere is drawn in this many directions.
const DIRECTIONS: i32 = 16;
const DIRECTION_STEPS: i32 = Angle::FULL_TURN / DIRECTIONS;

/// Every picture of the sheet.
pub(super) fn all() -> Pictures {
    [
        room::pictures(),
        heroes::pictures(),
        creatures::pictures(),
        things::pictures(),
        dungeon::pictures(),
        font::pictures(),
    ]
    .concat()
}

/// Which of the drawn directions is nearest to `angle`.
pub(super) fn direction(angle: Angle) -> usize {
    (angle.rounded(DIRECTIONS).steps() / DIRECTION_STEPS) as usize
}

/// A picture that points right, turned to each direction.
fn turnings(picture: &Bitmap) -> impl Iterator<Item = (usize, Bitmap)> {
    (0..DIRECTIONS)
        .map(|turn| picture.turned(Angle::new(turn * DIRECTION_STEPS)))
        .enumerate()
}

fn finishes(body: &Bitmap) -> [(Finish, Bitmap); 3] {
    [
        (Finish::Plain, body.outlined(Color::INK)),
        (
            Finish::Flash,
            body.silhouette(Color::WHITE).outlined(Color::INK),
        ),
        (
            Finish::Warning,
            body.outlined(Color::INK).outlined(Color::RED),
        ),
    ]
}

fn strip(art: &str) -> Vec<Bitmap> {
    Bitmap::strip(art, &[])
}
