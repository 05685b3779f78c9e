//! The dungeon: its floor and walls as one picture with the light already on it, and stone for pillars.

use super::{Pictures, strip};
use crate::FLOOR;
use crate::draw::geometry::scatter;
use crate::draw::sprite::Sprite;
use crate::draw::{Area, Bitmap, Color, HEIGHT, Point, WIDTH};

/// Where the flames on the far wall are.
pub const TORCHES: [Point; 6] = {
    const fn torch(x: i32) -> Point {
        Point::new(x, 17)
    }
    [
        torch(128),
        torch(192),
        torch(256),
        torch(384),
        torch(448),
        torch(512),
    ]
};
const BANNERS: [i32; 4] = [160, 224, 416, 480];

/// The side of the squares of stone that pillars are made of.
pub const BLOCK: i32 = 32;
/// The rows at the top of the canvas that show the far wall from above.
const COPING: i32 = 7;
const CENTRE: Point = Point::new(WIDTH / 2, 190);

pub(super) const SCONCE: &str = "
    feeeeed
    .dNnNc.
    ...n...
    ..dNc..
    ...N...
";
const BRAZIER: &str = "
    gfffffffffe
    fOoOOoOOoOd
    .ffeeeeedd.
    ..eeedddd..
    ....ddc....
    ..feeeddd..
";
/// The left half.
pub(super) const BANNER: &str = "
    onnnnnn
    .RRRRRR
    .RoRRRR
    .RoRRRR
    .RoRRRy
    .RoRRRy
    .RoRRRy
    .RoRRRy
    .RoRyyy
    .RoRRRo
    .RoRRRo
    .RoRRRR
    .RoRRRR
    .RRoRRR
    ..RRoRR
    ...RRoR
    ....RRo
    .....RR
";
/// What lies about on the floor: a skull, a bone, pebbles, two cracks, two tufts and a drain.
pub(super) const LITTER: &str = "
    ..ffff... ......... ......... b........ ......b.. ......... ......... bbbbbbbbb
    .ffffff.. ......ff. ..ee..... .b....... .....b... ....M.... ......... bdddddddb
    .fbfbfe.. .....fef. .eddb.... .bb...b.. ..b..b... .M..M..M. ..M...... bdadadadb
    .ffeffe.. ...ffb... ..bb..e.. ...bbb... ...bb.... ..M.M.M.. ..M.M.... bdadadadb
    ..fefe... .feb..... .....edb. ....b.... ....b.... ..MMMMM.. ...MM..M. bdadadadb
    ..bbbbb.. .ffb..... ..e...b.. ....b.... ....bb... ...bbb... ...bb..M. bdddddddb
    ......... ..b...... ..b...... .....b... ......b.. ......... ......... bbbbbbbbb
";
const LITTER_COUNT: i32 = 70;

pub(super) fn pictures() -> Pictures {
    vec![
        (Sprite::Room, room()),
        (Sprite::Paving, Bitmap::from_fn(144, 96, paving)),
        (Sprite::Brazier, strip(BRAZIER)[0].outlined(Color::INK)),
        (
            Sprite::PillarTop,
            Bitmap::from_fn(BLOCK, BLOCK, |at| masonry(at, 16, 16, PALE)),
        ),
        (
            Sprite::PillarFront,
            Bitmap::from_fn(BLOCK, BLOCK, |at| masonry(at, 8, 4, DARK)),
        ),
    ]
}

/// The colours of a kind of stone: its joints, its face, and its lit edge.
pub(super) type Stone = [Color; 3];
const DARK: Stone = [Color::SHADE, Color::STONE, Color::ASH];
const PALE: Stone = [Color::STONE, Color::ASH, Color::STEEL];
const FLAGS: Stone = [Color::SHADE, Color::SLATE, Color::STONE];
const CAPS: Stone = [Color::INK, Color::NIGHT, Color::SHADE];

fn room() -> Bitmap {
    let floor = Area::of(FLOOR);
    let mut room = Bitmap::from_fn(WIDTH, HEIGHT, |at| {
        let face = Area::new(floor.x, COPING, floor.w, floor.y - COPING);
        let inside = Area::new(floor.x, COPING, floor.w, floor.bottom() - COPING);
        match at {
            _ if floor.contains(at) => flagstones(at, floor),
            _ if face.contains(at) => {
                let depth =
                    (face.bottom() - at.y) * 3 + if at.y >= face.bottom() - 1 { 150 } else { 0 };
                Color::INK
                    .with_alpha(depth as u8)
                    .over(masonry(at.moved(0, -COPING), 16, 6, DARK))
            }
            _ if inside.grown(1).contains(at) => Color::ASH,
            _ if inside.grown(3).contains(at) => Color::SLATE,
            _ => masonry(at, 16, 12, CAPS),
        }
    });

    let (litter, spread) = (strip(LITTER), floor.grown(-12));
    for index in 0..LITTER_COUNT {
        let at = Point::new(
            spread.x + scatter(index, 1) % spread.w,
            spread.y + scatter(index, 2) % spread.h,
        );
        if distance(at, CENTRE) > 70 {
            // The skull and the drain, at the two ends, are the rarest.
            let kind = [0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 6, 7][index as usize % 16];
            room.stamp(&litter[kind], at.moved(-4, -4));
        }
    }
    let (sconce, banner) = (
        strip(SCONCE)[0].outlined(Color::INK),
        strip(BANNER)[0].mirrored().outlined(Color::INK),
    );
    for torch in TORCHES {
        room.stamp(&sconce, torch.moved(-4, 3));
    }
    for x in BANNERS {
        room.stamp(&banner, Point::new(x - 8, COPING + 1));
    }
    Bitmap::from_fn(WIDTH, HEIGHT, |at| lit(room.get(at), at))
}

