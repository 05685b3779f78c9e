//! The dungeon: each floor's stone, its fittings and loot, and the parts of the boss.

use backswing_shared::Pos;

use super::room::{BANNER, LITTER, SCONCE, Stone, masonry, smooth_masonry};
use super::{Pictures, finishes, strip, turnings};
use crate::draw::geometry::scatter;
use crate::draw::sprite::{Prop, Sprite, Surface};
use crate::draw::{Bitmap, Color, HEIGHT, Point, WIDTH};
use crate::dungeon::{FLOORS, Loot, Map, Thing};

/// The side of a tile.
pub const SIDE: i32 = 24;
/// The radii of the balls that the boss is made of.
pub const BALLS: [i32; 5] = [5, 7, 9, 14, 21];
pub const LITTER_KINDS: usize = 7;
pub const SEAL_RADIUS: i32 = 70;

/// What sets one floor's stone apart: a colour washed over it, and what lies in its pits.
struct Theme {
    wash: Color,
    depths: Stone,
}

const THEMES: [Theme; FLOORS as usize] = [
    Theme {
        wash: Color::WOOD.with_alpha(26),
        depths: [Color::INK, Color::INK, Color::NIGHT],
    },
    Theme {
        wash: Color::BLUE.with_alpha(40),
        depths: [Color::INK, Color::INK, Color::SHADE],
    },
    Theme {
        wash: Color::BARK.with_alpha(90),
        depths: [Color::INK, Color::WINE, Color::AMBER],
    },
    Theme {
        wash: Color::PLUM.with_alpha(56),
        depths: [Color::INK, Color::MOSS, Color::GREEN],
    },
];

const LEVERS: &str = "
    rr.............. ..............ll
    rwr............. .............lwl
    rRn............. .............nmM
    ..nN............ ............nN..
    ...nN........... ...........nN...
    ....nN.......... ..........nN....
    .....nN......... .........nN.....
    ......nN........ ........nN......
    .....ggggff..... .....ggggff.....
    ....gfkkkkfe.... ....gfkkkkfe....
    ...gfffyofffe... ...gfffyofffe...
    ..gffffooffeee.. ..gffffooffeee..
    ..eeeeeeeedddd.. ..eeeeeeeedddd..
";
const CRYSTALS: &str = "
    .....qq..... .....ww.....
    ....qpqQ.... ....wwij....
    ...qppqQQ... ...wwwijj...
    ..qppqqQQQ.. ..wwwiijjJ..
    ..qpqqqQQQ.. ..wwiiijjJ..
    .qqpqqqQQQQ. .iwwiiijjjJ.
    .qqqqqqQQQQ. .iiwiiijjjJ.
    .qqqqqqQQQQ. .iiiiiijjjJ.
    ..qqqqqQQQ.. ..iiiiijjJ..
    ..qqqqQQQQ.. ..iiiijjJJ..
    ...qqqQQQ... ...iijjJJ...
    ....qQQQ.... ....jjJJ....
    .gggfffffee. .gggfffffee.
    ..feeeeedd.. ..feeeeedd..
    ...eeeddc... ...eeeddc...
    ...eedddc... ...eedddc...
    ...dddccb... ...dddccb...
    ...cccbba... ...cccbba...
";
/// Left halves, as are the pot, the crate and the crown.
const CHESTS: &str = "
    ......... ..NNoNNNN
    ......... .NNNoNNNN
    ..SSySSSS .NaaaaaaN
    .SnnynnnN .Naaaaaaa
    SnnnonnnN SaaaaaaaN
    nnnnonnnn Saaaaaaaa
    NNNNONNyy SSSSySSSS
    kkkkkkkyk nnnnonnyk
    nnnnonnoo nnnnonnoo
    nnnnonnnn nnnnonnnn
    NNNNONNNN NNNNONNNN
    NNNNONNNN NNNNONNNN
";
const POT: &str = "
    ...sss
    ..sNNN
    ...SSS
    ...OOO
    ..SSSS
    .SsSSS
    SssSSS
    SwOwOw
    OSSSSS
    OOSSSS
    .OOOOO
    ..NNNN
