//! Drawing, tested by its pixels.

use std::collections::BTreeMap;
use std::time::Duration;

use backswing_shared::{Decision, Entity, Heading, Id, Pos, Rect, Tick, View};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::dungeon::{self, Act, Boss, Friend, Pack, Quest, Task, Thing};
use crate::{
    Angle, Attack, BulletKind, Event, Level, Look, Mood, Phase, Player, Pose, Scene, Species,
    Status,
};

const ME: Id = Id(1);
const TARGET: Id = Id(2);
const MIDDLE: Pos = Pos::px(640, 360);

const POSES: [Pose; 7] = [
    Pose::Standing,
    Pose::Walking,
    Pose::Swinging,
    Pose::Shooting,
    Pose::Rolling,
    Pose::Hurt,
    Pose::Down,
];
const SPECIES: [Species; 6] = [
    Species::Slime,
    Species::Bat,
    Species::Mushroom,
    Species::Golem,
    Species::Dummy,
    Species::Wisp,
];
const MOODS: [Mood; 4] = [Mood::Rising, Mood::Roaming, Mood::WindingUp, Mood::Hurt];
const BULLETS: [BulletKind; 5] = [
    BulletKind::Bite,
    BulletKind::Spit,
    BulletKind::Spore,
    BulletKind::Shard,
    BulletKind::Bolt,
];

/// One of each, but for a carried crate, which is drawn as any other is.
fn things() -> Vec<Thing> {
    use Thing::*;
    let mut things = vec![Rubble, Ferry, Crate, Pot, Crown, Arrow, Bomb];
    things.extend(
        [
            dungeon::Loot::Coin,
            dungeon::Loot::Heart,
            dungeon::Loot::Sword,
            dungeon::Loot::Bow,
        ]
        .map(Loot),
    );
    things.push(Gate { is_open: false });
    for is_on in [false, true] {
        things.extend([
            Door { is_open: is_on },
            Lever { is_pulled: is_on },
            Plate { is_pressed: is_on },
            Crystal { is_lit: is_on },
            Chest { is_open: is_on },
        ]);
    }
    things
}

fn level() -> Level {
    Level::new(Scene::Post, 0)
}

fn list_of(entities: &[Entity<Look>], effects: &Effects) -> DrawList {
    Frame {
        level: &level(),
        entities,
        me: None,
        names: &BTreeMap::new(),
        status: None,
        effects,
    }
    .draw()
}

fn painted(list: &DrawList) -> Canvas {
    let mut canvas = Canvas::default();
    canvas.paint(list);
    canvas
}

fn picture_of(pos: Pos, look: Look) -> Canvas {
    painted(&list_of(
        &[Entity::new(TARGET, pos, look)],
        &Effects::default(),
    ))
}

fn roaming(species: Species) -> Look {
    Look::Creature {
        species,
        mood: Mood::Roaming,
        health: species.health(),
    }
}

fn standing(tint: u8) -> Look {
    Look::Player {
        tint,
        facing: Angle::DOWN,
        pose: Pose::Standing,
        health: 6,
    }
}

fn own_attack(attack: Attack) -> Decision {
    let view = View::of(
        Tick(0),
        [Entity::new(TARGET, MIDDLE, roaming(Species::Dummy))],
    );
    crate::try_attack(
        &level(),
        attack,
        MIDDLE - Pos::px(50, 0),
        Angle::RIGHT,
        &view,
    )
}

/// How many marks `add` adds to the very next picture.
fn marks_added(add: impl FnOnce(&mut Effects)) -> usize {
    let mut effects = Effects::default();
    let before = list_of(&[], &effects).marks().len();
    add(&mut effects);
    list_of(&[], &effects).marks().len() - before
}