/// Courses of `w` by `h` stones, each course half a stone along from the last.
pub(super) fn masonry(at: Point, w: i32, h: i32, stone: Stone) -> Color {
    courses(at, w, h, stone, Some(scatter(at.x / 2, at.y) % 41))
}

/// The same with no specks, which would shimmer as the camera moves.
pub(super) fn smooth_masonry(at: Point, w: i32, h: i32, stone: Stone) -> Color {
    courses(at, w, h, stone, None)
}

fn courses(at: Point, w: i32, h: i32, [joint, face, edge]: Stone, grain: Option<i32>) -> Color {
    let course = at.y.div_euclid(h);
    let along = at.x + course % 2 * w / 2;
    let (x, y, stone) = (
        along.rem_euclid(w),
        at.y.rem_euclid(h),
        scatter(along.div_euclid(w), course),
    );
    let face = [
        joint.with_alpha(70),
        joint.with_alpha(30),
        Color::CLEAR,
        edge.with_alpha(45),
    ][stone as usize % 4]
        .over(face);
    match (x, y) {
        _ if x == w - 1 || y == h - 1 => joint,
        (0, 0) => joint.with_alpha(150).over(face),
        (_, 0) => edge.with_alpha(130).over(face),
        _ if grain == Some(0) => joint.with_alpha(90).over(face),
        _ if grain == Some(1) => edge.with_alpha(80).over(face),
        _ => face,
    }
}

/// Bare flagstones, in a picture that can be laid side by side.
fn paving(at: Point) -> Color {
    masonry(at.moved(0, 32), 24, 16, FLAGS)
}

fn flagstones(at: Point, floor: Area) -> Color {
    let (x, y) = (at.x - CENTRE.x, at.y - CENTRE.y);
    let paving = masonry(at, 24, 16, FLAGS);
    let inlay = Color::TAN.with_alpha(60).over(Color::SLATE);
    // In the middle of the room is a seal: two rings round an eight-pointed star.
    let (long, short) = (x.abs().max(y.abs()), x.abs().min(y.abs()));
    let stone = match distance(at, CENTRE) {
        57 | 45 => Color::SHADE,
        56 | 46 => inlay,
        47..=55 if short < 1 || long - short < 1 => Color::SHADE,
        47..=55 => Color::STONE.with_alpha(110).over(Color::SLATE),
        ..45 if long + 5 * short < 42 || 4 * long - 2 * short < 42 => {
            if (x > 0) ^ (y > 0) ^ (x.abs() > y.abs()) {
                inlay
            } else {
                Color::STONE
            }
        }
        ..45 => Color::SHADE.with_alpha(90).over(masonry(at, 8, 8, FLAGS)),
        _ => paving,
    };
    let to_wall = (at.x - floor.x)
        .min(floor.right() - 1 - at.x)
        .min(at.y - floor.y)
        .min(floor.bottom() - 1 - at.y);
    let damp = patches(at) - to_wall.min(60) + scatter(at.x, at.y) % 24;
    let moss = match damp {
        205.. => 70,
        160.. if stone == Color::SHADE => 120,
        185.. => 32,
        _ => 0,
    };
    let wall_shadow = if at.y - floor.y < 5 || at.x - floor.x < 3 {
        90
    } else {
        0
    };
    Color::INK
        .with_alpha(wall_shadow)
        .over(Color::MOSS.with_alpha(moss).over(stone))
}

/// From 0 to 255, changing smoothly from place to place.
fn patches(at: Point) -> i32 {
    const CELL: i32 = 28;
    let corner = |right, down| scatter(at.x / CELL + right, at.y / CELL + down + 500) % 256;
    let blend = |a: i32, b: i32, along: i32| a + (b - a) * (along % CELL) / CELL;
    blend(
        blend(corner(0, 0), corner(1, 0), at.x),
        blend(corner(0, 1), corner(1, 1), at.x),
        at.y,
    )
}

/// Warm near the torches, and dark toward the corners, in bands with chequered edges.
fn lit(color: Color, at: Point) -> Color {
    let chequer = (at.x + at.y) % 2 * 4;
    let to_torch = TORCHES
        .iter()
        .map(|&torch| distance(at, torch))
        .min()
        .unwrap_or(WIDTH);
    let warmth = ((76 - to_torch + chequer) / 16).max(0) * 7;
    let gloom = ((distance(at, CENTRE) - 150 + 2 * chequer) / 36).max(0) * 17;
    Color::AMBER
        .with_alpha(warmth as u8)
        .over(Color::INK.with_alpha(gloom as u8).over(color))
}

fn distance(a: Point, b: Point) -> i32 {
    ((4 * ((a.x - b.x).pow(2) + (a.y - b.y).pow(2))).isqrt() + 1) / 2
}
