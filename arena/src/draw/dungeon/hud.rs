//! What is written over the dungeon: the goal and the way to it, the chart, the pack and the ending.

use backswing_shared::{Pos, TICKS_PER_SECOND};

use crate::draw::animation::cycle;
use crate::draw::art::direction;
use crate::draw::geometry::scatter;
use crate::draw::hud::{BANNER, PANEL_HEIGHT, PANEL_TOP, banner, charge_bar};
use crate::draw::sprite::{Prop, Sprite};
use crate::draw::{Area, Color, DrawList, Frame, HEIGHT, Point, Style, WIDTH, sheet, text_width};
use crate::dungeon::{
    Act, BOMB_COOLDOWN, DOWN_STEPS, FLOORS, Loot, Map, Pack, Quest, TILE, Task, Thing, USE_REACH,
};
use crate::{Angle, Look, Player};

const PACK: Area = Area::new(86, PANEL_TOP, 76, PANEL_HEIGHT);
const GOAL: Area = Area::new(164, PANEL_TOP, 330, PANEL_HEIGHT);
const CHART: Area = Area::new(496, PANEL_TOP, 140, PANEL_HEIGHT);
/// A mark in here is pointed at. For one outside, the pointer shows the way.
const IN_VIEW: Area = Area::new(20, 60, WIDTH - 40, HEIGHT - 80);
/// For how long a floor's name is shown, and a new goal stands out.
const NEWS_MS: i32 = 2200;

pub fn draw(list: &mut DrawList, frame: &Frame, depth: u8, player: &Player, pack: &Pack) {
    let (depth, map) = (depth.clamp(1, FLOORS), Map::at(depth));
    let quest = frame.status.and_then(|status| status.quest());
    // A player that is behind the party has only to catch up.
    let own = quest.map(|quest| {
        if quest.depth > depth {
            Quest {
                task: Task::Stairs,
                mark: map.stairs(),
                ..quest
            }
        } else {
            quest
        }
    });
    let pursued = own.filter(|quest| quest.depth >= depth && quest.won_in.is_none());

    list.in_world(frame.camera(), |list| {
        let is_prompted = prompt(list, frame, player);
        if let Some(quest) = pursued.filter(|_| !is_prompted) {
            point_the_way(list, frame, map, player.pos, &quest);
        }
    });
    belongings(list, pack);
    chart(list, frame, depth, player.pos, pursued);
    list.panel(GOAL);
    if let Some(quest) = pursued {
        let [what, how] = quest.goal();
        let is_news =
            frame.effects.goal_ms() < NEWS_MS && cycle(frame.effects.now_ms(), 180, 2) == 0;
        let middle = Point::new(GOAL.x + GOAL.w / 2, GOAL.y + 5);
        list.centred_text(
            middle,
            &format!("Floor {depth}: {what}"),
            if is_news { Color::WHITE } else { Color::GOLD },
        );
        list.centred_text(middle.moved(0, 10), how, Color::SILVER);
    }
    boss_bar(list, frame);

    if let (Some(seconds), Some(status)) = (quest.and_then(|quest| quest.won_in), frame.status) {
        ending(list, seconds, status.score, frame.effects.goal_ms());
    } else if player.is_down() {
        let wait = u32::from(DOWN_STEPS.saturating_sub(pack.down_steps)).div_ceil(TICKS_PER_SECOND);
        let advice = format!(
            "A friend in your circle revives you. Or get up in {wait} s, for a quarter of your gold."
        );
        banner(list, BANNER, "YOU ARE DOWN", &advice, Color::RED);
    } else if frame.effects.floor_ms() < NEWS_MS {
        banner(
            list,
            BANNER,
            &map.name.to_uppercase(),
            &format!("Floor {depth} of {FLOORS}"),
            Color::GOLD,
        );
    }
}

/// Says what the use key would do, if anything.
fn prompt(list: &mut DrawList, frame: &Frame, player: &Player) -> bool {
    let offers = frame.entities.iter().filter_map(|entity| {
        let verb = match entity.look.thing()? {
            Thing::Plate { .. } if player.has_crate() => "set down",
            thing => thing.verb().filter(|_| !player.has_crate())?,
        };
        Some((entity.pos.distance(player.pos), entity.pos, verb))
    });
    let nearest = offers.min_by_key(|&(distance, ..)| distance);
    let Some((_, pos, verb)) =
        nearest.filter(|&(distance, ..)| distance < USE_REACH && !player.is_down())
    else {
        return false;
    };
    let width = text_width(verb) + 17;
    let at = Point::of(pos).moved(-width / 2, 15);
    list.panel(Area::new(at.x, at.y, width, 14));
    let end = list.text(at.moved(4, 3), "E", Color::GOLD);
    list.text(end.moved(3, 0), verb, Color::BONE);
    true
}