#[test]
fn no_two_looks_are_drawn_alike() {
    let players = POSES.map(|pose| Look::Player {
        tint: 0,
        facing: Angle::RIGHT,
        pose,
        health: 6,
    });
    let creatures = SPECIES.map(|species| {
        MOODS.map(|mood| Look::Creature {
            species,
            mood,
            health: 24,
        })
    });
    let bullets = BULLETS.map(|kind| Look::Bullet {
        kind,
        heading: Angle::LEFT,
    });
    let looks = [
        &players[..],
        &[0, 1, 2, 3, 4, 5].map(standing),
        creatures.as_flattened(),
        &bullets,
        &Vec::from_iter(things().into_iter().map(Look::Thing)),
        &[Look::Boss(Boss::ASLEEP)],
    ]
    .concat();
    let mut seen = vec![painted(&list_of(&[], &Effects::default()))];
    for look in looks {
        let picture = picture_of(MIDDLE, look);
        assert!(!seen.contains(&picture), "{look:?}");
        seen.push(picture);
    }
}

#[test]
fn a_body_covers_the_circle_in_which_it_can_be_hit() {
    let empty = painted(&list_of(&[], &Effects::default()));
    let bullets = BULLETS.map(|kind| Look::Bullet {
        kind,
        heading: Angle::LEFT,
    });
    for look in SPECIES
        .map(roaming)
        .into_iter()
        .chain([standing(0)])
        .chain(bullets)
    {
        let (picture, centre, radius) = (
            picture_of(MIDDLE, look),
            Point::of(MIDDLE),
            dots(look.radius()),
        );
        let is_drawn = |at: &Point| picture.bitmap().get(*at) != empty.bitmap().get(*at);
        let rim = |radius| {
            (0..32)
                .map(move |turn| centre.toward(Angle::new(turn * 32), radius))
                .filter(is_drawn)
        };
        assert!(rim(radius - 2).count() >= 26, "{look:?} is too small");
        assert!(rim(radius + 7).count() <= 6, "{look:?} is too large");
    }
}

#[test]
fn a_pillar_hides_the_feet_of_a_player_behind_it_and_none_of_one_in_front() {
    let pillar = level().pillars[0];
    let chest = |pos: Pos| {
        picture_of(pos, standing(0))
            .bitmap()
            .get(Point::of(pos).moved(-2, 2))
    };
    let x = pillar.min.x + crate::px(12);
    assert_eq!(
        chest(Pos::new(x, pillar.max.y + crate::PLAYER_RADIUS)),
        chest(MIDDLE)
    );
    assert_ne!(
        chest(Pos::new(x, pillar.min.y - crate::PLAYER_RADIUS)),
        chest(MIDDLE)
    );
}

#[test]
fn an_own_attack_shows_at_once_and_only_once() {
    for attack in [Attack::Swing, Attack::Shot] {
        assert!(marks_added(|effects| effects.add_own(&level(), ME, &own_attack(attack))) > 0);
        let mut void = own_attack(attack);
        void.verdict = backswing_shared::Verdict::Void;
        assert_eq!(
            marks_added(|effects| effects.add_own(&level(), ME, &void)),
            0
        );
    }
    let swung = Event::Swung {
        by: ME,
        origin: MIDDLE,
        aim: Angle::UP,
    };
    for echo in [
        swung,
        Event::Shot {
            by: ME,
            from: MIDDLE,
            to: Pos::ZERO,
        },
    ] {
        assert_eq!(marks_added(|effects| effects.add_event(&echo, Some(ME))), 0);
        assert!(marks_added(|effects| effects.add_event(&echo, Some(TARGET))) > 0);
    }
}

#[test]
fn a_damage_number_waits_for_the_host_and_then_goes_away() {
    let shows_number = |effects: &Effects| {
        let is_number =
            |mark: &Mark| matches!(mark, Mark::Sprite { from, .. } if *from == sheet().glyph('2'));
        list_of(&[], effects).marks().iter().any(is_number)
    };
    let mut effects = Effects::default();
    effects.add_own(&level(), ME, &own_attack(Attack::Swing));
    assert!(!shows_number(&effects));
    effects.add_event(
        &Event::Damaged {
            target: TARGET,
            by: Some(ME),
            pos: MIDDLE,
            amount: 2,
        },
        Some(ME),
    );
    assert!(shows_number(&effects));
    effects.advance(Duration::from_secs(1), &[]);
    assert!(!shows_number(&effects));
}