";
const CRATE: &str = "
    ssssssss
    sSSSSSSS
    sSnSSnSS
    sSnSSnSS
    sSSSSSSS
    gnnnnnnn
    nSNNNNNN
    nNSnNNNN
    nNNSnNNN
    nNNNSnNN
    nNNNNSnN
    nNNNNNSS
    nNNNNSnN
    nNNNSnNN
    gnnnnnnn
";
const CROWN: &str = "
    w......w
    y..w...y
    yy.y..yy
    yyyyy.yy
    yyyyyyyy
    yjyyryyr
    yyyyyyyr
    oooooooo
    OOOOOOOO
";
const COIN: &str = "
    .yyy.
    ywyyo
    ywoyo
    yyoyo
    yyyoo
    .ooo.
";
const BOMB: &str = "
    .....yw.
    ....n.o.
    ..ggn...
    .fffeed.
    fwfeeddc
    ffeeeddc
    eeeedddc
    dddddccc
    .dccccc.
";
const ARROW: &str = "
    ii.........w..
    .iiSSSSSSSSwww
    ii.........w..
";
const POINTER: &str = "
    .......y.....
    .......yy....
    .......ywy...
    wwwwwwwwyyy..
    yyyyyyyyyyyy.
    ooooooooyyo..
    .......oyo...
    .......oo....
    .......o.....
";

pub(super) fn pictures() -> Pictures {
    let mut pictures = Pictures::new();
    for (depth, theme) in (1..).zip(&THEMES) {
        for surface in [Surface::Floor, Surface::Face, Surface::Top, Surface::Depths] {
            let picture = Bitmap::from_fn(6 * SIDE, 4 * SIDE, |at| stone(theme, surface, at));
            pictures.push((Sprite::Ground { depth, surface }, picture));
        }
        pictures.push((Sprite::Chart { depth }, chart(Map::at(depth))));
    }

    let whole = |art| strip(art).iter().map(Bitmap::mirrored).collect::<Vec<_>>();
    let (levers, crystals, chests) = (strip(LEVERS), strip(CRYSTALS), whole(CHESTS));
    let mut things = vec![
        (Thing::Pot, whole(POT).remove(0)),
        (Thing::Crate, whole(CRATE).remove(0)),
        (Thing::Crown, whole(CROWN).remove(0)),
        (Thing::Bomb, strip(BOMB).remove(0)),
        (Thing::Loot(Loot::Coin), strip(COIN).remove(0)),
        (
            Thing::Ferry,
            Bitmap::from_fn(2 * SIDE - 2, 2 * SIDE + 2, deck),
        ),
        (Thing::Rubble, Bitmap::from_fn(SIDE - 2, SIDE - 2, rubble)),
        (
            Thing::Door { is_open: false },
            Bitmap::from_fn(SIDE - 2, SIDE - 2, door),
        ),
    ];
    for is_on in [false, true] {
        let frame = usize::from(is_on);
        things.extend([
            (Thing::Lever { is_pulled: is_on }, levers[frame].clone()),
            (Thing::Crystal { is_lit: is_on }, crystals[frame].clone()),
            (Thing::Chest { is_open: is_on }, chests[frame].clone()),
            (
                Thing::Plate { is_pressed: is_on },
                Bitmap::from_fn(22, 20, |at| plate(at, is_on)),
            ),
        ]);
    }
    pictures.extend(
        things
            .iter()
            .map(|(thing, art)| (Sprite::Thing(*thing), art.outlined(Color::INK))),
    );

    let mut props = vec![
        (
            Prop::Seal,
            Bitmap::from_fn(2 * SEAL_RADIUS + 1, 2 * SEAL_RADIUS + 1, seal),
        ),
        (Prop::Gloom, Bitmap::from_fn(WIDTH, HEIGHT, gloom)),
        (Prop::Sconce, strip(SCONCE)[0].outlined(Color::INK)),
        (Prop::Banner, whole(BANNER)[0].outlined(Color::INK)),
        (
            Prop::Stairs,
            Bitmap::from_fn(SIDE + 6, SIDE + 6, stairs).outlined(Color::INK),
        ),
    ];
    props.extend((0..).map(Prop::Litter).zip(strip(LITTER)));
    let mut turn = |name: fn(usize) -> Prop, art: &Bitmap| {
        props.extend(
            turnings(art).map(|(direction, turned)| (name(direction), turned.outlined(Color::INK))),
        );
    };
    turn(Prop::Arrow, &strip(ARROW)[0]);
    turn(Prop::Pointer, &strip(POINTER)[0]);
    turn(Prop::Claw, &Bitmap::from_fn(28, 28, claw));
    turn(Prop::Sting, &Bitmap::from_fn(36, 36, sting));
    pictures.extend(
        props
            .into_iter()
            .map(|(prop, art)| (Sprite::Prop(prop), art)),
    );

    for radius in BALLS {
        let shell = [Color::PINK, Color::RED, Color::WINE, Color::PLUM];
        let art = Bitmap::from_fn(2 * radius, 2 * radius, |at| {
            ball(at.moved(-radius, -radius), radius, shell)
        });
        pictures.extend(finishes(&art).map(|(finish, art)| (Sprite::Ball { radius, finish }, art)));
    }
    pictures
}