fn point_the_way(list: &mut DrawList, frame: &Frame, map: &'static Map, me: Pos, quest: &Quest) {
    let bob = [0, 1, 2, 1][cycle(frame.effects.now_ms(), 140, 4)];
    let pointer = |angle| Sprite::Prop(Prop::Pointer(direction(angle)));
    let (camera, mark) = (frame.camera(), Point::of(quest.mark));
    if IN_VIEW.moved(camera.corner).contains(mark) {
        if !matches!(quest.task, Task::Clear | Task::Boss) {
            list.sprite(pointer(Angle::DOWN), mark.moved(0, -22 - bob), Style::PLAIN);
        }
        return;
    }
    // A few tiles ahead, so that it doesn't swing about with each one.
    let route = map.route(quest.mark);
    let ahead = (0..4)
        .try_fold(me, |pos, _| route.next(pos))
        .unwrap_or(quest.mark);
    let angle = Angle::of(ahead - me);
    let centre = camera.corner.moved(WIDTH / 2, HEIGHT / 2);
    list.sprite(
        pointer(angle),
        centre.toward(angle, 44 + bob),
        Style::faded(210),
    );
}

fn belongings(list: &mut DrawList, pack: &Pack) {
    list.panel(PACK);
    list.sprite(
        Sprite::Thing(Thing::Loot(Loot::Coin)),
        Point::new(PACK.x + 9, PACK.y + 9),
        Style::PLAIN,
    );
    list.text(
        Point::new(PACK.x + 15, PACK.y + 5),
        &pack.gold.to_string(),
        Color::GOLD,
    );
    let direction = direction(Angle::degrees(-45));
    for (right, sprite, bonus) in [
        (46, Sprite::Sword { direction }, pack.sword),
        (62, Sprite::Crossbow { direction }, pack.bow),
    ] {
        if bonus > 0 {
            list.sprite(sprite, Point::new(PACK.x + right, PACK.y + 8), Style::PLAIN);
        }
    }
    charge_bar(list, PACK, "Bomb", pack.bomb_wait, BOMB_COOLDOWN);
}

fn chart(list: &mut DrawList, frame: &Frame, depth: u8, me: Pos, quest: Option<Quest>) {
    list.panel(CHART);
    let plan = sheet().area(Sprite::Chart { depth });
    let corner = Point::new(CHART.x + (CHART.w - plan.w) / 2, CHART.y + 1);
    list.part(plan, corner, Style::PLAIN);
    let mut dot = |pos: Pos, color| {
        let at = Area::new(corner.x + pos.x / TILE, corner.y + pos.y / TILE, 1, 1);
        list.fill(at.grown(1).within(CHART), color);
    };
    if let Some(quest) = quest {
        if let Some(friend) = quest.friend.filter(|friend| friend.depth == depth) {
            dot(friend.pos, Color::LIME);
        }
        if cycle(frame.effects.now_ms(), 300, 3) > 0 {
            dot(quest.mark, Color::GOLD);
        }
    }
    dot(me, Color::WHITE);
}

fn boss_bar(list: &mut DrawList, frame: &Frame) {
    let awake = frame.entities.iter().find_map(|entity| match entity.look {
        Look::Boss(boss) if boss.act != Act::Asleep => Some(boss),
        _ => None,
    });
    let Some(boss) = awake else { return };
    let bar = Area::new(WIDTH / 2 - 130, HEIGHT - 24, 260, 5);
    let left = Area {
        w: bar.w * i32::from(boss.health.min(boss.full)) / i32::from(boss.full.max(1)),
        ..bar
    };
    list.panel(bar.grown(3));
    list.fill(left, Color::RED);
    list.fill(Area { h: 1, ..left }, Color::PINK);
    list.centred_text(
        Point::new(WIDTH / 2, bar.y - 13),
        "THE SCORPION KING",
        Color::BONE,
    );
}

fn ending(list: &mut DrawList, seconds: u32, gold: u32, age_ms: i32) {
    list.fill(Area::CANVAS, Color::INK.with_alpha(110));
    for coin in 0..60 {
        let luck = scatter(coin, 7);
        let fallen = (age_ms / (9 + luck % 8) + luck / 8) % HEIGHT;
        list.sprite(
            Sprite::Thing(Thing::Loot(Loot::Coin)),
            Point::new(luck % WIDTH, fallen),
            Style::PLAIN,
        );
    }
    let crown = sheet().area(Sprite::Thing(Thing::Crown));
    list.part(
        crown,
        Point::new(WIDTH / 2 - 2 * crown.w, 36),
        Style::PLAIN.zoomed(4),
    );
    let tally = format!(
        "Won in {}:{:02}, with {gold} gold. The dungeon will soon fill again.",
        seconds / 60,
        seconds % 60
    );
    banner(
        list,
        Point::new(WIDTH / 2, 110),
        "THE CROWN IS YOURS",
        &tally,
        Color::GOLD,
    );
}