#[test]
fn every_printable_character_has_its_own_glyph_and_all_others_share_one() {
    let pixels = |c: char| {
        let area = sheet().glyph(c);
        (
            area.w,
            area.points()
                .map(|at| sheet().bitmap().get(at).0)
                .collect::<Vec<_>>(),
        )
    };
    let glyphs: std::collections::BTreeSet<_> = (' '..='~').chain(['é']).map(pixels).collect();
    assert_eq!(glyphs.len(), 96);
    assert_eq!(['\n', '語'].map(pixels), ['é', 'é'].map(pixels));
}

#[test]
fn a_window_shows_the_canvas_at_a_whole_scale_between_black_bars() {
    let mut list = DrawList::default();
    list.fill(Area::new(0, 0, 1, 1), Color::WHITE);
    let (fit, mut framebuffer) = (Fit::new(1500, 730), vec![7; 1500 * 730]);
    painted(&list).show(fit, &mut framebuffer);
    let white: Vec<_> = (0..framebuffer.len())
        .filter(|&index| framebuffer[index] == 0xff_ffff)
        .collect();
    assert_eq!(
        white,
        [
            5 * 1500 + 110,
            5 * 1500 + 111,
            6 * 1500 + 110,
            6 * 1500 + 111
        ]
    );
    assert_eq!(
        framebuffer.iter().filter(|&&pixel| pixel == 0).count(),
        1500 * 730 - 1280 * 720
    );
    assert_eq!(fit.world_pos(750.0, 365.0), MIDDLE);

    for (width, height) in [(1, 1), (333, 2000), (2000, 17)] {
        let mut framebuffer = vec![7; width * height];
        painted(&list).show(Fit::new(width as u32, height as u32), &mut framebuffer);
        assert!(!framebuffer.contains(&7));
    }
}

#[test]
fn a_list_is_plain_json() {
    let json = serde_json::to_value(empty_room(Duration::ZERO)).unwrap();
    let room = serde_json::json!({
        "mark": "sprite", "from": {"x": 0, "y": 0, "w": 640, "h": 360}, "at": {"x": 0, "y": 0},
        "flip": false, "tint": 0xffff_ffff_u32, "zoom": 1,
    });
    assert_eq!(json[0], room);
}