fn stone(theme: &Theme, surface: Surface, at: Point) -> Color {
    // Each kind repeats within the picture, so that it can be laid side by side.
    let laid = |w, h, colors| theme.wash.over(smooth_masonry(at, w, h, colors));
    match surface {
        Surface::Floor => laid(24, 24, [Color::NIGHT, Color::SLATE, Color::ASH]),
        Surface::Face => {
            let shade = Color::INK.with_alpha((at.y % SIDE / 6 * 30) as u8);
            shade.over(laid(12, 6, [Color::SLATE, Color::ASH, Color::STEEL]))
        }
        Surface::Top => {
            Color::INK
                .with_alpha(120)
                .over(laid(24, 12, [Color::INK, Color::NIGHT, Color::SHADE]))
        }
        Surface::Depths => {
            let [dark, middle, bright] = theme.depths;
            let row = at.y / 3;
            match scatter((at.x + row % 4 * 3) % (6 * SIDE) / 12, row) % 29 {
                0 if at.y % 3 == 0 => bright.with_alpha(150).over(middle),
                1..=3 => dark.with_alpha(135).over(middle),
                4 | 5 if at.y % 3 > 0 => dark.with_alpha(30).over(middle),
                _ => dark.with_alpha(105).over(middle),
            }
        }
    }
}

/// A floor's plan, one pixel to a tile, without its vault.
fn chart(map: &Map) -> Bitmap {
    let (width, height) = map.size();
    Bitmap::from_fn(width, height, |at| match map.tile(at.x, at.y) {
        tile if tile.is_wall() || tile.is_secret || tile.letter == b'%' => Color::CLEAR,
        tile if tile.is_pit() => Color::SHADE,
        _ => Color::ASH,
    })
}

/// Darkness that closes in towards the edges of the screen, in a few flat bands.
fn gloom(at: Point) -> Color {
    let distance = Pos::new(at.x - WIDTH / 2, (at.y - HEIGHT / 2) * 3 / 2).length();
    Color::INK.with_alpha((((distance - 170) / 44).max(0) * 24) as u8)
}

/// Two rings round a star, inlaid in the middle of a hall.
fn seal(at: Point) -> Color {
    let (x, y) = (at.x - SEAL_RADIUS, at.y - SEAL_RADIUS);
    let (long, short) = (x.abs().max(y.abs()), x.abs().min(y.abs()));
    let (inlay, groove) = (Color::TAN.with_alpha(60), Color::INK.with_alpha(70));
    match SEAL_RADIUS - Pos::new(x, y).length() {
        ..0 => Color::CLEAR,
        0 | 12 => groove,
        1 | 11 => inlay,
        2..=10 => Color::SILVER.with_alpha(14),
        _ if long + 5 * short > 54 && 4 * long - 2 * short > 54 => Color::INK.with_alpha(30),
        _ if (x > 0) ^ (y > 0) ^ (x.abs() > y.abs()) => inlay,
        _ => groove,
    }
}

