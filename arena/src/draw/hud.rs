//! What is written over the fight: health, the score, announcements and the controls.

use super::animation::cycle;
use super::sprite::{Icon, Sprite};
use super::{
    Area, Color, DrawList, Frame, HEIGHT, LINE_HEIGHT, Me, Point, Style, WIDTH, dungeon, text_width,
};
use crate::{MAX_HEALTH, Phase, Player, ROLL_COOLDOWN, Scene, Status};

/// The panels hang on the far wall, where they hide nothing.
pub(super) const PANEL_TOP: i32 = 2;
pub(super) const PANEL_HEIGHT: i32 = 27;
const PANEL_WIDTH: i32 = 80;
pub(super) const BANNER: Point = Point::new(WIDTH / 2, 76);

pub(super) fn draw(list: &mut DrawList, frame: &Frame) {
    if let Some(me) = frame.me {
        vitals(list, me.player, frame.effects.now_ms());
    }
    if let Some(depth) = frame.level.scene.depth() {
        if let Some(Me { player, .. }) = frame.me
            && let Some(pack) = player.pack()
        {
            dungeon::hud::draw(list, frame, depth, player, pack);
        }
        return;
    }
    if let Some(status) = frame.status {
        let creatures = frame
            .entities
            .iter()
            .filter(|entity| entity.look.is_creature())
            .count();
        score(list, status, creatures);
    }
    let is_down = frame.me.is_some_and(|me| me.player.is_down());
    match frame.status {
        Some(Status {
            phase: Phase::Wiped,
            score,
            wave,
            ..
        }) => {
            list.fill(Area::CANVAS, Color::INK.with_alpha(110));
            banner(
                list,
                BANNER,
                "ALL DOWN",
                &format!("{score} points, on wave {wave}. Starting again..."),
                Color::RED,
            );
        }
        Some(Status {
            phase: Phase::Resting,
            wave,
            ..
        }) => {
            let advice = if wave > 1 {
                "Wave cleared! Everyone heals."
            } else {
                "Get ready"
            };
            banner(list, BANNER, &format!("WAVE {wave}"), advice, Color::GOLD);
        }
        _ if is_down && frame.level.scene == Scene::Waves => {
            banner(
                list,
                BANNER,
                "YOU ARE DOWN",
                "A friend who stands in your circle will revive you",
                Color::RED,
            );
        }
        _ if is_down => banner(list, BANNER, "YOU ARE DOWN", "Back in a moment", Color::RED),
        _ => {}
    }
}

/// Adds an announcement with its middle at `at`.
pub fn banner(list: &mut DrawList, at: Point, title: &str, detail: &str, color: Color) {
    const ZOOM: u8 = 3;
    let width = (text_width(title) * i32::from(ZOOM)).max(text_width(detail)) + 28;
    let area = Area::new(at.x - width / 2, at.y - 24, width, 49);
    list.panel(area);
    list.centred_text(
        Point::new(at.x, area.y + 8),
        title,
        Style::tinted(color).zoomed(ZOOM),
    );
    list.centred_text(Point::new(at.x, area.y + 35), detail, Color::BONE);
}

/// Adds a line along the near wall, of keys and what each does.
pub fn key_hints(list: &mut DrawList, hints: &[(&str, &str)]) {
    const GAP: i32 = 14;
    const SPACE: i32 = 3;
    let width: i32 = hints
        .iter()
        .map(|(key, action)| text_width(key) + text_width(action) + 2 + SPACE + GAP)
        .sum();
    let mut at = Point::new((WIDTH - width + GAP) / 2, HEIGHT - LINE_HEIGHT + 1);
    for (key, action) in hints {
        at = list.text(at, key, Color::GOLD).moved(SPACE, 0);
        at = list.text(at, action, Color::SILVER).moved(GAP, 0);
    }
}

/// Adds the cross that stands for the mouse.
pub fn sight(list: &mut DrawList, at: Point) {
    list.sprite(Sprite::Icon(Icon::Sight), at, Style::PLAIN);
}

fn vitals(list: &mut DrawList, player: &Player, ms: u64) {
    let area = Area::new(4, PANEL_TOP, PANEL_WIDTH, PANEL_HEIGHT);
    list.panel(area);
    for heart in 0..MAX_HEALTH {
        let icon = if heart < player.health {
            Icon::Heart
        } else {
            Icon::LostHeart
        };
        let beat = heart < player.health && player.health <= 2 && cycle(ms, 200, 2) == 0;
        let at = Point::new(
            area.x + 10 + 12 * i32::from(heart),
            area.y + 9 - i32::from(beat),
        );
        list.sprite(Sprite::Icon(icon), at, Style::PLAIN);
    }
    let label = if player.pack().is_some() {
        "Leap"
    } else {
        "Roll"
    };
    charge_bar(list, area, label, player.roll_wait, ROLL_COOLDOWN);
}

/// A panel's second line: how near something is to being ready again.
pub(super) fn charge_bar(list: &mut DrawList, area: Area, label: &str, wait: u8, cooldown: u8) {
    let is_ready = wait == 0;
    let end = list.text(
        Point::new(area.x + 6, area.y + 16),
        label,
        if is_ready { Color::BONE } else { Color::ASH },
    );
    let bar = Area::new(end.x + 3, end.y + 2, area.right() - end.x - 9, 4);
    let charged = bar.w * i32::from(cooldown.saturating_sub(wait)) / i32::from(cooldown);
    list.fill(bar, Color::SLATE);
    list.fill(
        Area { w: charged, ..bar },
        if is_ready { Color::SKY } else { Color::BLUE },
    );
    list.fill(
        Area {
            w: charged,
            h: 1,
            ..bar
        },
        if is_ready { Color::ICE } else { Color::SKY },
    );
}

fn score(list: &mut DrawList, status: Status, creatures: usize) {
    let middle = Area::new(
        (WIDTH - PANEL_WIDTH) / 2,
        PANEL_TOP,
        PANEL_WIDTH,
        PANEL_HEIGHT,
    );
    list.panel(middle);
    list.centred_text(
        Point::new(WIDTH / 2, middle.y + 5),
        &format!("WAVE {}", status.wave),
        Color::GOLD,
    );
    list.centred_text(
        Point::new(WIDTH / 2, middle.y + 15),
        &format!("{creatures} in the room"),
        Color::STEEL,
    );

    let right = Area {
        x: WIDTH - 4 - PANEL_WIDTH,
        ..middle
    };
    list.panel(right);
    for (y, label, points, color) in [
        (5, "Score", status.score, Color::BONE),
        (15, "Best", status.best, Color::STEEL),
    ] {
        let points = points.to_string();
        list.text(Point::new(right.x + 6, right.y + y), label, color);
        list.text(
            Point::new(right.right() - 6 - text_width(&points), right.y + y),
            &points,
            color,
        );
    }
}