fn any_pos() -> impl Strategy<Value = Pos> {
    let units = || prop_oneof![-500..11_000, any::<i32>(), Just(i32::MIN), Just(i32::MAX)];
    (units(), units()).prop_map(|(x, y)| Pos::new(x, y))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 128,
        ..Default::default()
    })]

    #[test]
    fn whatever_a_host_sends_is_drawn_with_bounded_work(
        [a, b, c, d] in prop::array::uniform4(any_pos()),
        (byte, pick, steps, name) in (any::<u8>(), 0..840_usize, any::<i32>(), ".{0,400}"),
        (start, age) in (any::<u32>(), 0..300_u64),
    ) {
        let (angle, species, kind) = (Angle::new(steps), SPECIES[pick % 6], BULLETS[pick % 5]);
        let (pose, mood) = (POSES[pick % 7], MOODS[pick / 6 % 4]);
        let entities = [
            Entity::new(ME, a, Look::Player { tint: byte, facing: angle, pose, health: byte }),
            Entity::new(TARGET, b, Look::Creature { species, mood, health: byte }),
            Entity::new(Id(u32::MAX), c, Look::Bullet { kind, heading: angle }),
        ];
        let (mut effects, start) = (Effects::default(), Duration::from_secs(start.into()));
        effects.advance(start, &entities);
        for event in [
            Event::Swung { by: TARGET, origin: a, aim: angle },
            Event::Shot { by: TARGET, from: c, to: d },
            Event::Damaged { target: ME, by: None, pos: d, amount: byte },
            Event::Slain { id: None, species, pos: b, points: u16::MAX },
            Event::Burst { id: None, kind, pos: c },
            Event::Reviving { player: ME, percent: byte },
            Event::Revived { player: ME, pos: d },
        ] {
            effects.add_event(&event, Some(ME));
        }
        effects.advance(start + Duration::from_millis(age), &entities);
        let mut player = Player::new(a, byte);
        (player.health, player.roll_wait) = (byte, byte);
        let pillars = vec![Rect::new(a, b), Rect::new(d, c)];
        let status = Status {
            wave: u16::MAX,
            score: u32::MAX,
            best: u32::MAX,
            phase: Phase::Wiped,
        };
        let list = Frame {
            level: &Level { pillars, ..Level::new(Scene::Waves, 0) },
            entities: &entities,
            me: Some(Me { id: ME, player: &player }),
            names: &BTreeMap::from([(ME, name)]),
            status: Some(status),
            effects: &effects,
        }
        .draw();
        prop_assert!(list.marks().len() < 1200);
        prop_assert!(painted(&list).bitmap().pixels().iter().all(|color| color.alpha() == 255));
    }

    #[test]
    fn so_is_whatever_it_sends_of_the_dungeon(
        [a, b, mark] in prop::array::uniform3(any_pos()),
        (byte, word, height) in (any::<u8>(), any::<u16>(), any::<i32>()),
        won_in in any::<Option<u32>>(),
    ) {
        let boss = Look::Boss(Boss { health: word, full: word / 300, act: Act::Leaping });
        let looks = things().into_iter().map(Look::Thing).chain([boss]);
        let mut entities: Vec<_> = (2..).zip(looks).map(|(id, look)| {
            Entity::new(Id(id), b, look).with_heading(Heading(word)).with_height(height)
        }).collect();
        entities.push(Entity::new(ME, a, standing(byte)).with_height(height));
        let mut pack = Pack::default();
        (pack.down_steps, pack.bomb_wait, pack.gold) = (word, byte, word);
        let friend = Some(Friend { id: TARGET, depth: byte % 6, pos: b, is_person: true });
        let quest = Quest { depth: byte / 40, room: byte, task: Task::Hold, mark, is_eased: false, friend, won_in };
        let mut effects = Effects::default();
        effects.add_event(&Event::Blast { by: TARGET, pos: b }, Some(ME));
        effects.add_event(&Event::Broke { id: TARGET, look: boss, pos: a }, Some(ME));
        let list = Frame {
            level: &Level::new(Scene::Dungeon(byte % 6), 0),
            entities: &entities,
            me: Some(Me { id: ME, player: &Player::new(a, byte).with_pack(pack) }),
            names: &BTreeMap::new(),
            status: Some(Status { phase: Phase::Delving(quest), ..Status::default() }),
            effects: &effects,
        }
        .draw();
        prop_assert!(list.marks().len() < 2500);
        prop_assert!(painted(&list).bitmap().pixels().iter().all(|color| color.alpha() == 255));
    }
}

#[test]
fn a_small_window_is_filled_and_only_the_edges_of_pixels_are_blended() {
    let mut list = DrawList::default();
    list.fill(Area::CANVAS, Color::INK);
    list.fill(Area::new(0, 0, 101, HEIGHT), Color::BONE);
    let (fit, mut framebuffer) = (Fit::snug(1366, 672), vec![7; 1366 * 672]);
    assert_eq!(fit.size(), (1194, 671));
    painted(&list).show(fit, &mut framebuffer);

    let row = &framebuffer[300 * 1366..][..1366];
    let runs = Vec::from_iter(row.chunk_by(|a, b| a == b).map(<[u32]>::len));
    assert_eq!(runs, [86, 188, 1, 1005, 86]);
    assert_eq!((row[0], row[86]), (0, Color::BONE.0 & 0xff_ffff));
    assert_eq!(Fit::snug(1920, 945), Fit::new(1920, 945));
}