fn planks(across: i32, along: i32) -> Color {
    match (across % 6, scatter(across, along / 5) % 7) {
        (5, _) => Color::BARK,
        (0, _) => Color::TAN.with_alpha(110).over(Color::WOOD),
        (_, 0) => Color::BARK.with_alpha(90).over(Color::WOOD),
        _ => Color::WOOD,
    }
}

fn deck(Point { x, y }: Point) -> Color {
    match y {
        46.. => Color::BARK,
        3 | 42 if x % 6 == 2 => Color::SILVER,
        2..=4 | 41..=43 => Color::ASH,
        _ => planks(x + 1, y),
    }
}

fn door(Point { x, y }: Point) -> Color {
    match (x, y) {
        (_, 3 | 17) if x % 6 == 2 => Color::SILVER,
        (_, 3 | 4 | 17 | 18) => Color::ASH,
        (10 | 11, 10 | 11) => Color::BARK,
        (9..=12, 9..=12) => Color::GOLD,
        _ => planks(x + 1, y),
    }
}

fn rubble(at: Point) -> Color {
    let zigzag = |along: i32| (along % 8 - 4).abs();
    let is_crack = (at.x - 8 - zigzag(at.y)).abs() < 1 + at.y / 6 % 2
        || at.y == 4 + zigzag(at.x) + at.x / 3
        || (at.x < 10 && at.y == 19 - at.x / 2 - zigzag(at.x) / 2);
    if is_crack {
        Color::INK
    } else {
        Color::TAN.with_alpha(60).over(masonry(
            at,
            12,
            6,
            [Color::STONE, Color::STEEL, Color::SILVER],
        ))
    }
}

fn plate(Point { x, y }: Point, is_pressed: bool) -> Color {
    let (face, rune, sunk) = if is_pressed {
        (Color::MOSS, Color::LIME, 2)
    } else {
        (Color::STEEL, Color::GOLD, 0)
    };
    match (2 * x - 21).abs() + (2 * (y - sunk) - 16).abs() {
        _ if y < sunk => Color::INK,
        _ if y > 16 + sunk => Color::STONE,
        _ if y == sunk || x == 0 => Color::WHITE.with_alpha(90).over(face),
        ..=3 | 10..=13 => rune,
        _ => face,
    }
}

/// Steps that go down and away, into the dark.
fn stairs(Point { x, y }: Point) -> Color {
    if !(3..SIDE + 3).contains(&x) || y < 3 {
        return if x == 0 || y == 0 {
            Color::SILVER
        } else {
            Color::STEEL
        };
    }
    let tread = if y % 5 == 0 {
        Color::SILVER
    } else {
        Color::ASH
    };
    Color::INK
        .with_alpha((255 - y / 5 * 48).clamp(0, 255) as u8)
        .over(tread)
}

/// A ball lit from the top left, in four bands from light to dark. `at` is from its middle.
fn ball(at: Point, radius: i32, bands: [Color; 4]) -> Color {
    let (here, radius) = (Pos::new(4 * at.x + 2, 4 * at.y + 2), 4 * radius);
    let from_light =
        here.distance(Pos::new(-radius / 3, -radius * 2 / 5)) + (at.x + at.y).rem_euclid(2) * 3;
    match from_light * 100 / radius {
        _ if here.length() >= radius => Color::CLEAR,
        ..20 => bands[0],
        20..75 => bands[1],
        75..122 => bands[2],
        _ => bands[3],
    }
}

/// It opens to the right.
fn claw(at: Point) -> Color {
    let at = at.moved(-14, -14);
    if (2 * at.y + 1).abs() < at.x + 1 + at.x.rem_euclid(3) {
        return Color::CLEAR;
    }
    ball(
        at,
        13,
        [Color::WHITE, Color::SILVER, Color::STEEL, Color::ASH],
    )
}

/// A bulb, with its barb to the right.
fn sting(at: Point) -> Color {
    let at = at.moved(-18, -18);
    match ball(
        at,
        10,
        [Color::WHITE, Color::GOLD, Color::AMBER, Color::RUST],
    ) {
        Color::CLEAR if at.x > 0 && (2 * at.y + 1).abs() < 18 - at.x => Color::BONE,
        color => color,
    }
}
